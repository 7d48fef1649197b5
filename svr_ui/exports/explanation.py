"""The report's parts that explain a fit: each a heading, pictures or a table, and one plain sentence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from svr_core import InputError
from svr_core.analysis.importance import importance
from svr_core.analysis.intervals import intervals
from svr_core.analysis.suspects import suspects
from svr_core.analysis.timeline import later_times
from svr_core.experiment.dataset_fit import Fitted
from svr_ui.figures.curve import Window, framed
from svr_ui.figures.explaining import interval_traces
from svr_ui.figures.points import plain_points, thinned
from svr_ui.figures.style import padded
from svr_ui.live.frame import Plot, Row
from svr_ui.views.explain.findings import importance_frame, suspects_frame
from svr_ui.views.explain.point import Inputs, Point
from svr_ui.views.explain.profiler import PULLS, profiler_frame
from svr_ui.views.explain.view import AT_A_TIME
from svr_ui.views.forecast import draw_forecast, on_all_rows, steps_ahead
from svr_ui.views.intervals import amount, chosen_level, promise_and_test


@dataclass(frozen=True)
class Section:
    heading: str
    sentence: str
    plots: Sequence[Plot] = ()
    table: Sequence[Sequence[str] | Row] = ()


def explanation(fitted: Fitted, options: Mapping[str, str]) -> Iterator[Section]:
    """At the level, the point and the steps ahead that the pages have."""
    data, level = fitted.dataset, chosen_level(options)
    if steps := steps_ahead(data, options):
        yield _forecast(fitted, steps, level)
    try:
        known = intervals(fitted)
    except InputError as error:
        yield Section("How far to trust it", str(error))
        return
    weighed = importance(fitted) if len(data.columns) > 1 else None
    columns = weighed.order[:AT_A_TIME].tolist() if weighed else [0]
    point = Point(Inputs(data), options)
    frame = profiler_frame(fitted, point, columns, known, level)
    prediction, interval = (stat.value for stat in frame.formula)
    moved = ", ".join(f"{data.columns[k].name} {point.inputs.text(point.values, k)}" for k in point.moved)
    row = f"row {data.rows[point.place]}"
    where = moved if len(point.moved) == len(data.columns) else f"{row}, but with {moved}," if moved else row
    others = ", and each plot moves one input from there" * (len(columns) > 1)
    sentence = f"At {where} the fit predicts {prediction} ({level:.0%} interval: {interval}){others}. {frame.note}"
    yield Section("What if", f"{sentence} {frame.footnote}", frame.plots)
    yield Section("How far to trust it", promise_and_test(fitted, level, fitted))
    if frame.table:
        yield Section("Why this prediction", PULLS, table=frame.table)
    if weighed is not None:
        frame = importance_frame(fitted, weighed, columns)
        yield Section("What matters", f"{frame.headline} {frame.aside} {frame.footnote}", frame.plots)
    frame = suspects_frame(fitted, suspects(fitted))
    plots = [replace(plot, size="short") for plot in frame.plots]
    yield Section("Suspect rows", f"{frame.headline} {frame.aside}", plots, frame.table)


def _forecast(fitted: Fitted, steps: int, level: float) -> Section:
    data, whole = fitted.dataset, on_all_rows(fitted)
    times = later_times(data.columns[0], data.X[:, 0], steps)[:, None]
    values, ends = whole.predict(times), None
    try:
        ends = intervals(whole).around(times, values, level)
        intervals(fitted)
        words = promise_and_test(whole, level, fitted)
    except InputError as error:
        words = str(error)
    window = Window(padded(np.append(data.X, times), 0.03), padded(np.concatenate([data.y, values, *(ends or ())])))
    traces = [
        *plain_points(data, thinned(data, None), data.X[:, 0]),
        *(interval_traces(times[:, 0], ends, level, window) if ends else ()),
    ]
    figure = framed(traces, data, window)
    draw_forecast(figure, window, float(data.X[:, 0].max()), times, values)
    header = [data.columns[0].name, data.selection.target, *([f"{level:.0%} low", f"{level:.0%} high"] if ends else [])]
    inputs, numbers = Inputs(data), np.column_stack([values, *(ends or ())])
    rows = [
        [inputs.text(time, 0), *(amount(fitted, each) for each in row)]
        for time, row in zip(times, numbers, strict=True)
    ]
    sentence = f"The same settings, fitted on every row and carried on past the last. {words}"
    return Section("Forecast", sentence, [Plot("forecast", figure)], [header, *rows])
