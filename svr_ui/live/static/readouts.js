// The words and numbers around the plots.
import { box, element } from "./dom.js";
import { paintSwatch } from "./marks.js";

export function statNodes(stats) {
  return stats.map(({ label, value, help, concept }) => {
    const node = box(`stat ${concept}`, element("span", {}, label), element("b", {}, value));
    node.title = help;
    return node;
  });
}

export function tableNodes([header, ...rows]) {
  const row = (tag) => (cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  return header ? [element("table", {}, row("th")(header), ...rows.map(row("td")))] : [];
}

/** One button for each layer, which hides and shows it. */
export class Legend {
  node = box("legend");

  constructor(hidden, onChange) {
    Object.assign(this, { hidden, onChange });
  }

  update(plots) {
    const layers = new Map();
    for (const trace of plots.flatMap(({ figure }) => figure.data)) {
      if (trace.legendgroup && trace.showlegend !== false && !layers.has(trace.legendgroup)) layers.set(trace.legendgroup, trace);
    }
    const listed = [...layers].map(([layer, { line }]) => layer + line?.color).join();
    if (listed === this.listed) return;
    this.listed = listed;
    this.node.replaceChildren(...[...layers].map(([layer, trace]) => this.entry(layer, trace)));
  }

  entry(layer, trace) {
    const swatch = element("canvas");
    paintSwatch(swatch, trace);
    const button = element("button", { title: "Hide or show", ariaPressed: !this.hidden.has(layer) }, swatch, trace.name);
    button.dataset.layer = layer;
    button.onclick = () => {
      if (!this.hidden.delete(layer)) this.hidden.add(layer);
      button.ariaPressed = !this.hidden.has(layer);
      this.onChange();
    };
    return button;
  }
}
