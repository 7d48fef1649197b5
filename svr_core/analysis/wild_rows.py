"""Keeping a few wild values of y, such as slips of the decimal point, from steering the search.

SVR itself shrugs them off. But the likelihood and RMSE square them, and then every model looks as bad as a flat line.
"""

from dataclasses import replace

import numpy as np
import scipy

from svr_core.common.arrays import Floats, Mask
from svr_core.common.parameters import PENALTY
from svr_core.data.dataset import Dataset
from svr_core.experiment.settings import Settings

_BULK, _FEWEST_ROWS = (0.05, 0.95), 3  # fewer have no bulk
_FAR, _FAR_IN_LOGS = 1.5, 0.75  # widths of the bulk
_NEIGHBOURS, _STRETCH = 7, 25  # points in the running median, and around each for the usual miss
_USUAL_MISS, _FAR_FROM_CURVE = 65, 5  # a percentile, and a multiple of it: about four standard deviations
_MISS_PER_STEP = 0.8  # a little under what pure noise gives
_SWELLING = 1.25  # of y's standard deviation: with less, they do no harm


def without_wild_rows(dataset: Dataset) -> Dataset:
    """The data set with such training rows held out as well; itself if it has none."""
    y = dataset.y[dataset.training]
    if len(y) < _FEWEST_ROWS:
        return dataset
    wild = _far_out(y, _FAR)
    if y.min() > 0:  # a long upper tail is no slip
        wild &= _far_out(np.log(y), _FAR_IN_LOGS)
    wild &= 0 < _SWELLING * y[~wild].std() < y.std()
    if dataset.is_curve and not dataset.is_forecast and len(y) > 4 * _NEIGHBOURS:
        wild |= _off_the_curve(dataset.X[dataset.training, 0], y)
    tame = y[~wild]
    if not wild.any() or tame.std() == 0:
        return dataset
    held_out = dataset.held_out.copy()
    held_out[dataset.training[wild]] = True
    scaling = replace(dataset.scaling, y_centre=float(tame.mean()), y_scale=float(tame.std()))
    return replace(dataset, held_out=held_out, scaling=scaling)


def _off_the_curve(x: Floats, y: Floats) -> Mask:
    """Points far from the running median, against how far the points around them lie from it."""
    order, wild = np.argsort(x, kind="stable"), np.zeros(len(y), bool)
    medians = scipy.ndimage.median_filter(y[order], _NEIGHBOURS, mode="nearest")  # a slope has no mirror image
    misses = np.abs(y[order] - medians)
    # Where y climbs faster than its noise, most points are their own median, and only the steps show its scale.
    least = max(np.percentile(misses, _USUAL_MISS), _MISS_PER_STEP * np.median(np.abs(np.diff(y[order]))))
    usual = np.maximum(scipy.ndimage.percentile_filter(misses, _USUAL_MISS, _STRETCH, mode="mirror"), least)
    wild[order] = (misses > _FAR_FROM_CURVE * usual) & (usual > 0)
    return wild


def _far_out(values: Floats, widths: float) -> Mask:
    low, high = np.quantile(values, _BULK[0], method="higher"), np.quantile(values, _BULK[1], method="lower")
    return np.abs(values - np.clip(values, low, high)) > widths * (high - low)


def same_fit_on(whole: Dataset, settings: Settings, tame: Dataset) -> Settings:
    """C and ε are in units of y's standard deviation, which the wild rows swell."""
    if whole is tame:
        return settings
    ratio = settings.epsilon_unit(tame) / settings.epsilon_unit(whole)
    C, epsilon = (float(f"{value * ratio:.3g}") for value in (settings.C, settings.epsilon))
    return replace(settings, C=min(max(C, PENALTY.low), PENALTY.high), epsilon=epsilon)
