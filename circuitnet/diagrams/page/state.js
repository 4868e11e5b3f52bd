// The circuit in time: its values now, up to the layer that playback has reached, and its past.
// The values of later layers are shown as unknown. Nodes here are those of the whole circuit.

const UNSETTLED = "A loop does not settle";
// The past keeps every node's value, so that any signal can join the timing diagram later.
const PAST_BYTES = 2 ** 26;
const [FEWEST_PAST_ROWS, MOST_PAST_ROWS] = [16, 4096];

class State {
  radix = "dec";
  response = "instant"; // what a change shows: the result, a "play" of the layers, or a "wait"
  onChange = () => {};
  problem = ""; // why the last change could not be made
  layers = null; // each node's layer in the open part, and 0 outside it; the picture sets this
  past = []; // the end of each recent cycle or step, the oldest first
  #settledInputs = null; // the inputs under which the circuit last settled
  #lists; // the nodes of each input that lists its values

  /** `given` has values for some inputs, by port, in place of those that the page starts with. */
  constructor({ network, rows, row, start, inputs }, given) {
    this.#lists = inputs.map(({ nodes }) => nodes).filter((nodes) => nodes.encoding?.items);
    Object.assign(this, { row, start, cycle: start.cycle });
    this.simulator = new Simulator(network);
    this.simulator.inputs.set(start.inputs);
    this.startValues = this.simulator.values.slice();
    for (const [{ nodes }, value] of given) this.simulator.write(nodes, value);
    for (const [number, words] of Object.entries(start.rams)) {
      this.simulator.memories[number].words = wordsByAddress(words);
    }
    this.rows = rows ? new SettlingRows(this.simulator, rows) : new SynchronousRows(this.simulator);
    this.rows.state.set(start.state);
    this.playback = new Playback(() => this.onChange());
    this.#settle();
  }

  get isSettled() {
    return this.#settledInputs !== null;
  }

  get layer() {
    return this.playback.layer;
  }

  isInput(node) {
    return node >= 2 && node < this.simulator.firstFlipFlop;
  }

  /** The layer by which all of these nodes have their values. */
  layerOf(nodes) {
    return nodes.reduce((highest, node) => Math.max(highest, this.layers[node]), 0);
  }

  isKnown(nodes) {
    return this.playback.settled || this.layerOf(nodes) <= this.layer;
  }

  /** 0 or 1, or null if playback has not reached the node. */
  bit(node) {
    return this.layers[node] <= this.layer ? this.simulator.values[node] : null;
  }

  ones(nodes) {
    return nodes.reduce((count, node) => count + this.simulator.values[node], 0);
  }

  /** A bus's value as text, or "?" if playback has not reached all of its bits. */
  spell(nodes, radix = this.radix) {
    return this.isKnown(nodes) ? this.spellIn(this.simulator.values, nodes, radix) : "?";
  }

  /** A bus's value as text, given the values of all nodes. */
  spellIn(values, nodes, radix = this.radix) {
    const code = this.simulator.read(nodes, values);
    if (nodes.encoding) return spellCode(code, nodes.length, nodes.encoding);
    return spellValue(code, nodes.length, radix);
  }

  /** Flip an input bit, unless that would give its port a code that is not listed. */
  flip(node) {
    const values = this.simulator.values.slice(0, this.simulator.firstFlipFlop);
    values[node] ^= 1;
    const isListed = (nodes) => this.simulator.read(nodes, values) < nodes.encoding.items.length;
    return this.#lists.every(isListed) && this.set([node], BigInt(values[node]));
  }

  // Each of the changes below says whether it was made. `respond` then shows the outcome.

  /** Give inputs a value. Where rows are steps, that is a step. */
  set(nodes, value) {
    const isNew = this.simulator.read(nodes) !== BigInt.asUintN(nodes.length, value);
    const isStep = isNew && this.row === "step";
    if (isStep) this.#remember();
    this.simulator.write(nodes, value);
    const isUndone = !this.#settle() && this.isSettled;
    if (isStep && isUndone) this.#recall();
    return !this.problem;
  }

  /** End the cycle. */
  tick() {
    this.#remember();
    if (this.rows.cycle()) return this.#settle();
    this.#recall();
    this.problem = `${UNSETTLED} when the clock pulses, so the state stays as it was.`;
    return false;
  }

  /** Go back to the end of the cycle or step before, with the inputs that it had. */
  back() {
    if (!this.past.length) return false;
    this.#recall();
    return this.#settle();
  }

  /** Where rows are steps the inputs go back too, since a clock that stayed at 1 would store. */
  reset() {
    Object.assign(this, { cycle: 1, past: [] });
    this.#settledInputs = null;
    this.rows.reset();
    if (this.row === "step") this.simulator.inputs.fill(0).set(this.start.inputs);
    return this.#settle();
  }

  /** Change a memory's word. In a ROM that lasts, whatever goes back or is reset. */
  store({ words, writes }, address, word) {
    if (writes.length) this.simulator.store(words, address, word);
    else words.set(address, word);
  }

  /** Let the circuit take up the words that `store` has changed. */
  memoryChanged() {
    return this.#settle();
  }

  respond(response = this.response) {
    if (response === "play") this.playback.play(0);
    else this.playback.seek(response === "wait" ? 0 : Infinity);
  }

  #remember() {
    const { values, journal } = this.simulator;
    const room = Math.min(Math.max(PAST_BYTES / values.length, FEWEST_PAST_ROWS), MOST_PAST_ROWS);
    // The oldest row's arrays are used again, which spares a fast clock the garbage collector.
    const row = this.past.length >= room ? this.past.shift() : {};
    (row.values ??= new Uint8Array(values.length)).set(values);
    (row.state ??= new Uint8Array(this.rows.state.length)).set(this.rows.state);
    row.writes = journal.splice(0);
    row.settledInputs = this.#settledInputs;
    this.past.push(row);
    this.cycle++;
  }

  #recall() {
    const { values, state, writes, settledInputs } = this.past.pop();
    this.simulator.undoWrites(0);
    for (const write of writes) this.simulator.journal.push(write);
    this.simulator.values.set(values);
    this.rows.state.set(state);
    this.#settledInputs = settledInputs;
    this.cycle--;
  }

  /** Inputs that do not settle are taken back, if there are better ones to go back to. */
  #settle() {
    const { inputs } = this.simulator;
    if (this.rows.settle()) {
      [this.problem, this.#settledInputs] = ["", inputs.slice()];
    } else if (this.#settledInputs) {
      inputs.set(this.#settledInputs);
      this.problem = `${UNSETTLED} after that change, so the inputs and the state stay as they were.`;
    } else {
      this.problem = `${UNSETTLED} under these inputs, so the values shown are not final.`;
    }
    this.simulator.settle();
    return !this.problem;
  }
}
