"""One colour and one symbol for each concept. The hues are Okabe and Ito's, and work on light and dark."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from svr_core.common.arrays import Floats
from svr_ui.text import for_plotly

Trace = dict[str, Any]
Figure = dict[str, Any]
Range = tuple[float, float]
_MANY_DECADES = 1e5  # past which a log axis marks every other one
POSITION = "<position>"

BLUE, SKY, GREEN, ORANGE, RED, PINK, GREY = (
    "#1f83d0",
    "#56b4e9",
    "#009e73",
    "#e69f00",
    "#d55e00",
    "#cc79a7",
    "#8a9099",
)
TUBE, SHADE, GRID = "rgba(31,131,208,0.16)", "rgba(138,144,153,0.13)", "rgba(138,144,153,0.18)"
SERIES = tuple(
    {"color": colour, "dash": dash}
    for colour, dash in zip(
        (BLUE, ORANGE, GREEN, PINK, RED, GREY, ORANGE, GREEN, SKY),
        ("solid", "dash", "dot", "dashdot", "longdash", "solid", "solid", "longdash", "dot"),
        strict=True,
    )
)


def _line(name: str, colour: str, width: float = 2, dash: str = "solid", **more: Any) -> Trace:
    return {"name": name, "mode": "lines", "line": {"color": colour, "width": width, "dash": dash}, **more}


def _marker(name: str, colour: str, symbol: str, size: float = 8) -> Trace:
    return {"name": name, "mode": "markers", "marker": {"color": colour, "symbol": symbol, "size": size}}


LAYERS: dict[str, Trace] = {
    "curve": _line("Fit", BLUE, 3),
    "tube": _line("Tube ±ε", "rgba(31,131,208,0.55)", 1, fill="toself", fillcolor=TUBE),
    "above": _line("Slack ξ", RED, 1.8, legendgroup="slack"),
    "below": _line("Slack ξ", RED, 2, "dot", legendgroup="slack"),  # ξ′, under the same entry
    "inside": _marker("In the tube", GREY, "circle-open", 6),
    "free": _marker("Support vector: on the edge", GREEN, "diamond", 11),
    "bounded": _marker("Support vector: outside", ORANGE, "circle", 8),
    "held_out": _marker("Held out", SKY, "x-thin-open", 7),
    "point": _marker("Point", GREY, "circle", 6),
    "new": _marker("Prediction", RED, "square", 9),
    "truth": _line("True function", GREY, 1.5, "dash"),
    "beyond": _line("No training data", SHADE, 0, fill="toself", fillcolor=SHADE),
    "rug": _marker("Where the data is", GREY, "line-ns-open", 10),
    "guide": _line("Guide", GREY, 1.2, "dot"),
    "now": _marker("Now", BLUE, "circle", 12),
    "best": _marker("Best", BLUE, "star", 14),
    "failed": _marker("Did not converge", GREY, "line-ew-open", 12),
    "handle": _marker("Drag", RED, "square-open", 15),
    "norm": _line("½‖w‖²", BLUE, 2.5),
    "loss": _line("C·Σξ", RED, 2.5, "dash"),
    "training": _line("Training error", ORANGE, 2.5, "dash"),
    "validation": _line("Held-out error", SKY, 2.5),
    "support": _line("Support vectors", GREEN, 2.5),
    "rival": _line("Ridge", PINK, 2.5, "longdash"),
    "boundary": _line("The classifier's boundary", RED, 2.5, "dash"),
    "upper": _marker("Upper copy", RED, "triangle-up"),
    "lower": _marker("Lower copy", PINK, "triangle-down"),
    "band": _line("95% band", "rgba(204,121,167,0.5)", 1, fill="toself", fillcolor="rgba(204,121,167,0.14)"),
    "process": _line("Gaussian process", PINK, 2.5, "longdash"),
    "error": _line("Error", RED, 1.8),
    "least_squares": _line("Least squares", GREY, 2, "dash"),
    "deleted": _marker("Deleted", "rgba(138,144,153,0.45)", "x-thin-open", 7),
    "forecast": _line("Forecast from all rows", RED, 2.5),
    "bump": _line("Its bump β·K, from b", GREEN, 1.5, fill="toself", fillcolor="rgba(0,158,115,0.2)"),
    "without": _line("The sum without it", RED, 2, "dash"),
    "interval": _line("Prediction interval", PINK, 1.5, "dash", fill="toself", fillcolor="rgba(204,121,167,0.1)"),
    "unsupported": _line("Far from the data", "rgba(31,131,208,0.75)", 1.5, "dot"),
    "pulling": _marker("Pulls hardest", GREEN, "diamond-open", 12),
    "suspect": _marker("Suspect", RED, "circle-open", 14),
    "importance": _line("Importance", BLUE, 0, fill="toself", fillcolor="rgba(31,131,208,0.7)"),
    "pointed": _marker("Pointed at", RED, "circle-open", 20),
}


def trace(layer: str, x: ArrayLike, y: ArrayLike, *, name: str | None = None, **meta: Any) -> Trace:
    """A scatter trace in a layer's style.

    The live plot paints markers, and lines with `canvas=True`, on a canvas: SVG is slow past a thousand shapes.
    `grab` names the action that dragging the trace sends.
    """
    style = LAYERS[layer]
    return {
        **style,
        "type": "scatter",
        "name": name or style["name"],
        "legendgroup": name or style.get("legendgroup", layer),
        "x": np.asarray(x, float),
        "y": np.asarray(y, float),
        "hoverinfo": "skip",
        "meta": {"canvas": style["mode"] == "markers", **meta},
    }


def restyled(base: Trace, **changes: Any) -> Trace:
    part = "marker" if base["mode"] == "markers" else "line"
    return {**base, part: {**base[part], **changes}}


def unlisted(base: Trace) -> Trace:
    return {**base, "showlegend": False}


def band(layer: str, x: Floats, low: Floats, high: Floats, *, name: str | None = None, **meta: Any) -> Trace:
    return trace(layer, np.concatenate([x, x[::-1]]), np.concatenate([high, low[::-1]]), name=name, **meta)


def strokes(*coordinates: ArrayLike) -> Floats:
    """One coordinate of many separate lines for a single trace: give its value at each successive vertex."""
    vertices = np.full((*np.broadcast(*coordinates).shape, len(coordinates) + 1), np.nan)
    for place, values in enumerate(coordinates):
        vertices[..., place] = values
    return vertices.ravel()


def curves(layer: str, x: Floats, ys: Floats, *, name: str | None = None) -> Trace:
    """Each row of `ys` as its own line along x."""
    gaps = np.full((len(ys), 1), np.nan)
    return trace(layer, np.tile(np.append(x, np.nan), len(ys)), np.hstack([ys, gaps]).ravel(), name=name, canvas=True)


def axis(title: str = "", span: Range | None = None, kind: str = "number") -> dict[str, Any]:
    """`kind` is "number", "date" or "log"."""
    spec: dict[str, Any] = {
        "title": {"text": for_plotly(title), "standoff": 6},
        "type": kind if kind in ("date", "log") else "linear",
        "gridcolor": GRID,
        "zeroline": False,
        "exponentformat": "power" if kind == "log" else "SI",
    }
    if kind == "log":
        is_long = span is not None and span[1] > _MANY_DECADES * span[0]
        spec |= {"dtick": 2 if is_long else 1, "tickangle": 0}
    if span is not None:
        spec["range"] = np.log10(span).tolist() if kind == "log" else [float(end) for end in span]
    return spec


def figure(traces: Sequence[Trace], x: dict[str, Any], y: dict[str, Any], **layout: Any) -> Figure:
    is_tall = x["title"]["text"] or x["type"] == "date"  # a date's tick may take two lines
    margin = {"l": 62 if y["title"]["text"] else 40, "r": 10, "t": 6, "b": 42 if is_tall else 24}
    return {"data": named_hovers(traces, x, y), "layout": {"xaxis": x, "yaxis": y, "margin": margin, **layout}}


def named_hovers(traces: Sequence[Trace], *axes: dict[str, Any]) -> list[Trace]:
    """Where a hover says `POSITION`, each coordinate under its axis's title."""
    lines = (f"<br>{spec['title']['text'] or letter} %{{{letter}}}" for letter, spec in zip("xyz", axes, strict=False))
    position = "".join(lines)
    return [
        {**each, "hovertemplate": each["hovertemplate"].replace(POSITION, position)}
        if each.get("hovertemplate")
        else each
        for each in traces
    ]


def rounded_out(values: ArrayLike) -> Range:
    """A padded range with round ends, which a small change of the values leaves where it is."""
    low, high = padded(values)
    step = 2 ** np.floor(np.log2(high - low)) / 4
    return float(np.floor(low / step) * step), float(np.ceil(high / step) * step)


def padded(values: ArrayLike, share: float = 0.06) -> Range:
    """An axis range around the finite values, never empty."""
    finite = np.asarray(values, float)
    finite = finite[np.isfinite(finite)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    margin = (high - low) * share if high - low > 1e-12 * abs(high) else abs(high) / 10 or 1.0
    return low - margin, high + margin
