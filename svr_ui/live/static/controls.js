// Each kind of control: (name, look, line) → { node, show(value), dress?(look), places? }.
import { box, element, oneStop, setText } from "./dom.js";
import { paintThumbnail } from "./marks.js";
import { FINGER_SLOP } from "./pointer.js";
import { present } from "./presenting.js";

const SCALES = {
  linear: [(value) => value, (place) => place],
  log: [Math.log10, (place) => 10 ** place],
  root: [Math.sqrt, (place) => place ** 2],
};

/** The scale of a slider that has only these values. */
function among(stops) {
  const nearest = (value) => stops.reduce((best, stop, k) => (Math.abs(stop - value) < Math.abs(stops[best] - value) ? k : best), 0);
  return [nearest, (place) => stops[place]];
}

const short = (value) => (value >= 1e7 ? value.toExponential(2) : String(Number(value.toPrecision(value >= 1e4 ? 6 : 4))));

/** A touch on the track moves the thumb at once, but counts only when it has proved not to be a scroll. */
function watchRange(range, onSlide) {
  let touch = null;
  const admit = () => {
    const isMoved = touch && range.value !== touch.value;
    touch = null;
    if (isMoved) onSlide();
  };
  range.onpointerdown = ({ pointerType, clientX }) => (touch = pointerType === "touch" ? { clientX, value: range.value } : null);
  range.onpointermove = ({ clientX }) => touch && Math.abs(clientX - touch.clientX) > FINGER_SLOP && admit();
  range.onpointerup = admit;
  range.onpointercancel = () => {
    if (touch) range.value = touch.value;
    touch = null;
  };
  range.oninput = () => touch || onSlide();
}

function slider(name, look, line) {
  const [toPlace, fromPlace] = look.stops ? among(look.stops) : SCALES[look.scale];
  const [min, max] = look.stops ? [0, look.stops.length - 1] : [toPlace(look.low), toPlace(look.high)];
  const step = look.stops || (look.whole && look.scale === "linear") ? 1 : look.scale === "log" ? 0.02 : (max - min) / 200;
  const range = element("input", { type: "range", name, min, max: max + step / 1e6, step, ariaLabel: look.label });
  const typed = element("input", { type: "text", name: `${name}-value`, ariaLabel: `${look.label}, exact value` });
  const play = element("button", { name: `${name}-play`, className: "play", hidden: !look.play }, "▶");
  play.ariaLabel = play.title = `Play: sweep ${look.label}`;
  range.disabled = typed.disabled = play.disabled = look.stops?.length === 1;
  let playing = false;
  let pausedAt = null;
  let takeovers = 0;
  let reading = look.reading;
  typed.classList.toggle("long", Boolean(reading));

  const label = (value) => (range.ariaValueText = typed.value = reading || short(value));
  const slide = () => {
    const exact = fromPlace(Number(range.value));
    const value = look.stops ? exact : look.whole ? Math.round(exact) : Number(exact.toPrecision(3));
    const within = look.stops ? value : Math.min(Math.max(value, look.low), look.high);
    label(within);
    line.send(name, within, { continuous: true });
  };
  const setPlaying = (on) => {
    playing = on;
    setText(play, on ? "⏸" : "▶");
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

  watchRange(range, () => {
    setPlaying(false);
    slide();
  });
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
  const unit = element("span", { className: "unit" });
  const node = box("control slider", element("span", { className: "label" }, look.label), range, box("amount", typed, unit), play);
  return {
    node,
    dress(look) {
      setText(unit, look.unit);
      reading = look.reading;
    },
    show(value) {
      if (!playing) range.value = toPlace(value);
      if (!typed.dataset.editing) label(value);
    },
  };
}

function menu(name, look, line) {
  const select = element("select", { name, disabled: Boolean(look.fixed) }, ...look.options.map(([value, text]) => new Option(text, value)));
  select.onchange = () => line.send(name, select.value);
  const node = element("label", { className: "control menu" }, element("span", { className: "label" }, look.label), select);
  select.ariaLabel = look.label || look.options[0][1];
  return { node, show: (value) => (select.value = value) };
}

function chips(name, look, line) {
  const buttons = look.options.map(([value, text]) => element("button", { name, value, onclick: () => line.send(name, value) }, text));
  const options = box("options", ...buttons);
  const enterAt = oneStop(options, look.label || name);
  return {
    node: box("control chips", element("span", { className: "label" }, look.label), options),
    show(value) {
      for (const button of buttons) button.ariaPressed = button.value === value;
      enterAt(buttons.find((button) => button.value === value));
    },
  };
}

function toggle(name, look, line) {
  const input = element("input", { type: "checkbox", name, onchange: () => line.send(name, input.checked) });
  return { node: element("label", { className: "control switch" }, input, look.label), show: (on) => (input.checked = on) };
}

function button(name, look, line) {
  const className = look.primary ? "control primary" : "control";
  const node = element("button", { name, className }, look.label);
  // A header's button may remove its owner, and the second half of a double-click would land on the next one's.
  node.onclick = ({ detail }) => (detail > 1 && node.closest(".buttons")) || line.send(name);
  if (look.label.length < 3) node.ariaLabel = look.help;
  return { node, show: (enabled) => (node.disabled = !enabled) };
}

function fold(name, look, line) {
  const [thumbnail, summary] = [element("canvas"), element("span", { className: "summary" })];
  const opener = element("button", { name, className: "opener" }, thumbnail, element("span", {}, look.label), summary);
  const [buttons, body] = [box("buttons"), box("body")];
  const show = (isOpen) => {
    opener.ariaExpanded = isOpen;
    body.hidden = !isOpen;
  };
  opener.onclick = () => {
    show(body.hidden);
    line.send(name, !body.hidden, { patient: true });
  };
  return {
    node: box("control fold", box("header", opener, buttons), body),
    titled: opener,
    places: { [name]: body, [`${name}.header`]: buttons },
    show,
    dress(look) {
      setText(summary, look.summary);
      thumbnail.hidden = !look.thumbnail.length;
      if (!thumbnail.hidden) paintThumbnail(thumbnail, look.thumbnail);
    },
  };
}

const presenter = (name, look) => ({ node: element("button", { name, className: "control", onclick: () => present(true) }, look.label), show() {} });

const heading = (name, look) => ({ node: box("control heading", look.label), show() {} });

const KINDS = { slider, menu, chips, switch: toggle, button, fold, present: presenter, heading };
const UNDRESSED = { help: 0, unit: 0, reading: 0, summary: 0, thumbnail: 0 }; // what may change in a control that stays

export class Controls {
  made = new Map();

  /** `given` holds ready-made controls, by kind. */
  constructor(line, given) {
    Object.assign(this, { line, given });
  }

  /** Each control's place and node, and the places that the controls themselves offer. */
  update(specs) {
    const [kept, placed, homes] = [new Map(), [], {}];
    for (const { name, look, place, value } of specs) {
      const key = JSON.stringify([name, { ...look, ...UNDRESSED }]);
      const known = this.made.get(key);
      const control = known ?? this.given[look.kind] ?? KINDS[look.kind](name, look, this.line);
      const dress = JSON.stringify(look);
      if (dress !== control.dressed) {
        (control.titled ?? control.node).title = look.help ?? "";
        control.node.dataset.control = name;
        control.dress?.(look);
        control.dressed = dress;
      }
      if (!known || this.line.isCurrent(name)) control.show(value);
      kept.set(key, control);
      placed.push([place, control.node]);
      Object.assign(homes, control.places);
    }
    this.made = kept;
    return { placed, homes };
  }
}
