// The words and numbers around the plots.
import { box, element, oneStop, plain, setText, update } from "./dom.js";
import { swatch } from "./marks.js";

const USUAL_RANK = 1000; // in a legend, as in Plotly
const MOST_HIDDEN = 13; // whose tags fit in one option of a link

/** Labelled numbers. Their nodes are kept from frame to frame, as a drag changes only the digits. */
export class Stats {
  made = [];

  nodes(stats) {
    return stats.map(({ label, value, help, concept }, k) => {
      const node = (this.made[k] ??= box("", element("span"), element("b")));
      update(node, { className: `stat ${concept}`, title: help });
      setText(node.firstChild, label);
      setText(node.lastChild, value);
      return node;
    });
  }
}

export function tableNodes([header, ...rows], line) {
  const rowNode = ({ cells, key, action, selected, winner, help, button }) => {
    const [first, ...rest] = cells;
    const name = action ? element("button", { name: action, value: key, ariaPressed: selected }, first) : first;
    const mark = winner ? [element("span", { className: "mark", title: "Recommended", role: "img", ariaLabel: "Recommended" }, "★")] : [];
    const row = element("tr", { title: help }, element("td", {}, name, ...mark), ...rest.map((cell) => element("td", {}, cell)));
    for (const [kind, is] of Object.entries({ action, selected, winner })) row.classList.toggle(kind, Boolean(is));
    if (button) row.append(element("td", {}, element("button", { name: button[1], value: key, className: "own" }, button[0])));
    row.addEventListener("click", ({ detail, target }) => {
      const name = target.closest("button")?.name ?? action;
      if (name && detail <= 1) line.send(name, key); // the second half of a double-click would land on the next row
    });
    return row;
  };
  if (!header) return [];
  const names = header.cells.map((cell) => element(cell ? "th" : "td", {}, cell));
  return [element("table", {}, element("tr", {}, ...names), ...rows.map(rowNode))];
}

export function challengeNodes(challenge) {
  if (!challenge) return [];
  return [box(challenge.met ? "met" : "", element("b", {}, challenge.met ? "✓ Done" : "Try it"), " ", challenge.text)];
}

/** Three characters for a layer. They go into the link, where its name, which may be a user's, must not. */
function tag(layer) {
  const hash = [...layer].reduce((sum, letter) => (sum * 131 + letter.codePointAt(0)) % 46649, 7);
  return hash.toString(36).padStart(3, "0");
}

/** One button for each layer, which hides and shows it. It is the control named "hide". */
export class Legend {
  node = box("legend");
  hidden = new Set();
  enterAt = oneStop(this.node, "Layers");

  constructor(line, onChange) {
    Object.assign(this, { line, onChange });
  }

  shows({ legendgroup }) {
    return !legendgroup || !this.hidden.has(tag(legendgroup));
  }

  show(tags) {
    this.hidden = new Set(tags.match(/.../g));
    for (const button of this.node.children) button.ariaPressed = this.shows({ legendgroup: button.value });
  }

  update(plots) {
    const layers = new Map();
    const rank = ({ legendrank }) => legendrank ?? USUAL_RANK;
    for (const trace of plots.flatMap(({ figure }) => figure.data).sort((a, b) => rank(a) - rank(b))) {
      if (trace.legendgroup && trace.showlegend !== false && !layers.has(trace.legendgroup)) layers.set(trace.legendgroup, trace);
    }
    const listed = [...layers].map(([layer, { name, line }]) => layer + name + line?.color + line?.dash).join();
    if (listed === this.listed) return;
    this.listed = listed;
    this.node.replaceChildren(...[...layers].map(([layer, trace]) => this.entry(layer, trace)));
    this.enterAt();
  }

  entry(layer, trace) {
    const picture = element("span", { className: "swatch", ariaHidden: true, style: `content: url(${swatch(trace)})` });
    const button = element("button", { name: "layer", value: layer, title: "Hide or show", ariaPressed: this.shows(trace) }, picture, plain(trace.name));
    button.dataset.layer = layer;
    button.onclick = () => {
      if (!this.hidden.delete(tag(layer))) this.hidden.add(tag(layer));
      const tags = [...this.hidden].slice(-MOST_HIDDEN).join("");
      this.show(tags);
      this.line.send("hide", tags, { continuous: true, patient: true });
      this.onChange();
    };
    return button;
  }
}
