// Making the page's elements. Strings only ever become text nodes, so a name is never markup.

const byId = (id) => document.getElementById(id);

function element(tag, attributes = {}, children = []) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children) made.append(child);
  return made;
}

/** Writing the same text again would cost a layout, and a screen reader would repeat it. */
function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}
