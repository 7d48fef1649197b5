"""The controls for a fit's settings, but for its kernel's."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from svr_core.common.parameters import EPSILON, Parameter
from svr_core.data.dataset import Dataset
from svr_core.experiment.settings import Settings
from svr_ui.live.controls import Control, Place, slider, switch
from svr_ui.live.frame import View

SWEEP_SECONDS = 7
Change = Callable[[Settings], object]


def sliders(
    settings: Settings,
    dataset: Dataset,
    change: Change,
    parameters: Iterable[Parameter] | None = None,
    prefix: str = "",
) -> list[Control]:
    """C and the tube, unless `parameters` names others."""

    def one(parameter: Parameter) -> Control:
        name = parameter.name
        if parameter is EPSILON:
            return _epsilon_slider(settings, dataset, change, prefix)
        return slider(
            parameter,
            settings.value(name),
            lambda value: change(settings.changed(name, value)),
            name=prefix + name,
            play=SWEEP_SECONDS,
        )

    own = (each for each in settings.parameters if each not in settings.kernel_parameters)
    return [one(parameter) for parameter in (own if parameters is None else parameters)]


def typed_past_its_ends(control: Control, apply: Callable[[object], None]) -> Control:
    """The slider, with `apply` left to check the value."""
    return replace(control, apply=apply)


def _epsilon_slider(settings: Settings, dataset: Dataset, change: Change, prefix: str) -> Control:
    """In y's own units, and reaching a tube that holds every point."""
    unit = settings.epsilon_unit(dataset)
    is_logged = settings.log_target and dataset.positive[-1]
    reach = max(
        0.55 * (float(np.ptp(np.log(dataset.y[dataset.training]))) if is_logged else dataset.y_range), 1.5 * unit
    )
    step = 10 ** np.floor(np.log10(reach)) / 2  # a round end, which most edits leave where it is
    shown = replace(EPSILON, high=float(f"{np.ceil(reach / step) * step:.3g}"))

    def apply(value: object) -> None:
        typed = replace(EPSILON, high=EPSILON.high * unit).checked(value)
        change(settings.changed("epsilon", min(typed / unit, EPSILON.high)))

    name, told = prefix + "epsilon", "in log y" if is_logged else ""
    control = slider(
        shown, settings.epsilon * unit, apply, play=SWEEP_SECONDS, fine_near_zero=True, name=name, unit=told
    )
    return typed_past_its_ends(control, apply)


def advanced(view: View, settings: Settings, change: Change, place: Place = "more", prefix: str = "") -> list[Control]:
    def switch_nu(on: bool) -> None:
        if settings.nu is not None:
            view.visitor.put(nu=settings.nu)
        change(replace(settings, nu=view.visitor.state.nu if on else None))

    use_nu = switch(
        prefix + "use_nu",
        "Set ν, and solve for ε",
        settings.nu is not None,
        switch_nu,
        place=place,
        help="ν-SVR: choose the share of support vectors, and the solver finds the tube's width.",
    )
    standardise = switch(
        prefix + "standardise",
        "Standardise",
        settings.standardise,
        lambda on: change(replace(settings, standardise=on)),
        place=place,
        help="Scale x and y to a spread of 1 before fitting, so that the same C and γ suit any units.",
    )
    return [use_nu, standardise] if settings.method.takes("nu") else [standardise]


def log_scales(
    view: View, settings: Settings, change: Change, place: Place = "more", prefix: str = ""
) -> list[Control]:
    """A switch for the target and for each feature whose values are all above 0."""
    dataset, name = view.visitor.experiment.dataset, prefix + "logs"
    help = "Fit the logarithm, for values that grow by percentages. Results stay in the data's own units."
    switches = []

    def log_feature(k: int, on: bool) -> None:
        change(replace(settings, log_features=tuple(sorted({*settings.log_features, k} - (set() if on else {k})))))

    if settings.log_target or dataset.positive[-1]:
        toggle = partial(_log_target, settings, change)
        switches.append(
            switch(prefix + "log_target", dataset.selection.target, settings.log_target, toggle, place=name, help=help)
        )
    for column, span in zip(dataset.columns, dataset.spans, strict=True):
        is_on = span.start in settings.log_features
        if is_on or (column.kind == "number" and dataset.positive[span.start]):
            toggle = partial(log_feature, span.start)
            switches.append(switch(f"{prefix}log-{span.start}", column.name, is_on, toggle, place=name, help=help))
    in_use = ", ".join(each.look["label"] for each in switches if each.value)
    return [view.option_fold(name, "Log scale", place=place, summary=in_use, help=help), *switches] if switches else []


def _log_target(settings: Settings, change: Change, on: bool) -> None:
    change(replace(settings, log_target=on))
