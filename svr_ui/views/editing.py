"""Drawing on the plot: the tools, what each gesture does to the data, and undo."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from svr_core.data.edits import Edits
from svr_core.fitted import Fitted
from svr_ui.figures.curve import Window
from svr_ui.live.controls import Control, Touch, button, gesture
from svr_ui.visitor import Visitor

TOOLS = {"zoom": "Zoom", "draw": "Draw", "spray": "Spray", "erase": "Erase"}
TOOL_HINTS = {
    "zoom": "Drag a box to zoom in; double-click to see everything.",
    "draw": "Click to add a point. Drag a point, or the tube's edge. Erase, or a right-click, deletes one.",
    "spray": "Hold and move to spray a cloud of points.",
    "erase": "Click a point, or rub over several, to delete them.",
}
_SPRAY_POINTS, _SPRAY_WIDTH = 2, 0.02  # for each puff; as a share of the view


class Editor:
    def __init__(self, visitor: Visitor, window: Callable[[], Window]) -> None:
        self.visitor, self._window = visitor, window
        self._stroke: int | None = None
        self._anchor: Fitted | None = None
        self._random = np.random.default_rng()

    @property
    def edits(self) -> Edits:
        return self.visitor.experiment.data.edits

    def controls(self) -> list[Control]:
        visitor = self.visitor
        return [
            button(
                "undo",
                "↶",
                lambda: self._step(visitor.undo, visitor.redo),
                place="tools",
                help="Undo",
                enabled=bool(visitor.undo),
            ),
            button(
                "redo",
                "↷",
                lambda: self._step(visitor.redo, visitor.undo),
                place="tools",
                help="Redo",
                enabled=bool(visitor.redo),
            ),
            button("clear", "Clear", self._clear, place="tools", help="Start from a blank canvas."),
            button(
                "restore",
                "Restore",
                lambda: self._commit(Edits()),
                place="tools",
                help="Go back to the unedited data.",
                enabled=bool(self.edits),
            ),
            gesture("add", lambda touch: self._add([(touch.x, touch.y)], touch)),
            gesture(
                "move",
                lambda touch: self._commit(self.edits.placing({touch.rows[0]: (touch.x, touch.y)}), touch.stroke),
            ),
            gesture("erase", lambda touch: self._commit(self.edits.deleting(touch.rows), touch.stroke)),
            gesture("spray", self._spray),
            gesture("edge", self._drag_edge),
        ]

    def _commit(self, edits: Edits, stroke: int | None = None) -> None:
        """All of one stroke is undone in one step."""
        if stroke is None or stroke != self._stroke:
            self.visitor.undo.append(self.edits)
            self.visitor.redo.clear()
        self._stroke = stroke
        self._show(edits)

    def _show(self, edits: Edits) -> None:
        experiment = self.visitor.experiment
        self.visitor.experiment = replace(experiment, data=replace(experiment.data, edits=edits))

    def _step(self, source: deque[Edits], other: deque[Edits]) -> None:
        if source:
            other.append(self.edits)
            self._show(source.pop())

    def _clear(self) -> None:
        window = self._window()
        self._commit(Edits(blank=(*window.x, *window.y)))

    def _add(self, points: list[tuple[float, float]], touch: Touch) -> None:
        self._commit(self.edits.adding(points, self.visitor.experiment.data.original), touch.stroke)

    def _spray(self, touch: Touch) -> None:
        window = self._window()
        spread = _SPRAY_WIDTH * np.array([np.ptp(window.x), 2 * np.ptp(window.y)])
        puff = self._random.normal((touch.x, touch.y), spread, (_SPRAY_POINTS, 2))
        self._add([(float(x), float(y)) for x, y in puff], touch)

    def _drag_edge(self, touch: Touch) -> None:
        if touch.stroke != self._stroke:
            self._stroke, self._anchor = touch.stroke, self.visitor.last_fit
        if self._anchor is not None:  # measured from the curve as the drag began, or ε would chase its own effect
            epsilon = abs(touch.y - float(self._anchor.predict(np.array([[touch.x]]))[0]))
            self.visitor.settings = self.visitor.settings.changed(
                "epsilon", epsilon / self._anchor.dataset.scaling.y_scale
            )
