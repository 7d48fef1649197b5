// Each kind of control: (name, look, line) → { node, show(value) }.
import { box, element } from "./dom.js";

const SCALES = {
  linear: [(value) => value, (place) => place],
  log: [Math.log10, (place) => 10 ** place],
  root: [Math.sqrt, (place) => place ** 2],
};

const short = (value) => (value >= 1e7 ? value.toExponential(2) : String(Number(value.toPrecision(value >= 1e4 ? 6 : 4))));

function slider(name, look, line) {
  const [toPlace, fromPlace] = SCALES[look.scale];
  const [min, max] = [toPlace(look.low), toPlace(look.high)];
  const step = look.whole && look.scale === "linear" ? 1 : look.scale === "log" ? 0.02 : (max - min) / 200;
  const range = element("input", { type: "range", name, min, max: max + step / 1e6, step, ariaLabel: look.label });
  const typed = element("input", { type: "text", name: `${name}-value`, ariaLabel: `${look.label}, exact value` });
  const play = element("button", { name: `${name}-play`, className: "play", hidden: !look.play }, "▶");
  play.ariaLabel = play.title = `Play: sweep ${look.label}`;
  let playing = false;
  let pausedAt = null;
  let takeovers = 0;

  const label = (value) => (range.ariaValueText = typed.value = short(value));
  const slide = () => {
    const exact = fromPlace(Number(range.value));
    const value = look.whole ? Math.round(exact) : Number(exact.toPrecision(3));
    const within = Math.min(Math.max(value, look.low), look.high);
    label(within);
    line.send(name, within, true);
  };
  const setPlaying = (on) => {
    playing = on;
    play.textContent = on ? "⏸" : "▶";
    play.ariaPressed = on;
  };
  const sweep = (place, before) =>
    requestAnimationFrame((now) => {
      if (!playing || !range.isConnected) return;
      if (line.takeovers !== takeovers) return setPlaying(false);
      // A slow fit slows the sweep down, so that every stretch of it is seen.
      if (line.idle && !range.closest(".stale")) {
        place = Math.min(max, place + ((max - min) * Math.min(Math.max(now - before, 0), 100)) / 1000 / look.play);
        const old = range.value;
        range.value = place;
        if (range.value !== old) slide();
        before = now;
      }
      pausedAt = range.value;
      if (place < max) sweep(place, before);
      else setPlaying(false);
    });

  range.oninput = () => {
    setPlaying(false);
    slide();
  };
  typed.oninput = () => (typed.dataset.editing = true);
  typed.onblur = () => delete typed.dataset.editing;
  typed.onchange = () => {
    setPlaying(false);
    delete typed.dataset.editing;
    const text = typed.value.trim().replace("−", "-");
    // "1,000" reads two ways, so it goes as text and is refused; "0,5" does not.
    const value = Number(/^-?[1-9]\d{0,2},\d{3}$/.test(text) ? NaN : text.replace(",", "."));
    line.send(name, text && Number.isFinite(value) ? value : text);
  };
  play.onclick = () => {
    setPlaying(!playing);
    if (!playing) return;
    takeovers = line.takeovers;
    if (range.value !== pausedAt || Number(range.value) >= max - step / 2) range.value = min;
    slide();
    sweep(Number(range.value), performance.now());
  };
  const node = box("control slider", element("span", { className: "label" }, look.label), range, typed, play);
  return {
    node,
    show(value) {
      if (!playing) range.value = toPlace(value);
      if (!typed.dataset.editing) label(value);
    },
  };
}

function menu(name, look, line) {
  const select = element("select", { name }, ...look.options.map(([value, text]) => new Option(text, value)));
  select.onchange = () => line.send(name, select.value);
  const node = element("label", { className: "control menu" }, element("span", { className: "label" }, look.label), select);
  select.ariaLabel = look.label || look.options[0][1];
  return { node, show: (value) => (select.value = value) };
}

function chips(name, look, line) {
  const buttons = look.options.map(([value, text]) => element("button", { name, value, onclick: () => line.send(name, value) }, text));
  const node = box("control chips", element("span", { className: "label" }, look.label), box("options", ...buttons));
  return { node, show: (value) => buttons.forEach((button) => (button.ariaPressed = button.value === value)) };
}

function toggle(name, look, line) {
  const input = element("input", { type: "checkbox", name, onchange: () => line.send(name, input.checked) });
  return { node: element("label", { className: "control switch" }, input, look.label), show: (on) => (input.checked = on) };
}

function button(name, look, line) {
  const className = look.primary ? "control primary" : "control";
  const node = element("button", { name, className, onclick: () => line.send(name) }, look.label);
  if (look.label.length < 3) node.ariaLabel = look.help;
  return { node, show: (enabled) => (node.disabled = !enabled) };
}

const heading = (name, look) => ({ node: box("control heading", look.label), show() {} });

const KINDS = { slider, menu, chips, switch: toggle, button, heading };

export class Controls {
  made = new Map();

  constructor(line) {
    this.line = line;
  }

  /** The nodes for each place. A control lasts for as long as its look does. */
  update(specs) {
    const [kept, places] = [new Map(), {}];
    for (const { name, look, place, value } of specs) {
      const key = JSON.stringify([name, look]);
      const known = this.made.get(key);
      const control = known ?? KINDS[look.kind](name, look, this.line);
      control.node.title = look.help ?? "";
      control.node.dataset.control = name;
      if (!known || this.line.idle) control.show(value); // else the user has moved on from this value
      kept.set(key, control);
      (places[place] ??= []).push(control.node);
    }
    this.made = kept;
    return places;
  }
}
