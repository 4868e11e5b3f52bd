// The buttons, their keys, the choice of panel, and the lines that say how far the circuit has got.

const MOST_SPOKEN = 16; // A screen reader is told of at most this many outputs.
const MOST_PLAYED = 10; // layers; a deeper circuit starts out showing its results at once
const PANELS = ["ports", "inspect", "timing", "memory"];
const SCROLLING_KEYS = ["pageup", "pagedown", "home", "end"];
const PHONE = matchMedia("(max-width: 700px)"); // as in page.css

/** The panel under the picture, or "". The ports count as one only on a phone. */
function openPanel() {
  const { panel = "" } = document.body.dataset;
  return panel === "ports" && !PHONE.matches ? "" : panel;
}

function showPanel(name) {
  document.body.dataset.panel = name;
  for (const panel of PANELS) byId(`show-${panel}`).ariaExpanded = panel === name;
  document.body.dispatchEvent(new Event("panel"));
}

/** What a change shows, until the user says otherwise. Only a short play is worth waiting for. */
function usualResponse({ state, root }) {
  const isStill = matchMedia("(prefers-reduced-motion: reduce)").matches;
  const isDeep = root.level.layers.some((layer) => layer > MOST_PLAYED);
  return isStill || isDeep || state.row !== "vector" ? "instant" : "play";
}

function showProgress({ outputs }, state, clock) {
  const { layer, at, last, stops, settled, playing } = state.playback;
  const [here, depth] = [layer, stops[last]].map((number) => number.toLocaleString("en"));
  const after = stops[last] ? ` after ${plural(stops[last], "layer")}` : "";
  const result = state.isSettled ? `Settled${after}` : "Not settled";
  const progress = settled ? result : layer === 0 ? "Inputs only" : `Layer ${here} of ${depth}`;
  const values = outputs
    .slice(0, settled ? MOST_SPOKEN : 0)
    .map(({ name, nodes }) => `${name} = ${shorten(state.spell(nodes), MOST_DIGITS)}`);
  const noun = { cycle: "Cycle", step: "Step" }[state.row];
  const cycle = noun ? [`${noun} ${state.cycle.toLocaleString("en")}`] : [];
  setText(byId("cycle"), cycle.join());
  setText(byId("unsettled"), state.problem);
  setText(byId("progress"), progress);
  setText(
    byId("status"),
    playing || clock.isRunning ? "" : [...cycle, progress, ...values].join(", "),
  );
  setText(byId("play"), playing ? "Pause" : "Play");
  setText(byId("run"), clock.isRunning ? "Stop" : "Run");
  document.body.classList.toggle("running", clock.isRunning);
  byId("undo").ariaDisabled = !state.past.length;
  byId("back").ariaDisabled = at === 0;
  byId("step").ariaDisabled = settled;
  Object.assign(byId("layer"), { max: last, value: at, ariaValueText: progress });
}

function timeCommands(state, clock) {
  const byHand = (change, response) => () => {
    clock.stop();
    change();
    state.respond(response);
  };
  const tick = byHand(() => state.tick());
  const commands = [
    {
      button: "tick",
      keys: ["c"],
      run: () => showMistake() || tick(),
      isThere: state.row === "cycle",
    },
    {
      button: "run",
      keys: ["g"],
      run: () => clock.toggle(),
      isThere: state.row === "cycle" || clock.choices.length,
    },
    { button: "undo", keys: ["z"], run: byHand(() => state.back(), "instant"), isThere: true },
    { button: "reset", keys: ["r"], run: byHand(() => state.reset()), isThere: true },
  ];
  for (const { button, isThere } of commands) byId(button).hidden = !isThere;
  byId("speed").hidden = byId("run").hidden;
  byId("clock-input").parentElement.hidden = byId("run").hidden || state.row !== "step";
  return commands.filter(({ isThere }) => isThere);
}

function playbackCommands({ playback }, clock) {
  const stopped = (run) => () => {
    clock.stop();
    run();
  };
  return [
    { button: "play", keys: ["p"], run: stopped(() => playback.toggle()) },
    { button: "step", keys: ["s", "pagedown"], run: stopped(() => playback.step()) },
    { button: "back", keys: ["b", "pageup"], run: stopped(() => playback.seek(playback.at - 1)) },
    { keys: ["home"], run: stopped(() => playback.seek(0)) },
    { keys: ["end"], run: stopped(() => playback.seek(Infinity)) },
  ];
}

function viewCommands(explorer, pointing) {
  const { viewport } = explorer;
  // The keyboard would be left with nothing when its picture or its button goes.
  const moving = (move) => () => {
    const { instance } = explorer;
    move();
    if (!document.activeElement.offsetParent && explorer.instance !== instance)
      pointing.takeFocus(instance);
  };
  const up = () => explorer.instance.parent && explorer.open(explorer.instance.parent);
  return [
    { button: "zoom-in", keys: ["+", "="], run: () => viewport.zoom(ZOOM_STEP) },
    { button: "zoom-out", keys: ["-"], run: () => viewport.zoom(1 / ZOOM_STEP) },
    { button: "fit", keys: ["0"], run: () => viewport.fit() },
    { button: "up", keys: ["u", "backspace"], run: moving(up) },
    { button: "previous-copy", keys: ["["], run: moving(() => openCopy(explorer, -1)) },
    { button: "next-copy", keys: ["]"], run: moving(() => openCopy(explorer, 1)) },
    { button: "show-keys", keys: ["?"], run: () => byId("keys").showModal() },
    { keys: ["/"], run: () => byId("find").focus() },
    {
      keys: ["escape"],
      run: () => pointing.dismiss() || (explorer.selection && explorer.select(null)),
    },
    ...PANELS.map((panel) => ({
      button: `show-${panel}`,
      keys: [],
      run: () => showPanel(openPanel() === panel ? "" : panel),
    })),
  ];
}

/** Whether a key belongs to what has the focus: a field, the help, or a pane that scrolls. */
function isTaken({ target }, key) {
  if (target.matches("textarea, #find, #inputs select, dialog, dialog *")) return true;
  if (target.matches("select, #timing-scroll")) return SCROLLING_KEYS.includes(key);
  const pane = target.closest(".pane");
  return SCROLLING_KEYS.includes(key) && pane !== null && pane.scrollHeight > pane.clientHeight;
}

function connectControls(explorer, pointing, clock) {
  const { state } = explorer;
  const commands = [...playbackCommands(state, clock), ...viewCommands(explorer, pointing)];
  if (state.row !== "vector") commands.push(...timeCommands(state, clock));
  for (const part of document.querySelectorAll(".stores")) part.hidden = state.row === "vector";
  for (const { button, run } of commands) if (button) byId(button).addEventListener("click", run);
  addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    const command = commands.find(({ keys }) => keys.includes(key));
    const isChord =
      (event.altKey || event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
    if (!command || isChord || isTaken(event, key)) return;
    event.preventDefault();
    command.run();
  });
  byId("close-keys").addEventListener("click", () => byId("keys").close());
  byId("layer").addEventListener("input", ({ target }) =>
    state.playback.seek(target.valueAsNumber),
  );
  byId("radix").addEventListener("change", ({ target }) => {
    state.radix = target.value;
    state.onChange();
  });
  byId("response").addEventListener("change", ({ target }) => {
    state.response = target.value;
    if (state.response === "instant") state.respond();
    else state.onChange();
  });
  for (const type of ["scroll", "resize"]) addEventListener(type, placeProblems, true);
}
