"""The one check behind `converged`: the KKT conditions and the duality gap, in float64."""

import math
from dataclasses import dataclass

import numpy as np

from svr_core.common.arrays import ROUNDOFF, Floats
from svr_core.common.compiling import inlined, interpretable
from svr_core.solvers.problem import GAP_AIM, GAP_LIMIT, Problem

_FEASIBLE = 1e-9  # derived: well above the rounding of Σβ, as a share of Σ|β|


@dataclass(frozen=True)
class Certificate:
    intercept: float
    epsilon: float
    violation: float  # the worst KKT violation, with the error bounds counted against it
    rounding: float  # how far float64 may be out in Σβ·K
    norm_squared: float
    primal: float
    dual: float
    gap: float
    holds: bool
    settled: bool  # it holds, and the gap is down to the aim


def sum_rounding(magnitudes: Floats, beta: Floats) -> Floats:
    """The size of float64's rounding in each row's Σβ·K."""
    return magnitudes * (ROUNDOFF * float((magnitudes * np.abs(beta)).sum()))


def certify(
    problem: Problem,
    beta: Floats,
    residual: Floats,
    rounding: Floats,
    *,
    error: Floats | None = None,
    norm_squared: float | None = None,
    mismatch: float = 0.0,
) -> Certificate:
    """Check β, given residual = y − Kβ to within `error` in each row.

    A solver that keeps w gives ‖w‖², and ½‖w − Σβφ(x)‖² as `mismatch`.
    """
    spare = problem.spare(beta)
    intercept, epsilon = _tube(residual, beta, problem.lower, problem.upper, problem.epsilon, spare == 0)
    error = np.zeros(len(beta)) if error is None else error
    violation, gap, slack_cost, total, size, curvature = _audit(
        problem.y, residual, beta, problem.lower, problem.upper, intercept, epsilon, error, rounding
    )
    norm_squared = curvature if norm_squared is None else norm_squared
    if problem.convex:
        norm_squared = max(norm_squared, 0.0)
    primal = norm_squared / 2 + slack_cost
    gap += mismatch
    if problem.has_budget:
        primal += problem.budget * epsilon
        gap += epsilon * abs(problem.budget - size)
    relative = gap / max(abs(primal), gap) if gap > 0 else 0.0
    in_box = bool(((problem.lower <= beta) & (beta <= problem.upper)).all())
    feasible = in_box and abs(total) <= _FEASIBLE * size and size <= problem.budget * (1 + _FEASIBLE)
    holds = feasible and violation <= problem.tolerance and math.isfinite(primal + gap)
    return Certificate(
        intercept,
        epsilon,
        violation,
        float(rounding.max()),
        norm_squared,
        primal,
        primal - gap,
        relative,
        holds=holds and (relative <= GAP_LIMIT or not problem.convex),
        settled=holds and (relative <= GAP_AIM or not problem.convex),
    )


@interpretable
def extremes(residual: Floats, beta: Floats, lower: Floats, upper: Floats) -> tuple[float, float, float, float]:
    """What the KKT conditions ask of the tube's edges: (top ≥, top ≤, bottom ≥, bottom ≤)."""
    top_low, top_high, bottom_low, bottom_high = -np.inf, np.inf, -np.inf, np.inf
    for i in range(len(beta)):
        r, b = residual[i], beta[i]
        top_low = max(top_low, r if (b >= 0) & (b < upper[i]) else -np.inf)
        top_high = min(top_high, r if b > 0 else np.inf)
        bottom_low = max(bottom_low, r if b < 0 else -np.inf)
        bottom_high = min(bottom_high, r if (b <= 0) & (b > lower[i]) else np.inf)
    return top_low, top_high, bottom_low, bottom_high


@interpretable
def midpoint(low: float, high: float) -> float:
    if low == -np.inf:
        return high if high < np.inf else 0.0
    return low if high == np.inf else (low + high) / 2


@inlined
def is_free(beta: float, lower: float, upper: float) -> bool:
    """As one test that is seldom true: the processor would guess each of three wrongly."""
    return min(abs(beta), min(beta - lower, upper - beta)) > 0


@interpretable
def _tube(
    residual: Floats, beta: Floats, lower: Floats, upper: Floats, epsilon: float, solve_width: bool
) -> tuple[float, float]:
    """b and ε: averaged over the free support vectors, or else the middle of what KKT allows."""
    top_sum, bottom_sum, on_top, on_bottom = 0.0, 0.0, 0, 0
    for i in range(len(beta)):
        if is_free(beta[i], lower[i], upper[i]):
            if beta[i] > 0:
                top_sum, on_top = top_sum + residual[i], on_top + 1
            else:
                bottom_sum, on_bottom = bottom_sum + residual[i], on_bottom + 1
    top_low, top_high, bottom_low, bottom_high = extremes(residual, beta, lower, upper)
    if solve_width:
        top = top_sum / on_top if on_top else midpoint(top_low, top_high)
        bottom = bottom_sum / on_bottom if on_bottom else midpoint(bottom_low, bottom_high)
        if top > bottom:
            return (top + bottom) / 2, (top - bottom) / 2
    if on_top + on_bottom:
        return (top_sum + bottom_sum - epsilon * (on_top - on_bottom)) / (on_top + on_bottom), epsilon
    if epsilon > 0 and top_high == np.inf and bottom_low == -np.inf:  # spares a huge ε from cancelling
        return midpoint(top_low, bottom_high), epsilon
    low, high = max(top_low - epsilon, bottom_low + epsilon), min(top_high - epsilon, bottom_high + epsilon)
    return midpoint(low, high), epsilon


@inlined
def row_violation(r: float, beta: float, lower: float, upper: float, epsilon: float) -> float:
    """How far a row with residual r is from its KKT condition; negative where it has room."""
    rising = r - (epsilon if beta >= 0 else -epsilon) if beta < upper else -np.inf
    falling = (epsilon if beta > 0 else -epsilon) - r if beta > lower else -np.inf
    return rising if rising > falling else falling


@interpretable
def row_violations(residual: Floats, beta: Floats, lower: Floats, upper: Floats, epsilon: float) -> Floats:
    out = np.empty(len(beta))
    for i in range(len(beta)):
        out[i] = row_violation(residual[i], beta[i], lower[i], upper[i], epsilon)
    return out


@inlined
def _row_gap(r: float, beta: float, lower: float, upper: float, epsilon: float) -> float:
    """This row's share of primal − dual, arranged so that nothing large cancels."""
    above, below = r - epsilon, -r - epsilon
    rise, fall = max(beta, 0.0), max(-beta, 0.0)
    return max((upper - rise) * above, -rise * above) + max((-lower - fall) * below, -fall * below)


@interpretable
def _audit(
    y: Floats,
    residual: Floats,
    beta: Floats,
    lower: Floats,
    upper: Floats,
    intercept: float,
    epsilon: float,
    error: Floats,
    rounding: Floats,
) -> tuple[float, float, float, float, float, float]:
    violation, gap, slack_cost, total, size, curvature = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    for i in range(len(beta)):
        r, b, low, high = residual[i] - intercept, beta[i], lower[i], upper[i]
        violation = max(violation, max(row_violation(r, b, low, high, epsilon) + error[i], 0.0) + rounding[i])
        gap += max(_row_gap(r - error[i], b, low, high, epsilon), _row_gap(r + error[i], b, low, high, epsilon))
        slack_cost += high * max(r - epsilon, 0.0) - low * max(-r - epsilon, 0.0)
        total, size, curvature = total + b, size + abs(b), curvature + b * (y[i] - residual[i])
    return violation, gap, slack_cost, total, size, curvature
