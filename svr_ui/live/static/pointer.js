// Catches the pointer on a plot: hovering, and the gestures of the plot's tool. The server does the rest.
import { box, plain } from "./dom.js";

const [ERASER, MARKER_RADIUS] = [16, 6]; // pixels
export const FINGER_SLOP = 8; // pixels that a resting finger may wander
const HOLD_MS = 220; // a finger that moves sooner is scrolling
let strokes = Date.now() * 1000; // so that none repeats after a reload: undo merges equal ones

/** Marks within `reach` pixels, nearest first. */
function near(plot, [x, y], reach, wanted) {
  const found = [];
  for (const { trace, xs, ys } of plot.placed.filter(({ trace }) => wanted(trace))) {
    for (let index = 0; index < xs.length; index++) {
      const distance = Math.hypot(xs[index] - x, ys[index] - y);
      if (distance <= reach) found.push({ trace, index, distance, row: trace.customdata?.[index][0], at: [xs[index], ys[index]] });
    }
  }
  return found.sort((a, b) => a.distance - b.distance);
}

function grabbable(plot, at, event) {
  const reach = event.pointerType === "touch" ? 20 : 9;
  const marker = near(plot, at, reach, (trace) => trace.meta.grab && trace.mode === "markers")[0];
  const line = near(plot, at, reach / 2, (trace) => trace.meta.grab && trace.mode !== "markers")[0];
  return !marker || line?.distance < marker.distance - MARKER_RADIUS ? line : marker;
}

function hoverLines(plot, { trace, index }) {
  const fill = (_, field, place, format) => {
    const value = place === undefined ? trace[field][index] : trace.customdata[index][place];
    if (typeof value !== "number") return value;
    if (plot.axes["xy".indexOf(field)]?.isDate) return new Date(value).toISOString().replace(/T00:00:00.*|\.\d+Z/, "");
    return format === ":d" ? value : Number(value.toPrecision(format ? 4 : 6));
  };
  const text = trace.hovertemplate.replace(/%\{(\w+)(?:\[(\d+)\])?(:[^}]*)?\}/g, fill);
  return text.split("<br>").map((line) => box("", plain(line.replace(/<[^>]*>/g, ""))));
}

function touchAt(plot, at, rows, stroke) {
  const [x, y] = plot.axes.map((axis, k) => axis.value(at[k]));
  return { x, y, rows, stroke, plot: plot.key };
}

const rowsNear = (plot, at, reach, wanted = (trace) => trace.customdata) => near(plot, at, reach, wanted).slice(0, 1).map(({ row }) => row);

/** Tell the server of the nearest row, or of none, when that changes. Traces that ask for it have the only rows. */
function point(plot, at, isLeaving) {
  const asks = (trace) => trace.meta.grab === "hover";
  const rows = isLeaving ? [] : rowsNear(plot, at, Infinity, plot.placed.some(({ trace }) => asks(trace)) ? asks : undefined);
  if (rows[0] !== plot.pointedAt) plot.line.send("hover", touchAt(plot, at, rows), { continuous: true, patient: true });
  plot.pointedAt = rows[0];
}

function hover(plot, at, event) {
  if (plot.spec.tool === "point") point(plot, at);
  const [mark] = near(plot, at, event.pointerType === "touch" ? 20 : 10, (trace) => trace.hovertemplate);
  plot.tip.hidden = !mark;
  const target = ["draw", "grab"].includes(plot.spec.tool) && grabbable(plot, at, event);
  plot.area.style.cursor = !target ? "" : target.trace.mode === "markers" ? "grab" : "ns-resize";
  if (!mark) return;
  plot.tip.replaceChildren(...hoverLines(plot, mark));
  const shift = (place, room) => (place > room / 2 ? `calc(${place - 12}px - 100%)` : `${place + 12}px`);
  plot.tip.style.translate = `${shift(mark.at[0], plot.size.width)} ${shift(mark.at[1], plot.size.height)}`;
}

/** The plot covers much of a phone's screen, so a finger scrolls the page unless it rests first. */
function onceHeld({ tap, end }, take) {
  const timer = setTimeout(() => gesture.moved || take(Object.assign(gesture, { scrolls: false })), HOLD_MS);
  const gesture = { tap, scrolls: true };
  gesture.end = () => {
    clearTimeout(timer);
    end?.();
  };
  return gesture;
}

/** Begin the tool's gesture, and return what to do as the pointer moves and when it lifts. */
function begin(plot, start, event) {
  const stroke = ++strokes;
  const touch = (at, rows) => touchAt(plot, at, rows, stroke);
  const isFinger = event.pointerType === "touch";
  const send = (name, at, rows = []) => plot.line.send(name, touch(at, rows));
  const erase = (at, marks) => marks.length && send("erase", at, marks.map(({ row }) => row));
  const points = (at, reach) => near(plot, at, reach, (trace) => trace.meta.grab === "move");
  const { tool } = plot.spec;
  if (tool === "erase" || (tool === "draw" && (event.button === 2 || event.altKey))) {
    erase(start, points(start, ERASER).slice(0, 1));
    return { move: (at) => tool === "erase" && erase(at, points(at, ERASER)) };
  }
  if (event.button !== 0) return null;
  if (tool === "spray") {
    let nozzle = start;
    send("spray", nozzle);
    const timer = setInterval(() => send("spray", nozzle), 60);
    return { move: (at) => (nozzle = at), end: () => clearInterval(timer) };
  }
  if (tool === "scrub") {
    const move = (at) => plot.line.send("scrub", touch(at, []), { continuous: true });
    if (!isFinger) move(start);
    return { move, tap: () => isFinger && move(start), scrolls: true };
  }
  const target = ["draw", "grab"].includes(tool) && grabbable(plot, start, event);
  if (target) {
    const { grab } = target.trace.meta;
    const move = (pointer) => {
      const at = pointer.map((place, k) => place + target.at[k] - start[k]);
      const moved = touch(at, target.row === undefined ? [] : [target.row]);
      // No hand is perfectly steady, and pulling a point straight up must leave its x exactly alone.
      if (grab === "move" && Math.abs(pointer[0] - start[0]) < 6) [at[0], moved.x] = [target.at[0], target.trace.x[target.index]];
      plot.held = { grab, row: target.row, at };
      plot.drawMarks();
      plot.line.send(grab, moved, { continuous: true });
    };
    const tap = () => (tool === "draw" && target.trace.mode !== "markers" ? send("add", start) : hover(plot, start, event));
    const end = () => (plot.held = null);
    const take = (gesture) => {
      gesture.move = move;
      hover(plot, start, event);
    };
    return isFinger && tool === "draw" ? onceHeld({ tap, end }, take) : { tap, move, end };
  }
  if (tool === "zoom" && isFinger) {
    hover(plot, start, event);
    const { clientX, clientY } = event;
    return onceHeld({}, () => event.target.dispatchEvent(new MouseEvent("mousedown", { clientX, clientY, buttons: 1 })));
  }
  if (tool === "draw") return { tap: () => send("add", start), scrolls: true };
  return tool === "pick" ? { tap: () => send("pick", start, rowsNear(plot, start, ERASER)), scrolls: true } : null;
}

export function watchPointer(plot) {
  const { area } = plot;
  let gesture = null;
  const place = (event) => {
    const { left, top } = area.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  };
  const isInside = (at) => plot.axes?.every((axis, k) => at[k] >= axis.start && at[k] <= axis.start + axis.length);

  area.addEventListener("pointerdown", (event) => {
    const start = place(event);
    if (gesture || !isInside(start) || event.target.closest(".download")) return;
    const begun = begin(plot, start, event);
    if (!begun) return hover(plot, start, event);
    gesture = Object.assign(begun, { start, id: event.pointerId, moved: false });
    area.setPointerCapture(event.pointerId);
  });
  // Plotly covers the page while the button is down, so no dblclick arrives.
  plot.graph.addEventListener("mousedown", (event) => event.detail === 2 && plot.spec.tool === "zoom" && plot.line.send("unzoom"), true);
  // Plotly would take every touch for a zoom.
  area.addEventListener("touchstart", (event) => plot.axes && event.stopPropagation(), { capture: true, passive: true });
  // A finger that holds nothing scrolls the page.
  area.addEventListener("touchmove", (event) => gesture && !gesture.scrolls && event.preventDefault(), { passive: false });
  area.addEventListener("pointermove", (event) => {
    const at = place(event);
    if (!gesture) return plot.axes && hover(plot, at, event);
    if (event.pointerId !== gesture.id) return;
    gesture.moved ||= Math.hypot(at[0] - gesture.start[0], at[1] - gesture.start[1]) > (event.pointerType === "touch" ? FINGER_SLOP : 3);
    if (!gesture.moved) return;
    plot.tip.hidden = true;
    gesture.move?.(at);
  });
  for (const type of ["pointerup", "pointercancel"]) {
    area.addEventListener(type, (event) => {
      if (event.pointerId !== gesture?.id) return;
      if (type === "pointerup" && !gesture.moved) gesture.tap?.();
      gesture.end?.();
      gesture = null;
    });
  }
  area.addEventListener("pointerleave", (event) => {
    if (event.pointerType === "touch") return;
    plot.tip.hidden = true;
    if (plot.spec.tool === "point" && plot.axes) point(plot, place(event), true);
  });
  area.addEventListener("contextmenu", (event) => plot.spec.tool === "draw" && event.preventDefault());
}

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const [STRIDE, FINE_STRIDE] = [16, 2]; // pixels, without and with Shift
export const TOOLS_WITH_KEYS = ["draw", "spray", "erase", "pick", "point", "scrub"];

/** The arrow keys move a cursor over the plot, and Enter clicks there. */
export function watchKeys(plot) {
  const { cursor } = plot;
  const mouse = { button: 0, pointerType: "mouse" };
  let at = null;
  const move = (steps, stride) => {
    const within = ({ start, length }, k) => Math.min(Math.max((at?.[k] ?? start + length / 2) + steps[k] * stride, start), start + length);
    at = plot.axes.map(within);
    cursor.style.translate = `${at[0]}px ${at[1]}px`;
  };
  cursor.addEventListener("focus", () => plot.axes && move([0, 0], 0));
  cursor.addEventListener("blur", () => (plot.tip.hidden = true));
  cursor.addEventListener("keydown", (event) => {
    if (!plot.axes || !(event.key in ARROWS || event.key === "Enter")) return;
    event.preventDefault();
    if (event.key in ARROWS) {
      move(ARROWS[event.key], event.shiftKey ? FINE_STRIDE : STRIDE);
      return hover(plot, at, mouse);
    }
    const gesture = begin(plot, at, mouse);
    gesture?.tap?.();
    gesture?.end?.();
  });
}
