"""Everything that a visitor has chosen, as one immutable value."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from svr_core.data.dataset import Dataset, Selection, guess_selection, prepare
from svr_core.data.edits import Edits
from svr_core.data.generators import Recipe, generate
from svr_core.data.source import Source
from svr_core.kernels import KERNELS
from svr_core.settings import Settings, rescaled, starting_kernel

MAX_PANELS = 9


@dataclass(frozen=True, eq=False)
class Data:
    original: Dataset
    edits: Edits = field(default_factory=Edits)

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
        edited = ", edited" if self.edits and not self.edits.blank else ""
        return f"{self.edited.source.name}{edited} ({len(self.edited.y):,} points)"

    def reselected(self, selection: Selection) -> "Data":
        """Edits stay for as long as the axes that they were drawn on do."""
        before = self.original.selection
        same_axes = (selection.target, selection.features) == (before.target, before.features)
        return Data(prepare(self.original.source, selection), self.edits if same_axes else Edits())


@dataclass(frozen=True)
class Panel:
    """One fit of a comparison. While `linked`, it takes C and the tube from the experiment's settings."""

    settings: Settings
    linked: bool = True

    def resolved(self, shared: Settings) -> Settings:
        if not self.linked:
            return self.settings
        return replace(shared, kernel=self.settings.kernel, method=self.settings.method)


@dataclass(frozen=True)
class Experiment:
    data: Data
    settings: Settings = field(default_factory=Settings)
    chosen_panels: tuple[Panel, ...] | None = None  # None until the user changes the comparison

    @classmethod
    def starting(cls) -> "Experiment":
        return cls(Data.of(generate(Recipe())))

    @property
    def dataset(self) -> Dataset:
        return self.data.edited

    @property
    def panels(self) -> tuple[Panel, ...]:
        if self.chosen_panels is not None:
            return self.chosen_panels
        own, features = self.settings.kernel, len(self.dataset.columns)
        return tuple(Panel(Settings(own if name == own.name else starting_kernel(name, features))) for name in KERNELS)

    def with_panels(self, panels: tuple[Panel, ...]) -> "Experiment":
        if len(panels) > MAX_PANELS:
            raise ValueError(f"A comparison holds at most {MAX_PANELS} panels. Remove one first.")
        return replace(self, chosen_panels=panels)

    def with_data(self, data: Data) -> "Experiment":
        """The same settings on other data, with γ following the number of features."""
        factor = len(self.data.original.columns) / len(data.original.columns)

        def follow(settings: Settings) -> Settings:
            return replace(settings, kernel=rescaled(settings.kernel, factor))

        panels = self.chosen_panels and tuple(replace(p, settings=follow(p.settings)) for p in self.chosen_panels)
        return Experiment(data, follow(self.settings), panels)
