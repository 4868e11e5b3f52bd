// The parts inside parts, and the names of their nodes, which are those that model/names.py gives.
//
// A level is one distinct circuit, with node numbers of its own. An instance is one use of a level,
// and knows which nodes of the whole circuit those are. Instances are made only when they are
// visited. A signal is {instance, nodes, name}: some nodes of that instance, low bit first.

class Level {
  #buses;
  #parts;
  #owners;
  #firstNames;

  /** `record` is from levels.py, and `levels` has all the levels by number. */
  constructor(record, levels) {
    Object.assign(this, record, { levels });
  }

  /** The inputs, the outputs and the other named signals, with the numbering of their bits. */
  get buses() {
    const { names, widths, nodes, numberings, inputCount, outputCount } = this.signals;
    let end = 0;
    return (this.#buses ??= names.map((name, i) => ({
      name,
      role: i < inputCount ? "input" : i < inputCount + outputCount ? "output" : "signal",
      nodes: nodes.subarray(end, (end += widths[i])),
      ...(numberings[i] ?? { first: 0, step: 1 }),
    })));
  }

  /** Each part knows its `siblings`, the copies of the same level, and its `place` among them. */
  get parts() {
    return (this.#parts ??= this.copies.flatMap(({ level, names, aliases, nodes }) => {
      const siblings = [];
      names.forEach((name, place) => {
        const alias = aliases[place];
        siblings.push({ name, alias, level: this.levels[level], siblings, place, nodes });
      });
      return siblings;
    }));
  }

  /** The part that holds a node, and the node's number in there. Its inputs are not its own. */
  owner(node) {
    if (!this.copies.length) return null;
    if (!this.#owners) {
      const [part, inner] = [new Int32Array(this.size).fill(-1), new Int32Array(this.size)];
      this.parts.forEach((each, number) => {
        for (let local = each.level.firstStateBit; local < each.level.size; local++) {
          const outer = outerNode(each, local);
          [part[outer], inner[outer]] = [number, local];
        }
      });
      this.#owners = { part, inner };
    }
    const part = this.parts[this.#owners.part[node]];
    return part ? { part, inner: this.#owners.inner[node] } : null;
  }

  /** The neurons that are in no part. */
  get ownNeurons() {
    const neurons = new Int32Array(this.size - this.firstNeuron).map(
      (_, i) => this.firstNeuron + i,
    );
    return neurons.filter((node) => !this.owner(node));
  }

  /** The first bus that holds a node, and the node's place in it. */
  busOf(node) {
    if (!this.#firstNames) {
      this.#firstNames = new Map();
      for (const bus of this.buses) {
        bus.nodes.forEach((each, place) => {
          if (each > 1 && !this.#firstNames.has(each)) this.#firstNames.set(each, { bus, place });
        });
      }
    }
    return this.#firstNames.get(node);
  }

  /** A node's outermost name. One with none is numbered, in the innermost part that holds it. */
  nodeName(node) {
    let [level, path] = [this, ""];
    while (node > 1) {
      const named = level.busOf(node);
      if (named) return path + bitName(named.bus, named.place);
      const owner = level.owner(node);
      if (!owner) return path + level.generatedName(node);
      [level, node, path] = [owner.part.level, owner.inner, `${path}${owner.part.name}.`];
    }
    return String(node);
  }

  generatedName(node) {
    this.taken ??= new Set(this.signals.names);
    let name = `n${node - this.firstStateBit}`;
    while (this.taken.has(name)) name += "_";
    return name;
  }

  /** A name for several nodes: that of a bus or a slice of one, or else a list of their names. */
  busName(nodes) {
    if (nodes.length === 1) return this.nodeName(nodes[0]);
    const whole = this.buses.find((bus) => sameNodes(bus.nodes, nodes));
    if (whole) return whole.name;
    const { bus, place } = this.busOf(nodes[0]) ?? {};
    if (bus && !bus.bitNames && sameNodes(bus.nodes.subarray(place, place + nodes.length), nodes)) {
      const ends = [place, place + nodes.length - 1].map((at) => bus.first + bus.step * at);
      return `${bus.name}[${Math.min(...ends)}:${Math.max(...ends) + 1}]`;
    }
    const shown = nodes.length > 3 ? [nodes[0], null, nodes.at(-1)] : Array.from(nodes);
    return shown.map((node) => (node === null ? "…" : this.nodeName(node))).join(", ");
  }
}

/** The node of the enclosing level that is the part's own node `local`. */
function outerNode({ nodes, siblings, place }, local) {
  return nodes[local * siblings.length + place];
}

function bitName({ name, nodes, first, step, bitNames }, place) {
  if (bitNames) return bitNames[place];
  return nodes.length === 1 && first === 0 ? name : `${name}[${first + step * place}]`;
}

function sameNodes(some, others) {
  return some.length === others.length && some.every((node, i) => node === others[i]);
}

class Instance {
  #children = new Map();

  constructor(level, parent = null, part = null) {
    Object.assign(this, { level, parent, part, depth: parent ? parent.depth + 1 : 0 });
    this.name = part?.name ?? level.title;
    this.prefix = parent ? `${parent.prefix}${part.name}.` : ""; // the start of its signals' paths
  }

  child(part) {
    if (!this.#children.has(part)) this.#children.set(part, new Instance(part.level, this, part));
    return this.#children.get(part);
  }

  /** The instances from the whole circuit down to this one. */
  get lineage() {
    const found = [];
    for (let each = this; each; each = each.parent) found.push(each);
    return found.reverse();
  }

  /** The whole circuit's nodes for some of this instance's. Any encoding stays with them. */
  global(nodes) {
    const found = Int32Array.from(nodes);
    for (let { part, parent } = this; parent; { part, parent } = parent) {
      for (let i = 0; i < found.length; i++) found[i] = outerNode(part, found[i]);
    }
    return Object.assign(found, { encoding: nodes.encoding });
  }

  signal(nodes, name = this.level.busName(nodes)) {
    return { instance: this, nodes, name };
  }

  /** Go down at most `levels` parts towards what drives a node, and give the signal there. */
  inward(node, levels = Infinity) {
    let instance = this;
    for (let owner; levels-- > 0 && (owner = instance.level.owner(node)); node = owner.inner) {
      instance = instance.child(owner.part);
    }
    return instance.signal([node]);
  }

  /** Go down the parts that a path names. Returns the last of them, and the rest of the path. */
  descend(path) {
    let instance = this;
    const begins = (name) => name && (path === name || path.startsWith(`${name}.`));
    for (;;) {
      const { parts } = instance.level;
      const part =
        parts.find(({ name }) => begins(name)) ?? parts.find(({ alias }) => begins(alias));
      if (!part) return { instance, rest: path };
      path = path.slice((begins(part.name) ? part.name : part.alias).length + 1);
      instance = instance.child(part);
    }
  }
}

/** A signal's whole path or, seen from inside the instance `from`, the part of it that is left. */
function pathOf({ instance, name }, from = null) {
  const isInside = from && instance.prefix.startsWith(from.prefix);
  return instance.prefix.slice(isInside ? from.prefix.length : 0) + name;
}

/** Return the instance of the whole circuit. */
function readHierarchy(records) {
  const levels = [];
  for (const record of records) levels.push(new Level(record, levels));
  return new Instance(levels[0]);
}
