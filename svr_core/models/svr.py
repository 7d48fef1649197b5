"""`fit`: check the input, pose the dual problem, and return the model."""

import math
import time
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from svr_core.common.arrays import Floats, checked_features, checked_number, checked_target, checked_weights
from svr_core.common.coded import Coded
from svr_core.common.errors import InputError
from svr_core.common.watch import Progress, Watch
from svr_core.kernels import RBF, Kernel
from svr_core.kernels.base import KernelFunction, as_kernel
from svr_core.models import warm_start
from svr_core.models.feature_names import column_names
from svr_core.models.svr_result import Model, Units
from svr_core.solvers import costs, routes
from svr_core.solvers.problem import Problem
from svr_core.solvers.workspace import Workspace

_SAMPLE_ROWS = 1000
_USUAL_SUPPORT = 0.7  # the share of the rows


def fit(
    X: ArrayLike,
    y: ArrayLike,
    *,
    kernel: Kernel | KernelFunction | None = None,
    C: float = 1.0,
    epsilon: float | None = None,
    nu: float | None = None,
    weights: ArrayLike | None = None,
    tol: float = 1e-3,
    start: Model | None = None,
    progress: Callable[[Progress], object] | None = None,
    stop: Callable[[], bool] | None = None,
    effort: float = 1.0,
) -> Model:
    """Fit ε-SVR, or ν-SVR if `nu` is given. Nothing is scaled.

    `kernel` is RBF() and `epsilon` 0.1 unless given. `weights` makes row i's bound C·wᵢ. `tol` is the largest
    KKT violation allowed, as a share of y's spread. `start` is an earlier model to begin from. `progress` is called
    now and then, and so is `stop`, which ends the fit with `Stopped` by returning true. `effort` scales the bound
    on the work, past which the model comes back with `converged` false.
    """
    began = time.perf_counter()
    names, X = column_names(X), X if isinstance(X, Coded) else checked_features(X)
    if len(X) == 0:
        raise InputError("X has no rows: there is nothing to fit.")
    y = checked_target(y, len(X))
    weights = np.ones(len(y)) if weights is None else checked_weights(weights, len(y))
    kernel = RBF() if kernel is None else as_kernel(kernel).tried_on(X)
    if start is not None and not isinstance(start, Model):
        raise InputError(f"start must be a model that fit returned, not {type(start).__name__}.")
    C, tol = checked_number("C", C, above=0), checked_number("tol", tol, above=0)
    epsilon, nu = _checked_tube(epsilon, nu)
    watch = Watch(progress, stop, checked_number("effort", effort, above=0) * costs.work_limit(*X.shape))
    watch.spend(0)

    middle, spread = centre_and_spread(y[weights > 0])
    units = Units(middle, 2.0 ** round(math.log2(spread)))  # a power of two rescales without rounding
    if not 1e-150 < C * weights.max() / units.scale < 1e150:
        raise InputError(f"C = {C:g} is out of all proportion to y, whose spread is {spread:g}. Rescale y.")
    bound = C * weights / units.scale
    problem = Problem(
        y=(y - middle) / units.scale,
        lower=-bound,
        upper=bound,
        epsilon=epsilon / units.scale,
        tolerance=tol * spread / units.scale,
        budget=math.inf if nu is None else C / units.scale * nu * float(weights.sum()),
        convex=kernel.has_norm,
    )
    workspace, guess = warm_start.resume(problem, units, kernel, X, start)
    with np.errstate(all="ignore"):  # an overflow fails the certificate, which is how it is reported
        solution, workspace = routes.solve(problem, workspace, watch, guess)
    if progress is not None:
        progress(Progress("Done", 1.0))
    seconds = time.perf_counter() - began
    model = Model(X, y, weights, kernel, C, nu, tol * spread, seconds, workspace.rows.form, solution, units, names)
    warm_start.WORKSPACES[model] = workspace
    return model


def expected_seconds(rows: int, features: int, kernel: Kernel, C: float = 1.0) -> float:
    """Roughly how long a fit takes on standardised data: enough to tell seconds from minutes."""
    sample = np.random.default_rng(0).normal(size=(min(rows, _SAMPLE_ROWS), features))
    return routes.expected_work(Workspace.of(kernel, sample), rows, _USUAL_SUPPORT * rows, C) / 1e9


def centre_and_spread(y: Floats) -> tuple[float, float]:
    """y's median, and the smaller non-zero of its standard deviation and 1.48 × its median absolute deviation.

    One outlier cannot inflate that spread. A constant y has a spread of 1.
    """
    middle = _median(y)
    offsets = y - middle
    sizes = np.abs(offsets)
    robust = 1.48 * _median(sizes)
    reach = float(sizes.max()) or 1.0  # keeps the squares of tiny values from vanishing
    offsets = (offsets - offsets.sum() / len(y)) / reach
    deviation = reach * math.sqrt(float((offsets * offsets).sum()) / len(y))
    return middle, min((size for size in (deviation, robust) if size > 0), default=1.0)


def _median(values: Floats) -> float:
    half = len(values) // 2
    parted = np.partition(values, half)  # a tenth of np.median's overhead, which small fits would feel
    return float(parted[half] + parted[: len(values) - half].max()) / 2


def _checked_tube(epsilon: float | None, nu: float | None) -> tuple[float, float | None]:
    if nu is None:
        epsilon = checked_number("epsilon", 0.1 if epsilon is None else epsilon)
        if epsilon < 0:
            raise InputError(f"epsilon must be 0 or more, not {epsilon:g}.")
        return epsilon, None
    if epsilon is not None:
        raise InputError("Give epsilon or nu, not both: with nu, the solver finds epsilon.")
    if (nu := checked_number("nu", nu, above=0)) > 1:
        raise InputError(f"nu must be at most 1, not {nu:g}.")
    return 0.0, nu
