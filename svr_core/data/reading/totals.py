"""Rows that sum up other rows, and so are no data."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_SUM = (
    "(?:grand |sub-?)?totals?|sum|(?:zwischen)?summe|gesamt|insgesamt|ergebnis|totaal|totale|итого|[合总小]计|[合小]計"
)
TOTAL = re.compile(rf"(?:{_SUM}|average|mean)(?::| ?\(.*\))?", re.IGNORECASE)
_SUBTOTAL = rf"(?i)^(?:{_SUM})(?:$|[ :(])| (?:{_SUM}):?$"  # also "North Total" and "Total for North"
_END = 200  # rows
_LEVELS = 4  # of groups within groups
_ROUNDING = 0.005


def subtotals(cells: pd.DataFrame, frame: pd.DataFrame) -> np.ndarray:
    """Marks the rows that are labelled as totals, and whose numbers are all sums of the group above them."""
    found, labelled = np.zeros(len(frame), bool), np.zeros(len(frame), bool)
    columns = [pa.chunked_array(pa.array(column)) for _, column in cells.items()]
    # A look at both ends spares most files a search of every row.
    ends = [chunk for column in columns for end in (column[:_END], column[-_END:]) for chunk in end.chunks]
    suspects = _is_label(pa.concat_arrays(ends)).reshape(len(columns), -1).any(axis=1)
    for at in np.flatnonzero(suspects):
        labelled |= _is_label(columns[at])
    if not labelled.any():
        return found
    numbers = frame.select_dtypes("number").to_numpy(float)
    sums = np.pad(np.nancumsum(numbers * ~labelled[:, None], axis=0), ((1, 0), (0, 0)))
    for _ in range(_LEVELS):
        rows = np.flatnonzero(labelled & ~found)
        starts, given = np.append(0, rows)[:-1], numbers[rows]
        agrees = np.isclose(given, sums[rows] - sums[starts], rtol=_ROUNDING, atol=0)
        found[rows[(agrees & (given != 0)).any(axis=1) & (agrees | np.isnan(given)).all(axis=1)]] = True
    return found & (found.sum() >= 0.75 * labelled.sum())  # or else the label is a category, and these agree by chance


def _is_label(cells: pa.Array) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(cells, _SUBTOTAL).fill_null(False))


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
