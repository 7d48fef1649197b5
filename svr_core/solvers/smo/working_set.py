"""SMO's working set: some rows and their kernel block, of which each round replaces a part."""

import numpy as np

from svr_core.common.arrays import Floats, Indices
from svr_core.common.compiling import compiled
from svr_core.solvers.problem import Problem
from svr_core.solvers.rows import Rows

# All tuned.
SIZE = 672  # the most rows: few enough to stay in the processor's cache, and no power of two, which would thrash it
_LEAST_SIZE, _SIZE_STEP = 160, 32
_PER_MOVER, _PER_ROOT = 3, 2  # rows, for each that is likely to move and for the square root of all
_CARRIED = 0.6  # the most of a block that is kept for being free
_OLDEST = 7  # rounds; older members count alike


def size_for(movers: float, rows: int) -> int:
    """With few support vectors, a block need only be worth the round's passes over all the rows."""
    return int(min(max(_PER_MOVER * movers, _PER_ROOT * rows**0.5, _LEAST_SIZE), SIZE)) // _SIZE_STEP * _SIZE_STEP


class WorkingSet:
    def __init__(self, rows: Rows, carried: Indices, size: int) -> None:
        """`carried`, made up to `size` with any others."""
        others = np.delete(np.arange(size), carried[carried < size])
        self._rows, self.members = rows, np.concatenate([carried, others])[:size]
        self._ages = np.zeros(size, np.intp)
        self._gram: Floats | None = None

    def renew(self, problem: Problem, beta: Floats, residual: Floats, epsilon: float) -> Floats:
        """Bring in the rows that most want to move, and return the members' kernel block."""
        slots = _replace(self.members, self._ages, residual, beta, problem.lower, problem.upper, epsilon)
        if self._gram is None or len(self.members) < SIZE or len(slots) > SIZE / 2:  # quicker afresh than patched
            self._gram = self._rows.block(self.members, self.members)
        else:
            _overwrite(self._gram, slots, self._rows.block(self.members[slots], self.members))
        return self._gram


@compiled
def _replace(
    members: Indices, ages: Indices, residual: Floats, beta: Floats, lower: Floats, upper: Floats, epsilon: float
) -> Indices:
    """Keep the newest free members, and add the keenest to rise and to fall from each stripe of rows.

    Returns the slots that changed hands.
    """
    wanted, is_member = np.zeros(len(beta), np.bool_), np.zeros(len(beta), np.bool_)
    kept, size = 0, len(members)
    for age in range(_OLDEST + 1):
        for slot in range(size):
            row = members[slot]
            if ages[slot] == age and kept < size * _CARRIED and beta[row] != 0 and lower[row] < beta[row] < upper[row]:
                wanted[row], kept = True, kept + 1
    for slot in range(size):
        is_member[members[slot]] = True
        ages[slot] = min(ages[slot] + 1, _OLDEST) if wanted[members[slot]] else 0

    stripes = (size - kept) // 2
    risers, fallers = np.full(stripes, -1), np.full(stripes, -1)
    most_rising, most_falling = np.full(stripes, -np.inf), np.full(stripes, -np.inf)
    for first in range(0, len(beta), stripes):
        betas, residuals, taken = beta[first:], residual[first:], wanted[first:]
        lows, highs = lower[first:], upper[first:]
        for k in range(min(stripes, len(betas))):
            b, r = betas[k], residuals[k]
            rising = r - (epsilon if b >= 0 else -epsilon) if (b < highs[k]) & ~taken[k] else -np.inf
            falling = (epsilon if b > 0 else -epsilon) - r if (b > lows[k]) & ~taken[k] else -np.inf
            if rising > most_rising[k]:
                risers[k], most_rising[k] = first + k, rising
            if falling > most_falling[k]:
                fallers[k], most_falling[k] = first + k, falling
    for stripe in range(stripes):
        for row in (risers[stripe], fallers[stripe]):
            if row >= 0:
                wanted[row] = True

    slots, changed, slot = np.empty(size, np.intp), 0, 0
    for stripe in range(stripes):
        for row in (risers[stripe], fallers[stripe]):
            if row >= 0 and not is_member[row]:
                while wanted[members[slot]]:
                    slot += 1
                members[slot], is_member[row], slots[changed] = row, True, slot
                changed += 1
    return slots[:changed]


@compiled
def _overwrite(gram: Floats, slots: Indices, fresh: Floats) -> None:
    """Put new rows into a symmetric matrix."""
    is_new = np.zeros(len(gram), np.bool_)
    for k in range(len(slots)):
        row, is_new[slots[k]] = gram[slots[k]], True
        for j in range(len(row)):
            row[j] = fresh[k, j]
    for j in range(len(gram)):
        for k in range(0 if is_new[j] else len(slots)):
            gram[j, np.uintp(slots[k])] = fresh[k, j]
