// Showing the values on the picture: what fires, what each line carries, and the numbers.

const MOST_FADING = 600; // with more shapes than this, fading them costs more than a frame

/** Give each item its `shape`, and return a function that brings the picture up to date. */
function showPicture({ items, links }, state) {
  const stage = byId("stage");
  // The browser's own tooltips would only show ids, and screen readers get the shapes' labels.
  for (const title of stage.querySelectorAll("title")) title.remove();
  for (const text of stage.querySelectorAll("text")) text.ariaHidden = true;
  stage.classList.toggle("smooth", items.length + links.length <= MOST_FADING);
  const sources = new Map(items.map((item) => [item.id, item]));
  const updates = [
    ...items.map((item) => showItem(item, state)),
    ...links.map((link) => showLink(link, sources.get(link.source), state)),
  ];
  return () => updates.forEach((update) => update());
}

function showItem(item, state) {
  const { id, kind, name, nodes } = item;
  const shape = (item.shape = byId(id));
  const isBit = nodes.length === 1 && kind !== "part" && kind !== "block";
  const isSwitch = isBit && kind === "input";
  shape.classList.add("item", kind);
  shape.role = isSwitch ? "switch" : kind === "input" ? "button" : "img";
  const layer = state.layerOf(nodes);
  const [value, sum] = [liveText(`${id}-value`), liveText(`${id}-sum`)];
  const pins = item.outputs.map((_, pin) => liveText(`${id}-value${pin}`));

  const bus = (line, nodes) => {
    // The picture has room for a decimal number, which a binary one may overflow.
    const text = state.spell(nodes);
    line.write(text.length > line.room + 1 ? state.spell(nodes, "dec") : text);
    return text;
  };
  const write = (known) => {
    if (kind === "part") {
      return item.outputs.map((pin, i) => `${pin.name} = ${bus(pins[i], pin.nodes)}`).join(", ");
    }
    if (kind === "block") {
      return value.write(known ? `${state.ones(nodes).toLocaleString("en")} at 1` : "?");
    }
    if (kind === "neuron") {
      const { scale } = state.simulator.neuron(nodes[0]);
      sum.write(known ? `sum ${spellFraction(state.simulator.sum(nodes[0]), scale)}` : "");
    }
    return bus(value, nodes);
  };
  return () => {
    const known = layer <= state.layer;
    const on = isBit && state.bit(nodes[0]) === 1;
    const values = shorten(write(known), MOST_DIGITS);
    shape.classList.toggle("waiting", !known);
    shape.classList.toggle("on", on);
    shape.ariaLabel = isSwitch ? name : `${kind} ${name}: ${values}`;
    if (isSwitch) shape.ariaChecked = on;
  };
}

/** A line of text that holds a placeholder, if the picture has one by this id. */
function liveText(id) {
  const line = byId(id)?.querySelector("text");
  const room = line?.textContent.length ?? Infinity;
  const write = (text) => {
    if (line) setText(line, shorten(text, room + 1));
    return text;
  };
  return { room, write };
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
