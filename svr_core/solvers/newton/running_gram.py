"""Σφφᵀ over the free rows. Few of them change between Newton's steps, so a large one is updated and not rebuilt."""

import numpy as np

from svr_core.common.arrays import Floats, Indices
from svr_core.common.compiling import compiled, either_way, internal
from svr_core.solvers.newton.space import LowRankSpace, Tally

_WORTH_UPDATING = 2_000_000  # tuned: multiplications in a rebuild
_MOST_CHANGED = 0.6  # tuned: the share of the free rows that may come and go in one update
_MOST_CANCELLED = 100  # so that all that has been taken away costs a diagonal entry at most two digits
_EDGES = 2  # a tally has both, whether or not ε is solved for


def empty_tally(rank: int, rows: int) -> Tally:
    return Tally(np.zeros((rank + _EDGES, rank + _EDGES)), np.zeros(rank + _EDGES), np.zeros(rows))


@either_way
def running_gram(space: LowRankSpace, tally: Tally, free: Indices, edges: Floats) -> Floats:
    """As `space.gram`."""
    rank = len(tally.sums) - _EDGES
    if len(free) * rank * rank < _WORTH_UPDATING:
        return space.gram(free, edges)
    for is_afresh in (False, True):
        come, come_edges, gone, gone_edges = _turn_over(tally, free, edges, is_afresh)
        gram, is_sound = _updated(tally, space.gram(come, come_edges), space.gram(gone, gone_edges), rank + len(edges))
        if is_sound:
            break
    return gram


@compiled
def _turn_over(tally: Tally, free: Indices, edges: Floats, is_afresh: bool) -> tuple[Indices, Floats, Indices, Floats]:
    """Note the free rows' sides. Returns the rows to add to the sums and those to take away, each with their edges."""
    old, new, changed = tally.sides, np.zeros(len(tally.sides)), 0
    for j in range(len(free)):
        new[free[j]] = edges[-1, j]
    for i in range(len(old)):
        changed += old[i] != new[i]
    if is_afresh or changed > _MOST_CHANGED * len(free):
        for part in (tally.sums.reshape(-1), tally.taken, old):
            part.fill(0.0)
    (come, come_edges), (gone, gone_edges) = _only_in(new, old), _only_in(old, new)
    for i in range(len(old)):
        old[i] = new[i]
    return come, come_edges, gone, gone_edges


@internal
def _only_in(sides: Floats, others: Floats) -> tuple[Indices, Floats]:
    rows, count = np.empty(len(sides) + 1, np.intp), 0
    for i in range(len(sides)):
        rows[count] = i
        count += (sides[i] != 0) & (sides[i] != others[i])
    edges = np.empty((_EDGES, count))
    for j in range(count):
        edges[0, j], edges[1, j] = 1.0, sides[rows[j]]
    return rows[:count], edges


@compiled
def _updated(tally: Tally, come: Floats, gone: Floats, size: int) -> tuple[Floats, bool]:
    """The first `size` rows and columns of the new sums, and whether they have kept their digits."""
    sums, gram, is_sound = tally.sums, np.zeros((size, size)), True
    for k in range(len(sums)):
        for m in range(k + 1):
            sums[k, m] += come[k, m] - gone[k, m]
        for m in range((k + 1) * (k < size)):
            gram[k, m] = sums[k, m]
        tally.taken[k] += gone[k, k]
        is_sound &= tally.taken[k] <= _MOST_CANCELLED * sums[k, k]
    return gram, is_sound
