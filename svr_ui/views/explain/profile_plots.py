"""The plots through one point, each along one input."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from svr_core.analysis.intervals import Intervals
from svr_core.analysis.profiles import Profile, profiles
from svr_core.common.arrays import LARGEST, Floats, Indices, spread_out
from svr_core.experiment.dataset_fit import Fitted, Stop
from svr_ui.figures.curve import (
    CURVE_POINTS,
    MANY_CYCLES,
    MOST_CURVE_POINTS,
    Window,
    aliasing_note,
    cycles_in,
    steps_for,
)
from svr_ui.figures.explaining import Ends, profile_figure
from svr_ui.figures.style import Figure, Range, padded
from svr_ui.live.frame import Plot
from svr_ui.views.explain.point import Inputs, Point

FINE = 100  # steps along each input
_COARSEST = 16
_DRAG_WORK = 4e7  # for each frame of a drag, in kernel values × the cost of each
_MARGIN = 0.03  # of an input's range
_BULK, _BULK_ROWS = (0.015, 0.985), 2000
_CLOSE_CYCLES, _CLOSE_STEPS = 8, 240  # in the close-up of a long series
_curves: WeakKeyDictionary[Fitted, dict[tuple[Range, int], Profile]] = WeakKeyDictionary()


def steps_while_dragging(fitted: Fitted, plots: int) -> int:
    cost = plots * max(fitted.support_count, 1) * (fitted.dataset.X.shape[1] + 10)
    return FINE if fitted.dataset.is_curve else int(np.clip(_DRAG_WORK / cost, _COARSEST, FINE))


@dataclass(frozen=True)
class ProfilePlots:
    fitted: Fitted
    point: Point
    prediction: float
    known: Intervals | None
    level: float
    pulling: Indices  # the support vectors to mark
    stop: Stop = None

    def along(self, columns: Sequence[int], steps: int) -> list[Plot]:
        data, inputs, here = self.fitted.dataset, self.point.inputs, self.point.values
        heights = _heights(_without_wild_ends(data.y) if data.is_curve else _bulk(self.fitted), self.prediction)
        windows = {k: Window(_span(inputs, k), heights) for k in columns}
        fewest = CURVE_POINTS if data.is_curve else steps
        counts = {k: steps_for(self.fitted, windows[k], fewest, data.spans[k].start) for k in columns}
        if data.is_curve and not inputs.is_log[0]:
            lines = [self._curve(inputs.ranges[0], counts[0])]
        else:
            lines = profiles(self.fitted, here, {k: _positions(inputs, here, k, counts[k]) for k in columns}, self.stop)
        return [
            Plot(
                f"along{k}",
                self._figure(line, self._ends(line), windows[k]),
                "tile" if len(data.columns) > 1 else "short",
                data.columns[k].name,
                inputs.text(here, k),
                "scrub",
                about=_about(self.point, k, columns),
            )
            for k, line in zip(columns, lines, strict=True)
        ]

    def close_up(self) -> Plot | None:
        """For a series of so many cycles that the interval is too fine to read."""
        if not self.fitted.dataset.is_curve or (cycles := self._cycles(0)) <= MANY_CYCLES:
            return None
        near = _stretch_around(self.point.values[0], self.point.inputs.ranges[0], _CLOSE_CYCLES / cycles)
        line = self._curve(near, _CLOSE_STEPS)
        ends = self._ends(line)
        heights = np.clip(np.nan_to_num([line.predictions, *(ends or ())], nan=self.prediction), -LARGEST, LARGEST)
        window = Window(padded(near, _MARGIN), padded(heights.ravel(), 0.25))
        return Plot("close", self._figure(line, ends, window), "detail", "Around the point")

    def aliasing(self, columns: Sequence[int]) -> str:
        return aliasing_note(max(map(self._cycles, columns)), MOST_CURVE_POINTS, "").strip()

    def _curve(self, span: Range, steps: int) -> Profile:
        """With one input, the point only moves along a line that stays, so that is worked out once."""
        known, here = _curves.setdefault(self.fitted, {}), self.point.values
        if (span, steps) not in known:
            known[span, steps] = profiles(self.fitted, here, {0: np.linspace(*span, steps)}, self.stop)[0]
        line = known[span, steps]
        at = min(int(np.searchsorted(line.positions, here[0])), steps - 1)
        positions, is_near = np.insert(line.positions, at, here[0]), np.insert(line.is_near, at, line.is_near[at])
        predictions = np.insert(line.predictions, at, self.prediction)
        return replace(line, positions=positions, X=positions[:, None], predictions=predictions, is_near=is_near)

    def _cycles(self, column: int) -> float:
        return cycles_in(self.fitted, self.point.inputs.ranges[column], self.fitted.dataset.spans[column].start)

    def _ends(self, line: Profile) -> Ends | None:
        return self.known.around(line.X, line.predictions, self.level) if self.known else None

    def _figure(self, line: Profile, ends: Ends | None, window: Window) -> Figure:
        data, inputs = self.fitted.dataset, self.point.inputs
        marker = inputs.position(self.point.values, line.column), self.prediction
        return profile_figure(data, line, marker, window, ends, self.level, self.pulling, inputs.is_log[line.column])


def _about(point: Point, column: int, shown: Sequence[int]) -> str:
    data = point.dataset
    held = ", ".join(f"{data.columns[k].name} {point.inputs.text(point.values, k)}" for k in shown if k != column)
    rest = ", …" * (len(shown) < len(data.columns))
    return f"{data.selection.target} as {data.columns[column].name} changes" + (f", at {held}{rest}" if held else "")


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


def _stretch_around(position: float, whole: Range, share: float) -> Range:
    """It moves by half its width at a time, as new axes in each frame would slow a drag."""
    width = (whole[1] - whole[0]) * share
    start = min(whole[0] + max(round(2 * (position - whole[0]) / width) - 1, 0) * width / 2, whole[1] - width)
    return start, start + width


def _without_wild_ends(y: Floats) -> Floats:
    """y's least and greatest, no farther from its bulk than that is wide."""
    low, high = np.quantile(y[spread_out(np.arange(len(y)), _BULK_ROWS)], _BULK)
    ends = np.array([y.min(), y.max()])
    return np.clip(ends, 2 * low - high, 2 * high - low) if high > low else ends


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
