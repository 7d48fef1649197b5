"""A view's frames, computed beforehand for each stop of each slider, so that a page can play them with no server."""

import base64
import gzip
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from svr_core import Progress, Stopped
from svr_core.common.errors import InputError
from svr_ui.figures.encoding import to_message
from svr_ui.figures.style import Trace
from svr_ui.live.controls import Control
from svr_ui.live.frame import Job, View
from svr_ui.state.snapshot import Snapshot
from svr_ui.state.visitor import Visitor

_HALVINGS = 6  # of a slider's track: 65 stops at most
_LINE_BITS = 18  # of precision within a line's own span: far below a pixel, and half the size when packed
_SCALES: dict[str, tuple[Callable[[float], float], Callable[[float], float]]] = {
    "linear": (float, float),
    "log": (math.log10, lambda place: 10**place),
    "root": (math.sqrt, lambda place: place**2),
}
_NEEDS_NO_SERVER = ("heading", "fold", "legend", "present")
Look = dict[str, Any]


def packed(content: bytes) -> str:
    return base64.b64encode(gzip.compress(content, 6, mtime=0)).decode()


@dataclass
class _Scene:
    """One part of a view. Each slider leaves from `start` alone, while the others stay."""

    start: Snapshot
    sliders: dict[str, Look] = field(default_factory=dict)
    stops: dict[str, dict[float, int]] = field(default_factory=dict)  # each slider's values, and their frames


class _Hurried(Job):
    def pause(self, seconds: float) -> None:
        """Nobody is dragging."""


class Recorder:
    """Works on a copy of the visitor, whose own state stays as it is."""

    def __init__(self, shown: View, job: Job) -> None:
        self._start, self._job = shown.visitor.state, job
        self._view = type(shown)(Visitor(self._start.experiment))
        self._frames: list[str] = []
        self._states: list[Snapshot] = []
        self._known: dict[object, int] = {}

    def record(self, most_bytes: float, most_seconds: float = math.inf) -> dict[str, Any]:
        """The stops come coarse to fine over all sliders, so that any limit leaves each of them evenly covered."""
        view, deadline = self._view, time.monotonic() + most_seconds
        opening = self._take(self._start)
        scenes = {part: _Scene(self._start.with_options({f"{view.key}.part": part})) for part in view.parts}
        scenes = scenes or {"": _Scene(self._start)}
        for scene in scenes.values():
            first = self._take(scene.start)
            for control in self._sliders_in_view(scene.start):
                scene.sliders[control.name], scene.stops[control.name] = control.look, {control.value: first}  # type: ignore[dict-item]
            for _, state in self._presses(scene.start):
                self._take(state)
        moves = [(s, name, share) for share in _shares() for s in scenes.values() for name in s.sliders]
        for count, (scene, name, share) in enumerate(moves):
            spent = max(sum(map(len, self._frames)) / most_bytes, 1 - (deadline - time.monotonic()) / most_seconds)
            if spent >= 1:
                break
            self._job.progress(Progress("Computing the page's fits", max(spent, count / len(moves))))
            self._slide(scene, name, _value_at(scene.sliders[name], share))
        return {
            "view": view.key,
            "opening": opening,
            "scenes": {
                part: {
                    "first": self._take(scene.start),
                    "stops": {n: sorted(s.items()) for n, s in scene.stops.items()},
                }
                for part, scene in scenes.items()
            },
            "frames": [
                {"packed": frame, "part": self._part(state), "buttons": self._leads(state)}
                for frame, state in zip(self._frames, self._states, strict=True)
            ],
        }

    def _controls(self, state: Snapshot, kind: str = "") -> list[Control]:
        self._view.visitor.update(lambda _: state)
        return [each for each in self._view.all_controls() if kind in ("", each.look.get("kind"))]

    def _sliders_in_view(self, state: Snapshot) -> list[Control]:
        """Those in a shut fold are left still, so that the others get more stops."""
        folds = {each.name: each for each in self._controls(state, "fold")}

        def is_in_view(control: Control) -> bool:
            return control.place not in folds or (bool(folds[control.place].value) and is_in_view(folds[control.place]))

        return list(filter(is_in_view, self._controls(state, "slider")))

    def _part(self, state: Snapshot) -> str:
        self._view.visitor.update(lambda _: state)
        return self._view.option("part", self._view.parts) if self._view.parts else ""

    def _after(self, state: Snapshot, name: str, value: object = None) -> Snapshot:
        next(each for each in self._controls(state) if each.name == name).apply(value)
        return self._view.visitor.state

    def _slide(self, scene: _Scene, name: str, value: float) -> None:
        try:
            scene.stops[name][value] = self._take(self._after(scene.start, name, value))
        except InputError:
            return  # the live plot refuses this value too

    def _presses(self, state: Snapshot) -> Iterator[tuple[str, Snapshot]]:
        """Where each of a lesson's buttons leads. Other views' buttons edit data or start long work."""
        for control in self._controls(state, "button") if self._view.parts else ():
            if control.place != "more" and (after := self._after(state, control.name)).destination is None:
                yield control.name, after

    def _leads(self, state: Snapshot) -> dict[str, int | None]:
        return {name: self._known.get(self._identity(after)) for name, after in self._presses(state)}

    def _identity(self, state: Snapshot) -> object:
        return self._part(state), *(each.value for each in self._controls(state, "slider"))

    def _take(self, state: Snapshot) -> int:
        """The number of the frame that shows `state`."""
        if self._job.stop():
            raise Stopped
        if (identity := self._identity(state)) not in self._known:
            *_, frame = self._view.frames(_Hurried(self._job.interrupted))
            drawn = replace(frame, working=None, hint="").describe()
            drawn["plots"] = [_still(plot) for plot in drawn["plots"]]
            drawn["table"] = [{**row, "action": "", "button": None} for row in drawn["table"]]
            controls = [each.describe() for each in self._view.all_controls() if self._is_shown(each)]
            self._known[identity] = len(self._frames)
            self._frames.append(packed(to_message({"frame": drawn, "controls": controls})))
            self._states.append(state)
        return self._known[identity]

    def _is_shown(self, control: Control) -> bool:
        """A menu beside the plot stays to name its choice. The page drops the buttons that lead nowhere."""
        kind = control.look.get("kind")
        is_label = kind == "menu" and bool(control.look["label"])
        return kind in (*_NEEDS_NO_SERVER, "slider", "button") or is_label or control.name == "part"


def _shares() -> Iterator[float]:
    yield from (0.0, 1.0)
    for halvings in range(1, _HALVINGS + 1):
        yield from (odd / 2**halvings for odd in range(1, 2**halvings, 2))


def _value_at(slider: Look, share: float) -> float:
    to_place, from_place = _SCALES[slider["scale"]]
    low, high = slider["low"], slider["high"]
    exact = from_place(to_place(low) + share * (to_place(high) - to_place(low)))
    return float(min(max(round(exact) if slider["whole"] else float(f"{exact:.3g}"), low), high))


def _still(plot: dict[str, Any]) -> dict[str, Any]:
    """Without the gestures that need the solver. A surface still turns."""
    figure = {**plot["figure"], "data": [_coarse(trace) for trace in plot["figure"]["data"]]}
    return {**plot, "figure": figure, "tool": "zoom" if "scene" in figure["layout"] else "", "fuller": False}


def _coarse(trace: Trace) -> Trace:
    if "hovertemplate" in trace:  # its digits are read
        return trace
    return {**trace, **{key: _rounded(trace[key]) for key in "xyz" if isinstance(trace.get(key), np.ndarray)}}


def _rounded(values: np.ndarray) -> np.ndarray:
    finite = values[np.isfinite(values)]
    if not len(finite) or not (span := float(np.ptp(finite))):
        return values
    step = 2.0 ** (math.floor(math.log2(span)) - _LINE_BITS)
    return np.round(values / step) * step
