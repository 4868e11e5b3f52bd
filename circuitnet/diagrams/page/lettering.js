// Keeping a picture's text readable when the picture is small. As on a map, the text shrinks less
// than the shapes do: it grows taller within its line, and then the lesser lines give up their room.

const READABLE_PIXELS = 13;
const USUAL_POINTS = 10; // the size of most of a picture's text
const LINE_ROOM = 1.25; // how much taller text can be without touching the next line
const MOST_GROWTH = 1.65; // and without touching the next pin's name
const SIDE_ROOM = 7; // points by which a line can be longer than the layout expected
const VALUE_GAP = 5; // points between a shape and its value, as in painting.py
const NARROWEST = 0.68; // the least share of its natural width at which text still reads well
const LEGEND_ROOM = 16; // points that are free above the legend
const MOST_LETTERED = 1500; // With more lines than this, no growth would make them readable.

const STACKED_LINE = /^(name\d*|gate|bias|sum|delay|width|detail\d+)$/;
const LESSER_LINE = /^(bias|sum|width|detail\d+)$/;

class Lettering {
  right = 0; // how far the longest values can reach, in the coordinates of the shapes
  #growth = 1;
  #lines = [];
  #legend;
  #pictureWidth;

  /** `boxOf` gives an item's place by its id. The picture must be on the page, to be measured. */
  constructor(svg, boxOf) {
    this.#legend = svgElement("g", {}, svg.querySelectorAll("g[id^=key], g[id^=note]"));
    const groups = [...svg.querySelectorAll(".text")];
    svg.querySelector(".graph")?.append(this.#legend);
    this.#pictureWidth = svg.viewBox.baseVal.width;
    // All is measured before anything moves, since each change would cost a layout of its own.
    this.#lines = groups
      .filter((group) => group.firstElementChild)
      .map((group) => measure(group, boxOf));
    const stacks = new Map();
    for (const line of this.#lines) {
      if (line.isStacked) {
        if (!stacks.has(line.owner)) stacks.set(line.owner, []);
        (line.stack = stacks.get(line.owner)).push(line);
      } else if (line.reach) {
        fill(line.group.firstElementChild, { x: line.x, "text-anchor": "start" }, []);
        this.right = Math.max(this.right, line.reach);
      }
    }
  }

  /** Size the text for a picture that is shown at `scale` pixels a point. */
  resize(scale) {
    const wanted = Math.min(Math.max(READABLE_PIXELS / (USUAL_POINTS * scale), 1), MOST_GROWTH);
    // The lesser lines stay for as long as they can be read at all.
    const growth = wanted < 1.15 * LINE_ROOM ? Math.min(wanted, LINE_ROOM) : wanted;
    if (Math.abs(growth - this.#growth) < 0.01 || this.#lines.length > MOST_LETTERED) return;
    this.#growth = growth;
    this.#resizeLegend(growth);
    for (const line of this.#lines) {
      const { group, x, y, room, stack, isCramped } = line;
      const isSparse = growth > LINE_ROOM && stack;
      const { most, middle } = isSparse
        ? spaceFor(line)
        : { most: isCramped ? LINE_ROOM : growth, middle: y };
      const down = Math.min(growth, most, room / NARROWEST);
      const across = Math.min(down, room);
      group.classList.toggle("left-out", most === 0);
      group.setAttribute(
        "transform",
        `matrix(${across} 0 0 ${down} ${x - across * x} ${middle - down * y})`,
      );
    }
  }

  /** The legend grows as a whole, from its lower left corner, into the room above and beside it. */
  #resizeLegend(growth) {
    const { x, y, width, height } = this.#legend.getBBox();
    const by = Math.max(
      Math.min(growth, 1 + LEGEND_ROOM / height, (0.95 * this.#pictureWidth) / width),
      1,
    );
    this.#legend.setAttribute(
      "transform",
      `matrix(${by} 0 0 ${by} ${x - by * x} ${(1 - by) * (y + height)})`,
    );
  }
}

/**
 * How a line of text may grow: about the point (x, y), and to at most `room` times its width.
 * The lines in the middle of a shape are stacked. A value has a `reach`, for its longest number.
 */
function measure(group, boxOf) {
  const [, owner, role = ""] = /^([^-]*)(?:-(.*))?$/.exec(group.id);
  const { x: left, y: top, width, height } = group.getBBox();
  const [x, box] = [left + width / 2, boxOf(owner)];
  const line = { group, owner, role, x, y: top + height / 2, height, room: 1 + SIDE_ROOM / width };
  if (box && STACKED_LINE.test(role) && Math.abs(box.x + box.width / 2 - x) < 2) {
    // A sum changes, and the layout left just enough room for the widest.
    return {
      ...line,
      isStacked: true,
      room: role === "sum" ? 1.06 : Math.max(1, (box.width - 8) / width),
    };
  }
  if (box && role.startsWith("value") && left >= box.x + box.width) {
    const start = box.x + box.width + VALUE_GAP; // It stands in the middle of the room from here on.
    const longest = Math.max(2 * (x - start), width);
    return {
      ...line,
      x: start,
      room: 1 + SIDE_ROOM / longest / 2,
      reach: start + longest + 2 * SIDE_ROOM,
    };
  }
  if (box && /^(in\d+|name|signal.*)$/.test(role)) return { ...line, x: left };
  if (/^(out\d+|gate|label)$/.test(role)) return { ...line, x: left + width };
  return /^h\d+$/.test(owner) ? line : { ...line, x: left, room: 1, isCramped: true };
}

/** Share a stack's height among its main lines: how much this one may grow, and where it goes. */
function spaceFor(line) {
  const { stack } = line;
  const main = stack.filter(({ role }) => !LESSER_LINE.test(role));
  const kept = main.length ? main : stack;
  if (!kept.includes(line)) return { most: 0, middle: line.y };
  const [top, bottom] = [
    stack[0].y - stack[0].height / 2,
    stack.at(-1).y + stack.at(-1).height / 2,
  ];
  const step = Math.min((bottom - top + 8) / kept.length, MOST_GROWTH * line.height);
  const middle = (top + bottom) / 2 + step * (kept.indexOf(line) - (kept.length - 1) / 2);
  return { most: Math.max(step / line.height, 1), middle };
}
