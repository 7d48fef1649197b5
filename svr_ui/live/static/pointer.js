// Catches the pointer on a plot: hovering, and the gestures of the plot's tool. The server does the rest.
import { box } from "./dom.js";

const ERASER = 16; // pixels
let strokes = Date.now();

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
  return marker ?? near(plot, at, reach / 2, (trace) => trace.meta.grab)[0];
}

function hoverLines(plot, { trace, index }) {
  const fill = (_, field, place, format) => {
    const value = place === undefined ? trace[field][index] : trace.customdata[index][place];
    if (plot.axes["xy".indexOf(field)]?.type === "date") return new Date(value).toISOString().replace(/T00:00:00.*|\.\d+Z/, "");
    return format === ":d" ? value : Number(value.toPrecision(format ? 4 : 6));
  };
  const text = trace.hovertemplate.replace(/%\{(\w+)(?:\[(\d+)\])?(:[^}]*)?\}/g, fill);
  return text.split("<br>").map((line) => box("", line.replace(/<[^>]*>/g, "")));
}

function hover(plot, at, event) {
  const [mark] = near(plot, at, event.pointerType === "touch" ? 20 : 10, (trace) => trace.hovertemplate);
  plot.tip.hidden = !mark;
  const target = ["draw", "grab"].includes(plot.spec.tool) && grabbable(plot, at, event);
  plot.area.style.cursor = !target ? "" : target.trace.mode === "markers" ? "grab" : "ns-resize";
  if (!mark) return;
  plot.tip.replaceChildren(...hoverLines(plot, mark));
  const shift = (place, room) => (place > room / 2 ? `calc(${place - 12}px - 100%)` : `${place + 12}px`);
  plot.tip.style.translate = `${shift(mark.at[0], plot.size.width)} ${shift(mark.at[1], plot.size.height)}`;
}

/** Begin the tool's gesture, and return what to do as the pointer moves and when it lifts. */
function begin(plot, start, event) {
  const stroke = ++strokes;
  const touch = (at, rows) => {
    const [x, y] = plot.axes.map((axis, k) => axis.p2c(Math.min(Math.max(at[k] - axis._offset, 0), axis._length)));
    return { x, y, rows, stroke };
  };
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
      plot.line.send(grab, moved, true);
    };
    return { move, end: () => (plot.held = null) };
  }
  const click = { draw: "add", pick: "pick" }[tool];
  return click ? { tap: () => send(click, start) } : null;
}

export function watchPointer(plot) {
  const { area } = plot;
  let gesture = null;
  const place = (event) => {
    const { left, top } = area.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  };
  const isInside = (at) => plot.axes?.every((axis, k) => at[k] >= axis._offset && at[k] <= axis._offset + axis._length);

  area.addEventListener("pointerdown", (event) => {
    const start = place(event);
    if (gesture || !isInside(start)) return;
    const begun = begin(plot, start, event);
    if (!begun) return hover(plot, start, event);
    gesture = { ...begun, start, id: event.pointerId, moved: false };
    plot.tip.hidden = true;
    area.setPointerCapture(event.pointerId);
  });
  // Plotly covers the page while the button is down, so no dblclick arrives.
  area.addEventListener("mousedown", (event) => event.detail === 2 && plot.spec.tool === "zoom" && plot.line.send("unzoom"), true);
  // A finger that holds nothing scrolls the page.
  area.addEventListener("touchstart", (event) => gesture?.move && event.preventDefault(), { passive: false });
  area.addEventListener("pointermove", (event) => {
    const at = place(event);
    if (!gesture) return plot.axes && hover(plot, at, event);
    if (event.pointerId !== gesture.id) return;
    gesture.moved ||= Math.hypot(at[0] - gesture.start[0], at[1] - gesture.start[1]) > 3;
    if (gesture.moved) gesture.move?.(at);
  });
  for (const type of ["pointerup", "pointercancel"]) {
    area.addEventListener(type, (event) => {
      if (event.pointerId !== gesture?.id) return;
      if (type === "pointerup" && !gesture.moved) gesture.tap?.();
      gesture.end?.();
      gesture = null;
    });
  }
  area.addEventListener("pointerleave", (event) => (plot.tip.hidden ||= event.pointerType !== "touch"));
  area.addEventListener("contextmenu", (event) => plot.spec.tool === "draw" && event.preventDefault());
}
