"""The values to try for each parameter, and the path of the fit along one of them."""

from collections.abc import Iterator, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from svr_core.common.parameters import Parameter
from svr_core.data.dataset import Dataset
from svr_core.experiment.dataset_fit import Fitted, Stop, fit_dataset
from svr_core.experiment.settings import Settings

_PART_REACH = 100.0  # times the value, either way


def grid_values(parameter: Parameter, count: int, features: int, *around: float) -> list[float]:
    """The useful part of a parameter's range, stretched where needed to take in `around`."""
    if parameter.whole:
        return list(range(int(parameter.low), int(parameter.high) + 1))
    useful = {"C": (0.01, 1000.0), "epsilon": (0.01, 1.0), "gamma": (0.01 / features**0.5, 100 / features)}
    if parameter.name in useful:
        low, high = useful[parameter.name]
    elif parameter.log:  # one part's weight or γ, whose useful values depend on the other parts
        low = max(parameter.low, min([*around, parameter.high][0] / _PART_REACH, parameter.high / _PART_REACH**2))
        high = low * _PART_REACH**2
    else:
        return rounded(parameter, np.linspace(parameter.low, parameter.high, count))
    beside = [two_digits for value in filter(None, around) for two_digits in _either_side(value)]
    ends = np.clip([low, high, *beside], parameter.low, parameter.high)
    return rounded(parameter, np.geomspace(ends.min(), ends.max(), count))


def _either_side(value: float) -> list[float]:
    """The nearest two-digit numbers, so that rounding cannot leave the value off the grid's end."""
    return [float(Context(2, way).create_decimal(str(value))) for way in (ROUND_FLOOR, ROUND_CEILING)]


def rounded(parameter: Parameter, values: np.ndarray) -> list[float]:
    """Distinct two-digit values within the control's reach."""
    return sorted({min(max(float(f"{value:.2g}"), parameter.low), parameter.high) for value in values})


def path(dataset: Dataset, candidates: Sequence[Settings], stop: Stop = None) -> Iterator[Fitted]:
    """A fit for each candidate in turn, each starting from the last."""
    fitted = None
    for settings in candidates:
        fitted = fit_dataset(dataset, settings, fitted, stop=stop)
        yield fitted
