"""The cost model: estimated nanoseconds for each kind of work. Every figure here is tuned, to measured times.

They steer the choice of route and bound a fit's work, but never decide whether it has converged.
"""

import math

from svr_core.common.compiling import either_way

BETWEEN_CHECKS = 2e7  # for a request to stop
BRIEF = 1e9  # nobody minds so much more, on a fit that is in trouble
CACHED_VALUE, STORED_VALUE = 0.15, 0.12  # a cached kernel value: on average, and once it is stored
WRITTEN_VALUE = 0.55  # to memory that is not in the processor's cache
SMO_ROUND_LIMITS = 1e4, 2e6
NEWTON_CALL, CHAINED_ROW = 50_000, 60  # the second in each of Newton's steps
LEAST_BATCH = 64  # rows of a kernel sum


def rows_between_checks(row_work: float) -> int:
    return max(LEAST_BATCH, int(BETWEEN_CHECKS / row_work))


def work_limit(rows: int, features: int) -> float:
    """Half a minute, and time for a few hundred passes over the kernel matrix."""
    return 3e10 + rows**2 * (300 + 3.0 * features)


def patience(rows: int) -> float:
    """What SMO may spend with no other route to change to, before it counts as stalled."""
    return 2e7 + 5 * rows**2


def unshrinking(rows: int) -> float:
    """What SMO may spend between two looks at every row."""
    return 10 * (rows**2 + 3e5)


def smo_step(working_set: int, itemsize: int = 8) -> float:
    return 60 + working_set * itemsize / 8


def smo_round(steps: int, working_set: int, itemsize: int, is_renewed: bool) -> float:
    return 30_000 + steps * smo_step(working_set, itemsize) + is_renewed * working_set**2 / 2


def smo_fit(rows: int, support: float, entry: float, C: float) -> float:
    """Where a float64 kernel value costs `entry`."""
    return 3 * rows * support * entry * math.sqrt(max(C, 1))


def free_step(free: int, pinned: float | None = None) -> float:
    return 250_000 + free**2 * (4 + 0.3 * (free / 20 if pinned is None else pinned)) + free**3 / 90


def first_rank_limit(support: float) -> int:
    """Up to this rank, Newton is likely to beat SMO on a fit with so many support vectors."""
    return max(int(3.5 * math.sqrt(support)) - 20, 30)


def newton_fit(rows: int, rank: int) -> float:
    rank = min(rank, rows)
    return 1e6 + rows * (300 + 15 * rank + 0.2 * rank**2) + 0.3 * rank**3


def small_smo_trial(rows: int, under_nu: bool, has_low_rank: bool) -> float:
    return (1e6 + 250 * rows) * (1.6 if under_nu else 1) * (0.5 if has_low_rank else 1)


@either_way
def newton_step(rows: int, rank: int, free: int) -> float:
    side = min(rank, free)
    return 10_000 + rows * (10 + 0.4 * rank) + 0.04 * side * (rank * free + side * side)


def interpolation(sources: int, targets: int, degrees: list[int]) -> float:
    grid = math.prod(degree + 1.0 for degree in degrees)
    return 3e5 + grid * (sources + 0.2 * targets) + 4 * targets * sum(degrees) + max(degrees) ** 3.0


def cholesky_panel(rows: int, done: int, width: int) -> float:
    return 0.04 * rows * width * (done + width)


def rank_sample(rows: int) -> float:
    return rows**2 + 0.03 * rows**3


def elimination(rows: int, rank: int, added: int, entry: float) -> float:
    """Adding pivots to a factor, where one kernel value costs `entry`."""
    return 100_000 + rows * added * (entry + 0.06 * (rank + added) + 1)
