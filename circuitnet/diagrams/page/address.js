// Keeping the inputs, the settings and the open part in the page's address, as in
// `#in.a=5&part=alu&radix=hex`. A reload then keeps them, and so does a link.

// Browsers refuse to change the address very often, Safari more than 100 times in 30 seconds.
// So a burst of writes is made at once, and after that there is one in each period.
const [BURST_WRITES, WRITE_PERIOD_MS] = [30, 500];

const addressed = () => new URLSearchParams(location.hash.slice(1));

/** The values that the address gives to inputs, by port. One that does not fit is passed over. */
function addressedInputs(inputs) {
  const [given, found] = [addressed(), new Map()];
  for (const port of inputs) {
    const { length, encoding } = port.nodes;
    const text = given.get(`in.${port.name}`);
    const count = encoding?.items?.length ?? 1n << BigInt(length);
    if (/^\d+$/.test(text) && BigInt(text) < count) found.set(port, BigInt(text));
  }
  return found;
}

const addressedInstance = (root) => root.descend(addressed().get("part") ?? "").instance;

/** Set a list from the address, or else to its usual choice, and return its value. */
function addressedChoice(id, usual) {
  const choice = Object.assign(byId(id), { value: addressed().get(id) });
  if (!choice.value) choice.value = usual;
  choice.dataset.usual = usual;
  return choice.value;
}

/** Whatever differs from the page as it was made. */
function addressOf(inputs, { state, instance }) {
  const fields = new URLSearchParams();
  for (const { name, nodes } of inputs) {
    const value = state.simulator.read(nodes);
    if (value !== state.simulator.read(nodes, state.startValues)) fields.set(`in.${name}`, value);
  }
  if (instance.parent) fields.set("part", instance.prefix.slice(0, -1));
  for (const { id, value, dataset } of ["radix", "response"].map(byId)) {
    if (value !== dataset.usual) fields.set(id, value);
  }
  return fields.size ? `#${fields}` : "";
}

/** Return a function that brings the address up to date. */
function keepAddress(inputs, explorer) {
  if (window !== top) return () => {}; // In a frame, as in a notebook, it cannot be seen or kept.
  let [written, depth, recent] = [null, explorer.instance.depth, 0];
  // The browser's Back button leaves a part, and changes nothing else. A typed address reloads.
  addEventListener("popstate", (event) => {
    if (!event.state) return location.reload();
    const instance = addressedInstance(explorer.root);
    [written, depth] = [null, instance.depth];
    explorer.open(instance);
  });
  const update = () => {
    if (recent >= BURST_WRITES) return;
    const address = addressOf(inputs, explorer);
    if (address === written) return;
    const isNewEntry = explorer.instance.depth !== depth;
    [written, depth] = [address, explorer.instance.depth];
    history[isNewEntry ? "pushState" : "replaceState"](
      {},
      "",
      location.href.split("#")[0] + address,
    );
    if (recent++ === 0) setTimeout(forgetWrite, WRITE_PERIOD_MS);
  };
  const forgetWrite = () => {
    if (--recent > 0) setTimeout(forgetWrite, WRITE_PERIOD_MS);
    update();
  };
  return update;
}
