"""Rows that look wrong. A flexible fit passes through such a row, so each is judged by a fit that never saw it."""

from dataclasses import dataclass

import numpy as np
import scipy

from svr_core.analysis.out_of_fold import from_the_others
from svr_core.analysis.remembering import Remembered
from svr_core.analysis.spread import local_spread
from svr_core.common.arrays import Floats, Indices
from svr_core.common.errors import InputError
from svr_core.common.watch import Watch
from svr_core.experiment.dataset_fit import Fitted

_LEAST_USUAL = 0.75  # of the median spread: where the fit is nearly exact, a trifling miss is still trifling
_FALSE_ALARM = 0.01  # the chance that Gaussian noise alone makes any row stand out


@dataclass(frozen=True, eq=False)
class Suspects:
    """Every row that was checked, from the most suspect."""

    rows: Indices  # places in the data set
    expected: Floats  # what the other rows predict
    surprise: Floats  # its miss, over the median miss of rows like it

    @property
    def standing_out(self) -> int:
        """How many miss by more than noise would explain."""
        limit = scipy.special.ndtri(_FALSE_ALARM / 2 / len(self.rows)) / scipy.special.ndtri(0.25)
        return int((self.surprise > limit).sum())


@Remembered
def suspects(fitted: Fitted, watch: Watch) -> Suspects:
    errors = from_the_others(fitted, watch.progress, watch.stop)
    if not len(errors.rows):
        raise InputError("These settings give no finite prediction for unseen rows.")
    usual = local_spread(fitted, errors, watch)[1]
    scores = np.abs(errors.residuals) / np.maximum(usual, _LEAST_USUAL * np.median(usual))
    order = np.argsort(-scores, kind="stable")
    return Suspects(
        errors.rows[order], errors.predictions[order], scores[order] / (np.median(scores) or scores.mean() or 1)
    )
