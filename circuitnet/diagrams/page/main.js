// The page's entry point. It unpacks the data that data.py wrote, and connects the pieces.

async function readData() {
  const text = atob(byId("data").textContent);
  const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return unpack(await new Response(stream).json());
}

/** Turn each {gaps} that packing.py wrote back into its array, wherever it lies. */
function unpack(value) {
  if (value === null || typeof value !== "object" || typeof value[0] === "number") return value;
  if (value.gaps) {
    const numbers = new Int32Array(value.gaps);
    for (let i = 1; i < numbers.length; i++) numbers[i] += numbers[i - 1];
    return numbers;
  }
  for (const key of Object.keys(value)) value[key] = unpack(value[key]);
  // The encoding travels with the nodes, so that whatever spells them finds it.
  if (value.encoding) value.nodes.encoding = value.encoding;
  return value;
}

/** Wait until the picture can be measured. A notebook loads its frames while they are hidden. */
function untilShown(stage) {
  return new Promise((resolve) => {
    if (stage.clientWidth) resolve();
    else new ResizeObserver(() => stage.clientWidth && resolve()).observe(stage);
  });
}

const data = await readData();
await untilShown(byId("stage"));
const state = new State(data, addressedInputs(data.inputs));
const viewport = new Viewport(byId("stage"));
const explorer = new Explorer(data, state, viewport);
// The outermost level's ports are those of the panel, which know what their bits stand for.
[...data.inputs, ...data.outputs].forEach(
  ({ nodes }, i) => (explorer.root.level.buses[i].nodes = nodes),
);

const stores = state.row !== "vector";
const clock = new Clock(data.inputs, state);
const updatePorts = showPorts(data, state);
const timing = stores ? new Timing(explorer, data.registers) : null;
const memories = data.memories.length ? new Memories(data.memories, state) : null;
const inspector = new Inspector(explorer, timing && watch);
const panels = { inspect: inspector, timing, memory: memories };
const pointing = new Pointing(explorer, {
  edit({ nodes }) {
    if (PHONE.matches) showPanel("ports");
    byId(`input-${data.inputs.findIndex((port) => port.nodes.includes(nodes[0]))}`).focus();
  },
  browse({ nodes }) {
    showPanel("memory");
    memories.showReader(nodes[0]);
  },
  list(item) {
    explorer.select(null);
    showPanel("inspect");
    inspector.list(item);
  },
});
let updateAddress = () => {};

function watch(signal) {
  showPanel("timing");
  timing.watch(signal);
  byId("show-timing").focus();
}

/** A picture that leaves much of the stage blank starts with Inspect open below it. */
function firstPanel() {
  if (PHONE.matches) return "ports";
  if (stores) return "timing";
  return viewport.whole.height * viewport.scale < 0.6 * viewport.stage.clientHeight
    ? "inspect"
    : "ports";
}

/** Fill the open panel afresh. The others wait until they are opened. */
function refreshPanel() {
  const panel = panels[openPanel()];
  if (panel?.refresh) panel.refresh();
  else panel?.update();
}

state.onChange = () => {
  updatePorts();
  explorer.picture.update();
  showProgress(data, state, clock);
  panels[openPanel()]?.update();
  pointing.update();
  updateAddress();
};
viewport.onMove = () => {
  explorer.picture.lettering.resize(viewport.scale);
  pointing.update();
};
explorer.onMove = () => {
  showNavigation(explorer);
  pointing.attach();
  if (explorer.instance.level.pictures.length) refreshPanel();
  else showPanel("inspect");
  state.onChange();
};
explorer.onSelect = () => {
  // A timing diagram that has something to show stays, and gains a lane for the signal.
  const isInUse = { ports: true, inspect: true, timing: state.past.length > 0 }[openPanel()];
  if (explorer.selection && !isInUse) showPanel("inspect");
  else refreshPanel();
};
document.body.addEventListener("panel", refreshPanel);

byId("show-memory").hidden = !memories;
connectControls(explorer, pointing, clock);
connectNavigation(explorer);
connectSearch(explorer, (found) => {
  pointing.dismiss();
  if (found.nodes) {
    showPanel("inspect");
    explorer.follow(found);
    byId("inspect").querySelector(".chosen").focus({ preventScroll: true });
  } else {
    explorer.open(found.instance);
    pointing.takeFocus();
  }
});
state.radix = addressedChoice("radix", "dec");
explorer.open(addressedInstance(explorer.root));
state.response = addressedChoice("response", usualResponse(explorer));
if (!openPanel()) showPanel(firstPanel());
updateAddress = keepAddress(data.inputs, explorer);
updateAddress();
document.body.ariaBusy = false;
