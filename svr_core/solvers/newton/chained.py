"""A feature space with a chain: w has a weight for each of the factor's features, and then one for each point."""

from dataclasses import dataclass

import numpy as np

from svr_core.common.arrays import Floats, Indices
from svr_core.common.gathering import gather
from svr_core.solvers import costs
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
        return float(first[:rank] @ second[:rank] + first[rank:] @ self._along(second[rank:]))

    def direction(self, equations: Equations, tally: Tally) -> tuple[Floats, Floats, Floats]:
        """Solved in w for the features, with the rows whitened by the chain's K_FF + I/σ, and not by I/σ alone."""
        (free, edges, sigma, gradient, excess), rank = equations, len(self.features)
        sorter, decay, gain, pivot = chain.factorise(self.chain, free, 1 / sigma)
        block = gather(self.features, free[sorter], len(edges) + 1)
        block[rank:-1], block[-1] = edges[:, sorter], self._along(gradient[rank:])[free[sorter]]
        chain.whiten(decay, gain, pivot, columns := block.T.copy())
        gram = columns.T @ columns
        gram.ravel()[:: len(gram) + 1][:rank] += 1
        right = gram[-1, :-1] + np.concatenate([-gradient[:rank], excess])
        both = solve_damped(gram[:-1, :-1].copy(), right, edges, gram[rank, rank] if len(free) else sigma)
        chain.unwhiten(decay, gain, pivot, in_order := columns @ np.append(-both, 1))
        change, shift = np.empty(len(free)), both[rank:]
        change[sorter] = in_order
        step = self.weights(free, change) - gradient
        return step, shift, restore_free_values(self.values(step), equations, change, shift)

    def step_work(self, rows: int, free: int) -> float:
        return costs.newton_step(rows, len(self.features), free) + costs.CHAINED_ROW * rows

    def _along(self, weights: Floats) -> Floats:
        chain.multiply(self.chain, weights, values := np.zeros(len(weights)))
        return values
