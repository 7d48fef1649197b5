"""Which character separates the cells of a text file."""

import csv
import re
from statistics import fmean, multimode

from .dates import is_date
from .layout import is_value
from .numbers import is_number

# In order of precedence: commas and blanks also occur inside cells.
SEPARATORS = {"Tab": "\t", "Semicolon": ";", "Vertical bar": "|", "Comma": ",", "Blanks": " "}

_GLUED_NUMBERS = re.compile(r"\d\.?(?:[\t;|,]| +)[-+.]?\d")
_SAMPLE_CHARACTERS = 50_000


def find_separator(lines: list[str]) -> str | None:
    """The separator that splits the lines most evenly and cleanly; None for a single column."""
    lines = [line[:_SAMPLE_CHARACTERS] for line in lines if line.strip()]
    lines = [line for line in lines if not line.startswith(("#", "```"))] or lines
    count = min(30, 2 + _SAMPLE_CHARACTERS // max(map(len, lines), default=1))
    lines = lines[:count] + lines[count:][-count:]
    if not lines:
        return None
    scores = {separator: _score(lines, separator) for separator in SEPARATORS.values()}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] > 0 else None


def _score(lines: list[str], separator: str) -> float:
    if separator == " ":
        lines = [line.strip().replace("\t", " ") for line in lines]
    rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines]
    half = len(rows) // 2
    width = max(multimode(len(row) for row in rows[half:]))
    if width < 2:
        # A footer may be all there is in the later half of a very short file.
        width = len(rows[0])
        if width < 2 or sum(len(row) == width for row in rows) < 2:
            return 0
    if separator in ", " and _is_one_column(lines, rows, width):
        return 0
    cells = [cell.strip() for row in rows if len(row) == width for cell in row[:30]]
    evenness = fmean(len(row) == width for row in rows)
    if separator == " " and (evenness <= 0.5 or not any(map(is_value, cells))):
        return 0
    glued = fmean(bool(_GLUED_NUMBERS.search(cell)) and not is_value(cell) for cell in cells)
    penalty = glued / 2 + (0.1 if separator == " " else 0)
    return max(0.01, (evenness + fmean(len(row) > 1 for row in rows)) / 2 - penalty)


def _is_one_column(lines: list[str], rows: list[list[str]], width: int) -> bool:
    """Whether the commas or blanks belong to the values, as in "Jan 3, 2016", or "1,5" below one name."""
    body = [line.strip() for line in lines[1:] or lines]
    if all(map(is_date, body)):
        return True
    if any(len(row) >= width and not is_number(line.strip()) for line, row in zip(lines, rows, strict=True)):
        return False  # a header, or a row that is plainly several cells
    return any(len(row) != width for row in rows) and fmean(map(is_number, body)) >= 0.8
