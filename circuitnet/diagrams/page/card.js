// The card that explains what is pointed at: a neuron's sum, or the values of some signals.

const MOST_DIGITS = 80; // A longer value is shortened here. The panels show it in full.
const SPARE_LINES = 12; // of the window's height, for all but a card's list

function tableRow(cells, attributes = {}, tag = "td") {
  return element(
    "tr",
    attributes,
    cells.map((cell) => element(tag, {}, [cell])),
  );
}

/** How many rows a card's list has room for. */
function cardRows() {
  const line = 1.55 * parseFloat(getComputedStyle(document.body).fontSize);
  return Math.max(Math.floor(innerHeight / line) - SPARE_LINES, 4);
}

function cardOf(item, explorer) {
  const { kind, name, nodes, details, inputs, outputs, symbol } = item;
  const { state } = explorer;
  if (kind === "neuron") return neuronCard(item, explorer);
  const advice = small(
    explorer.inside(item)
      ? "Click to open it."
      : item.isBit
        ? "Click to trace it."
        : "Click to list them.",
  );
  if (kind === "part" && symbol) {
    const note = `${symbol.title}, ${plural(symbol.nodes.length, "neuron")}`;
    return [...signalsCard(name, note, [inputs, outputs], state), advice];
  }
  if (kind !== "part" && (kind === "memory" || inputs.length))
    return signalsCard(name, details[0] ?? "", [inputs, outputs], state);
  if (kind !== "part" && kind !== "block") {
    const what =
      { echo: "signal", register: "stored", next: "stored at the clock edge" }[kind] ?? kind;
    const note = nodes.length > 1 ? `${what}, ${plural(nodes.length, "bit")}` : what;
    return signalsCard(name, note, [[{ name: "value", nodes }]], state);
  }
  const isNeuron = (node) => node >= state.simulator.first;
  const count = plural(
    nodes.length,
    kind === "part" && nodes.every(isNeuron) ? "neuron" : "signal",
  );
  const ones = state.isKnown(nodes) ? state.ones(nodes).toLocaleString("en") : "?";

  return [...signalsCard(name, `${count}, ${ones} at 1`, [inputs, outputs], state), advice];
}

/** The arithmetic of a neuron of the whole circuit, as text, with "?" for what is unknown. */
class Arithmetic {
  constructor(node, state) {
    const { weights, bias, scale, gate } = state.simulator.neuron(node);
    Object.assign(this, { node, state, weights, scale, sources: state.simulator.reads(node) });
    Object.assign(this, { bias: spellFraction(bias, scale), kind: gate || "neuron" });
  }

  /** An input's w, x and w·x. */
  term(place) {
    const x = this.state.bit(this.sources[place]);
    return [
      spellFraction(this.weights[place], this.scale),
      String(x ?? "?"),
      this.total(place, place + 1),
    ];
  }

  /** The sum of w·x over the inputs from `start` to just before `stop`. */
  total(start, stop = this.weights.length) {
    const sources = this.sources.subarray(start, stop);
    if (!this.state.isKnown(sources)) return "?";
    const add = (sum, node, i) =>
      this.state.bit(node) ? sum + BigInt(this.weights[start + i]) : sum;
    return spellFraction(sources.reduce(add, 0n), this.scale);
  }

  /** The last rows of its table, and whether it fires. */
  conclusion(blanks) {
    const { node, state } = this;
    const output = state.bit(node);
    const sum = output === null ? "?" : spellFraction(state.simulator.sum(node), this.scale);
    const text =
      output === null
        ? `Waits for the signal to reach layer ${state.layers[node]}.`
        : `${sum} ${output ? "> 0, so it fires: 1" : "≤ 0, so it does not fire: 0"}`;
    const rows = [
      tableRow(["bias b", ...blanks, this.bias], { class: "active" }),
      tableRow(["w·x + b", ...blanks, sum], { class: "total" }),
    ];
    return { rows, verdict: element("p", { class: output ? "verdict on" : "verdict" }, [text]) };
  }
}

/** Explain a neuron: each weight times its input, the bias, the sum, and whether it fires. */
function neuronCard({ name, neuron, delay }, { instance, state, wiring }) {
  const [node] = instance.global([neuron]);
  const arithmetic = new Arithmetic(node, state);
  const inputs = wiring.neuronInputs(instance.inward(neuron));
  const listed = inputs.length > cardRows() ? inputs.slice(0, cardRows() - 1) : inputs;
  const terms = listed.map((input, place) => {
    const cells = arithmetic.term(place);
    return tableRow([pathOf(input, instance), ...cells], {
      class: cells[1] === "1" ? "active" : "",
    });
  });
  const rest = inputs.length - listed.length;
  if (rest)
    terms.push(
      tableRow([`${rest.toLocaleString("en")} more`, "", "", arithmetic.total(listed.length)]),
    );
  const { rows, verdict } = arithmetic.conclusion(["", ""]);
  return [
    heading(
      name,
      `${arithmetic.kind}, ${delay ? `delay ${delay}` : `layer ${state.layers[node]}`}`,
    ),
    element("table", {}, [tableRow(["input", "w", "x", "w·x"], {}, "th"), ...terms, ...rows]),
    verdict,
    ...(rest ? [small("Select it, and Inspect lists every input.")] : []),
  ];
}

/** Lists of named signals with their values, and a rule between lists. */
function signalsCard(title, note, lists, state) {
  const most = Math.floor(cardRows() / lists.length);
  const isShort = lists.flat().length <= cardRows();
  const bodies = lists.map((signals) => {
    const listed = isShort ? signals : signals.slice(0, most);
    const rows = listed.map(({ name, nodes }) =>
      tableRow([name, shorten(state.spell(nodes), MOST_DIGITS)]),
    );
    if (listed.length < signals.length) rows.push(tableRow([`${signals.length - most} more`, ""]));
    return element("tbody", {}, rows);
  });
  return [heading(title, note), element("table", {}, bodies)];
}

function heading(title, note) {
  return element("h3", {}, [element("span", {}, [title]), small(note)]);
}

/** Show the card below or above `box` if there is room, so that it hides none of the box's lines. */
function showCard(contents, box) {
  const card = byId("card");
  card.replaceChildren(...contents);
  card.hidden = false;
  const [gap, width, height] = [12, card.offsetWidth, card.offsetHeight];
  // It keeps off the panels, except on a phone, where it would otherwise hide the whole picture.
  const stageFloor = Math.max(byId("stage").getBoundingClientRect().bottom, height + 2 * gap);
  const floor = PHONE.matches ? innerHeight : stageFloor;
  const top = [box.bottom + gap, box.top - gap - height].find(
    (y) => y >= gap && y + height <= floor - gap,
  );
  const beside =
    box.right + 3 * gap + width < innerWidth ? box.right + 3 * gap : box.left - gap - width;
  const within = (at, most) => `${Math.max(gap, Math.min(at, most - gap))}px`;
  card.style.left = within(top === undefined ? beside : box.left, innerWidth - width);
  card.style.top = within(top ?? (box.top + box.bottom - height) / 2, floor - height);
}
