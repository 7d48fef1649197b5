"""The kernels that the app builds: a sum of weighted parts, each a product of base kernels."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from itertools import product
from operator import add, mul
from typing import Any

import numpy as np

from svr_core.common.arrays import Floats
from svr_core.common.errors import InputError
from svr_core.common.parameters import Parameter
from svr_core.kernels import (
    RBF,
    Kernel,
    Laplacian,
    Linear,
    Matern,
    Periodic,
    Polynomial,
    Product,
    Sigmoid,
    Sum,
    Weighted,
)

KERNELS: dict[str, type[Kernel]] = {
    kind.name: kind for kind in (RBF, Linear, Polynomial, Laplacian, Matern, Periodic, Sigmoid)
}
MAX_PARTS, MAX_FACTORS = 6, 3
WEIGHT = Parameter("weight", "weight", 1e-3, 1e3, 1.0, "How large this part may be, against the others.", log=True)
FURTHEST = 1e-6, 1e6  # how far a typed or found weight or γ may pass its slider's ends
_STRUCTURAL = ("period", "smoothness")  # set by their own controls, and never searched along a scale
# Standardised x is 0 in the middle of the data, where x·x′ would switch off whatever it multiplies.
_LINE_WITH_OFFSET = Polynomial(degree=1, gamma=1.0, coef0=1.0)


@dataclass(frozen=True)
class Part:
    factors: tuple[Kernel, ...]
    weight: float = 1.0

    @property
    def kernel(self) -> Kernel:
        return self.weight * reduce(mul, self.factors)


@lru_cache(maxsize=64)  # each control of a kernel asks for them
def parts_of(kernel: Kernel) -> tuple[Part, ...]:
    match kernel:
        case Sum():
            return tuple(part for term in kernel.terms for part in parts_of(term))
        case Weighted():
            return tuple(replace(part, weight=part.weight * kernel.weight) for part in parts_of(kernel.kernel))
        case Product():
            return tuple(
                Part(sum((part.factors for part in chosen), ()), math.prod(part.weight for part in chosen))
                for chosen in product(*map(parts_of, kernel.factors))
            )
    return (Part((kernel,)),)


def joined(parts: Iterable[Part]) -> Kernel:
    return reduce(add, (part.kernel for part in parts))


def is_single(kernel: Kernel) -> bool:
    return not isinstance(kernel, Sum | Product | Weighted)


def shape_of(kernel: Kernel) -> str:
    """The kernel without its numbers, as in "linear+periodic*linear"."""
    return "+".join("*".join(factor.name for factor in part.factors) for part in parts_of(kernel))


def label_of(kernel: Kernel) -> str:
    return " + ".join(" × ".join(factor.label for factor in part.factors) for part in parts_of(kernel))


def starting_kernel(shape: object, features: int = 1) -> Kernel:
    """The kernel as its controls start. Distances grow with the number of features, so γ falls."""
    terms = [term.split("*") for term in str(shape).replace(" ", "+").split("+")]  # a link's + arrives as a space
    if any(name not in KERNELS for names in terms for name in names):
        raise InputError(f"The kernel must be one of {', '.join(KERNELS)}, or sums (+) and products (*) of them.")
    if len(terms) > MAX_PARTS or max(map(len, terms)) > MAX_FACTORS:
        raise InputError(f"A kernel has at most {MAX_PARTS} parts, each of at most {MAX_FACTORS} factors.")

    def base(kind: type[Kernel]) -> Kernel:
        return rescaled(kind(**{parameter.name: parameter.default for parameter in kind.parameters}), 1 / features)

    return joined(Part(tuple(base(KERNELS[name]) for name in names)) for names in terms)


def rescaled(kernel: Kernel, factor: float) -> Kernel:
    """The kernel with each γ multiplied, as far as its control reaches."""
    for knob in knobs(kernel) if factor != 1 else ():
        if knob.attribute == "gamma":
            wanted = float(f"{knob.value(kernel) * factor:.12g}")
            kernel = knob.turned(kernel, min(max(wanted, knob.parameter.low), knob.parameter.high))
    return kernel


@dataclass(frozen=True)
class Knob:
    """One number of a kernel. A γ for each feature counts as one: their geometric mean, which moves them all."""

    parameter: Parameter  # under a name that is unique in the kernel
    attribute: str
    part: int
    factor: int | None  # None for the part's weight

    @property
    def is_tunable(self) -> bool:
        return self.attribute not in _STRUCTURAL

    def held(self, kernel: Kernel) -> Any:
        """As the kernel holds it: a number, or a tuple of them."""
        part = parts_of(kernel)[self.part]
        return part.weight if self.factor is None else getattr(part.factors[self.factor], self.attribute)

    def value(self, kernel: Kernel) -> float:
        held = self.held(kernel)
        if not isinstance(held, tuple):
            return held
        return float(f"{np.exp(np.log([each for each in held if each]).mean()):.12g}")

    def checked(self, value: object) -> float:
        if self.attribute == "period":
            return replace(self.parameter, low=1e-100, high=1e100).checked(value)
        low, high = (
            FURTHEST if self.factor is None or self.parameter.per_feature else (self.parameter.low, self.parameter.high)
        )
        return replace(self.parameter, low=low, high=high).checked(value)

    def turned(self, kernel: Kernel, value: object) -> Kernel:
        number, held = self.checked(value), self.held(kernel)
        if not isinstance(held, tuple):
            return self.holding(kernel, number)
        ratio = number / self.value(kernel)
        return self.holding(kernel, tuple(each and float(f"{np.clip(each * ratio, *FURTHEST):.6g}") for each in held))

    def holding(self, kernel: Kernel, held: Any) -> Kernel:
        parts = list(parts_of(kernel))
        if self.factor is None:
            parts[self.part] = replace(parts[self.part], weight=held)
        else:
            factors = list(parts[self.part].factors)
            factors[self.factor] = replace(factors[self.factor], **{self.attribute: held})
            parts[self.part] = replace(parts[self.part], factors=tuple(factors))
        return joined(parts)


@lru_cache(maxsize=256)
def knobs(kernel: Kernel) -> tuple[Knob, ...]:
    """A single kernel's keep their own names. In a sum or product, "gamma_2_1" is part 2's first factor's γ."""
    found, single = [], is_single(kernel)
    for p, part in enumerate(parts := parts_of(kernel)):
        place = f" {p + 1}" if len(parts) > 1 else ""
        if not single:
            found.append(Knob(replace(WEIGHT, name=f"weight_{p + 1}", symbol=f"weight{place}"), "weight", p, None))
        for f, factor in enumerate(part.factors):
            for own in factor.parameters:
                letter = "abc"[f : f + 1] if len(part.factors) > 1 else ""
                named = replace(own, name=f"{own.name}_{p + 1}_{f + 1}", symbol=f"{own.symbol}{place}{letter}")
                found.append(Knob(own if single else named, own.name, p, f))
    return tuple(found)


def repeats_along(season: Periodic) -> int:
    """The feature that a periodic kernel repeats along: the first whose γ is not 0."""
    return int(np.flatnonzero(season.gamma)[0])


def for_solver(kernel: Kernel, x_scale: Floats) -> Kernel:
    """The kernel on scaled features. The app holds a period in the data's own units."""

    def converted(factor: Kernel, is_alone: bool) -> Kernel:
        gamma = getattr(factor, "gamma", None)
        if isinstance(gamma, tuple) and len(gamma) != len(x_scale):
            raise InputError(f"The kernel has a γ for {len(gamma)} features, but the data has {len(x_scale)}.")
        if isinstance(factor, Periodic):
            along = repeats_along(factor)
            strength = float(np.atleast_1d(factor.gamma)[along])
            only = tuple(strength * (place == along) for place in range(len(x_scale)))
            return Periodic(factor.period / float(x_scale[along]), only if len(only) > 1 else strength)
        return _LINE_WITH_OFFSET if isinstance(factor, Linear) and not is_alone else factor

    return joined(
        replace(part, factors=tuple(converted(factor, len(part.factors) == 1) for factor in part.factors))
        for part in parts_of(kernel)
    )


def suits_any_columns(kernel: Kernel) -> bool:
    """Whether no number in it belongs to one column."""
    return not any(knob.attribute == "period" or isinstance(knob.held(kernel), tuple) for knob in knobs(kernel))
