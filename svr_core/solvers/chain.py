"""The Laplacian kernel on one feature, whose matrix has full rank but multiplies and solves in O(n).

Along sorted x, exp(−γ|xᵢ − xⱼ|) is the product of the decays between neighbours, so one sweep each way
does the work of the whole matrix. Weights are kept as coefficients of the rows, as β is.
"""

from functools import partial

import numpy as np

from svr_core.arrays import Floats, Indices
from svr_core.solvers.machine import compiled
from svr_core.solvers.newton import solve_edges
from svr_core.solvers.problem import Shortcut


class Chain:
    def __init__(self, x: Floats, gamma: float) -> None:
        self.x, self.gamma = x, gamma
        self._order = np.argsort(x, kind="stable")
        self._place = np.empty_like(self._order)
        self._place[self._order] = np.arange(len(x))
        self._fade = _fade(x[self._order], gamma)

    def weights(self, beta: Floats, rows: Indices | None = None) -> Floats:
        weights = np.zeros(len(self.x))
        weights[slice(None) if rows is None else rows] = beta
        return weights

    def values(self, weights: Floats) -> Floats:
        return _multiply(self._fade, weights[self._order])[self._place]

    def inner(self, first: Floats, second: Floats, second_values: Floats) -> float:
        return float(first @ second_values)

    def direction(
        self, free: Indices, edges: Floats, sigma: float, gradient: Floats, excess: Floats
    ) -> tuple[Floats, Floats, float]:
        order = np.argsort(self._place[free])
        free, edges = free[order], edges[:, order]
        right = np.ascontiguousarray(np.vstack([self.values(gradient)[free], edges]))
        change, shift = solve_edges(edges, _solve(_fade(self.x[free], self.gamma), 1 / sigma, right), sigma, excess)
        return self.weights(change, free) - gradient, shift, 30.0 * len(self.x) + 100.0 * len(free)

    def shortcut(self, beta: Floats) -> Shortcut:
        support = self._order[beta[self._order] != 0]
        return partial(_extrapolate, self.x[support], beta[support], self.gamma)


def _extrapolate(x: Floats, beta: Floats, gamma: float, points: Floats) -> tuple[Floats, Floats]:
    merged = Chain(np.concatenate([x, points[0]]), gamma)
    return merged.values(merged.weights(beta, np.arange(len(x))))[len(x) :], np.zeros(points.shape[1])


def _fade(x: Floats, gamma: float) -> Floats:
    """1 − K between each point and the one before it. Kept in this form, tiny distances keep their digits."""
    return -np.expm1(-gamma * np.diff(x, prepend=x[:1]))


@compiled
def _multiply(fade: Floats, weights: Floats) -> Floats:
    out, carried = np.empty(len(weights)), 0.0
    for i in range(len(weights)):
        carried += weights[i] - fade[i] * carried
        out[i] = carried
    carried = 0.0
    for i in range(len(weights) - 1, 0, -1):
        carried += weights[i]
        carried -= fade[i] * carried
        out[i - 1] += carried
    return out


@compiled
def _solve(fade: Floats, ridge: float, right: Floats) -> Floats:
    """(K + ridge·I)⁻¹ applied to each row of `right`, in place, by an LDLᵀ recursion (a Kalman smoother)."""
    size = len(fade)
    pivot, gain, unexplained = np.empty(size), np.empty(size), 1.0
    for i in range(size):
        lost = fade[i] * (2 - fade[i])
        unexplained = lost + (1 - lost) * unexplained
        pivot[i] = unexplained + ridge
        gain[i] = unexplained / pivot[i]
        unexplained *= ridge / pivot[i]
    for row in range(len(right)):
        carried = 0.0
        for i in range(size):
            carried *= 1 - fade[i]
            right[row, i] -= carried
            carried += gain[i] * right[row, i]
        carried = 0.0
        for i in range(size - 1, -1, -1):
            right[row, i] = right[row, i] / pivot[i] - gain[i] * carried
            carried = (carried + right[row, i]) * (1 - fade[i])
    return right
