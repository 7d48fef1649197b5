"""One prediction: a plot along each input, its interval, and the support vectors that pull hardest on it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svr_core import InputError
from svr_core.analysis.intervals import Intervals
from svr_core.analysis.nearness import nearness
from svr_core.analysis.profiles import pulls
from svr_core.common.arrays import Floats, Indices
from svr_core.experiment.dataset_fit import Fitted, Stop
from svr_ui.figures.explaining import sample_note
from svr_ui.live.frame import Frame, Row, Stat
from svr_ui.text import adding_up
from svr_ui.views.explain.point import Point
from svr_ui.views.explain.profile_plots import FINE, ProfilePlots
from svr_ui.views.intervals import amount, coverage_stats, promise

_PULLING = 5  # support vectors that are listed
PULLS = (
    "Each support vector pulls by its β·K, and the pulls add up to the prediction, so large ones cancel. "
    "These pull hardest."
)
FAR = "This point is far from all training rows, so neither the prediction nor its interval can be trusted."


def profiler_frame(
    fitted: Fitted,
    point: Point,
    columns: Sequence[int],
    known: Intervals | None,
    level: float,
    steps: int = FINE,
    stop: Stop = None,
) -> Frame:
    data, here = fitted.dataset, point.values
    prediction = fitted.predict(here[None])
    interval, note = "…", ""
    if known is not None:
        try:
            interval = " to ".join(amount(fitted, end[0]) for end in known.around(here[None], prediction, level))
        except InputError as error:
            interval, note, known = "–", str(error), None
    places, terms = pulls(fitted, here, _PULLING)
    drawing = ProfilePlots(fitted, point, float(prediction[0]), known, level, places, stop)
    plots, close_up = drawing.along(columns, steps), drawing.close_up()
    if close_up:
        plots = [replace(plots[0], size="main"), close_up]
    notes = [point.detour, sample_note(len(data.y)) * data.is_curve, drawing.aliasing(columns)]
    reading = Stat("Prediction", amount(fitted, prediction[0]))
    if not data.is_forecast and nearness(data).is_far(here[None])[0]:
        note, reading = FAR, Stat("⚠ Far from the data", reading.value, FAR, "far")
    actual = Stat(f"Actual value in row {data.rows[point.place]}", amount(fitted, data.y[point.place]))
    frame = Frame(
        plots,
        stats=[*coverage_stats(fitted, level), *[actual] * (not point.moved)],
        formula=[reading, Stat(f"{level:.0%} interval", interval)],
        formula_place="side",
        headline=f"What {data.selection.target} would be{', as one input changes' * (len(columns) > 1)}.",
        hint=f"Drag in {'the first' if close_up else 'any' if len(plots) > 1 else 'the'} plot to move the point.",
        note=note,
        footnote=" ".join(filter(None, notes)),
        aside=promise(fitted, level),
    )
    return _with_pulls(frame, fitted, point, columns, places, terms, prediction[0]) if len(places) else frame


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
