"""How large a fit's errors usually are: from place to place, or with the distance ahead in a forecast."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from svr_core.analysis.out_of_fold import OutOfFold
from svr_core.common.arrays import Floats, spread_out
from svr_core.common.coded import Matrix
from svr_core.common.machine import serial_blas
from svr_core.common.watch import Watch
from svr_core.data.scaling import Scaling
from svr_core.experiment.dataset_fit import Fitted

_CENTRES = 150
_LEARNT_FROM = 5000  # rows
_GAMMAS = (0.1, 0.5, 2.5)  # over the number of features
_PENALTIES = np.geomspace(0.1, 1e4, 11)
_CLEAR_GAIN = 1.5  # standard errors by which a varying spread must beat a constant one
_FLOOR = 0.3  # of the mean: the least that a regression may give
_CAP = 0.99  # the quantile past which an error counts no more, so that a wrong row cannot excuse itself
_TREND = 5.0  # the height of a slope against a bump's, shared among the features: bumps alone sag at the edges
_TREND_REACH = 2.5  # standard deviations, past which a slope levels off
_BLOCK = 5000  # rows


@dataclass(frozen=True, eq=False)
class LocalSpread:
    """A ridge regression of √|residual| on slopes along the features, and bumps over them and the prediction."""

    scaling: Scaling  # of the features, with the prediction as its target
    centres: Floats
    gamma: float
    weights: Floats
    level: float
    floor: float

    def at(self, X: Matrix, predictions: Floats) -> Floats:
        roots = np.empty(len(X))
        for start in range(0, len(X), _BLOCK):
            block = slice(start, start + _BLOCK)
            roots[block] = np.einsum("ij,j", self.terms(self.places(X[block], predictions[block])), self.weights)
        return np.maximum(roots + self.level, self.floor) ** 2

    def places(self, X: Floats, predictions: Floats) -> Floats:
        return np.column_stack([self.scaling.features(X), self.scaling.target(predictions)])

    def terms(self, places: Floats) -> Floats:
        squares = scipy.spatial.distance.cdist(places[:, :-1], self.centres[:, :-1], "sqeuclidean")
        features = squares / (places.shape[1] - 1)
        heights = (places[:, -1:] - self.centres[:, -1]) ** 2
        slopes = np.clip(places[:, :-1], -_TREND_REACH, _TREND_REACH) * _TREND / (places.shape[1] - 1)
        return np.hstack([slopes, np.exp(-self.gamma * features), np.exp(-self.gamma * heights[:, ::5])])


def local_spread(fitted: Fitted, errors: OutOfFold, watch: Watch) -> tuple[LocalSpread, Floats]:
    """The spread, and its value at each of the errors' rows as learnt without that row."""
    data, settings = fitted.dataset, fitted.settings
    X, roots = data.X[errors.rows], np.sqrt(np.abs(errors.residuals))
    roots = np.minimum(roots, np.quantile(roots, _CAP))
    scaling = data.scaling.with_logs(X, data.y[errors.rows], settings.log_features, settings.log_target)
    learnt = spread_out(np.arange(len(X)), _LEARNT_FROM)
    roots = roots[learnt]
    level, count = float(roots.mean()), len(learnt)
    floor = _FLOOR * level or 1.0
    best = constant = LocalSpread(scaling, np.empty((0, X.shape[1] + 1)), 0.0, np.zeros(X.shape[1]), level, floor)
    places = constant.places(X[learnt], errors.predictions[learnt])
    centres = places[spread_out(np.arange(count), _CENTRES)]
    offsets = roots - level
    plain = best_misses = offsets * count / (count - 1)
    for gamma in _GAMMAS if data.groups is None else ():  # a group's rows err alike, and would vouch for each other
        watch.spend(0)
        shape = replace(constant, centres=centres, gamma=gamma)
        terms = shape.terms(places)
        means = terms.mean(axis=0)
        terms -= means
        with serial_blas():
            sizes, directions = np.linalg.eigh(terms.T @ terms)
            turned = terms @ directions
            for penalty in _PENALTIES:
                weights = turned.T @ offsets / (sizes + penalty)
                leverage = turned**2 @ (1 / (sizes + penalty)) + 1 / count
                misses = (offsets - turned @ weights) / (1 - leverage)  # leaving each row out in turn
                gains = plain**2 - misses**2
                is_clear = gains.mean() > _CLEAR_GAIN * gains.std() / np.sqrt(count)
                if is_clear and misses @ misses < best_misses @ best_misses:
                    weights = directions @ weights
                    best, best_misses = replace(shape, weights=weights, level=level - means @ weights), misses
    spreads = best.at(X, errors.predictions)
    spreads[learnt] = np.maximum(roots - best_misses, floor) ** 2
    return best, spreads


@dataclass(frozen=True)
class SpreadAhead:
    """(near + growth·d)·√(1 + d), at a distance d from the training times, as a share of their span."""

    first: float
    last: float
    near: float = 1.0
    growth: float = 0.0

    def at(self, X: Matrix, predictions: Floats) -> Floats:
        return self.after(np.maximum(self.first - X[:, 0], X[:, 0] - self.last))

    def after(self, ahead: Floats) -> Floats:
        distance = self.distance(ahead)
        return (self.near + self.growth * distance) * np.sqrt(1 + distance)

    def distance(self, ahead: Floats) -> Floats:
        return np.maximum(ahead, 0) / (self.last - self.first or 1.0)


def spread_ahead(fitted: Fitted, errors: OutOfFold) -> tuple[SpreadAhead, Floats]:
    times = fitted.dataset.X[fitted.dataset.training, 0]
    spread = SpreadAhead(float(times.min()), float(times.max()))
    ahead = fitted.dataset.X[errors.rows, 0] - errors.origins
    distance, sizes = spread.distance(ahead), np.abs(errors.residuals)
    if sizes.any():
        near, growth = scipy.optimize.nnls(np.column_stack([np.ones(len(sizes)), distance]), sizes)[0]
        spread = replace(spread, near=max(near, _FLOOR * sizes.mean()), growth=growth)
    return spread, spread.after(ahead)
