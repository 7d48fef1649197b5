"""Σφφᵀ over the free rows. Few of them change between Newton's steps, so a large one is updated and not rebuilt."""

import numpy as np

from svr_core.common.arrays import Floats, Indices
from svr_core.solvers.newton.space import Space

_WORTH_UPDATING = 2_000_000  # tuned: multiplications in a rebuild
_MOST_CHANGED = 0.6  # tuned: the share of the free rows that may come and go in one update
_MOST_CANCELLED = 100  # so that all that has been taken away costs a diagonal entry at most two digits


class RunningGram:
    def __init__(self, space: Space, size: int) -> None:
        self._space = space
        self._gram: Floats = np.empty((0, 0))
        self._taken: Floats = np.empty(0)  # from its diagonal, since it was last rebuilt
        self._sides = np.zeros(size, np.int8)  # each row's entry in the last of the edges, or 0 unless it is free

    def of(self, free: Indices, edges: Floats) -> Floats:
        """As `Space.gram`."""
        rank = len(self._space.features)
        if len(free) * rank**2 < _WORTH_UPDATING:
            return self._space.gram(free, edges)
        sides = np.zeros_like(self._sides)
        sides[free] = edges[-1]
        if not (len(self._gram) == rank + len(edges) and self._update(sides, len(free), len(edges))):
            self._gram, self._taken = self._space.gram(free, edges), np.zeros(rank + len(edges))
        self._sides = sides
        return self._gram.copy()

    def _update(self, sides: np.ndarray, free: int, edges: int) -> bool:
        changed = np.flatnonzero(sides != self._sides)
        if len(changed) > _MOST_CHANGED * free:
            return False
        gone = self._over(changed, self._sides, edges)
        self._gram += self._over(changed, sides, edges) - gone
        self._taken += gone.diagonal()
        return bool((self._taken <= _MOST_CANCELLED * self._gram.diagonal()).all())

    def _over(self, rows: Indices, sides: np.ndarray, edges: int) -> Floats:
        rows = rows[sides[rows] != 0]
        return self._space.gram(rows, np.array([np.ones(len(rows)), sides[rows]][:edges]))
