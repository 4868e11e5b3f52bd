// Pointing at the picture's items and wires, by mouse, finger or keys, and pressing them.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const PAN_STEP = 80;
const WIRE_REACH = 8; // pixels by which a click may miss a wire

/** The picture is one stop for the Tab key, and the arrow keys move within it. */
class Pointing {
  #item = null; // what the card explains
  #items; // by shape
  #lines; // the links and trunks, by shape
  #tabStop;
  #isTouch = false;
  #hasJustOpened = false;

  /** `actions` can `edit` an input bus, `browse` a memory, and `list` what a box stands for. */
  constructor(explorer, actions) {
    Object.assign(this, { explorer, actions, viewport: explorer.viewport });
    const stage = byId("stage");
    const itemAt = (target) => this.#items.get(target?.closest?.(".item")) ?? null;
    // A finger cannot hover. Its tap brings up the card, and its drag should not.
    const hover = (event, target) => event.pointerType === "touch" || this.#point(itemAt(target));
    stage.addEventListener("pointerover", (event) => hover(event, event.target));
    stage.addEventListener("pointerleave", (event) => hover(event, null));
    stage.addEventListener("focusin", ({ target }) => this.#focus(itemAt(target)));
    stage.addEventListener("focusout", () => this.#isTouch || this.#point(null));
    stage.addEventListener("click", (event) => this.#click(event, itemAt(event.target)));
    stage.addEventListener("keydown", (event) => this.#key(event, itemAt(event.target)));
    addEventListener("pointerdown", ({ pointerType, target }) => {
      this.#isTouch = pointerType === "touch";
      if (this.#isTouch && target !== byId("card")) this.#point(null);
    });
    byId("card").addEventListener("click", () => this.#point(null));
  }

  /** Take over the picture that has just been put on the stage. */
  attach() {
    const { items, links, trunks } = this.explorer.picture;
    this.#point(null);
    this.#items = new Map(items.map((item) => [item.shape, item]));
    this.#lines = new Map([...links, ...trunks].map((line) => [line.shape, line]));
    this.#tabStop = items[0];
    for (const item of items) item.shape.tabIndex = item === this.#tabStop ? 0 : -1;
  }

  /** Give the keyboard to the picture: to the box of the instance `left`, if that is in it. */
  takeFocus(left = null) {
    const holds = (item) =>
      item.kind === "part" && this.explorer.inside(item)?.level === left?.level;
    const boxes = this.explorer.picture.items.filter(holds);
    const item =
      boxes.find((box) => this.explorer.inside(box) === left) ?? boxes[0] ?? this.#tabStop;
    item?.shape.focus({ preventScroll: true });
    this.#point(null); // A card would hide the picture that has only just appeared.
  }

  /** Close the card, and say whether it was open. */
  dismiss() {
    const wasOpen = this.#item !== null;
    this.#point(null);
    return wasOpen;
  }

  /** Bring the card up to date. */
  update() {
    byId("card").classList.toggle("tappable", this.#isTouch);
    if (!this.#item) byId("card").hidden = true;
    else showCard(cardOf(this.#item, this.explorer), this.#item.shape.getBoundingClientRect());
  }

  #point(item) {
    this.#item?.shape.classList.remove("pointed");
    this.#item?.shape.removeAttribute("aria-describedby");
    // A switch gets no card: it would say nothing new, and would hide the start of playback.
    this.#item = item?.isSwitch ? null : item;
    this.#item?.shape.classList.add("pointed");
    this.#item?.shape.setAttribute("aria-describedby", "card");
    this.update();
  }

  #focus(item) {
    if (!item) return;
    this.#tabStop.shape.tabIndex = -1;
    (this.#tabStop = item).shape.tabIndex = 0;
    if (!item.shape.matches(":focus-visible")) return;
    this.viewport.reveal(item.shape);
    this.#point(item);
  }

  #click(event, item) {
    const { explorer } = this;
    // The second half of a double click on a part must not press whatever is inside it.
    if (this.viewport.dragged || (event.detail > 1 && this.#hasJustOpened)) return;
    const line = item ? null : this.#lineNear(event);
    const { instance } = explorer;
    if (item) this.#press(item);
    else explorer.select(line && instance.signal(line.local));
    this.#hasJustOpened = explorer.instance !== instance;
    this.#point(this.#isTouch && !this.#hasJustOpened && item?.kind !== "input" ? item : null);
  }

  /** The nearest wire within reach. Wires are too thin to hit exactly, so rings around are tried. */
  #lineNear({ clientX, clientY }) {
    for (let reach = 0; reach <= WIRE_REACH; reach++) {
      for (const [right, down] of Object.values(ARROWS)) {
        const hit = document.elementFromPoint(clientX + right * reach, clientY + down * reach);
        const line = this.#lines.get(hit?.closest(".link"));
        if (line?.nodes.length && this.explorer.picture.byId.get(line.source).kind !== "clock")
          return line;
      }
    }
    return null;
  }

  #press(item) {
    const { explorer, actions } = this;
    const inside = explorer.inside(item);
    if (inside) explorer.open(inside);
    else if (item.isSwitch) flipAndShow(item.nodes[0], explorer.state);
    else if (item.kind === "input" && !explorer.instance.parent) actions.edit(item);
    else if (item.kind === "memory") actions.browse(item);
    else if (item.kind === "clock") byId("tick").click();
    else this.#inspect(item);
  }

  #inspect(item) {
    const isMany = ["part", "block", "write"].includes(item.kind) && !item.isBit;
    if (isMany) this.actions.list(item);
    else this.explorer.select(this.explorer.signalOf(item));
  }

  #key(event, item) {
    if (!item || event.altKey || event.ctrlKey || event.metaKey) return;
    const [arrow, { instance }] = [ARROWS[event.key], this.explorer];
    if (event.key === " " || event.key === "Enter") this.#press(item);
    else if (event.key.toLowerCase() === "i") {
      showPanel("inspect");
      this.#inspect(item);
    } else if (!arrow) return;
    else if (event.shiftKey) this.viewport.pan(-arrow[0] * PAN_STEP, -arrow[1] * PAN_STEP);
    else this.#neighbour(item, ...arrow)?.shape.focus({ preventScroll: true });
    if (this.explorer.instance !== instance) this.takeFocus();
    event.preventDefault();
  }

  /** The next item up or down its column, or the most level one in the next column that has any. */
  #neighbour(from, right, down) {
    const height = ({ shape }) => {
      const { top, bottom } = shape.getBoundingClientRect();
      return (top + bottom) / 2;
    };
    const level = height(from);
    const across = (item) => (item.column - from.column) * right;
    const isAhead = (item) =>
      right ? across(item) > 0 : item.column === from.column && (height(item) - level) * down > 0;
    const offset = (item) => Math.abs(height(item) - level);
    return this.explorer.picture.items
      .filter(isAhead)
      .sort((a, b) => across(a) - across(b) || offset(a) - offset(b))[0];
  }
}
