"""Which part of a picture is in view. A refit moves the axes only to keep its predictions in view, and never a zoom."""

from collections.abc import Callable
from typing import Any

import numpy as np

from svr_core.common.arrays import LARGEST, Floats
from svr_ui.figures.curve import Window
from svr_ui.live.controls import Control, Place, button
from svr_ui.live.frame import View

_OPTIONS = ("zoom_x", "zoom_y")
_WHOLE = np.array([[0.0, 1.0], [0.0, 1.0]])


class Viewport:
    """A zoom is kept in the view's options as shares of the home window, so that a link holds no value of the data."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._subject: object = None
        self._home = Window((0, 1), (0, 1))

    @property
    def is_zoomed(self) -> bool:
        return (shares := self._shares) is not _WHOLE and not np.array_equal(shares, _WHOLE)

    @property
    def window(self) -> Window:
        if not self.is_zoomed:
            return self._home
        ends = _ends(self._home)
        zoomed = ends[:, :1] + self._shares * np.diff(ends)
        return Window(*map(tuple, zoomed.tolist())) if _is_drawable(zoomed) else self._home

    def show(self, subject: object, home: Callable[[], Window]) -> Window:
        """The window on `subject`: its home when it is new, and otherwise as the user left it."""
        if subject != self._subject:
            if self._subject is not None:
                self.reset()
            self._subject, self._home = subject, home()
        elif self.is_zoomed and (moved := home()) != self._home:  # by a point drawn outside it
            window, self._home = self.window, moved
            self._zoom(_ends(window))
        elif not self._view.visitor.experiment.data.edits:  # edits would move the axes under the pointer
            self._home = home()
        return self.window

    def reset(self) -> None:
        self._subject = None
        self._view.forget(*_OPTIONS)

    def widen(self, across: float, up: float) -> None:
        middle = self._shares.mean(axis=1, keepdims=True)
        self._keep(middle + (self._shares - middle) * [[across], [up]])

    def controls(self, place: Place = "tools") -> list[Control]:
        return [
            button("zoom_out", "−", lambda: self.widen(1.5, 1.5), place=place, help="Zoom out"),
            button("unzoom", "⌂", self.reset, place=place, help="Show all the data"),
            Control("zoom", self._zoom, "hidden"),
        ]

    @property
    def _shares(self) -> Floats:
        options = self._view.visitor.state.options
        try:
            shares = np.array([options[f"{self._view.key}.{name}"].split(",") for name in _OPTIONS], float)
        except (KeyError, ValueError):
            return _WHOLE
        return shares if shares.shape == _WHOLE.shape and _is_drawable(shares) else _WHOLE

    def _zoom(self, ends: Any) -> None:
        home = _ends(self._home)
        self._keep((np.array(ends, float).reshape(2, 2) - home[:, :1]) / np.diff(home))

    def _keep(self, shares: Floats) -> None:
        if _is_drawable(shares):
            for name, (start, end) in zip(_OPTIONS, shares, strict=True):
                self._view.setter(name)(f"{start:.9g},{end:.9g}")


def _ends(window: Window) -> Floats:
    return np.array([window.x, window.y], float)


def _is_drawable(ends: Floats) -> bool:
    return bool((np.abs(ends) < LARGEST).all() and (ends[:, 0] < ends[:, 1]).all())
