// Moving a circuit's state on, a row at a time. Both classes keep the state of `simulator`, the
// circuit that is drawn, and say whether the row settled. If it did not, nothing has changed.

/** A circuit that stores only when the implicit clock rises. */
class SynchronousRows {
  constructor(simulator) {
    this.simulator = simulator;
    this.state = simulator.state;
  }

  settle() {
    return true;
  }

  cycle() {
    this.simulator.tick();
    return true;
  }

  reset() {
    this.simulator.reset();
  }
}

/**
 * Any other circuit. The rules of settling are gates in the synchronous circuits that stand for it,
 * whose state begins with its own. A pass is one of their cycles.
 */
class SettlingRows {
  constructor(simulator, { networks, settling }) {
    const passes = networks.map((network) => {
      const pass = Object.assign(new Simulator(network), { journal: simulator.journal });
      simulator.memories.forEach(({ words }, i) => (pass.memories[i].words = words));
      return pass;
    });
    Object.assign(this, { simulator, settling, whole: passes[0], firstHalf: passes.at(-1) });
    this.state = this.whole.state.slice();
  }

  /** A step, or a cycle as far as the sampling. */
  settle() {
    return this.#row(this.firstHalf, this.settling?.half);
  }

  cycle() {
    return this.#row(this.whole, this.settling?.whole);
  }

  reset() {
    this.simulator.reset();
    this.state.set(this.whole.initial);
  }

  /** Take one pass or, at each of the clock's `levels`, as many as the circuit is busy for. */
  #row(pass, levels) {
    const { simulator, settling } = this;
    const { state } = pass;
    const writesBefore = simulator.journal.length;
    pass.inputs.set(simulator.inputs);
    state.set(this.state);
    for (const level of levels ?? [0]) {
      if (settling) state[settling.clock] = level;
      do {
        pass.settle();
        pass.tick();
      } while (settling && state[settling.busy]);
    }
    const isStuck = settling && state[settling.stuck];
    if (isStuck) simulator.undoWrites(writesBefore);
    else this.state.set(state);
    simulator.state.set(this.state.subarray(0, simulator.state.length));
    return !isStuck;
  }
}
