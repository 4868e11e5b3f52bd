// Where the user is in the circuit: the instance that is open, its picture, and the selected signal.

const NO_PICTURE = {
  label: "",
  view: "parts",
  items: [],
  links: [],
  svg: '<svg viewBox="0 0 1 1"/>',
};

class Explorer {
  onMove = () => {}; // another instance or picture is on the stage
  onSelect = () => {};
  selection = null; // a signal
  #visits = new Map(); // the picture and the view of it that each instance was left with

  constructor(data, state, viewport) {
    const root = readHierarchy(data.levels);
    Object.assign(this, { root, state, viewport, outputs: data.outputs });
    this.wiring = new Wiring(root, state.simulator, data.loops);
    root.level.pictures[0].svg = byId("stage").querySelector("svg").outerHTML;
  }

  get instance() {
    return this.picture?.instance;
  }

  /** Put an instance on the stage, as it was left unless another of its pictures is given. */
  open(instance, record = null) {
    const { picture: last, viewport } = this;
    if (last) this.#visits.set(last.instance, { record: last.record, view: viewport.view });
    // Another copy of the same part takes the place of this one, with nothing moving.
    const visit = this.#visits.get(
      last?.instance.level === instance.level ? last.instance : instance,
    );
    record ??= visit?.record ?? instance.level.pictures[0] ?? NO_PICTURE;
    const stage = byId("stage");
    stage.innerHTML = record.svg; // Graphviz has escaped every name in it.
    stage.ariaLabel = instance.name;
    this.picture = new Picture(record, stage.firstElementChild, instance, this.state);
    this.#setStops();
    this.#highlight();
    this.onMove();
    viewport.show(this.picture, visit?.record === record ? visit.view : null);
  }

  /** Playback stops wherever the picture changes and, at the top, wherever an output's lamp does. */
  #setStops() {
    const { state } = this;
    const stops = new Set([0, ...this.picture.layers]);
    for (const { nodes } of this.instance.parent ? [] : this.outputs) {
      stops.add(state.layerOf(nodes));
      if (nodes.length <= MOST_BITS) for (const node of nodes) stops.add(state.layers[node]);
    }
    state.playback.setStops([...Int32Array.from(stops).sort()]);
  }

  /** The instance that a box stands for, or the first of its copies. Gates in a box have none. */
  inside({ local, depth, symbol }) {
    return depth ? this.instance.inward((symbol?.nodes ?? local)[0], depth).instance : null;
  }

  /** The signal that an item shows. A neuron's is in the innermost part that holds it. */
  signalOf({ kind, name, local, depth }) {
    if (kind === "neuron" || (kind === "part" && !depth)) return this.instance.inward(local[0]);
    return this.instance.signal(
      local,
      ["input", "output", "register"].includes(kind) ? name : undefined,
    );
  }

  /** The picture's symbol that stands for several loose neurons and ends in this one, if any. */
  symbolOf({ instance, nodes }) {
    const [node] = instance.global(nodes);
    const isMerged = ({ kind, depth, isBit }) => kind === "part" && !depth && isBit;
    return this.picture.items.find((item) => isMerged(item) && item.nodes[0] === node);
  }

  /** Select a signal, or nothing, and leave the stage as it is. */
  select(signal) {
    this.selection = signal;
    this.#highlight();
    this.onSelect();
  }

  /** Select a signal, and bring a picture that shows it into view. */
  follow(signal) {
    const { instance, nodes } = signal;
    const depth = instance.lineage.includes(this.instance)
      ? instance.depth - this.instance.depth
      : -1;
    this.selection = signal;
    if (depth < 0 || !shows(this.picture.record, depth, this.#hereNodes(signal))) {
      const { pictures } = instance.level;
      const record = pictures.find((each) => shows(each, 0, nodes)) ?? pictures.at(-1);
      if (instance !== this.instance || record !== this.picture.record) this.open(instance, record);
    }
    this.onSelect();
    const [shape] = this.#highlight();
    if (shape) this.viewport.revealReadably(shape);
  }

  /** A signal's nodes in the open instance, which holds it. */
  #hereNodes({ instance, nodes }) {
    const inner = instance.lineage.slice(this.instance.depth + 1).reverse();
    return inner.reduce((found, { part }) => found.map((node) => outerNode(part, node)), nodes);
  }

  #highlight() {
    return this.picture.highlight(this.selection && this.wiring.cones(this.selection));
  }
}

/** Whether a picture has opened `depth` levels of parts, and draws one of these nodes. */
function shows({ view, items, links }, depth, nodes) {
  const wanted = new Set(nodes);
  const isClosed = (item) => item.depth > 0 && item.depth <= depth;
  const isWanted = (each) => each.nodes.some((node) => wanted.has(node));
  return (
    view !== "overview" && !items.some(isClosed) && (items.some(isWanted) || links.some(isWanted))
  );
}
