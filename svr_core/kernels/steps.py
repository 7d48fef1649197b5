"""A kernel spelt out for the compiled loops: a list of steps in postfix order.

A step either gives link(scale · measure(x, x′) + offset) on some features, or joins the two values before it.
Its weight then multiplies the result.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from svr_core.common.arrays import Floats
from svr_core.kernels.loops import ADD, BY_PRODUCTS, EXP, LOG2_E, MULTIPLY, POWER, SQUARED_DISTANCE, STEP


@dataclass(frozen=True, eq=False)
class Step:
    measure: int
    link: int = POWER
    features: Floats = field(default_factory=lambda: np.empty((0, 0)))  # one row a point
    scale: float = 1.0
    offset: float = 0.0
    power: int = 1
    weight: float = 1.0


def program(steps: Iterable[Step], by_products: bool = False) -> np.ndarray:
    """The steps as `loops.sweep` takes them, for points that have each step's features in turn."""
    records, first = [], 0
    for step in steps:
        measure, scale, last = step.measure, step.scale, first + step.features.shape[1]
        if by_products and measure == SQUARED_DISTANCE:
            measure, scale = BY_PRODUCTS, -2 * scale
        unit = LOG2_E if step.link == EXP else 1.0
        records.append((measure, step.link, step.power, first, last, unit * scale, unit * step.offset, step.weight))
        first = last
    return np.array(records, STEP)


def weighted(steps: list[Step], weight: float) -> list[Step]:
    return [*steps[:-1], replace(steps[-1], weight=steps[-1].weight * weight)]


def added(terms: list[list[Step]]) -> list[Step]:
    return _joined(terms, ADD)


def multiplied(factors: list[list[Step]]) -> list[Step]:
    """A product of Gaussians is one Gaussian on all their features, which saves an exponential for each."""
    gaussians = [one for one, *rest in factors if not rest and (one.measure, one.link) == (SQUARED_DISTANCE, EXP)]
    if len(gaussians) > 1:
        features = np.hstack([step.features * math.sqrt(-step.scale) for step in gaussians])
        merged = Step(SQUARED_DISTANCE, EXP, features, -1.0, weight=math.prod(step.weight for step in gaussians))
        factors = [[merged], *(factor for factor in factors if factor[0] not in gaussians)]
    return _joined(factors, MULTIPLY)


def _joined(parts: list[list[Step]], operation: int) -> list[Step]:
    return parts[0] + [step for part in parts[1:] for step in (*part, Step(operation))]
