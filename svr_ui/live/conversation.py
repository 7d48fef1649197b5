"""One open live plot: apply each input in order, then draw the newest state."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from svr_core import Stopped
from svr_core.common.compiling import interpreted
from svr_core.common.errors import InputError
from svr_core.experiment.experiment import Experiment
from svr_core.models.warm_up import is_compiling, warm_up_small_fits
from svr_ui import first_start
from svr_ui.figures.encoding import for_screen, to_message
from svr_ui.live import keepsake, web_page
from svr_ui.live.controls import Control
from svr_ui.live.frame import WEB_PAGE, Frame, Job, Plot, View
from svr_ui.state import memory, turns
from svr_ui.state.link import to_query
from svr_ui.state.snapshot import Snapshot

PATIENCE = 0.35  # seconds of silence before the picture is marked as out of date
_PAGE_CHANGED = "refresh", "unless stopped"
_log = logging.getLogger(__name__)


class Conversation:
    def __init__(self, view: View, send: Callable[[bytes], None], kept: keepsake.Keepsake | None = None) -> None:
        self.view, self._send = view, send
        self._orphan = kept if keepsake.is_orphaned(kept) else None
        self._told: object = None
        self._inbox: list[dict[str, Any] | None] = []
        self._arrival = threading.Condition()
        self._job, self._has_answered = Job(), False
        self._quiet_since: float | None = None
        self._state: dict[str, Any] = {}
        self._seq = 0
        self._halted_on: Experiment | None = None
        self._plots: Sequence[Plot] = ()
        self._drawn_by = self._job
        self._described: tuple[Snapshot | None, list[Control]] = None, []

    def receive(self, message: dict[str, Any] | None) -> None:
        """Take input from any thread; None ends the conversation. Older work gives way, once it has answered."""
        with self._arrival:
            self._inbox.append(message)
            if self._has_answered or message is None:
                self._job.interrupted.set()
            self._arrival.notify()

    def status(self) -> bytes | None:
        """A progress message, if the browser has been waiting for a while."""
        since = self._quiet_since
        if since is None or time.monotonic() - since < PATIENCE:
            return None
        working = dict(vars(self._job.latest))
        if is_compiling() or not first_start.small_fits_are_ready.is_set():
            working["stage"] = "Compiling the solver (first start only, up to a minute)"
        status = to_message({**self._state, "working": working})
        self._note_answer()
        return status

    def news(self) -> bytes | None:
        """What the tab must keep, if that has changed. The page may have changed it, as by saving."""
        state = self.view.visitor.state
        if (latest := (state.changes, state.has_unsaved_work)) == self._told:
            return None
        self._told, kept = latest, keepsake.keepsake_of(self.view.visitor)
        awaits_its_file = self._orphan is not None and kept is None
        to_keep = {} if awaits_its_file else {"keepsake": kept}
        return to_message({"news": {"unsaved": state.has_unsaved_work, **to_keep}})

    def run(self) -> None:
        while True:
            with self._arrival:
                self._arrival.wait_for(lambda: self._inbox)
                messages, self._inbox, self._job, self._has_answered = self._inbox, [], Job(), False
            if None in messages:
                return
            turns.wait_in_line(self)
            try:
                self._answer([message for message in messages if message is not None])
            except Stopped:
                continue
            except InputError as error:
                self._reply(failure=str(error))
            except MemoryError:
                self._reply(failure="There is not enough memory for this fit. Try fewer rows or columns.")
            except Exception:
                _log.exception("The live plot failed")
                self._reply(failure="Something went wrong while drawing this. Your data and settings are kept.")
            finally:
                turns.leave_line(self)
            self._quiet_since = None

    def _answer(self, messages: list[dict[str, Any]]) -> None:
        refusal, halted, wants_page = "", False, False
        if (orphan := self._orphan) is not None and keepsake.is_due(orphan, self.view.visitor.state):
            self._orphan = None
            self.view.visitor.update(partial(keepsake.restored, orphan))
        for message in messages:
            self._seq = int(message["seq"])
            for name, value in message["actions"]:
                stays_halted = (name, value) == _PAGE_CHANGED and self._halted_on is self.view.visitor.experiment
                halted = stays_halted or (name == "stop" and not self.view.on_stop())
                self._halted_on = self.view.visitor.experiment if halted else None
                wants_page = name == WEB_PAGE
                try:
                    self._apply(name, value)
                except InputError as error:
                    refusal = str(error)
        changes = self.view.visitor.state.changes  # the page may make more meanwhile, which these frames do not show
        self._state = self._describe(refusal, changes)
        if halted:
            self.view.visitor.fits.cancel_all_but(self.view.visitor.experiment.dataset, [])
            return self._reply(halted=True)
        if self.view.shows_own_data:
            memory.require_room_to_fit(self.view.visitor.experiment.dataset)
        self._quiet_since = time.monotonic()
        for frame in self._frames():
            self._state = self._describe(refusal, changes)
            self._plots, self._drawn_by = frame.plots, self._job
            self._reply(frame=frame.describe(), fit=secrets.token_hex(4) if frame.is_new else None)
            self._job.progress(frame.working or self._job.latest)
            self._quiet_since = time.monotonic()
        return self._reply(file=web_page.download(self.view, self._job)) if wants_page else None

    def _frames(self) -> Iterator[Frame]:
        yield from self.view.previews()
        if not (interpreted.is_set() and self.view.is_light):
            first_start.small_fits_are_ready.wait()
            warm_up_small_fits()
        yield from self.view.frames(self._job)

    def _apply(self, name: str, value: object) -> None:
        if name == "fuller":
            self._drawn_by.interrupted.clear()  # this very request interrupted it, and its plots still consult it
            fuller = next((plot.fuller for plot in self._plots if plot.key == value), None)
            return self._send(to_message({"fuller": fuller and for_screen(fuller())}))
        with self.view.visitor.lock:  # a control acts on the state that it was made from
            (state, described), self._described = self._described, (None, [])
            controls = described if state is self.view.visitor.state else self.view.all_controls()
            if control := next((each for each in controls if each.name == name), None):
                control.apply(value)
        return None

    def _describe(self, refusal: str, changes: int) -> dict[str, Any]:
        state, controls = self._described = self.view.visitor.state, self.view.all_controls()
        return {
            "seq": self._seq,
            "controls": [control.describe() for control in controls if control.place != "hidden"],
            "refusal": refusal,
            "notice": keepsake.notice(self._orphan, state),
            "link": to_query(state.experiment, state.options, self.view.key),
            "unsaved": state.has_unsaved_work,
            "version": self.view.visitor.version(changes),
            "rerun": state.destination is not None or state.page_is_behind,
        }

    def _reply(self, **content: object) -> None:
        self._quiet_since = None
        self._send(to_message({**self._state, "seq": self._seq, **content}))
        turns.leave_line(self)
        self._note_answer()

    def _note_answer(self) -> None:
        with self._arrival:
            self._has_answered = True
            if self._inbox:
                self._job.interrupted.set()
