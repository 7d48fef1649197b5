"""SMO's steps, on one block of the kernel matrix.

Each step raises one βᵢ and lowers one βⱼ by the same amount, which keeps Σβ. The pair is chosen as by Fan, Chen and
Lin, "Working set selection using second order information for training support vector machines": i is the row of
I_up (those that can rise) with the steepest descent, and j the row of I_low that then lowers the objective most.
Under ν, once the budget is spent, both come from the same edge of the tube, which keeps Σ|β| too.
"""

from typing import Any

import numpy as np

from svr_core.common.arrays import Floats
from svr_core.common.compiling import compiled, inlined

_TAU = 1e-12  # stands in for a curvature of zero or less, relative to the largest diagonal entry
_COUPLING = 2  # tuned: over-relaxation is full once Kᵢⱼ is the diagonal over this
_LEAST_TAU, _HAIR = 1e-30, 1e-13  # derived: within float32's range; a few hundred times float64's rounding


@inlined
def _tagged(bits: Any, row: int, row_bits: Any) -> Any:
    return np.int32(np.int32(bits & np.int32(~row_bits)) | np.int32(row))


@inlined
def _ranked(value: Any, row: int, row_bits: Any) -> Any:
    """An integer that sorts like `value` and carries `row`: a plain max of these vectorises, argmax does not."""
    bits = np.float32(value).view(np.int32)
    ordered = np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))
    return _tagged(ordered, row, row_bits)


@inlined
def _mark(
    rise: Floats,
    fall: Floats,
    k: int,
    beta: float,
    lower: float,
    upper: float,
    epsilon: float,
    by_edge: bool,
    shrinking: bool,
) -> None:
    """Set the offsets that turn row k's residual into its wish to rise or fall; infinite where it cannot."""
    for edge in range(2):
        may_rise = beta < (0 if shrinking else upper) and (not by_edge or (beta < 0) == edge)
        may_fall = beta > (0 if shrinking else lower) and (not by_edge or (beta <= 0) == edge)
        rise[edge, k] = (-epsilon if beta >= 0 else epsilon) if may_rise else -np.inf
        fall[edge, k] = (-epsilon if beta > 0 else epsilon) if may_fall else np.inf


@inlined
def _move_and_choose(
    residual: Floats, gram: Floats, i: int, j: int, step: Any, rise: Floats, edge: int, level: Any, row_bits: Any
) -> int:
    """Apply a step to the residuals, and find the row that then most wants to rise."""
    best = np.int32(-(2**31))
    up, down = np.uintp(i), np.uintp(j)
    for k in range(len(residual)):
        moved = residual[k] - step * (gram[up, k] - gram[down, k])
        residual[k] = moved
        best = max(best, _ranked(moved + rise[np.uintp(edge), k] - level, k, row_bits))
    return int(best & row_bits)


@inlined
def _second_order_partner(
    residual: Floats,
    gram: Floats,
    half_diagonal: Floats,
    i: int,
    fall: Floats,
    edge: int,
    level: Any,
    tau: Any,
    row_bits: Any,
) -> int:
    best = np.int32(-(2**31))
    own, unit = half_diagonal[i], residual.dtype.type(tau / _TAU)
    for k in range(len(residual)):
        violation = level - (residual[k] + fall[np.uintp(edge), k])
        curvature = own + half_diagonal[k] - gram[np.uintp(i), k]
        gain = np.float32(violation * abs(violation) * (unit / (curvature if curvature > tau else tau)))
        best = max(best, _tagged(gain.view(np.int32), k, row_bits))  # positive floats sort as their bits do
    return int(best & row_bits)


@inlined
def _any_violation(residual: Floats, fall: Floats, edge: int, level: Any) -> bool:
    count = np.int32(0)
    for k in range(len(residual)):
        count = np.int32(count + (residual[k] + fall[np.uintp(edge), k] < level))
    return bool(count > 0)


@compiled
def take_steps(
    gram: Floats,
    residual: Floats,
    beta: Floats,
    lower: Floats,
    upper: Floats,
    epsilon: float,
    spare: float,
    by_edge: bool,
    tolerance: float,
    max_steps: int,
    stretch: float,
) -> tuple[int, int, int, float]:
    """Improve `beta` and `residual` in place, until no pair violates the KKT conditions by more than `tolerance`.

    Each step is up to `stretch` times the best one (over-relaxation), before it is clipped.
    Returns the number of steps, and the last one's i, j and unclipped length.
    """
    real, size = residual.dtype.type, len(beta)
    rise, fall = np.empty((2, size), residual.dtype), np.empty((2, size), residual.dtype)
    shrinking = spare <= 0 and not by_edge  # the budget is spent, and the tube wants some back
    half_diagonal, tau = np.empty(size, residual.dtype), real(_LEAST_TAU)
    for k in range(size):
        _mark(rise, fall, k, beta[k], lower[k], upper[k], epsilon, by_edge, shrinking)
        half_diagonal[k] = gram[k, k] / 2
        tau = max(tau, real(_TAU * abs(gram[k, k])))
    levels = np.empty(2, residual.dtype)  # ranking near the last level keeps the digits that matter
    levels[0] = levels[1] = 0
    steps = idle = edge = i = j = size * 0  # a plain 0 is a type of its own, for which Numba would compile again
    step, wanted, row_bits = 0.0, 0.0, np.int32(0)
    while row_bits < size - 1:
        row_bits = np.int32(2 * row_bits + 1)
    while True:
        riser = _move_and_choose(residual, gram, i, j, real(step), rise, edge, levels[edge], row_bits)
        if steps == max_steps or idle > by_edge:
            break
        level, step = residual[riser] + rise[edge, riser], 0.0
        # The ranking is exact only near its level, so an edge counts as done only on a second look.
        idle = idle + 1 if level == levels[edge] or not level > -np.inf else 0
        if level > -np.inf:
            levels[edge] = level
            faller = _second_order_partner(residual, gram, half_diagonal, riser, fall, edge, level, tau, row_bits)
            violation = level - (residual[faller] + fall[edge, faller])
            if violation > tolerance or (
                violation > 0 and _any_violation(residual, fall, edge, real(level - tolerance))
            ):
                i, j = riser, faller
                wanted = violation / (2 * max(half_diagonal[i] + half_diagonal[j] - gram[i, j], tau))
                # |β| has a corner at 0, so a step stops there as it does at the box.
                ceiling, floor = upper[i] if beta[i] >= 0 else 0.0, lower[j] if beta[j] <= 0 else 0.0
                growth = (1 if beta[i] >= 0 else -1) + (1 if beta[j] <= 0 else -1)
                # Over-relaxation helps only where the rows are coupled.
                coupling = min(max(_COUPLING * gram[i, j] / max(half_diagonal[i] + half_diagonal[j], tau), 0), 1)
                best = (1 + (stretch - 1) * coupling) * wanted
                step = min(best, ceiling - beta[i], beta[j] - floor, spare / 2 if growth > 0 else np.inf)
                near = step * (1 + _HAIR)  # so that rounding leaves no β a hair short of its bound
                beta[i] = ceiling if ceiling - beta[i] <= near else beta[i] + step
                beta[j] = floor if beta[j] - floor <= near else beta[j] - step
                _mark(rise, fall, i, beta[i], lower[i], upper[i], epsilon, by_edge, shrinking)
                _mark(rise, fall, j, beta[j], lower[j], upper[j], epsilon, by_edge, shrinking)
                spare -= growth * step
                steps, idle = steps + 1, 0
                if growth > 0 and spare <= 0:
                    max_steps = steps
        if by_edge:
            edge = 1 - edge
    return steps, i, j, wanted
