"""What every route starts from, and what it gives."""

import math
from dataclasses import dataclass
from typing import Protocol

from svr_core.common.arrays import Floats
from svr_core.solvers.certificate import Certificate
from svr_core.solvers.problem import GAP_LIMIT, Problem


class Shortcut(Protocol):
    def __call__(self, X: Floats) -> tuple[Floats, Floats]:
        """Σβ·K at each row without that long sum, and a bound on each value's error."""


@dataclass(frozen=True)
class Guess:
    """A nearby solution. β is feasible; `function` is the β whose curve Newton starts on."""

    beta: Floats
    function: Floats
    intercept: float
    epsilon: float
    weights: Floats | None = None  # the same curve, where the factor has not changed
    residual: Floats | None = None  # y − Kβ, where that is already known
    sums: Floats | None = None  # the same curve's Σβ·K at each row, under the kernel that it was fitted with


@dataclass(frozen=True)
class Solution:
    beta: Floats
    residual: Floats  # y − Kβ, without b
    certificate: Certificate
    route: str
    steps: int
    weights: Floats | None = None  # w, in the coordinates of the space that Newton worked in
    shortcut: Shortcut | None = None


def best_of(problem: Problem, *solutions: Solution | None) -> Solution:
    """The first of those that come nearest to their certificate."""

    def shortfall(solution: Solution) -> tuple[bool, bool, float]:
        found = solution.certificate
        distance = max(found.violation / problem.tolerance, found.gap / GAP_LIMIT if problem.convex else 0)
        return not found.holds, not found.settled, distance if math.isfinite(distance + found.primal) else math.inf

    return min(filter(None, solutions), key=shortfall)
