"""Conformal prediction intervals, from out-of-fold residuals divided by their usual size at each place."""

import math
from dataclasses import dataclass, field

import numpy as np

from svr_core.analysis.out_of_fold import SAMPLE, out_of_fold
from svr_core.analysis.remembering import Remembered
from svr_core.analysis.spread import LocalSpread, SpreadAhead, local_spread, spread_ahead
from svr_core.common.arrays import Floats, checked_number, spread_out
from svr_core.common.coded import Matrix
from svr_core.common.errors import InputError
from svr_core.common.watch import Watch
from svr_core.data.scaling import Scaling
from svr_core.experiment.dataset_fit import Fitted

LEVEL = 0.9
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Intervals:
    scaling: Scaling
    spread: LocalSpread | SpreadAhead
    scores: Floats  # |residual| / spread, rising
    rows: int  # behind the scores; a series scores each several times
    held_out_scores: Floats  # which only test the intervals
    forecasts: tuple[Floats, ...]  # in a series, the scores of each earlier forecast
    _by_level: dict[float, float] = field(default_factory=dict, init=False, repr=False)  # each frame asks again

    def around(self, X: Matrix, predictions: Floats, level: float = LEVEL) -> tuple[Floats, Floats]:
        """The low and high ends, for the fit's predictions at X."""
        half = self.score(level) * self.spread.at(X, predictions)
        return self.scaling.shifted(predictions, -half), self.scaling.shifted(predictions, half)

    def score(self, level: float) -> float:
        if not 0 < checked_number("level", level) < 1:
            raise InputError(f"level must lie between 0 and 1, such as 0.9, not {level:g}.")
        if self.rows < (needed := math.ceil(level / (1 - level) - _ROUNDING)):
            raise InputError(
                f"A {level * 100:g}% interval needs errors on {needed:,} rows, and there are {self.rows:,}."
            )
        if level not in self._by_level:
            self._by_level[level] = self._quantile(level)
        return self._by_level[level]

    def _quantile(self, level: float) -> float:
        score = self.scores[max(1, math.ceil((len(self.scores) + 1) * level - _ROUNDING)) - 1]
        if self.forecasts:  # the errors of one forecast go together, so most forecasts must reach the level each
            score = max(score, np.quantile([np.quantile(each, level) for each in self.forecasts], level))
        return float(score)


@Remembered
def intervals(fitted: Fitted, watch: Watch) -> Intervals:
    """Held-out rows play no part, so they can test the result."""
    errors = out_of_fold(fitted, watch.progress, watch.stop)
    if not len(errors.rows):
        raise InputError("These settings give no finite prediction for unseen rows.")
    spread, usual = spread_ahead(fitted, errors) if fitted.dataset.is_forecast else local_spread(fitted, errors, watch)
    scores = np.abs(errors.residuals) / usual
    forecasts = tuple(
        scores[errors.origins == each] for each in np.unique(errors.origins) if fitted.dataset.is_forecast
    )
    data, scaling = fitted.dataset, fitted.scaling
    rows = spread_out(data.testing, SAMPLE)
    misses = np.abs(scaling.target(data.y[rows]) - scaling.target(fitted.predictions[rows]))
    held_out_scores = misses / spread.at(data.X[rows], fitted.predictions[rows])
    return Intervals(scaling, spread, np.sort(scores), len(np.unique(errors.rows)), held_out_scores, forecasts)


def held_out_inside(fitted: Fitted, level: float = LEVEL) -> tuple[int, int]:
    """How many held-out rows lie inside their intervals, and of how many. On large data they are a sample."""
    known = intervals(fitted)
    return int((known.held_out_scores <= known.score(level)).sum()), len(known.held_out_scores)
