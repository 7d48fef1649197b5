"""What the reader takes and gives."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray


@dataclass(frozen=True)
class Choices:
    """How to read a file. A field that is None or empty is decided from the file."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None  # " " stands for any run of blanks
    skip_lines: int | None = None  # lines above the header, or above the first row if there is none
    header: bool | None = None
    decimal: str | None = None
    day_first: bool | None = None
    missing: tuple[str, ...] = ()
    kinds: tuple[tuple[str, str], ...] = ()  # (column, "number" | "date" | "text")


@dataclass(frozen=True)
class Question:
    """Columns that read two ways. They stay text until `field` of `Choices` holds an answer's value."""

    field: str
    text: str
    columns: tuple[str, ...]
    answers: tuple[tuple[str, str | bool], ...]  # (label, value)


@dataclass(frozen=True, eq=False)
class Table:
    """A file's typed columns, and an account of how they were read."""

    frame: pd.DataFrame
    row_numbers: NDArray[np.int64]  # the file's own line or sheet row, from 1
    choices: Choices
    questions: tuple[Question, ...] = ()
    notes: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()


@dataclass
class Grid:
    """A table before its columns have names and types. Frames are indexed by the file's row numbers."""

    cells: pd.DataFrame  # trimmed text, "" where empty; Parquet's typed columns keep their types
    header: list[str]
    choices: Choices
    notes: list[str] = field(default_factory=list)
    sheets: tuple[str, ...] = ()
    stored: pd.DataFrame | None = None  # a workbook's true numbers, which no decimal mark may alter


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(text: object) -> str:
    """A name or a cell, short enough for a message."""
    line = " ".join(str(text)[:200].split())
    return f"“{line if len(line) <= 60 else line[:59] + '…'}”"
