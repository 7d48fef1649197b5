"""Permutation importance: how much the error on unseen rows grows when one column is shuffled."""

from dataclasses import dataclass

import numpy as np

from svr_core.analysis.folds import make_folds
from svr_core.analysis.out_of_fold import SAMPLE, refitted
from svr_core.analysis.remembering import Remembered
from svr_core.common.arrays import Floats, Indices, spread_out
from svr_core.common.watch import Progress, Watch
from svr_core.data.dataset import Dataset
from svr_core.experiment.dataset_fit import Fitted, Scaled

_STAGE = "Shuffling each input"
_FEWEST_HELD_OUT = 30  # rows: with fewer, the folds' rows are used
_FEWEST_ROWS, _MOST_ROWS = 200, 1000
_FEWEST_SHUFFLES, _MOST_SHUFFLES = 2, 20
_PREDICTIONS = 40_000  # in all, as far as those limits allow
# A wild miss is so many times a quantile of all the misses, and wider than nearly all the fit's predictions.
_WILD, _USUAL_MISS, _BULK = 10, 0.9, (0.005, 0.995)
_Judged = list[tuple[Scaled, Indices]]


@dataclass(frozen=True, eq=False)
class Importance:
    """Arrays have one value for each of the data set's columns, in the target's units."""

    rise: Floats  # of the RMSE
    standard_error: Floats  # from the choice of rows and of shuffles
    rows: int
    is_held_out: bool  # or else out-of-fold
    left_out: Indices  # places in the data set: rows that the fit misses by far

    @property
    def order(self) -> Indices:
        return np.argsort(-self.rise, kind="stable")


@Remembered
def importance(fitted: Fitted, watch: Watch) -> Importance:
    data = fitted.dataset
    wanted = int(np.clip(_PREDICTIONS // (_FEWEST_SHUFFLES * len(data.columns)), _FEWEST_ROWS, _MOST_ROWS))
    held_out = np.flatnonzero(data.held_out & np.isfinite(fitted.predictions))
    is_held_out = len(held_out) >= _FEWEST_HELD_OUT
    judged: _Judged = [(fitted, spread_out(held_out, wanted))]
    if not is_held_out:
        folds = make_folds(data, SAMPLE)
        folds = folds[: -(-wanted // len(folds[0].test))]
        judged = [
            (refitted(fitted, fold, watch, "Fitting without some rows", k, len(folds)), spread_out(fold.test, wanted))
            for k, fold in enumerate(folds)
        ]
    judged, left_out = _without_wild_misses(fitted, judged, watch)
    rows = np.concatenate([own for _, own in judged])
    shuffles = int(np.clip(_PREDICTIONS // (len(rows) * len(data.columns)), _FEWEST_SHUFFLES, _MOST_SHUFFLES))
    random = np.random.RandomState(0)
    donors = np.array([random.permutation(rows) for _ in range(shuffles)])
    before = _squared_errors(data, judged, rows[None], slice(0), watch)
    results = []
    for place, span in enumerate(data.spans):
        if watch.progress is not None:
            watch.progress(Progress(_STAGE, place / len(data.columns)))
        after = _squared_errors(data, judged, donors, span, watch)
        shares = _shares_of_rmse(after) - _shares_of_rmse(before)
        results.append((np.sqrt(after.mean()) - np.sqrt(before.mean()), shares.std() / np.sqrt(max(len(rows) - 1, 1))))
    rise, standard_error = np.nan_to_num(results).T
    return Importance(rise, standard_error, len(rows), is_held_out, left_out)


def _without_wild_misses(fitted: Fitted, judged: _Judged, watch: Watch) -> tuple[_Judged, Indices]:
    """Squared, one slip of a decimal point would outweigh all the other rows, and set the bars by chance."""
    data, rows = fitted.dataset, np.concatenate([own for _, own in judged])
    predictions = np.concatenate([model.predict(data.X[own], watch.stop) for model, own in judged])
    misses = np.abs(data.y[rows] - predictions)
    wild = rows[misses > max(_WILD * np.quantile(misses, _USUAL_MISS), np.ptp(np.quantile(fitted.predictions, _BULK)))]
    kept = [(model, own[~np.isin(own, wild)]) for model, own in judged]
    return [(model, own) for model, own in kept if len(own)], wild


def _squared_errors(data: Dataset, judged: _Judged, donors: Indices, span: slice, watch: Watch) -> Floats:
    """For each judged row, the mean over the shuffles, in each of which `span` comes from a donor row."""
    squares, start = [], 0
    for model, rows in judged:
        X = np.tile(data.X[rows], (len(donors), 1))
        X[:, span] = data.X[donors[:, start : start + len(rows)].ravel(), span]
        errors = model.predict(X, watch.stop).reshape(len(donors), -1) - data.y[rows]
        squares.append((errors**2).mean(axis=0))
        start += len(rows)
    return np.concatenate(squares)


def _shares_of_rmse(squares: Floats) -> Floats:
    """Each row's effect on the RMSE, to first order."""
    return squares / (2 * np.sqrt(squares.mean()) or 1.0)
