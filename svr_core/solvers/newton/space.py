"""The kernel's feature space as Newton sees it.

w has one weight for each row of `features`, and then, where there is a chain, one coefficient for each point.
"""

from dataclasses import dataclass

import numpy as np

from svr_core.common.arrays import Floats, Indices
from svr_core.common.compiling import compiled
from svr_core.common.gathering import gather
from svr_core.solvers import lapack
from svr_core.solvers.newton.chain import Chain, multiply

_STRIP = 2048  # tuned: rows at a time
_SPARSE_BELOW = 1 / 6  # tuned: the share of the rows under which gathering them beats a whole product


@dataclass(frozen=True)
class Space:
    """K = featuresᵀ·features + the chain's matrix. Either part may be empty."""

    features: Floats
    chain: Chain

    def values(self, weights: Floats) -> Floats:
        """w·φ(x) for every row."""
        rank = len(self.features)
        values = weights[:rank] @ self.features
        if len(self.chain.order):
            multiply(self.chain, weights[rank:], values)
        return values

    def weights(self, rows: Indices, beta: Floats) -> Floats:
        """Σβφ(x) over the given rows."""
        size, is_chained = self.features.shape[1], len(self.chain.order) > 0
        if len(rows) < _SPARSE_BELOW * size and not is_chained:
            return _sum_of_some(self.features, rows, beta)
        whole = np.zeros(size)
        whole[rows] = beta
        return np.concatenate([self.features @ whole, whole]) if is_chained else self.features @ whole

    def features_of(self, rows: Indices) -> Floats:
        return gather(self.features, rows, 0)

    def gram(self, rows: Indices, edges: Floats) -> Floats:
        """The lower triangle of Σφφᵀ over the given rows, each φ with its entries of `edges` beneath it."""
        return _gram(self.features, rows, edges)

    def inner(self, first: Floats, second: Floats, second_values: Floats) -> float:
        rank = len(self.features)
        if not len(self.chain.order):
            return float(first @ second)
        if not rank:
            return float(first @ second_values)
        multiply(self.chain, second[rank:], along_chain := np.zeros(len(self.chain.order)))
        return float(first[:rank] @ second[:rank] + first[rank:] @ along_chain)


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
def _sum_of_some(features: Floats, rows: Indices, beta: Floats) -> Floats:
    sums = np.zeros(len(features))
    for m in range(len(features)):
        total = 0.0
        for k in range(len(rows)):
            total += features[m, np.uintp(rows[k])] * beta[k]
        sums[m] = total
    return sums
