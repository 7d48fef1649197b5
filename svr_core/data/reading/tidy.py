"""Drops what is in a grid but is no data, and names the columns."""

import re
import unicodedata

import numpy as np
import pandas as pd

from .layout import REMARK, is_comment, is_value
from .missing import is_filled, is_mark
from .table import Grid, counted, quoted

_FOOTER_ROWS = 30
_SUMMARY = re.compile(
    r"((grand |sub-?)?totals?|sum|summe|gesamt|insgesamt|totaal|totale|average|mean|итого|合计|总计|合計)"
    r"(:| ?\(.*\))?",
    re.IGNORECASE,
)


def tidy(grid: Grid) -> tuple[pd.DataFrame, dict[int, str], list[str]]:
    """The rows and columns that hold data, each column's name by its position, and notes."""
    cells, notes = grid.cells, []
    filled = np.array([is_filled(column) for _, column in cells.items()], bool).reshape(cells.shape[::-1])
    counts = filled.sum(axis=0, dtype=np.int16)
    keep = counts > 0
    if grid.choices.header is not None and keep.any():  # Parquet holds nothing but data
        for rows, what in (
            (_comments(cells, counts), "comment line"),
            (_repeated_headers(cells, grid.header), "repeated header row"),
        ):
            keep[rows] = False
            if len(rows):
                notes.append(f"Left out {counted(len(rows), what)} (first: row {cells.index[rows[0]]:,}).")
        for position, label in _footer(cells, np.flatnonzero(keep)):
            keep[position] = False
            notes.append(f"Left out row {cells.index[position]:,}, a total or a footer: {quoted(label)}.")
    if not keep.any():
        raise ValueError("The file has no rows of data" + (", only a header." if grid.header else "."))
    if not keep.all():
        cells, filled = cells[keep], filled[:, keep]
    positions = np.flatnonzero(filled.any(axis=1)).tolist()
    if empty := [name for at, name in enumerate(grid.header) if name and at not in set(positions)]:
        notes.append(f"Left out {counted(len(empty), 'empty column')}: {', '.join(map(quoted, empty[:10]))}.")
    return cells, _names(grid.header, positions, notes), notes


def ends_with_sums(frame: pd.DataFrame) -> bool:
    """Whether the last row is a total without a label: it holds sums of the rows above, and nothing else."""
    gaps = frame.iloc[-1].isna()
    present = frame.columns[~gaps]
    lacks_label = any(kind.kind not in "if" for kind in frame.dtypes[gaps])
    if not lacks_label and (len(frame) < 7 or frame.shape[1] < 2):  # it could be chance
        return False
    return len(present) > 0 and all(_ends_with_sum(frame[name]) for name in present)


def _ends_with_sum(column: pd.Series) -> bool:
    if column.dtype.kind not in "if":
        return False
    above, last = column.to_numpy(float)[:-1], column.iloc[-1]
    with np.errstate(all="ignore"):
        is_sum = (
            np.count_nonzero(np.nan_to_num(above)) >= 3
            and last != 0
            and np.isclose(np.nansum(above), last, rtol=1e-9, atol=0)
        )
    return bool(is_sum and not np.isclose(above, last, atol=0).any())


def _comments(cells: pd.DataFrame, counts: np.ndarray) -> list[int]:
    first = cells[0]
    marked = first.str.startswith("#").to_numpy()
    if not 0 < 2 * marked.sum() <= len(first):  # none, or a column of "#1", "#2", …
        return []
    rows = np.flatnonzero(marked & ((counts == 1) | first.str.startswith("# ").to_numpy()))
    return [row for row, cell in zip(rows.tolist(), first.iloc[rows], strict=True) if is_comment([cell])]


def _repeated_headers(cells: pd.DataFrame, header: list[str]) -> list[int]:
    same = np.full(len(cells), bool(header) and not all(map(is_value, header)))
    for name, (_, column) in zip(header, cells.items(), strict=False):
        if same.any():
            same &= (column == name).to_numpy()
    return np.flatnonzero(same).tolist()


def _footer(cells: pd.DataFrame, positions: np.ndarray) -> list[tuple[int, str]]:
    """The last rows, as long as they are totals or lone remarks."""
    top = _rows(cells, positions[:20])
    last = positions[1:][-_FOOTER_ROWS:]
    footer: list[tuple[int, str]] = []
    for position, row in zip(last[::-1].tolist(), _rows(cells, last)[::-1], strict=True):
        at, label = next((at, cell) for at, cell in enumerate(row) if cell)
        above = [cells[at] for cells in top]
        among_values = 2 * sum(map(is_value, above)) >= len(above)
        alone = row.count("") == len(row) - 1 and not is_mark(label)
        is_remark = alone and (REMARK.match(label) or (among_values and len(row) > 1 and not is_value(label)))
        is_total = _SUMMARY.fullmatch(label) and (cells[at] == label).sum() == 1
        if not (is_remark or is_total):
            break
        footer.insert(0, (position, label))
    return footer


def _rows(cells: pd.DataFrame, positions: np.ndarray) -> list[list[str]]:
    if not len(positions):
        return []
    # Sliced first, as taking rows copies the whole of a column that Arrow holds in chunks.
    return cells.iloc[positions[0] : positions[-1] + 1].iloc[positions - positions[0]].to_numpy().tolist()


def _names(header: list[str], positions: list[int], notes: list[str]) -> dict[int, str]:
    given = [unicodedata.normalize("NFC", " ".join(name.split())) for name in header]
    taken = set(given)
    names: dict[int, str] = {}
    used: set[str] = set()
    for ordinal, position in enumerate(positions, 1):
        own = given[position] if position < len(given) else ""
        name = stem = own or f"Column {ordinal}"
        copy = 1
        while name in used or (name != own and name in taken):
            copy += 1
            name = f"{stem} ({copy})"
        if header and name != own:
            doubt = " Check that the other names sit above the right values." if ordinal > len(header) else ""
            problem = f"repeats the name {quoted(own)}" if own else "has no name in the header"
            notes.append(f"Column {ordinal} {problem}, so it is called {quoted(name)}.{doubt}")
        names[position] = name
        used.add(name)
    return names
