// Panning and zooming the picture, by mouse, touch and keys.

const ZOOM_STEP = 1.3;
const LARGEST_FIT = 2.2; // so that a single neuron does not fill the wall
const LARGEST_ZOOM = 8;
const [SMALLEST_READABLE, READABLE] = [0.45, 1]; // scales
const MARGIN = 12;
const DRAG_FROM = 5; // pixels that a pointer may slip during a click

/** A point (x, y) of the picture is at (left + x * scale, top + y * scale) on the stage. */
class Viewport {
  onMove = () => {};
  #pointers = new Map();
  #travel = 0;
  #fitted = true;

  constructor(stage) {
    this.stage = stage;
    stage.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    stage.addEventListener("pointerdown", (event) => this.#press(event));
    addEventListener("pointermove", (event) => this.#drag(event));
    for (const type of ["pointerup", "pointercancel"]) {
      addEventListener(type, (event) => this.#pointers.delete(event.pointerId));
    }
    new ResizeObserver(() => this.svg && this.#restore(this.view)).observe(stage);
  }

  /** Take over a picture that has just been put on the stage, with an earlier `view` of it. */
  show({ svg, lettering }, view) {
    svg.querySelector(".graph > polygon")?.remove(); // the backdrop, which would count as drawn
    const { x, y, height, width: drawn } = svg.getBBox();
    const shift = svg.firstElementChild?.transform.baseVal.consolidate().matrix.e ?? 0;
    const width = Math.max(drawn, shift + lettering.right - x); // with room for the longest values
    Object.assign(this, { svg, whole: { x, y, width, height } });
    this.#restore(view);
  }

  /** The pan and zoom, or null if the picture is fitted to the stage. */
  get view() {
    return this.#fitted ? null : { left: this.left, top: this.top, scale: this.scale };
  }

  #restore(view) {
    if (!view) return this.fit();
    Object.assign(this, view);
    this.pan(0, 0);
  }

  /** Whether the last press moved the picture, and so was no click. */
  get dragged() {
    return this.#travel > DRAG_FROM;
  }

  get #fittingScale() {
    const room = (size) => Math.max(size - 2 * MARGIN, 1);
    const { clientWidth, clientHeight } = this.stage;
    const { width, height } = this.whole;
    return Math.min(room(clientWidth) / width, room(clientHeight) / height, LARGEST_FIT);
  }

  fit() {
    const { x, y, width, height } = this.whole;
    this.scale = this.#fittingScale;
    this.left = this.stage.clientWidth / 2 - (x + width / 2) * this.scale;
    this.top = this.stage.clientHeight / 2 - (y + height / 2) * this.scale;
    this.#fitted = true;
    this.#apply();
  }

  pan(right, down) {
    this.left += right;
    this.top += down;
    this.#fitted = false;
    this.#apply();
  }

  /** Zoom about a point of the stage, by default its middle. */
  zoom(factor, x = this.stage.clientWidth / 2, y = this.stage.clientHeight / 2) {
    const scale = Math.min(Math.max(this.scale * factor, this.#fittingScale / 2), LARGEST_ZOOM);
    const shrink = 1 - scale / this.scale;
    this.scale = scale;
    this.pan((x - this.left) * shrink, (y - this.top) * shrink);
  }

  /** Bring an element to the middle if it is out of sight, or `always`. */
  reveal(element, always = false) {
    const [box, stage] = [element.getBoundingClientRect(), this.stage.getBoundingClientRect()];
    const shift = (low, high) =>
      always || box[low] < stage[low] || box[high] > stage[high]
        ? (stage[low] + stage[high] - box[low] - box[high]) / 2
        : 0;
    const [right, down] = [shift("left", "right"), shift("top", "bottom")];
    if (right || down) this.pan(right, down);
  }

  /** Reveal an element, and first zoom in if the picture is too small to read. */
  revealReadably(element) {
    this.#restore(this.view); // A panel may just have changed the stage's size.
    if (this.scale < SMALLEST_READABLE) {
      const { left, right, top, bottom } = element.getBoundingClientRect();
      this.#zoomAt(READABLE / this.scale, (left + right) / 2, (top + bottom) / 2);
      this.reveal(element, true);
    } else this.reveal(element);
  }

  #apply() {
    const box = [-this.left, -this.top, this.stage.clientWidth, this.stage.clientHeight];
    this.svg.setAttribute("viewBox", box.map((length) => length / this.scale).join(" "));
    this.onMove();
  }

  #zoomAt(factor, clientX, clientY) {
    const { left, top } = this.stage.getBoundingClientRect();
    this.zoom(factor, clientX - left, clientY - top);
  }

  #wheel(event) {
    if (window !== top && !event.ctrlKey) return; // In a notebook, the wheel scrolls the notebook.
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 32 : 1);
    // A pinch on a touchpad arrives as small turns of the wheel, with Ctrl held.
    const power = Math.max(-1, Math.min(1, pixels / (event.ctrlKey ? 30 : 120)));
    this.#zoomAt(ZOOM_STEP ** -power, event.clientX, event.clientY);
  }

  #press(event) {
    if (event.button) return;
    if (!this.#pointers.size) this.#travel = 0;
    this.#pointers.set(event.pointerId, event);
  }

  #drag(event) {
    const before = this.#pointers.get(event.pointerId);
    if (!before) return;
    const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    this.#travel = Math.max(this.#travel, apart(event, before));
    if (!this.dragged) return;
    this.#pointers.set(event.pointerId, event);
    const other = [...this.#pointers.values()].find((pointer) => pointer !== event);
    if (!other) this.pan(event.clientX - before.clientX, event.clientY - before.clientY);
    else if (apart(before, other)) {
      this.#zoomAt(apart(event, other) / apart(before, other), other.clientX, other.clientY);
    }
  }
}
