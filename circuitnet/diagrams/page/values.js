// Reading and writing the values of a port that has `values`, exactly as model/encodings.py does.
// An encoding is {signed}, {items} or {range, places}. In a range, code k is (first + k*step) / scale.

/** The value of a code, as text. */
function spellCode(code, width, encoding) {
  if (encoding.signed) return BigInt.asIntN(width, code).toString();
  if (encoding.items) return encoding.items[code] ?? "x";
  const [first, step, scale] = encoding.range.map(BigInt);
  const unit = 10n ** BigInt(encoding.places);
  const rounded = floorDivide(2n * (first + code * step) * unit + scale, 2n * scale);
  return spellFraction(rounded, unit).replace("−", "-");
}

/** The code that `text` gives a signed port or a range. A RangeError says what is wrong with it. */
function readCode(text, width, encoding) {
  const half = 1n << BigInt(width - 1);
  if (encoding.signed) {
    const value = readInteger(text);
    if (value < -half || value >= half) {
      const room =
        width > 64 ? `-2^${width - 1} to 2^${width - 1} - 1` : `${-half} to ${half - 1n}`;
      throw new RangeError(`${shorten(text.trim(), 24)} does not fit (${room}).`);
    }
    return value;
  }
  const [top, bottom] = readDecimal(text);
  const [first, step, scale] = encoding.range.map(BigInt);
  const code = floorDivide(2n * (top * scale - first * bottom) + step * bottom, 2n * step * bottom);
  return code < 0n ? 0n : code >= 2n * half ? 2n * half - 1n : code;
}

/** A decimal number as a fraction: that of the shortest spelling of the nearest double. */
function readDecimal(text) {
  text = text.trim().replace("−", "-");
  if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(text)) {
    const [whole, decimal] = ["", "."].map((mark) => text.replace(",", mark));
    throw new RangeError(`${text} could mean two numbers; write ${whole} or ${decimal}.`);
  }
  const number = Number(text.replace(",", "."));
  if (!/^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i.test(text) || !Number.isFinite(number)) {
    const fault = text ? `“${shorten(text, 24)}” is not a number. ` : "";
    throw new RangeError(`${fault}Write a number such as 5, -3 or 0.25.`);
  }
  const [mantissa, power] = number.toExponential().split("e");
  const [whole, places = ""] = mantissa.split(".");
  const [digits, exponent] = [BigInt(whole + places), BigInt(power - places.length)];
  return exponent < 0n ? [digits, 10n ** -exponent] : [digits * 10n ** exponent, 1n];
}

function floorDivide(top, bottom) {
  return top / bottom - (top % bottom < 0n ? 1n : 0n);
}
