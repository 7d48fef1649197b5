"""A fitted model: its coefficients, its tube, how each point stands, and its predictions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from svr_core.common.arrays import ROUNDOFF, Floats, Indices, checked_features
from svr_core.common.coded import Matrix
from svr_core.common.errors import InputError
from svr_core.common.watch import Watch
from svr_core.kernels import Kernel, Linear
from svr_core.kernels.forms import Form
from svr_core.models.feature_names import Names, matched
from svr_core.models.regression import Tube
from svr_core.solvers.rows import ComputedRows
from svr_core.solvers.solution import Solution

_BATCH = 20_000  # support vectors at a time
_SUM_NOISE = 64 * ROUNDOFF  # a shortcut this close is as good as the long sum


class Role(IntEnum):
    INSIDE = 0  # β = 0
    FREE = 1  # 0 < |β| < C, on the tube's edge
    BOUNDED = 2  # |β| = C


@dataclass(frozen=True)
class Units:
    """The solvers see (y − centre) / scale."""

    centre: float
    scale: float


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What `fit` returns. Every number is in the units of the X and y that it was given."""

    X: Matrix
    y: Floats
    weights: Floats
    kernel: Kernel
    C: float
    nu: float | None
    tolerance: float
    seconds: float
    form: Form
    solution: Solution
    units: Units
    feature_names: Names = None

    def __repr__(self) -> str:
        return (
            f"Model({self.kernel}, C={self.C:g}, epsilon={self.epsilon:g}, "
            f"{len(self.support)} of {len(self.y)} rows are support vectors, converged={self.converged})"
        )

    @cached_property
    def beta(self) -> Floats:
        """λ − λ′ for each row; exactly 0 where the row is no support vector."""
        return self.solution.beta * self.units.scale

    @cached_property
    def support(self) -> Indices:
        return np.flatnonzero(self.solution.beta)

    @cached_property
    def roles(self) -> NDArray[np.int8]:
        return (self.beta != 0) * (np.int8(1) + (np.abs(self.beta) == self.C * self.weights))

    @cached_property
    def w(self) -> Floats | None:
        """The slopes, for the linear kernel; otherwise None."""
        if type(self.kernel) is not Linear:
            return None
        if self.solution.weights is not None and self.solution.shortcut is None:  # Newton worked on X's own features
            return self.solution.weights * self.units.scale
        parts = ((rows.points[: self.X.shape[1]] * beta).sum(axis=1) for rows, beta in self._support_batches())
        return sum(parts, np.zeros(self.X.shape[1]))

    @property
    def intercept(self) -> float:
        return self._centred_intercept if self.w is None else float(self.predict(np.zeros((1, len(self.w))))[0])

    @property
    def epsilon(self) -> float:
        return self.solution.certificate.epsilon * self.units.scale

    @cached_property
    def residuals(self) -> Floats:
        """y − f(x) for each row."""
        return (self.solution.residual - self.solution.certificate.intercept) * self.units.scale

    @cached_property
    def slack_above(self) -> Floats:
        """ξ."""
        return np.maximum(self.residuals - self.epsilon, 0)

    @cached_property
    def slack_below(self) -> Floats:
        """ξ′."""
        return np.maximum(-self.residuals - self.epsilon, 0)

    @cached_property
    def tube(self) -> Tube:
        return Tube(self.epsilon, self.beta, self.roles, self.slack_above - self.slack_below, self.tolerance)

    @property
    def total_slack(self) -> float:
        return float((self.weights * (self.slack_above + self.slack_below)).sum())

    @property
    def norm_squared(self) -> float:
        """‖w‖² = βᵀKβ. It is no norm unless `kernel.has_norm`."""
        return self.solution.certificate.norm_squared * self.units.scale**2

    @property
    def primal(self) -> float:
        return self.solution.certificate.primal * self.units.scale**2

    @property
    def dual(self) -> float:
        return self.solution.certificate.dual * self.units.scale**2

    @property
    def gap(self) -> float:
        """(primal − dual) / primal."""
        return self.solution.certificate.gap

    @property
    def violation(self) -> float:
        """The largest KKT violation."""
        return self.solution.certificate.violation * self.units.scale

    @property
    def rounding(self) -> float:
        """How far float64 may be out in Σβ·K. No fit converges where this passes `tolerance`."""
        return self.solution.certificate.rounding * self.units.scale

    @property
    def converged(self) -> bool:
        return self.solution.certificate.holds

    @property
    def route(self) -> str:
        """ "SMO" or "Newton"."""
        return self.solution.route

    @property
    def steps(self) -> int:
        return self.solution.steps

    def predict(self, X: ArrayLike, *, max_error: float = 0.0, stop: Callable[[], bool] | None = None) -> Floats:
        """f(x) = Σβ·K + b for each row of X.

        With a `max_error`, rows for which a low-rank factor is provably that close skip the long sum.
        """
        X = checked_features(matched(X, self.feature_names))
        if X.shape[1] != self.X.shape[1]:
            raise InputError(f"The model was fitted on {self.X.shape[1]} features, but X has {X.shape[1]}.")
        points, shortcut = self.form.points(X), self.solution.shortcut
        if self.w is not None:
            return np.einsum("k,kj->j", self.w, points[: len(self.w)]) + self._centred_intercept
        sums: Floats = np.zeros(len(X))
        pending, watch = np.arange(len(X)), Watch(stop=stop)
        if shortcut is not None and len(X) and (max_error > 0 or self.rounding > self.tolerance):
            with np.errstate(all="ignore"):
                sums, error = (part * self.units.scale for part in shortcut(X))
                if len(pending := np.flatnonzero(~(error <= max_error))):
                    noise = _SUM_NOISE * self._reach * self.form.magnitudes(points)
                    pending = pending[~(error <= noise)[pending]]
            points, sums[pending] = points.take(pending, axis=1), 0
        for rows, beta in self._support_batches() if len(pending) else ():
            sums[pending] += rows.combine_at(points, np.arange(len(beta)), beta, watch)
        return sums + self._centred_intercept

    def _support_batches(self) -> Iterator[tuple[ComputedRows, Floats]]:
        for first in range(0, len(self.support), _BATCH):
            some = self.support[first : first + _BATCH]
            yield ComputedRows(self.form, self.form.points(self.X[some])), self.beta[some]

    @cached_property
    def _reach(self) -> float:
        """Σ|β|·√K(x, x), which sets the rounding of Σβ·K."""
        return sum(float((rows.magnitudes * np.abs(beta)).sum()) for rows, beta in self._support_batches())

    @property
    def _centred_intercept(self) -> float:
        return self.solution.certificate.intercept * self.units.scale + self.units.centre
