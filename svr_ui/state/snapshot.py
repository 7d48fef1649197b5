"""Everything about one visitor at one moment, and the changes that lead from one moment to the next."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace

from svr_core import Kernel, Linear
from svr_core.analysis.search import Findings
from svr_core.common.parameters import NU
from svr_core.experiment.advice import likely_seconds
from svr_core.experiment.dataset_fit import Fitted
from svr_core.experiment.experiment import Data, Experiment
from svr_core.experiment.prediction import NewRows
from svr_core.experiment.settings import Settings
from svr_ui.state.history import History, Step
from svr_ui.state.link import Link, outline_of
from svr_ui.state.search import Search
from svr_ui.state.upload import RowsToPredict, Upload

# Options that leave with the data. Without its tool, a click cannot edit the new data unawares.
_OF_THE_DATA = ("tool", "ahead", "combined", "row", "zoom_x", "zoom_y")

_LONGEST_FIRST_WAIT = 5  # seconds


@dataclass(frozen=True, eq=False)
class Snapshot:
    experiment: Experiment
    options: Mapping[str, str] = field(default_factory=dict)  # each view's own choices
    history: History = field(default_factory=History)
    kernels: Mapping[Hashable, Kernel] = field(default_factory=dict)  # as they left each, by name and columns
    nu: float = NU.default  # likewise
    last_fit: Fitted | None = None
    to_predict: RowsToPredict = field(default_factory=RowsToPredict)
    search: Search | None = None  # for settings to replace those that it began from
    search_failure: str = ""
    found: Findings | None = None  # by that search
    new_rows: NewRows | None = None  # rows to predict, which the plot shows
    upload: Upload | None = None  # one that failed, or waits for an answer
    readings: tuple[Upload, ...] = ()  # those behind the data that is in use or set aside
    saved: tuple[Data, ...] = ()
    lacking_data: str | None = None  # the tag of data that their link was made with, and does not hold
    linked: Link | None = None  # that link, for when its data comes back
    destination: str | None = None  # a page that the live plot asks to open
    page_is_behind: bool = False  # the live plot changed something that the rest of the page shows
    changes: int = 0

    @property
    def fitted(self) -> Fitted | None:
        """The fit of the experiment, if it has been made."""
        fitted, experiment = self.last_fit, self.experiment
        current = fitted is not None and fitted.dataset is experiment.dataset and fitted.settings == experiment.settings
        return fitted if current else None

    @property
    def pending_search(self) -> Search | None:
        """The search, unless the visitor has changed the data or a setting since it began."""
        search, experiment = self.search, self.experiment
        return (
            search if search and (search.dataset, search.start) == (experiment.dataset, experiment.settings) else None
        )

    @property
    def shows_findings(self) -> bool:
        chosen = self.found.chosen if self.found else None
        return chosen is not None and chosen.settings == self.experiment.settings

    @property
    def reading(self) -> Upload | None:
        """An upload that waits for a correction, or else the one behind the data in use."""
        source = self.experiment.data.original.source.as_read
        return self.upload or next((each for each in self.readings if each.source is source), None)

    @property
    def kept_data(self) -> list[Data]:
        return [experiment.data for experiment in (self.experiment, *self.history.set_aside)]

    @property
    def has_unsaved_work(self) -> bool:
        return any(data.is_own and data not in self.saved for data in self.kept_data)

    def with_options(self, options: Mapping[str, str | None]) -> "Snapshot":
        """None forgets an option."""
        merged = {**self.options, **options}
        return replace(self, options={name: value for name, value in merged.items() if value is not None})

    def recording(self, experiment: Experiment, stroke: int | None = None) -> "Snapshot":
        """A change that can be undone."""
        step = Step(self.experiment, experiment, stroke)
        return replace(self, experiment=experiment, history=self.history.recording(step))

    def searching(self) -> "Snapshot":
        return replace(self, search=Search(self.experiment.dataset, self.experiment.settings), search_failure="")

    def first_fitting(self) -> "Snapshot":
        """New data takes the settings of the link that was waiting for it, or else starts a search.

        Meanwhile it shows the plain fit, or a straight one where that would keep the visitor waiting.
        """
        link, data = self.linked, self.experiment.data
        if link and link.own_table == outline_of(data.original) and link.experiment.settings.suits(data.original):
            return replace(self.with_options(link.options), experiment=replace(link.experiment, data=data), linked=None)
        if likely_seconds(self.experiment.dataset, self.experiment.settings) > _LONGEST_FIRST_WAIT:
            return replace(self, experiment=self.experiment.with_settings(Settings(Linear()))).searching()
        return self.searching()

    def using_findings(self, search: Search, findings: Findings) -> "Snapshot":
        if search is not self.pending_search or findings.chosen is None:
            return replace(self, search=None) if search is self.search else self
        return replace(
            self, search=None, found=findings, experiment=self.experiment.with_settings(findings.chosen.settings)
        )

    def undoing(self) -> "Snapshot":
        history, experiment = self.history.undoing(self.experiment) if self.history.undo else (None, self.experiment)
        return replace(self, experiment=experiment, history=history or self.history)

    def redoing(self) -> "Snapshot":
        history, experiment = self.history.redoing(self.experiment) if self.history.redo else (None, self.experiment)
        return replace(self, experiment=experiment, history=history or self.history)

    def opening(self, experiment: Experiment, *, keep: bool = True) -> "Snapshot":
        """Other data, or other columns. With `keep`, own work that would be lost is set aside."""
        old, new = self.experiment.data, experiment.data
        history = History(set_aside=self.history.releasing(experiment).set_aside)
        loses_edits = old.edits and new.edits is not old.edits
        if keep and (loses_edits or (old.is_own and new.original.source is not old.original.source)):
            history = history.keeping(self.experiment)
        opened = Snapshot(experiment, self.options, history, readings=self.readings, saved=self.saved)
        is_same_table = new.original.source.as_read is old.original.source.as_read
        opened = replace(opened, linked=self.linked, to_predict=self.to_predict if is_same_table else RowsToPredict())
        if is_same_table and new.original.columns == old.original.columns:
            return opened._tidied()
        return opened.with_options(
            {name: None for name in self.options if name.partition(".")[2] in _OF_THE_DATA}
        )._tidied()

    def resuming(self, earlier: "Snapshot") -> "Snapshot":
        """After a reload, take over the work of the session that this browser tab had before."""
        history = History(set_aside=earlier.history.set_aside + self.history.set_aside)
        if earlier.experiment.data.is_own:
            history = history.keeping(earlier.experiment)
        readings, saved = earlier.readings + self.readings, earlier.saved + self.saved
        resumed = replace(
            self, history=history, readings=readings, saved=saved, to_predict=earlier.to_predict, page_is_behind=True
        )
        named = [kept for kept in history.set_aside if kept.data.tag == self.lacking_data]
        if not named:
            return resumed
        history = history.releasing(named[-1])
        if named[-1] is earlier.experiment:
            history = replace(earlier.history, set_aside=history.set_aside)
            # The fit comes too: making it again, beside the earlier session's, would double the memory.
            resumed = replace(
                resumed, upload=earlier.upload, search=earlier.search, found=earlier.found, last_fit=earlier.last_fit
            )
        experiment = replace(self.linked.experiment if self.linked else self.experiment, data=named[-1].data)
        if not experiment.settings.suits(experiment.dataset):  # the columns have changed since the link was made
            experiment = named[-1]
        return replace(resumed, experiment=experiment, history=history, lacking_data=None, linked=None)

    def _tidied(self) -> "Snapshot":
        """Without what only data that has gone still needs."""
        kept = self.kept_data
        sources = [data.original.source.as_read for data in kept]
        readings = tuple(each for each in self.readings if each.source in sources)
        return replace(self, readings=readings, saved=tuple(data for data in self.saved if data in kept))
