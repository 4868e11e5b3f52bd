// Showing the values on the picture: what fires, what each line carries, and the numbers.

const MOST_FADING = 600; // with more shapes than this, fading them costs more than a frame
const LONGEST_VALUE = 20; // characters; enough for 64 bits

/** Give each item its `shape`, and return a function that brings the picture up to date. */
function showPicture({ items, links }, state) {
  const stage = byId("stage");
  // The browser's own tooltips would only show ids, and screen readers get the shapes' labels.
  for (const title of stage.querySelectorAll("title")) title.remove();
  for (const id of ["title", "subtitle"]) byId(id)?.remove(); // the page's header has them
  for (const text of stage.querySelectorAll(".text:not([id^=note])")) text.ariaHidden = true;
  stage.classList.toggle("smooth", items.length + links.length <= MOST_FADING);
  const sources = new Map(items.map((item) => [item.id, item]));
  const bands = [...new Set(items.map((item) => item.column))].filter((n) => byId(`c${n}`));
  const updates = [
    ...bands.map((column) => showColumn(column, items, state)),
    ...items.map((item) => showItem(item, state)),
    ...links.map((link) => showLink(link, sources.get(link.source), state)),
  ];
  return () => updates.forEach((update) => update());
}

function showItem(item, state) {
  const { id, kind, name, nodes, isBit, inputs } = item;
  const shape = (item.shape = byId(id));
  const isSwitch = isBit && kind === "input";
  const layer = state.layerOf(nodes);
  const writers = { neuron: writeNeuron, part: writePart, memory: writePart, block: writeBlock, register: writePort };
  const write = writers[kind] ?? (inputs.length ? readPins : writePort);
  shape.classList.add("item", kind);
  shape.role = isSwitch ? "switch" : kind === "input" ? "button" : "img";
  return () => {
    const on = isBit && state.bit(nodes[0]) === 1;
    const values = shorten(write(item, state), MOST_DIGITS);
    shape.classList.toggle("waiting", layer > state.layer);
    shape.classList.toggle("on", on);
    shape.ariaLabel = isSwitch ? name : `${kind} ${name}: ${values}`;
    if (isSwitch) shape.ariaChecked = on;
  };
}

// Each of these writes an item's numbers on the picture, and returns what a screen reader says.

function writePort({ id, nodes }, state) {
  return writeBus(`${id}-value`, nodes, state);
}

function writeNeuron({ id, nodes, neuron: node }, state) {
  const { simulator } = state;
  const known = state.bit(node) !== null;
  const sum = known ? briefFraction(simulator.sum(node), simulator.neuron(node).scale) : "?";
  writeLine(`${id}-sum`, `sum ${sum}`);
  return writeBus(`${id}-value`, nodes, state);
}

function writePart({ id, outputs }, state) {
  const write = ({ name, nodes }, pin) =>
    `${name} = ${writeBus(`${id}-value${pin}`, nodes, state)}`;
  return outputs.map(write).join(", ");
}

function readPins({ inputs }, state) {
  return inputs.map(({ name, nodes }) => `${name} = ${state.spell(nodes)}`).join(", ");
}

function writeBlock({ id, nodes }, state) {
  const known = state.layerOf(nodes) <= state.layer;
  const text = known ? `${state.ones(nodes).toLocaleString("en")} at 1` : "?";
  writeLine(`${id}-value`, text);
  return text;
}

/** The picture has room for a decimal number, which a binary one would overflow. */
function writeBus(id, nodes, state) {
  const text = state.spell(nodes);
  writeLine(id, shorten(state.radix === "bin" ? state.spell(nodes, "dec") : text, LONGEST_VALUE));
  return text;
}

/** Write a label if it exists. A picture with fewer labels lacks some of them. */
function writeLine(id, text) {
  const line = byId(id)?.querySelector("text");
  if (line) setText(line, text);
}

/** Mark the column that playback has just reached. */
function showColumn(column, items, state) {
  const layer = state.layerOf(
    items.filter((item) => item.column === column).flatMap((item) => item.nodes),
  );
  const parts = [byId(`c${column}`), byId(`h${column}`)];
  return () => {
    const reached = layer === state.layer && !state.playback.settled;
    for (const part of parts) part.classList.toggle("reached", reached);
  };
}

function showLink({ id, nodes }, source, state) {
  const line = byId(id);
  const layer = state.layerOf(nodes.length ? nodes : source.nodes);
  line.classList.add("link", nodes.length === 1 ? "wire" : "bundle");
  return () => {
    const known = layer <= state.layer;
    const on = known && nodes.length === 1 && state.bit(nodes[0]) === 1;
    line.classList.toggle("waiting", !known);
    line.classList.toggle("on", on);
    line.classList.toggle("off", known && nodes.length === 1 && !on);
  };
}
