"""Semismooth Newton on one proximal step's subproblem, which is piecewise quadratic in w, b and ε."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from svr_core.common.arrays import Floats, Indices
from svr_core.common.compiling import compiled, in_a_hurry, inlined, reordered
from svr_core.common.watch import Watch
from svr_core.solvers import costs
from svr_core.solvers.certificate import is_free
from svr_core.solvers.newton.space import Equations, Space, Tally
from svr_core.solvers.newton.stored import StoredSpace

Box = tuple[Floats, Floats, float]  # each row's lower and upper bound, and the widest of them
# All tuned.
_MAX_STEPS = 150
_INEXACT = 0.15  # an early subproblem is solved well enough when Newton's decrement is this small beside the move
_NEARLY_FULL, _NOT_TINY = 0.5, 0.1  # lengths of a step
_MOST_WIDENING = 2  # of ε in one step, in y's spreads
_SEARCHES, _FLAT_ENOUGH = 60, 0.02  # the line search ends at this share of its first slope


@dataclass
class Iterate:
    beta: Floats
    weights: Floats
    intercept: float
    epsilon: float
    sigma: float
    steps: int = 0


class Subproblem(NamedTuple):
    """The rows in play. The others' β are held, and count only through their sums."""

    space: Space
    tally: Tally
    box: Box
    held_weights: Floats
    held_total: float
    budget: float  # what the held rows leave of it


class _Point(NamedTuple):
    """What the steps move in place."""

    w: Floats
    gradient: Floats
    pushed: Floats
    beta: Floats


class _Course(NamedTuple):
    """The numbers that they change."""

    intercept: float
    epsilon: float
    steps: int
    exact_steps: int


def minimise(
    sub: Subproblem, centre: Floats, residual: Floats, state: Iterate, aim: float, watch: Watch
) -> tuple[Floats, float]:
    """Moves the state's w, b and ε. Returns β for the rows in play, and a bound on their KKT violation."""
    pushed, beta = _push(centre, residual, state.sigma, state.epsilon, sub.box)
    gradient = state.weights - sub.held_weights - sub.space.weights(np.arange(len(beta)), beta)
    point = _Point(state.weights.copy(), gradient, pushed, beta)
    course, is_done = _Course(float(state.intercept), float(state.epsilon), 0, 0), False
    take_steps = _take_compiled_steps if isinstance(sub.space, StoredSpace) and not in_a_hurry.is_set() else _take_steps
    while not is_done:
        work = min(costs.BETWEEN_CHECKS, watch.limit - watch.spent)
        course, violation, work, is_done = take_steps(sub, point, course, centre, state.sigma, aim, work)
        watch.spend(work)
        is_done |= watch.exhausted
    state.weights, state.intercept, state.epsilon = point.w, course.intercept, course.epsilon
    state.steps += course.steps
    return beta, violation


def _take_steps(
    sub: Subproblem, point: _Point, course: _Course, centre: Floats, sigma: float, aim: float, most_work: float
) -> tuple[_Course, float, float, bool]:
    """At least one. Returns the new course, the violation, the work, and whether the subproblem is solved."""
    (space, tally, box), (_, gradient, pushed, beta) = sub[:3], point
    (intercept, epsilon, steps, exact_steps), work = course, 0.0
    free, total, size, moved, farthest = _survey(beta, centre, box)
    while True:
        excess = np.array((total + sub.held_total, size - sub.budget))
        for count in range(1 + (sub.budget < math.inf and (epsilon > 0 or excess[1] > 0)), 0, -1):
            equations = Equations(free, _edges(beta, free, count), sigma, gradient, excess[:count])
            step, shift, values = space.direction(equations, tally)
            lift, widening = shift[0], shift[1] if count == 2 else 0.0
            if epsilon > 0 or not widening < 0:  # or else ε is at 0 and wants to go lower, and is left out
                break
        slope = space.inner(gradient, step, values) - excess[0] * lift - (excess[1] * widening if widening else 0.0)
        work += space.step_work(len(beta), len(free))
        is_done = not -math.inf < slope < 0
        if is_done:
            break
        # ε stays above 0. Nor may it leap far past the last row, where nothing would show the way back.
        longest = min(1.0, (-epsilon if widening < 0 else _MOST_WIDENING + epsilon) / widening) if widening else 1.0
        curvature = space.inner(step, step, values)
        length, changed, change, crossed = _advance(
            beta, pushed, values, lift, sigma, epsilon == 0, widening, box, slope, curvature, longest
        )
        _follow(point.w, gradient, step, length, space.weights(changed, change))
        intercept += length * lift
        epsilon = 0.0 if widening < 0 and length == longest < 1 else max(epsilon + length * widening, 0.0)
        free, total, size, moved, farthest = _survey(beta, centre, box)
        steps, exact_steps = steps + 1, exact_steps + int(not crossed and length > _NEARLY_FULL)
        if farthest > aim * sigma:
            is_done = exact_steps > 0 or (-slope * sigma < _INEXACT * moved and length > _NOT_TINY)
        else:
            is_done = exact_steps > 1  # the second mends the first one's rounding and damping
        is_done |= steps == _MAX_STEPS
        if is_done or work >= most_work:
            break
    return _Course(intercept, epsilon, steps, exact_steps), farthest / sigma, work, is_done


_take_compiled_steps = compiled(_take_steps)  # on a few thousand rows, Python would be half of a step's time


@compiled
def _edges(beta: Floats, free: Indices, count: int) -> Floats:
    edges = np.empty((count, len(free)))
    for j in range(len(free)):
        edges[-1, j] = 1.0 if beta[free[j]] > 0 else -1.0
        edges[0, j] = 1.0
    return edges


@compiled
def _follow(weights: Floats, gradient: Floats, step: Floats, length: float, pulled: Floats) -> None:
    """Move w along the step, while Σβφ(x) moves by `pulled`."""
    for k in range(len(step)):
        weights[k] += length * step[k]
        gradient[k] += length * step[k] - pulled[k]


@inlined
def _clip(top: float, bottom: float, lower: float, upper: float) -> float:
    rise, fall = top if top > 0 else 0.0, bottom if bottom < 0 else 0.0
    return (rise if rise < upper else upper) + (fall if fall > lower else lower)


@compiled
def _push(centre: Floats, residual: Floats, sigma: float, epsilon: float, box: Box) -> tuple[Floats, Floats]:
    """β before clipping, as seen from the tube's top and from its bottom; and β itself.

    Newton updates these two in place, as recomputing them would multiply the residual's rounding by σ.
    """
    pushed, beta, (lower, upper, _) = np.empty((2, len(centre))), np.empty(len(centre)), box
    for i in range(len(centre)):
        pushed[0, i] = centre[i] + sigma * (residual[i] - epsilon)
        pushed[1, i] = centre[i] + sigma * (residual[i] + epsilon)
        beta[i] = _clip(pushed[0, i], pushed[1, i], lower[i], upper[i])
    return pushed, beta


@compiled
def _survey(beta: Floats, centre: Floats, box: Box) -> tuple[Indices, float, float, float, float]:
    """The free rows, Σβ, Σ|β|, and the squared and the largest distance of β from the centre."""
    free, count = np.empty(len(beta) + 1, np.intp), np.uintp(0)
    net_widest, widest, moved, farthest, (lower, upper, penalty) = 0, 0, 0.0, 0.0, box
    for i in range(len(beta)):
        free[count] = i
        count += np.uintp((beta[i] != 0) & (abs(beta[i]) < penalty))
        net_widest += int(beta[i] == penalty) - int(beta[i] == -penalty)
        widest += int(abs(beta[i]) == penalty)
        distance = abs(beta[i] - centre[i])
        moved, farthest = moved + distance * distance, distance if distance > farthest else farthest
    total, size, kept = net_widest * penalty, widest * penalty, 0  # counted, so that they cancel exactly
    for row in free[:count]:
        total, size, free[kept] = total + beta[row], size + abs(beta[row]), row
        kept += is_free(beta[row], lower[row], upper[row])
    return free[:kept], total, size, moved, farthest


@reordered
def _pull(old: Floats, new: Floats, drop: Floats, widening: float) -> float:
    """What a change of β takes off the slope along a step."""
    total = 0.0
    for k in range(len(old)):
        total += (new[k] - old[k]) * drop[k] + (abs(new[k]) - abs(old[k])) * widening
    return total


@compiled
def _advance(
    beta: Floats,
    pushed: Floats,
    values: Floats,
    lift: float,
    sigma: float,
    flat: bool,
    widening: float,
    box: Box,
    slope: float,
    curvature: float,
    longest: float,
) -> tuple[float, Indices, Floats, bool]:
    """Search along a Newton step, and take it in place.

    Returns its length, the rows whose β changed, the changes, and whether any row changed its role.
    """
    moves, rows, count = np.empty(len(beta), np.bool_), np.empty(len(beta) + 1, np.intp), np.uintp(0)
    top, bottom, reach, (lower, upper, _) = pushed[0], pushed[1], longest * sigma, box
    for i in range(len(beta)):
        values[i] += lift
        ends = top[i] - reach * (values[i] + widening), bottom[i] - reach * (values[i] - widening)
        moves[i] = _clip(ends[0], ends[1], lower[i], upper[i]) != beta[i]
    for i in range(len(beta)):  # apart from the loop above, which then vectorises
        rows[count] = i
        count += np.uintp(moves[i])
    rows = rows[:count]
    moving = np.empty((7, len(rows)))
    above, below, drop, old, new, low, high = (
        moving[0],
        moving[1],
        moving[2],
        moving[3],
        moving[4],
        moving[5],
        moving[6],
    )
    for k in range(len(rows)):
        j = np.uintp(rows[k])
        above[k], below[k], drop[k], old[k], low[k], high[k] = top[j], bottom[j], values[j], beta[j], lower[j], upper[j]

    # The objective's slope is piecewise linear and rising: find its zero by regula falsi (Illinois).
    short, long, at_short, at_long, length, last_side = 0.0, longest, slope, 0.0, longest, 0
    for attempt in range(_SEARCHES):
        reach = length * sigma
        for k in range(len(rows)):
            ends = above[k] - reach * (drop[k] + widening), below[k] - reach * (drop[k] - widening)
            new[k] = _clip(ends[0], ends[1], low[k], high[k])
        here = slope + length * curvature - _pull(old, new, drop, widening)
        if abs(here) <= -_FLAT_ENOUGH * slope or (attempt == 0 and here < 0) or attempt == _SEARCHES - 1:
            break
        if here > 0:
            long, at_long, at_short, last_side = length, here, at_short / 2 if last_side > 0 else at_short, 1
        else:
            short, at_short, at_long, last_side = length, here, at_long / 2 if last_side < 0 else at_long, -1
        length = short + (long - short) * at_short / (at_short - at_long)
        if attempt % 3 == 2 and short > 0:  # the zero may lie many powers of ten from the full step
            length = np.sqrt(short * long)

    for i in range(len(beta)):
        top[i] -= reach * (values[i] + widening)
        bottom[i] -= reach * (values[i] - widening)
    crossed = False
    for k in range(len(rows)):
        beta[rows[k]] = new[k]
        both_free = is_free(old[k], low[k], high[k]) & is_free(new[k], low[k], high[k])
        crossed |= (new[k] != old[k]) & ~(both_free & ((old[k] * new[k] > 0) | (flat & (widening == 0))))
        new[k] -= old[k]
    return length, rows, new, crossed
