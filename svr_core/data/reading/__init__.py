"""A file's bytes become a grid of cells, and the grid a table of typed columns."""

from .formats import FILE_TYPES
from .limits import MAX_BYTES, MAX_COLUMNS, MAX_EXPANDED_BYTES, MAX_ROWS
from .read import read_table
from .separators import SEPARATORS
from .table import Choices, Question, Table
from .text import ENCODINGS

__all__ = [
    "ENCODINGS",
    "FILE_TYPES",
    "MAX_BYTES",
    "MAX_COLUMNS",
    "MAX_EXPANDED_BYTES",
    "MAX_ROWS",
    "SEPARATORS",
    "Choices",
    "Question",
    "Table",
    "read_table",
]
