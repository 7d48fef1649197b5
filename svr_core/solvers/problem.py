"""The dual problem that every solver takes."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from svr_core.common.arrays import Floats, Indices

GAP_LIMIT = 1e-3
GAP_AIM = 9e-5  # solvers go on to this where they can
_INSET_SHARE = 0.7  # tuned: of the gap that is aimed at
_SUM_ROUNDING, SCALING_ROUNDING = 1e-11, 1e-15  # derived: float64's, in a long sum and in a few products


@dataclass(frozen=True)
class Problem:
    """Minimise ½βᵀKβ − yᵀβ + εΣ|βᵢ|, with Σβᵢ = 0, lower ≤ β ≤ upper and Σ|βᵢ| ≤ budget.

    ε-SVR has no budget. ν-SVR has ε = 0 and the budget C·ν·n, whose multiplier is the tube's ε.
    y should have a spread of about 1.
    """

    y: Floats
    lower: Floats
    upper: Floats
    epsilon: float
    tolerance: float
    budget: float = math.inf
    convex: bool = True

    @property
    def has_budget(self) -> bool:
        return self.budget < math.inf

    @cached_property
    def penalty(self) -> float:
        """The widest bound: C, where the rows have no weights."""
        return float(max(self.upper.max(), -self.lower.min()))

    def sampled(self, rows: Indices) -> "Problem":
        """Much the same problem on some of the rows, each of which stands for several."""
        share = len(rows) / len(self.y)
        return replace(self, y=self.y[rows], lower=self.lower[rows] / share, upper=self.upper[rows] / share)

    def free_rows(self, beta: Floats) -> Indices:
        return np.flatnonzero((beta != 0) & (beta > self.lower) & (beta < self.upper))

    def dual(self, beta: Floats, residual: Floats) -> float:
        """The dual's value, which is all that the primal's will come down to."""
        return float(beta @ (self.y + residual) / 2 - self.epsilon * np.abs(beta).sum())

    def inset(self, beta: Floats, residual: Floats) -> float:
        """How far inside the tube the free rows may be aimed, without failing the certificate.

        A free row a hair outside adds C times that hair to the gap, and one inside only |β| times. So where
        C is far above β, aiming inside closes the gap at a much coarser violation.
        """
        free = float(np.abs(beta[self.free_rows(beta)]).sum())
        affordable = _INSET_SHARE * GAP_AIM * max(self.dual(beta, residual), 0.0) / free if free else 0.0
        return min(affordable, self.tolerance / 2, self.epsilon / 2)

    def spare(self, beta: Floats) -> float:
        """The unused budget; 0 where only rounding is left."""
        if not self.has_budget:
            return math.inf
        left = self.budget - float(np.abs(beta).sum())
        return left if left > _SUM_ROUNDING * self.budget else 0.0

    def feasible(self, beta: Floats) -> Floats:
        """β in its box, with its positive and negative parts scaled down as far as the constraints ask."""
        nudged = beta * (1 + SCALING_ROUNDING)  # a β scaled along with its bound must land on it
        beta = np.where(nudged >= self.upper, self.upper, np.where(nudged <= self.lower, self.lower, beta))
        totals = {1: float(np.maximum(beta, 0).sum()), -1: -float(np.minimum(beta, 0).sum())}
        allowed = min(*totals.values(), self.budget / 2)
        for sign, total in totals.items():
            if total > allowed * (1 + _SUM_ROUNDING / 10):
                beta[sign * beta > 0] *= allowed / total
        return beta
