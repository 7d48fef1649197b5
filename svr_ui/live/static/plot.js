// One long-lived Plotly graph, with a canvas over it for the traces that have many shapes.
import { axesOf, cameraOf } from "./axes.js";
import { box, element, setText, update } from "./dom.js";
import { downloadMenu } from "./download.js";
import { freshPen, paint } from "./marks.js";
import { TOOLS_WITH_KEYS, watchKeys, watchPointer } from "./pointer.js";

const CONFIG = {
  displayModeBar: false,
  showSendToCloud: false,
  showTips: false,
  doubleClick: false,
  showAxisDragHandles: false,
  plotGlPixelRatio: devicePixelRatio,
};
const NARROW = 240; // pixels
const CLEAR = "rgba(0,0,0,0)";

export class Plot {
  held = null; // the point being dragged, which is drawn under the pointer at once
  placed = [];

  constructor(key, { Plotly, line, legend }) {
    Object.assign(this, { key, Plotly, line, legend });
    this.title = element("span", { className: "title" });
    this.caption = element("span", { className: "caption" });
    this.buttons = box("buttons");
    this.graph = box("graph");
    this.canvas = element("canvas");
    this.tip = element("div", { className: "tip", hidden: true });
    const ariaLabel = "The plot: the arrow keys move a cursor, and Enter clicks";
    this.cursor = element("div", { className: "cursor", tabIndex: 0, role: "application", ariaLabel });
    this.area = box("area", this.graph, this.canvas, this.cursor, this.tip, downloadMenu(this));
    this.node = element("figure", {}, element("figcaption", {}, this.title, this.caption, this.buttons), this.area);
    this.node.dataset.plot = key;
    this.node.plot = this;
    this.resizes = new ResizeObserver(() => {
      if (JSON.stringify(this.measured) === JSON.stringify(this.size)) return;
      this.size = this.measured;
      this.draw();
    });
    this.resizes.observe(this.area);
    watchPointer(this);
    watchKeys(this);
  }

  update(spec, headline) {
    if (spec.size !== this.spec?.size) this.size = null;
    this.spec = spec;
    this.about = spec.about || [spec.title, spec.caption].filter(Boolean).join(": ") || headline;
    update(this.node, { className: `${spec.size} tool-${spec.tool}${spec.selected ? " selected" : ""}` });
    update(this.cursor, { hidden: !TOOLS_WITH_KEYS.includes(spec.tool) });
    setText(this.title, spec.title);
    update(this.caption, { textContent: spec.caption, title: spec.caption });
  }

  get traces() {
    return this.spec.figure.data.filter((trace) => this.legend.shows(trace));
  }

  get axes() {
    return axesOf(this.graph);
  }

  get camera() {
    return cameraOf(this.graph);
  }

  draw(look = this.look) {
    this.look = look;
    this.size ??= this.measured;
    if (!look || !this.size.width) return;
    const traces = this.traces.filter((trace) => !trace.meta?.canvas);
    // While only the canvas changes, as in most drags, Plotly has nothing to do.
    const bareAxes = !traces.length && JSON.stringify([this.spec.figure.layout, this.spec.tool, this.spec.size, this.size, look]);
    if (!bareAxes || bareAxes !== this.bareAxes) {
      const isFirst = !this.graph.on;
      this.Plotly.react(this.graph, traces, this.dressed(look), CONFIG);
      // A plain click is reported too, with no changes.
      if (isFirst) this.graph.on("plotly_relayout", (changes) => Object.keys(changes).length && this.zoomed());
    }
    this.bareAxes = bareAxes;
    this.drawMarks();
  }

  get measured() {
    return { width: this.area.clientWidth, height: this.area.clientHeight };
  }

  dressed({ color, family, scale }) {
    const layout = {
      ...structuredClone(this.spec.figure.layout),
      ...this.size,
      font: { color, family, size: (["small", "tile"].includes(this.spec.size) ? 11 : 13) * scale },
      paper_bgcolor: CLEAR,
      plot_bgcolor: CLEAR,
      showlegend: false,
      dragmode: this.spec.tool === "zoom" && "zoom",
    };
    for (const side in layout.margin) layout.margin[side] *= scale;
    if (layout.xaxis && this.size.width < NARROW) layout.xaxis = { nticks: 3, ...layout.xaxis }; // or Plotly turns the labels, and cuts them off
    if (!layout.scene) return layout;
    // Plotly sizes a scene by its height alone, which would cut off its sides on a phone.
    const narrowing = Math.min(1, this.size.width / this.size.height / 1.65);
    for (const letter of "xyz") layout.scene.aspectratio[letter] *= narrowing;
    return { ...layout, font: { ...layout.font, size: 13 }, dragmode: "turntable", uirevision: "scene" };
  }

  zoomed() {
    if (!this.axes) return;
    this.bareAxes = null; // the server may answer with the very axes that it sent before
    this.drawMarks();
    this.line.send("zoom", this.axes.flatMap(({ ends }) => ends), { continuous: true });
  }

  drawMarks() {
    const pen = freshPen(this.canvas, this.size.width, this.size.height);
    this.placed = [];
    if (!this.axes) return;
    const [across, up] = this.axes;
    pen.rect(across.start, up.start, across.length, up.length);
    pen.clip();
    for (const trace of this.traces.filter(({ meta }) => meta?.canvas || meta?.grab)) {
      const [xs, ys] = [across.pixels(trace.x), up.pixels(trace.y)];
      const held = this.held && trace.meta.grab === this.held.grab ? (trace.customdata ?? []).findIndex(([row]) => row === this.held.row) : -1;
      if (held >= 0) [xs[held], ys[held]] = this.held.at;
      if (trace.meta.canvas) paint(pen, trace, xs, ys, this.look.scale);
      this.placed.push({ trace, xs, ys });
    }
  }

  remove() {
    this.resizes.disconnect();
    this.Plotly.purge(this.graph);
  }
}
