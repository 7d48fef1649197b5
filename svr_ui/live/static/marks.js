// Paints Plotly scatter traces on a 2-D canvas, from the same attributes that Plotly would use.
const DASHES = { dot: [2, 2.5], dash: [7, 5], longdash: [12, 5], dashdot: [8, 4, 2, 4] };
const CROWD = 200; // markers
const BATCH = 32; // shapes to a path: each path has a fixed cost, and a very long one is slow to fill
const [UNSEEN, LONGEST_RUN] = [0.1, 12]; // pixels, and points to one stroke: most of a line's cost is its corners

function outline(pen, x, y, corners) {
  pen.moveTo(x + corners[0], y + corners[1]);
  for (let i = 2; i < corners.length; i += 2) pen.lineTo(x + corners[i], y + corners[i + 1]);
  pen.closePath();
}

const STAR = Array.from({ length: 10 }, (_, k) => {
  const [reach, turn] = [k % 2 ? 0.55 : 1.4, (k * Math.PI) / 5];
  return [reach * Math.sin(turn), -reach * Math.cos(turn)];
}).flat();

const SYMBOLS = {
  circle(pen, x, y, r) {
    pen.moveTo(x + r, y);
    pen.arc(x, y, r, 0, 2 * Math.PI);
  },
  square: (pen, x, y, r) => pen.rect(x - r, y - r, 2 * r, 2 * r),
  diamond: (pen, x, y, r) => outline(pen, x, y, [0, -1.3 * r, 1.3 * r, 0, 0, 1.3 * r, -1.3 * r, 0]),
  star: (pen, x, y, r) => outline(pen, x, y, STAR.map((corner) => corner * r)),
  "triangle-up": (pen, x, y, r) => outline(pen, x, y, [0, -1.2 * r, 1.15 * r, 0.7 * r, -1.15 * r, 0.7 * r]),
  "triangle-down": (pen, x, y, r) => outline(pen, x, y, [0, 1.2 * r, 1.15 * r, -0.7 * r, -1.15 * r, -0.7 * r]),
  "x-thin"(pen, x, y, r) {
    outline(pen, x, y, [-r, -r, r, r]);
    outline(pen, x, y, [-r, r, r, -r]);
  },
  "line-ew": (pen, x, y, r) => outline(pen, x, y, [-r, 0, r, 0]),
  "line-ns": (pen, x, y, r) => outline(pen, x, y, [0, -r, 0, r]),
};
SYMBOLS.x = SYMBOLS["x-thin"];

function paintMarkers(pen, { marker }, xs, ys, scale) {
  const shape = SYMBOLS[marker.symbol.replace("-open", "")];
  const open = marker.symbol.endsWith("-open") || marker.symbol === "x";
  pen.fillStyle = pen.strokeStyle = marker.color;
  const [width, batch] = xs.length > CROWD ? [1, BATCH] : [1.5, 1]; // thick outlines are quicker one by one
  pen.lineWidth = width * scale;
  for (let first = 0; first < xs.length; first += batch) {
    pen.beginPath();
    for (let i = first; i < Math.min(first + batch, xs.length); i++) shape(pen, xs[i], ys[i], ((marker.size[i] ?? marker.size) * scale) / 2);
    if (open) pen.stroke();
    else pen.fill();
  }
}

/** Whether the points between those two follow the line from one to the other, too closely to show. */
function isStraight(xs, ys, first, last) {
  const [dx, dy] = [xs[last] - xs[first], ys[last] - ys[first]];
  for (let k = first + 1; k < last; k++) {
    const [x, y] = [xs[k] - xs[first], ys[k] - ys[first]];
    const along = Math.min(Math.max((x * dx + y * dy) / (dx * dx + dy * dy), 0), 1);
    if (!((x - along * dx) ** 2 + (y - along * dy) ** 2 < UNSEEN ** 2)) return false;
  }
  return true;
}

function paintLines(pen, { line, fillcolor }, xs, ys, scale) {
  pen.strokeStyle = line.color;
  pen.lineWidth = line.width * scale;
  pen.lineJoin = "round";
  pen.setLineDash((DASHES[line.dash] ?? []).map((length) => length * scale));
  pen.fillStyle = fillcolor;
  const batch = fillcolor ? 1 : BATCH; // within one path, overlapping areas could cancel
  for (let i = 0; i < xs.length; ) {
    pen.beginPath();
    for (let shapes = 0; shapes < batch && i < xs.length; shapes++, i++) {
      for (let corner = -1; Number.isFinite(xs[i] + ys[i]); i++) {
        if (corner >= 0 && i - corner < LONGEST_RUN && isStraight(xs, ys, corner, i + 1)) continue;
        if (corner < 0) pen.moveTo(xs[i], ys[i]);
        else pen.lineTo(xs[i], ys[i]);
        corner = i;
      }
    }
    if (fillcolor) pen.fill();
    if (line.width) pen.stroke();
  }
}

/** `xs` and `ys` are the trace's coordinates in pixels. */
export function paint(pen, trace, xs, ys, scale = 1) {
  pen.save();
  pen.globalAlpha = trace.opacity ?? 1;
  (trace.mode === "markers" ? paintMarkers : paintLines)(pen, trace, xs, ys, scale);
  pen.restore();
}

/** Size and clear a canvas; its pen then works in CSS pixels. */
export function freshPen(canvas, width, height) {
  const [across, down] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

/** The address of a small picture. A canvas would be a layer of its own, which the browser handles in every frame. */
export function swatch(trace) {
  const canvas = document.createElement("canvas");
  const pen = freshPen(canvas, 20, 14);
  const style = { ...(trace.meta?.swatch ?? trace), opacity: 1 };
  if (style.mode === "markers") paint(pen, { ...style, marker: { ...style.marker, size: 8 } }, [10], [7]);
  else if (style.fillcolor) paint(pen, style, [1, 19, 19, 1, 1], [2, 2, 12, 12, 2]);
  else paint(pen, { ...style, line: { ...style.line, width: Math.max(style.line.width, 2) } }, [1, 19], [7, 7]);
  return canvas.toDataURL();
}

export function paintThumbnail(canvas, heights) {
  const [width, height, low, high] = [40, 20, Math.min(...heights), Math.max(...heights)];
  const xs = heights.map((_, k) => 1 + ((width - 2) * k) / (heights.length - 1));
  const ys = heights.map((value) => height - 2 - (height - 4) * (high > low ? (value - low) / (high - low) : 0.5));
  paint(freshPen(canvas, width, height), { line: { color: "#1f83d0", width: 1.5 } }, xs, ys);
}
