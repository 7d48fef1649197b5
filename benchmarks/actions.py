"""Every control of every page, on the server, at a usual size and at ten and a hundred times that."""

import argparse
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from statistics import median
from typing import cast

from benchmarks.common import ms, row, table
from svr_core import Stopped
from svr_core.common.errors import InputError
from svr_core.data.generators import Recipe
from svr_core.data.source import generate
from svr_core.experiment.experiment import Data, Experiment
from svr_core.models.warm_up import warm_up
from svr_ui.figures.encoding import to_message
from svr_ui.live.frame import Job, View
from svr_ui.state.visitor import Visitor
from svr_ui.views.compare import CompareView
from svr_ui.views.explain.view import ExplainView
from svr_ui.views.explore import ExploreView
from svr_ui.views.tune import TuneView

VIEWS: tuple[type[View], ...] = (ExploreView, CompareView, TuneView, ExplainView)
SHAPES, SIZES = ("sine", "hill", "friedman"), (200, 2000, 20_000)
_NUDGE = 1.1
_LEAVES_THE_DATA = ("preset", "clear")


def actions(view: View) -> Iterator[tuple[str, object]]:
    for control in view.controls():
        kind = None if control.name in _LEAVES_THE_DATA else control.look.get("kind")
        if kind == "slider":
            nudged = min(cast(float, control.value) * _NUDGE, control.look["high"])
            yield control.name, round(nudged) if control.look["whole"] else nudged
        elif kind in ("menu", "chips"):
            yield from ((control.name, value) for value, *_ in control.look["options"] if value != control.value)
        elif kind is not None:
            yield control.name, not control.value


def to_first_picture(view: View, cap: float) -> float:
    """Seconds until a frame is ready to send. Scores that follow it are not waited for."""
    job, began = Job(), time.perf_counter()
    (alarm := threading.Timer(cap, job.interrupted.set)).start()
    with suppress(Stopped, InputError):
        to_message(next(view.frames(job)).describe())
    alarm.cancel()
    return time.perf_counter() - began


def measure(kind: type[View], shape: str, size: int, cap: float) -> dict[str, float]:
    visitor = Visitor(Experiment.on(Data.of(generate(Recipe(shape, size)))))
    visitor.fit()
    opened, seconds = visitor.state, {}
    for name, value in list(actions(kind(visitor))):
        visitor.update(lambda _: opened)
        view = kind(visitor)
        to_first_picture(view, cap)
        with suppress(InputError):
            next(control for control in view.controls() if control.name == name).apply(value)
            label = f"{name}: {value}" if isinstance(value, str) else name
            seconds[f"{kind.key}, {shape}, {label}"] = to_first_picture(view, cap)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cap", type=float, default=2, help="seconds for one action")
    parser.add_argument("--shown", type=int, default=10)
    arguments = parser.parse_args()
    warm_up()
    seconds = [
        {
            action: spent
            for kind in VIEWS
            for shape in SHAPES
            for action, spent in measure(kind, shape, size, arguments.cap).items()
        }
        for size in SIZES
    ]
    everywhere = [action for action in seconds[-1] if all(action in each for each in seconds)]
    table("The slowest actions, in ms", ["page, data, control", *(f"{size:,} points" for size in SIZES)])
    for action in sorted(everywhere, key=lambda action: -seconds[-1][action])[: arguments.shown]:
        row(action, *(ms(each[action]) for each in seconds))
    row(f"median of {len(everywhere)}", *(ms(median(each[action] for action in everywhere)) for each in seconds))


if __name__ == "__main__":
    main()
