"""What Tune previews: the settings in use or a model of the ranked list, with some numbers changed.

It is held in the view's options, so a link or another visit to the page gives the same preview.
"""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass

from svr_core.analysis.search import finished_search
from svr_core.common.errors import InputError
from svr_core.experiment.settings import Settings, to_fields
from svr_ui.state.visitor import Visitor

_PREFIX = "tune.preview_"
_MODEL, _TUNING, _TUNED, _BASIS = "model", "tuning", "tuned", "of"
_IN_USE = "0"  # in place of a rank
ASKED, DONE = "asked", "done"  # while tuning is only asked for, its best has yet to be previewed


@dataclass(frozen=True)
class Preview:
    visitor: Visitor

    @property
    def origin(self) -> Settings:
        """Before any number is changed."""
        return self._model(self._held.get(_MODEL, _IN_USE))

    @property
    def tuned_origin(self) -> Settings:
        """What tuning began from. It stays so while other models are previewed."""
        return self._model(self._tuned_rank)

    @property
    def tuned_name(self) -> str:
        return self.tuned_origin.label if self._tuned_rank == _IN_USE else f"model {self._tuned_rank}"

    @property
    def settings(self) -> Settings:
        held = {} if self.awaits_the_list else self._held
        try:
            return changed(self.origin, {p.name: float(held[p.name]) for p in self.origin.parameters if p.name in held})
        except (ValueError, InputError):  # a link that was edited by hand
            return self.origin

    @property
    def awaits_the_list(self) -> bool:
        return _MODEL in self._held and finished_search(self.visitor.experiment.dataset) is None

    @property
    def tuning(self) -> str:
        return "" if self.awaits_the_list else self._held.get(_TUNING, "")

    def show_model(self, rank: str) -> None:
        """Any tuning goes on, but no longer takes over the preview when it ends."""
        self._hold({_MODEL: rank} | ({_TUNING: DONE, _TUNED: self._tuned_rank} if self.tuning else {}))

    def show_tuned(self, settings: Settings) -> None:
        self._hold({_TUNING: self.tuning} | ({} if self._tuned_rank == _IN_USE else {_MODEL: self._tuned_rank}))
        self.show(settings)

    def show(self, settings: Settings) -> None:
        """`settings` differ from the origin in their numbers alone."""
        kept = {name: value for name, value in self._held.items() if name in (_MODEL, _TUNING, _TUNED)}
        self._hold(kept | {name: str(value) for name, value in differences(self.origin, settings).items()})

    def set_tuning(self, stage: str) -> None:
        """For the model that is previewed."""
        self._hold({name: value for name, value in self._held.items() if name != _TUNED} | {_TUNING: stage})

    def clear(self) -> None:
        self._hold({})

    @property
    def _tuned_rank(self) -> str:
        return self._held.get(_TUNED, self._held.get(_MODEL, _IN_USE))

    def _model(self, rank: str) -> Settings:
        findings = finished_search(self.visitor.experiment.dataset)
        ranks = {str(place): each.settings for place, each in enumerate(findings.ranked if findings else (), 1)}
        return ranks.get(rank, self.visitor.settings)

    @property
    def _basis(self) -> str:
        """A mark of the settings and data in use. A preview lapses when another page changes them."""
        dataset = self.visitor.experiment.dataset
        facts = to_fields(self.visitor.settings), dataset.X.shape, f"{dataset.scaling.y_scale:.8g}"
        return f"{zlib.crc32(repr(_as_text(facts[0]) + facts[1:]).encode()) % 16**5:05x}"

    @property
    def _held(self) -> dict[str, str]:
        options = self.visitor.state.options
        held = {name.removeprefix(_PREFIX): value for name, value in options.items() if name.startswith(_PREFIX)}
        return held if held and held.pop(_BASIS, "") == self._basis else {}

    def _hold(self, held: Mapping[str, str]) -> None:
        old = dict.fromkeys(name for name in self.visitor.state.options if name.startswith(_PREFIX))
        new = {_PREFIX + name: value for name, value in {**held, _BASIS: self._basis}.items()} if held else {}
        self.visitor.update(lambda state: state.with_options(old | new))


def _as_text(fields: Mapping[str, str | float]) -> tuple[str, ...]:
    """A link gives 3.0 back for 3."""
    return tuple(value if isinstance(value, str) else f"{value:.8g}" for value in fields.values())


def differences(origin: Settings, settings: Settings) -> dict[str, float]:
    """Rounded, since the mean of a γ for each column comes back a little off what it was set to."""
    values = {p.name: settings.value(p.name) for p in origin.parameters}
    return {name: float(f"{value:.8g}") for name, value in values.items() if value != origin.value(name)}


def changed(origin: Settings, values: Mapping[str, float]) -> Settings:
    settings = origin
    for name, value in values.items():
        if value != origin.value(name):
            settings = settings.changed(name, value)
    return settings
