// Finding signals and parts by name, anywhere in the hierarchy.

const MOST_FOUND = 50;
const MOST_SEARCHED = 300_000; // names; enough for any name's outer uses, and quick for each key

/** What `query` names exactly: a part, a signal, a bit, a slice, or a neuron's generated name. */
function findExactly(from, query) {
  const { instance, rest } = from.descend(query);
  return [signalNamed(from, query), rest ? signalNamed(instance, rest) : { instance }].filter(
    Boolean,
  );
}

function signalNamed(instance, name) {
  const { level } = instance;
  const whole = level.buses.find((bus) => bus.name === name);
  if (whole) return instance.signal(whole.nodes, name);
  const [, base, low, high = Number(low) + 1] = /^(.+)\[(-?\d+)(?::(-?\d+))?\]$/s.exec(name) ?? [];
  for (const { nodes, first, step, bitNames, ...bus } of level.buses) {
    const isInSlice = (place) =>
      first + step * place >= Number(low) && first + step * place < Number(high);
    if (!bitNames && bus.name !== base) continue;
    const bits = nodes.filter((_, place) =>
      bitNames ? bitNames[place] === name : isInSlice(place),
    );
    if (bits.length) return instance.signal(bits, name);
  }
  const node = level.firstStateBit + Number(/^n(\d+)_*$/.exec(name)?.[1]);
  return node < level.size && level.generatedName(node) === name ? instance.inward(node) : null;
}

/**
 * The signals, and the parts as {instance}, whose paths contain `query` in any case. What follows
 * the query's last dot must be in the last name, so `alu` finds a part and `alu.` all that is in it.
 * Exact names come first, and outer ones before inner ones.
 */
function search(root, open, query) {
  const wanted = query.toLowerCase();
  const ending = wanted.slice(wanted.lastIndexOf(".") + 1);
  const hits = levelsWithNames(root.level.levels, ending);
  const [found, pending] = [[], [[root, ""]]];
  const note = (result, name) => found.push({ ...result, isExact: name.toLowerCase() === ending });
  let work = 0;
  // A path can be spelled with the parts' names or with their aliases.
  for (const [instance, aliased] of pending) {
    const matches = (name) =>
      [instance.prefix, aliased].some((path) => (path + name).toLowerCase().includes(wanted));
    const { buses, parts, leads } = hits.get(instance.level);
    for (const { name, nodes } of buses)
      if (matches(name)) note(instance.signal(nodes, name), name);
    for (const [name, part] of parts)
      if (matches(name)) note({ instance: instance.child(part) }, name);
    work += 1 + buses.length + parts.length;
    if (work > MOST_SEARCHED || found.length > 20 * MOST_FOUND) break;
    for (const part of leads.slice(0, Math.max(MOST_SEARCHED / 10 - pending.length, 0))) {
      pending.push([instance.child(part), `${aliased}${part.alias || part.name}.`]);
    }
  }
  found.sort((a, b) => b.isExact - a.isExact);
  const all = [...findExactly(open, query), ...findExactly(root, query), ...found];
  return [...new Map(all.map((each) => [each.instance.prefix + (each.name ?? ""), each])).values()];
}

/** For each level: the buses and parts whose names hold `text`, and the parts that lead to more. */
function levelsWithNames(levels, text) {
  const holds = (name) => name && name.toLowerCase().includes(text);
  const hits = new Map();
  // The levels inside come before those that use them.
  for (const level of [...levels].sort((a, b) => a.nesting - b.nesting)) {
    const buses = level.buses.filter(({ name }) => holds(name));
    const parts = level.parts.flatMap((part) =>
      [part.name, part.alias].filter(holds).map((name) => [name, part]),
    );
    const leads = level.parts.filter((part) => hits.get(part.level).hasAny);
    hits.set(level, {
      buses,
      parts,
      leads,
      hasAny: buses.length + parts.length + leads.length > 0,
    });
  }
  return hits;
}

/** Make the search field a combo box. `choose` is given the result that the user picks. */
function connectSearch(explorer, choose) {
  const [field, list] = [byId("find"), byId("found")];
  let [results, active] = [[], 0];
  const close = () => {
    list.hidden = true;
    field.ariaExpanded = false;
  };
  const activate = (place) => {
    active = Math.max(0, Math.min(place, results.length - 1));
    results.forEach((_, i) => (list.children[i].ariaSelected = i === active));
    field.setAttribute("aria-activedescendant", results.length ? `found-${active}` : "");
    list.children[active].scrollIntoView({ block: "nearest" });
  };
  const pick = (place) => {
    if (list.hidden || !results[place]) return;
    close();
    choose(results[place]);
  };
  const option = (result, place) => {
    const { instance, nodes } = result;
    const path = nodes ? pathOf(result) : instance.parent.prefix + partTitle(instance.part);
    const note = nodes ? shorten(explorer.state.spell(instance.global(nodes)), 20) : "part";
    const made = element("li", { id: `found-${place}`, role: "option" }, [
      element("span", {}, [path]),
      small(note),
    ]);
    made.addEventListener("click", () => pick(place));
    return made;
  };
  const refresh = () => {
    const query = field.value.trim();
    if (!query) return close();
    const all = search(explorer.root, explorer.instance, query);
    results = all.slice(0, MOST_FOUND);
    const remark = !all.length
      ? "No signal or part has that name."
      : "There are more. Type more of the name.";
    const remarks =
      all.length && all.length === results.length ? [] : [element("li", {}, [small(remark)])];
    list.replaceChildren(...results.map(option), ...remarks);
    list.hidden = false;
    field.ariaExpanded = true;
    activate(0);
  };
  const keys = {
    ArrowDown: () => (list.hidden ? refresh() : activate(active + 1)),
    ArrowUp: () => list.hidden || activate(active - 1),
    Enter: () => pick(active),
    Escape: () => (list.hidden ? field.blur() : close()),
  };
  field.addEventListener("input", refresh);
  field.addEventListener("focus", () => field.select());
  field.addEventListener("blur", close);
  field.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key]();
  });
  list.addEventListener("mousedown", (event) => event.preventDefault()); // It keeps the focus.
}
