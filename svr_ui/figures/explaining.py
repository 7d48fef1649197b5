"""Pictures that explain a fit: intervals, profiles, importances and suspect rows."""

import re
from collections.abc import Sequence

import numpy as np

from svr_core.analysis.importance import Importance
from svr_core.analysis.profiles import Profile
from svr_core.analysis.suspects import Suspects
from svr_core.common.arrays import Floats, Indices, Mask, spread_out
from svr_core.data.dataset import Dataset
from svr_core.data.features import Column
from svr_core.experiment.dataset_fit import Fitted, Stop
from svr_ui.figures.curve import Window, steps_for
from svr_ui.figures.points import DRAWN, marker_scale, plain_points, thinned
from svr_ui.figures.style import (
    LAYERS,
    POSITION,
    Figure,
    Range,
    Trace,
    axis,
    band,
    curves,
    figure,
    padded,
    restyled,
    strokes,
    trace,
    unlisted,
)
from svr_ui.text import for_plotly

Ends = tuple[Floats, Floats]
_RUG = 80  # marks
_MOST_TICKS, _TICK_LETTERS = 12, 24  # a category axis's labels, and the letters that they share
_UPRIGHT_LETTERS = 9  # of a label that is turned to fit
_FADED, _CROSS = 0.6, LAYERS["held_out"]["marker"]["size"]
_STANDARD_ERRORS = 1.96  # for 95%
_ROW_HOVER = "<b>Row %{customdata[0]:d}</b>" + POSITION


def interval_traces(x: Floats, ends: Ends, level: float, window: Window) -> tuple[Trace, Trace]:
    """Its shading and its edges: one layer at any level. They break wherever the ends are NaN."""
    low, high = (window.in_reach(end) for end in ends)
    if len(x) == 1:  # which would have no width
        x, low, high = x + np.array([-0.005, 0.005]) * np.ptp(window.x), low.repeat(2), high.repeat(2)
    runs = np.split(np.arange(len(x)), np.flatnonzero(np.diff(np.isnan(low))) + 1)
    parts = [band("interval", x[run], low[run], high[run]) for run in runs]
    across, up = (np.concatenate([np.append(part[letter], np.nan) for part in parts]) for letter in "xy")
    name = {"name": f"{level:.0%} prediction interval"}
    shading = restyled(trace("interval", across, up, swatch=LAYERS["interval"]), width=0)
    edges = {key: value for key, value in curves("interval", x, np.array([low, high])).items() if "fill" not in key}
    return shading | name, unlisted(edges) | name


def profile_figure(
    dataset: Dataset,
    profile: Profile,
    here: tuple[float, float],
    window: Window,
    ends: Ends | None,
    level: float,
    pulling: Indices,
    is_log: bool = False,
) -> Figure:
    """With one feature it shows the points. With more they lie off the line, so a rug shows those that are near it."""
    column, x, values = dataset.columns[profile.column], profile.positions, window.in_reach(profile.predictions)
    near = np.ones(len(x), bool) if dataset.is_forecast else profile.is_near  # a forecast is meant to leave the data
    if column.kind == "category":  # a short step for each level
        x = strokes(x - 0.3, x + 0.3)
        values, near = strokes(values, values), np.repeat(near, 3)
        ends = ends and (strokes(ends[0], ends[0]), strokes(ends[1], ends[1]))
    far = _widened(~near)

    def kept(mask: Mask, heights: Floats) -> Floats:
        return np.where(mask, heights, np.nan)

    traces = []
    if not dataset.is_curve and column.kind != "category":
        nearby = dataset.X[spread_out(profile.neighbours, _RUG), dataset.spans[profile.column].start]
        floor = np.full(len(nearby), window.y[0] + 0.025 * (window.y[1] - window.y[0]))
        traces.append(trace("rug", nearby, floor, name="Similar rows"))
    if ends is not None:
        solid, faint = (interval_traces(x, (kept(m, ends[0]), kept(m, ends[1])), level, window) for m in (near, far))
        traces += [*solid, faint[0] | {"opacity": _FADED}]
    traces.append(trace("curve", x, kept(near, values)))
    if not near.all():
        traces.append(trace("unsupported", x, kept(far, values)))
    traces += [
        *(_points(dataset, pulling, window.x) if dataset.is_curve else []),
        unlisted(trace("guide", [here[0], here[0]], window.y)),
        restyled(trace("new", [here[0]], window.in_reach(np.array([here[1]]))), size=11),
    ]
    names = (column.name, dataset.selection.target) if len(dataset.columns) == 1 else ("", "")
    return figure(traces, _input_axis(column, names[0], window.x, is_log), axis(names[1], window.y))


def sample_note(points: int) -> str:
    return f"The plot draws about {DRAWN:,} of the {points:,} points." if points > DRAWN else ""


def _points(dataset: Dataset, pulling: Indices, span: Range) -> list[Trace]:
    x, shown = dataset.X[:, 0], thinned(dataset, None, span=span, keep=dataset.rows[pulling])
    held_out, scale = shown[dataset.held_out[shown]], marker_scale(len(shown))
    crosses = restyled(trace("held_out", x[held_out], dataset.y[held_out]), size=_CROSS * scale)
    return [
        *(restyled(each, size=6 * scale) for each in plain_points(dataset, shown[~dataset.held_out[shown]], x)),
        *(each for each in (crosses, trace("pulling", x[pulling], dataset.y[pulling])) if len(each["x"])),
    ]


def _widened(mask: Mask) -> Mask:
    """By one step each way, so that two stretches of a line meet."""
    return mask | np.append(mask[1:], False) | np.append(False, mask[:-1])


def _input_axis(column: Column, title: str, span: Range, is_log: bool) -> dict[str, object]:
    if is_log:
        return axis(title, span, "log") | {"exponentformat": "SI", "dtick": int(np.log10(span[1] / span[0]) // 4 + 1)}
    if column.kind != "category":
        return axis(title, span, column.kind) | ({} if title else {"nticks": 4, "tickangle": 0})
    names = _without_shared_words(column.levels) if column.width <= _MOST_TICKS else []
    room = _TICK_LETTERS * (3 if title else 1) // column.width
    is_upright = any(len(name) > room for name in names) and room < _UPRIGHT_LETTERS
    labels = [for_plotly(_cut(name, max(room, _UPRIGHT_LETTERS))) for name in names]
    ticks = {"tickvals": list(range(len(names))), "ticktext": labels, "tickangle": -90 * is_upright}
    return axis(title, span) | ticks | {"showgrid": False, "automargin": True, "ticklabeloverflow": "allow"}


def _without_shared_words(names: Sequence[str]) -> list[str]:
    """Long names keep what tells them apart: "District 10" and "District 11" become "10" and "11"."""
    if len(names) < 2 or max(map(len, names)) <= _UPRIGHT_LETTERS:
        return list(names)
    words = [re.findall(r"[^\W_]+|.", name, re.DOTALL) for name in names]
    places = range(min(map(len, words)) - 1)
    shared = next((k for k in places if len({each[k] for each in words}) > 1), len(places))
    return ["".join(each[shared:]) for each in words]


def _cut(text: str, letters: int) -> str:
    return text if len(text) <= letters else text[: letters - 1] + "…"


def importance_figure(dataset: Dataset, found: Importance, columns: Indices) -> Figure:
    rise, doubt = found.rise[columns], _STANDARD_ERRORS * found.standard_error[columns]
    at = -np.arange(len(columns), dtype=float)
    top, bottom = at + 0.3, at - 0.3
    facts = {
        "hoverinfo": None,
        "customdata": np.column_stack([at, doubt]),
        "hovertemplate": "RMSE rises by %{x:.4g}<br>± %{customdata[1]:.4g}<extra></extra>",
    }
    traces = [
        unlisted(trace("importance", strokes(0, rise, rise, 0), strokes(top, top, bottom, bottom))),
        trace("error", strokes(rise - doubt, rise + doubt), strokes(at, at), name="Likely range (95%)"),
        unlisted(restyled(trace("new", rise, at), size=4)) | facts,
    ]
    names = [for_plotly(_cut(dataset.columns[column].name, 24)) + " " for column in columns]
    rows = axis("", (0.4 - len(columns), 0.6)) | {
        "tickvals": at.tolist(),
        "ticktext": names,
        "showgrid": False,
        "automargin": True,
    }
    span = padded([0, *(rise - doubt), *(rise + doubt)], 0.02)
    return figure(traces, axis(f"rise in RMSE of {dataset.selection.target}", span), rows)


def suspects_figure(fitted: Fitted, found: Suspects, listed: int, chosen: int | None, stop: Stop = None) -> Figure:
    """Each of the `listed` most suspect rows is tied to what the other rows predict for it."""
    data, target = fitted.dataset, fitted.dataset.selection.target
    x, y = data.X[found.rows, 0] if data.is_curve else found.expected, data.y[found.rows]
    drawn = np.union1d(np.arange(listed), spread_out(np.arange(len(x)), DRAWN))
    if data.is_curve:
        window = Window(padded(x, 0.04), padded(np.append(y, found.expected[:listed]), 0.1))
        grid = window.grid(steps_for(fitted, window))
        across = axis(data.columns[0].name, window.x, data.columns[0].kind)
        line = restyled(trace("curve", grid, window.in_reach(fitted.predict(grid[:, None], stop))), width=2)
    else:
        span = padded(np.append(y, x[:listed]))
        window, across = Window(span, span), axis(f"{target}, as the other rows predict it", span)
        line = trace("guide", span, span, name="No error")

    def marks(layer: str, which: Indices | slice) -> Trace:
        facts = np.column_stack([data.rows[found.rows[which]], found.expected[which]])
        text = _ROW_HOVER + ("<br>expected %{customdata[1]:.4g}" if data.is_curve else "") + "<extra></extra>"
        return trace(layer, x[which], y[which]) | {"hoverinfo": None, "customdata": facts, "hovertemplate": text}

    first = slice(listed)
    traces = [
        line,
        restyled(marks("point", drawn), size=6 * marker_scale(len(drawn))),
        unlisted(
            restyled(trace("error", strokes(x[first], x[first]), strokes(y[first], found.expected[first])), width=1)
        ),
        marks("suspect", first) | {"name": "Largest misses"},
    ]
    if chosen is not None:
        traces.append(restyled(marks("suspect", slice(chosen, chosen + 1)), symbol="circle") | {"name": "Chosen"})
    return figure(traces, across, axis(target, window.y))
