// The Memory panel: the words of one RAM or ROM, a page at a time, which can also be changed.

const PAGE_WORDS = 64;

class Memories {
  #number = 0; // of the memory that is shown
  #start = 0; // the address of the page's first word
  #cells = [];

  /** `records` are from data.py, one for each of the simulator's memories. */
  constructor(records, state) {
    Object.assign(this, { records, state });
    const options = records.map(({ name, count, width }, number) => {
      const kind = state.simulator.memories[number].writes.length ? "RAM" : "ROM";
      return element("option", {}, [
        `${name}: ${kind}, ${plural(count, "word")} of ${plural(width, "bit")}`,
      ]);
    });
    fill(byId("which-memory"), {}, options);
    byId("which-memory").addEventListener("change", ({ target }) =>
      this.show(target.selectedIndex),
    );
    byId("earlier-words").addEventListener("click", () => this.#turnTo(this.#start - PAGE_WORDS));
    byId("later-words").addEventListener("click", () => this.#turnTo(this.#start + PAGE_WORDS));
    byId("follow-address").addEventListener("change", () => this.update());
    this.addressField = numberField("first-address", {
      spell: () => this.#addressText(this.#start),
      length: () => this.#addressText(this.#record.count - 1).length + 1,
      apply: (text) => this.#turnTo(this.#readAddress(text)),
    });
    byId("address-label").after(this.addressField.row);
    this.show(0);
  }

  get #record() {
    return this.records[this.#number];
  }

  get #memory() {
    return this.state.simulator.memories[this.#number];
  }

  /** Addresses are in hexadecimal if words are, and otherwise in decimal. */
  get #addressRadix() {
    return this.state.radix === "hex" ? "hex" : "dec";
  }

  show(number) {
    byId("which-memory").selectedIndex = this.#number = number;
    this.#start = 0;
    this.#cells = Array.from({ length: Math.min(PAGE_WORDS, this.#record.count) }, (_, i) =>
      this.#cell(i),
    );
    byId("words").replaceChildren(...this.#cells.map(({ row }) => row));
    this.update();
  }

  /** Show the memory of the read port that drives this node. */
  showReader(node) {
    this.show(this.state.simulator.readPorts.find(({ out }) => out.includes(node)).memory);
  }

  update() {
    const { simulator } = this.state;
    const addressOf = ({ address }) => Number(simulator.read(address));
    const read = simulator.readPorts.filter(({ memory }) => memory === this.#number).map(addressOf);
    const written = this.#memory.writes
      .filter(({ enables }) => simulator.read(enables))
      .map(addressOf);
    const isOffPage = read[0] < this.#start || read[0] >= this.#start + PAGE_WORDS;
    if (byId("follow-address").checked && isOffPage && read[0] < this.#record.count) {
      this.#start = read[0] - (read[0] % PAGE_WORDS);
    }
    const { count, width } = this.#record;
    const characters = longestValue(width, this.state.radix) + this.#addressText(count - 1).length;
    byId("words").style.setProperty("--characters", characters);
    this.addressField.update();
    for (const cell of this.#cells) cell.update(read, written);
    if (byId("follow-address").checked)
      revealIn(byId("words"), this.#cells[read[0] - this.#start]?.row);
  }

  #turnTo(address) {
    byId("follow-address").checked = false;
    if (address < this.#record.count) this.#start = Math.max(address, 0);
    byId("words").scrollTop = 0;
    this.update();
  }

  /** The number that the word at an address was declared with. */
  #addressText(address) {
    const { first, step } = this.#record;
    const index = first + step * address;
    return this.#addressRadix === "hex" && index >= 0 ? `0x${index.toString(16)}` : String(index);
  }

  #readAddress(text) {
    const { first, step, count } = this.#record;
    const address = (Number(readInteger(text, this.#addressRadix)) - first) / step;
    if (address >= 0 && address < count) return address;
    throw new RangeError(
      `The addresses are ${this.#addressText(0)} to ${this.#addressText(count - 1)}.`,
    );
  }

  /** Store words from an address on: all of them or, if one is wrong, none. */
  #store(address, text) {
    const { state } = this;
    const { count, width } = this.#record;
    // A comma parts words only before a space, since 1,000 may be meant as one number.
    const texts = text.trim().split(/,?\s+/);
    const words = texts.map((each) => BigInt.asUintN(width, readValue(each, width, state.radix)));
    if (address + words.length > count) {
      throw new RangeError(
        `That is ${plural(words.length, "word")}, and ${count - address} fit from here on.`,
      );
    }
    words.forEach((word, i) => state.store(this.#memory, address + i, word));
    state.memoryChanged();
    state.respond("instant");
  }

  #cell(place) {
    const { state } = this;
    const [id, address] = [`word-${place}`, () => this.#start + place];
    const word = () => this.#memory.words.get(address()) ?? 0n;
    const field = numberField(id, {
      spell: () => spellValue(word(), this.#record.width, state.radix),
      length: () => longestValue(this.#record.width, state.radix),
      apply: (text) => this.#store(address(), text),
    });
    const label = element("label", { for: id });
    const row = element("div", { class: "word" }, [label, field.row]);
    const update = (read, written) => {
      const name = this.#addressText(address());
      if (label.textContent !== name) field.show(); // What was typed was meant for another word.
      setText(label, name);
      field.update();
      row.hidden = address() >= this.#record.count;
      row.classList.toggle("zero", word() === 0n);
      row.classList.toggle("read", read.includes(address()));
      row.classList.toggle("written", written.includes(address()));
    };
    return { row, update };
  }
}

/** Scroll a pane, and nothing around it, so that one of its rows can be seen. */
function revealIn(pane, row) {
  if (!row || pane.contains(document.activeElement)) return;
  const [outer, inner] = [pane.getBoundingClientRect(), row.getBoundingClientRect()];
  pane.scrollTop += Math.min(inner.top - outer.top, 0) || Math.max(inner.bottom - outer.bottom, 0);
}
