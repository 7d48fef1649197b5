"""Proximal-point steps on the dual, which are augmented Lagrangian steps on the primal.

After Yan and Li, "An efficient augmented Lagrangian method for support vector machine" (arXiv:1912.06800).
With r = y − f(x) and the last β as the centre, a step's answer is β = clip(soft(centre + σr, σε), −C, C)
at the w, b (and, under ν, ε) where w = Σβφ(x), Σβ = 0 (and Σ|β| is the budget). Only the free rows
enter the Hessian. σ rises from step to step, and the number of steps hardly depends on n or C.
"""

from collections.abc import Iterator

import numpy as np

from svr_core.common.arrays import Floats, Indices
from svr_core.common.watch import Watch
from svr_core.solvers import costs
from svr_core.solvers.certificate import row_violations
from svr_core.solvers.newton import semismooth
from svr_core.solvers.newton.factor import Factor
from svr_core.solvers.newton.running_gram import empty_tally
from svr_core.solvers.newton.semismooth import Iterate
from svr_core.solvers.problem import Problem

# All tuned.
_MAX_STEPS = 80
GROWTH, _EASY, _HARD = 3.5, 3, 25  # of σ: squared after so few Newton steps, and only 2 after so many
_DEEPEST_AIM = 1e-3  # the aim falls by at most this, and then tenfold, after each check
_SIEVE_FROM, _SIEVE_SAMPLE = 3000, 1000  # rows
_KEPT, _KEPT_PER_FEATURE, _KEPT_PER_VIOLATOR = 0.06, 3, 2.5  # by the sieve: a share of all rows, and rows for each
_WORTH_SIEVING = 0.5  # the share of rows that are kept
_ALIKE = 0.65  # rows in play stay as they are if they have this share in common with the new choice
_NEAR = 1e-9  # a row with less room than this is always kept


def refine(problem: Problem, factor: Factor, watch: Watch, state: Iterate, aim: float) -> Iterator[Iterate]:
    """Yield `state` each time that it solves a step exactly and seems within `aim`, and once at the end."""
    residual = problem.y - factor.values(state.weights) - state.intercept
    rows, _ = _rows_in_play(problem, factor, state, residual)
    sub = None
    for _ in range(_MAX_STEPS):
        steps_before, some = state.steps, slice(None) if rows is None else rows
        is_steady = sub is not None and rows is not None  # the sieve has kept its last choice
        sub = sub or _subproblem(problem, factor, state, rows)
        state.beta = state.beta.copy()
        state.beta[some], violation = semismooth.minimise(sub, state.beta[some], residual[some], state, aim, watch)
        watch.approach(2 * violation, aim)
        watch.spend(costs.NEWTON_CALL)
        if is_steady and violation > aim:  # the rows that are left out can wait for the last step
            residual[some], missed = problem.y[some] - sub.space.values(state.weights) - state.intercept, 0.0
        else:
            residual = problem.y - factor.values(state.weights) - state.intercept
            last, (rows, missed) = rows, _rows_in_play(problem, factor, state, residual, rows)
            sub = sub if rows is last else None
        if watch.exhausted:
            break
        if missed > max(violation, aim):
            continue  # the curve reached rows that were left out, so take this step again with them
        if violation <= aim:
            yield state
            aim = max(violation, _DEEPEST_AIM * aim) / 10
        steps = state.steps - steps_before
        state.sigma *= GROWTH**2 if steps < _EASY else GROWTH if steps < _HARD else 2
    yield state


def _rows_in_play(
    problem: Problem, factor: Factor, state: Iterate, residual: Floats, last: Indices | None = None
) -> tuple[Indices | None, float]:
    """The rows near the tube's edges, or None for all; and the worst violation among those left out of `last`."""
    rank, size = len(factor.features), len(problem.y)
    if size < _SIEVE_FROM or factor.chain_form or (state.steps == 0 and not state.beta.any()):
        return None, 0.0
    room = row_violations(residual, state.beta, problem.lower, problem.upper, state.epsilon)
    nearness = room * factor.firmness
    sample = np.sort(nearness[:: size // _SIEVE_SAMPLE | 1])
    share = _KEPT + _KEPT_PER_FEATURE * rank / size + _KEPT_PER_VIOLATOR * np.count_nonzero(sample >= 0) / len(sample)
    most = factor.bytes_in_play / (8 * max(rank, 1) * size)  # as a share of the rows
    rows = None
    if share < _WORTH_SIEVING or most < 1:
        rows = np.flatnonzero(nearness >= min(sample[int((1 - min(share, most, 1)) * (len(sample) - 1))], -_NEAR))
    if rows is not None and len(rows) > most * size:
        rows = np.sort(np.argpartition(nearness, -int(most * size))[-int(most * size) :])
    if last is None:
        return rows, 0.0
    room[last] = -np.inf
    missed = max(float(room.max()), 0.0)
    is_alike = rows is not None and np.count_nonzero(room[rows] == -np.inf) > _ALIKE * max(len(rows), len(last))
    return last if is_alike and not missed else rows, missed


def _subproblem(problem: Problem, factor: Factor, state: Iterate, rows: Indices | None) -> semismooth.Subproblem:
    """That of `rows`, holding the others' β."""
    some, penalty = slice(None) if rows is None else rows, problem.penalty
    held = state.beta / penalty  # with even bounds 0 or ±1, whose sums are exact
    held[some] = 0
    lower, upper = problem.lower[some], problem.upper[some]
    return semismooth.Subproblem(
        factor.space(rows),
        empty_tally(len(factor.features), len(lower)),
        (lower, upper, penalty),
        held_weights=0 * state.weights if rows is None else penalty * factor.weights(held),
        held_total=penalty * float(held.sum()),
        budget=problem.budget - penalty * float(np.abs(held).sum()),
    )
