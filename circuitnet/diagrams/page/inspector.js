// The Inspect panel. For a signal it shows what feeds it, what it is, and what it feeds, as links
// to follow. With no signal selected it lists what the open part holds. It needs no picture, so it
// reaches every neuron of a circuit of any size.

class Inspector {
  #widgets = [];

  /** `watch` adds a signal to the timing diagram. It is null if there is no such diagram. */
  constructor(explorer, watch) {
    Object.assign(this, { explorer, watch, state: explorer.state });
  }

  update() {
    for (const { update } of this.#widgets) update?.();
  }

  /** Show the selected signal, or else the open instance's contents. */
  refresh() {
    const { selection } = this.explorer;
    this.#show(selection ? this.#signalColumns(selection) : this.#contentColumns());
  }

  /** List what a box in the picture stands for: its pins, or else its nodes. */
  list({ kind, name, local, inputs }) {
    const { instance } = this.explorer;
    const pinRow = (pin) => this.#signalRow({ ...instance.signal(pin.local), note: pin.name });
    const nodeRow = (node) => this.#signalRow(instance.inward(node));
    const list = kind === "write" ? longList(inputs, pinRow) : longList(local, nodeRow);
    this.#show([column(name, [list], "wide")]);
  }

  #show(columns) {
    const panel = byId("inspect");
    const hadFocus = panel.contains(document.activeElement);
    this.#widgets = columns;
    panel.replaceChildren(...columns.map(({ row }) => row));
    this.update();
    if (hadFocus) (panel.querySelector(".chosen") ?? panel).focus({ preventScroll: true });
  }

  #contentColumns() {
    const { instance } = this.explorer;
    const { parts, buses } = instance.level;
    const partRow = (part) => ({
      row: button([partTitle(part)], () => this.explorer.open(instance.child(part)), {
        class: "link",
      }),
    });
    const busRow = ({ nodes, name, role }) =>
      this.#signalRow({ ...instance.signal(nodes, name), note: role === "signal" ? "" : role });
    const lists = [
      ["Parts", parts, partRow],
      ["Ports", buses.filter(({ role }) => role !== "signal"), busRow],
      ["Named signals", buses.filter(({ role }) => role === "signal"), busRow],
      ["Neurons", instance.level.ownNeurons, (node) => this.#signalRow(instance.signal([node]))],
    ];
    return lists
      .filter(([, entries]) => entries.length)
      .map(([title, entries, makeRow]) => column(title, [longList(entries, makeRow)]));
  }

  #signalColumns(signal) {
    const { explorer } = this;
    const { instance, nodes } = signal;
    const isOwn = nodes.length === 1 && !instance.level.owner(nodes[0]);
    const isNeuron = isOwn && nodes[0] >= instance.level.firstNeuron;
    const symbol = isNeuron && explorer.symbolOf(signal);
    const { feeding, notes, body } = symbol
      ? this.#symbol(signal, symbol)
      : isNeuron
        ? this.#neuron(signal)
        : this.#wires(signal);
    const actions = element("div", { class: "actions" }, [
      ...(this.watch
        ? [button(["Watch"], () => this.watch(signal), { title: "Add it to the timing diagram" })]
        : []),
      button(["Clear"], () => explorer.select(null), { title: "Select nothing (Esc)" }),
    ]);
    const title = heading(pathOf(signal), [...roles(signal), ...notes].join(", "));
    const chosen = column(element("div", { class: "top" }, [title, actions]), body, "chosen");
    chosen.row.tabIndex = -1;
    return [
      column("Fed by", [feeding], "feeding"),
      chosen,
      column("Feeds", [this.#signalList(explorer.wiring.fanOut(signal))], "fed"),
    ];
  }

  // Each of the next three explains one kind of signal. It gives the list of what is `feeding` it,
  // `notes` for its heading, and the `body` of the middle column.

  #neuron(signal) {
    const { state, explorer } = this;
    const arithmetic = new Arithmetic(signal.instance.global(signal.nodes)[0], state);
    const termRow = ([place, input]) =>
      this.#signalRow(input, () => {
        const [weight, x, product] = arithmetic.term(place);
        return `${weight} × ${x} = ${product}`;
      });
    const row = element("div");
    const update = () => {
      const { rows, verdict } = arithmetic.conclusion([]);
      row.replaceChildren(
        element("table", {}, [tableRow(["w·x", arithmetic.total(0)]), ...rows]),
        verdict,
      );
    };
    const layer = state.layers[arithmetic.node];
    return {
      feeding: longList([...explorer.wiring.neuronInputs(signal).entries()], termRow),
      notes: [arithmetic.kind, ...(layer ? [`layer ${layer}`] : [])],
      body: [{ row, update }],
    };
  }

  /** Several neurons that a schematic draws as one gate. The signal is the last of them. */
  #symbol(signal, { symbol, inputs, local }) {
    const { instance } = this.explorer;
    const pinSignal = (pin) =>
      pin.local.length > 1 ? instance.signal(pin.local) : instance.inward(pin.local[0]);
    const earlier = Array.from(
      symbol.nodes.filter((node) => node !== local[0]),
      (node) => instance.inward(node),
    );
    return {
      feeding: this.#signalList(inputs.map((pin) => ({ ...pinSignal(pin), note: pin.name }))),
      notes: [`${symbol.title} made of ${plural(symbol.nodes.length, "neuron")}`],
      body: [this.#reading(signal), this.#signalList(earlier)],
    };
  }

  #wires(signal) {
    const { instance, nodes } = signal;
    const bitRow = (node) => this.#signalRow(instance.signal([node]));
    const isBus = nodes.length > 1;
    return {
      feeding: this.#signalList(this.explorer.wiring.fanIn(signal)),
      notes: isBus ? [plural(nodes.length, "bit")] : [],
      body: [this.#reading(signal), ...(isBus ? [longList([...nodes].reverse(), bitRow)] : [])],
    };
  }

  /** A signal's value, with every digit. */
  #reading({ instance, nodes }) {
    const [row, global] = [element("div", { class: "reading" }), instance.global(nodes)];
    return { row, update: () => setText(row, this.state.spell(global)) };
  }

  #signalList(signals) {
    if (!signals.length) return { row: small("Nothing in the circuit.") };
    return longList(signals, (signal) => this.#signalRow(signal));
  }

  /** A link to a signal, with its value. */
  #signalRow(signal, spell = null) {
    const { explorer, state } = this;
    const nodes = signal.instance.global(signal.nodes);
    const value = element("span", { class: "value" });
    const name = element("span", {}, [pathOf(signal, explorer.instance), small(signal.note ?? "")]);
    const row = button([name, value], () => explorer.follow(signal), {
      class: "link",
      title: pathOf(signal),
    });
    const update = () => {
      setText(value, spell ? spell() : shorten(state.spell(nodes), MOST_DIGITS));
      value.classList.toggle("on", nodes.length === 1 && state.bit(nodes[0]) === 1);
    };
    return { row, update };
  }
}

/** What a signal is to its level: a port, a constant, or something that is stored. */
function roles({ instance: { level }, nodes }) {
  const port = level.buses.find((bus) => bus.role !== "signal" && bus.nodes.includes(nodes[0]));
  const all = (low, high) => nodes.every((node) => node >= low && node < high);
  return [
    port?.role,
    all(0, 2) && "constant",
    all(level.firstStateBit, level.firstMemoryBit) && "stored",
    all(level.firstMemoryBit, level.firstNeuron) && "read from a memory",
  ].filter(Boolean);
}

/** One column of the panel: a title, as text or an element, over some {row, update}. */
function column(title, widgets, kind = "") {
  const top = typeof title === "string" ? element("h2", {}, [title]) : title;
  const row = element("section", { class: `pane ${kind}` }, [
    top,
    ...widgets.map((each) => each.row),
  ]);
  return { row, update: () => widgets.forEach((each) => each.update?.()) };
}
