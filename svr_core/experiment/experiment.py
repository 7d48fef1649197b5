"""Everything that a visitor has chosen, as one immutable value."""

import secrets
from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from svr_core.common.errors import InputError
from svr_core.common.parameters import EPSILON
from svr_core.data.dataset import Dataset, Selection, prepare
from svr_core.data.edits import Edits
from svr_core.data.generators import Recipe
from svr_core.data.guessing import guess_selection
from svr_core.data.source import Source, generate
from svr_core.experiment.kernel_parts import rescaled, starting_kernel, suits_any_columns
from svr_core.experiment.settings import Settings

MAX_PANELS = 9
_EDITED = ", edited"


@dataclass(frozen=True, eq=False)
class Data:
    original: Dataset
    edits: Edits = field(default_factory=Edits)
    tag: str = field(default_factory=lambda: secrets.token_hex(4))  # stays through edits, and reveals nothing

    @classmethod
    def of(cls, source: Source, selection: Selection | None = None) -> "Data":
        return cls(prepare(source, selection or guess_selection(source)))

    @cached_property
    def edited(self) -> Dataset:
        return self.edits.applied_to(self.original)

    @property
    def is_own(self) -> bool:
        """Whether it holds anything that a link cannot bring back."""
        return self.original.source.is_own or bool(self.edits)

    @property
    def label(self) -> str:
        name = self.edited.source.name
        if self.edits and not self.edits.blank:
            name = name.removesuffix(_EDITED) + _EDITED
        return f"{name} ({len(self.edited.y):,} points)"

    def reselected(self, selection: Selection) -> "Data":
        """Edits stay for as long as the axes that they were drawn on do."""
        before = self.original.selection
        same_axes = (selection.target, selection.features) == (before.target, before.features)
        return Data(prepare(self.original.source, selection), self.edits if same_axes else Edits(), self.tag)

    def leaving_out(self, rows: Iterable[int]) -> "Data":
        """With just these rows of the file left out."""
        return self.reselected(replace(self.original.selection, left_out=tuple(sorted(set(rows)))))

    def with_table(self, table: pd.DataFrame, changed: Set[int]) -> "Data":
        """The data with edited cells, indexed by row number. Edits on the plot stay, except in the `changed` rows."""
        old = self.original.source
        name = old.name.removesuffix(_EDITED) + _EDITED
        source = replace(
            old,
            name=name,
            frame=table.reset_index(drop=True),
            row_numbers=table.index.to_numpy(),
            recipe=None,
            sample=None,
            edited_from=old.as_read,
        )
        original = prepare(source, self.original.selection)
        if self.edits.blank or not original.is_curve:
            return Data(original, tag=self.tag)
        placed = {row: point for row, point in self.edits.placed.items() if row not in changed}
        return Data(original, Edits(placed, self.edits.deleted - changed), self.tag)


@dataclass(frozen=True)
class Panel:
    """One fit of a comparison. While `linked`, it takes C and the tube from the experiment's settings."""

    settings: Settings
    linked: bool = True

    def resolved(self, shared: Settings) -> Settings:
        if not self.linked:
            return self.settings
        return replace(shared, kernel=self.settings.kernel, method=self.settings.method)


def place_in_use(panels: Iterable[Panel], settings: Settings) -> int | None:
    """Which panel shows the fit in use, and so follows it."""
    return next((k for k, panel in enumerate(panels) if panel.linked and panel.resolved(settings) == settings), None)


@dataclass(frozen=True)
class Experiment:
    data: Data
    settings: Settings = field(default_factory=Settings)
    chosen_panels: tuple[Panel, ...] | None = None  # None until the user changes the comparison

    @classmethod
    def starting(cls) -> "Experiment":
        return cls.on(Data.of(generate(Recipe())))

    @classmethod
    def on(cls, data: Data) -> "Experiment":
        """The plain fit, with nothing carried over from other data."""
        return cls(data, Settings(starting_kernel("rbf", len(data.original.columns))))

    @property
    def dataset(self) -> Dataset:
        return self.data.edited

    def with_panels(self, panels: tuple[Panel, ...]) -> "Experiment":
        if len(panels) > MAX_PANELS:
            raise InputError(f"A comparison holds at most {MAX_PANELS} panels. Remove one first.")
        return replace(self, chosen_panels=panels)

    def with_settings(self, settings: Settings) -> "Experiment":
        """Another fit in use. Its panel follows it, and a comparison that has none gains one if there is room."""
        if self.chosen_panels is None or settings == self.settings:
            return replace(self, settings=settings)
        panels = list(self.chosen_panels)
        if (place := place_in_use(panels, self.settings)) is not None:
            panels[place] = Panel(settings)
        elif place_in_use(panels, settings) is None and len(panels) < MAX_PANELS:
            panels.append(Panel(settings))
        return Experiment(self.data, settings, tuple(panels))

    def with_corrections(self, data: Data) -> "Experiment":
        """The same table with some cells changed or rows left out. ε stays as it reads, in y's own units."""

        def follow(settings: Settings) -> Settings:
            ratio = settings.epsilon_unit(self.dataset) / settings.epsilon_unit(data.edited)
            return replace(settings, epsilon=min(float(f"{settings.epsilon * ratio:.12g}"), EPSILON.high))

        return self.with_data(data)._followed_to(data, follow)

    def with_data(self, data: Data) -> "Experiment":
        """The same settings on other data, with γ following the number of features.

        Settings that belong to the old columns give way to the plain ones.
        """
        old, new = self.data.original, data.original
        same_columns = (old.columns, old.selection.target) == (new.columns, new.selection.target)

        def follow(settings: Settings) -> Settings:
            if same_columns:
                return settings
            if not suits_any_columns(settings.kernel):
                return replace(self.on(data).settings, method=settings.method)
            kernel = rescaled(settings.kernel, len(old.columns) / len(new.columns))
            return replace(settings, kernel=kernel, log_target=False, log_features=())

        return self._followed_to(data, follow)

    def _followed_to(self, data: Data, follow: Callable[[Settings], Settings]) -> "Experiment":
        panels = self.chosen_panels and tuple(replace(p, settings=follow(p.settings)) for p in self.chosen_panels)
        return Experiment(data, follow(self.settings), panels)
