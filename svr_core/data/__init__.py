"""Data for a fit: read from a file, generated, and prepared."""

from .reading import (
    ENCODINGS,
    FILE_TYPES,
    MAX_BYTES,
    MAX_COLUMNS,
    MAX_EXPANDED_BYTES,
    MAX_ROWS,
    SEPARATORS,
    Choices,
    Question,
    Table,
    read_table,
)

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
