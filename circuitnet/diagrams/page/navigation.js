// The header's trail from the whole circuit to the open part, and the choices of copy and picture.

const MOST_CRUMBS = 5; // A longer trail keeps its start and its end.
const MOST_COPIES = 500; // on either side of the open one, in the list. Find reaches the others.

function partTitle({ name, alias }) {
  return alias ? `${name} (${alias})` : name;
}

/** Open the copy `step` places on from the open one, if any. A signal selected in it comes along. */
function openCopy(explorer, step) {
  const { instance, selection } = explorer;
  const other = instance.part?.siblings[instance.part.place + step];
  if (!other) return;
  const copy = instance.parent.child(other);
  if (selection?.instance === instance) explorer.selection = { ...selection, instance: copy };
  explorer.open(copy);
}

function connectNavigation(explorer) {
  byId("copy").addEventListener("change", ({ target }) => {
    openCopy(explorer, Number(target.value) - explorer.instance.part.place);
  });
}

function showNavigation(explorer) {
  const { instance, picture } = explorer;
  const { level, part, lineage } = instance;
  const crumbs = lineage
    .slice(0, -1)
    .map((outer) => button([outer.name], () => explorer.open(outer)));
  if (crumbs.length > MOST_CRUMBS) crumbs.splice(1, crumbs.length - MOST_CRUMBS + 1, "…");
  byId("trail").replaceChildren(...crumbs.map((crumb) => element("li", {}, [crumb])));
  byId("up").hidden = !part;
  setText(byId("heading"), part ? partTitle(part) : instance.name);
  setText(byId("summary"), picture.record.summary ?? "");
  byId("undrawn").hidden = level.pictures.length > 0;
  showCopies(part);

  const hadFocus = byId("pictures").contains(document.activeElement);
  const choices = level.pictures.map((record) =>
    button([record.label], () => explorer.open(instance, record), {
      "aria-pressed": record === picture.record,
    }),
  );
  byId("pictures").replaceChildren(...(choices.length > 1 ? choices : []));
  if (hadFocus) choices[level.pictures.indexOf(picture.record)].focus();
}

function showCopies(part) {
  const { siblings = [], place } = part ?? {};
  byId("copies").hidden = siblings.length < 2;
  const near = siblings.slice(Math.max(place - MOST_COPIES, 0), place + MOST_COPIES + 1);
  const options = near.map((copy) => element("option", { value: copy.place }, [partTitle(copy)]));
  byId("copy").replaceChildren(...options);
  byId("copy").value = place;
  byId("previous-copy").ariaDisabled = place === 0;
  byId("next-copy").ariaDisabled = place === siblings.length - 1;
  setText(byId("copy-count"), `of ${siblings.length.toLocaleString("en")}`);
}
