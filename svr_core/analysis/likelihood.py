"""Sizing a kernel: the weights, scales and noise σ under which a Gaussian process finds the data likeliest.

With A = K + σ²I, the log marginal likelihood −½yᵀA⁻¹y − ½log|A| is smooth in all of them, and its slope along any is
½Σ(ααᵀ − A⁻¹)∘∂A with α = A⁻¹y. So a few dozen steps size what no grid could. SVR then fits with the sized kernel.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import scipy

from svr_core.common.arrays import Floats, Indices
from svr_core.common.machine import serial_blas
from svr_core.common.watch import Watch
from svr_core.experiment.dataset_fit import Stop
from svr_core.solvers import cholesky, lapack

Family = Literal["rbf", "matern", "laplacian", "periodic"]
_INTERCEPT = 10.0  # the variance of a constant part, which stands in for SVR's free b
_REACH = np.log([1e-6, 1e6])
_LEAST_NOISE = np.log(1e-5)  # of σ², which keeps A well conditioned
_SETTLED = 1e-2  # nats: a step that gains less ends the climb


@dataclass(frozen=True)
class Size:
    """A positive number to be found, or one for each column, with a normal prior on its mean logarithm."""

    usual: float
    spread: float
    unevenness: float = 0.0  # how far each column's logarithm may stray from that mean; 0 for one number
    found: Floats = field(default_factory=lambda: np.empty(0), compare=False)

    @property
    def value(self) -> float:
        return float(self.found[0])


@dataclass(frozen=True)
class Shape:
    family: Family
    gamma: Size
    period: float = 0.0  # in the units of X
    along: int = 0  # the feature that repeats

    @property
    def by_column(self) -> bool:
        return self.gamma.unevenness > 0


@dataclass(frozen=True)
class Term:
    """weight × the shapes' product, and × x·x′ if it is `linear`."""

    weight: Size
    shapes: tuple[Shape, ...] = ()
    linear: bool = False


@dataclass(frozen=True)
class Sized:
    terms: tuple[Term, ...]
    noise: Size  # σ²
    evidence: float = -np.inf  # in nats: the log likelihood, less the prior's penalty

    def sizes(self) -> Iterator[Size]:
        yield self.noise
        for term in self.terms:
            yield term.weight
            yield from (shape.gamma for shape in term.shapes)

    def having(self, values: Sequence[Floats]) -> "Sized":
        """`values` are in the order of `sizes`."""
        found = (replace(size, found=value) for size, value in zip(self.sizes(), values, strict=True))
        noise = next(found)
        terms = [
            Term(next(found), tuple(replace(shape, gamma=next(found)) for shape in term.shapes), term.linear)
            for term in self.terms
        ]
        return Sized(tuple(terms), noise)


class Pairs:
    """Every pair of some rows, once. `starts` is where each column begins in X, as a category spans several.

    With a `step`, X is one column whose gaps are rounded to it, so that each distinct gap is worked on only once.
    """

    def __init__(self, X: Floats, starts: Sequence[int] = (0,), step: float = 0.0) -> None:
        self.X, self.starts = X, starts
        self.rows, self.others = np.tril_indices(len(X))
        self.dots = (X @ X.T)[self.rows, self.others]
        self.halves = np.where(self.rows == self.others, 0.5, 1.0)
        self._gap_of: Indices | None = None
        self._distances: dict[object, Floats] = {}
        if step:
            steps, self._gap_of = np.unique(np.rint(self._gaps(0) / step), return_inverse=True)
            self._distinct = steps * step

    def distances(self, shape: Shape) -> Floats:
        """What γ multiplies: a row for each of its values, and a column for each distinct gap."""
        key = shape.family == "laplacian", shape.period, shape.along, shape.by_column
        if key not in self._distances:
            self._distances[key] = self._measured(shape)
        return self._distances[key]

    def _measured(self, shape: Shape) -> Floats:
        if shape.period:
            return np.sin(np.pi * self._gaps(shape.along)[None] / shape.period) ** 2
        if self._gap_of is not None:
            return self._distinct[None] ** (1 if shape.family == "laplacian" else 2)
        metric = "cityblock" if shape.family == "laplacian" else "sqeuclidean"
        blocks = np.split(self.X, self.starts[1:], axis=1) if shape.by_column else [self.X]
        return np.array(
            [scipy.spatial.distance.cdist(block, block, metric)[self.rows, self.others] for block in blocks]
        )

    def spread(self, values: Floats) -> Floats:
        """From a value for each distinct gap to one for each pair."""
        return values if self._gap_of is None or values.size == 1 else values[self._gap_of]

    def gathered(self, values: Floats) -> Floats:
        return values if self._gap_of is None else np.asarray(np.bincount(self._gap_of, values), float)

    def _gaps(self, feature: int) -> Floats:
        if self._gap_of is not None:
            return self._distinct
        values = np.ascontiguousarray(self.X[:, feature])
        return np.abs(values[self.rows] - values[self.others])


def sized(start: Sized, pairs: Pairs, y: Floats, steps: int, stop: Stop = None) -> Sized:
    """The likeliest sizes within `steps` tries."""
    sizes, columns, watch = list(start.sizes()), len(pairs.starts), Watch(stop=stop)
    counts = [columns if size.unevenness else 1 for size in sizes]
    usual = np.repeat([np.log(size.usual) for size in sizes], counts)
    precision = scipy.linalg.block_diag(*map(_precision, sizes, counts))
    first = [np.resize(size.found if size.found.size else size.usual, n) for size, n in zip(sizes, counts, strict=True)]
    ends = np.cumsum(counts)[:-1]

    def cost(logs: Floats) -> tuple[float, Floats]:
        watch.spend(0)
        pull = precision @ (logs - usual)
        likelihood, slopes = log_likelihood(start.terms, np.split(np.exp(logs), ends), pairs, y)
        return 0.5 * float(pull @ (logs - usual)) - likelihood, pull - slopes

    bounds = [(_LEAST_NOISE, _REACH[1]), *[tuple(_REACH)] * (len(usual) - 1)]
    options = {"maxfun": steps, "maxls": 6, "ftol": _SETTLED / len(y)}
    with serial_blas():
        best = scipy.optimize.minimize(
            cost, np.log(np.concatenate(first)), jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
    return replace(start.having(np.split(np.exp(best.x), ends)), evidence=-float(best.fun))


def _precision(size: Size, count: int) -> Floats:
    mean = np.full((count, count), 1 / count)
    return mean / (count * size.spread**2) + (np.eye(count) - mean) / (size.unevenness or 1.0) ** 2


def log_likelihood(terms: Sequence[Term], values: list[Floats], pairs: Pairs, y: Floats) -> tuple[float, Floats]:
    """The log marginal likelihood, but for its constant, and its slope along the logarithm of each of `values`."""
    noise, rest = values[0], iter(values[1:])
    products, rates = [], []
    for term in terms:
        product, own = next(rest), []
        for shape in term.shapes:
            gamma, distances = next(rest), pairs.distances(shape)
            height, decay = _profile(shape.family, gamma @ distances)
            product = product * height
            own.append((gamma, distances, decay))
        products.append(product)
        rates.append(own)
    plain, linear = (
        sum((product for term, product in zip(terms, products, strict=True) if term.linear == kind), np.zeros(1))
        for kind in (False, True)
    )
    size, places = len(y), pairs.rows * len(y) + pairs.others  # the lower triangle
    flat = np.zeros(size * size)
    flat[places] = pairs.spread(plain + _INTERCEPT) + (pairs.spread(linear) * pairs.dots if linear.any() else 0)
    flat[:: size + 1] += noise
    if (factor := cholesky.factorise(flat.reshape(size, size))) is None:
        return -1e6 * size, np.zeros(sum(map(len, values)))
    alpha = cholesky.solve(factor, np.array([y]))[0]
    likelihood = -0.5 * float(y @ alpha) - float(np.log(factor.diagonal()).sum())
    inverse = lapack.invert(factor)
    pull = (alpha[pairs.rows] * alpha[pairs.others] - inverse.ravel()[places]) * pairs.halves
    pulls = {False: pairs.gathered(pull), True: pairs.gathered(pull * pairs.dots) if linear.any() else pull}
    slopes = [0.5 * noise * (alpha @ alpha - inverse.trace())]
    for term, product, own in zip(terms, products, rates, strict=True):
        weighed = pulls[term.linear] * product
        slopes.append(weighed.sum(keepdims=True))
        slopes += [-gamma * (distances @ (weighed * decay)) for gamma, distances, decay in own]
    return likelihood, np.concatenate(slopes)


def _profile(family: Family, scaled: Floats) -> tuple[Floats, Floats | float]:
    """The kernel's value at γ × distance, and how fast its logarithm falls there."""
    if family != "matern":
        return np.exp(-np.minimum(scaled, 50)), 1.0  # subnormal numbers would slow all that follows
    root = np.minimum(np.sqrt(3 * scaled), 50)
    return (1 + root) * np.exp(-root), 1.5 / (1 + root)
