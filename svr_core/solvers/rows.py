"""Sources of kernel rows for SMO: computed on demand, kept in a bounded cache, or given as a matrix."""

import threading
from functools import cached_property, partial
from typing import Protocol

import numpy as np

from svr_core.common.arrays import Floats, Indices
from svr_core.common.compiling import compiled
from svr_core.common.gathering import gather, submatrix
from svr_core.common.lanes import aligned_matrix, in_whole_lanes
from svr_core.common.machine import serial_blas, share
from svr_core.common.watch import Watch
from svr_core.kernels.forms import CompiledForm, Form
from svr_core.kernels.loops import TANH
from svr_core.solvers import costs, interpolation, symmetric_sum

CACHE_BYTES = 500_000_000
# All tuned.
_WORTH_NARROWING = 0.72  # the share of rows that stay
_ALWAYS_CACHED = 3500  # rows; small caches pay off even with few features
_FEWEST_CACHED = 1400  # rows: a cache with room for fewer is all misses
_DEAR_BYTE = 0.1  # nanoseconds: a cheaper value is computed again as quickly as it is fetched from memory
_REFILL_FEATURES = 10  # a cache is worth narrowing if the share that stays is under this over the features
_INTERPOLATE_FROM = 1000  # rows, and targets
_MOST_BATCH = 672  # rows


class Rows(Protocol):
    @property
    def magnitudes(self) -> Floats:
        """m with |Kᵢⱼ| ≤ mᵢmⱼ."""

    def block(self, rows: Indices, columns: Indices) -> Floats:
        """K[rows, columns]."""

    def combine(self, rows: Indices, weights: Floats, watch: Watch) -> Floats:
        """Σₖ weights[k] · K[rows[k], :], in float64."""

    def narrowed(self, rows: Indices) -> "Rows | None":
        """The source for K[rows, rows] alone, or None where that would save nothing."""

    @property
    def rough(self) -> "Rows":
        """A quicker source that may be accurate to float32 only."""

    @property
    def cached(self) -> "Rows":
        """The source to use once the same rows are asked for again and again."""

    @property
    def whole(self) -> "MatrixRows":
        """All of K, which is computed once and then kept."""


class MatrixRows:
    def __init__(self, gram: Floats) -> None:
        self.gram = gram

    @cached_property
    def magnitudes(self) -> Floats:
        return np.sqrt(np.abs(self.gram).max(axis=1))

    def block(self, rows: Indices, columns: Indices) -> Floats:
        return submatrix(self.gram, rows, columns)

    def combine(self, rows: Indices, weights: Floats, watch: Watch) -> Floats:
        watch.spend(len(rows) * len(self.gram) * costs.CACHED_VALUE)
        return np.einsum("k,kj->j", weights.astype(self.gram.dtype), self.gram[rows])  # BLAS would wake its threads

    def narrowed(self, rows: Indices) -> "MatrixRows | None":
        return MatrixRows(self.block(rows, rows)) if len(rows) <= _WORTH_NARROWING * len(self.gram) else None

    @property
    def whole(self) -> "MatrixRows":
        return self

    rough = cached = whole


class ComputedRows:
    def __init__(self, form: Form, points: Floats, by_products: bool | None = None) -> None:
        self.form, self.points = form, points
        self.by_products = form.suits_products(points) if by_products is None else by_products

    @property
    def size(self) -> int:
        return int(self.points.shape[1])

    @property
    def entry_cost(self) -> float:
        return self.form.entry_cost(self.points)

    @cached_property
    def magnitudes(self) -> Floats:
        return self.form.magnitudes(self.points)

    def block(self, rows: Indices, columns: Indices) -> Floats:
        right, slots = gather(self.points, columns, 0), np.arange(len(rows))
        out = aligned_matrix(len(rows), len(columns), right.dtype)

        def part(start: int, stop: int) -> None:
            self.form.fill(
                self.by_products, self.points, rows[start:stop], right, out, slots[start:stop], 0, len(columns)
            )

        share(part, len(rows), out.size * (self.entry_cost + costs.WRITTEN_VALUE))
        return out

    def combine(self, rows: Indices, weights: Floats, watch: Watch) -> Floats:
        return self.combine_at(self.points, rows, weights, watch)

    def combine_at(self, targets: Floats, rows: Indices, weights: Floats, watch: Watch) -> Floats:
        """Σₖ weights[k] · K(point rows[k], t) for each of the target points t."""
        if degrees := self._degrees_worth_interpolating(targets, len(rows)):
            watch.spend(costs.interpolation(len(rows), targets.shape[1], degrees))
            with serial_blas():
                on_grid = partial(self._summed_on_grid, rows, weights, watch)
                return interpolation.interpolate(on_grid, targets, degrees)
        if targets is self.points and isinstance(self.form, CompiledForm) and symmetric_sum.pays(len(rows), targets):
            return symmetric_sum.combine(self.form, self.by_products, self.points, rows, weights, watch)
        return self._summed(targets, rows, weights, watch)

    def _degrees_worth_interpolating(self, targets: Floats, terms: int) -> list[int] | None:
        step, size = self.form.sole_step, targets.shape[1]
        is_long = min(terms, size) > _INTERPOLATE_FROM and targets.itemsize == 8
        if not (is_long and step and step.link == TANH and len(targets) <= interpolation.MOST_FEATURES):
            return None
        degrees = interpolation.degrees(step.scale, self.points, targets)
        is_cheaper = costs.interpolation(terms, size, degrees) < terms * size * self.form.entry_cost(targets)
        return degrees if is_cheaper else None

    def _summed_on_grid(self, rows: Indices, weights: Floats, watch: Watch, grid: Floats) -> Floats:
        return self._summed(self.form.points(grid.T), rows, weights, watch)

    def _summed(self, targets: Floats, rows: Indices, weights: Floats, watch: Watch) -> Floats:
        size = targets.shape[1]
        out = np.zeros(size)
        row_work = max(size, costs.LEAST_BATCH) * self.form.entry_cost(targets)
        # Targets of unknown size would put the products' digits at risk.
        by_products = self.by_products and (targets is self.points or self.form.suits_products(targets))
        batch = costs.rows_between_checks(row_work)
        for first in range(0, len(rows), batch):
            some = slice(first, first + batch)
            work = row_work * len(rows[some])
            share(
                partial(self.form.add_sums, by_products, self.points, rows[some], weights[some], targets, out),
                size,
                work,
            )
            watch.spend(work)
        return out

    def narrowed(self, rows: Indices) -> "Rows | None":
        return self.only(rows) if len(rows) <= _WORTH_NARROWING * self.size else None

    def only(self, rows: Indices) -> "ComputedRows":
        return ComputedRows(self.form, self.points.take(rows, axis=1), self.by_products)

    @property
    def rough(self) -> Rows:
        return self._single or self

    @property
    def cached(self) -> Rows:
        return self._cached or self

    @cached_property
    def whole(self) -> MatrixRows:
        everyone = np.arange(self.size)
        return MatrixRows(self.block(everyone, everyone))

    @cached_property
    def _single(self) -> Rows | None:
        if not self.form.suits_float32(self.points, self.magnitudes):
            return None
        return ComputedRows(self.form, self.points.astype(np.float32), self.by_products)

    @cached_property
    def _cached(self) -> Rows | None:
        is_dear = self.entry_cost > _DEAR_BYTE * self.points.itemsize
        is_roomy = _FEWEST_CACHED * self.size * self.points.itemsize < CACHE_BYTES
        is_worthwhile = (is_dear and is_roomy) or self.size <= _ALWAYS_CACHED
        return CachedRows(self.form, self.points, self.by_products) if is_worthwhile else None


class CachedRows(ComputedRows):
    """Keeps the rows that it computes, side by side, until it is full. Its last slots then serve all the others."""

    def __init__(self, form: Form, points: Floats, by_products: bool) -> None:
        super().__init__(form, points, by_products)
        size = points.shape[1]
        capacity = max(2, CACHE_BYTES // (size * points.itemsize))
        self._batch = min(_MOST_BATCH, capacity // 2)
        shape = min(capacity, size + self._batch), in_whole_lanes(size, points.dtype)
        self._store = aligned_matrix(*shape, points.dtype)  # claimed only when written
        self._slots, self._used = np.full(size, -1), 0
        self._lock = threading.Lock()  # warm starts in several threads may share one cache

    def combine(self, rows: Indices, weights: Floats, watch: Watch) -> Floats:
        size = self.points.shape[1]
        out, weights = np.zeros(size, self.points.dtype), weights.astype(self.points.dtype)
        with self._lock:
            for first in range(0, len(rows), self._batch):
                self._add(rows[first : first + self._batch], weights[first : first + self._batch], out)
        watch.spend(len(rows) * size * costs.CACHED_VALUE)  # hit or miss, so that the cache cannot steer a fit
        return out

    def _add(self, rows: Indices, weights: Floats, out: Floats) -> None:
        slots, points = self._slots[rows], self.points
        new_rows = rows[missing := slots < 0]
        slots[missing] = new_slots = self._used + np.arange(len(new_rows))

        def part(start: int, stop: int) -> None:  # each stretch of columns is summed on the core that filled it
            self.form.fill(self.by_products, points, new_rows, points, self._store, new_slots, start, stop)
            _add_stored(self._store, slots, weights, out, start, stop)

        share(
            part, len(out), len(out) * (len(new_rows) * self.form.entry_cost(points) + len(rows) * costs.STORED_VALUE)
        )
        if self._used + len(new_rows) + self._batch <= len(self._store):
            self._slots[new_rows], self._used = new_slots, self._used + len(new_rows)

    def narrowed(self, rows: Indices) -> Rows | None:
        worth_refilling = len(rows) < self.points.shape[1] * _REFILL_FEATURES / len(self.points)
        narrow = super().narrowed(rows) if worth_refilling else None
        return narrow and narrow.cached

    @property
    def cached(self) -> Rows:
        return self


@compiled
def _add_stored(store: Floats, slots: Indices, weights: Floats, out: Floats, start: int, stop: int) -> None:
    total, whole = out[start:stop], len(slots) // 4 * 4
    for k in range(0, whole, 4):  # four streams at once keep the memory busier
        p, q, r, s = (
            store[slots[k], start:],
            store[slots[k + 1], start:],
            store[slots[k + 2], start:],
            store[slots[k + 3], start:],
        )
        a, b, c, d = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
        for j in range(len(total)):
            total[j] += a * p[j] + b * q[j] + c * r[j] + d * s[j]
    for k in range(whole, len(slots)):
        p, a = store[slots[k], start:], weights[k]
        for j in range(len(total)):
            total[j] += a * p[j]
