"""Delimited text to a grid of cells."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from statistics import mode

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from .formats import refuse_foreign_text
from .layout import HEAD_ROWS, Row, find_layout, is_comment, is_value
from .limits import MAX_COLUMNS, MAX_LINES, check_shape
from .separators import find_separator
from .table import Choices, Grid, counted, quoted

ENCODINGS = {
    "UTF-8": "utf-8",
    "UTF-8 with BOM": "utf-8-sig",
    "UTF-16": "utf-16",
    "Western (Windows-1252)": "cp1252",
    "Chinese (GB18030)": "gb18030",
    "Cyrillic (Windows-1251)": "cp1251",
    "Japanese (Shift JIS)": "cp932",
}
_UNIT_SEPARATOR = "\x1f"  # stands in for runs of blanks, and for no separator at all
_HEAD_CHARACTERS = 2_000_000
_BATCH_CELLS = 200_000


def read_text(content: bytes, choices: Choices) -> Grid:
    text, encoding = _decode(content, choices.encoding)
    refuse_foreign_text(text)
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace("\0", "").lstrip("\ufeff").rstrip("\n\x1a")
    if (line_count := text.count("\n") + 1) > MAX_LINES:
        check_shape(rows=line_count)

    skipped = choices.skip_lines or 0
    declared = re.match(r'"?sep=(.)"?[,;\t]*\n', text, re.IGNORECASE)
    skipped = max(skipped, bool(declared))
    text = _below(text, skipped)
    separator = choices.separator or (declared[1] if declared else find_separator(_head_lines(text)))
    text, delimiter = _with_plain_delimiter(text, separator)

    lines = _head_lines(text)
    check_shape(columns=min((line.count(delimiter) + 1 for line in lines[-2:]), default=0))
    head = list(_head_rows(lines, delimiter, skipped + 1))
    layout = find_layout(head, choices)
    widths = [len(cells) for number, cells in head if number >= layout.first_row and any(cells)]
    body_width = mode(widths or [0])
    header = layout.header
    if separator == " " and header:
        header = _match_blank_separated(header, body_width or len(header))
    width = max(len(header), body_width)
    check_shape(columns=width)

    body = _below(text, layout.first_row - 1 - skipped)
    notes = list(layout.notes)
    cells = _split_regular(body, delimiter, body_width, layout.first_row, line_count)
    if cells is None:
        cells = _split_irregular(body, delimiter, width, layout.first_row, separator == " ", notes)
    used = Choices(encoding=encoding, separator=separator, skip_lines=layout.skip_lines, header=bool(header))
    return Grid(cells, header, used, notes)


def _decode(content: bytes, encoding: str | None) -> tuple[str, str]:
    if encoding is None:
        found = chardet.detect(
            content, max_bytes=len(content), include_encodings=ENCODINGS.values(), compat_names=False
        )
        encoding = found["encoding"] or "utf-8"
    try:
        return content.decode(encoding), encoding
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"The file cannot be read as text in the encoding {encoding}. Choose another encoding, or "
            "save the table as CSV UTF-8."
        ) from error


def _below(text: str, lines: int) -> str:
    start = 0
    for _ in range(lines):
        start = text.find("\n", start) + 1
        if not start:
            return ""
    return text[start:]


def _head_lines(text: str) -> list[str]:
    lines = text[:_HEAD_CHARACTERS].split("\n", HEAD_ROWS)
    cut_short = len(lines) > HEAD_ROWS or (len(text) > _HEAD_CHARACTERS and len(lines) > 1)
    return lines[:-1] if cut_short else lines


def _with_plain_delimiter(text: str, separator: str | None) -> tuple[str, str]:
    if separator != " ":
        return text, separator or _UNIT_SEPARATOR
    strings = pa.array([text], pa.large_string())
    for pattern, replacement in (
        (r"(?m)^[ \t]+|[ \t]+$", ""),
        (r'("[^"\n]*"|[^ \t\n]+)[ \t]+|("[^"\n]*")', rf"\1\2{_UNIT_SEPARATOR}"),
        (rf"(?m){_UNIT_SEPARATOR}$", ""),
        (rf"(?m)^#{_UNIT_SEPARATOR}", "# "),
    ):
        strings = pc.replace_substring_regex(strings, pattern, replacement)
    return strings[0].as_py(), _UNIT_SEPARATOR


def _match_blank_separated(header: list[str], width: int) -> list[str]:
    header = [header[0].removeprefix("# "), *header[1:]]
    if len(header) > width:
        raise ValueError(
            f"The header has {len(header)} words above {counted(width, 'column')}. Put names that hold "
            "a blank in quotes, or skip the header's line."
        )
    return ["", *header] if len(header) == width - 1 else header  # R and pandas leave row labels unnamed


def _records(lines: Iterator[str], delimiter: str, first: int) -> Iterator[Row]:
    """Each row with the number of its first line. A stray quote may not swallow the rows below it."""
    consumed: list[str] = []

    def feed() -> Iterator[str]:
        for line in lines:
            if not consumed and line.startswith("#") and line.count('"') % 2:
                line = line.replace('"', "")
            consumed.append(line)
            yield line

    try:
        for cells in csv.reader(feed(), delimiter=delimiter, skipinitialspace=True):
            if len(consumed) > 1:
                next(csv.reader(consumed, delimiter=delimiter, skipinitialspace=True, strict=True))
            yield first, cells
            first += len(consumed)
            consumed.clear()
    except csv.Error as error:
        cause = (
            "opens a quotation mark that is not closed" if '"' in consumed[0] else "is too long for a cell"
        )
        raise ValueError(f"Line {first:,} {cause}: {quoted(consumed[0])}.") from error


def _head_rows(lines: list[str], delimiter: str, first: int) -> Iterator[Row]:
    """The rows up to the first fault, which may only be where the sample was cut."""
    rows = _records((line + "\n" for line in lines), delimiter, first)
    number = None
    try:
        for number, cells in rows:
            check_shape(columns=len(cells) if len(cells) > MAX_COLUMNS and is_value(cells[1]) else 0)
            yield number, [cell.strip() for cell in cells]
    except ValueError as error:
        if number is None or number - first < HEAD_ROWS / 10 or not error.__cause__:
            raise


def _split_regular(body: str, delimiter: str, width: int, first: int, last: int) -> pd.DataFrame | None:
    """The fast way, for text with one row a line and as many cells in each; None for any other."""
    if not width or ('"' in body and f'{delimiter} "' in body):
        return None
    names = [str(position) for position in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body.encode()),
            pyarrow.csv.ReadOptions(column_names=names, block_size=2**22),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values='"' in body, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    if table.num_rows != last - first + 1:
        return None
    return _frame(table.columns, pd.RangeIndex(first, last + 1))


def _split_irregular(
    body: str, delimiter: str, width: int, first: int, blank_separated: bool, notes: list[str]
) -> pd.DataFrame:
    numbers: list[int] = []
    short: list[int] = []

    def even_rows() -> Iterator[list[str]]:
        for number, cells in _records(io.StringIO(body), delimiter, first):
            if not cells:
                continue
            if len(cells) != width:
                if is_comment(cells) or not any(is_value(cell.strip()) for cell in cells[:20]):
                    if blank_separated or any(cells[width:]) or is_comment(cells):
                        cells = [" ".join(cells)]
                elif blank_separated or any(map(str.strip, cells[width:])):
                    raise ValueError(
                        f"Line {number:,} has {counted(len(cells), 'cell')} where the table has {width}, so "
                        "its values may be in the wrong columns. Put quotes round cells that hold the "
                        "separator, mark missing values with NA, or choose another separator."
                    )
                elif len(cells) < width:
                    short.append(number)
                cells = cells[:width] + [""] * (width - len(cells))
            numbers.append(number)
            yield cells

    rows = even_rows()
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    if width:
        check_shape(rows=body.count("\n") // 2, columns=width)
    while batch := list(islice(rows, _BATCH_CELLS // max(width, 1))):
        for chunk, column in zip(chunks, zip(*batch, strict=True), strict=True):
            chunk.append(pa.array(column, pa.large_string()))
    if short:
        notes.append(
            f"Found {counted(len(short), 'row')} with too few cells (first: row {short[0]:,}). "
            "The last columns were read as missing there."
        )
    columns = [pa.chunked_array(chunk, pa.large_string()) for chunk in chunks]
    return _frame(columns, pd.Index(np.array(numbers, np.int64)))


def _frame(columns: list[pa.ChunkedArray], index: pd.Index) -> pd.DataFrame:
    trimmed = (pd.array(pc.utf8_trim_whitespace(column), dtype="str") for column in columns)
    return pd.DataFrame(dict(enumerate(trimmed)), index, copy=False)
