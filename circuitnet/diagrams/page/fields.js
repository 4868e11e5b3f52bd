// Fields for numbers of any length. Nothing about a field ever changes its size, since that would
// move the button which the user is about to click.

const MOST_RESERVED = 160; // characters; a longer number scrolls within its field

/** A box for `content`, with room for as many characters as `reserve` was last given. */
function numberBox(content) {
  const row = element("span", { class: "number" }, [content]);
  const reserve = (length) => {
    const room = "0".repeat(Math.min(length, MOST_RESERVED));
    if (row.dataset.room !== room) row.dataset.room = room;
  };
  return { row, reserve };
}

/**
 * A field that shows `spell()`. `apply` takes what is typed, or throws a RangeError that says what
 * is wrong with it. `count`, if it is given, takes 1n or -1n from the arrow keys.
 */
function numberField(id, { spell, length, apply, count }) {
  const problem = element("span", { id: `${id}-problem`, class: "problem", role: "alert" });
  const plain = { autocomplete: "off", autocapitalize: "off", spellcheck: "false", rows: 1 };
  const attributes = { id, enterkeyhint: "done", "aria-describedby": problem.id, ...plain };
  const field = element("textarea", { ...attributes, "aria-multiline": false });
  const { row, reserve } = numberBox(field);
  row.append(problem);

  let shown; // While the value is still this one, the field keeps whatever is being typed.
  const report = (message) => {
    setText(problem, message);
    field.ariaInvalid = message !== "";
    if (message) placeProblems();
  };
  const show = () => {
    field.value = shown = spell();
    report("");
    if (field === document.activeElement) field.select();
  };
  const submit = () => {
    try {
      if (field.value !== shown) apply(field.value);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      report(error.message);
      return false;
    }
    show();
    return true;
  };
  const step = (change) => {
    if (submit()) count(change);
    field.select();
  };
  const keys = {
    Enter: () => submit() || field.select(),
    Escape: show,
    ...(count && { ArrowUp: () => step(1n), ArrowDown: () => step(-1n) }),
  };
  field.addEventListener("change", submit);
  field.addEventListener("focus", () => field.select());
  field.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(keys, event.key) || event.isComposing) return;
    event.preventDefault();
    keys[event.key]();
  });
  const update = () => {
    reserve(length());
    if (shown !== spell()) show();
  };
  return { row, update, show };
}

/** Float each message beside its field if that is in the side panel, and otherwise above it. */
function placeProblems() {
  for (const problem of document.querySelectorAll(".problem:not(:empty)")) {
    const field = problem.parentElement.getBoundingClientRect();
    const pane = (problem.closest(".pane") ?? document.body).getBoundingClientRect();
    const [gap, width, height] = [8, problem.offsetWidth, problem.offsetHeight];
    const top = Math.min(Math.max(field.top, pane.top), pane.bottom - field.height);
    const isBeside = pane.right <= byId("stage").getBoundingClientRect().left;
    const left = isBeside ? pane.right - gap : Math.min(field.left, innerWidth - width - gap);
    problem.style.left = `${left}px`;
    problem.style.top = `${Math.min(isBeside ? top : top - height - gap / 2, innerHeight - height)}px`;
  }
}

/** Bring up an input's or a memory word's field that holds a mistake, and say whether there is one. */
function showMistake() {
  const field = document.querySelector(":is(#inputs, #words) [aria-invalid=true]");
  if (field && !field.offsetParent) showPanel(field.closest("#ports, #memory").id);
  field?.focus();
  placeProblems();
  return field !== null;
}
