// What is joined to what: a signal's neighbours in its own level, and its cones through all levels.

// A change passes these pins within one cycle. The nameless one is a neuron's. The rest store.
const PASSING_PINS = new Set(["", "address", "delay"]);

/** Return a function that lists the places in `keys` that hold a given node. */
function placesByNode(keys, size) {
  const starts = new Int32Array(size + 1);
  for (const key of keys) starts[key + 1]++;
  for (let node = 0; node < size; node++) starts[node + 1] += starts[node];
  const [places, next] = [new Int32Array(keys.length), starts.slice()];
  keys.forEach((key, place) => (places[next[key]++] = place));
  return (node) => places.subarray(starts[node], starts[node + 1]);
}

/** Wires by number. Each runs from its source to a pin of its reader. */
class Wires {
  constructor(groups, size) {
    const count = groups.reduce((total, group) => total + group.readers.length, 0);
    [this.readers, this.sources] = [new Int32Array(count), new Int32Array(count)];
    this.pins = new Array(count);
    let at = 0;
    for (const { pin, readers, sources } of groups) {
      this.readers.set(readers, at);
      this.sources.set(sources, at);
      this.pins.fill(pin, at, (at += readers.length));
    }
    this.into = placesByNode(this.readers, size);
    this.outOf = placesByNode(this.sources, size);
  }
}

class Wiring {
  #wires = new Map();
  #partInputs = new Map();

  /** `loops` are the state bits at which the simulator's loops are cut. */
  constructor(root, simulator, loops) {
    Object.assign(this, { root, simulator, loops });
  }

  /** The wires into a level's own nodes. The outermost level has those of its parts as well. */
  wires(level) {
    if (!this.#wires.has(level)) {
      const neurons = level === this.root.level ? [this.#neuronWires()] : [];
      this.#wires.set(level, new Wires([...level.wires, ...neurons], level.size));
    }
    return this.#wires.get(level);
  }

  #neuronWires() {
    const { first, starts, sources, next, firstFlipFlop } = this.simulator;
    const readers = new Int32Array(sources.length);
    for (let i = 0; i + 1 < starts.length; i++) readers.fill(first + i, starts[i], starts[i + 1]);
    const cuts = new Set(this.loops);
    const mended = sources.map((node) => (cuts.has(node) ? next[node - firstFlipFlop] : node));
    return { pin: "", readers, sources: mended };
  }

  /** The signal on each input of an instance's own neuron, in the order of its weights. */
  neuronInputs({ instance, nodes: [node] }) {
    const { into, sources } = this.wires(instance.level);
    return Array.from(into(node), (wire) => instance.signal([sources[wire]]));
  }

  /** The signals one step before this one, each with a `note` on how they are joined. */
  fanIn({ instance, nodes }) {
    const { level, parent, part } = instance;
    const { into, sources, pins } = this.wires(level);
    const found = new Neighbours();
    for (const node of nodes) {
      const owner = level.owner(node);
      if (owner) found.add(instance.child(owner.part), owner.inner, "inside");
      else if (node >= level.firstStateBit) {
        for (const wire of into(node)) found.add(instance, sources[wire], pins[wire]);
      } else if (parent && node > 1) found.add(parent, outerNode(part, node), "outside");
    }
    return found.signals;
  }

  /** The signals one step after this one, likewise. */
  fanOut({ instance, nodes }, found = new Neighbours()) {
    const { level, parent, part } = instance;
    const { outOf, readers, pins } = this.wires(level);
    const outputs = level.buses.filter(({ role }) => role === "output");
    const leaving = new Set(outputs.flatMap((bus) => Array.from(bus.nodes)));
    const nameless = [];
    for (const node of nodes) {
      for (const wire of outOf(node)) {
        if (!level.owner(readers[wire])) found.add(instance, readers[wire], pins[wire]);
      }
      for (const [inner, local] of this.#partsReading(level, node)) {
        found.add(instance.child(inner), local, "inside");
      }
      if (!parent || !leaving.has(node)) continue;
      const outer = outerNode(part, node);
      if (parent.level.busOf(outer)) found.add(parent, outer, "outside");
      else nameless.push(outer);
    }
    // A wire with no name of its own outside would only repeat this one, so its readers are listed.
    return nameless.length
      ? this.fanOut({ instance: parent, nodes: nameless }, found)
      : found.signals;
  }

  /** Each part that has this node on an input, with that input's node in the part. */
  *#partsReading(level, node) {
    if (!this.#partInputs.has(level)) {
      const kinds = level.parts.filter(({ place }) => place === 0);
      const indexed = kinds.map(({ level: inner, siblings, nodes }) => {
        const inputs = nodes.subarray(0, inner.firstStateBit * siblings.length);
        return { siblings, placesOf: placesByNode(inputs, level.size) };
      });
      this.#partInputs.set(level, indexed);
    }
    for (const { siblings, placesOf } of this.#partInputs.get(level)) {
      for (const place of placesOf(node)) {
        const local = Math.floor(place / siblings.length);
        if (local > 1) yield [siblings[place % siblings.length], local];
      }
    }
  }

  /**
   * Flags for each node of the whole circuit: whether it is in the signal, feeds it or is fed by
   * it. The cones stop where bits are stored, but a stored signal is fed by what it will store.
   * `onward` gives the readers through which a node feeds the signal.
   */
  cones({ instance, nodes }) {
    const { into, outOf, sources, readers, pins } = this.wires(this.root.level);
    const flags = () => new Uint8Array(this.root.level.size);
    const [start, chosen, stored] = [instance.global(nodes), flags(), flags()];
    const storedFrom = [];
    for (const node of start) {
      chosen[node] = 1;
      for (const wire of into(node))
        if (!PASSING_PINS.has(pins[wire])) storedFrom.push(sources[wire]);
    }
    for (const node of storedFrom) stored[node] = 1;
    const spread = (reached, pending, wiresAt, ends) => {
      while (pending.length) {
        for (const wire of wiresAt(pending.pop())) {
          if (reached[ends[wire]] || !PASSING_PINS.has(pins[wire])) continue;
          reached[ends[wire]] = 1;
          pending.push(ends[wire]);
        }
      }
      return reached;
    };
    const feeding = spread(stored.slice(), [...start, ...storedFrom], into, sources);
    const leadsOn = (wire) =>
      chosen[readers[wire]] || (feeding[readers[wire]] && PASSING_PINS.has(pins[wire]));
    const onward = (node) =>
      outOf(node)
        .filter(leadsOn)
        .map((wire) => readers[wire]);
    return { chosen, stored, feeding, onward, fed: spread(flags(), [...start], outOf, readers) };
  }
}

/** Collects nodes, and joins those that are bits of one bus into one signal. */
class Neighbours {
  #groups = new Map();

  add(instance, node, note) {
    const { bus, place = 0 } = instance.level.busOf(node) ?? {};
    const key = JSON.stringify([instance.prefix, note, bus?.name ?? node]);
    if (!this.#groups.has(key)) this.#groups.set(key, { instance, note, bits: new Map() });
    this.#groups.get(key).bits.set(place, node);
  }

  get signals() {
    return Array.from(this.#groups.values(), ({ instance, note, bits }) => {
      const nodes = [...bits].sort(([a], [b]) => a - b).map(([, node]) => node);
      return { ...instance.signal(nodes), note };
    });
  }
}
