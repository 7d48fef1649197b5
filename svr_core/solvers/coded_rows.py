"""Kernel rows for a large table of categories, whose points are laid out a strip at a time and never kept.

Each of a point's features depends on one column of the table. So those of a category are looked up by its code.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from svr_core.common.arrays import Floats, Indices
from svr_core.common.coded import Coded, Matrix, strips
from svr_core.common.gathering import gather
from svr_core.common.watch import Watch
from svr_core.kernels.forms import Form
from svr_core.solvers.rows import ComputedRows, Rows

# Both tuned, in values of the points.
_WORTH_CODING = 8_000_000
_STRIP_VALUES = 1_000_000


@dataclass(frozen=True)
class Lookup:
    """Point j has table[:, codes[j]] in these of its features."""

    features: Indices
    table: Floats
    codes: Indices


def rows_of(form: Form, X: Matrix) -> ComputedRows:
    if not isinstance(X, Coded) or len(X) * (width := len(form.points(X[:1]))) <= _WORTH_CODING:
        return ComputedRows(form, form.points(X))
    lookups, others = [], np.arange(width)
    for column in np.flatnonzero(X.levels):
        each_level = np.tile(X.codes[0], (X.levels[column], 1))
        each_level[:, column] = np.arange(X.levels[column])
        table = form.points(replace(X, codes=each_level))
        own = np.flatnonzero(np.ptp(table, axis=1))
        lookups.append(Lookup(own, table[own], X.codes[:, column].astype(np.intp)))
        others = np.setdiff1d(others, own)
    numbers = np.hstack([form.points(X[rows])[others] for rows in strips(X.shape)])
    return CodedRows(form, [Lookup(others, np.ascontiguousarray(numbers), np.arange(len(X))), *lookups])


class CodedRows(ComputedRows):
    def __init__(self, form: Form, lookups: list[Lookup], by_products: bool | None = None) -> None:
        self.form, self.lookups = form, lookups
        self.width = sum(len(lookup.features) for lookup in lookups)
        self.by_products = all(map(form.suits_products, self._strips())) if by_products is None else by_products

    @property
    def size(self) -> int:
        return len(self.lookups[0].codes)

    @property
    def entry_cost(self) -> float:
        return self.form.entry_cost(self.laid_out(np.arange(1)))

    @cached_property
    def points(self) -> Floats:  # type: ignore[override]
        """For a pivoted factor, which is no smaller."""
        return self.laid_out(np.arange(self.size))

    @cached_property
    def magnitudes(self) -> Floats:
        return np.concatenate([self.form.magnitudes(points) for points in self._strips()])

    def block(self, rows: Indices, columns: Indices) -> Floats:
        return self.form.matrix(self.laid_out(rows), np.arange(len(rows)), self.laid_out(columns), self.by_products)

    def combine(self, rows: Indices, weights: Floats, watch: Watch) -> Floats:
        out = np.zeros(self.size)
        for some in strips((len(rows), self.width), _STRIP_VALUES):
            sources = ComputedRows(self.form, self.laid_out(rows[some]), self.by_products)
            every = np.arange(sources.size)
            out += np.concatenate(
                [sources.combine_at(points, every, weights[some], watch) for points in self._strips()]
            )
        return out

    def only(self, rows: Indices) -> ComputedRows:
        if len(rows) * self.width <= _WORTH_CODING:
            return ComputedRows(self.form, self.laid_out(rows), self.by_products)
        lookups = [replace(lookup, codes=lookup.codes[rows]) for lookup in self.lookups]
        return CodedRows(self.form, lookups, self.by_products)

    @property
    def cached(self) -> Rows:
        return self

    @cached_property
    def _single(self) -> Rows | None:
        if not all(self.form.suits_float32(points, self.magnitudes) for points in self._strips()):
            return None
        lookups = [replace(lookup, table=lookup.table.astype(np.float32)) for lookup in self.lookups]
        return CodedRows(self.form, lookups, self.by_products)

    def laid_out(self, rows: Indices) -> Floats:
        points = np.empty((self.width, len(rows)), self.lookups[0].table.dtype)
        for lookup in self.lookups:
            points[lookup.features] = gather(lookup.table, lookup.codes[rows], 0)
        return points

    def _strips(self) -> Iterator[Floats]:
        for strip in strips((self.size, self.width), _STRIP_VALUES):
            yield self.laid_out(np.arange(strip.start, strip.stop))
