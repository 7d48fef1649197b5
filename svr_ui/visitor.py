"""One visitor's state. Their Streamlit session owns it; the live plot finds it by its secret token."""

import secrets
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar
from weakref import WeakSet, WeakValueDictionary

from svr_core import Kernel, Progress
from svr_core.data.edits import Edits
from svr_core.experiment import Data, Experiment
from svr_core.fitted import Fitted, Stop, fit_dataset
from svr_core.prediction import NewRows
from svr_core.settings import Settings

if TYPE_CHECKING:
    from svr_ui.live.frame import View
    from svr_ui.upload import Upload

UNDO_DEPTH = 100
_SET_ASIDE_VALUES, _SET_ASIDE_MOST = 100_000_000, 30  # table cells in all, and experiments


class Visitor:
    _all: ClassVar["WeakValueDictionary[str, Visitor]"] = WeakValueDictionary()

    def __init__(self, experiment: Experiment, options: dict[str, str] | None = None) -> None:
        self.token = secrets.token_urlsafe(24)
        self._experiment = experiment
        self.changes = 0
        self.last_fit: Fitted | None = None
        self._new_rows: NewRows | None = None
        self.options = options or {}  # each view's own choices
        self.views: dict[str, type[View]] = {}
        self.kernels: dict[tuple[str, int], Kernel] = {}  # as they left each, by name and feature count
        self.undo: deque[Edits] = deque(maxlen=UNDO_DEPTH)
        self.redo: deque[Edits] = deque(maxlen=UNDO_DEPTH)
        self.set_aside: list[Experiment] = []  # their own data that other data has replaced, newest last
        self.upload: Upload | None = None  # the latest, whether or not it could be read
        self._readings: list[Upload] = []
        self.saved: WeakSet[Data] = WeakSet()
        self.lacking_data: str | None = None  # the tag of data that their link was made with, and does not hold
        self.destination: str | None = None  # a page that the live plot asks to open
        self.page_is_behind = False  # work came back after a reload, and the page does not show it yet
        self._all[self.token] = self

    @classmethod
    def find(cls, token: object) -> "Visitor | None":
        return cls._all.get(token) if isinstance(token, str) else None

    @property
    def experiment(self) -> Experiment:
        return self._experiment

    @experiment.setter
    def experiment(self, new: Experiment) -> None:
        old, self._experiment = self._experiment, new
        self.changes += 1
        if new.data is not old.data:
            self.lacking_data = None
        if new.data.original is not old.data.original:
            self.last_fit = self._new_rows = None
            self.options.pop("explore.tool", None)  # so that a click cannot edit new data unawares
            self.undo.clear()
            self.redo.clear()
            loses_edits = old.data.edits and new.data.edits is not old.data.edits
            if loses_edits or (old.data.is_own and new.data.original.source is not old.data.original.source):
                self._keep(old)

    @property
    def settings(self) -> Settings:
        return self.experiment.settings

    @settings.setter
    def settings(self, settings: Settings) -> None:
        self.experiment = replace(self.experiment, settings=settings)

    @property
    def new_rows(self) -> NewRows | None:
        """Rows to predict, which the plot shows."""
        return self._new_rows

    @new_rows.setter
    def new_rows(self, rows: NewRows | None) -> None:
        self.changes += rows is not self._new_rows
        self._new_rows = rows

    def load(self, data: Data, settings: Settings | None = None) -> None:
        experiment = self.experiment.with_data(data)
        self.experiment = experiment if settings is None else replace(experiment, settings=settings)

    def bring_back(self, experiment: Experiment) -> None:
        self.set_aside = [kept for kept in self.set_aside if kept is not experiment]
        self.experiment, self.upload = experiment, None

    def _keep(self, experiment: Experiment) -> None:
        """Past the bounds the oldest goes, edits of built-in data before any of the visitor's own."""
        kept = [*self.set_aside, experiment]
        while len(kept) > 1 and (
            len(kept) > _SET_ASIDE_MOST or sum(each.dataset.source.frame.size for each in kept) > _SET_ASIDE_VALUES
        ):
            kept.remove(min(kept[:-1], key=lambda each: each.dataset.source.is_own))
        self.set_aside = kept

    def resume(self, token: object) -> None:
        """After a reload, take over the work of the session that this browser tab had before."""
        earlier = self.find(token)
        if earlier is None or earlier is self:
            return
        self.set_aside = [*earlier.set_aside, *self.set_aside]
        self._readings = [*earlier._readings, *self._readings]
        self.saved |= earlier.saved
        self.page_is_behind = True
        if earlier.experiment.data.is_own:
            self._keep(earlier.experiment)
        if named := [kept for kept in self.set_aside if kept.data.tag == self.lacking_data]:
            linked = self.experiment
            self.bring_back(named[-1])
            self.experiment = replace(linked, data=named[-1].data)
            self.set_aside = [kept for kept in self.set_aside if kept is not linked]  # the command's file, read again
            if named[-1] is earlier.experiment:
                self.upload, self.undo, self.redo = earlier.upload, earlier.undo.copy(), earlier.redo.copy()

    @property
    def reading(self) -> "Upload | None":
        """An upload that waits for a correction, or else the one behind the data in use."""
        if self.upload is not None and self.upload.is_pending:
            return self.upload
        return next((each for each in self._readings if each.source is self.experiment.data.original.source), None)

    def keep_reading(self, upload: "Upload") -> None:
        """So that it can be corrected for as long as its data is in use or set aside."""
        sources = [kept.data.original.source for kept in (self.experiment, *self.set_aside)]
        self._readings = [each for each in (*self._readings, upload) if each.source in sources]

    @property
    def has_unsaved_work(self) -> bool:
        kept = [self.experiment, *self.set_aside]
        return any(experiment.data.is_own and experiment.data not in self.saved for experiment in kept)

    @property
    def fitted(self) -> Fitted | None:
        """The fit of the current experiment, if it has been made."""
        fitted, experiment = self.last_fit, self.experiment
        current = fitted is not None and fitted.dataset is experiment.dataset and fitted.settings == experiment.settings
        return fitted if current else None

    def fit(self, progress: Callable[[Progress], object] | None = None, stop: Stop = None) -> Fitted | None:
        """Fit the current experiment; None if it has no training point."""
        experiment = self.experiment
        if len(experiment.dataset.training) == 0:
            return None
        self.last_fit = fitted = fit_dataset(experiment.dataset, experiment.settings, self.last_fit, progress, stop)
        return fitted

    def version(self, changes: int) -> str:
        """Names what the page or the live plot shows, if it began to draw after that many changes."""
        return f"{changes}.{self.fitted is not None:d}"
