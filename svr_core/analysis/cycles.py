"""Lengths of cycle that the data itself suggests, whatever the calendar says."""

import numpy as np
import scipy

from svr_core.common.arrays import Floats

_MOST_CELLS = 2**16
_PADDING = 8  # zeros after the data, which let a period fall between the whole frequencies
_FEWEST_CYCLES = 3
_NEARLY_AS_HIGH = 0.7


def suggested_periods(times: Floats, y: Floats, step: float) -> list[float]:
    """The periodogram's peak, and the lag at which the changes best repeat. Either may be mere chance.

    The peak finds a smooth cycle of any length. The lag finds a jagged one, whose power lies in its harmonics.
    """
    span = float(np.ptp(times))
    if len(np.unique(times)) < 4 * _FEWEST_CYCLES:
        return []
    step = max(step, span / _MOST_CELLS)
    cells = np.rint((times - times.min()) / step).astype(np.intp)
    counts = np.bincount(cells)
    position = 2 * (times - times.min()) / span - 1
    cubic = np.vander(position, 4)
    rest = np.bincount(cells, y - cubic @ np.linalg.lstsq(cubic, y)[0]) / np.maximum(counts, 1)
    changes = np.diff(rest) * (counts[1:] * counts[:-1] > 0)
    periods = [_repeating_lag(changes), _peak_period(rest)]
    return [period * step for period in periods if period]


def _power(values: Floats) -> Floats:
    return np.abs(scipy.fft.rfft(values, 2 * scipy.fft.next_fast_len(_PADDING * len(values) // 2, real=True))) ** 2


def _peak_period(values: Floats) -> float:
    power = _power(values)
    length = 2 * (len(power) - 1)
    slowest = _FEWEST_CYCLES * length // len(values)
    peak = slowest + int(power[slowest:].argmax())
    return length / peak if peak > slowest else 0.0


def _repeating_lag(changes: Floats) -> int:
    """The shortest lag whose correlation is near the highest, as its multiples do as well; 0 if none stands out."""
    covariances = scipy.fft.irfft(_power(changes))[: len(changes) // _FEWEST_CYCLES + 2]
    middle = covariances[1:-1]
    crests = np.where((middle > covariances[:-2]) & (middle >= covariances[2:]), middle, 0.0)
    if crests.max(initial=0) <= 3 * covariances[0] / np.sqrt(len(changes)):
        return 0
    return 1 + int(np.argmax(crests >= _NEARLY_AS_HIGH * crests.max()))
