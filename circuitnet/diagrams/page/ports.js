// The panel of inputs, outputs and registers. Each entry is an element, `row`, and a function,
// `update`, that refreshes it.

const MOST_BITS = 64; // a wider bus is shown only as a number
const MOST_IN_A_COLUMN = 14; // ports; with more, single bits stand side by side
const INDEX_EVERY = 4; // bits; the highest is numbered too

function flipAndShow(node, state) {
  state.flip(node);
  state.respond();
}

function bitInput({ name, nodes: [node] }, id, state) {
  const { row, update } = bitSwitch(node, { id }, state);
  const label = element("label", { for: id }, [name]);
  return { row: element("div", { class: "port" }, [label, row]), update };
}

function bitSwitch(node, attributes, state) {
  const row = button([], () => flipAndShow(node, state), {
    role: "switch",
    class: "bit",
    ...attributes,
  });
  const update = () => {
    setText(row, String(state.simulator.values[node]));
    row.ariaChecked = state.simulator.values[node] === 1;
  };
  return { row, update };
}

function bitLamp(row, node, state) {
  const update = () => {
    const bit = state.bit(node);
    setText(row, String(bit ?? "?"));
    row.className = `bit lamp ${bit === null ? "waiting" : bit ? "on" : "off"}`;
  };
  return { row, update };
}

/** A bus: its name and its number, and below them its bits, which read as that number does. */
function busRow(port, id, number, makeBit) {
  const { nodes, first, step } = port;
  const bits = Array.from(nodes.length > MOST_BITS ? [] : nodes, (node, place) => {
    const bit = makeBit(node, bitName(port, place));
    const isNumbered = nodes.length <= 8 || place % INDEX_EVERY === 0 || place === nodes.length - 1;
    const index = isNumbered ? { "data-index": first + step * place } : {};
    return { ...bit, row: element("span", index, [bit.row]) };
  });
  const cells = bits.map(({ row }) => row);
  const row = element("div", { class: "port bus" }, [
    portLabel(port, id),
    number.row,
    element("div", { class: bits.length > 8 ? "bits many" : "bits" }, cells),
  ]);
  return { row, update: () => [number, ...bits].forEach((each) => each.update()) };
}

/** The most characters that a bus's value can take. */
function longestOf({ length, encoding }, radix) {
  if (!encoding || encoding.signed) return longestValue(length, encoding ? "signed" : radix);
  if (encoding.items) return encoding.items.reduce((most, item) => Math.max(most, item.length), 1);
  const ends = [0n, 2n ** BigInt(length) - 1n].map((code) => spellCode(code, length, encoding));
  return Math.max(...ends.map((end) => end.split(".")[0].length)) + 1 + encoding.places;
}

function busInput(port, id, state) {
  const { nodes } = port;
  const { length, encoding } = nodes;
  const set = (code) => {
    state.set(nodes, code);
    state.respond();
  };
  const field = numberField(id, {
    spell: () => state.spell(nodes),
    length: () => longestOf(nodes, state.radix),
    apply: (text) =>
      set(encoding ? readCode(text, length, encoding) : readValue(text, length, state.radix)),
    count: (change) => {
      const code = state.simulator.read(nodes) + change;
      if (!encoding?.range || !(code >> BigInt(length))) set(code); // A range stops at its ends.
    },
  });
  const makeBit = (node, name) =>
    bitSwitch(node, { "aria-label": name, title: name, tabindex: -1 }, state);
  return busRow(port, id, field, makeBit);
}

function listInput(port, id, state) {
  const { nodes } = port;
  const options = nodes.encoding.items.map((item) => element("option", {}, [item]));
  const choice = element("select", { id }, options);
  choice.addEventListener("change", () => {
    state.set(nodes, BigInt(choice.selectedIndex));
    state.respond();
  });
  const row = element("div", { class: "port bus" }, [portLabel(port, id), choice]);
  return { row, update: () => (choice.selectedIndex = Number(state.simulator.read(nodes))) };
}

function output(port, id, state) {
  const { nodes } = port;
  // The status line reads the outputs aloud once they have settled.
  const value = element("output", { id, "aria-live": "off" });
  if (nodes.length === 1 && !nodes.encoding) {
    const row = element("div", { class: "port" }, [portLabel(port, id), value]);
    return { ...bitLamp(value, nodes[0], state), row };
  }
  const { row, reserve } = numberBox(value);
  const update = () => {
    reserve(longestOf(nodes, state.radix));
    setText(value, state.spell(nodes));
    value.className = state.isKnown(nodes) ? "" : "waiting";
  };
  const makeBit = (node, title) =>
    bitLamp(element("span", { title, "aria-hidden": true }), node, state);
  return busRow(port, id, { row, update }, makeBit);
}

function portLabel({ name, nodes }, id) {
  const spell = (code) => spellCode(code, nodes.length, nodes.encoding);
  const notes = nodes.length > MOST_BITS ? [plural(nodes.length, "bit")] : [];
  if (nodes.encoding?.signed) notes.push("signed");
  if (nodes.encoding?.range)
    notes.push(`${spell(0n)} to ${spell(2n ** BigInt(nodes.length) - 1n)}`);
  const note = notes.length ? [small(notes.join(", "))] : [];
  return element("div", {}, [element("label", { for: id }, [name]), ...note]);
}

/** Keep a button under a pane that counts the ports below its edge, and scrolls on to them. */
function countPortsBelow(pane) {
  const ports = [...pane.querySelectorAll(".port")];
  const onward = () => pane.scrollBy(0, 0.7 * pane.clientHeight);
  const more = button([], onward, { class: "below", tabindex: -1 });
  const recount = () => {
    const edge = pane.getBoundingClientRect().bottom + 1;
    const count = ports.filter((port) => port.getBoundingClientRect().bottom > edge).length;
    pane.parentElement.classList.toggle("overflowing", pane.scrollHeight > pane.clientHeight + 1);
    setText(more, count ? `▾ ${count.toLocaleString("en")} more` : "");
  };
  pane.after(more);
  pane.addEventListener("scroll", recount);
  const sizes = new ResizeObserver(recount);
  for (const part of [pane, ...pane.children]) sizes.observe(part);
}

/** Fill the panel, and return a function that brings it up to date. */
function showPorts({ inputs, outputs, registers, unlisted, stores, memories, levels }, state) {
  setText(byId("stores"), stores);
  const input = (port, i) => {
    const { length, encoding } = port.nodes;
    const kind = encoding?.items ? listInput : length > 1 || encoding ? busInput : bitInput;
    return kind(port, `input-${i}`, state);
  };
  const sides = {
    inputs: inputs.map(input),
    outputs: outputs.map((port, i) => output(port, `output-${i}`, state)),
    registers: registers.map((bus, i) => output(bus, `register-${i}`, state)),
  };
  for (const [side, ports] of Object.entries(sides)) {
    for (const { row } of ports) byId(side).append(row);
    byId(side).parentElement.hidden = !ports.length;
  }
  if (unlisted)
    byId("registers").append(small(`and ${plural(unlisted, "other")}: find them by name`));
  for (const pane of document.querySelectorAll("aside .pane")) countPortsBelow(pane);
  // The picture gets whatever width the ports do not need.
  const [all, needs] = [[...inputs, ...outputs, ...registers], document.body.classList];
  const isBrief = ({ name, nodes }) => nodes.length > 1 || name.length <= 7;
  needs.toggle("many-ports", all.length > MOST_IN_A_COLUMN && all.every(isBrief));
  needs.toggle(
    "wide-ports",
    all.some(({ name, nodes }) => nodes.length > 8 || name.length > 12 || nodes.encoding),
  );
  const hasBuses = levels.some(({ signals }) => signals.widths.some((width) => width > 1));
  byId("radix").parentElement.hidden = !hasBuses && !memories.length && !registers.length;
  const ports = Object.values(sides).flat();
  return () => ports.forEach((port) => port.update());
}
