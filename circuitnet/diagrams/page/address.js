// Keeping the inputs, the settings and the open part in the page's address, as in
// `#in.a=5&part=alu&radix=hex`. A reload then keeps them, and so does a link.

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

/** Return a function that writes into the address whatever differs from the page as it was made. */
function keepAddress(inputs, explorer) {
  const { state, root } = explorer;
  let [written, writtenInstance] = [null, explorer.instance];
  // The browser's Back button leaves a part, and changes nothing else. A typed address starts afresh.
  addEventListener("popstate", (event) => {
    if (!event.state) return location.reload();
    [written, writtenInstance] = [null, addressedInstance(root)];
    explorer.open(writtenInstance);
  });
  return () => {
    const { instance } = explorer;
    const fields = new URLSearchParams();
    for (const { name, nodes } of inputs) {
      const value = state.simulator.read(nodes);
      if (value !== state.simulator.read(nodes, state.startValues)) fields.set(`in.${name}`, value);
    }
    if (instance !== root) fields.set("part", instance.prefix.slice(0, -1));
    for (const { id, value, dataset } of ["radix", "response"].map(byId)) {
      if (value !== dataset.usual) fields.set(id, value);
    }
    const text = fields.toString();
    if (text === written) return;
    const isNewEntry = instance !== writtenInstance && window === top;
    [written, writtenInstance] = [text, instance];
    try {
      history[isNewEntry ? "pushState" : "replaceState"](
        {},
        "",
        location.href.split("#")[0] + (text && `#${text}`),
      );
    } catch (error) {
      // A frame in a notebook may have no address of its own, and Safari limits how often it changes.
      if (error.name !== "SecurityError") throw error;
    }
  };
}
