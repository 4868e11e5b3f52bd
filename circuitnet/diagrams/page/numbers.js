// Parsing the values that a user types, and formatting values and exact fractions for display.

const LONGEST_NUMBER = 12; // characters, in the picture
const NOTATIONS = {
  dec: { prefix: "", noun: "a whole number", examples: "5, -3, 0x2f or 0b101" },
  hex: { prefix: "0x", noun: "a hexadecimal number", examples: "2f or 0x2f" },
  bin: { prefix: "0b", noun: "a binary number", examples: "101, 0b101 or 0x2f" },
};

const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Text of at most `room` characters, with the middle left out if need be. */
function shorten(text, room) {
  if (text.length <= room) return text;
  const tail = (room - 1) >> 1;
  return `${text.slice(0, room - 1 - tail)}…${text.slice(text.length - tail)}`;
}

/**
 * The integer that `text` spells. Digits with no prefix are read in `radix`, as the page shows
 * them. A RangeError says what is wrong with it.
 */
function readInteger(text, radix = "dec") {
  text = text.trim().replace("−", "-");
  const shown = shorten(text, 24);
  const { prefix, noun, examples } = NOTATIONS[radix] ?? NOTATIONS.dec;
  if (!prefix && /^0+1[01]+$/.test(text)) {
    const decimal = shorten(text.replace(/^0+/, ""), 24);
    throw new RangeError(`${shown} could be binary or decimal; write 0b${shown} or ${decimal}.`);
  }
  if (radix === "hex" && /^0b[01]+$/i.test(text)) {
    throw new RangeError(`${shown} could be binary or hex; write 0x${shown}, or choose binary.`);
  }
  const [, sign, digits] = /^([+-]?)(.*)$/s.exec(text.replace(/(?<=\w)_(?=\w)/g, ""));
  const spelling = [digits, prefix + digits].find((each) => /^0(x[\da-f]+|b[01]+)$/i.test(each));
  if (!spelling && (prefix || !/^\d+$/.test(digits))) {
    const fault = text ? `“${shown}” is not ${noun}. ` : "";
    throw new RangeError(`${fault}Write a number such as ${examples}.`);
  }
  return (sign === "-" ? -1n : 1n) * BigInt(spelling ?? digits);
}

/** The value that `text` gives a bus, or a RangeError. */
function readValue(text, width, radix) {
  const [value, shown] = [readInteger(text, radix), shorten(text.trim().replace("−", "-"), 24)];
  const half = 1n << BigInt(width - 1);
  if (value < -half || value >= 2n * half) {
    const [least, most] = [0n, 2n * half - 1n].map((end) => spellValue(end, width, radix));
    const ends = NOTATIONS[radix]?.prefix ? `${least} to ${most}` : `${-half} to ${2n * half - 1n}`;
    const room = ends.length > 48 ? `-2^${width - 1} to 2^${width} - 1` : ends;
    throw new RangeError(`${shown} does not fit in ${plural(width, "bit")} (${room}).`);
  }
  return value;
}

/** An unsigned value of `width` bits. A single bit is 0 or 1 in every radix. */
function spellValue(value, width, radix) {
  if (width === 1 || radix === "dec") return value.toString();
  if (radix === "signed") return BigInt.asIntN(width, value).toString();
  if (radix === "bin") return "0b" + value.toString(2).padStart(width, "0");
  return "0x" + value.toString(16).padStart(Math.ceil(width / 4), "0");
}

/** The most characters that `spellValue` can give. */
function longestValue(width, radix) {
  const top = 1n << BigInt(width - 1);
  return spellValue(radix === "signed" ? top : 2n * top - 1n, width, radix).length;
}

/** The fraction top/bottom: a decimal where one is exact, else in its lowest terms. */
function spellFraction(top, bottom) {
  [top, bottom] = [BigInt(top), BigInt(bottom)];
  if (top < 0n) return "−" + spellFraction(-top, bottom);
  let [common, rest] = [bottom, top];
  while (rest) [common, rest] = [rest, common % rest];
  [top, bottom] = [top / common, bottom / common];
  const places = bottom.toString(2).length - 1;
  const shift = 10n ** BigInt(places);
  if (shift % bottom) return `${top}/${bottom}`;
  const digits = ((top * shift) / bottom).toString().padStart(places + 1, "0");
  const point = digits.length - places;
  return `${digits.slice(0, point)}.${digits.slice(point)}`.replace(/\.?0*$/, "");
}

/** The fraction top/bottom in full if that is short, else four digits of it after "≈". */
function briefFraction(top, bottom) {
  const exact = spellFraction(top, bottom);
  if (exact.length <= LONGEST_NUMBER) return exact;
  // Either number may be beyond the range of a double.
  const [[above, high], [below, low]] = [top, bottom].map((integer) => {
    const digits = BigInt(integer).toString();
    return [Number(digits.slice(0, 17)), Math.max(digits.length - 17, 0)];
  });
  const [digits, power] = (above / below).toExponential(3).split("e");
  const exponent = Number(power) + high - low;
  const rounded = `${digits}e${exponent}`;
  return `≈${Math.abs(exponent) < 4 ? Number(rounded) : rounded}`.replaceAll("-", "−");
}
