"""The usual feature space, whose features are stored. Newton's steps on it run wholly compiled."""

from typing import NamedTuple

import numpy as np

from svr_core.common.arrays import Floats, Indices
from svr_core.common.compiling import compiled, methods_either_way
from svr_core.common.gathering import gather
from svr_core.solvers import costs, lapack
from svr_core.solvers.cholesky import dot
from svr_core.solvers.newton.direction import low_rank_direction
from svr_core.solvers.newton.space import Equations, Tally

_STRIP = 2048  # tuned: rows at a time
_SPARSE_BELOW = 1 / 6  # tuned: the share of the rows under which gathering them beats a whole product


@methods_either_way
class StoredSpace(NamedTuple):
    """A `LowRankSpace` with K = featuresᵀ·features."""

    features: Floats

    def values(self, weights: Floats) -> Floats:
        return lapack.sum_of_rows(weights, self.features)

    def weights(self, rows: Indices, beta: Floats) -> Floats:
        return _weights(self.features, rows, beta)

    def inner(self, first: Floats, second: Floats, second_values: Floats) -> float:
        return _inner(first, second)

    def direction(self, equations: Equations, tally: Tally) -> tuple[Floats, Floats, Floats]:
        return low_rank_direction(self, equations, tally)

    def step_work(self, rows: int, free: int) -> float:
        return costs.newton_step(rows, len(self.features), free)

    def features_of(self, rows: Indices) -> Floats:
        return gather(self.features, rows, 0)

    def gram(self, rows: Indices, edges: Floats) -> Floats:
        return _gram(self.features, rows, edges)


@compiled
def _inner(first: Floats, second: Floats) -> float:
    return dot(first, second, len(first))


@compiled
def _gram(features: Floats, rows: Indices, edges: Floats) -> Floats:
    rank = len(features)
    gram = np.zeros((rank + len(edges), rank + len(edges)))
    for first in range(0, len(rows), _STRIP):
        block = gather(features, rows[first : first + _STRIP], len(edges))
        for k in range(len(edges)):
            for j in range(block.shape[1]):
                block[rank + k, j] = edges[k, first + j]
        lapack.add_gram(gram, block)
    return gram


@compiled
def _weights(features: Floats, rows: Indices, beta: Floats) -> Floats:
    if len(rows) >= _SPARSE_BELOW * features.shape[1]:
        whole = np.zeros(features.shape[1])
        for k in range(len(rows)):
            whole[np.uintp(rows[k])] = beta[k]
        return lapack.sum_of_columns(features, whole)
    sums = np.zeros(len(features))
    for m in range(len(features)):
        total = 0.0
        for k in range(len(rows)):
            total += features[m, np.uintp(rows[k])] * beta[k]
        sums[m] = total
    return sums
