// Text only ever enters the page as text nodes, so nothing that a user wrote can become markup.
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const box = (className, ...children) => element("div", { className }, ...children);

/** Make `nodes` the children of `parent`. Nodes that stay are not moved, which would end a drag. */
export function arrange(parent, nodes) {
  for (const child of [...parent.children]) if (!nodes.includes(child)) child.remove();
  nodes.forEach((node, place) => {
    if (parent.children[place] !== node) parent.insertBefore(node, parent.children[place] ?? null);
  });
}

const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&#123;": "{" };

/** The text behind a label that was made inert for Plotly. */
export const plain = (label) => label.replace(/&[#\w]+;/g, (entity) => ENTITIES[entity] ?? entity);

/** Write only the properties that differ, as any write can make the browser lay the page out again. */
export function update(node, properties) {
  for (const name in properties) if (node[name] !== properties[name]) node[name] = properties[name];
}

export const setText = (node, textContent) => update(node, { textContent });

export function load(tag, properties) {
  return new Promise((onload, onerror) => document.head.append(element(tag, { ...properties, onload, onerror })));
}

const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

/** Make a group of buttons one stop for Tab, with arrow keys inside. Returns a function that says where Tab enters. */
export function oneStop(group, ariaLabel) {
  Object.assign(group, { role: "toolbar", ariaLabel });
  const enterAt = (entry = group.firstChild) => {
    for (const button of group.children) button.tabIndex = button === entry ? 0 : -1;
  };
  group.onkeydown = (event) => {
    if (!STEPS[event.key]) return;
    event.preventDefault();
    const buttons = [...group.children];
    const next = buttons.at((buttons.indexOf(event.target) + STEPS[event.key]) % buttons.length);
    enterAt(next);
    next.focus();
  };
  return enterAt;
}

/** Run `rebuild`; if that replaces the focused control, focus its successor. */
export function keepingFocus(root, rebuild) {
  const before = document.activeElement;
  const name = root.contains(before) && before.name;
  rebuild();
  if (!name || before === document.activeElement) return;
  const successors = [...root.querySelectorAll(`[name="${CSS.escape(name)}"]`)];
  (successors.find(({ value }) => value === before.value) ?? successors[0])?.focus({ preventScroll: true });
}

export function save({ name, text }) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/html" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
