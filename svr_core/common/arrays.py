"""Array types, and the checks on numbers that callers hand in."""

import math
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from svr_core.common.errors import InputError

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

LARGEST = 1e100  # squares and sums of such values still fit in float64
ROUNDOFF = 2.0**-53
GOLDEN = (5**0.5 - 1) / 2


def spread_out(rows: Indices, count: int) -> Indices:
    """About `count` of the rows, evenly spread but in step with no pattern in them."""
    if len(rows) <= count:
        return rows
    return rows[_spread_places(len(rows), count)]


@lru_cache(maxsize=32)  # each fit of a drag asks for the same ones
def _spread_places(size: int, count: int) -> Indices:
    return np.unique((np.arange(count) * GOLDEN % 1 * size).astype(np.intp))


def checked_number(name: str, value: object, *, above: float | None = None) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}.")
    number = float(value)
    if abs(number) > LARGEST:
        raise InputError(f"{name} must be at most {LARGEST:g} in size, not {number:g}.")
    if above is not None and number <= above:
        raise InputError(f"{name} must be greater than {above:g}, not {number:g}.")
    return number


def checked_features(values: ArrayLike) -> Floats:
    """X as a matrix with one row a point. A flat sequence is one feature."""
    X = checked_array("X", values)
    if X.ndim == 1:
        X = X[:, None]
    if X.ndim != 2:
        raise InputError(f"X must have one row for each point, but its shape is {X.shape}.")
    if X.shape[1] == 0:
        raise InputError("X has no features (no columns).")
    return X


def checked_target(values: ArrayLike, rows: int) -> Floats:
    y = checked_array("y", values)
    if y.shape not in ((rows,), (rows, 1)):
        raise InputError(f"X has {rows} rows, so y needs {rows} values, but its shape is {y.shape}.")
    return y.reshape(rows)


def checked_weights(values: ArrayLike, rows: int) -> Floats:
    weights = checked_array("weights", values)
    if weights.shape != (rows,):
        raise InputError(f"X has {rows} rows, so weights needs {rows} values, but its shape is {weights.shape}.")
    if weights.min() < 0:
        raise InputError(f"weights must be 0 or more, but the one at index {weights.argmin()} is {weights.min():g}.")
    if not weights.any():
        raise InputError("The weights are all zero: there is nothing to fit.")
    return weights


def checked_array(name: str, values: ArrayLike) -> Floats:
    try:
        raw = np.asarray(values)
        if raw.dtype.kind in "cmM":
            raise TypeError(f"found {raw.dtype}")
        is_frozen = raw.flags.owndata and not raw.flags.writeable
        array = raw.astype(np.float64, order="C", copy=not is_frozen)  # else the caller may go on to change it
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a rectangular array of real numbers: {error}.") from None
    if array.size and not -LARGEST <= array.min() <= array.max() <= LARGEST:
        place = tuple(np.argwhere(~(np.abs(np.atleast_1d(array)) <= LARGEST))[0])
        value = np.atleast_1d(array)[place]
        found = "NaN" if np.isnan(value) else "infinity" if np.isinf(value) else f"a value past {LARGEST:g}"
        raise InputError(f"{name} contains {found}, first at index {place[0]}.")
    return array
