"""What a view gives the live plot to paint, and what it gets to work with."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from svr_core import Progress, Stopped
from svr_core.common.errors import InputError
from svr_core.common.parameters import Parameter
from svr_ui.figures.encoding import for_screen
from svr_ui.figures.style import Figure
from svr_ui.live import controls
from svr_ui.live.controls import Control, Place
from svr_ui.state import turns
from svr_ui.state.visitor import Visitor

_LONGEST_OPTION = 40  # characters that a link keeps
WEB_PAGE = "web_page"
_FOR_SHOWING = (  # the browser acts on the first, and the conversation on the second
    Control(
        "present",
        lambda _: None,
        "more",
        {"kind": "present", "label": "Present", "help": "Large, for a projector. Key: P"},
    ),
    controls.button(
        WEB_PAGE,
        "Save as a web page",
        lambda: None,
        place="more",
        help="One HTML file whose sliders work with no server.",
    ),
)


@dataclass(frozen=True)
class Plot:
    key: str
    figure: Figure
    size: Literal["main", "short", "major", "half", "minor", "quarter", "small", "tile", "detail"] = "main"
    title: str = ""
    caption: str = ""
    tool: str = ""  # what the pointer does: "zoom", "draw", "spray", "erase", "grab", "pick", "point" or "scrub"
    selected: bool = False
    about: str = ""  # the heading of its download, in place of the title and caption
    fuller: Callable[[], Figure] | None = None  # the same figure with more points, made only for a download

    def describe(self) -> dict[str, Any]:
        return {**vars(self), "figure": for_screen(self.figure), "fuller": self.fuller is not None}


@dataclass(frozen=True)
class Stat:
    label: str
    value: str
    help: str = ""
    concept: str = ""  # the layer whose colour it takes
    place: Place = ""  # a fold's name, or else in view


@dataclass(frozen=True)
class Row:
    """A table's row that is marked, or can be clicked: a click sends `key` to the control named `action`."""

    cells: Sequence[str]
    key: str = ""
    action: str = ""
    selected: bool = False
    winner: bool = False
    help: str = ""
    button: tuple[str, str] | None = None  # at the row's end: its label, and the control that gets `key`


@dataclass(frozen=True)
class Challenge:
    text: str
    met: bool


@dataclass(frozen=True)
class Frame:
    """One picture with its numbers. They travel together, so they always describe the same fit."""

    plots: Sequence[Plot]
    stats: Sequence[Stat] = ()
    formula: Sequence[Stat] = ()  # terms in a row, each with its number beneath; an operator has no number
    note: str = ""
    footnote: str = ""
    hint: str = ""  # what the pointer does; it follows the footnote, and is left out where there is no server
    aside: str = ""  # small print under the numbers
    table: Sequence[Sequence[str] | Row] = ()  # the first row is the header
    headline: str = ""  # one line above the plots, which says what they show
    challenge: Challenge | None = None
    formula_place: Place = ""  # for these three, a fold's name, or else in view
    aside_place: Place = ""
    table_place: Place = ""
    is_new: bool = True  # false for a picture with no fit yet, or one that only gains numbers
    working: Progress | None = None  # more frames are coming

    def describe(self) -> dict[str, Any]:
        return {
            **vars(self),
            "plots": [plot.describe() for plot in self.plots],
            "stats": [vars(stat) for stat in self.stats],
            "formula": [vars(term) for term in self.formula],
            "table": [vars(row if isinstance(row, Row) else Row(row)) for row in self.table],
            "challenge": self.challenge and vars(self.challenge),
            "working": self.working and vars(self.working),
        }


@dataclass
class Job:
    """The work on one set of inputs. It is interrupted when newer ones arrive or the visitor leaves."""

    interrupted: threading.Event = field(default_factory=threading.Event)
    latest: Progress = field(default_factory=lambda: Progress("Fitting", 0.0))
    began: float = field(default_factory=time.monotonic)

    def progress(self, progress: Progress) -> None:
        self.latest = progress

    def stop(self) -> bool:
        if time.monotonic() > self.began + turns.QUICK:
            turns.give_way()
        return self.interrupted.is_set()

    def pause(self, seconds: float) -> None:
        """Wait before costly extras, in case the user is still dragging."""
        if self.interrupted.wait(seconds):
            raise Stopped


class View:
    """One lives for as long as its page is open. Its options outlive it, and go into the page's link."""

    key: ClassVar[str]
    parts: ClassVar[dict[str, str]] = {}  # a lesson's scenes, chosen by the option "part", with their titles

    def __init__(self, visitor: Visitor) -> None:
        self.visitor = visitor

    def controls(self) -> list[Control]:
        """Must be quick: it runs for every input."""
        return []

    def all_controls(self) -> list[Control]:
        """The view's own, and those that every view has."""
        own = self.controls()
        more = [] if any(each.name == "more" for each in own) else [self.option_fold("more", "More", place="end")]
        hidden = self.visitor.state.options.get(f"{self.key}.hide", "")
        return [
            *more,
            *own,
            *(_FOR_SHOWING if own else ()),
            Control("hide", self._hide, "legend", {"kind": "legend"}, hidden),
        ]

    @property
    def shows_own_data(self) -> bool:
        return self.visitor.experiment.data.is_own or self.visitor.state.new_rows is not None

    def _hide(self, layers: object) -> None:
        if layers:
            self.setter("hide")(str(layers)[:_LONGEST_OPTION])
        else:
            self.forget("hide")

    def previews(self) -> Iterator[Frame]:
        """What can be drawn at once, with no solver."""
        return iter(())

    @property
    def is_light(self) -> bool:
        """Whether its frames are so little work that they need not wait for the solver to be compiled."""
        return False

    def frames(self, job: Job) -> Iterator[Frame]:
        raise NotImplementedError

    def on_stop(self) -> bool:
        """The user pressed Stop. Return true to draw on, having dropped the long work."""
        return False

    def option(self, name: str, allowed: Mapping[str, str]) -> str:
        """The chosen one of `allowed`, or else its first."""
        chosen = self.visitor.state.options.get(f"{self.key}.{name}", "")
        return chosen if chosen in allowed else next(iter(allowed))

    def number(self, parameter: Parameter) -> float:
        try:
            return parameter.parsed(self.visitor.state.options[f"{self.key}.{parameter.name}"])
        except (KeyError, InputError):
            return parameter.default

    def setter(self, name: str) -> Callable[[object], None]:
        return lambda value: self.visitor.update(lambda state: state.with_options({f"{self.key}.{name}": str(value)}))

    def forget(self, *names: str) -> None:
        self.visitor.update(lambda state: state.with_options({f"{self.key}.{name}": None for name in names}))

    def option_choice(self, name: str, label: str, allowed: Mapping[str, str], **look: Any) -> Control:
        return controls.choice(name, label, allowed, self.option(name, allowed), self.setter(name), **look)

    def option_slider(self, parameter: Parameter, **look: Any) -> Control:
        return controls.slider(parameter, self.number(parameter), self.setter(parameter.name), **look)

    def is_open(self, name: str, default: bool = False) -> bool:
        """Whether the `option_fold` of that name is."""
        return {"open": True, "shut": False}.get(self.visitor.state.options.get(f"{self.key}.{name}", ""), default)

    def option_fold(self, name: str, label: str, *, default: bool = False, **look: Any) -> Control:
        def change(is_open: bool) -> None:
            if is_open == default:
                self.forget(name)
            else:
                self.setter(name)("open" if is_open else "shut")

        return controls.fold(name, label, self.is_open(name, default), change, **look)
