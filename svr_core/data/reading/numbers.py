"""Numbers as people spell them."""

import math
import re
import unicodedata
from collections import Counter
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

OTHER_MARK = {".": ",", ",": "."}
TWO_WAY_NUMBER = r"[^\d.,]*[1-9]\d{0,2}[.,]\d{3}[^\d.,]*"

_CURRENCY = r"(?:US|[RACS]|NZ|HK)?\$|[€£¥₹₩₽₺₪฿¢]|USD|EUR|GBP|CHF|JPY|CNY|INR|Rs\.?"
_SPELLING = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<currency>{_CURRENCY})? ?(?P<inner_sign>[-(]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,']| (?=\d))*)(?:[eED](?P<exponent>[-+]?\d{1,3}))?"
    r"(?:(?P<scale>[kKMB]|bn)(?![^\W\d]))?(?P<last_sign>[-)]?)"
    rf" ?(?P<unit>{_CURRENCY}|[%‰]|(?:°|[^\W\d_]){{1,7}}[23]?(?:/[^\W\d_]{{1,3}}[23]?)?)?"
)
_EXPONENTS = {None: 0, "k": 3, "K": 3, "M": 6, "B": 9, "bn": 9}
_TYPOGRAPHY = str.maketrans("−–’", "--'")
_DIGITS = {  # thousands come in threes, or in India's twos and a last three
    mark: rf"(?:\d*|[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+|[1-9]\d?(?:,\d\d)+[{other}]\d{{3}})(?:[{mark}]\d*)?"
    for mark, other in OTHER_MARK.items()
}
_VALID_DIGITS = {mark: re.compile(pattern) for mark, pattern in _DIGITS.items()}
_BARE = {
    mark: rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
    r"(?:[eE][-+]?\d+)?"
    for mark, other in OTHER_MARK.items()
}


def parse_number(cell: str, decimal: str) -> tuple[float, str] | None:
    """The cell's value and its unit, currency or percent sign; None if it is no number with this mark."""
    if len(cell) > 60:
        return None
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", re.sub(r"(?<=\d)[²³¹⁰-⁹]", "^", cell)).translate(_TYPOGRAPHY)
    bracketed = cell.startswith("(") and cell.endswith(")")
    parts = _SPELLING.fullmatch(cell[1:-1].strip() if bracketed else cell)
    if not parts or not _VALID_DIGITS[decimal].fullmatch(parts["digits"]):
        return None
    if (parts["inner_sign"] == "(") != (parts["last_sign"] == ")"):
        return None
    digits = re.sub(rf"[^\d{decimal}]", "", parts["digits"]).replace(",", ".")
    value = float(f"{digits}e{int(parts['exponent'] or 0) + _EXPONENTS[parts['scale']]}")
    negative = bracketed or parts["sign"] == "-" or parts["inner_sign"] or parts["last_sign"]
    return -value if negative else value, " ".join(filter(None, parts.group("currency", "unit")))


def is_number(cell: str) -> bool:
    return bool(parse_number(cell, ".") or parse_number(cell, ","))


def with_marks(cells: pd.Series) -> pd.Series:
    candidates = cells[~np.asarray(pc.ascii_is_decimal(pa.array(cells)))]  # far quicker than a search
    return candidates[candidates.str.contains("[.,]")]


def decimal_votes(cells: pd.Series) -> Counter[str]:
    """How many cells make sense with one decimal mark only."""
    marked = with_marks(cells)
    marked = marked[~marked.str.fullmatch(TWO_WAY_NUMBER)]
    votes = Counter[str]()
    for cell in marked.head(200).tolist():
        votes.update(mark for mark in OTHER_MARK if parse_number(cell, mark))
    return votes


def parse_numbers(cells: pd.Series, decimal: str) -> tuple[pd.Series, str]:
    """The values (NaN where a cell is no finite number) and the unit that they share.

    `decimal` settles the cells that read two ways. The others need no help, whichever mark they use.
    """
    with suppress(pa.ArrowInvalid):
        if decimal == "." or not pc.any(pc.match_substring(pa.array(cells), ".")).as_py():
            return _cast(cells, decimal), ""
    bare = np.asarray(pc.match_substring_regex(pa.array(cells), f"^{_BARE[decimal]}$"))
    values = np.empty(len(cells))
    values[bare] = _cast(cells[bare].str.replace(OTHER_MARK[decimal], ""), decimal)
    codes, spellings = pd.factorize(cells[~bare])
    parsed = [
        parse_number(cell, decimal) or parse_number(cell, OTHER_MARK[decimal]) or (math.nan, "")
        for cell in spellings.tolist()
    ]
    units = Counter(unit for _, unit in parsed if unit)
    unit = max(units, key=units.__getitem__, default="")
    # "5 dozen" among bare numbers is a stray word, and "300 g" among kilograms is not 300.
    with_unit = np.array([own == unit for _, own in parsed], dtype=bool)[codes].sum()
    if unit[:1].isalpha() and 2 * with_unit < len(cells):
        unit = ""
    values[~bare] = np.array([value if own in ("", unit) else math.nan for value, own in parsed])[codes]
    return _finite(values, cells.index), unit


def _cast(cells: pd.Series, decimal: str) -> pd.Series:
    strings = pa.array(cells)
    if decimal == ",":
        strings = pc.replace_substring(strings, ",", ".")
    values = np.asarray(strings.cast(pa.float64()))
    if values.min(initial=0) > -(2**53) and values.max(initial=0) < 2**53:
        return pd.Series(values, cells.index)
    with suppress(pa.ArrowInvalid):  # long ids and nanosecond clocks need every digit
        return pd.Series(np.asarray(strings.cast(pa.int64())), cells.index)
    return _finite(values, cells.index)


def _finite(values: np.ndarray, index: pd.Index) -> pd.Series:
    return pd.Series(np.where(np.isinf(values), np.nan, values), index, copy=False)
