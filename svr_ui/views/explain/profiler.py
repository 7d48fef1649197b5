"""One prediction: a plot along each input, its interval, and the support vectors that pull hardest on it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svr_core import InputError
from svr_core.analysis.intervals import Intervals
from svr_core.analysis.nearness import nearness
from svr_core.analysis.profiles import profiles, pulls
from svr_core.common.arrays import LARGEST, Floats, Indices, spread_out
from svr_core.experiment.dataset_fit import Fitted, Stop
from svr_ui.figures.curve import CURVE_POINTS, Window
from svr_ui.figures.explaining import profile_figure, sample_note
from svr_ui.figures.style import Range, padded
from svr_ui.live.frame import Frame, Plot, Row, Stat
from svr_ui.text import adding_up
from svr_ui.views.explain.point import Inputs, Point
from svr_ui.views.intervals import amount, coverage_stats, promise

FINE = 100  # steps along each input
_COARSEST = 16
_DRAG_WORK = 4e7  # for each frame of a drag, in kernel values × the cost of each
_MARGIN = 0.03  # of an input's range
_BULK, _BULK_ROWS = (0.015, 0.985), 2000
_PULLING = 5  # support vectors that are listed
PULLS = (
    "Each support vector pulls by its β·K, and the pulls add up to the prediction, so large ones cancel. "
    "These pull hardest."
)
FAR = "This point is far from all training rows, so neither the prediction nor its interval can be trusted."


def steps_while_dragging(fitted: Fitted, plots: int) -> int:
    cost = plots * max(fitted.support_count, 1) * (fitted.dataset.X.shape[1] + 10)
    return FINE if fitted.dataset.is_curve else int(np.clip(_DRAG_WORK / cost, _COARSEST, FINE))


def profiler_frame(
    fitted: Fitted,
    point: Point,
    columns: Sequence[int],
    known: Intervals | None,
    level: float,
    steps: int = FINE,
    stop: Stop = None,
) -> Frame:
    data, inputs, here = fitted.dataset, point.inputs, point.values
    prediction = fitted.predict(here[None])
    interval, note = "…", ""
    if known is not None:
        try:
            interval = " to ".join(amount(fitted, end[0]) for end in known.around(here[None], prediction, level))
        except InputError as error:
            interval, note, known = "–", str(error), None
    along = {column: _positions(inputs, here, column, CURVE_POINTS if data.is_curve else steps) for column in columns}
    places, terms = pulls(fitted, here, _PULLING)
    heights, plots = _heights(data.y if data.is_curve else _bulk(fitted), float(prediction[0])), []
    for profile in profiles(fitted, here, along, stop):
        column, window = data.columns[profile.column], Window(_span(inputs, profile.column), heights)
        ends = known.around(profile.X, profile.predictions, level) if known else None
        marker = inputs.position(here, profile.column), float(prediction[0])
        picture = profile_figure(
            data, profile, marker, window, ends, level, places, is_log=inputs.is_log[profile.column]
        )
        tile = Plot(f"along{profile.column}", picture, "tile", column.name, inputs.text(here, profile.column), "scrub")
        tile = replace(tile, about=_about(point, profile.column, columns))
        plots.append(tile if len(data.columns) > 1 else replace(tile, size="short"))
    reading = Stat("Prediction", amount(fitted, prediction[0]))
    if not data.is_forecast and nearness(data).is_far(here[None])[0]:
        note, reading = FAR, Stat("⚠ Far from the data", reading.value, FAR, "far")
    actual = Stat(f"Actual value in row {data.rows[point.place]}", amount(fitted, data.y[point.place]))
    frame = Frame(
        plots,
        stats=[*coverage_stats(fitted, level), *[actual] * (not point.moved)],
        formula=[reading, Stat(f"{level:.0%} interval", interval)],
        formula_place="side",
        headline=f"What {data.selection.target} would be{', as one input changes' * (len(plots) > 1)}.",
        hint=f"Drag in {'any' if len(plots) > 1 else 'the'} plot to move the point.",
        note=note,
        footnote=f"{point.detour} {sample_note(len(data.y)) * data.is_curve}".strip(),
        aside=promise(fitted, level),
    )
    return _with_pulls(frame, fitted, point, columns, places, terms, prediction[0]) if len(places) else frame


def _about(point: Point, column: int, shown: Sequence[int]) -> str:
    data = point.dataset
    held = ", ".join(f"{data.columns[k].name} {point.inputs.text(point.values, k)}" for k in shown if k != column)
    rest = ", …" * (len(shown) < len(data.columns))
    return f"{data.selection.target} as {data.columns[column].name} changes" + (f", at {held}{rest}" if held else "")


def _with_pulls(
    frame: Frame, fitted: Fitted, point: Point, columns: Sequence[int], places: Indices, terms: Floats, total: float
) -> Frame:
    data, target = fitted.dataset, fitted.dataset.selection.target

    def cells(values: Floats) -> list[str]:
        return [point.inputs.text(values, column) for column in columns]

    total = float(np.log(total) if fitted.scaling.log_target else total)
    *sizes, whole = adding_up(*np.abs(terms := np.append(terms, total - terms.sum())), total)
    arrows = [f"{'↑' if term > 0 else '↓'} {size}" for term, size in zip(terms, sizes, strict=True)]
    header = ["Row", f"Pull on log {target}" if fitted.scaling.log_target else "Pull", target]
    rows = [
        Row(
            [
                str(data.rows[place]),
                pull,
                amount(fitted, data.y[place]),
                *cells(data.X[place]),
            ],
            key=str(data.rows[place]),
            action="take",
            help="Click to start from this row.",
        )
        for place, pull in zip(places, arrows, strict=False)
    ]
    own = Row(["This point", whole, frame.formula[0].value, *cells(point.values)], selected=True)
    header += [data.columns[column].name for column in columns]
    table: list[Sequence[str] | Row] = [header, own, *rows, ["The rest, and b", arrows[-1], *[""] * (len(header) - 2)]]
    return replace(frame, table=table, table_place="why")


def _positions(inputs: Inputs, here: Floats, column: int, steps: int) -> Floats:
    if levels := inputs.dataset.columns[column].levels:
        return np.arange(len(levels), dtype=float)
    spaced = np.geomspace if inputs.is_log[column] else np.linspace
    return np.union1d(spaced(*inputs.ranges[column], steps), [inputs.position(here, column)])


def _span(inputs: Inputs, column: int) -> Range:
    low, high = inputs.ranges[column]
    if inputs.dataset.columns[column].levels:
        return low - 0.5, high + 0.5
    margin = (high / low) ** _MARGIN if inputs.is_log[column] else None
    return (low / margin, high * margin) if margin else padded([low, high], _MARGIN)


def _bulk(fitted: Fitted) -> Floats:
    """The ends of nearly all the rows' values: one wrong value must not flatten every plot."""
    some = spread_out(np.arange(len(fitted.predictions)), _BULK_ROWS)
    return np.quantile(np.append(fitted.dataset.y[some], fitted.predictions[some]), _BULK)


def _heights(y: Floats, prediction: float) -> Range:
    """The data's range, grown in large steps to hold the prediction, so that the axis stays still in a drag."""
    low, high = padded(y, 0.12)
    step, prediction = (high - low) / 2, float(np.clip(np.nan_to_num(prediction, nan=low), -LARGEST, LARGEST))
    below, above = (max(0.0, np.ceil(gap / step + 0.05)) for gap in (low - prediction, prediction - high))
    return low - below * step, high + above * step
