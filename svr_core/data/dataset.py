"""From a table to the numbers that the solver sees: encoded, split and with their scaling."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from svr_core.common.arrays import LARGEST, Floats, Indices, Mask
from svr_core.common.coded import Coded, Matrix, stored, strips
from svr_core.common.errors import InputError
from svr_core.common.parameters import Parameter
from svr_core.data.features import Column, is_constant, kind_of
from svr_core.data.scaling import Scaling
from svr_core.data.source import Source

MAX_FEATURES = 1000
_FEWEST_TO_SPLIT = 15  # rows: a smaller table needs them all
MAX_VALUES = 200_000_000  # rows × encoded features
HELD_OUT = Parameter("held_out", "Held out", 0.0, 0.5, 0.2, "The share of rows kept from the fit, to test it.")
SPLITS = {"random": "At random", "latest": "The latest rows"}


@dataclass(frozen=True)
class Selection:
    target: str
    features: tuple[str, ...]
    held_out: float = HELD_OUT.default
    split: str = "random"
    group: str | None = None  # a column whose equal values stay together, held out or in a fold
    left_out: tuple[int, ...] = ()  # by the user, as row numbers

    def __post_init__(self) -> None:
        HELD_OUT.checked(self.held_out)
        if self.split not in SPLITS:
            raise InputError(f"split must be one of {', '.join(SPLITS)}.")
        if self.group is not None and self.split != "random":
            raise InputError("Rows can be held out by group or by time, not by both.")


@dataclass(frozen=True, eq=False)
class Dataset:
    source: Source
    selection: Selection
    columns: tuple[Column, ...]
    X: Matrix  # encoded, in the data's own units
    y: Floats
    rows: Indices  # each point's row number in the file
    held_out: Mask
    scaling: Scaling

    @cached_property
    def training(self) -> Indices:
        return np.flatnonzero(~self.held_out)

    @cached_property
    def testing(self) -> Indices:
        """The held-out points. Picking by a scattered mask takes several times as long."""
        return np.flatnonzero(self.held_out)

    @cached_property
    def y_range(self) -> float:
        return float(np.ptp(self.y)) if len(self.y) else 0.0

    @cached_property
    def training_range(self) -> tuple[Floats, Floats]:
        """The least and the greatest value of each of X's columns."""
        least, greatest = np.full(self.X.shape[1], np.inf), np.full(self.X.shape[1], -np.inf)
        for rows in strips(self.X.shape):
            X = self.X[rows][~self.held_out[rows]]
            least = np.minimum(least, X.min(axis=0, initial=np.inf))
            greatest = np.maximum(greatest, X.max(axis=0, initial=-np.inf))
        return least, greatest

    @cached_property
    def positive(self) -> Mask:
        """Which of X's columns, and last y, can go on a log scale: those above 0 in every training row."""
        least = np.append(self.training_range[0], self.y.min(initial=np.inf, where=~self.held_out))
        return (least > 0) & (least < np.inf)

    def scaling_with_logs(self, features: tuple[int, ...], target: bool) -> Scaling:
        return self.scaling.with_logs(self.X, self.y, features, target, self.training)

    @cached_property
    def spans(self) -> list[slice]:
        """Where each of `columns` lies in X."""
        ends = np.cumsum([column.width for column in self.columns])
        return [slice(int(end) - column.width, int(end)) for column, end in zip(self.columns, ends, strict=True)]

    def column_at(self, place: int) -> Column:
        """The column behind one of X's, or the last if there is none so far."""
        return self.columns[min(sum(span.stop <= place for span in self.spans), len(self.columns) - 1)]

    @property
    def indicators(self) -> Mask:
        return _indicators(self.columns)

    @property
    def is_curve(self) -> bool:
        """Whether there is one feature, and it can be an x axis."""
        return len(self.columns) == 1 and self.columns[0].kind != "category"

    @property
    def is_forecast(self) -> bool:
        return self.is_curve and self.selection.split == "latest"

    @cached_property
    def groups(self) -> Indices | None:
        """Each point's group, if a column is chosen. A point with no value there is a group of its own."""
        if self.selection.group is None:
            return None
        values = self.source.frame[self.selection.group].set_axis(self.source.row_numbers).reindex(self.rows)
        codes = pd.factorize(values, sort=True)[0]
        codes[codes < 0] = codes.max(initial=-1) + 1 + np.arange((codes < 0).sum())
        return codes

    @property
    def constant_features(self) -> list[str]:
        """Chosen features that were left out, since they never change."""
        used = {column.name for column in self.columns}
        return [name for name in self.selection.features if name not in used]

    @cached_property
    def time_order(self) -> Indices:
        """The points from earliest to latest: by the table's dates, or a lone feature, or else as in the file."""
        frame = self.source.frame
        for column, span in zip(self.columns, self.spans, strict=True):
            if column.kind == "date":
                return np.argsort(self.X[:, span.start], kind="stable")
        dates = [name for name in frame if kind_of(frame[name]) == "date"]
        if dates and len(self.rows) and self.rows.max() <= self.source.row_numbers[-1]:
            places = np.searchsorted(self.source.row_numbers, self.rows)
            return np.argsort(frame[dates[0]].to_numpy()[places], kind="stable")
        return np.argsort(self.X[:, 0], kind="stable") if self.is_curve else np.arange(len(self.y))

    def truth(self, X: Floats) -> Floats | None:
        """The true function at X, where it is known."""
        recipe = self.source.recipe
        complete = [*(column.name for column in self.columns), self.selection.target] == list(self.source.frame)
        return recipe.truth(X) if recipe is not None and complete else None

    def table(self) -> pd.DataFrame:
        """The features and the target, as the user knows them."""
        features = {column.name: column.values(stored(self.X)[:, k]) for k, column in enumerate(self.columns)}
        return pd.DataFrame({**features, self.selection.target: self.y})


def encode(columns: tuple[Column, ...], frame: pd.DataFrame) -> Matrix:
    codes, levels = np.empty((len(frame), len(columns))), tuple(len(column.levels) for column in columns)
    for place, column in enumerate(columns):
        codes[:, place] = column.codes(frame[column.name])
    width = sum(column.width for column in columns)
    return Coded(codes, levels, np.zeros(width), np.ones(width)) if any(levels) else codes


def incomplete(source: Source, selection: Selection) -> Mask:
    """The source's rows that lack a chosen value."""
    return source.frame[[*selection.features, selection.target]].isna().any(axis=1).to_numpy()


def prepare(source: Source, selection: Selection) -> Dataset:
    _check_selection(source.frame, selection)
    complete = ~incomplete(source, selection)
    usable = complete & ~np.isin(source.row_numbers, selection.left_out)
    if complete.any() and not usable.any():
        raise InputError("That would leave out every row.")
    frame = source.frame.loc[usable, [*selection.features, selection.target]]
    if frame.empty:
        emptiest = source.frame[frame.columns].isna().sum().idxmax()
        raise InputError(f"No row has a value in every chosen column; “{emptiest}” lacks the most.")
    varying = [name for name in selection.features if not is_constant(frame[name])]
    columns = tuple(Column.of(frame[name]) for name in varying or selection.features[:1])
    check_size(columns, len(frame))
    X, y = encode(columns, frame), frame[selection.target].to_numpy(float)
    if max(stored(X).max(), -stored(X).min(), np.abs(y).max()) > LARGEST:
        raise InputError(f"The chosen columns hold a value past {LARGEST:g}, which is too large to square.")
    whole = Dataset(
        source, selection, columns, X, y, source.row_numbers[usable], np.zeros(len(y), bool), Scaling.none(0)
    )
    held_out = _held_out(whole, usable[complete])
    return replace(whole, held_out=held_out, scaling=Scaling.learnt(X, y, whole.indicators, np.flatnonzero(~held_out)))


def _held_out(whole: Dataset, kept: Mask) -> Mask:
    """`kept` marks the points among the complete rows, so that leaving one out does not reshuffle the rest."""

    def count(rows: int) -> int:
        return int(whole.selection.held_out * rows + 1e-9) if len(whole.y) >= _FEWEST_TO_SPLIT else 0

    random, size = np.random.RandomState(0), len(whole.y)  # a frozen stream, as links rely on it
    if whole.selection.split == "latest":
        return np.isin(np.arange(size), whole.time_order[::-1][: count(size)])
    if whole.groups is None:
        held_out = (np.argsort(random.permutation(len(kept))) < count(len(kept)))[kept]
        return held_out & ~held_out.all()
    sizes = np.bincount(whole.groups)
    if len(sizes) < 2:
        raise InputError(f"“{whole.selection.group}” has one value only, so it makes no groups.")
    order = random.permutation(len(sizes))[:-1]  # one group at least stays to train on
    return np.isin(whole.groups, order[np.cumsum(sizes[order]) - sizes[order] < count(size)])


def _indicators(columns: tuple[Column, ...]) -> Mask:
    return np.repeat([column.kind == "category" for column in columns], [column.width for column in columns])


def _check_selection(frame: pd.DataFrame, selection: Selection) -> None:
    for name in (*selection.features, selection.target, selection.group):
        if name is not None and name not in frame:
            raise InputError(f"The table has no column “{name}”.")
    if not selection.features:
        raise InputError("Choose at least one feature to predict from.")
    if len({*selection.features, selection.target}) <= len(selection.features):
        raise InputError("A column can be chosen only once: as the target or as a feature.")
    if kind_of(frame[selection.target]) != "number":
        raise InputError(f"The target “{selection.target}” must hold numbers.")


def widest_cause(columns: tuple[Column, ...]) -> str:
    """A sentence to append to a message about too many features."""
    widest = max(columns, key=lambda column: column.width)
    return f" “{widest.name}” alone has {widest.width:,} categories." if widest.width > 1 else ""


def check_size(columns: tuple[Column, ...], rows: int) -> None:
    width, cause = sum(column.width for column in columns), widest_cause(columns)
    if width > MAX_FEATURES:
        raise InputError(f"That makes {width:,} features after encoding; the limit is {MAX_FEATURES:,}.{cause}")
    if width * rows > MAX_VALUES:
        raise InputError(
            f"{rows:,} rows of {width:,} encoded features pass the limit of {MAX_VALUES:,} values. Choose fewer.{cause}"
        )
