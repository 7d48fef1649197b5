"""A stationary point, for a kernel that is not positive semi-definite. It depends on the problem alone."""

from dataclasses import replace

import numpy as np

from svr_core.common.arrays import Floats, spread_out
from svr_core.common.watch import Watch
from svr_core.solvers import costs
from svr_core.solvers.problem import Problem
from svr_core.solvers.rows import ComputedRows
from svr_core.solvers.smo.solver import Smo
from svr_core.solvers.solution import Solution

# All tuned.
_SAMPLE_FROM, _SAMPLING = 2500, 4  # rows, and the share of them in the sample: one in so many
_MOSTLY_BOUNDED = 0.1  # a sample with more of its support vectors free is no guide
_FIRST_LOOK, _HANDFUL = 2e6, 20  # after so much work, a sample with so few support vectors is crawling to no purpose
_FIRST_TOLERANCE = 2e-3  # above `fit`'s default
_C_STAGES, _C_GROWTH, _STAGE_LOOSENESS = 6, 3.0, 10


def solve(problem: Problem, rows: ComputedRows, watch: Watch) -> Solution:
    """Every fine tolerance takes the same way to begin with, and so refines the same stationary point."""
    rough = replace(problem, tolerance=max(problem.tolerance, _FIRST_TOLERANCE))
    found = _from_sample(rough, rows, watch).run(watch.spent + costs.patience(len(problem.y)))
    found = found or _by_raising_C(rough, rows, watch)
    smo = Smo(problem, rows, watch, found.beta, found.residual)
    finer = smo.run(watch.limit) or smo.solution()
    return replace(finer, steps=found.steps + finer.steps)


def _from_sample(problem: Problem, rows: ComputedRows, watch: Watch) -> Smo:
    """Nearly every β ends at 0 or a bound, and a sample's curve tells which. That spares SMO a step for each."""
    beta = np.zeros(len(problem.y))
    if len(beta) < _SAMPLE_FROM:
        return Smo(problem, rows, watch, beta)
    some = spread_out(np.arange(len(beta)), len(beta) // _SAMPLING)
    sample, sample_rows = problem.sampled(some), rows.only(some)
    aside = Watch(stop=watch.stop)  # its progress is not the fit's
    smo = _from_sample(sample, sample_rows, aside)
    stalled_at = aside.spent + costs.patience(len(some))
    found = smo.run(stalled_at, pause=aside.spent + _FIRST_LOOK)
    if found is None and smo.support_size > _HANDFUL:
        found = smo.run(stalled_at)
    watch.spend(aside.spent)
    if found is None or len(sample.free_rows(found.beta)) >= _MOSTLY_BOUNDED * np.count_nonzero(found.beta):
        return Smo(problem, rows, watch, beta)
    support = np.flatnonzero(found.beta)
    order = np.argsort(problem.y - rows.combine(some[support], found.beta[support], watch), kind="stable")
    # As much weight on each side as the sample has, given to the rows that lie farthest out.
    for side, bounds in ((order, problem.lower), (order[::-1], problem.upper)):
        left = np.abs(found.beta).sum() / 2 - np.cumsum(sizes := np.abs(bounds[side])) + sizes
        beta[side] += np.sign(bounds[side]) * np.clip(left, 0, sizes)
    return Smo(problem, rows, watch, problem.feasible(beta))


def _by_raising_C(problem: Problem, rows: ComputedRows, watch: Watch) -> Solution:
    """For a stalled problem. SMO crawls to a far bound, so bring the bound up in stages."""
    beta: Floats = np.zeros(len(problem.y))
    for stage in range(_C_STAGES, -1, -1):
        share, tolerance = _C_GROWTH**-stage, problem.tolerance * (_STAGE_LOOSENESS if stage else 1)
        lower, upper, budget = problem.lower * share, problem.upper * share, problem.budget * share
        scaled = replace(problem, lower=lower, upper=upper, budget=budget, tolerance=tolerance)
        smo = Smo(scaled, rows, watch, scaled.feasible(_C_GROWTH * beta))
        solution = smo.run(watch.spent + watch.limit / (2 * _C_STAGES) if stage else watch.limit) or smo.solution()
        beta = solution.beta
    return solution
