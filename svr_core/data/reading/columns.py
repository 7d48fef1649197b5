"""Decides whether a column holds numbers, dates or text, and converts it."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from . import dates, numbers
from .missing import is_filled, is_mark, marks_among_values, marks_among_words
from .table import counted, quoted

_SAMPLE_CELLS = 60
_PLAIN_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")
_DATE_NAME = re.compile(r"(?i)(^|[\W_])(date|datum|fecha)$")


@dataclass
class Column:
    """A column on its way from text to values."""

    name: str
    cells: pd.Series  # without the empty cells, and without those in `stored`
    whole: pd.Series
    stored: pd.Series | None  # values that the file holds with their type
    asked: str | None  # the kind that the user chose
    kind: str = "text"
    places: np.ndarray | None = None  # marks `cells` within `whole`
    votes: Counter[Any] = field(default_factory=Counter)  # for a decimal mark, or for day first
    two_way: str | None = None  # a cell that reads two ways, where the column does not say which
    notes: list[str] = field(default_factory=list)

    def note(self, sentence: str) -> None:
        self.notes.append(f"Column {quoted(self.name)}: {sentence}")


def survey(name: str, whole: pd.Series, stored: pd.Series | None, asked: str | None) -> Column:
    """Guess a column's kind, and gather what it shows of the file's way to write numbers and dates."""
    present = is_filled(whole) if stored is None else is_filled(whole) & stored.isna().to_numpy()
    cells = whole if present.all() else whole[present]
    column = Column(name, cells, whole, None if stored is None else stored.dropna(), asked, places=present)
    sample = _sample(cells)
    if 2 * sum(map(is_mark, sample.tolist())) > len(sample):
        sample = _sample(cells[~marks_among_values(cells)])
    guess = _guess_kind(sample.tolist(), len(cells), 0 if column.stored is None else len(column.stored))
    column.kind = guess if asked is None or (asked != "text" and guess in ("number", "time")) else asked
    if column.kind == "number":
        column.votes = numbers.decimal_votes(sample)
        if not column.votes and (marked := numbers.with_marks(cells)).size:
            column.votes = numbers.decimal_votes(marked)
            column.two_way = _first(marked[marked.str.fullmatch(numbers.TWO_WAY_NUMBER)], numbers.is_number)
    elif column.kind == "date" and sample.str.match(rf"\D*{dates.DAY_AND_MONTH}").any():
        column.votes = dates.day_first_votes(cells)
        if len(column.votes) != 1:
            column.two_way = _first(cells.drop_duplicates(), _day_and_month_swap)
    return column


def convert(column: Column, convention: Any, missing: tuple[str, ...]) -> pd.Series:
    """The column's values, given its decimal mark or order of day and month."""
    cells = column.cells
    if column.kind == "text":
        return as_text(column)
    if column.kind == "date":
        values, to_utc = dates.parse_dates(cells, convention is not False)
        remark = "times in different zones were converted to UTC." if to_utc else ""
        if cells.head(1).str.match(r"(?:\d\d?[-/. ]\w+[-/. ]|[A-Za-z]+-)\d\d(?: |$)").any():
            remark += "two-digit years were taken from the end of each date, as 1969 to 2068."
    elif column.kind == "time":
        values, remark = dates.parse_hours(cells), "times were read as hours, so 18:30 is 18.5."
    else:
        values, unit = numbers.parse_numbers(cells, convention or ".")
        remark = f"the numbers are as written, without their {quoted(unit)}." if unit else ""
        if unit == "%" and column.stored is not None and len(column.stored):
            values, remark = values / 100, "percentages were read as fractions, as the workbook stores them."
    unread = cells[values.isna().to_numpy()]
    strays = unread[~marks_among_values(unread)]
    if column.stored is not None and len(column.stored):
        stored = column.stored if column.kind != "date" else dates.dates_from_numbers(column.stored)[0]
        values = pd.concat([values, stored]) if len(values) else stored
    if len(strays):
        first = f"(first: row {strays.index[0]:,}, {quoted(strays.iloc[0])})"
        found = f"{counted(len(strays), 'cell')} that cannot be read as a {column.kind} {first}"
        if column.asked is None and not _are_strays(strays, values.dropna()):
            column.note(f"kept as text, as it has {found}.")
            return as_text(column)
        column.note(f"{found} {'was' if len(strays) == 1 else 'were'} read as missing.")
    if remark:
        column.note(remark)
    values = _with_gaps(values, column)
    return finish_numbers(column, values, convention or ".", missing) if column.kind == "number" else values


def finish_numbers(column: Column, values: pd.Series, decimal: str, missing: tuple[str, ...]) -> pd.Series:
    """Apply the user's missing-value codes by value, and keep whole numbers whole."""
    if missing:
        marks = (decimal, numbers.OTHER_MARK[decimal])
        codes = (numbers.parse_number(c, marks[0]) or numbers.parse_number(c, marks[1]) for c in missing)
        values = values.mask(values.isin([code[0] for code in codes if code]))
    if column.asked == "date" or (column.asked is None and _look_like_dates(column.name, values)):
        converted, convention = dates.dates_from_numbers(values)
        column.note(f"the numbers were read as dates ({convention}).")
        if lost := int((converted.isna() & values.notna()).sum()):
            column.note(f"{counted(lost, 'number')} fit no date, and became missing.")
        return converted
    array = values.to_numpy()
    is_whole = all((part == np.trunc(part)).all() for part in (array[:100], array)) and abs(array).max() < 2**53
    return values.astype(np.int64) if is_whole else values


def as_text(column: Column) -> pd.Series:
    whole = column.whole
    distinct = pd.Series(whole.unique())
    marks = distinct[marks_among_words(distinct)]
    text = whole.mask(whole.isin(marks)) if len(marks) else whole
    # macOS may store an accent apart from its letter, which would split a category in two.
    return text.str.normalize("NFC") if distinct.str.contains("[\u0300-\u036f\u3099\u309a]").any() else text


def _with_gaps(values: pd.Series, column: Column) -> pd.Series:
    """As `reindex`, which would build a hash table for each column."""
    rows = column.whole.index
    if values.index.equals(rows):
        return values
    gap = np.datetime64("NaT", "us") if values.dtype.kind == "M" else np.nan
    spread = np.full(len(rows), gap)
    spread[column.places if column.stored is None else rows.get_indexer(values.index)] = values
    return pd.Series(spread, rows, copy=False)


def _sample(cells: pd.Series) -> pd.Series:
    if len(cells) <= _SAMPLE_CELLS:
        return cells
    # At random, so that a pattern in the rows cannot fall in step with the sample.
    positions = np.random.default_rng(0).integers(len(cells), size=_SAMPLE_CELLS).tolist()
    strings = pa.array(cells)
    return pd.Series([strings[position].as_py() for position in positions], dtype="str")


def _guess_kind(sample: list[str], text_cells: int, stored_cells: int) -> str:
    sample = [cell for cell in sample if not is_mark(cell)]
    if not sample or stored_cells > text_cells:
        return "number"
    if {"A", "B"} <= {cell.lstrip("0123456789") for cell in sample}:
        return "text"  # seats and classes: beside 12A, 12B is not twelve billion
    tests = {"date": dates.is_date, "time": dates.is_time, "number": numbers.is_number}
    if all(_PLAIN_NUMBER.fullmatch(cell) for cell in sample):
        return "number"
    shares = {kind: sum(map(test, sample)) / len(sample) for kind, test in tests.items()}
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] >= 0.4 else "text"


def _are_strays(words: pd.Series, values: pd.Series) -> bool:
    """Whether words are slips among values, rather than categories as in 2, 3, 4, "5 or more"."""
    if len(words) > len(values):
        return False
    few = len(words) <= max(2, len(values) / 9)
    return few or (words.nunique() <= 3 and values.nunique() > 10)


def _look_like_dates(name: str, values: pd.Series) -> bool:
    if not _DATE_NAME.search(name) or (present := values.dropna()).empty:
        return False
    if present.between(19000101, 21001231).all():
        return bool(dates.dates_from_numbers(present)[0].notna().all())
    return bool(present.between(25_569, 55_000).all())  # a spreadsheet's days from 1970 to 2050


def _day_and_month_swap(cell: str) -> bool:
    parts = re.match(rf"\D*{dates.DAY_AND_MONTH}", cell)
    return bool(parts and int(parts[1]) != int(parts[2]) and max(int(parts[1]), int(parts[2])) <= 12)


def _first(cells: pd.Series, test: Callable[[str], bool]) -> str | None:
    return next(filter(test, cells), None)
