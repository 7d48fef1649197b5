"""One plain sentence about a fit, where it needs explaining."""

import numpy as np

from svr_core.common.parameters import PENALTY
from svr_core.data.dataset import Dataset
from svr_core.experiment.dataset_fit import Fitted
from svr_core.experiment.kernel_parts import for_solver, is_single, knobs, starting_kernel
from svr_core.experiment.settings import Settings
from svr_core.kernels import Linear
from svr_core.models.svr import expected_seconds
from svr_core.models.svr_result import Role

_WELL_ABOVE = 3
_FEWEST_SLOW = 10_000  # rows


def explain(fitted: Fitted, *, beyond_data: bool = False, editing: bool = False) -> str:
    """`beyond_data`: the view reaches well outside the data. `editing`: the user is moving points."""
    model, kernel = fitted.svr, fitted.kernel
    unpinned = (
        "No support vector is free, so nothing pins b: it sits midway in the range that the points "
        "allow, and even a point with β = 0 can move it."
    )
    if not model.converged:
        return why_unconverged(fitted)
    if len(model.support) == 0:
        return (
            "The tube holds every point, so there is no support vector and the fit is flat, "
            "midway between the extremes. Lower ε."
        )
    if editing and fitted.count(Role.FREE) == 0:
        return unpinned
    if beyond_data:
        if kernel.is_local and not fitted.settings.log_features:
            return (
                "Just outside the data the curve can swing widely. Further out the kernels fade and it "
                "settles on one level, b: SVR does not continue a trend."
            )
        return "Outside the data the curve follows the kernel's own shape, with no points to check it."
    if _is_badly_scaled(fitted):
        return (
            "Standardise is off, so C and γ act on the data's raw units, which are far from 1. Turn it on to compare."
        )
    if _memorises(fitted):
        if _is_narrow(fitted):
            return "γ is so high that the curve memorises the training points and strays between them. Lower γ."
        return "The fit follows the training points far more closely than the held-out ones. A lower C may help."
    if _is_held_back(fitted):
        return "C holds the curve back: most points are at the limit of how hard they may pull. Raise C."
    if not kernel.has_norm:
        return "This kernel is not positive semi-definite: the fit is a stationary point, not provably the best one."
    return unpinned if fitted.count(Role.FREE) == 0 else ""


def why_unconverged(fitted: Fitted) -> str:
    model, settings = fitted.svr, fitted.settings
    steep = (k for k in knobs(settings.kernel) if k.attribute in ("gamma", "degree") and not k.parameter.per_feature)
    symbols = ["C", *(knob.parameter.symbol for knob in steep)]
    remedy = f"Lower {' or '.join(symbols)}" + ("." if settings.standardise else ", or turn Standardise on.")
    # Rounding spoils either the KKT check itself or, multiplied by C, the gap.
    if model.rounding > 0.01 * model.tolerance or model.C * len(model.y) * model.rounding > 1e-4 * abs(model.primal):
        return f"Not converged: the numbers are too large for 64-bit arithmetic to verify this fit. {remedy}"
    return f"Not converged: the solver reached its work limit. {remedy}"


def likely_seconds(dataset: Dataset, settings: Settings) -> float:
    """Roughly how long the fit will take; 0 where that is not worth estimating."""
    rows, features = len(dataset.training), dataset.X.shape[1]
    if rows < _FEWEST_SLOW or not settings.suits(dataset):
        return 0.0
    return expected_seconds(rows, features, for_solver(settings.kernel, dataset.scaling.x_scale), settings.C)


def why_slow(dataset: Dataset, settings: Settings) -> str:
    """A warning, if the fit is likely to take minutes."""
    if (minutes := likely_seconds(dataset, settings) / 60) < 1:
        return ""
    length = "a few minutes" if minutes < 10 else "tens of minutes" if minutes < 90 else "hours"
    return f"This fit may take {length}. {what_is_quicker(dataset, settings)}"


def what_is_quicker(dataset: Dataset, settings: Settings) -> str:
    remedies = ["Fewer rows", *["a lower C"] * (PENALTY.default < settings.C)]
    if isinstance(settings.kernel, Linear):
        return f"{', '.join(remedies)} or fewer columns would make it quicker"
    remedies.append("a lower γ" if dataset.X.shape[1] == 1 else "one or two columns")
    return f"{', '.join(remedies)} or the linear kernel would make it quicker"


def _is_badly_scaled(fitted: Fitted) -> bool:
    settings, dataset = fitted.settings, fitted.dataset
    if settings.standardise:
        return False
    scaling = dataset.scaling_with_logs(settings.log_features, settings.log_target)
    return bool(np.abs(np.log10([*scaling.x_scale, scaling.y_scale])).max() > 1)


def _memorises(fitted: Fitted) -> bool:
    model = fitted.svr
    if not model.kernel.is_local or fitted.count(Role.FREE) < 0.3 * len(model.y) or len(model.y) < 10:
        return False
    if fitted.dataset.held_out.sum() >= 3 and not fitted.dataset.is_forecast:
        return fitted.held_out_errors.rmse > max(
            1.6 * fitted.training_errors.rmse, 0.3 * fitted.dataset.scaling.y_scale
        )
    some = model.X[:: len(model.y) // 50 + 1]
    nearest = np.sort(model.kernel(some, model.X[:5000]), axis=1)[:, -2]
    return _is_narrow(fitted) and bool(np.median(nearest) < 0.5)


def _is_narrow(fitted: Fitted) -> bool:
    """Whether one kernel's γ is well above where its slider starts on this data."""
    kernel = fitted.settings.kernel
    if not is_single(kernel):
        return False
    start = Settings(starting_kernel(kernel.name, len(fitted.dataset.columns)))
    return fitted.settings.value("gamma") > _WELL_ABOVE * start.value("gamma")


def _is_held_back(fitted: Fitted) -> bool:
    """Whether what is left unexplained still has the shape of the curve."""
    model = fitted.svr
    shape, left = model.y - model.residuals, model.residuals - model.residuals.mean()
    shape = shape - shape.mean()
    size = np.sqrt((shape**2).sum()) * np.sqrt((left**2).sum())
    return fitted.count(Role.BOUNDED) > 0.5 * len(model.y) and bool((shape * left).sum() > 0.35 * size > 0)
