// Playback: the animation that reveals the values one layer at a time, from inputs to outputs.

const FRAME_MS = 450; // long enough to follow one layer
const PLAY_MS = 4000; // a deep circuit plays faster, so as to take no longer than this
const MOST_FRAMES = 40; // a circuit with more stops than this skips some

/** `stops` are the layers at which something on the page changes, from 0 upward. */
class Playback {
  #timer = null;

  constructor(onChange) {
    Object.assign(this, { onChange, stops: [0], last: 0, at: 0 });
  }

  /** Change the stops, as for another picture, and stay as near the same layer as they allow. */
  setStops(stops) {
    const at = stops.findLastIndex((stop) => stop <= this.layer);
    this.stop();
    Object.assign(this, { stops, last: stops.length - 1, at });
  }

  /** The last layer whose values are shown. */
  get layer() {
    return this.settled ? Infinity : this.stops[this.at];
  }

  get playing() {
    return this.#timer !== null;
  }

  get settled() {
    return this.at === this.last;
  }

  stop() {
    clearInterval(this.#timer);
    this.#timer = null;
  }

  /** Go to a stop, and stay there. */
  seek(at) {
    this.stop();
    this.at = Math.max(0, Math.min(at, this.last));
    this.onChange();
  }

  step() {
    this.seek(this.at + 1);
  }

  toggle() {
    if (this.playing) this.seek(this.at);
    else this.play(this.settled ? 0 : this.at);
  }

  play(from) {
    if (from >= this.last) return this.seek(from);
    const stride = Math.ceil(this.last / MOST_FRAMES);
    const advance = () => {
      this.at += stride;
      if (this.at >= this.last) this.seek(this.last);
      else this.onChange();
    };
    clearInterval(this.#timer);
    this.#timer = setInterval(advance, Math.min(FRAME_MS, (PLAY_MS * stride) / this.last));
    this.at = from;
    this.onChange();
  }
}
