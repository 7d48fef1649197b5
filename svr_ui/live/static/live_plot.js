// The live plot: paints the server's frames and sends input back. It holds no mathematics.
import { Controls } from "./controls.js";
import { arrange, box, element, keepingFocus, save, setText } from "./dom.js";
import { Plot } from "./plot.js";
import { isPresenting, present } from "./presenting.js";
import { challengeNodes, Legend, Stats, tableNodes } from "./readouts.js";

const PLACES = ["top", "tools", "side", "numbers", "stats", "end", "print", "tables", "below"];
const BY_FINGER = matchMedia("(pointer: coarse)");
const PRESENTED_SCALE = 1.6; // of type and marks

function forFinger({ hint, plots }) {
  const mustHold = hint && ["draw", "zoom"].includes(plots[0]?.tool);
  return hint.replaceAll("Click", "Tap").replaceAll("click", "tap") + (mustHold ? " Hold still before you drag." : "");
}

export class LivePlot {
  plots = new Map();
  readouts = [];
  terms = new Stats();
  stats = new Stats();
  listening = new AbortController();

  /** `connect` makes the line that takes input and brings frames. */
  constructor(parent, view, Plotly, connect) {
    this.Plotly = Plotly;
    this.line = connect({
      onMessage: (message) => this.show(message),
      onBreak: () => this.disconnected(),
      onInput: () => (this.root.dataset.settled = false),
    });
    this.legend = new Legend(this.line, () => this.redraw());
    this.controls = new Controls(this.line, { legend: this.legend });
    const names = [...PLACES, "headline", "plots", "challenge", "formula", "note", "footnote", "aside", "table", "refusal", "help", "notice"];
    const parts = (this.parts = Object.fromEntries(names.map((name) => [name, box(name)])));
    parts.stage = element("span");
    parts.meter = element("progress", { max: 1 });
    parts.stop = element("button", { name: "stop", onclick: () => this.line.send(this.halted ? "refresh" : "stop") });
    parts.status = element("div", { className: "status", role: "status" }, parts.stage, parts.meter, parts.stop);
    parts.refusal.role = "alert";
    parts.challenge.ariaLive = "polite";
    Object.assign(parts.table, { tabIndex: 0, role: "region", ariaLabel: "Table" }); // it may scroll sideways
    this.root = box(
      `live-plot view-${view}`,
      parts.top,
      box("stage", box("bar", parts.headline, parts.tools), box("picture", parts.plots, parts.status), this.legend.node, box("words", parts.note, parts.footnote)),
      box("panel", parts.side, parts.help, parts.refusal, parts.challenge, parts.numbers, parts.stats, parts.end, parts.print),
      box("beneath", parts.tables, parts.below),
      element("button", { className: "leave", title: "Leave (Esc)", ariaLabel: "Leave (Esc)", onclick: () => present(false) }, "✕"),
    );
    this.root.dataset.testid = "live-plot";
    for (const type of ["pointerover", "focusin"]) {
      this.root.querySelector(".panel").addEventListener(type, ({ target }) => this.explain(target.closest(".control:not(.fold), .opener")));
    }
    this.setStatus("Starting", { stoppable: false });
    parts.notice.className = "live-notice";
    parent.append(parts.notice, this.root);
    const { signal } = this.listening;
    addEventListener("keydown", (event) => this.shortcut(event), { signal });
    // On a phone the sliders are under the plot, where a note that comes and goes would move them under the finger.
    const stage = this.root.querySelector(".stage");
    this.root.addEventListener("touchstart", ({ target }) => target.type === "range" && (stage.style.height = `${stage.offsetHeight}px`), { passive: true });
    for (const type of ["touchend", "touchcancel"]) addEventListener(type, () => stage.style.removeProperty("height"), { signal });
    // No finger ever leaves a plot, so its tip goes at the next touch.
    addEventListener("pointerdown", () => this.plots.forEach(({ tip }) => (tip.hidden = true)), { signal, capture: true });
    addEventListener("presenting", () => this.restyle(), { signal });
  }

  show(message) {
    const { frame, working = frame?.working, failure, halted } = message;
    if (message.controls) {
      keepingFocus(this.root, () => {
        const controls = this.controls.update(message.controls);
        if (frame) this.paint(frame);
        this.place(controls);
      });
      this.explain();
      setText(this.parts.refusal, message.refusal);
      setText(this.parts.notice, message.notice ?? "");
    }
    if (frame) {
      if (this.paintedSeq === undefined) this.restyle();
      else this.redraw();
      this.paintedSeq = message.seq;
    }
    this.halted = halted;
    const stale = !frame && (Boolean(failure) || this.paintedSeq !== message.seq);
    this.root.classList.toggle("stale", stale);
    const stage = failure ?? (halted ? "Stopped" : working?.stage);
    this.setStatus(stage && (stale && this.plots.size && !failure ? `Out of date · ${stage}` : stage), { working, stoppable: !failure });
    if (message.fit) this.root.dataset.fit = message.fit;
    this.root.dataset.settled = this.line.idle && !working;
    if (message.file) save(message.file);
  }

  paint(frame) {
    const { parts, line, legend } = this;
    const kept = new Map();
    for (const spec of frame.plots) {
      const plot = this.plots.get(spec.key) ?? new Plot(spec.key, { Plotly: this.Plotly, line, legend });
      plot.update(spec, frame.headline);
      kept.set(spec.key, plot);
    }
    for (const [key, plot] of this.plots) if (!kept.has(key)) plot.remove();
    this.plots = kept;
    arrange(parts.plots, [...kept.values()].map(({ node }) => node));
    for (const kind of ["tile", "detail"]) parts.plots.dataset[`${kind}s`] = frame.plots.filter(({ size }) => size === kind).length;
    legend.update(frame.plots);
    arrange(parts.formula, this.terms.nodes(frame.formula));
    // Rebuilt only when they change, or a click on a row could be lost and a screen reader would repeat itself.
    for (const [name, nodes] of [["table", tableNodes], ["challenge", challengeNodes]]) {
      const content = JSON.stringify(frame[name]);
      if (content !== parts[name].content) parts[name].replaceChildren(...nodes(frame[name], line));
      parts[name].content = content;
    }
    for (const name of ["headline", "note", "aside"]) setText(parts[name], frame[name]);
    setText(parts.footnote, `${frame.footnote} ${BY_FINGER.matches ? forFinger(frame) : frame.hint}`.trim());
    this.readouts = [
      [frame.formula_place || "numbers", parts.formula],
      ...this.stats.nodes(frame.stats).map((node, k) => [frame.stats[k].place || "stats", node]),
      [frame.aside_place || "print", parts.aside],
      [frame.table_place || "tables", parts.table],
    ].filter(([, node]) => node.hasChildNodes());
  }

  /** Put each control and readout in its place: one of the page's own, a plot's header, or a fold. */
  place({ placed, homes }) {
    for (const name of PLACES) homes[name] = this.parts[name];
    for (const [key, plot] of this.plots) homes[key] ??= plot.buttons;
    const all = [...placed, ...this.readouts];
    for (const [name, home] of Object.entries(homes)) arrange(home, all.filter(([place]) => place === name).map(([, node]) => node));
  }

  /** The help line describes the control last pointed at, or else the first one. */
  explain(control) {
    if (control?.title) this.explained = control;
    if (!this.explained?.isConnected) this.explained = this.parts.side.querySelector(".control[title]:not([title=''], .buttons > *)");
    setText(this.parts.help, this.explained?.title ?? "");
  }

  redraw() {
    for (const plot of this.plots.values()) plot.draw(this.look);
  }

  /** Reading styles makes the browser lay the page out, so it is not done for each frame. */
  restyle() {
    const { color, fontFamily } = getComputedStyle(this.root);
    const isLarge = isPresenting() && Boolean(this.root.querySelector("[name=present]"));
    this.look = { color, family: fontFamily, scale: isLarge ? PRESENTED_SCALE : 1 };
    this.redraw();
  }

  setStatus(text, { working, stoppable }) {
    const { status, stage, meter, stop } = this.parts;
    status.hidden = !text;
    setText(stage, text ?? "");
    if (!text) return;
    meter.hidden = !working;
    if (working?.fraction) meter.value = working.fraction;
    else meter.removeAttribute("value");
    stop.hidden = !stoppable;
    setText(stop, this.halted ? "Start again" : "Stop");
  }

  disconnected() {
    this.root.classList.add("stale");
    this.root.dataset.settled = false;
    this.setStatus("Reconnecting to the server", { stoppable: false });
  }

  shortcut(event) {
    if (!(event.ctrlKey || event.metaKey) || event.target.matches("input[type=text], textarea")) return;
    const name = { z: event.shiftKey ? "redo" : "undo", y: "redo" }[event.key.toLowerCase()];
    this.root.querySelector(`button[name=${name}]`)?.click();
  }

  remove() {
    this.listening.abort();
    for (const plot of this.plots.values()) plot.remove();
  }
}
