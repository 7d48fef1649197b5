"""Which inputs matter and which rows look wrong, as frames that the page and the report both show."""

from collections.abc import Sequence

import numpy as np

from svr_core.analysis.importance import Importance
from svr_core.analysis.out_of_fold import SAMPLE
from svr_core.analysis.suspects import Suspects
from svr_core.experiment.dataset_fit import Fitted, Stop
from svr_ui.figures.curve import MOST_CURVE_POINTS, aliasing_note, cycles_in
from svr_ui.figures.explaining import importance_figure, sample_note, suspects_figure
from svr_ui.figures.style import padded
from svr_ui.live.frame import Frame, Plot, Row
from svr_ui.text import number
from svr_ui.views.explain.point import Inputs
from svr_ui.views.intervals import amount

LISTED = 10  # suspect rows


def importance_frame(fitted: Fitted, found: Importance, columns: Sequence[int]) -> Frame:
    data, first = fitted.dataset, found.order[0]
    is_clear = found.rise[first] > 2 * found.standard_error[first]
    which = "held-out rows" if found.is_held_out else "rows, each predicted by a fit that had not seen it"
    is_sample = found.is_held_out and found.rows + len(found.left_out) < int(data.held_out.sum())
    wild = f"{len(found.left_out)} rows" if len(found.left_out) != 1 else f"row {data.rows[found.left_out[0]]}"
    return Frame(
        [Plot("main", importance_figure(data, found, np.array(columns)))],
        headline=f"The fit leans most on {data.columns[first].name}." if is_clear else "No input clearly matters.",
        footnote=f"Without {wild}, which the fit misses by far. See Suspect rows." if len(found.left_out) else "",
        aside_place="stats",
        aside=(
            f"A bar is how much the error grows when that input is shuffled among {'a sample of ' * is_sample}"
            f"{found.rows:,} {which}. It shows what the fit uses, not what causes what, and inputs that move together "
            "can share or swell their bars."
        ),
    )


def suspects_frame(fitted: Fitted, found: Suspects, chosen: int | None = None, stop: Stop = None) -> Frame:
    """`chosen` is a rank among the suspects."""
    data, count = fitted.dataset, found.standing_out
    listed = min(LISTED, len(found.rows))
    ranks = [*range(listed), *([chosen] if chosen is not None and chosen >= listed else [])]
    rows = [
        Row(
            [
                str(row),
                amount(fitted, data.y[place]),
                amount(fitted, found.expected[rank]),
                f"{number(found.surprise[rank], 2)}×",
            ],
            key=str(row),
            action="choose",
            selected=rank == chosen,
            button=("Leave out", "leave_out"),
        )
        for rank, place, row in zip(ranks, found.rows[ranks], data.rows[found.rows[ranks]], strict=True)
    ]
    cycles = cycles_in(fitted, padded(data.X[:, 0], 0)) if data.is_curve else 0
    aliasing = aliasing_note(cycles, MOST_CURVE_POINTS, "Explore can zoom in.")
    verdict = {0: "No row misses", 1: "One row misses"}.get(count, f"{count:,} rows miss")
    sampled = f" Beyond a sample of {SAMPLE:,}, the fit in use predicts them." * (len(data.training) > SAMPLE)
    unchecked = f" {len(found.rows):,} of the {len(data.y):,} rows were checked." * (len(found.rows) < len(data.y))
    return Frame(
        [Plot("main", suspects_figure(fitted, found, listed, chosen, stop), tool="pick")],
        table=[["Row", "Actual", "Expected", "Miss", ""], *rows],
        table_place="numbers",
        headline=f"{verdict} by more than ordinary noise would.",
        footnote=f"{sample_note(len(found.rows))} {aliasing}".strip(),
        aside_place="stats",
        aside=(
            "Each row is predicted by a fit that has not seen it, and its miss is given as a multiple of the usual one "
            f"for rows like it.{sampled} Check a row before you leave it out: rare is not wrong.{unchecked}"
        ),
    )


def row_in_words(inputs: Inputs, place: int, most: int) -> str:
    data = inputs.dataset
    values = [f"{column.name} {inputs.text(data.X[place], k)}" for k, column in enumerate(data.columns[:most])]
    return f"Row {data.rows[place]}: {' · '.join(values)}{' …' * (len(data.columns) > most)}"
