// Making the page's elements. Strings only ever become text nodes, so a name is never markup.

const byId = (id) => document.getElementById(id);

function element(tag, attributes = {}, children = []) {
  return fill(document.createElement(tag), attributes, children);
}

function svgElement(tag, attributes = {}, children = []) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function fill(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children) made.append(child);
  return made;
}

/** Writing the same text again would cost a layout, and a screen reader would repeat it. */
function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

const LIST_STEP = 50; // rows that a long list adds at a time

function button(children, run, attributes = {}) {
  const made = element("button", { type: "button", ...attributes }, children);
  made.addEventListener("click", run);
  return made;
}

const small = (text) => element("small", {}, [text]);

/**
 * A list that shows its first rows, and more on request. `makeRow` turns an entry into
 * {row, update}: an element, and a function that brings it up to date. The result is one too.
 */
function longList(entries, makeRow) {
  const [list, updates] = [element("ul"), []];
  const extend = () => {
    for (const entry of entries.slice(updates.length, updates.length + LIST_STEP)) {
      const { row, update = () => {} } = makeRow(entry);
      list.append(element("li", {}, [row]));
      updates.push(update);
      update();
    }
    const left = entries.length - updates.length;
    setText(more, `Show more (${left.toLocaleString("en")} left)`);
    more.hidden = !left;
  };
  const more = button([], extend, { class: "more" });
  extend();
  return { row: element("div", {}, [list, more]), update: () => updates.forEach((run) => run()) };
}
