// The circuit's arithmetic, exact, and with no knowledge of the page.

/** Nodes 0 and 1 are the constants. The input bits follow, then each neuron after its sources. */
class Simulator {
  constructor({ first, neurons, kinds, distances, layers }) {
    this.first = first;
    this.neurons = neurons.map(Simulator.#inIntegers);
    this.kinds = Int32Array.from(kinds);
    this.layers = Int32Array.from(layers);
    this.starts = new Int32Array(kinds.length + 1);
    this.sources = new Int32Array(distances.length);
    for (let i = 0, at = 0; i < kinds.length; i++) {
      this.starts[i + 1] = at + neurons[kinds[i]].weights.length;
      for (; at < this.starts[i + 1]; at++) this.sources[at] = first + i - distances[at];
    }
    this.values = new Uint8Array(first + kinds.length);
    this.values[1] = 1;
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
    for (let node = this.first; node < this.values.length; node++) {
      this.values[node] = this.sum(node) > 0 ? 1 : 0;
    }
  }

  /** The unsigned value of some nodes, low bit first. */
  read(nodes) {
    return BigInt(
      "0b0" +
        Array.from(nodes, (node) => this.values[node])
          .reverse()
          .join(""),
    );
  }

  /** Set input nodes. A negative value becomes its two's complement. */
  write(nodes, value) {
    const digits = BigInt.asUintN(nodes.length, value).toString(2);
    nodes.forEach((node, bit) => (this.values[node] = digits[digits.length - 1 - bit] === "1"));
  }
}
