// One picture on the stage, with the values of one instance: what fires, what each line carries,
// the numbers, and the cones of the selected signal.

const MOST_FADING = 600; // with more shapes than this, fading them costs more than a frame
const LONGEST_VALUE = 20; // characters; enough for 64 bits

/** Its items and links keep their own nodes as `local`, and have the whole circuit's as `nodes`. */
class Picture {
  #updates;
  #groups;

  /** `record` is from pictures.py, and `svg` is its drawing, already on the page. */
  constructor(record, svg, instance, state) {
    Object.assign(this, { record, svg, instance, state });
    this.#groups = new Map(Array.from(svg.querySelectorAll("g[id]"), (group) => [group.id, group]));
    const placed = (each) => ({ ...each, local: each.nodes, nodes: instance.global(each.nodes) });
    const drawn = (each) => ({ ...placed(each), shape: this.#groups.get(each.id) });
    this.items = record.items.map((item) => ({
      ...drawn(item),
      inputs: item.inputs.map(placed),
      outputs: item.outputs.map(placed),
    }));
    this.byId = new Map(this.items.map((item) => [item.id, item]));
    this.links = record.links.map(drawn);
    this.trunks = this.#joinTrunks();
    this.#setLayers();
    for (const text of svg.querySelectorAll(".text:not([id^=note])")) text.ariaHidden = true;
    svg.classList.toggle("gates", record.style === "gates");
    // Later changes fade. Fading in the first values too would only slow the opening of a part.
    if (this.items.length + this.links.length <= MOST_FADING) {
      requestAnimationFrame(() => setTimeout(() => svg.classList.add("smooth")));
    }
    this.#updates = [
      ...this.#showColumns(),
      ...this.items.map((item) => this.#showItem(item)),
      ...[...this.links, ...this.trunks].map((line) => this.#showLine(line)),
    ];
    this.lettering = new Lettering(svg, (id) => this.#boxOf(id));
  }

  update() {
    for (const update of this.#updates) update();
  }

  /** The layers at which something in the picture changes. */
  get layers() {
    return this.items
      .flatMap((item) => [item, ...item.outputs])
      .map(({ nodes }) => this.state.layerOf(nodes));
  }

  /** Where an item is, with any bubble on its output. Other ids give null. */
  #boxOf(id) {
    if (!this.byId.has(id)) return null;
    const { x, width } = this.byId.get(id).shape.getBBox();
    return { x, width: width + (this.#groups.get(`${id}-bubble`)?.getBBox().width ?? 0) };
  }

  /** A trunk is the line that several links share, and it carries all that they do. */
  #joinTrunks() {
    const branches = new Map();
    for (const link of this.links.filter(({ trunk }) => trunk)) {
      if (!branches.has(link.trunk)) branches.set(link.trunk, []);
      branches.get(link.trunk).push(link);
    }
    return Array.from(branches, ([id, links]) => {
      const local = [...new Set(links.flatMap((link) => Array.from(link.local)))];
      const [nodes, shape] = [this.instance.global(local), this.#groups.get(id)];
      return { links, local, nodes, shape, source: links[0].source };
    });
  }

  /**
   * Playback is of the open part alone, so that it counts the layers as the picture does. Loops and
   * delays leave no layers that follow the wires, and then it follows the columns.
   */
  #setLayers() {
    const { state, items, instance, record } = this;
    const { layers, firstStateBit, hasLoops } = instance.level;
    state.layers = new Int32Array(state.simulator.values.length);
    const own = instance.global(layers.map((_, node) => node).subarray(firstStateBit));
    own.forEach((node, i) => (state.layers[node] = layers[firstStateBit + i]));
    if (record.view !== "layers" || !(hasLoops || items.some(({ delay }) => delay))) return;
    for (const { kind, nodes, column } of items) {
      if (kind === "neuron" || kind === "memory")
        for (const node of nodes) state.layers[node] = column;
    }
  }

  #showItem(item) {
    const { state } = this;
    const { kind, name, nodes, isBit, shape } = item;
    // A part's input can be changed where it is an input of the whole circuit too.
    item.isSwitch = isBit && kind === "input" && state.isInput(nodes[0]);
    const layer = state.layerOf(nodes);
    const write = this.#writer(item);
    shape.classList.add("item", kind);
    shape.role = item.isSwitch ? "switch" : "button";
    return () => {
      const on = isBit && state.bit(nodes[0]) === 1;
      const values = shorten(write(), MOST_DIGITS);
      shape.classList.toggle("waiting", layer > state.layer);
      shape.classList.toggle("on", on);
      shape.ariaLabel = item.isSwitch ? name : `${kind} ${name}: ${values}`;
      if (item.isSwitch) shape.ariaChecked = on;
    };
  }

  /** Return a function that writes an item's numbers, and gives what a screen reader says. */
  #writer({ id, kind, nodes, neuron, inputs, outputs }) {
    const { state } = this;
    const writeBus = (role, nodes) => {
      const text = state.spell(nodes);
      // The picture has room for a decimal number, which a binary one would overflow.
      const brief = state.radix === "bin" ? state.spell(nodes, "dec") : text;
      this.#writeLine(`${id}-${role}`, shorten(brief, LONGEST_VALUE));
      return text;
    };
    if (kind === "block") {
      return () => {
        const text = state.isKnown(nodes) ? `${state.ones(nodes).toLocaleString("en")} at 1` : "?";
        this.#writeLine(`${id}-value`, text);
        return text;
      };
    }
    if (neuron !== null) {
      const [node] = this.instance.global([neuron]);
      const { simulator } = state;
      return () => {
        const known = state.bit(node) !== null;
        const sum = known ? briefFraction(simulator.sum(node), simulator.neuron(node).scale) : "?";
        this.#writeLine(`${id}-sum`, `sum ${sum}`);
        return writeBus("value", nodes);
      };
    }
    if (outputs.length && kind !== "register") {
      return () =>
        outputs.map((pin, i) => `${pin.name} = ${writeBus(`value${i}`, pin.nodes)}`).join(", ");
    }
    if (inputs.length && kind !== "register")
      return () => inputs.map((pin) => `${pin.name} = ${state.spell(pin.nodes)}`).join(", ");
    return () => writeBus("value", nodes);
  }

  /** Write a label if it exists. A picture with fewer labels lacks some of them. */
  #writeLine(id, text) {
    const line = this.#groups.get(id)?.lastElementChild;
    if (line) setText(line, text);
  }

  /** Mark the column that playback has just reached. */
  #showColumns() {
    const layers = new Map();
    for (const { column, nodes } of this.items.filter((item) =>
      this.#groups.has(`c${item.column}`),
    )) {
      layers.set(column, Math.max(layers.get(column) ?? 0, this.state.layerOf(nodes)));
    }
    return Array.from(layers, ([column, layer]) => () => {
      for (const id of [`c${column}`, `h${column}`]) {
        this.#groups.get(id).classList.toggle("reached", layer === this.state.layer);
      }
    });
  }

  #showLine({ nodes, source, shape }) {
    const { state } = this;
    const layer = state.layerOf(nodes.length ? nodes : this.byId.get(source).nodes);
    shape.classList.add("link", nodes.length === 1 ? "wire" : "bundle");
    return () => {
      const bit = nodes.length === 1 ? state.bit(nodes[0]) : null;
      shape.classList.toggle("waiting", layer > state.layer);
      shape.classList.toggle("on", bit === 1);
      shape.classList.toggle("off", bit === 0);
    };
  }

  /**
   * Mark each shape and line as "chosen", "feeding", "fed" or "apart", given the result of
   * `Wiring.cones`, or clear the marks given null. Returns the shapes that show the signal.
   */
  highlight(cones) {
    const marks = cones ? this.#marks(cones) : new Map();
    const relation = (each) => marks.get(each) ?? (marks.size ? "apart" : "");
    const owners = new Map([...this.items, ...this.links].map((each) => [each.id, each]));
    for (const group of this.svg.querySelectorAll("g[id]")) {
      const owner = owners.get(group.id.split("-")[0]);
      if (owner) group.dataset.relation = relation(owner);
    }
    for (const { links, shape } of this.trunks) {
      const relations = links.map(relation);
      shape.dataset.relation = ["chosen", "feeding", "fed", "", "apart"].find((each) =>
        relations.includes(each),
      );
    }
    const chosen = [...marks.keys()].filter((each) => marks.get(each) === "chosen");
    const holders = this.items.filter(
      ({ nodes }) => cones && nodes.some((node) => cones.chosen[node]),
    );
    return [...chosen, ...holders].map(({ shape }) => shape);
  }

  #marks({ chosen, stored, feeding, fed, onward }) {
    const marks = new Map();
    const mark = (each, relation) => marks.has(each) || marks.set(each, relation);
    const has = ({ nodes }, flags) => nodes.some((node) => flags[node]);
    const leadsThere = new Set(); // the items whose incoming links can feed the signal
    for (const item of this.items) {
      const { kind, symbol } = item;
      const isStore = kind === "next" || kind === "write";
      const isChosen = !isStore && has(item, chosen);
      const isFeeding = kind !== "output" && has(item, isStore ? stored : feeding);
      if (isChosen) mark(item, kind === "part" && !symbol ? "feeding" : "chosen");
      else if (isFeeding) mark(item, "feeding");
      else if (has(item, fed)) mark(item, "fed");
      // A schematic's flip-flop has wires into it, but the cone of what it feeds stops there.
      if (kind !== "output" && (isChosen || (isFeeding && kind !== "register")))
        leadsThere.add(item.id);
    }
    // A closed part may feed the signal from some of its inputs, and not from others.
    const holder = new Int32Array(chosen.length);
    const boxes = this.items.filter(({ kind, symbol }) => kind === "part" && !symbol);
    boxes.forEach(({ nodes }, number) => nodes.forEach((node) => (holder[node] = number + 1)));
    const goesOn = ({ nodes }, { kind, symbol, id }) =>
      kind !== "part" ||
      symbol ||
      nodes.some((node) => onward(node).some((reader) => boxes[holder[reader] - 1]?.id === id));
    for (const link of this.links) {
      const [source, target] = [link.source, link.target].map((id) => this.byId.get(id));
      if (!link.nodes.length) {
        // An overview's link stands for many wires, which may or may not be in a cone.
        if (marks.has(source) && marks.has(target)) mark(link, "");
      } else if (has(link, chosen)) mark(link, "chosen");
      else if (has(link, feeding) && leadsThere.has(link.target) && goesOn(link, target))
        mark(link, "feeding");
      else if (has(link, fed)) mark(link, "fed");
      if (["chosen", "fed"].includes(marks.get(link))) mark(target, "fed");
    }
    return marks;
  }
}
