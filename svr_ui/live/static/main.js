// The live plot: paints the server's frames and sends input back. It holds no mathematics.
import { Controls } from "./controls.js";
import { arrange, box, element, load, setText } from "./dom.js";
import { Line } from "./line.js";
import { Plot } from "./plot.js";
import { Legend, statNodes, tableNodes } from "./readouts.js";
import { remember, swapToken } from "./tab.js";

const beside = (name) => new URL(name, import.meta.url).href;
const ready = Promise.all([
  load("script", { src: beside("plotly.min.js") }).then(() => window.Plotly), // Streamlit may replace the global
  load("link", { rel: "stylesheet", href: beside("live.css") }),
]);
const hiddenLayers = new Set(); // shared by the pages
const PLACES = ["top", "tools", "side", "more", "below"];
const SETTLED_MS = 300;

export async function mount(parent, data) {
  const [Plotly] = await ready;
  return new LivePlot(parent, data, Plotly);
}

class LivePlot {
  plots = new Map();

  constructor(parent, { token, view }, Plotly) {
    this.Plotly = Plotly;
    this.line = new Line({ token, view, previous: swapToken(token) }, (message) => this.show(message), () => this.disconnected());
    this.line.onInput = () => (this.root.dataset.settled = false);
    this.controls = new Controls(this.line);
    this.legend = new Legend(hiddenLayers, () => this.redraw());
    const names = [...PLACES, "plots", "details", "formula", "stats", "note", "footnote", "aside", "table", "refusal", "help"];
    const parts = (this.parts = Object.fromEntries(names.map((name) => [name, box(name)])));
    parts.stage = element("span");
    parts.meter = element("progress", { max: 1 });
    parts.stop = element("button", { name: "stop", onclick: () => this.line.send(this.halted ? "refresh" : "stop") });
    parts.status = element("div", { className: "status", role: "status" }, parts.stage, parts.meter, parts.stop);
    parts.refusal.role = "alert";
    const more = element("details", {}, element("summary", {}, "More"), parts.more);
    this.root = box(
      `live-plot view-${view}`,
      parts.top,
      box("stage", parts.tools, box("picture", parts.plots, parts.status), this.legend.node, box("words", parts.note, parts.footnote)),
      box("panel", parts.side, parts.help, parts.refusal, more, parts.formula, parts.stats, parts.aside),
      box("beneath", parts.table, parts.below, parts.details),
    );
    this.root.dataset.testid = "live-plot";
    for (const type of ["pointerover", "focusin"]) {
      this.root.querySelector(".panel").addEventListener(type, ({ target }) => this.explain(target.closest(".control")));
    }
    this.setStatus("Starting", { stoppable: false });
    parent.append(this.root);
    this.onKey = (event) => this.shortcut(event);
    addEventListener("keydown", this.onKey);
  }

  /** Streamlit has rerun the page. */
  follow(page, rerun) {
    const changed = this.page && page.version !== this.page.version && page.version !== this.version;
    Object.assign(this, { page, rerun });
    if (page.token !== this.line.hello.token) {
      // The server has forgotten the old session, and made a new one from the address.
      Object.assign(this.line.hello, { token: page.token, previous: swapToken(page.token) });
      this.line.socket.close();
    } else if (changed) this.line.send("refresh", null, true);
    document.body.classList.remove("live-plot-ahead");
    if (!changed) this.keepPageInStep();
    if (getComputedStyle(this.root).color !== this.ink) this.redraw();
  }

  show(message) {
    const { frame, working = frame?.working, failure, halted } = message;
    const places = message.controls ? this.controls.update(message.controls) : null;
    if (frame) this.paint(frame);
    if (places) {
      for (const place of PLACES) arrange(this.parts[place], places[place] ?? []);
      for (const [key, plot] of this.plots) arrange(plot.buttons, places[key] ?? []);
      this.explain();
      setText(this.parts.refusal, message.refusal);
      remember(message, () => this.root.isConnected);
    }
    if (frame) {
      this.redraw();
      this.paintedSeq = message.seq;
    }
    this.halted = halted;
    const stale = !frame && (Boolean(failure) || this.paintedSeq !== message.seq);
    this.root.classList.toggle("stale", stale);
    const stage = failure ?? (halted ? "Stopped" : working?.stage);
    this.setStatus(stage && (stale && this.plots.size && !failure ? `Out of date · ${stage}` : stage), { working, stoppable: !failure });
    if (message.fit) this.root.dataset.fit = message.fit;
    this.root.dataset.settled = this.line.idle && !working;
    this.version = message.version;
    if (message.rerun) this.rerun();
    else this.keepPageInStep();
  }

  paint(frame) {
    const kept = new Map();
    for (const spec of frame.plots) {
      const plot = this.plots.get(spec.key) ?? new Plot(spec.key, { Plotly: this.Plotly, line: this.line, hidden: hiddenLayers });
      plot.update(spec);
      kept.set(spec.key, plot);
    }
    for (const [key, plot] of this.plots) if (!kept.has(key)) plot.remove();
    this.plots = kept;
    const nodes = (isDetail) => [...kept.values()].filter(({ spec }) => (spec.size === "detail") === isDetail).map(({ node }) => node);
    arrange(this.parts.plots, nodes(false));
    arrange(this.parts.details, nodes(true));
    this.legend.update(frame.plots);
    this.parts.stats.replaceChildren(...statNodes(frame.stats));
    this.parts.formula.replaceChildren(...statNodes(frame.formula));
    this.parts.table.replaceChildren(...tableNodes(frame.table));
    setText(this.parts.note, frame.note);
    setText(this.parts.footnote, frame.footnote);
    setText(this.parts.aside, frame.aside);
    if (frame.download) this.download(frame.download);
  }

  /** The help line describes the control last pointed at, or else the first one. */
  explain(control) {
    if (control?.title) this.explained = control;
    if (!this.explained?.isConnected) this.explained = this.parts.side.querySelector(".control:not([title=''])");
    setText(this.parts.help, this.explained?.title ?? "");
  }

  redraw() {
    this.ink = getComputedStyle(this.root).color;
    for (const plot of this.plots.values()) plot.draw();
  }

  setStatus(text, { working, stoppable }) {
    const { status, stage, meter, stop } = this.parts;
    status.hidden = !text;
    setText(stage, text ?? "");
    meter.hidden = !working;
    if (working?.fraction) meter.value = working.fraction;
    else meter.removeAttribute("value");
    stop.hidden = !stoppable;
    setText(stop, this.halted ? "Resume" : "Stop");
  }

  disconnected() {
    this.root.classList.add("stale");
    this.setStatus("Reconnecting to the server", { stoppable: false });
  }

  /** Parts of the page outside this component are veiled until a rerun has caught them up. */
  keepPageInStep() {
    const behind = Boolean(this.page?.follow && this.version) && this.version !== this.page.version;
    document.body.classList.toggle("live-plot-ahead", behind);
    if (behind && this.awaited === this.version) return;
    clearTimeout(this.catchingUp);
    this.awaited = behind && this.version;
    if (behind) this.catchingUp = setTimeout(() => this.rerun(), SETTLED_MS);
  }

  download({ figure, format }) {
    const data = figure.data.filter((trace) => !hiddenLayers.has(trace.legendgroup));
    this.Plotly.downloadImage({ ...figure, data }, { format, filename: "svr", width: 1100, height: 620, scale: format === "png" ? 2 : 1 });
  }

  shortcut(event) {
    if (!(event.ctrlKey || event.metaKey) || event.target.matches("input[type=text], textarea")) return;
    const name = { z: event.shiftKey ? "redo" : "undo", y: "redo" }[event.key.toLowerCase()];
    this.root.querySelector(`button[name=${name}]`)?.click();
  }

  closeIfRemoved() {
    if (this.root.isConnected) return;
    this.line.close();
    clearTimeout(this.catchingUp);
    removeEventListener("keydown", this.onKey);
    document.body.classList.remove("live-plot-ahead");
    for (const plot of this.plots.values()) plot.remove();
  }
}
