"""Settles the decimal mark and the order of day and month from the whole file, or asks."""

import calendar
import re
from typing import Any

from .columns import Column
from .dates import DAY_AND_MONTH
from .numbers import parse_number
from .table import Question, quoted


def settle(columns: list[Column], answer: Any, default: Any = None) -> dict[str, Any]:
    """Each column's convention: the user's answer, its own evidence, or that of the other columns.

    Columns that read two ways and have none of these are absent. `default` is for cells such as
    1.234, where the kind of file leaves no real doubt about its mark.
    """
    evidence = {way for column in columns for way in column.votes}
    shared = next(iter(evidence)) if len(evidence) == 1 else None
    settled = {}
    for column in columns:
        own = column.votes.most_common(1)[0][0] if column.votes else None
        if own is not None and len(column.votes) == 1 and len(evidence) > 1:
            way = own  # an answer about another column does not overturn this one's proof
        elif answer is not None:
            way = answer
        elif column.kind == "date" and len(column.votes) > 1 and column.two_way:
            way = None
        else:
            way = shared if own is None else own
        if way is None and column.two_way and default and default in column.two_way:
            way = default
        if way is not None or column.two_way is None:
            settled[column.name] = way
    return settled


def ask_decimal(columns: list[Column]) -> Question:
    example = str(columns[0].two_way)
    point, comma = (f"{(parse_number(example, mark) or (0,))[0]:.15g}" for mark in ".,")
    return Question(
        "decimal",
        f"In column {quoted(columns[0].name)}, does {quoted(example)} mean {point} or {comma}?",
        tuple(column.name for column in columns),
        ((f"{point} (decimal point)", "."), (f"{comma} (decimal comma)", ",")),
    )


def ask_day_first(columns: list[Column]) -> Question:
    example = str(columns[0].two_way)
    first, second, _ = map(int, re.findall(DAY_AND_MONTH, example)[0])
    day_first, month_first = (
        f"{first} {calendar.month_name[second]}",
        f"{calendar.month_name[first]} {second}",
    )
    return Question(
        "day_first",
        f"In column {quoted(columns[0].name)}, does {quoted(example)} mean {day_first} or {month_first}?",
        tuple(column.name for column in columns),
        ((f"{day_first} (day first)", True), (f"{month_first} (month first)", False)),
    )
