"""Understanding 2: the balls ‖w‖ ≤ A as nested classes, and weight decay."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from svr_core.common.arrays import Floats
from svr_core.common.parameters import PENALTY
from svr_core.data.dataset import Dataset
from svr_core.experiment.dataset_fit import Fitted, Stop, fit_dataset
from svr_core.experiment.settings import Settings
from svr_core.kernels import Kernel


def capacity(kernel: Kernel, X: Floats, radius: float) -> float:
    """A·√(tr K)/n, which bounds the empirical Rademacher complexity of the ball ‖w‖ ≤ A (without b)."""
    return radius * float(np.sqrt(np.trace(kernel(X, X)))) / len(X)


def best_in_ball(dataset: Dataset, settings: Settings, radius: float, stop: Stop = None) -> Fitted:
    """The least slack with ‖w‖ ≤ radius. ‖w‖ never falls as C rises, so this is SVR at some C."""
    latest: Fitted | None = None

    def at(log_C: float) -> Fitted:
        nonlocal latest
        latest = fit_dataset(dataset, replace(settings, C=10**log_C), latest, stop=stop)
        return latest

    def excess(log_C: float) -> float:
        return float(np.log(max(at(log_C).svr.norm_squared, 1e-300) / radius**2))

    low, high = 0.0, 0.0
    while low > -9 and excess(low) > 0:
        low, high = low - 0.5, low
    while high < np.log10(PENALTY.high) and (low == high or (excess(high) < 0 and at(high).slacks.any())):
        low, high = high, high + 0.5
    return at(scipy.optimize.brentq(excess, low, high, xtol=1e-4) if excess(low) <= 0 <= excess(high) else high)


def random_members(kernel: Kernel, centres: Floats, count: int) -> Floats:
    """Coefficients on `centres` for `count` seeded random functions, each with ‖w‖ = 1."""
    coefficients = np.random.RandomState(2).normal(size=(count, len(centres)))
    norms = np.sqrt(np.einsum("ki,ij,kj->k", coefficients, kernel(centres, centres), coefficients))
    return coefficients / norms[:, None]


@dataclass(frozen=True, eq=False)
class Decay:
    rate: float  # η
    slopes: Floats  # w before each step
    pulls: Floats  # what the data adds to w in each step


def weight_decay(x: Floats, y: Floats, C: float, steps: int) -> Decay:
    """Gradient descent on ½w² + C·Σ½(y − wx − b)², from the least-squares slope, with b kept at its best."""
    x, y = x - x.mean(), y - y.mean()
    spread = float(x @ x)
    rate = 0.15 / (1 + C * spread)
    slopes, pulls = [float(x @ y) / spread if spread else 0.0], []
    for _ in range(steps + 1):
        pulls.append(rate * C * float(x @ (y - slopes[-1] * x)))
        slopes.append((1 - rate) * slopes[-1] + pulls[-1])
    return Decay(rate, np.array(slopes[:-1]), np.array(pulls))
