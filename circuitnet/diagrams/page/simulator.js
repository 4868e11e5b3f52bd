// A small simulator that evaluates each neuron in turn, in exact integer arithmetic. It does not
// touch the page, so it also runs outside a browser.

const BITS_IN_A_DOUBLE = 53;

/** A memory's words by address. Those that are missing are zero. */
function wordsByAddress({ addresses, words }) {
  return new Map(words.map((word, i) => [addresses[i], BigInt(word)]));
}

/** Replace a memory's words in place, since several simulators may share them. */
function refill(words, others) {
  words.clear();
  for (const [address, word] of others) words.set(address, word);
}

/**
 * Nodes 0 and 1 are the constants. The input bits follow, the flip-flops, the read ports' output
 * bits, then each neuron after its sources. A port is read just `before` a given neuron.
 */
class Simulator {
  journal = []; // for each write to a memory: its words, the address, and the word that was there

  constructor(network) {
    const { first, neurons, kinds, distances, memories } = network;
    const { firstFlipFlop, next, initial, readPorts } = network;
    Object.assign(this, { firstFlipFlop, next, initial, readPorts });
    this.memories = memories.map((memory) => ({
      ...memory,
      words: wordsByAddress(memory.contents),
    }));
    this.rams = this.memories.filter((memory) => memory.writes.length);
    this.first = first;
    this.neurons = neurons.map(Simulator.#inIntegers);
    this.kinds = Int32Array.from(kinds);
    this.starts = new Int32Array(kinds.length + 1);
    this.sources = new Int32Array(distances.length);
    for (let i = 0, at = 0; i < kinds.length; i++) {
      this.starts[i + 1] = at + neurons[kinds[i]].weights.length;
      for (; at < this.starts[i + 1]; at++) this.sources[at] = first + i - distances[at];
    }
    this.values = new Uint8Array(first + kinds.length);
    this.values[1] = 1;
    this.reset();
  }

  /** The state bits, as a view that can be written. */
  get state() {
    return this.values.subarray(this.firstFlipFlop, this.firstFlipFlop + this.next.length);
  }

  /** The input bits, likewise. */
  get inputs() {
    return this.values.subarray(2, this.firstFlipFlop);
  }

  /** Go back to the first cycle. The inputs stay as they are. */
  reset() {
    this.values.set(this.initial, this.firstFlipFlop);
    for (const ram of this.rams) refill(ram.words, wordsByAddress(ram.contents));
    this.journal.length = 0;
  }

  /** The clock edge, from settled values. Every flip-flop reads before any changes. */
  tick() {
    for (const { writes, words } of this.rams) {
      for (const { address, data, enables } of writes) {
        const mask = this.read(enables);
        if (!mask) continue;
        const place = Number(this.read(address));
        this.store(words, place, ((words.get(place) ?? 0n) & ~mask) | (this.read(data) & mask));
      }
    }
    const stored = this.next.map((node) => this.values[node]);
    this.values.set(stored, this.firstFlipFlop);
  }

  store(words, address, word) {
    this.journal.push([words, address, words.get(address) ?? 0n]);
    words.set(address, word);
  }

  /** Take back the writes to memories, until only `count` are left in the journal. */
  undoWrites(count) {
    for (const [words, address, word] of this.journal.splice(count).reverse()) {
      words.set(address, word);
    }
  }

  /** Doubles add integers exactly below 2^53, and far faster than BigInts do. */
  static #inIntegers(neuron) {
    const integer = neuron.small ? Number : BigInt;
    return {
      ...neuron,
      weights: neuron.weights.map((w) => integer(w)),
      bias: integer(neuron.bias),
    };
  }

  neuron(node) {
    return this.neurons[this.kinds[node - this.first]];
  }

  reads(node) {
    return this.sources.subarray(
      this.starts[node - this.first],
      this.starts[node - this.first + 1],
    );
  }

  /** w·x + b, times the neuron's scale. */
  sum(node) {
    const { weights, bias } = this.neuron(node);
    const start = this.starts[node - this.first];
    let total = bias;
    for (let i = 0; i < weights.length; i++) {
      if (this.values[this.sources[start + i]]) total += weights[i];
    }
    return total;
  }

  settle() {
    let node = this.first;
    const fireUpTo = (stop) => {
      for (; node < stop; node++) this.values[node] = this.sum(node) > 0 ? 1 : 0;
    };
    for (const { before, memory, address, out } of this.readPorts) {
      fireUpTo(before);
      this.write(out, this.memories[memory].words.get(Number(this.read(address))) ?? 0n);
    }
    fireUpTo(this.values.length);
  }

  /** The unsigned value of some nodes, low bit first: now, or in a copy of earlier `values`. */
  read(nodes, values = this.values) {
    if (nodes.length <= BITS_IN_A_DOUBLE) {
      return BigInt(nodes.reduceRight((total, node) => 2 * total + values[node], 0));
    }
    const bits = Array.from(nodes, (node) => values[node]);
    return BigInt(`0b${bits.reverse().join("")}`);
  }

  /** Set nodes. A negative value becomes its two's complement. */
  write(nodes, value) {
    const digits = BigInt.asUintN(nodes.length, value).toString(2);
    nodes.forEach((node, bit) => (this.values[node] = digits[digits.length - 1 - bit] === "1"));
  }
}
