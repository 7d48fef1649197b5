"""A feature space with a chain: w has a weight for each of the factor's features, and then one for each point."""

from dataclasses import dataclass

import numpy as np

from svr_core.common.arrays import Floats, Indices
from svr_core.common.compiling import compiled
from svr_core.solvers import costs, lapack
from svr_core.solvers.newton import chain
from svr_core.solvers.newton.direction import restore_free_values, solve_damped
from svr_core.solvers.newton.space import Equations, Tally


@dataclass(frozen=True)
class ChainedSpace:
    """A `Space` with K = featuresᵀ·features + the chain's matrix. There may be no features."""

    features: Floats
    chain: chain.Chain

    def values(self, weights: Floats) -> Floats:
        rank = len(self.features)
        chain.multiply(self.chain, weights[rank:], values := weights[:rank] @ self.features)
        return values

    def weights(self, rows: Indices, beta: Floats) -> Floats:
        whole = np.zeros(len(self.chain.order))
        whole[rows] = beta
        return np.concatenate([self.features @ whole, whole])

    def inner(self, first: Floats, second: Floats, second_values: Floats) -> float:
        if not (rank := len(self.features)):
            return float(first @ second_values)
        chain.multiply(self.chain, second[rank:], along_chain := np.zeros(len(second) - rank))
        return float(first[:rank] @ second[:rank] + first[rank:] @ along_chain)

    def direction(self, equations: Equations, tally: Tally) -> tuple[Floats, Floats, Floats]:
        change, shift = _solve(self.features, self.chain, equations)
        step = self.weights(equations.free, change) - equations.gradient
        return step, shift, restore_free_values(self.values(step), equations, change, shift)

    def step_work(self, rows: int, free: int) -> float:
        return costs.newton_step(rows, len(self.features), free) + costs.CHAINED_ROW * rows


@compiled
def _solve(features: Floats, along: chain.Chain, equations: Equations) -> tuple[Floats, Floats]:
    """The change in β, and the shift. It is solved in w for the features, with the rows whitened by the chain's
    K_FF + I/σ, and not by I/σ alone.
    """
    free, edges, sigma, gradient, excess = equations
    rank, size, pulled = len(features), len(features) + len(edges), np.zeros(len(along.order))
    chain.multiply(along, gradient[rank:], pulled)
    sorter, decay, gain, pivot = chain.factorise(along, free, 1 / sigma)
    columns = np.empty((len(free), size + 1))  # the last is the right-hand side
    for j in range(len(free)):
        row, place = np.uintp(free[sorter[j]]), sorter[j]
        for k in range(rank):
            columns[j, k] = features[k, row]
        for k in range(len(edges)):
            columns[j, rank + k] = edges[k, place]
        columns[j, size] = pulled[row]
    chain.whiten(decay, gain, pivot, columns)
    gram, hessian, both = lapack.gram_of_columns(columns), np.zeros((size, size)), np.empty(size + 1)
    for k in range(size):
        for m in range(k + 1):
            hessian[k, m] = gram[k, m] + (k == m and k < rank)
        both[k] = gram[size, k] + (-gradient[k] if k < rank else excess[k - rank])
    solve_damped(hessian, both[:size], edges, gram[rank, rank] if len(free) else sigma)
    both[size] = -1
    in_order, change = lapack.sum_of_columns(columns, both), np.empty(len(free))
    chain.unwhiten(decay, gain, pivot, in_order)
    for j in range(len(free)):
        change[sorter[j]] = -in_order[j]
    return change, both[rank:size]
