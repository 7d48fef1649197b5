"""The Newton route from start to certificate, for the true kernel and not just its factor."""

import math
from dataclasses import replace

import numpy as np

from svr_core.common.arrays import ROUNDOFF, Floats, spread_out
from svr_core.common.watch import Watch
from svr_core.solvers.certificate import certify, row_violations, sum_rounding
from svr_core.solvers.newton.direction import solve_lifted
from svr_core.solvers.newton.factor import FINEST, Factor
from svr_core.solvers.newton.proximal import GROWTH, refine
from svr_core.solvers.newton.semismooth import Iterate
from svr_core.solvers.newton.streamed import LEAST_IN_PLAY, StreamedFactor
from svr_core.solvers.problem import Problem
from svr_core.solvers.rows import ComputedRows
from svr_core.solvers.solution import Guess, Solution, best_of

# Tuned.
_FIRST_SIGMA, _WARM_SIGMA = 8.0, 20.0  # times C; and times that, for a start that is already near
_CURVE_ROWS, _CURVE_RANK = 400, 120  # that carry a curve over to a new factor; past this rank it gains nothing
_LARGEST_BETA = 1e3  # times 1/K: about as far as β goes where nothing bounds it
_SAMPLE_SIGMA, _SAMPLE_AIM, _AFTER_SAMPLE = 8.0, 0.01, 0.01  # the first and the last multiply σ
_WORTH_A_SAMPLE, _SAMPLING = 250_000, 12  # values in a factor; the sample has one row in so many
_ROW_AS_VALUES = 10  # what a step spends on a row, apart from its features
_ROUGH_AIM, _AFTER_ROUGH = 0.5, 4.0  # a violation; times σ
_OUTLINE_FROM, _OUTLINE_SHARE, _OUTLINE_AIM = 60, 0.5, 0.1  # a rank, the largest share of it, and a violation
_FAINT = 0.1  # σ times a pivot's square, below which its feature hardly moves a step
_COARSEST = 1e-9  # level of a factor
_FACTOR_SHARE, _AIM_SHARE, _MISMATCH_SHARE = 0.3, 0.03, 0.1  # of the tolerance: for the factor, the steps, and w
_INSET_CUT = 3  # at each check, in case the inset is what keeps the gap
_MAX_CHECKS, _MAX_DIRECT_CHECK = 6, 2e9  # certificates; kernel values for one
# Derived from float64's rounding: in w, next to a bound, in Σβ, and in a spent budget.
_LOST_IN_W, _AT_BOUND, _LOST_IN_SUM, _AT_BUDGET = 1e-17, 1e-13, 1e-12, 1e-7
_TINY = 1e-100


def level(problem: Problem, rows: ComputedRows) -> float:
    """How fine a factor must be for its error bound to pass even if every |β| is C."""
    worst = problem.penalty * float(rows.magnitudes.max() * rows.magnitudes.sum())
    needed = min(_COARSEST, _FACTOR_SHARE * problem.tolerance / max(worst, _TINY))
    return max(FINEST, 10.0 ** math.floor(math.log10(max(needed, _TINY))))


def solve(
    problem: Problem, rows: ComputedRows, factor: Factor, watch: Watch, guess: Guess | None
) -> tuple[Solution, Factor]:
    """From the guess; failing that with the finest factor; and failing that from nothing."""
    solution = _attempt(problem, rows, factor, watch, guess)
    if not solution.certificate.settled and factor.level > FINEST:
        factor = factor.extended(FINEST, factor.max_rank, watch)
        guess = Guess(solution.beta, solution.beta, solution.certificate.intercept, solution.certificate.epsilon)
        solution = _attempt(problem, rows, factor, watch, guess)
    if not solution.certificate.holds and guess is not None and not watch.exhausted:
        solution = best_of(problem, solution, _attempt(problem, rows, factor, watch, None))
    return solution, factor


def _attempt(problem: Problem, rows: ComputedRows, factor: Factor, watch: Watch, guess: Guess | None) -> Solution:
    watch.stage, best, state = "Newton", None, _first_iterate(problem, rows, factor, watch, guess)
    for checks, _ in enumerate(refine(problem, factor, watch, state, _AIM_SHARE * problem.tolerance), 1):
        best = best_of(problem, best, solution := _certified(problem, rows, factor, watch, state))
        if solution.certificate.settled or checks == _MAX_CHECKS:
            break
        if not problem.has_budget and best.certificate.violation < problem.tolerance:  # only the gap is short
            state.epsilon = problem.epsilon - problem.inset(best.beta, best.residual) / _INSET_CUT ** (checks - 1)
    return replace(best_of(problem, best), steps=state.steps)


def _first_iterate(problem: Problem, rows: ComputedRows, factor: Factor, watch: Watch, guess: Guess | None) -> Iterate:
    # A large C may never be reached; then β's size is set by K's, and a σ far past that costs β its digits.
    natural = _LARGEST_BETA / max(float(rows.magnitudes.mean()), _TINY) ** 2
    sigma, beta = _FIRST_SIGMA * min(problem.penalty, natural), np.zeros(len(problem.y))
    if guess is not None:
        weights, intercept = guess.weights, guess.intercept
        if weights is None or len(weights) != len(factor.features) + len(factor.chain.order):  # it may have grown
            weights, intercept = _nearest_curve(factor, guess, sigma / _FIRST_SIGMA)
        epsilon = guess.epsilon if problem.has_budget else problem.epsilon
        misfit = np.abs(problem.y - factor.values(weights) - intercept).mean()
        if misfit <= np.abs(problem.y).mean():  # else the kernel has changed too much for it to help
            return Iterate(guess.beta, weights, intercept, epsilon, sigma * _WARM_SIGMA)
    if isinstance(factor, StreamedFactor):  # no step can take every row, so the sieve needs a curve to begin with
        state = _on_sample(problem, factor, watch, len(beta) // LEAST_IN_PLAY, sigma, _SAMPLE_AIM)
        residual = problem.y - factor.values(state.weights) - state.intercept
        beta = np.where(residual > state.epsilon, problem.upper, np.where(residual < -state.epsilon, problem.lower, 0))
        return replace(state, beta=beta, sigma=state.sigma * _AFTER_SAMPLE)
    outline = _outline(factor, sigma)
    if len(beta) * (len(outline.features) + _ROW_AS_VALUES) >= _WORTH_A_SAMPLE and not factor.chain_form:
        rough = _on_sample(problem, outline, watch, len(beta) // _SAMPLING, sigma, _ROUGH_AIM)
        state = replace(rough, beta=beta, sigma=sigma * _AFTER_ROUGH)
    else:
        state = Iterate(beta, outline.weights(beta), 0.0, problem.epsilon, sigma)
    if outline is factor:
        return state
    state = next(refine(problem, outline, watch, state, _OUTLINE_AIM))
    weights = np.pad(state.weights, (0, len(factor.features) - len(outline.features)))
    return replace(state, weights=weights, sigma=state.sigma * GROWTH)


def _nearest_curve(factor: Factor, guess: Guess, stiffness: float) -> tuple[Floats, float]:
    """w and b for a guess that was made with another factor.

    Under a new kernel the old β draw a wild curve. Each row pulls it back to the old one, about as stiffly as C.
    """
    weights = factor.weights(guess.function)
    if guess.sums is None or factor.chain_form or len(weights) > _CURVE_RANK:
        return weights, guess.intercept
    some = spread_out(np.arange(len(guess.sums)), _CURVE_ROWS)
    features, sums = factor.features_of(some), guess.sums[some]
    centre = features.mean(axis=1)
    features -= centre[:, None]
    give = len(some) / len(guess.sums) / stiffness
    weights = give * weights + features @ sums
    solve_lifted(features @ features.T + give * np.eye(len(weights)), weights[None])
    return weights, guess.intercept + float(sums.mean() - centre @ weights)


def _on_sample(problem: Problem, factor: Factor, watch: Watch, count: int, sigma: float, aim: float) -> Iterate:
    """A rough fit to some of the rows."""
    some = spread_out(np.arange(len(problem.y)), count)
    sample = Factor(factor.rows, factor.features_of(some), factor.leftover[some], factor.level)
    state = Iterate(np.zeros(len(some)), np.zeros(len(factor.features)), 0.0, problem.epsilon, sigma * _SAMPLE_SIGMA)
    return next(refine(problem.sampled(some), sample, watch, state, aim))


def _outline(factor: Factor, sigma: float) -> Factor:
    """The first steps free the most rows and need the least detail, so they use the strongest features alone."""
    if len(factor.pivots) < _OUTLINE_FROM or factor.chain_form:
        return factor
    pivots = factor.features[np.arange(len(factor.pivots)), factor.pivots]
    rank = 1 + int(np.flatnonzero(sigma * pivots**2 > _FAINT).max(initial=0))
    return replace(factor, features=factor.features[:rank]) if rank <= _OUTLINE_SHARE * len(pivots) else factor


def _certified(problem: Problem, rows: ComputedRows, factor: Factor, watch: Watch, state: Iterate) -> Solution:
    beta = _balanced(problem, state.beta, rows.magnitudes)
    weights, rounding = factor.weights(beta), sum_rounding(rows.magnitudes, beta)
    if factor.level == 0 and not factor.chain_form:
        return _certified_by_weights(problem, factor, beta, state.weights, state.weights - weights)
    if rounding.max() > problem.tolerance:
        weights = state.weights  # Σβ·K is lost in rounding; this is the nearest thing to the answer
    elif (
        not factor.chain_form
        and np.linalg.norm(state.weights - weights) * rows.magnitudes.max() > _MISMATCH_SHARE * problem.tolerance
    ):
        beta = _matched(problem, factor, beta, state.weights - weights, rows.magnitudes)
        weights = factor.weights(beta)
    values, error = factor.values(weights), factor.spill(beta) * np.sqrt(factor.leftover)
    residual, norm_squared = problem.y - values, factor.norm_squared(weights, values)
    certificate = certify(problem, beta, residual, rounding, error=error, norm_squared=norm_squared)
    if not certificate.settled and certificate.rounding < problem.tolerance and error.any():
        room = row_violations(residual - certificate.intercept, beta, problem.lower, problem.upper, certificate.epsilon)
        doubtful, support = np.flatnonzero(room + 2 * error.max() > 0), np.flatnonzero(beta)
        if len(doubtful) * len(support) <= _MAX_DIRECT_CHECK:
            direct = rows.combine_at(rows.points.take(doubtful, axis=1), support, beta[support], watch)
            residual[doubtful], error[doubtful] = problem.y[doubtful] - direct, 0
            certificate = certify(problem, beta, residual, rounding, error=error, norm_squared=norm_squared)
    return Solution(beta, residual, certificate, "Newton", 0, weights, factor.shortcut(beta, weights))


def _certified_by_weights(
    problem: Problem, factor: Factor, beta: Floats, weights: Floats, mismatch: Floats
) -> Solution:
    """The linear kernel's check. It goes through w, as on raw timestamps Σβ·K loses every digit."""
    residual = problem.y - factor.values(weights)
    rounding = ROUNDOFF * factor.term_sizes(weights)
    norm_squared, apart = float(weights @ weights), float(mismatch @ mismatch) / 2
    certificate = certify(problem, beta, residual, rounding, norm_squared=norm_squared, mismatch=apart)
    return Solution(beta, residual, certificate, "Newton", 0, weights)


def _matched(problem: Problem, factor: Factor, beta: Floats, mismatch: Floats, magnitudes: Floats) -> Floats:
    """β with its free values nudged to give Newton's w. Where K's rows differ hugely in size, σ cannot resolve them."""
    free = problem.free_rows(beta)
    sums = [np.ones(len(free)), *([np.sign(beta[free])] if problem.spare(beta) == 0 else [])]
    scale = 1 / np.maximum(magnitudes[free], _TINY)
    system, wanted = np.vstack([factor.features_of(free), *sums]) * scale, np.append(mismatch, np.zeros(len(sums)))
    if not (len(free) and np.isfinite(wanted).all()):
        return beta
    nudged = beta.copy()
    wanted[len(mismatch)] = -beta.sum()
    nudged[free] += scale * np.linalg.lstsq(system, wanted)[0]
    return np.clip(nudged, problem.lower, problem.upper)


def _balanced(problem: Problem, beta: Floats, magnitudes: Floats) -> Floats:
    """A copy of β without the rounding that a proximal step leaves next to 0 and ±C, and in its sums."""
    beta = beta.copy()
    size = np.abs(beta)
    free = problem.free_rows(beta)
    part = beta[free]
    penalty = np.where(part > 0, problem.upper[free], -problem.lower[free])
    adds_nothing_to_w = size[free] * magnitudes[free] < _LOST_IN_W * float(size @ magnitudes)
    part[adds_nothing_to_w & (size[free] < _LOST_IN_SUM * size.sum())] = 0  # a row with φ(x) ≈ 0 still counts in Σβ
    beta[free] = part = np.where(size[free] > penalty * (1 - _AT_BOUND), np.copysign(penalty, part), part)
    total, used = float(beta.sum()), float(np.abs(beta).sum())
    over = used - problem.budget if used > problem.budget * (1 - _AT_BUDGET) else 0.0
    if max(abs(total), abs(over)) > _LOST_IN_SUM * used:
        room = np.abs(part) * (penalty - np.abs(part)) / np.maximum(magnitudes[free], _TINY) ** 2
        sides = [(part > 0, (total + over) / 2), (part < 0, (total - over) / 2)] if over else [(room > 0, total)]
        for side, excess in sides:
            if room[side].any():
                part[side] -= excess * room[side] / room[side].sum()
        beta[free] = np.clip(part, problem.lower[free], problem.upper[free])
    return beta
