"""A data set fitted with some settings, and read back in the data's own units."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from svr_core.common.arrays import Floats, Indices
from svr_core.common.coded import Matrix, some_rows, strips
from svr_core.common.watch import Progress, Stopped
from svr_core.data.dataset import Dataset
from svr_core.data.scaling import Scaling
from svr_core.experiment.kernel_parts import for_solver, parts_of
from svr_core.experiment.settings import Settings
from svr_core.kernels import Kernel
from svr_core.models.regression import Regression
from svr_core.models.svr_result import Model, Role

Stop = Callable[[], bool] | None
HELD_OUT_ROLE = 3
_ROLE_NAMES = {
    Role.INSIDE: "in the tube",
    Role.FREE: "free support vector",
    Role.BOUNDED: "bounded support vector",
    HELD_OUT_ROLE: "held out",
}
BETA_NAMES: dict[int, str] = {Role.INSIDE: "β = 0", Role.FREE: "0 < |β| < C", Role.BOUNDED: "|β| = C"}
_RESULTS = ("prediction", "residual", "ξ", "ξ′", "β", "role")
_POLISH_UP_TO = 1500  # rows
_STRIP_VALUES = 2_000_000  # of X, predicted at a time
_SHORT_SUM = 1_000_000  # kernel values


@dataclass(frozen=True)
class Errors:
    rmse: float
    mae: float
    r2: float

    @classmethod
    def of(cls, y: Floats, predictions: Floats) -> "Errors":
        """NaN where there is nothing to measure."""
        if len(y) == 0:
            return cls(np.nan, np.nan, np.nan)
        with np.errstate(over="ignore"):
            misses, offsets = np.abs(y - predictions), y - y.sum() / len(y)
            squared, spread = float((misses * misses).sum()), float((offsets * offsets).sum())
        return cls((squared / len(y)) ** 0.5, float(misses.sum()) / len(y), 1 - squared / spread if spread else np.nan)


@dataclass(frozen=True, eq=False)
class Scaled:
    """A model, with the scaling that stands between it and the data's own units."""

    model: Regression
    scaling: Scaling
    settings: Settings

    def predict(self, X: Matrix, stop: Stop = None) -> Floats:
        tube = self.model.tube
        is_long = tube is not None and len(X) * np.count_nonzero(tube.beta) > _SHORT_SUM
        allowed = tube.tolerance if tube and is_long else 0.0  # a bound: the true error is far smaller
        parts = (self.scaling.features(X[rows]) for rows in strips(X.shape, _STRIP_VALUES))
        values = [self.model.predict(part, max_error=allowed, stop=stop) for part in parts]
        return self.scaling.restore(np.concatenate(values))

    def deviation(self, X: Floats, stop: Stop = None) -> Floats | None:
        """The standard deviation of a new observation, in the solver's units, where the method gives one."""
        deviation = getattr(self.model, "deviation", None)
        return deviation and deviation(self.scaling.features(X), stop)

    def tube_edges(self, values: Floats) -> tuple[Floats, Floats]:
        """The tube around these values of the curve. On a log scale it is a ratio, not a distance."""
        half = self.model.tube.epsilon if self.model.tube else 0.0
        return self.scaling.shifted(values, -half), self.scaling.shifted(values, half)

    def training_predictions(self, y: Floats) -> Floats:
        return self.scaling.shifted(y, -self.model.residuals)

    @property
    def kernel(self) -> Kernel:
        """As the solver saw it, on scaled features."""
        return for_solver(self.settings.kernel, self.scaling.x_scale)

    @property
    def support_count(self) -> int:
        """How many training rows shape the curve."""
        tube = self.model.tube
        return int(np.count_nonzero(tube.beta)) if tube else len(self.model.residuals)


def fit_scaled(
    X: Matrix,
    y: Floats,
    scaling: Scaling,
    settings: Settings,
    start: Scaled | None = None,
    *,
    tol: float = 1e-3,
    progress: Callable[[Progress], object] | None = None,
    stop: Stop = None,
    effort: float = 1.0,
    keep_X: bool = True,
) -> Scaled:
    """Without `keep_X`, X is scaled where it lies and becomes the model's own."""
    scaling = scaling.with_logs(X, y, settings.log_features, settings.log_target)
    used = scaling if settings.standardise else scaling.unstandardised()
    offered = {
        "kernel": for_solver(settings.kernel, used.x_scale),
        "C": settings.C,
        "epsilon": settings.epsilon * (scaling.y_scale / used.y_scale) if settings.nu is None else None,
        "nu": settings.nu,
        "tol": tol,
        "start": start.model if start is not None and start.settings.method is settings.method else None,
        "progress": progress,
        "stop": stop,
        "effort": effort,
    }
    taken = {name: offered[name] for name in settings.method.arguments}
    features = used.features_to_fit(X, in_place=not keep_X)
    return Scaled(settings.method.fit(features, used.target(y), **taken), used, settings)


@dataclass(frozen=True, eq=False)
class Fitted(Scaled):
    """Arrays have one value for each point of the data set, held-out points included."""

    dataset: Dataset
    predictions: Floats
    seconds: float

    @property
    def svr(self) -> Model:
        """For pages whose method is always SVR."""
        return cast(Model, self.model)

    @property
    def epsilon(self) -> float:
        """In y's units, or on a log scale in log y's."""
        return self.model.tube.epsilon * self.scaling.y_scale if self.model.tube else 0.0

    def summands(self, X: Floats, stop: Stop = None) -> list[Floats]:
        """Σβ·K for each part of the kernel, in the solver's units. With b they add up to the curve."""
        model, scaled = self.svr, self.scaling.features(X)

        def summand(kernel: Kernel) -> Floats:
            total = np.zeros(len(scaled))
            for rows in np.array_split(model.support, len(model.support) * len(scaled) // _SHORT_SUM + 1):
                if stop is not None and stop():
                    raise Stopped
                total += (model.beta[rows, None] * kernel(model.X[rows], scaled)).sum(axis=0)
            return total

        return [summand(part.kernel) for part in parts_of(model.kernel)]

    @cached_property
    def residuals(self) -> Floats:
        return self.dataset.y - self.predictions

    @cached_property
    def beta(self) -> Floats:
        """In the solver's units, so that it runs from −C to C."""
        return self._on_training(self.model.tube.beta if self.model.tube else 0.0)

    @cached_property
    def slacks(self) -> Floats:
        """ξ above the tube and −ξ′ below it."""
        signed = self.model.tube.slacks if self.model.tube else 0.0
        y = self.dataset.y[self.dataset.training]
        slacks = self._on_training(
            y - self.scaling.shifted(y, -signed) if self.scaling.log_target else signed * self.scaling.y_scale
        )
        # Once converged, any other point's slack is within the tolerance of none.
        return np.where(self.roles == Role.BOUNDED, slacks, 0.0) if self.model.converged else slacks

    @cached_property
    def roles(self) -> Indices:
        roles = self._on_training(self.model.tube.roles if self.model.tube else 0.0).astype(np.intp)
        roles[self.dataset.testing] = HELD_OUT_ROLE
        return roles

    @property
    def role_names(self) -> dict[int, str]:
        """Until a fit has converged, a point's β does not tell where it lies."""
        return _ROLE_NAMES if self.model.converged else _ROLE_NAMES | BETA_NAMES

    def count(self, role: int) -> int:
        return int(np.count_nonzero(self.roles == role))

    @cached_property
    def training_errors(self) -> Errors:
        return Errors.of(self.dataset.y[self.dataset.training], self.predictions[self.dataset.training])

    @cached_property
    def held_out_errors(self) -> Errors:
        return Errors.of(self.dataset.y[self.dataset.testing], self.predictions[self.dataset.testing])

    @property
    def held_out_in_tube(self) -> float:
        y, (low, high) = self.dataset.y[self.dataset.testing], self.tube_edges(self.predictions[self.dataset.testing])
        return float(((low <= y) & (y <= high)).mean()) if len(y) else np.nan

    def table(self) -> pd.DataFrame:
        """Every point: its row in the file, its values, and how it stands to the fit."""
        above, below = np.maximum(self.slacks, 0), np.maximum(-self.slacks, 0) + 0.0
        roles = pd.Categorical.from_codes(self.roles, pd.Index(list(self.role_names.values())))
        results = self.predictions, self.residuals, above, below, self.beta, roles
        return beside(self.dataset.table(), self.dataset.rows, dict(zip(_RESULTS, results, strict=True)))

    @property
    def table_columns(self) -> list[str]:
        """What `table` calls the features and the target."""
        return _renamed([*(column.name for column in self.dataset.columns), self.dataset.selection.target], _RESULTS)

    def _on_training(self, values: np.ndarray | float) -> Floats:
        spread = np.zeros(len(self.dataset.y))
        spread[self.dataset.training] = values
        return spread


def beside(data: pd.DataFrame, rows: Indices, results: dict[str, object]) -> pd.DataFrame:
    """Row numbers, the user's columns, then results."""
    own = data.set_axis(_renamed(list(data.columns), results), axis=1)
    return pd.concat([pd.DataFrame({"row": rows}), own, pd.DataFrame(results)], axis=1)


def _renamed(names: list[str], results: Iterable[str]) -> list[str]:
    """A user's column that has a result's name is kept, under a longer one."""
    taken, labels = {"row", *results}, []
    for name in names:
        label = name
        while label in taken or (label != name and label in names):
            label += " (data)"
        taken.add(label)
        labels.append(label)
    return labels


def fit_dataset(
    dataset: Dataset,
    settings: Settings,
    start: Fitted | None = None,
    progress: Callable[[Progress], object] | None = None,
    stop: Stop = None,
) -> Fitted:
    if start is not None and start.dataset is dataset and start.settings == settings:
        return start
    if start is not None and start.dataset.selection is not dataset.selection:
        start = None  # other data: its β would only mislead
    X, y = some_rows(dataset.X, dataset.training), dataset.y[dataset.training]
    is_small = len(y) <= _POLISH_UP_TO
    scaled = fit_scaled(X, y, dataset.scaling, settings, start, progress=progress, stop=stop, keep_X=is_small)
    seconds = scaled.model.seconds
    if settings.method.takes("tol") and is_small:
        # Small fits are read point by point, so take them to where the start hardly sways a role.
        finer = fit_scaled(X, y, dataset.scaling, settings, scaled, tol=1e-7, stop=stop, effort=0.001)
        seconds += finer.model.seconds
        scaled = finer if finer.model.converged else scaled
    predictions = np.empty(len(dataset.y))
    predictions[dataset.training] = scaled.training_predictions(y)
    predictions[dataset.testing] = scaled.predict(some_rows(dataset.X, dataset.testing), stop)
    return Fitted(scaled.model, scaled.scaling, settings, dataset, predictions, seconds)
