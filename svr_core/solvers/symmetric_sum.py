"""Σβ·K at every point, where many points have a β. K is symmetric, so each value above its diagonal serves twice."""

from functools import partial

import numpy as np

from svr_core.common.arrays import Floats, Indices
from svr_core.common.gathering import gather
from svr_core.common.machine import share
from svr_core.common.watch import Watch
from svr_core.kernels.forms import CompiledForm
from svr_core.solvers import costs

# All tuned.
_FEWEST_ROWS, _LEAST_SHARE = 1500, 0.35  # with a β
_MOST_COPIED = 100_000_000  # bytes, as it puts the points in a new order
_MOST_BATCH = 640  # rows, as the square on the diagonal is computed whole


def pays(rows: int, points: Floats) -> bool:
    return rows >= max(_FEWEST_ROWS, _LEAST_SHARE * points.shape[1]) and points.nbytes <= _MOST_COPIED


def combine(form: CompiledForm, quick: bool, points: Floats, rows: Indices, weights: Floats, watch: Watch) -> Floats:
    size, cost = points.shape[1], form.entry_cost(points)
    order = np.concatenate([rows, np.delete(np.arange(size), rows)])
    points, beta, sums = gather(points, order, 0), np.pad(weights, (0, size - len(rows))), np.zeros(size)

    def part(some: Indices, back: dict[int, Floats], start: int, stop: int) -> None:
        start, stop, beyond = some[0] + start, some[0] + stop, some[-1] + 1
        form.add_sums(quick, points, some, beta[some], points, sums, start, min(stop, beyond))
        back[start] = form.add_both_sums(quick, points, some, beta, sums, max(start, beyond), stop)

    batch = min(costs.rows_between_checks(size * cost), _MOST_BATCH)
    for first in range(0, len(rows), batch):
        some = np.arange(first, min(first + batch, len(rows)))
        back: dict[int, Floats] = {}
        share(partial(part, some, back), size - first, work := len(some) * (size - first) * cost)
        sums[some] += sum(back[start] for start in sorted(back))  # in an order that no thread can change
        watch.spend(work)
    out = np.empty(size)
    out[order] = sums
    return out
