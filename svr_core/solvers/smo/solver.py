"""SMO on problems of any size: solve a small working set, update every residual, choose the next.

The rounds run in float32 on the rows that shrinking leaves in play. Between stages every residual is brought up to
date in float64 and certified, so neither short cut can reach the answer.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from svr_core.common.arrays import Floats, Indices
from svr_core.common.watch import Watch
from svr_core.solvers import costs
from svr_core.solvers.certificate import certify, extremes, midpoint, row_violations, sum_rounding
from svr_core.solvers.problem import GAP_AIM, Problem
from svr_core.solvers.rows import Rows
from svr_core.solvers.smo.free_step import FEWEST_FREE, expected_work, free_step
from svr_core.solvers.smo.pairs import take_steps
from svr_core.solvers.smo.working_set import SIZE, WorkingSet, size_for
from svr_core.solvers.solution import Guess, Solution

# All tuned. A violation is that of the maximal violating pair, m − M in Fan, Chen and Lin.
_OVER_RELAXATION = 1.5  # saves a fifth of the steps
_PART_GAIN, _WHOLE_GAIN = (0.5, 0.2), (0.9, 0.01)  # a round ends at these shares of the goal or the violation
_FIRST_GOAL = 4  # times the tolerance
_MARGIN, _LEAST_CUT, _DEEPEST_CUT = 0.9, 0.8, 0.02  # of what the certificate asks; of the goal, when it is lowered
_INSET_CUT = 4
_WORTH_HANDING_ON = 0.5  # a violation
_STAGE_GAIN = 1e-5  # the residuals are recomputed by the time that the violation has fallen to this share
_MOST_DRIFT = 0.1  # of float32's residuals, as a share of the stage's first violation
_RESOLUTION = 30  # times the rounding of a residual
_SHRINK_FROM, _SHRINK_BEYOND = 96, 0.5  # rows; a row's room, as a share of the violation
_REPEATED = 0.8  # the share of a round's rows that have moved before, past which rows are cached
_PATIENCE = 2.0  # times a free step's cost, which the pairs spend first
_STEADY = 0.75  # the share of free rows that must stay free for a free step to pay
_WHOLE_UP_TO = 3.05  # times a working set's size: so few rows are one block
_CROWDED = 0.35  # a working set grows if this share of it moves
_WHOLE_BYTES, _WORTH_WHOLE = 128_000_000, 0.6  # a larger block's most memory, and the least share of it that is used
_FLOAT32_REACH, _FINEST_GOAL = 1e15, 1e-15  # derived from float32's range, and from float64's rounding


@dataclass(frozen=True)
class Standing:
    """Where SMO stands: the best guess at the tube, and the worst violation by any allowed pair."""

    intercept: float
    epsilon: float
    violation: float
    by_edge: bool


def standing(problem: Problem, beta: Floats, residual: Floats, spare: float) -> Standing:
    top_low, top_high, bottom_low, bottom_high = extremes(residual, beta, problem.lower, problem.upper)
    on_edges = max(top_low - top_high, bottom_low - bottom_high)
    if spare == 0 and on_edges >= bottom_low - top_high:
        top, bottom = midpoint(top_low, top_high), midpoint(bottom_low, bottom_high)
        return Standing((top + bottom) / 2, (top - bottom) / 2, on_edges, by_edge=True)
    epsilon = problem.epsilon
    low, high = max(top_low - epsilon, bottom_low + epsilon), min(top_high - epsilon, bottom_high + epsilon)
    violation = bottom_low - top_high if spare == 0 else low - high
    return Standing(midpoint(low, high), epsilon, violation, by_edge=False)


class Smo:
    """A fit in progress. `run` can be called again, to go on from where it paused."""

    def __init__(
        self, problem: Problem, rows: Rows, watch: Watch, beta: Floats, residual: Floats | None = None
    ) -> None:
        self._problem, self._rows, self._watch = problem, rows, watch
        self._checked_beta = np.zeros(len(beta)) if residual is None else beta
        self._checked_residual = problem.y if residual is None else residual
        self._beta, self._steps, self._stuck = beta, 0, False
        self._rough = len(beta) > SIZE and 1 / _FLOAT32_REACH < problem.penalty < _FLOAT32_REACH
        self._stage: _Stage | None = None
        self._has_matrix = False  # whether a stage has built all of K in float64

    def run(self, until: float, support: float = math.inf, pause: float = math.inf) -> Solution | None:
        """The solution, or None if the work spent reaches `until` or `pause` first. `support` is a guess at its number.

        A pause waits for the round's end, and so changes none of the steps.
        """
        self._watch.stage = "SMO"
        solution = self.solution() if self._stage is None and self._beta.any() else None
        while solution is None or not (solution.certificate.settled or self._stuck):
            rows = self._rows.rough if self._rough else self._rows
            stage = self._stage = self._stage or _Stage(
                self._problem, rows, self._watch, self._beta, self._checked_residual, support
            )
            self._has_matrix |= stage.begins_whole and not self._rough
            finished = stage.run(until, pause)
            self._beta, believed = map(np.copy, stage.whole_state())
            if not finished:
                return None
            self._steps, self._stage = self._steps + stage.steps, None
            solution = self.solution()
            if self._rough:  # float32 serves for as long as its drift is small beside the progress made
                drift = float(np.abs(solution.residual - believed)[stage.index].max())
                self._rough = (
                    stage.steps > 0 and drift < _MOST_DRIFT * stage.first_violation and not stage.is_at_resolution
                )
            else:
                rounding = solution.certificate.rounding
                self._stuck = stage.is_at_resolution or (
                    stage.steps == 0 or stage.goal < max(rounding, _FINEST_GOAL) or rounding > self._problem.tolerance
                )
        return solution

    @property
    def support_size(self) -> int:
        return int(np.count_nonzero(self._beta))

    def as_guess(self) -> Guess | None:
        """Where it has paused, if that is near enough to the answer for another route to go on from."""
        if self._stage is None:
            return None
        now = standing(self._problem, *self._stage.whole_state(), self._problem.spare(self._beta))
        return Guess(self._beta, self._beta, now.intercept, now.epsilon) if now.violation < _WORTH_HANDING_ON else None

    def solution(self) -> Solution:
        """The current β, certified."""
        beta, residual = self._beta, self._checked_residual
        if len(moved := np.flatnonzero(beta != self._checked_beta)):
            rows = self._rows.whole if self._has_matrix else self._rows
            residual = residual - rows.combine(moved, beta[moved] - self._checked_beta[moved], self._watch)
            self._checked_beta, self._checked_residual = beta, residual
        certificate = certify(self._problem, beta, residual, sum_rounding(self._rows.magnitudes, beta))
        return Solution(beta, residual, certificate, "SMO", self._steps + (self._stage.steps if self._stage else 0))


class _Stage:
    """Rounds of SMO until the fit looks settled, dropping the rows that are far from mattering."""

    def __init__(
        self, problem: Problem, rows: Rows, watch: Watch, beta: Floats, residual: Floats, support: float
    ) -> None:
        self._whole, self._problem, self._rows, self._watch = problem, problem, rows, watch
        self._whole_beta, self._whole_residual = self._beta, self._residual = beta.copy(), residual.copy()
        now = standing(problem, self._beta, self._residual, problem.spare(self._beta))
        self.index, self._has_moved = np.arange(len(beta)), beta != 0
        movers = int(np.count_nonzero(self._violations(now) >= 0)) if self._has_moved.any() else support
        self._working = self._working_set(self.index[:0], size_for(movers, len(beta)))
        self.begins_whole = self._working is None
        self._began = self._pairs_since = watch.spent
        self._free_before = problem.free_rows(self._beta)
        self.steps, self.is_at_resolution, self._inset, self._roundoff = 0, False, 0.0, 0.0
        self.first_violation = now.violation
        self.goal = min(_FIRST_GOAL * problem.tolerance, self.first_violation)

    def whole_state(self) -> tuple[Floats, Floats]:
        """β and the residuals of all rows. Those of dropped rows are out of date."""
        some = self.index if len(self.index) < len(self._whole_beta) else slice(None)
        self._whole_beta[some], self._whole_residual[some] = self._beta, self._residual
        return self._whole_beta, self._whole_residual

    def _working_set(self, carried: Indices, size: int) -> WorkingSet | None:
        """None where the rows in play are best taken whole."""
        return WorkingSet(self._rows, carried, size) if len(self._beta) > _WHOLE_UP_TO * size else None

    def run(self, until: float, pause: float) -> bool:
        """False if the work spent reached either first."""
        while True:
            spare = self._problem.spare(self._beta)
            now = standing(self._problem, self._beta, self._residual, spare)
            if now.violation <= self.goal and not self._tighten(now.violation):
                return True
            # Residuals on the tube's edges are about ε in size, which limits what a round can resolve.
            self.is_at_resolution = now.violation < _RESOLUTION * self._roundoff * abs(now.epsilon)
            if self.is_at_resolution:
                return True
            if self._watch.spent >= min(until, pause):
                return False
            # A long solve is wasted if a dropped row should have been in it, so look at them all now and then.
            total = len(self._whole_beta)
            if len(self._beta) < total and self._watch.spent - self._began > costs.unshrinking(total) + self._began / 2:
                return True
            self._watch.approach(now.violation, self._problem.tolerance)
            if self.steps and len(self._beta) > _SHRINK_FROM:
                self._shrink(now)
            if not (self._take_free_step() or self._round(now, spare, until)):
                return True

    def _take_free_step(self) -> bool:
        """Take one if the pairs have long worked on much the same free rows."""
        problem, watch = self._problem, self._watch
        on_pairs = watch.spent - self._pairs_since
        if not problem.convex or on_pairs < _PATIENCE * expected_work(FEWEST_FREE):
            return False
        free = problem.free_rows(self._beta)
        if on_pairs < _PATIENCE * expected_work(len(free)):
            return False
        staying = len(np.intersect1d(self._free_before, self.index[free], assume_unique=True))
        is_steady = staying >= _STEADY * max(len(self._free_before), len(free))
        if is_steady:
            after = free_step(problem, self._rows, free, self._beta, self._residual, watch)
            self._residual -= self._rows.combine(free, after - self._beta[free], watch)
            self._beta[free], self.steps = after, self.steps + 1
        self._free_before, self._pairs_since = self.index[problem.free_rows(self._beta)], watch.spent
        return is_steady

    def _tighten(self, violation: float) -> bool:
        """Lower the goal if the running residuals show that the certificate would fail."""
        problem = self._whole  # only the rows in play are judged: no round can mend the others
        in_play = replace(self._problem, epsilon=problem.epsilon) if self._inset else self._problem
        trial = certify(in_play, self._beta, self._residual, np.zeros(len(self._beta)))
        primal = abs(trial.primal)
        if len(self._beta) < len(problem.y):
            primal = abs(problem.dual(*self.whole_state()) + trial.primal - trial.dual)
        gap = (trial.primal - trial.dual) / primal if primal else 0.0
        # Both the certificate's violation and the gap shrink about in step with the pairs' violation.
        factor = _MARGIN * problem.tolerance / max(trial.violation, 1e-300) if violation > problem.tolerance else 1.0
        if problem.convex and gap > _MARGIN * GAP_AIM:
            factor = min(factor, _LEAST_CUT * GAP_AIM / gap)
            if self._move_inset(violation, gap * primal):
                return True
        if self.steps and (factor >= 1 or violation < _STAGE_GAIN * min(self.first_violation, 1) or violation <= 0):
            return False
        self.goal = violation * min(max(factor, _DEEPEST_CUT), _LEAST_CUT)
        return violation > 0

    def _move_inset(self, violation: float, gap: float) -> bool:
        """Aim inside the tube, if that is the easier goal; or less far inside, if the inset is what keeps the gap."""
        problem, (beta, residual) = self._whole, self.whole_state()
        if self._inset:
            inset, is_better = self._inset / _INSET_CUT, self._inset > max(_INSET_CUT * violation, _FINEST_GOAL)
        else:
            inset = problem.inset(beta, residual)
            is_better = inset > 0 and inset * gap > violation * _LEAST_CUT * GAP_AIM * problem.dual(beta, residual)
        if is_better:
            self._problem = replace(self._problem, epsilon=problem.epsilon - inset)
            self._inset = self.goal = inset
        return is_better

    def _round(self, now: Standing, spare: float, until: float) -> bool:
        """Solve one block, and return whether anything moved."""
        problem, working, watch, (least, most) = self._problem, self._working, self._watch, costs.SMO_ROUND_LIMITS
        if working is None:
            self._rows = whole = self._rows.whole
            gram, block, (of_goal, of_violation) = whole.gram, np.arange(len(self._beta)), _WHOLE_GAIN
        else:
            gram = working.renew(problem, self._beta, self._residual, now.epsilon)
            block, (of_goal, of_violation) = working.members, _PART_GAIN
        self._roundoff, began = float(np.finfo(gram.dtype).eps), watch.spent
        tolerance = max(of_goal * self.goal, of_violation * now.violation)
        max_steps = int(min(max(until - watch.spent, least), most) / costs.smo_step(len(block)))
        before = self._beta[block]
        after, local = before.copy(), (self._residual[block] - now.intercept).astype(gram.dtype)
        lower, upper = problem.lower[block], problem.upper[block]
        steps, *_ = take_steps(
            gram,
            local,
            after,
            lower,
            upper,
            problem.epsilon,
            spare,
            now.by_edge,
            tolerance,
            max_steps,
            _OVER_RELAXATION,
        )
        self.steps += steps
        watch.spend(costs.smo_round(steps, len(block), local.itemsize, is_renewed=working is not None))
        change = after - before
        moved = np.flatnonzero(change)
        self._beta[block] = after
        if working is None:
            self._residual = local.astype(np.float64) + now.intercept
            return len(moved) > 0
        # Fresh memory is dear, so nothing is cached until most of a round's rows have moved before.
        if np.count_nonzero(self._has_moved[rows := self.index[block[moved]]]) > _REPEATED * len(moved):
            self._rows = self._rows.cached
        self._has_moved[rows] = True
        self._residual -= self._rows.combine(block[moved], change[moved], watch)
        if len(moved) > _CROWDED * len(block) and len(block) < SIZE:
            self._working = self._working_set(block, size_for(len(block), len(self._beta)))
        elif self._is_better_whole(now, steps, watch.spent - began, local.itemsize):
            self._working = None
        return len(moved) > 0

    def _is_better_whole(self, now: Standing, steps: int, work: float, itemsize: int) -> bool:
        """Where rows hardly affect one another, a round takes few steps for all that it costs."""
        size = len(self._beta)
        if size**2 * itemsize > _WHOLE_BYTES or steps * costs.smo_step(size) > work:
            return False
        if len(self._problem.free_rows(self._beta)) <= SIZE:
            return False
        return bool(np.mean((self._beta != 0) | (self._violations(now) >= 0)) > _WORTH_WHOLE)

    def _violations(self, now: Standing) -> Floats:
        """Each row's; below zero where it has room to spare."""
        problem = self._problem
        return row_violations(self._residual - now.intercept, self._beta, problem.lower, problem.upper, now.epsilon)

    def _shrink(self, now: Standing) -> None:
        problem, beta = self._problem, self._beta
        keep = np.flatnonzero(self._violations(now) > -_SHRINK_BEYOND * now.violation)
        if (rows := self._rows.narrowed(keep)) is None:
            return
        self.whole_state()
        budget = float(np.abs(beta[keep]).sum()) + problem.spare(beta)
        self._problem = replace(
            problem, y=problem.y[keep], lower=problem.lower[keep], upper=problem.upper[keep], budget=budget
        )
        self._rows, self.index = rows, self.index[keep]
        self._beta, self._residual = beta[keep], self._residual[keep]
        if self._working is not None:
            is_member = np.zeros(len(beta), bool)
            is_member[members := self._working.members] = True
            self._working = self._working_set(np.flatnonzero(is_member[keep]), len(members))
