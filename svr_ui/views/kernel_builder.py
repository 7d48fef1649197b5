"""The kernel control: one kernel and its sliders, or a sum of parts that can be added, multiplied and removed."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache, partial

import numpy as np

from svr_core.common.parameters import PENALTY, Parameter
from svr_core.experiment import kernel_parts
from svr_core.experiment.kernel_parts import KERNELS, MAX_FACTORS, MAX_PARTS, Knob, Part
from svr_core.experiment.methods import SVR
from svr_core.experiment.phrases import part_name, part_names, period_text
from svr_core.experiment.settings import Settings
from svr_core.kernels import Kernel, Periodic
from svr_ui.live.controls import Control, Place, button, choice, slider, switch
from svr_ui.live.frame import View
from svr_ui.views.fit_controls import SWEEP_SECONDS, Change, typed_past_its_ends
from svr_ui.views.seasons import season_controls, starting_season

_COMBINED = "combined"
_THUMBNAIL = np.linspace(-2.5, 2.5, 41)[:, None]
_THUMBNAIL_PERIOD = 1.5


@dataclass(frozen=True)
class KernelBuilder:
    view: View
    settings: Settings
    change: Change
    prefix: str = ""
    without: Collection[str] = ()  # parameters that the page sets in another way

    def controls(self) -> list[Control]:
        if not self._is_combining:
            return [self._kernel_menu(), *self._factor_controls(0, 0, "side")]
        parts = [control for p in range(len(self._parts)) for control in self._part_controls(p)]
        adding = [self._offer("add_part", "+ Add a part…", self._add, "side")] * (len(self._parts) < MAX_PARTS)
        return [self._kernel_menu(), *parts, *adding]

    def advanced(self, place: Place = "more") -> list[Control]:
        widths = [knob for knob in kernel_parts.knobs(self._kernel) if self._can_vary_by_column(knob)]
        features = self.view.visitor.experiment.dataset.X.shape[1]

        def vary(on: bool) -> None:
            kernel = self._kernel
            for knob in widths:
                kernel = knob.holding(kernel, (knob.value(kernel),) * features if on else knob.value(kernel))
            self._use(kernel)

        is_on = any(isinstance(knob.held(self._kernel), tuple) for knob in widths)
        help = "Let the curve bend faster along some columns than along others."
        return [switch(self.prefix + "by_column", "A γ for each column", is_on, vary, place=place, help=help)] * bool(
            widths
        )

    @property
    def _kernel(self) -> Kernel:
        return self.settings.kernel

    @cached_property
    def _parts(self) -> tuple[Part, ...]:
        return kernel_parts.parts_of(self._kernel)

    @property
    def _is_combining(self) -> bool:
        return not kernel_parts.is_single(self._kernel) or self.view.is_open(self.prefix + _COMBINED)

    def _kernel_menu(self) -> Control:
        visitor, kernel = self.view.visitor, self._kernel
        current = _COMBINED if self._is_combining else kernel.name

        def choose(name: str) -> None:
            columns = visitor.experiment.dataset.columns
            left = {**visitor.state.kernels, (current, columns): kernel}
            visitor.put(kernels=left)
            self._show(_COMBINED, name == _COMBINED)
            self._use(left.get((name, columns)) or (kernel if name == _COMBINED else self._starting(name)))

        kinds = {
            n: kind.label for n, kind in KERNELS.items() if self.settings.method is SVR or kind.positive_semidefinite
        }
        options = {**kinds, _COMBINED: "Combined" if self._is_combining else "Combine kernels…"}
        help = "Each part adds its own shape to the curve."
        if not self._is_combining:
            help = f"{kernel.help} " + f"K = {kernel.formula}".replace(" ", "\N{NO-BREAK SPACE}")
        return choice(self.prefix + "kernel", "Kernel", options, current, choose, help=help)

    def _part_controls(self, p: int) -> list[Control]:
        part, name, dataset = self._parts[p], f"{self.prefix}part-{p + 1}", self.view.visitor.experiment.dataset
        periods = [period_text(factor, dataset) for factor in part.factors if isinstance(factor, Periodic)]
        label = part_names(self._kernel)[p].capitalize()
        controls = [self.view.option_fold(name, label, thumbnail=_thumbnail(part.factors), summary=", ".join(periods))]
        if len(self._parts) > 1:
            remove = partial(self._remove, p)
            controls.append(button(f"{name}-remove", "✕", remove, place=f"{name}.header", help="Remove this part"))
        controls += [self._slider(knob, name) for knob in self._knobs(p, None)]
        for f, factor in enumerate(part.factors):
            options = {factor.name: factor.label, **_part_kinds()} | ({"": "Remove"} if len(part.factors) > 1 else {})
            swap = partial(self._swap, p, f)
            label = "×" if f else "Shape"
            controls.append(
                choice(f"{name}-factor-{f + 1}", label, options, factor.name, swap, place=name, help=factor.help)
            )
            controls += self._factor_controls(p, f, name)
        if len(part.factors) < MAX_FACTORS:
            multiply = partial(self._swap, p, len(part.factors))
            controls.append(self._offer(f"part-{p + 1}-times", "× Multiply by…", multiply, name))
        return controls

    def _factor_controls(self, p: int, f: int, place: Place) -> list[Control]:
        controls, factor = [], self._parts[p].factors[f]
        for knob in self._knobs(p, f):
            name = self.prefix + knob.parameter.name
            if isinstance(factor, Periodic) and knob.attribute == "period":
                dataset = self.view.visitor.experiment.data.original
                controls += season_controls(name, factor, dataset, self.settings, partial(self._put, p, f), place)
            elif knob.parameter.choices:
                options = {str(each): f"{each * 2:g}/2" for each in knob.parameter.choices}
                smoothen = partial(self._choose, knob)
                held, help = str(knob.held(self._kernel)), knob.parameter.help
                controls.append(choice(name, "Smoothness", options, held, smoothen, place=place, chips=True, help=help))
            else:
                controls.append(self._slider(knob, place))
                if self._can_vary_by_column(knob) and isinstance(knob.held(self._kernel), tuple):
                    controls += self._column_sliders(knob, place)
        return controls

    def _knobs(self, p: int, f: int | None) -> list[Knob]:
        shown = (knob for knob in kernel_parts.knobs(self._kernel) if knob.parameter.name not in self.without)
        return [knob for knob in shown if (knob.part, knob.factor) == (p, f)]

    def _on_slider(self, knob: Knob) -> Parameter:
        own = replace(knob.parameter, name=knob.attribute, symbol=knob.parameter.symbol.split()[0])
        # Distances grow with the number of features, so the useful γ falls.
        features = self.view.visitor.experiment.dataset.X.shape[1] if own.per_feature else 1
        return replace(own, low=own.low / 10 ** round(math.log10(features)))

    def _slider(self, knob: Knob, place: Place) -> Control:
        own = self._on_slider(knob)
        turn = partial(self._turn, knob)
        name = self.prefix + knob.parameter.name
        return typed_past_its_ends(
            slider(own, knob.value(self._kernel), turn, name=name, place=place, play=SWEEP_SECONDS), turn
        )

    def _column_sliders(self, knob: Knob, place: Place) -> list[Control]:
        name, dataset = f"{self.prefix}{knob.parameter.name}-columns", self.view.visitor.experiment.dataset
        gammas = knob.held(self._kernel)

        def turn(span: slice, value: object) -> None:
            number = knob.checked(value)
            changed = tuple(number if span.start <= k < span.stop else each for k, each in enumerate(gammas))
            self._use(knob.holding(self._kernel, changed))

        controls = [self.view.option_fold(name, "For each column", place=place)]
        if self.view.is_open(name) and len(gammas) == dataset.X.shape[1]:
            for k, (column, span) in enumerate(zip(dataset.columns, dataset.spans, strict=True)):
                own, apply = self._on_slider(knob), partial(turn, span)
                one = slider(own, gammas[span.start], apply, name=f"{name}-{k}", place=name, words=column.name)
                controls.append(typed_past_its_ends(one, apply))
        return controls

    def _can_vary_by_column(self, knob: Knob) -> bool:
        if (
            knob.factor is None
            or not knob.parameter.per_feature
            or len(self.view.visitor.experiment.dataset.columns) < 2
        ):
            return False
        return not isinstance(self._parts[knob.part].factors[knob.factor], Periodic)

    def _offer(self, name: str, prompt: str, take: Callable[[str], None], place: Place) -> Control:
        options = {"": prompt, **_part_kinds()}
        return choice(self.prefix + name, "", options, "", lambda kind: take(kind) if kind else None, place=place)

    def _starting(self, name: str) -> Kernel:
        dataset = self.view.visitor.experiment.dataset
        return (
            starting_season(dataset)
            if name == Periodic.name
            else kernel_parts.starting_kernel(name, len(dataset.columns))
        )

    def _turn(self, knob: Knob, value: object) -> None:
        self._use(knob.turned(self._kernel, value))

    def _choose(self, knob: Knob, text: str) -> None:
        self._turn(knob, float(text))

    def _add(self, name: str) -> None:
        for p in range(len(self._parts) + 1):
            self._show(f"part-{p + 1}", p == len(self._parts))
        self._use(kernel_parts.joined([*self._parts, Part((self._starting(name),))]))

    def _remove(self, p: int) -> None:
        kept = [part for k, part in enumerate(self._parts) if k != p]
        for k in range(p, len(self._parts)):
            self._show(f"part-{k + 1}", self.view.is_open(f"{self.prefix}part-{k + 2}"))
        self._use_parts(kept)

    def _swap(self, p: int, f: int, name: str) -> None:
        self._put(p, f, self._starting(name) if name else None)

    def _put(self, p: int, f: int, factor: Kernel | None) -> None:
        parts = list(self._parts)
        before, after = parts[p].factors[:f], parts[p].factors[f + 1 :]
        parts[p] = replace(parts[p], factors=(*before, *filter(None, [factor]), *after))
        self._use_parts(parts)

    def _use_parts(self, parts: list[Part]) -> None:
        """A lone kernel's weight goes into C, which gives the same fit."""
        self._show(_COMBINED, self._is_combining)
        C = self.settings.C * parts[0].weight
        if len(parts) == len(parts[0].factors) == 1 and PENALTY.low <= C <= PENALTY.high:
            self.change(replace(self.settings, kernel=parts[0].factors[0], C=C))
        else:
            self._use(kernel_parts.joined(parts))

    def _use(self, kernel: Kernel) -> None:
        self.change(replace(self.settings, kernel=kernel))

    def _show(self, fold: str, is_open: bool) -> None:
        self.view.option_fold(self.prefix + fold, "").apply(is_open)


@cache
def _part_kinds() -> dict[str, str]:
    """The kernels that sums and products keep positive semi-definite, under their plain names."""
    kinds = (kind for kind in KERNELS.values() if kind.positive_semidefinite)
    return {kind.name: f"{part_name(Part((kind(),))).capitalize()} ({kind.label})" for kind in kinds}


@lru_cache(maxsize=64)
def _thumbnail(factors: tuple[Kernel, ...]) -> tuple[float, ...]:
    """K(1, x′) along one feature, with a period that shows at this size."""
    kernel = Part(factors).kernel
    for knob in kernel_parts.knobs(kernel):
        kernel = knob.holding(kernel, _THUMBNAIL_PERIOD if knob.attribute == "period" else knob.value(kernel))
    is_local = all(factor.is_local for factor in factors)
    return tuple(kernel_parts.for_solver(kernel, np.ones(1))([[0.0 if is_local else 1.0]], _THUMBNAIL)[0])
