"""SMO's steps, on one block of the kernel matrix.

Each step raises one βᵢ and lowers one βⱼ by the same amount, which keeps Σβ. The pair is chosen as by Fan, Chen and
Lin, "Working set selection using second order information for training support vector machines": i is the row of
I_up (those that can rise) with the steepest descent, and j the row of I_low that then lowers the objective most.
Under ν, once the budget is spent, both come from the same edge of the tube, which keeps Σ|β| too.
"""

from typing import Any

import numpy as np

from svr_core.common.arrays import Floats
from svr_core.common.compiling import inlined, interpretable
from svr_core.common.lanes import Lanes, lane_count, largest_lane, load, store, zeros_for

_TAU = 1e-12  # stands in for a curvature of zero or less, relative to the largest diagonal entry
_COUPLING = 2  # tuned: over-relaxation is full once Kᵢⱼ is the diagonal over this
_LEAST_TAU, _HAIR = 1e-30, 1e-13  # derived: within float32's range; a few hundred times float64's rounding
# The scratch table has a column for each row of the block. _RISE and _FALL each take two rows, one for each edge.
_RESIDUAL, _HALF_DIAGONAL, _SCORE, _RISE, _FALL, _TABLE_ROWS = 0, 1, 2, 3, 5, 7


@inlined
def _mark(
    table: Floats, k: int, beta: float, lower: float, upper: float, epsilon: float, by_edge: bool, shrinking: bool
) -> None:
    """Set the offsets that turn a residual into its wish to rise or fall; infinite where it cannot."""
    for edge in range(1 + by_edge):
        may_rise = beta < (0 if shrinking else upper) and (not by_edge or (beta < 0) == edge)
        may_fall = beta > (0 if shrinking else lower) and (not by_edge or (beta <= 0) == edge)
        table[_RISE + edge, k] = (-epsilon if beta >= 0 else epsilon) if may_rise else -np.inf
        table[_FALL + edge, k] = (-epsilon if beta > 0 else epsilon) if may_fall else np.inf


@inlined
def _best_scored(table: Floats, bests: Lanes) -> Any:
    """From each lane's best score, so that only one lane need be searched."""
    best: Any = np.uintp(largest_lane(bests))
    top = table[_SCORE, best]
    for k in range(best, np.uintp(table.shape[1]), np.uintp(lane_count(table))):
        score = table[_SCORE, k]
        best, top = k if score > top else best, score if score > top else top
    return np.intp(best)


@inlined
def _move_and_choose(table: Floats, gram: Floats, i: int, j: int, step: float, edge: int) -> int:
    """Apply a step to the residuals, and find the row that then most wants to rise."""
    bests, width = zeros_for(table) - np.inf, lane_count(table)
    for k in range(0, table.shape[1], width):
        column = min(k, gram.shape[1] - width)
        moved = load(table, (_RESIDUAL, k)) - step * (load(gram, (i, column)) - load(gram, (j, column)))
        wish = moved + load(table, (_RISE + edge, k))
        store(table, (_RESIDUAL, k), moved)
        store(table, (_SCORE, k), wish)
        bests = max(wish, bests)
    return _best_scored(table, bests)


@inlined
def _second_order_partner(table: Floats, gram: Floats, i: int, edge: int, level: Any, tau: Any) -> int:
    bests, width, own = zeros_for(table) - np.inf, lane_count(table), gram[i, i] / 2
    for k in range(0, table.shape[1], width):
        violation = level - (load(table, (_RESIDUAL, k)) + load(table, (_FALL + edge, k)))
        curvature = own + load(table, (_HALF_DIAGONAL, k)) - load(gram, (i, min(k, gram.shape[1] - width)))
        gain = violation * abs(violation) / max(curvature, tau)
        store(table, (_SCORE, k), gain)
        bests = max(gain, bests)
    return _best_scored(table, bests)


@inlined
def _any_violation(table: Floats, edge: int, level: Any) -> bool:
    count = np.int32(0)
    for k in range(table.shape[1]):
        count = np.int32(count + (table[_RESIDUAL, k] + table[np.uintp(_FALL + edge), k] < level))
    return bool(count > 0)


@interpretable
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
    real, size, width = residual.dtype.type, len(beta), lane_count(residual)
    if size < width:
        narrow, gram = gram, np.zeros((size, width), gram.dtype)
        for i in range(size):
            for j in range(size):
                gram[i, j] = narrow[i, j]
    # The last lanes end at the matrix's edge, so they repeat some rows. Those places in the table are left idle.
    table = np.zeros((_TABLE_ROWS, -(-size // width) * width), residual.dtype)
    last, repeated = table.shape[1] - width, table.shape[1] - gram.shape[1]
    shrinking = spare <= 0 and not by_edge  # the budget is spent, and the tube wants some back
    tau = real(_LEAST_TAU)
    for place in range(table.shape[1]):
        _mark(table, place, 0.0, 0.0, 0.0, epsilon, by_edge, shrinking)
    for k in range(size):
        place = k + repeated * (k >= last)
        _mark(table, place, beta[k], lower[k], upper[k], epsilon, by_edge, shrinking)
        table[_RESIDUAL, place], table[_HALF_DIAGONAL, place] = residual[k], gram[k, k] / 2
        tau = max(tau, real(_TAU * abs(gram[k, k])))
    steps = idle = edge = i = j = size * 0  # a plain 0 is a type of its own, for which Numba would compile again
    step, wanted = 0.0, 0.0
    while True:
        riser = _move_and_choose(table, gram, i, j, step, edge)
        if steps == max_steps or idle > by_edge:
            break
        level, step, idle = table[_SCORE, riser], 0.0, idle + 1
        if level > -np.inf:
            row = riser - repeated * (riser >= last)
            faller = _second_order_partner(table, gram, row, edge, level, tau)
            violation = level - (table[_RESIDUAL, faller] + table[_FALL + edge, faller])
            if violation > tolerance or (violation > 0 and _any_violation(table, edge, real(level - tolerance))):
                i, j = row, faller - repeated * (faller >= last)
                diagonal = table[_HALF_DIAGONAL, riser] + table[_HALF_DIAGONAL, faller]
                wanted = violation / (2 * max(diagonal - gram[i, j], tau))
                # |β| has a corner at 0, so a step stops there as it does at the box.
                ceiling, floor = upper[i] if beta[i] >= 0 else 0.0, lower[j] if beta[j] <= 0 else 0.0
                growth = (1 if beta[i] >= 0 else -1) + (1 if beta[j] <= 0 else -1)
                # Over-relaxation helps only where the rows are coupled.
                coupling = min(max(_COUPLING * gram[i, j] / max(diagonal, tau), 0), 1)
                best = (1 + (stretch - 1) * coupling) * wanted
                step = min(best, ceiling - beta[i], beta[j] - floor, spare / 2 if growth > 0 else np.inf)
                near = step * (1 + _HAIR)  # so that rounding leaves no β a hair short of its bound
                beta[i] = ceiling if ceiling - beta[i] <= near else beta[i] + step
                beta[j] = floor if beta[j] - floor <= near else beta[j] - step
                _mark(table, riser, beta[i], lower[i], upper[i], epsilon, by_edge, shrinking)
                _mark(table, faller, beta[j], lower[j], upper[j], epsilon, by_edge, shrinking)
                spare -= growth * step
                steps, idle = steps + 1, 0
                if growth > 0 and spare <= 0:
                    max_steps = steps
        if by_edge:
            edge = 1 - edge
    for k in range(size):
        residual[k] = table[_RESIDUAL, k + repeated * (k >= last)]
    return steps, i, j, wanted
