"""The live plot's controls. Each says how it looks, and checks what the browser sends before acting on it."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from svr_core.common.parameters import Parameter

# Above the plot, on its tool bar, beside it, after the numbers there, under "More", beneath the plot, or nowhere.
# Also a plot's key for its header, a fold's name for its body, and that name + ".header" for the fold's own row.
Place = Literal["top", "tools", "side", "end", "more", "below", "hidden"] | str

PLAIN_NAMES = {
    "C": "Price of errors",
    "epsilon": "Tube width",
    "nu": "Share of support vectors",
    "gamma": "Wiggliness",
    "degree": "Degree",
    "coef0": "Offset",
    "period": "Period",
    "smoothness": "Smoothness",
    "weight": "Weight",
}


@dataclass(frozen=True)
class Control:
    name: str
    apply: Callable[[Any], object]
    place: Place
    look: dict[str, Any] = field(default_factory=dict)
    value: object = None

    def describe(self) -> dict[str, Any]:
        return {"name": self.name, "place": self.place, "look": self.look, "value": self.value}


def slider(
    parameter: Parameter,
    value: float,
    change: Callable[[float], object],
    *,
    place: Place = "side",
    name: str | None = None,
    play: float = 0,
    fine_near_zero: bool = False,
    words: str = "",
    unit: str = "",
    reading: str = "",
) -> Control:
    """`words` stand before the symbol, `unit` after the number, and `reading` in its place.

    `play` is a sweep's seconds, or 0 for none.
    """
    words = words or PLAIN_NAMES.get(parameter.name, "")
    look = {
        "kind": "slider",
        "label": words if words.lower() == parameter.symbol.lower() else f"{words} {parameter.symbol}".strip(),
        "unit": unit,
        "reading": reading,
        "help": parameter.help,
        "low": parameter.low,
        "high": parameter.high,
        "scale": "log" if parameter.log else "root" if fine_near_zero else "linear",
        "whole": parameter.whole,
        "play": play,
    }
    return Control(name or parameter.name, lambda new: change(parameter.checked(new)), place, look, value)


def choice(
    name: str,
    label: str,
    options: Mapping[str, str],
    value: str,
    change: Callable[[str], object],
    *,
    place: Place = "side",
    chips: bool = False,
    help: str = "",
) -> Control:
    def apply(new: object) -> None:
        if isinstance(new, str) and new in options:
            change(new)

    look = {"kind": "chips" if chips else "menu", "label": label, "options": list(options.items()), "help": help}
    return Control(name, apply, place, look, value)


def switch(
    name: str, label: str, value: bool, change: Callable[[bool], object], *, place: Place = "side", help: str = ""
) -> Control:
    return Control(name, lambda new: change(bool(new)), place, {"kind": "switch", "label": label, "help": help}, value)


def button(
    name: str,
    label: str,
    press: Callable[[], object],
    *,
    place: Place = "side",
    help: str = "",
    enabled: bool = True,
    primary: bool = False,
) -> Control:
    look = {"kind": "button", "label": label, "help": help, "primary": primary}
    return Control(name, lambda _: press(), place, look, enabled)


def heading(name: str, text: str, place: Place = "side") -> Control:
    return Control(name, lambda _: None, place, {"kind": "heading", "label": text})


def fold(
    name: str,
    label: str,
    is_open: bool,
    change: Callable[[bool], object],
    *,
    place: Place = "side",
    thumbnail: Iterable[float] = (),
    summary: str = "",
    help: str = "",
) -> Control:
    """A header over whatever has `place=name`, which shows while it is open. `thumbnail` is drawn as a tiny line."""
    line = [float(f"{height:.4g}") for height in thumbnail if math.isfinite(height)]
    look = {"kind": "fold", "label": label, "help": help, "thumbnail": line, "summary": summary}
    return Control(name, lambda new: change(bool(new)), place, look, is_open)


def action(name: str, act: Callable[[str], object]) -> Control:
    """Receives the key of a table's row that was clicked."""
    return Control(name, lambda key: act(str(key)), "hidden")


@dataclass(frozen=True)
class Touch:
    """Where the pointer is, in the data's units."""

    x: float
    y: float
    rows: tuple[int, ...]  # the points under it
    stroke: int  # the same for all of one drag
    plot: str = ""  # its key


def gesture(name: str, act: Callable[[Touch], object]) -> Control:
    def apply(sent: Any) -> None:
        rows = tuple(map(int, sent.get("rows", ())))
        touch = Touch(float(sent["x"]), float(sent["y"]), rows, int(sent.get("stroke", 0)), str(sent.get("plot", "")))
        if math.isfinite(touch.x + touch.y):
            act(touch)

    return Control(name, apply, "hidden")
