"""Figures as Plotly.js takes them, and as they travel to the live plot."""

import base64
import json
from collections.abc import Callable
from typing import Any

import numpy as np

from svr_core.common.arrays import Floats
from svr_ui.figures.style import Figure, Trace

_FLOAT = np.dtype("<f8")
_DATE_LIMITS = (-6.2e13, 2.5e14)  # the years 5 to 9892, in milliseconds
# What the live plot's canvas can paint of a scatter trace; `marks.js` does the painting.
_PAINTED = {"type", "name", "legendgroup", "showlegend", "x", "y", "mode", "line", "marker", "opacity", "meta"}
_PAINTED |= {"fill", "fillcolor", "hoverinfo", "hovertemplate", "customdata", "legendrank"}


def to_json(value: Any) -> str:
    """With arrays in Plotly's binary form, which also carries NaN."""

    def spelt(array: Floats) -> dict[str, str]:
        shape = ",".join(map(str, array.shape))
        return {"dtype": "f8", "bdata": base64.b64encode(array.data).decode(), "shape": shape}

    return _dumped(value, spelt)


def to_message(value: Any) -> bytes:
    """JSON that gives each array's shape and place, then a zero byte, then their numbers. `decoding.js` reads it."""
    arrays: list[memoryview] = []
    starts = [0]

    def set_aside(array: Floats) -> dict[str, object]:
        arrays.append(array.data)
        starts.append(starts[-1] + array.size)
        return {"numbersFrom": starts[-2], "shape": array.shape}

    text = _dumped(value, set_aside).encode()
    return b"".join([text, b" " * (-(len(text) + 1) % _FLOAT.itemsize), b"\0", *arrays])  # floats must be aligned


def _dumped(value: Any, for_array: Callable[[Floats], object]) -> str:
    def plain(part: Any) -> object:
        return part.item() if isinstance(part, np.generic) else for_array(np.ascontiguousarray(part, _FLOAT))

    return json.dumps(value, default=plain, allow_nan=False, check_circular=False, separators=(",", ":"))


def for_screen(figure: Figure) -> Figure:
    """Plain lines go on the canvas with the markers, so that Plotly has nothing to redraw while a slider moves."""
    data = [{**t, "meta": {**t.get("meta", {}), "canvas": True}} if _is_plain_line(t) else t for t in figure["data"]]
    return _with_dates({**figure, "data": data}, canvas_too=False)


def _is_plain_line(trace: Trace) -> bool:
    return (
        (trace.get("type"), trace.get("mode"), trace.get("fill", "toself")) == ("scatter", "lines", "toself")
        and trace.keys() <= _PAINTED
        and {"color", "width"} <= trace.get("line", {}).keys() <= {"color", "width", "dash"}
        and all(isinstance(trace[letter], np.ndarray) for letter in "xy")
    )


def for_export(figure: Figure, caption: str = "") -> Figure:
    """A figure that Plotly draws whole, points and legend included, on white."""
    figure, listed = _with_dates(figure, canvas_too=True), set()
    data = []
    for trace in figure["data"]:
        group = trace.get("legendgroup")
        data.append({**trace, "showlegend": trace.get("showlegend", True) and group not in listed})
        listed.add(group)
    layout = {
        **figure["layout"],
        "title": {"text": caption, "font": {"size": 14}},
        "showlegend": True,
        "margin": {"l": 70, "r": 20, "t": 50, "b": 60},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
    }
    return {"data": data, "layout": layout}


def _with_dates(figure: Figure, canvas_too: bool) -> Figure:
    """Spell dates out: Plotly would shift plain milliseconds by the browser's time zone."""
    data, layout = figure["data"], dict(figure["layout"])
    axes = layout
    if "scene" in layout:
        axes = layout["scene"] = dict(layout["scene"])
    for letter in "xy":
        axis = axes.get(f"{letter}axis", {})
        if axis.get("type") == "date":
            axes[f"{letter}axis"] = {**axis, "range": _dates(axis["range"])}
            data = [
                trace
                if trace.get("meta", {}).get("canvas") and not canvas_too
                else {**trace, letter: _dates(trace[letter])}
                for trace in data
            ]
    return {"data": data, "layout": layout}


def _dates(milliseconds: Any) -> list[str | None]:
    spelt = np.datetime_as_string(np.clip(milliseconds, *_DATE_LIMITS).round().astype("datetime64[ms]"))
    return [None if text == "NaT" else text for text in spelt.tolist()]
