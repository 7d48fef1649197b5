"""The profiler's point. A link holds a row's number and shares of each range, and so none of the data's values."""

import math
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, partial

import numpy as np

from svr_core.analysis.nearness import nearness
from svr_core.common.arrays import Floats, spread_out
from svr_core.common.errors import InputError
from svr_core.common.parameters import Parameter
from svr_core.data.dataset import Dataset
from svr_core.experiment.phrases import DAY
from svr_ui.figures.features import typical_point
from svr_ui.figures.style import Range
from svr_ui.live.controls import Control, Place, choice, slider
from svr_ui.text import number
from svr_ui.views.fit_controls import typed_past_its_ends

Change = Callable[[Mapping[str, str | None]], object]
_ROW, _OWNER, _MOVED = "explain.row", "explain.of", "explain.at"
_MOST_MOVED = 40  # inputs, as a link holds only so many options
_SHARE = Parameter("share", "", 0.0, 1.0, 0.0, "")
_SAMPLE = 1000  # rows
_DRAG_STEPS = 200  # at least, across a range


@dataclass(frozen=True, eq=False)
class Inputs:
    """A data set's columns as scales to move along. A category's positions number its levels."""

    dataset: Dataset

    @cached_property
    def ranges(self) -> list[Range]:
        X = self.dataset.X
        return [
            (0.0, column.width - 1.0) if column.levels else (float(X[:, span].min()), float(X[:, span].max()))
            for column, span in zip(self.dataset.columns, self.dataset.spans, strict=True)
        ]

    @cached_property
    def _sample(self) -> Floats:
        return self.dataset.X[spread_out(np.arange(len(self.dataset.y)), _SAMPLE)]

    def _has_fractions(self, column: int, unit: float) -> bool:
        return bool((self._sample[:, self.dataset.spans[column].start] % unit).any())

    @cached_property
    def is_log(self) -> list[bool]:
        logged = nearness(self.dataset).scaling.log_features
        return [span.start in logged for span in self.dataset.spans]

    def step(self, column: int, position: float) -> float:
        """What a drag rounds to there: whole numbers or days where the column has only those."""
        (low, high), unit = self.ranges[column], DAY if self.dataset.columns[column].kind == "date" else 1.0
        reach = max(position, low) * 10 if self.is_log[column] else high - low or 1.0
        fine = float(10 ** np.floor(np.log10(reach / unit / _DRAG_STEPS)))
        return unit * (fine if self._has_fractions(column, unit) else max(fine, 1.0))

    @cached_property
    def start(self) -> int:
        """The place of the row that the point starts from: the most typical, or in a series the last."""
        data = self.dataset
        return int(data.X[:, 0].argmax()) if data.is_forecast else nearness(data).nearest(typical_point(data))

    @cached_property
    def tag(self) -> str:
        """Tells these columns from others, and is too short to tell what they are called."""
        return f"{zlib.crc32(repr([column.name for column in self.dataset.columns]).encode()) % 4096:x}"

    def position(self, point: Floats, column: int) -> float:
        values = point[self.dataset.spans[column]]
        return float(values.argmax() if self.dataset.columns[column].levels else values[0])

    def text(self, point: Floats, column: int) -> str:
        feature = self.dataset.columns[column]
        value = feature.decode(point[None, self.dataset.spans[column]])[0]
        if feature.kind == "date":
            has_times = point[self.dataset.spans[column].start] % DAY or self._has_fractions(column, DAY)
            return str(np.datetime_as_string(value, "s" if has_times else "D")).replace("T", " ")
        if feature.kind == "category":
            return str(value)
        digits = int(np.clip(np.log10(abs(value) / self.step(column, value) + 1) + 2, 4, 15))
        return number(value, digits)


class Point:
    """As `options` have it. `change` is given the options to set, with None for those to forget."""

    def __init__(self, inputs: Inputs, options: Mapping[str, str], change: Change = lambda _: None) -> None:
        self.inputs, self.dataset, self._change = inputs, inputs.dataset, change
        self._held = {name: value for name, value in options.items() if name.startswith((_MOVED, _ROW))}
        self._options = self._held if options.get(_OWNER) == inputs.tag else {}

    @cached_property
    def place(self) -> int:
        """Of the row that it was taken from, or else the next that there is."""
        return self.inputs.start if self._row is None else int(np.abs(self.dataset.rows - self._row).argmin())

    @property
    def detour(self) -> str:
        """A sentence, if that is not the row that was asked for."""
        row = self.dataset.rows[self.place]
        return "" if self._row in (None, row) else f"Row {self._row:.0f} is not in use, so this starts from row {row}."

    @property
    def _row(self) -> float | None:
        return float(row) if (row := self._options.get(_ROW, "")).isdecimal() else None

    @cached_property
    def moved(self) -> dict[int, float]:
        """Positions, by column."""
        moved = {}
        for column, (low, high) in enumerate(self.inputs.ranges):
            try:
                share = _SHARE.parsed(self._options[f"{_MOVED}{column}"])
            except (KeyError, InputError):
                continue
            moved[column] = round(low + share * (high - low), 13 - math.floor(math.log10(max(-low, high) or 1.0)))
        return moved

    @cached_property
    def values(self) -> Floats:
        values = self.dataset.X[self.place].copy()
        for column, position in self.moved.items():
            feature = self.dataset.columns[column]
            values[self.dataset.spans[column]] = (
                np.arange(feature.width) == round(position) if feature.levels else position
            )
        return values

    def take(self, row: object) -> None:
        self._become({_ROW: str(row)})

    def move(self, column: int, position: float, *, rounded: bool = False) -> None:
        (low, high), step = self.inputs.ranges[column], self.inputs.step(column, position)
        if len(self.moved.keys() - {column}) >= _MOST_MOVED:
            raise InputError(f"At most {_MOST_MOVED} inputs can be moved. Start from another row.")
        position = min(max(round(position / step) * step if rounded else position, low), high)
        share = (position - low) / (high - low) if high > low else 0.0
        self._become({**self._options, f"{_MOVED}{column}": repr(share)})

    def _become(self, options: Mapping[str, str]) -> None:
        self._change({**dict.fromkeys(self._held), _OWNER: self.inputs.tag, **options})

    def row_control(self, place: Place) -> Control:
        rows = self.dataset.rows
        help = "Take every input from this row of the file."
        parameter = Parameter("row", "row", int(rows.min()), int(rows.max()), 0, help, whole=True)
        return slider(parameter, int(rows[self.place]), self.take, place=place, words="Start from")

    def control(self, column: int, place: Place) -> Control:
        """For an exact value, and for the keyboard."""
        feature, name = self.dataset.columns[column], f"input{column}"
        (low, high), now = self.inputs.ranges[column], self.inputs.position(self.values, column)
        if feature.levels:
            levels = {str(k): level for k, level in enumerate(feature.levels)}
            return choice(name, feature.name, levels, f"{now:.0f}", lambda k: self.move(column, int(k)), place=place)
        if feature.kind == "date":
            return self._date_control(column, name, place)
        parameter = Parameter(name, feature.name, low, high, 0.0, "", self.inputs.is_log[column])
        return slider(parameter, now, partial(self.move, column), place=place)

    def _date_control(self, column: int, name: str, place: Place) -> Control:
        """It slides by days after the first date, and reads as a date."""
        inputs, title, (low, high) = self.inputs, self.dataset.columns[column].name, self.inputs.ranges[column]
        days = Parameter(name, title, 0.0, (high - low) / DAY, 0.0, "")

        def move(value: object) -> None:
            try:
                if isinstance(value, str):
                    value = (datetime.fromisoformat(value).replace(tzinfo=UTC).timestamp() * 1000 - low) / DAY
                position = low + days.checked(value) * DAY
            except (ValueError, InputError):
                first, last = (inputs.text(np.full(len(self.values), end), column) for end in (low, high))
                raise InputError(f"{title} must be a date from {first} to {last}, written like those.") from None
            self.move(column, position)

        now, reading = (inputs.position(self.values, column) - low) / DAY, inputs.text(self.values, column)
        return typed_past_its_ends(slider(days, now, move, place=place, reading=reading), move)
