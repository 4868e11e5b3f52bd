// The timing diagram: a lane for each signal, and a column for each past cycle or step and the
// present one. It has the watched signals, the selected one, and the ports of the open part.

const MOST_LANES = 48;
const LANE_HEIGHT = 24; // pixels
const [NARROWEST_COLUMN, WIDEST_COLUMN] = [30, 170]; // pixels
const CHARACTER_WIDTH = 7.3; // pixels, in the lanes' font
const [HIGH, MIDDLE, LOW] = [4, LANE_HEIGHT / 2, LANE_HEIGHT - 4];

class Timing {
  #watched = [];
  #lanes = [];
  #lastShown = null; // the cycle at the right edge, or null to follow the present one

  constructor(explorer, registers) {
    Object.assign(this, { explorer, registers, state: explorer.state });
    byId("timing-scroll").addEventListener("input", ({ target }) => {
      this.#lastShown = target.value === target.max ? null : target.valueAsNumber;
      this.update();
    });
    new ResizeObserver(() => this.update()).observe(byId("lanes"));
  }

  watch(signal) {
    if (!this.#watched.some((each) => pathOf(each) === pathOf(signal))) this.#watched.push(signal);
    this.refresh();
  }

  /** Choose the lanes again. */
  refresh() {
    const { instance, root, selection } = this.explorer;
    const ports = instance.level.buses.filter(({ role }) => role !== "signal");
    const usual = [...ports, ...(instance === root ? this.registers : [])];
    const signals = [
      ...this.#watched,
      ...usual.map(({ nodes, name }) => instance.signal(nodes, name)),
    ];
    const paths = signals.slice(0, MOST_LANES).map((signal) => pathOf(signal));
    if (selection && !paths.includes(pathOf(selection))) signals.unshift(selection);
    const distinct = signals.filter(
      (signal, i) =>
        i < MOST_LANES && signals.findIndex((each) => pathOf(each) === pathOf(signal)) === i,
    );
    this.#lanes = distinct.map((signal) => this.#lane(signal));
    const clock =
      this.state.row === "cycle"
        ? [laneRow(small("clock"), svgElement("svg", { id: "clock-lane" }))]
        : [];
    const ruler = laneRow(small(this.state.row), svgElement("svg", { id: "ruler" }));
    const left = signals.length - MOST_LANES;
    const note = left > 0 ? [small(`and ${plural(left, "other")}: select one to see it here`)] : [];
    const place = [...byId("lanes").querySelectorAll("button")].indexOf(document.activeElement);
    byId("lanes").replaceChildren(ruler, ...clock, ...this.#lanes.map(({ row }) => row), ...note);
    byId("lanes").querySelectorAll("button")[place]?.focus();
    this.update();
  }

  #lane(signal) {
    const { explorer } = this;
    const [path, isWatched] = [pathOf(signal), this.#watched.includes(signal)];
    const isChosen = explorer.selection && pathOf(explorer.selection) === path;
    const name = button([pathOf(signal, explorer.instance)], () => explorer.follow(signal), {
      class: "link",
      title: path,
    });
    const toggle = () => {
      if (!isWatched) return this.watch(signal);
      this.#watched = this.#watched.filter((each) => each !== signal);
      this.refresh();
    };
    const label = {
      "aria-label": `Watch ${path}`,
      title: "Keep this lane",
      "aria-pressed": isWatched,
    };
    const star = button([isWatched ? "★" : "☆"], toggle, { class: "star", ...label });
    const wave = svgElement("svg", { role: "img" });
    const row = laneRow(element("span", {}, [star, name]), wave);
    row.classList.toggle("chosen", Boolean(isChosen));
    return { row, wave, path, nodes: signal.instance.global(signal.nodes) };
  }

  update() {
    const { state } = this;
    const room = byId("ruler")?.getBoundingClientRect().width;
    if (!room) return;
    const oldest = state.cycle - state.past.length;
    if (this.#lastShown >= state.cycle) this.#lastShown = null;
    const spell = (nodes, cycle) =>
      cycle === state.cycle
        ? state.spell(nodes)
        : state.spellIn(state.past[cycle - oldest].values, nodes);

    // The columns are as wide as the longest value among those that the narrowest would show.
    const span = (width) => {
      const count = Math.min(Math.max(Math.floor(room / width), 1), state.past.length + 1);
      const earliestEnd = oldest + count - 1;
      const last = Math.max(this.#lastShown ?? state.cycle, earliestEnd);
      return { earliestEnd, cycles: Array.from({ length: count }, (_, i) => last - count + 1 + i) };
    };
    const candidates = span(NARROWEST_COLUMN).cycles;
    const texts = this.#lanes.map(
      ({ nodes }) => new Map(candidates.map((cycle) => [cycle, spell(nodes, cycle)])),
    );
    const lengths = [String(state.cycle), ...texts.flatMap((each) => [...each.values()])].map(
      ({ length }) => length,
    );
    const wanted = Math.ceil(Math.max(...lengths) * CHARACTER_WIDTH) + 12;
    const width = Math.max(Math.min(wanted, WIDEST_COLUMN, Math.floor(room / 3)), NARROWEST_COLUMN);
    const { earliestEnd, cycles } = span(width);

    const present = cycles.indexOf(state.cycle);
    const backdrop = () => [
      ...(present < 0
        ? []
        : [svgElement("rect", { class: "present", x: present * width, width, height: "100%" })]),
      svgElement("path", {
        class: "grid",
        d: cycles.map((_, i) => `M${i * width + 0.5} 0v${LANE_HEIGHT}`).join(""),
      }),
    ];
    const numbers = cycles.map((cycle, i) => laneText(String(cycle), (i + 0.5) * width, width));
    byId("ruler").replaceChildren(...backdrop(), ...numbers);
    // The clock rises at the end of each cycle.
    const pulses = cycles.flatMap((cycle) => [cycle > 1 ? "1" : "0", "0"]);
    byId("clock-lane")?.replaceChildren(...backdrop(), ...bitWave(pulses, width / 2));
    this.#lanes.forEach(({ wave, nodes, path }, lane) => {
      const values = cycles.map((cycle) => texts[lane].get(cycle) ?? spell(nodes, cycle));
      const isBit = nodes.length === 1 && !nodes.encoding;
      wave.replaceChildren(...backdrop(), ...(isBit ? bitWave : busWave)(values, width));
      wave.ariaLabel = `${path}: ${values.map((value) => shorten(value, MOST_DIGITS)).join(", ")}`;
    });
    const scroll = Object.assign(byId("timing-scroll"), { min: earliestEnd, max: state.cycle });
    scroll.value = cycles.at(-1);
    scroll.disabled = earliestEnd === state.cycle;
  }
}

function laneRow(label, wave) {
  return element("div", { class: "lane" }, [label, wave]);
}

function laneText(text, x, width) {
  const shown = shorten(text, Math.max(Math.floor((width - 6) / CHARACTER_WIDTH), 2));
  const whole = shown === text ? [] : [svgElement("title", {}, [text])];
  return svgElement("text", { x, y: MIDDLE }, [shown, ...whole]);
}

/** Each run of equal values, with where it starts and stops. */
function runsOf(values, width) {
  const runs = [];
  values.forEach((value, i) => {
    if (runs.at(-1)?.value !== value) runs.push({ value, start: i * width });
    runs.at(-1).stop = (i + 1) * width;
  });
  return runs;
}

function bitWave(values, width) {
  const runs = runsOf(values, width).filter(({ value }) => value !== "?");
  const points = runs.map(
    ({ value, start, stop }) => `${start} ${value === "1" ? HIGH : LOW}H${stop}`,
  );
  const highs = runs.filter(({ value }) => value === "1");
  const area = highs.map(({ start, stop }) => `M${start} ${LOW}V${HIGH}H${stop}V${LOW}z`).join("");
  const line = points.length ? `M${points.join("L")}` : "";
  return [
    svgElement("path", { class: "high", d: area }),
    svgElement("path", { class: "level", d: line }),
  ];
}

function busWave(values, width) {
  const runs = runsOf(values, width);
  const outline = ({ start, stop }) =>
    `M${start} ${MIDDLE}L${start + 3} ${HIGH}H${stop - 3}L${stop} ${MIDDLE}L${stop - 3} ${LOW}H${start + 3}z`;
  const texts = runs.map(({ value, start, stop }) =>
    laneText(value, (start + stop) / 2, stop - start),
  );
  return [svgElement("path", { class: "word", d: runs.map(outline).join("") }), ...texts];
}
