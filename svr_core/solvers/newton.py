"""Proximal-point steps on the dual, each solved by semismooth Newton in the primal.

With r = y − f(x) and the last β as the centre, a step's answer is β = clip(soft(centre + σr, σε), −C, C)
at the w, b (and, under ν, ε) where w = Σβφ(x), Σβ = 0 (and Σ|β| is the budget). Only the free rows
enter the Hessian. σ rises from step to step, and the number of steps hardly depends on n or C.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.linalg import lapack

from svr_core.arrays import Floats, Indices
from svr_core.solvers.machine import compiled, inlined
from svr_core.solvers.problem import Problem
from svr_core.solvers.watch import Watch

_GROWTH = 3.5  # of σ
_INEXACT = 0.15  # an early step is solved well enough when Newton's decrement is this small beside the move
_DAMPING = 1e-7
_MAX_PROXIMAL_STEPS = 60
_MAX_NEWTON_STEPS = 150


class Space(Protocol):
    """The kernel's feature space, in coordinates that make these four things cheap."""

    def weights(self, beta: Floats, rows: Indices | None = None) -> Floats:
        """Σβφ(x), over all rows or the given ones."""

    def values(self, weights: Floats) -> Floats:
        """w·φ(x) for every row."""

    def inner(self, first: Floats, second: Floats, second_values: Floats) -> float:
        """The inner product of two weight vectors."""

    def direction(
        self, free: Indices, edges: Floats, sigma: float, gradient: Floats, excess: Floats
    ) -> tuple[Floats, Floats, float]:
        """The Newton step in w and in (b, ε), and the work it took.

        `edges` has a row of ones for b and, where ε is solved for, a row of the free rows' signs.
        `excess` is Σβ and then Σ|β| − budget.
        """


def solve_edges(edges: Floats, solved: Floats, sigma: float, excess: Floats) -> tuple[Floats, Floats]:
    """Finish a Newton step in the free rows' β, given (K_FF + I/σ)⁻¹ applied to its right side and to `edges`."""
    schur = edges @ solved[1:].T
    damp_edges(schur, edges, schur[0, 0] or sigma)
    shift = solve_definite(schur, edges @ solved[0] + excess)
    return solved[0] - shift @ solved[1:], shift


def solve_definite(matrix: Floats, right: Floats) -> Floats:
    """Solve with a symmetric matrix whose upper triangle is given, and that rounding may have left singular."""
    lift = 1e-15
    while True:
        _, answer, failed = lapack.dposv(matrix, right)
        if not failed or lift > 1:
            return answer
        matrix.flat[:: len(matrix) + 1] *= 1 + lift
        lift *= 30


def damp_edges(hessian: Floats, edges: Floats, scale: float) -> None:
    """Keep the step finite where the free rows do not pin b (there are none) or ε (all lie on one edge)."""
    count, free = edges.shape
    if free == 0:
        hessian[-count, -count] += _DAMPING * scale
    if count == 2 and abs(edges[1].sum()) == free:
        hessian[-1, -1] += _DAMPING * scale


@dataclass
class Iterate:
    beta: Floats
    weights: Floats
    intercept: float
    epsilon: float
    sigma: float
    steps: int = 0


def refine(
    problem: Problem, space: Space, watch: Watch, state: Iterate, aim: float, exactly: bool = True
) -> Iterator[Iterate]:
    """Yield `state` each time that it solves a step exactly and seems within `aim`, and once at the end."""
    penalty = float(problem.upper[0])
    residual = problem.y - space.values(state.weights) - state.intercept
    for _ in range(_MAX_PROXIMAL_STEPS):
        centre = state.beta
        pushed, state.beta = _push(centre, residual, state.sigma, state.epsilon, penalty)
        violation, steps = _proximal_step(problem, space, watch, state, centre, pushed, residual, aim * exactly)
        watch.approach(violation, problem.tolerance / 30)
        if watch.exhausted:
            break
        if violation <= aim:
            yield state
            aim = max(violation, 1e-3 * aim) / 10
        state.sigma *= _GROWTH**2 if steps < 3 else _GROWTH if steps < 25 else 2
    yield state


def _proximal_step(
    problem: Problem,
    space: Space,
    watch: Watch,
    state: Iterate,
    centre: Floats,
    pushed: Floats,
    residual: Floats,
    aim: float,
) -> tuple[float, int]:
    penalty, sigma, beta = float(problem.upper[0]), state.sigma, state.beta
    gradient = state.weights - space.weights(beta)
    free, total, size, moved, farthest = _survey(beta, centre, penalty)
    exact_steps, steps_before = 0, state.steps
    for _ in range(_MAX_NEWTON_STEPS):
        edges, excess = np.ones((2, len(free))), np.array([total, size - problem.budget])
        count = 2 if problem.has_budget and (state.epsilon > 0 or excess[1] > 0) else 1
        if count == 2:
            edges[1] = np.sign(beta[free])
        step, shift, work = space.direction(free, edges[:count], sigma, gradient, excess[:count])
        if count == 2 and state.epsilon == 0 and shift[1] < 0:
            count = 1
            step, shift, work = space.direction(free, edges[:1], sigma, gradient, excess[:1])
        values = space.values(step)
        widening = float(shift[1]) if count == 2 else 0.0
        slope = space.inner(gradient, step, values) - float(excess[:count] @ shift)
        watch.spend(work + 40_000 + 10 * len(beta))
        if not -np.inf < slope < 0:
            break
        longest = min(1.0, -state.epsilon / widening) if widening < 0 else 1.0
        length, changed, change, crossed = _advance(
            beta, pushed, residual, values, shift[0], sigma, state.epsilon == 0, widening, penalty,
            slope, space.inner(step, step, values), longest,
        )  # fmt: skip
        state.weights = state.weights + length * step
        state.intercept += length * shift[0]
        state.epsilon = 0.0 if length == longest < 1 else max(state.epsilon + length * widening, 0.0)
        state.steps += 1
        gradient += length * step - space.weights(change, changed)
        free, total, size, moved, farthest = _survey(beta, centre, penalty)
        exact_steps += not crossed and length > 0.5
        if farthest > aim * sigma:
            if exact_steps or (-slope * sigma < _INEXACT * moved and length > 0.1):
                break
        elif exact_steps > 1:  # the second mends the first one's rounding and damping
            break
        if watch.exhausted:
            break
    return farthest / sigma, state.steps - steps_before


@inlined
def _clip(top: float, bottom: float, penalty: float) -> float:
    rise, fall = top if top > 0 else 0.0, bottom if bottom < 0 else 0.0
    return (rise if rise < penalty else penalty) + (fall if fall > -penalty else -penalty)


@inlined
def _is_free(beta: float, penalty: float) -> bool:
    return (beta != 0) & (abs(beta) < penalty)


@compiled
def _push(centre: Floats, residual: Floats, sigma: float, epsilon: float, penalty: float) -> tuple[Floats, Floats]:
    """β before clipping, as seen from the tube's top and from its bottom; and β itself.

    Newton updates these two in place, as recomputing them would multiply the residual's rounding by σ.
    """
    pushed, beta = np.empty((2, len(centre))), np.empty(len(centre))
    for i in range(len(centre)):
        pushed[0, i] = centre[i] + sigma * (residual[i] - epsilon)
        pushed[1, i] = centre[i] + sigma * (residual[i] + epsilon)
        beta[i] = _clip(pushed[0, i], pushed[1, i], penalty)
    return pushed, beta


@compiled
def _survey(beta: Floats, centre: Floats, penalty: float) -> tuple[Indices, float, float, float, float]:
    """The free rows, Σβ, Σ|β|, and the squared and the largest distance of β from the centre."""
    free, count = np.empty(len(beta) + 1, np.intp), np.uintp(0)
    net_bounded, bounded, moved, farthest = 0, 0, 0.0, 0.0
    for i in range(len(beta)):
        free[count] = i
        count += np.uintp(_is_free(beta[i], penalty))
        net_bounded += int(beta[i] == penalty) - int(beta[i] == -penalty)
        bounded += int(abs(beta[i]) == penalty)
        distance = abs(beta[i] - centre[i])
        moved, farthest = moved + distance * distance, distance if distance > farthest else farthest
    total, size = net_bounded * penalty, bounded * penalty  # counted, so that they cancel exactly
    for row in free[:count]:
        total, size = total + beta[row], size + abs(beta[row])
    return free[:count], total, size, moved, farthest


@compiled
def _advance(
    beta: Floats,
    pushed: Floats,
    residual: Floats,
    values: Floats,
    lift: float,
    sigma: float,
    flat: bool,
    widening: float,
    penalty: float,
    slope: float,
    curvature: float,
    longest: float,
) -> tuple[float, Indices, Floats, bool]:
    """Search along a Newton step, and take it in place.

    Returns its length, the rows whose β changed, the changes, and whether any row changed its role.
    """
    rows, count = np.empty(len(beta) + 1, np.intp), np.uintp(0)
    top, bottom, reach = pushed[0], pushed[1], longest * sigma
    for i in range(len(beta)):
        values[i] += lift
        rows[count] = i
        count += np.uintp(
            _clip(top[i] - reach * (values[i] + widening), bottom[i] - reach * (values[i] - widening), penalty)
            != beta[i]
        )
    rows = rows[:count]
    above, below, drop, old = top[rows], bottom[rows], values[rows], beta[rows]
    new = np.empty(len(rows))

    # The objective's slope is piecewise linear and rising: find its zero by regula falsi (Illinois).
    short, long, at_short, at_long, length, last_side = 0.0, longest, slope, 0.0, longest, 0
    for attempt in range(60):
        reach, here = length * sigma, slope + length * curvature
        for k in range(len(rows)):
            new[k] = _clip(above[k] - reach * (drop[k] + widening), below[k] - reach * (drop[k] - widening), penalty)
            here -= (new[k] - old[k]) * drop[k] + (abs(new[k]) - abs(old[k])) * widening
        if abs(here) <= -0.02 * slope or (attempt == 0 and here < 0) or attempt == 59:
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
        residual[i] -= length * values[i]
    crossed = False
    for k in range(len(rows)):
        beta[rows[k]] = new[k]
        both_free = _is_free(old[k], penalty) & _is_free(new[k], penalty)
        crossed |= (new[k] != old[k]) & ~(both_free & ((old[k] * new[k] > 0) | (flat & (widening == 0))))
        new[k] -= old[k]
    return length, rows, new, crossed
