"""One visitor's fits under way. Every page waits for the same ones, so only new data or settings restart them."""

import threading
import time
from collections.abc import Collection
from contextlib import suppress
from functools import cache, partial

from svr_core import Progress, Stopped
from svr_core.data.dataset import Dataset
from svr_core.experiment.advice import what_is_quicker, why_slow
from svr_core.experiment.dataset_fit import Fitted, Stop, fit_dataset
from svr_core.experiment.settings import Settings
from svr_ui.state.background import POLL, Background, Report
from svr_ui.state.turns import QUICK

_WARN_AFTER = 0.25  # seconds: a quick fit is spared the estimate, which takes a few hundredths
_SLOW_AFTER = 10  # seconds, whatever the estimate was


class Fits:
    def __init__(self) -> None:
        self._running: dict[tuple[Dataset, Settings], Background[Fitted]] = {}
        self._lock = threading.Lock()  # a page that closes and the one that opens overlap

    def outcome(self, dataset: Dataset, settings: Settings, start: Fitted | None, seconds: float) -> Fitted | Progress:
        """The fit, or how far it has come after that long."""
        if start is not None and start.dataset is dataset and start.settings == settings:
            return start
        key, found = (dataset, settings), None
        if start is not None and start.seconds < POLL and key not in self._running:
            deadline = time.monotonic() + QUICK
            with suppress(Stopped):  # a drag's quick fits stay in this thread: another would cost each about 2 ms
                return fit_dataset(dataset, settings, start, None, lambda: time.monotonic() > deadline)
        with self._lock:
            work = self._running.setdefault(key, Background("Fitting", partial(fit_dataset, *key, start)))
        try:
            found = work.outcome(seconds) or work.progress
            return found
        finally:
            if not isinstance(found, Progress):  # one that raised is tried afresh
                with self._lock:
                    self._running.pop(key, None)

    def alone(
        self, dataset: Dataset, settings: Settings, start: Fitted | None, report: Report | None, stop: Stop
    ) -> Fitted:
        """Waits for this fit, and cancels the others. `stop` ends the wait, and not the fit."""
        self.cancel_all_but(dataset, [settings])
        warning, began = cache(partial(why_slow, dataset, settings)), time.monotonic()
        while isinstance(found := self.outcome(dataset, settings, start, POLL), Progress):
            if report is not None:
                waited, stage = time.monotonic() - began, found.stage
                if waited > _WARN_AFTER and warning():
                    stage = warning()
                elif waited > _SLOW_AFTER:
                    stage = f"This fit is slow. {what_is_quicker(dataset, settings)}"
                report(Progress(stage, found.fraction))
            if stop is not None and stop():
                raise Stopped
        return found

    def cancel_all_but(self, dataset: Dataset, wanted: Collection[Settings]) -> None:
        with self._lock:
            for key in self._running.keys() - {(dataset, settings) for settings in wanted}:
                self._running.pop(key).cancel()
