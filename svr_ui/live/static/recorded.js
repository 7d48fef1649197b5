// The live plot with no server: the same painter, fed with frames that were computed beforehand.
import { parse, toBytes } from "./decoding.js";
import { load } from "./dom.js";
import { LivePlot } from "./live_plot.js";

const unpacked = (text) => new Response(new Blob([toBytes(text)]).stream().pipeThrough(new DecompressionStream("gzip")));

/** Stands in for the line to the server. */
class Player {
  takeovers = 0;
  seq = 0;
  idle = true;
  own = new Map(); // which folds are open and which layers hidden

  constructor(recording, listener) {
    Object.assign(this, recording, listener);
    this.play(this.opening);
  }

  send(name, value, { patient } = {}) {
    if (patient) return this.own.set(name, value);
    const { part, buttons } = this.frames[this.at];
    const stops = this.scenes[part].stops[name];
    this.takeovers += !stops;
    if (name === "part") return this.play(this.scenes[value].first);
    const nearest = stops?.reduce((best, stop) => (Math.abs(stop[0] - value) < Math.abs(best[0] - value) ? stop : best));
    return this.play(nearest?.[1] ?? buttons[name] ?? this.at);
  }

  async play(at) {
    const seq = ++this.seq;
    Object.assign(this, { at, idle: false });
    const { packed, part, buttons } = this.frames[at];
    const { frame, controls } = parse(await unpacked(packed).arrayBuffer());
    if (seq !== this.seq) return;
    const playable = controls.filter(({ name, look }) => look.kind !== "button" || name in buttons);
    for (const control of playable) {
      const { name, look } = control;
      if (look.kind === "slider") look.stops = this.scenes[part].stops[name]?.map(([value]) => value) ?? [control.value];
      if (look.kind === "button") control.value &&= buttons[name] !== null;
      look.fixed = look.kind === "menu" && name !== "part";
      control.value = this.own.get(name) ?? control.value;
    }
    this.idle = true;
    this.onMessage({ seq, frame, controls: playable, fit: String(seq), refusal: "" });
  }

  isCurrent() {
    return true;
  }
}

const recording = JSON.parse(document.getElementById("recording").textContent);
const script = new Blob([await unpacked(window.packedPlotly).blob()], { type: "text/javascript;charset=utf-8" });
await load("script", { src: URL.createObjectURL(script) });
const plot = new LivePlot(document.getElementById("plot"), recording.view, window.Plotly, (listener) => new Player(recording, listener));
matchMedia("(prefers-color-scheme: dark)").onchange = () => plot.restyle();
