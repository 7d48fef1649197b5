"""A factor for so many rows that their features are not stored, but worked out again where they are needed.

With T the pivots' own features, φ(x) = T⁻ᵀ·K(pivots, x). So a product with all the rows' features is one
kernel sum and one triangular solve, and only the few rows near the tube's edges need features of their own.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular

from svr_core.common.arrays import ROUNDOFF, Floats, Indices, spread_out
from svr_core.common.machine import share
from svr_core.common.watch import Watch
from svr_core.solvers import costs
from svr_core.solvers.newton.factor import FINEST, Basis, Factor, max_rank
from svr_core.solvers.newton.space import Space
from svr_core.solvers.newton.stored import StoredSpace
from svr_core.solvers.rows import ComputedRows

# All tuned.
STREAM_FROM = 100_000  # rows
LEAST_IN_PLAY = 16  # memory must hold the features of one row in so many
_SAMPLE_ROWS, _SAMPLE_MARGIN = 10_000, 10  # pivots come from so many rows, factorised this much finer
_ADDED_ROWS, _MOST_PASSES = 2000, 5
_STRIP, _BETWEEN_CHECKS = 4096, 65_536  # rows


class StreamedFactor(Factor):
    """`features` holds the pivots' columns alone."""

    @property
    def basis(self) -> Basis:
        triangle = np.asfortranarray(self.features)
        return Basis(self.rows.form, len(self.pivots), self.rows.points.take(self.pivots, axis=1), triangle)

    @property
    def max_rank(self) -> int:
        return max_rank(len(self.leftover) // LEAST_IN_PLAY)

    @cached_property
    def firmness(self) -> Floats | float:
        density = self.values(self.weights(np.ones(len(self.leftover)))) / self.rows.magnitudes**2
        return np.sqrt(np.nan_to_num(np.clip(density / np.nanmax(density), 0, 1))) + ROUNDOFF

    def values(self, weights: Floats) -> Floats:
        return self.rows.combine(self.pivots, solve_triangular(self.features, weights, check_finite=False), Watch())

    def weights(self, beta: Floats) -> Floats:
        form, points, support = self.rows.form, self.rows.points, np.flatnonzero(beta)
        sums = np.zeros(len(self.pivots))
        for first in range(0, len(support), _STRIP):
            some = support[first : first + _STRIP]
            sums += form.matrix(points, self.pivots, points.take(some, axis=1)) @ beta[some]
        return solve_triangular(self.features, sums, trans="T", check_finite=False)

    def space(self, rows: Indices | None = None) -> Space:
        return StoredSpace(self.features_of(np.arange(len(self.leftover)) if rows is None else rows))

    def features_of(self, rows: Indices) -> Floats:
        features = np.empty((len(self.pivots), len(rows)))
        self._work_out(rows, features, np.empty(len(rows)))
        return features

    def _work_out(self, rows: Indices, features: Floats | None, leftover: Floats) -> float:
        """Write the rows' features, if wanted, and their leftovers. Returns the work."""
        basis, points = self.basis, self.rows.points

        def part(start: int, stop: int) -> None:
            for first in range(start, stop, _STRIP):
                strip = slice(first, min(first + _STRIP, stop))
                block, leftover[strip] = basis.at(points.take(rows[strip], axis=1))
                if features is not None:
                    features[:, strip] = block

        share(part, len(rows), work := costs.elimination(len(rows), 0, basis.rank, self.rows.form.entry_cost(points)))
        return work

    def extended(self, level: float, most: int, watch: Watch) -> Factor:
        """Factorise a sample, and again with the rows that it serves worst, until it serves them all.

        Each time starts afresh, as pivots much weaker than a new row would magnify that row's rounding.
        """
        if self.level <= level:
            return self
        points, everyone = self.rows.points, np.arange(len(self.leftover))
        sample = np.union1d(self.pivots, spread_out(everyone, _SAMPLE_ROWS))
        strength = np.einsum("ij,ij->j", points, points)  # outlying rows are the likeliest to be missed
        for _ in range(_MOST_PASSES):
            sample = np.union1d(sample, np.argpartition(strength, -_ADDED_ROWS)[-_ADDED_ROWS:])
            small = Factor.empty(ComputedRows(self.rows.form, points.take(sample, axis=1)))
            if (small := small.extended(max(level / _SAMPLE_MARGIN, FINEST), most, watch)).level > level:
                break
            triangle, leftover = small.features.take(small.pivots, axis=1), np.empty(len(everyone))
            factor = replace(self, features=triangle, leftover=leftover, level=level, pivots=sample[small.pivots])
            for first in range(0, len(everyone), _BETWEEN_CHECKS):
                some = slice(first, first + _BETWEEN_CHECKS)
                watch.spend(factor._work_out(everyone[some], None, leftover[some]))
            strength = leftover / np.maximum(self.rows.magnitudes**2, np.finfo(float).tiny)
            if strength.max() <= max(level, _SAMPLE_MARGIN * FINEST):
                return factor
        return self
