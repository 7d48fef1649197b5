"""K ≈ LLᵀ by blocked, pivoted Cholesky, without forming K.

After Fine and Scheinberg, "Efficient SVM training using low-rank kernel representations".
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from svr_core.common.arrays import Floats, Indices, spread_out
from svr_core.common.coded import Matrix, strips
from svr_core.common.compiling import compiled
from svr_core.common.gathering import gather
from svr_core.common.machine import share
from svr_core.common.watch import Watch
from svr_core.kernels.forms import CompiledForm, Form
from svr_core.solvers import costs, lapack
from svr_core.solvers.cholesky import factorise_pivoted
from svr_core.solvers.newton.chain import NO_CHAIN, Chain, extrapolate, places_of, through
from svr_core.solvers.newton.chained import ChainedSpace
from svr_core.solvers.newton.space import Space
from svr_core.solvers.newton.stored import StoredSpace
from svr_core.solvers.rows import ComputedRows
from svr_core.solvers.solution import Shortcut

FINEST = 4e-15  # derived: relative to Kᵢᵢ, what is left below this is rounding
MAX_BYTES = 800_000_000
_RECYCLED_BYTES = 30_000_000  # derived: glibc reuses a freed block up to 32 MiB, and has a larger one cleared anew
_TINY = 1e-150  # derived: its square is still a normal float64
# The rest are tuned.
_MAX_RANK = 6000
_DROP_PER_ROUND = 2e-5, 1e-3  # the least and the most share of the worst row's leftover that a pivot must have
_MARGIN = 4  # how far below the level pivots are taken, so that no last round is needed for a few rows
_FEWEST_CANDIDATES, _MOST_CANDIDATES = 48, 512  # for a round's pivots
_CROWDED = 0.85  # a sample that needs this share of its own rows as pivots hides a higher rank
_SMALL_SAMPLE = 150  # rows
_STRIP, _TILE = 4096, 256  # points at a time


def max_rank(size: int) -> int:
    """For a factor that stores so many rows' features."""
    return min(size, _MAX_RANK, MAX_BYTES // (8 * size))


@dataclass(frozen=True)
class Factor:
    """K is the matrix of `rows`, and the chain's if there is one."""

    rows: ComputedRows
    features: Floats  # Lᵀ: one row a feature, one column a point
    leftover: Floats  # the diagonal of K − LLᵀ
    level: float  # no row's leftover is above this share of its Kᵢᵢ
    pivots: Indices = field(default_factory=lambda: np.empty(0, np.intp))
    chain: Chain = NO_CHAIN
    chain_form: CompiledForm | None = None
    bytes_in_play: ClassVar[float] = MAX_BYTES  # the most for the features of one proximal step's rows

    @classmethod
    def empty(cls, rows: ComputedRows) -> "Factor":
        return cls(rows, np.empty((0, len(rows.magnitudes))), rows.magnitudes**2, 1.0)

    def with_chain(self, form: CompiledForm, X: Matrix) -> "Factor":
        return replace(self, chain=through(places_of(form, X), form.steps[0].weight), chain_form=form)

    def space(self, rows: Indices | None = None) -> Space:
        """That of all the rows, or without a chain of some."""
        if self.chain_form:
            return ChainedSpace(self.features, self.chain)
        return StoredSpace(self.features if rows is None else self.features_of(rows))

    def features_of(self, rows: Indices) -> Floats:
        return gather(self.features, rows, 0)

    def values(self, weights: Floats) -> Floats:
        """w·φ(x) for every row."""
        return self.space().values(weights)

    def norm_squared(self, weights: Floats, values: Floats) -> float:
        """‖w‖², given its `values`."""
        return self.space().inner(weights, weights, values) if self.chain_form else float(weights @ weights)

    def term_sizes(self, weights: Floats) -> Floats:
        """Σ|wₖ·φₖ(x)| for every row, which sets the rounding of `values`."""
        features = self.features
        return np.concatenate([np.abs(weights) @ np.abs(features[:, some]) for some in strips(features.shape[::-1])])

    def weights(self, beta: Floats) -> Floats:
        """Σβφ(x)."""
        return np.concatenate([self.features @ beta, beta[: len(self.chain.order)]])

    @property
    def basis(self) -> "Basis":
        if self.level == 0:
            return Basis(self.rows.form, len(self.features))
        triangle = np.asfortranarray(self.features.take(self.pivots, axis=1))
        return Basis(self.rows.form, len(self.features), self.rows.points.take(self.pivots, axis=1), triangle)

    @property
    def max_rank(self) -> int:
        return max_rank(len(self.leftover))

    @cached_property
    def firmness(self) -> Floats | float:
        """How little the curve is likely to move at each row, up to 1: it is firm where rows are dense."""
        return 1.0

    def spill(self, beta: Floats) -> float:
        """s with |((K − LLᵀ)β)ᵢ| ≤ s·√leftoverᵢ, by Cauchy–Schwarz."""
        return float(np.sqrt(self.leftover) @ np.abs(beta))

    def shortcut(self, beta: Floats, weights: Floats) -> Shortcut:
        on_chain, form = beta[self.chain.order], self.chain_form
        along = partial(extrapolate, form, self.chain.places[on_chain != 0], on_chain[on_chain != 0]) if form else None
        return partial(_extrapolate, self.basis, weights[: len(self.features)], self.spill(beta), along)

    def may_fit(self, level: float, limit: int, watch: Watch) -> bool:
        """Whether evenly spread rows leave hope of a rank under `limit`. Theirs is a cheap floor for it.

        A low rank shows in a small sample, so the large ones are taken only if that is crowded.
        """
        if limit > _SMALL_SAMPLE and self.may_fit(level, limit // 4, watch):
            return True
        some = spread_out(np.arange(len(self.leftover)), limit)
        watch.spend(costs.rank_sample(len(some)))
        return len(_pivot(self.rows.block(some, some), self.rows.magnitudes[some], level)[0]) <= _CROWDED * limit

    def extended(self, level: float, most: int, watch: Watch) -> "Factor":
        """A factor down to `level`, or as near as a rank of `most` allows."""
        rows, pivots, rank, size = self.rows, self.pivots, len(self.pivots), len(self.leftover)
        if self.level <= level or rank >= most:
            return self
        watch.stage = "Factorising the kernel matrix"
        scale, leftover = np.maximum(rows.magnitudes, _TINY), self.leftover.copy()
        features, weight = self.features, scale**-2
        # A weak pivot magnifies the worst row's rounding, which only a coarse level can afford.
        drop = min(max(_MARGIN * FINEST / level, _DROP_PER_ROUND[0]), _DROP_PER_ROUND[1])
        while (worst := float((left := leftover * weight).max())) > level and rank < most:
            floor = max(worst * drop, level / _MARGIN)
            candidates = _strongest(
                left, np.flatnonzero(left > floor), min(_FEWEST_CANDIDATES + rank, _MOST_CANDIDATES)
            )
            known = features[:rank].take(candidates, axis=1)
            order, triangle = _pivot(rows.block(candidates, candidates) - known.T @ known, scale[candidates], floor)
            order = order[: most - rank]
            new, added = candidates[order], len(order)
            if added:
                features = _with_room(features, rank, rank + added, most)
                triangle, known = np.asfortranarray(triangle[:added, :added]), np.ascontiguousarray(known[:, order].T)
                work = costs.elimination(size, rank, added, rows.entry_cost)
                share(partial(_eliminate, rows, new, known, triangle, features, leftover), size, work / 2)
                watch.spend(work)
            leftover[new if added else candidates] = 0  # with no pivot to be had, theirs was only rounding
            pivots, rank = np.concatenate([pivots, new]), rank + added
        leftover = np.abs(leftover) + FINEST / 4 * scale**2
        return replace(self, features=features[:rank], leftover=leftover, level=max(worst, level), pivots=pivots)


@dataclass(frozen=True)
class Basis:
    """What gives any point its features in a factor. Without pivots, they are the point's own."""

    form: Form
    rank: int
    pivots: Floats | None = None
    triangle: Floats | None = None

    def at(self, points: Floats) -> tuple[Floats, Floats]:
        """The points' features, and what those leave of K(x, x)."""
        if self.pivots is None or self.triangle is None:
            return points[: self.rank], np.zeros(points.shape[1])
        block, diagonal = self.form.matrix(self.pivots, np.arange(self.rank), points), self.form.diagonal(points)
        _substitute(self.triangle.T, block, leftover := diagonal.copy(), 0, len(diagonal))
        return block, np.abs(leftover) + FINEST / 4 * diagonal

    def strips(self, X: Floats) -> Iterator[tuple[slice, Floats, Floats]]:
        """The same for X, some rows at a time."""
        for first in range(0, len(X), _STRIP):
            yield slice(first, first + _STRIP), *self.at(self.form.points(X[first : first + _STRIP]))


def _with_room(features: Floats, rank: int, needed: int, most: int) -> Floats:
    """The first `rank` rows, in an array that has room for more. Its pages are claimed only when written."""
    if needed <= len(features):
        return features
    recycled = _RECYCLED_BYTES // (8 * features.shape[1])
    roomy = np.empty((min(most, recycled) if needed <= recycled else most, features.shape[1]))
    roomy[:rank] = features[:rank]
    return roomy


def _strongest(strength: Floats, rows: Indices, count: int) -> Indices:
    """A spread of `rows`, and the strongest of each of several runs of them."""
    if len(rows) <= count:
        return rows
    return np.union1d(_run_maxima(strength, rows, count // 3), spread_out(rows, count - count // 3))


@compiled
def _run_maxima(strength: Floats, rows: Indices, runs: int) -> Indices:
    best = np.empty(runs, np.intp)
    for run in range(runs):
        part = rows[run * len(rows) // runs : (run + 1) * len(rows) // runs]
        best[run], top = part[0], strength[part[0]]
        for row in part:
            if strength[row] > top:
                best[run], top = row, strength[row]
    return best


def _pivot(block: Floats, scale: Floats, floor: float) -> tuple[Indices, Floats]:
    """The pivots of a block, which is overwritten, and their upper triangle. Each row counts by its own size."""
    scale = np.maximum(scale, _TINY)
    block /= scale
    block /= scale[:, None]
    order, triangle = factorise_pivoted(block, floor)
    return order, triangle.T * scale[order]


def _eliminate(
    rows: ComputedRows,
    pivots: Indices,
    known: Floats,
    triangle: Floats,
    features: Floats,
    leftover: Floats,
    start: int,
    stop: int,
) -> None:
    """Write the new pivots' features for points start to stop."""
    added, rank = known.shape
    new, slots = features[rank : rank + added], np.arange(added)
    for first in range(start, stop, _STRIP):
        last = min(first + _STRIP, stop)
        rows.form.fill(False, rows.points, pivots, rows.points, new, slots, first, last)
        if rank:
            lapack.subtract_rows(known, features, new, first, last)
        _substitute(triangle.T, new, leftover, first, last)


@compiled
def _substitute(lower: Floats, block: Floats, leftover: Floats, start: int, stop: int) -> None:
    """block ← lower⁻¹·block in the columns from start to stop, and take its squares off `leftover`."""
    for first in range(start, stop, _TILE):
        left = leftover[first : min(first + _TILE, stop)]
        for k in range(len(block)):
            row = block[k, first:]
            for m in range(0, k - 3, 4):
                a, b, c, d = lower[k, m], lower[k, m + 1], lower[k, m + 2], lower[k, m + 3]
                p, q, r, s = (block[m, first:], block[m + 1, first:], block[m + 2, first:], block[m + 3, first:])
                for j in range(len(left)):
                    row[j] = row[j] - a * p[j] - b * q[j] - c * r[j] - d * s[j]
            for m in range(k - k % 4, k):
                a, p = lower[k, m], block[m, first:]
                for j in range(len(left)):
                    row[j] -= a * p[j]
            inverse = 1 / lower[k, k]
            for j in range(len(left)):
                row[j] *= inverse
                left[j] -= row[j] * row[j]


def _extrapolate(
    basis: Basis, weights: Floats, spill: float, along_chain: Callable[[Floats], Floats] | None, X: Floats
) -> tuple[Floats, Floats]:
    values, errors = np.empty((2, len(X)))
    for strip, features, leftover in basis.strips(X):
        values[strip], errors[strip] = np.einsum("k,kj->j", weights, features), spill * np.sqrt(leftover)
    return values + (along_chain(X) if along_chain else 0), errors
