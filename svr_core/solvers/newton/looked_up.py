"""The linear kernel's factor: the points' own features. On a large table of categories they are looked up by code."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from svr_core.common.arrays import Floats, Indices
from svr_core.common.coded import strips
from svr_core.solvers import costs
from svr_core.solvers.coded_rows import CodedRows
from svr_core.solvers.newton.direction import low_rank_direction
from svr_core.solvers.newton.factor import Factor
from svr_core.solvers.newton.space import Equations, LowRankSpace, Space, Tally
from svr_core.solvers.rows import ComputedRows


def linear_factor(rows: ComputedRows, features: int) -> Factor:
    leftover = np.zeros(rows.size)
    if isinstance(rows, CodedRows):
        return _LookedUpFactor(rows, np.empty((features, 0)), leftover, 0.0)
    return Factor(rows, rows.points[:features], leftover, 0.0)


@dataclass(frozen=True)
class _LookedUpFactor(Factor):
    """`features` has no columns."""

    rows: CodedRows
    bytes_in_play = math.inf

    def space(self, rows: Indices | None = None) -> Space:
        if rows is None:
            return _LookedUpSpace(self.rows, len(self.features))
        return linear_factor(self.rows.only(rows), len(self.features)).space()

    def features_of(self, rows: Indices) -> Floats:
        return _LookedUpSpace(self.rows, len(self.features)).features_of(rows)

    def weights(self, beta: Floats) -> Floats:
        return self.space().weights(np.arange(len(beta)), beta)

    def term_sizes(self, weights: Floats) -> Floats:
        return _summed(self.rows, np.abs(weights), np.abs)


@dataclass(frozen=True)
class _LookedUpSpace(LowRankSpace):
    points: CodedRows
    rank: int

    def values(self, weights: Floats) -> Floats:
        return _summed(self.points, weights, np.asarray)

    def weights(self, rows: Indices, beta: Floats) -> Floats:
        weights = np.empty(self.points.width)
        for lookup in self.points.lookups:
            weights[lookup.features] = lookup.table @ np.bincount(lookup.codes[rows], beta, lookup.table.shape[1])
        return weights[: self.rank]

    def inner(self, first: Floats, second: Floats, second_values: Floats) -> float:
        return float(first @ second)

    def direction(self, equations: Equations, tally: Tally) -> tuple[Floats, Floats, Floats]:
        return low_rank_direction(self, equations, tally)

    def step_work(self, rows: int, free: int) -> float:
        return costs.newton_step(rows, self.rank, free)

    def features_of(self, rows: Indices) -> Floats:
        return self.points.laid_out(rows)[: self.rank]

    def gram(self, rows: Indices, edges: Floats) -> Floats:
        gram = np.zeros((self.rank + len(edges),) * 2)
        for some in strips((len(rows), self.rank)):
            block = np.vstack([self.features_of(rows[some]), edges[:, some]])
            gram += block @ block.T
        return gram


def _summed(points: CodedRows, weights: Floats, of_table: Callable[[Floats], Floats]) -> Floats:
    padded = np.pad(weights, (0, points.width - len(weights)))
    return np.sum([(padded[each.features] @ of_table(each.table))[each.codes] for each in points.lookups], axis=0)
