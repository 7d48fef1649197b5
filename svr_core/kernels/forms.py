"""A kernel made ready for many points: by the compiled loops, or else through its own values.

`points` lays X out with one feature a row, and every other method takes points so laid out.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate
from typing import Any, Protocol

import numpy as np

from svr_core.common.arrays import Floats, Indices, spread_out
from svr_core.common.coded import Matrix, strips
from svr_core.kernels import loops
from svr_core.kernels.steps import Step, program

_NO_VALUES = np.empty(0)
_PRODUCTS_FROM_FEATURES, _PRODUCTS_FROM_POINTS = 3, 200  # tuned
_PRODUCTS_REACH = 100  # derived: γ‖x‖² is how many times the rounding of a value grows
_PLAIN_BLOCK = 250_000  # values asked of a function at a time
_PLAIN_DIAGONAL_BLOCK = 64  # rows


class Form(Protocol):
    sole_step: Step | None  # where the whole kernel is one step with no weight

    def points(self, X: Matrix) -> Floats: ...

    def fill(
        self,
        quick: bool,
        left: Floats,
        rows: Indices,
        right: Floats,
        out: Floats,
        slots: Indices,
        start: int,
        stop: int,
    ) -> None:
        """out[slots[k], j] = K(left point rows[k], right point j), for j from start to stop.

        `quick` allows distances from products, where `suits_products` does.
        """

    def add_sums(
        self, quick: bool, left: Floats, rows: Indices, beta: Floats, right: Floats, out: Floats, start: int, stop: int
    ) -> None:
        """out[j] += Σₖ beta[k] · K(left point rows[k], right point j), for j from start to stop."""

    def matrix(self, left: Floats, rows: Indices, right: Floats, quick: bool = False) -> Floats:
        out = np.empty((len(rows), right.shape[1]), right.dtype)
        self.fill(quick, left, rows, right, out, np.arange(len(rows)), 0, right.shape[1])
        return out

    def diagonal(self, points: Floats) -> Floats:
        """K(x, x) for every point."""

    def magnitudes(self, points: Floats) -> Floats:
        """m with |K(xᵢ, xⱼ)| ≤ mᵢmⱼ, from which the rounding of Σβ·K is bounded."""

    def entry_cost(self, points: Floats) -> float:
        """Estimated nanoseconds for one kernel value."""

    def suits_products(self, points: Floats) -> bool:
        """Whether distances from products are quicker for these points, and cost them at most two digits."""
        return False

    def suits_float32(self, points: Floats, magnitudes: Floats) -> bool:
        return False


class CompiledForm(Form):
    def __init__(
        self, spell_out: Callable[[Floats, Floats], list[Step]], centre: Floats, origin: Floats | float = 0.0
    ) -> None:
        self._spell_out, self._centre, self._origin = spell_out, centre, origin
        self.steps = spell_out(centre[None], 0 * centre[None])
        self.starts = [0, *accumulate(step.features.shape[1] for step in self.steps)]
        self._programs = {quick: program(self.steps, quick) for quick in (False, True)}
        self._leaves = sum(step.features.size > 0 for step in self.steps)
        self.sole_step = self.steps[0] if len(self.steps) == 1 and self.steps[0].weight == 1 else None

    def points(self, X: Matrix) -> Floats:
        points = np.zeros((self.starts[-1], len(X)))
        for rows in strips(X.shape):  # so that no temporary is as large as X
            some = np.asfortranarray(X[rows])  # NumPy is slow along a short last axis
            for start, step in zip(
                self.starts, self._spell_out(some - self._origin, some - self._centre), strict=False
            ):
                if step.features.size:
                    points[start : start + step.features.shape[1], rows] = step.features.T
        return points

    def fill(
        self,
        quick: bool,
        left: Floats,
        rows: Indices,
        right: Floats,
        out: Floats,
        slots: Indices,
        start: int,
        stop: int,
    ) -> None:
        self._sweep(quick, left, rows, right, out, slots, *[_NO_VALUES] * 4, start, stop)

    def add_sums(
        self, quick: bool, left: Floats, rows: Indices, beta: Floats, right: Floats, out: Floats, start: int, stop: int
    ) -> None:
        self._sweep(quick, left, rows, right, right, rows[:0], beta, out, _NO_VALUES, _NO_VALUES, start, stop)

    def add_both_sums(
        self, quick: bool, points: Floats, rows: Indices, beta: Floats, out: Floats, start: int, stop: int
    ) -> Floats:
        """`add_sums` within one set of points, each with its β. Returns the sums the other way, for the rows."""
        back = np.zeros(len(rows))
        self._sweep(quick, points, rows, points, points, rows[:0], beta[rows], out, beta, back, start, stop)
        return back

    def _sweep(self, quick: bool, left: Floats, rows: Indices, *others: Any) -> None:
        if len(rows):
            loops.sweep(self._programs[quick], left, rows, *others)

    def diagonal(self, points: Floats) -> Floats:
        return self._on_diagonal(points, as_bound=False)

    def magnitudes(self, points: Floats) -> Floats:
        return np.sqrt(self._on_diagonal(points, as_bound=True))

    def _on_diagonal(self, points: Floats, as_bound: bool) -> Floats:
        stack: list[Floats] = []
        for step, start, stop in zip(self.steps, self.starts, self.starts[1:], strict=False):
            values: Floats = np.ones(points.shape[1])
            if step.measure >= loops.ADD:
                values = stack.pop() + stack.pop() if step.measure == loops.ADD else stack.pop() * stack.pop()
            elif step.measure == loops.DOT and not (as_bound and step.link == loops.TANH):
                squares = np.einsum("ij,ij->j", points[start:stop], points[start:stop], dtype=np.float64)
                values = _link_at(replace(step, offset=abs(step.offset)) if as_bound else step, squares)
            stack.append(step.weight * values)
        return stack[0]

    def entry_cost(self, points: Floats) -> float:
        return (0.035 * self._leaves + 0.005 * len(points)) * points.itemsize

    def suits_products(self, points: Floats) -> bool:
        if len(points) < _PRODUCTS_FROM_FEATURES * self._leaves or points.shape[1] < _PRODUCTS_FROM_POINTS:
            return False
        for step, start, stop in zip(self.steps, self.starts, self.starts[1:], strict=False):
            if step.measure == loops.SQUARED_DISTANCE:
                has_corner = step.link == loops.MATERN and step.power == 0  # a square root there halves the digits
                reach = float(np.einsum("ij,ij->j", points[start:stop], points[start:stop]).max())
                if has_corner or abs(step.scale) * reach >= _PRODUCTS_REACH:
                    return False
        return True

    def suits_float32(self, points: Floats, magnitudes: Floats) -> bool:
        """Whether every number on the way stays far inside float32's range."""
        for step, start, stop in zip(self.steps, self.starts, self.starts[1:], strict=False):
            reach = max(points[start:stop].max(), -points[start:stop].min()) if start < stop else 1.0
            if not (1e-6 < reach < 1e6 and 1e-12 < abs(step.scale) < 1e6 / reach**2 and 1e-12 < step.weight < 1e12):
                return False
        return bool(1e-6 < magnitudes.max() < 1e6)


def _link_at(step: Step, products: Floats) -> Floats:
    """A step's link at these values of x·x′, each taken as a product with 1."""
    one, first, out = np.ones((1, 1)), np.arange(1), np.empty((1, len(products)))
    alone = program([replace(step, features=one, weight=1.0)])
    unused = _NO_VALUES, _NO_VALUES, _NO_VALUES, _NO_VALUES
    loops.sweep(alone, one, first, products[None], out, first, *unused, 0, len(products))
    return out[0]


class PlainForm(Form):
    """A block of the kernel's own values at a time."""

    sole_step = None

    def __init__(self, values: Callable[[Floats, Floats], Floats], is_definite: bool) -> None:
        self._values, self._is_definite = values, is_definite

    def points(self, X: Matrix) -> Floats:
        return X[:].T.copy()

    def _block(self, left: Floats, right: Floats) -> Floats:
        return self._values(left.T.copy(), right.T.copy())  # copies, in case the function writes to them

    def _strips(self, height: int, start: int, stop: int) -> list[slice]:
        width = max(1, _PLAIN_BLOCK // max(height, 1))
        return [slice(first, min(first + width, stop)) for first in range(start, stop if height else start, width)]

    def fill(
        self,
        quick: bool,
        left: Floats,
        rows: Indices,
        right: Floats,
        out: Floats,
        slots: Indices,
        start: int,
        stop: int,
    ) -> None:
        for strip in self._strips(len(rows), start, stop):
            out[slots, strip] = self._block(left[:, rows], right[:, strip])

    def add_sums(
        self, quick: bool, left: Floats, rows: Indices, beta: Floats, right: Floats, out: Floats, start: int, stop: int
    ) -> None:
        for strip in self._strips(len(rows), start, stop):
            out[strip] += beta @ self._block(left[:, rows], right[:, strip])

    def diagonal(self, points: Floats) -> Floats:
        out = np.empty(points.shape[1])
        for first in range(0, len(out), _PLAIN_DIAGONAL_BLOCK):
            some = slice(first, first + _PLAIN_DIAGONAL_BLOCK)
            out[some] = self._block(points[:, some], points[:, some]).diagonal()
        return out

    def magnitudes(self, points: Floats) -> Floats:
        largest = np.abs(self.diagonal(points))
        if not self._is_definite and len(largest):  # the diagonal then bounds nothing, so estimate from some rows
            sample = spread_out(np.arange(len(largest)), 16)
            largest = np.maximum(largest, np.abs(self.matrix(points, sample, points)).max(axis=0))
        return np.sqrt(largest)

    def entry_cost(self, points: Floats) -> float:
        return 10 + 0.3 * len(points)
