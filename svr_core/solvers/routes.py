"""Choosing between SMO and Newton, and changing over where one stalls.

Newton's cost is set by the kernel matrix's rank, and SMO's is unknown beforehand. So the two climb a
ladder: Newton runs if the rank is under a limit; if not, SMO gets the work that Newton would need at twice
that limit, and the limit doubles. Neither can then cost much more than the better one.
"""

import math
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from svr_core.common.arrays import spread_out
from svr_core.common.machine import serial_blas
from svr_core.common.watch import Watch
from svr_core.solvers import costs
from svr_core.solvers.newton import solver as newton
from svr_core.solvers.problem import Problem
from svr_core.solvers.rows import ComputedRows
from svr_core.solvers.smo import nonconvex, working_set
from svr_core.solvers.smo.pairs import take_steps
from svr_core.solvers.smo.solver import Smo
from svr_core.solvers.solution import Guess, Solution, best_of
from svr_core.solvers.workspace import Workspace

# All tuned.
_SMO_FIRST_UP_TO, _HANDFUL = working_set.SIZE, 40  # rows, and support vectors
_SMO_BEFORE_A_CHAIN = 1100  # rows
_USUAL_LEVEL = 1e-11
_LOW_RANK, _WIDE_TUBE = 50, 0.2  # at so low a rank, only so wide a tube can make SMO the quicker
_NEAR_ROUNDING = 100
_PILOT_FROM, _PILOT_ROWS, _PILOT_STEPS = 400, 200, 3  # rows, rows, and steps for each of them
_PILOT_SAMPLING = 8  # it takes at most one row in so many
_PILOT_TOLERANCE, _PILOT_FREE = 0.03, 0.4  # with a larger share of its rows free, the pilot shows nothing


def solve(problem: Problem, workspace: Workspace, watch: Watch, guess: Guess | None) -> tuple[Solution, Workspace]:
    size, rows = len(problem.y), workspace.rows
    if np.ptp(problem.y) <= 2 * problem.epsilon:  # the tube holds every point
        return Smo(problem, rows, watch, np.zeros(size)).solution(), workspace
    beta, residual = (guess.beta, guess.residual) if guess else (np.zeros(size), None)
    smo = Smo(problem, rows, watch, beta, residual)
    with serial_blas() if size >= _SMO_FIRST_UP_TO else nullcontext():  # small SMO fits use no BLAS
        if not problem.convex:
            return nonconvex.solve(problem, rows, watch), workspace
        by_smo, workspace, has_factor = _climb(problem, workspace, watch, smo, guess)
        if not has_factor or workspace.factor is None:
            return by_smo or smo.solution(), workspace
        watch.limit += watch.spent  # what SMO used up must not leave Newton half done
        with serial_blas():
            by_newton, factor = newton.solve(problem, rows, workspace.factor, watch, smo.as_guess() or guess)
        if watch.exhausted:
            by_smo = smo.solution()
        elif _may_mend(problem, by_newton, rows, watch):
            by_smo = Smo(problem, rows, watch, problem.feasible(by_newton.beta)).run(min(watch.limit, 2 * watch.spent))
        return best_of(problem, by_newton, by_smo), replace(workspace, factor=factor)


def _may_mend(problem: Problem, found: Solution, rows: ComputedRows, watch: Watch) -> bool:
    """Whether SMO could certify what Newton has not, in a time like Newton's."""
    first_pass = len(found.beta) * np.count_nonzero(found.beta) * rows.entry_cost
    is_affordable = bool(first_pass < watch.spent + costs.BRIEF)
    return not found.certificate.holds and found.certificate.rounding < problem.tolerance and is_affordable


def _climb(
    problem: Problem, workspace: Workspace, watch: Watch, smo: Smo, guess: Guess | None
) -> tuple[Solution | None, Workspace, bool]:
    """Up the ladder until SMO settles or Newton has a factor. Returns SMO's answer, if any, and whether Newton has."""
    found, has_factor = None, False
    support = _likely_support(problem, workspace, guess)
    for rank_limit, smo_work in _rungs(problem, workspace, support):
        if rank_limit:
            with serial_blas():
                workspace, has_factor = workspace.factorised(newton.level(problem, workspace.rows), rank_limit, watch)
        if not has_factor:
            found = found or smo.run(min(watch.spent + smo_work, watch.limit), support)
        if has_factor or watch.exhausted or (found and _is_final(problem, found)):
            break
    return found, workspace, has_factor


def _is_final(problem: Problem, found: Solution) -> bool:
    """Settled; or so near to float64's rounding that no route can close the gap, as there is no tube to aim inside."""
    certificate = found.certificate
    is_exact = certificate.violation < min(_NEAR_ROUNDING * certificate.rounding, problem.tolerance)
    return certificate.settled or (is_exact and problem.epsilon == 0 and not problem.has_budget)


def _rungs(problem: Problem, workspace: Workspace, support: float) -> Iterator[tuple[int, float]]:
    """The rank up to which Newton runs, and the work that SMO gets otherwise."""
    size, most = len(problem.y), workspace.max_rank(len(problem.y))
    is_small = size <= _SMO_FIRST_UP_TO or (size <= _SMO_BEFORE_A_CHAIN and workspace.has_chain)
    if (is_small or support <= _HANDFUL) and workspace.factor is None:
        yield 0, costs.small_smo_trial(size, problem.has_budget, _has_low_rank(workspace))
    limit = costs.first_rank_limit(size if _has_low_rank(workspace) else support)
    while limit < most:
        yield limit, costs.newton_fit(size, 2 * limit)
        limit *= 2
    yield most, math.inf


def _has_low_rank(workspace: Workspace) -> bool:
    """Whether the kernel's form alone promises that."""
    return workspace.kernel.rank_limit(workspace.X.shape[1]) < _LOW_RANK


def _likely_support(problem: Problem, workspace: Workspace, guess: Guess | None) -> float:
    """How many support vectors to expect, as SMO's cost goes by them: from a start, or from a fit to a sample."""
    size = len(problem.y)
    if size < _PILOT_FROM or workspace.factor or (_has_low_rank(workspace) and problem.epsilon < _WIDE_TUBE):
        return size
    if guess is not None:
        return int(np.count_nonzero(guess.beta))
    if problem.has_budget or problem.epsilon == 0:
        return min(problem.budget / problem.upper.mean(), size)
    some = spread_out(np.arange(size), min(_PILOT_ROWS, size // _PILOT_SAMPLING))
    pilot = replace(problem.sampled(some), tolerance=_PILOT_TOLERANCE)
    gram = workspace.rows.block(some, some)
    beta, residual, most_steps = np.zeros(len(some)), pilot.y.copy(), _PILOT_STEPS * len(some)
    steps, *_ = take_steps(
        gram, residual, beta, pilot.lower, pilot.upper, pilot.epsilon, np.inf, False, pilot.tolerance, most_steps, 1.0
    )
    free = len(pilot.free_rows(beta))
    if steps == most_steps or free > _PILOT_FREE * len(some):
        return size
    return free + (np.count_nonzero(beta) - free) * size / len(some)


def expected_work(sample: Workspace, rows: int, support: float, C: float) -> float:
    """The work of the quicker route, for so many rows like the sample's."""
    work = costs.smo_fit(rows, support, sample.rows.entry_cost, C)
    if sample.kernel.has_norm:
        with serial_blas():
            sample, has_factor = sample.factorised(_USUAL_LEVEL, len(sample.X) // 2 + 1, Watch())
        if has_factor and sample.factor and (rank := len(sample.factor.features)) <= sample.max_rank(rows):
            return min(work, costs.newton_fit(rows, rank))
    return work
