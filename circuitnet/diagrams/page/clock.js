// The clock that runs by itself. Where rows are steps, it flips the input that the user chose.

const WORK_MS = 24; // of simulating between two drawings, which leaves the page quick to answer
const CLOCK_NAME = /cl(oc)?k/i;

class Clock {
  #frame = null;
  #due = 0; // when the next pulse should come, on the clock of `performance.now()`

  constructor(inputs, state) {
    this.state = state;
    this.choices = inputs
      .filter(({ nodes }) => nodes.length <= 8 && !nodes.encoding)
      .flatMap((port) =>
        Array.from(port.nodes, (node, place) => ({ node, name: bitName(port, place) })),
      );
    fill(
      byId("clock-input"),
      {},
      this.choices.map(({ name }) => element("option", {}, [name])),
    );
    byId("clock-input").selectedIndex = Math.max(
      this.choices.findIndex(({ name }) => CLOCK_NAME.test(name)),
      0,
    );
    byId("speed").addEventListener("change", () => (this.#due = performance.now()));
  }

  get isRunning() {
    return this.#frame !== null;
  }

  stop() {
    cancelAnimationFrame(this.#frame);
    this.#frame = null;
  }

  toggle() {
    if (this.isRunning) this.stop();
    else if (!showMistake()) {
      this.#due = performance.now();
      this.#frame = requestAnimationFrame(() => this.#run());
    }
    this.state.respond("instant");
  }

  /** Make the pulses that are due. A circuit that cannot keep up runs as fast as it can. */
  #run() {
    const { state } = this;
    const [start, cycle] = [performance.now(), state.cycle];
    const period = 1000 / Number(byId("speed").value) / (state.row === "step" ? 2 : 1);
    this.#frame = requestAnimationFrame(() => this.#run());
    this.#due = Math.max(this.#due, start - 100); // Time that was lost is not made up for.
    if (showMistake()) this.stop();
    while (this.isRunning && this.#due <= start && performance.now() < start + WORK_MS) {
      if (!this.#pulse()) this.stop();
      this.#due += period;
    }
    if (state.cycle !== cycle || !this.isRunning) state.respond("instant");
  }

  #pulse() {
    const { state } = this;
    return state.row === "cycle"
      ? state.tick()
      : state.flip(this.choices[byId("clock-input").selectedIndex].node);
  }
}
