"""What one fit passes to the next: its answer as a guess, and its factor and cache.

Those two are large, so they are kept beside the model for as long as it lives, and are no part of it.
"""

from weakref import WeakKeyDictionary

import numpy as np

from svr_core.common.coded import Matrix, are_equal
from svr_core.kernels import Kernel
from svr_core.models.svr_result import Model, Units
from svr_core.solvers.problem import SCALING_ROUNDING, Problem
from svr_core.solvers.solution import Guess
from svr_core.solvers.workspace import Workspace

WORKSPACES: WeakKeyDictionary[Model, Workspace] = WeakKeyDictionary()


def resume(
    problem: Problem, units: Units, kernel: Kernel, X: Matrix, start: Model | None
) -> tuple[Workspace, Guess | None]:
    kept = WORKSPACES.get(start) if start and start.kernel == kernel and are_equal(start.X, X) else None
    workspace = kept or Workspace.of(kernel, X)
    # Without convexity, a start would steer which stationary point is found.
    if not (start and problem.convex and start.X.shape == X.shape and start.converged and start.beta.any()):
        return workspace, None
    old, earlier, ratio = start.beta / units.scale, start.solution, start.units.scale / units.scale
    # Rows that were at the bound mostly stay at it when C changes.
    largest = float(np.abs(old).max())
    bounded = largest == start.C * start.weights.max() / units.scale or largest > problem.penalty
    growth = problem.penalty / largest if bounded else 1.0
    beta = problem.feasible(grown := old * growth)
    intercept = (start.units.centre - units.centre) / units.scale + earlier.certificate.intercept * ratio
    weights = earlier.weights * ratio if kept and earlier.weights is not None else None
    residual, sums = None, ((start.y - start.units.centre) / start.units.scale - earlier.residual) * ratio
    if kept and earlier.route == "SMO" and (np.abs(beta - grown) <= SCALING_ROUNDING * np.abs(grown)).all():
        residual = problem.y - sums * growth
    return workspace, Guess(beta, old, intercept, start.epsilon / units.scale, weights, residual, sums)
