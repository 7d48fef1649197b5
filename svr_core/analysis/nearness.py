"""Whether a point has training rows near it. Each input may be within its own range, and the whole still far off."""

from dataclasses import dataclass

import numpy as np
import scipy

from svr_core.analysis.remembering import Remembered
from svr_core.common.arrays import Floats, Indices, Mask, spread_out
from svr_core.common.coded import Matrix
from svr_core.common.watch import Watch
from svr_core.data.dataset import Dataset
from svr_core.data.scaling import Scaling

_MOST_VALUES, _MOST_ROWS = 2_000_000, 100_000  # of the training rows that are searched
_GAPS = 1000  # rows whose distance to the next is measured
_LONELY = 0.99  # the quantile of those distances past which a point is far; never the loneliest row's own
_ALWAYS_NEAR = 0.25  # standard deviations: in dense data, a gap any smaller is only chance
_LONG_TAIL = 100  # the largest value over the smallest
_BLOCK = 500  # rows


@dataclass(frozen=True, eq=False)
class Nearness:
    """Distances are between standardised features, those with a long tail on a log scale."""

    rows: Indices  # the training rows, or a sample
    scaling: Scaling
    tree: "scipy.spatial.KDTree"
    reach: float

    def is_far(self, X: Matrix, watch: Watch | None = None) -> Mask:
        far = np.empty(len(X), bool)
        for start in range(0, len(X), _BLOCK):
            (watch or Watch()).spend(0)
            points = self.scaling.features(X[start : start + _BLOCK])
            far[start : start + _BLOCK] = np.isinf(self.tree.query(points, distance_upper_bound=self.reach)[0])
        return far

    def nearest(self, point: Floats) -> int:
        return int(self.rows[self.tree.query(self.scaling.features(point[None])[0])[1]])

    def room(self, point: Floats, spans: list[slice]) -> list[Floats]:
        """For each span of X, what each row has left of the squared reach once all the other features are counted."""
        squares = (self.tree.data - self.scaling.features(point[None])) ** 2
        left = self.reach**2 - np.einsum("ij->i", squares)
        return [left + np.einsum("ij->i", squares[:, span]) for span in spans]


@Remembered
def nearness(dataset: Dataset, watch: Watch) -> Nearness:
    rows = spread_out(dataset.training, min(_MOST_ROWS, _MOST_VALUES // dataset.X.shape[1]))
    X = dataset.X[rows]
    scaling = dataset.scaling.with_logs(X, dataset.y[rows], _long_tailed(dataset, X), target=False)
    points = scaling.features(X)
    distinct = np.unique(points, axis=0)  # or repeated rows would make every gap 0
    watch.spend(0)
    gaps = scipy.spatial.KDTree(distinct).query(distinct[spread_out(np.arange(len(distinct)), _GAPS)], k=[2])[0]
    lonely = float(np.quantile(gaps, _LONELY, method="lower")) if len(distinct) > 1 else 0.0
    return Nearness(rows, scaling, scipy.spatial.KDTree(points), max(lonely * (1 + 1e-9), _ALWAYS_NEAR))


def _long_tailed(dataset: Dataset, X: Floats) -> tuple[int, ...]:
    """The places of positive features whose few large values would make all the rest look alike."""
    high = X.max(axis=0)
    is_long = dataset.positive[:-1] & (high > _LONG_TAIL * X.min(axis=0)) & (np.median(X, axis=0) < high / 10)
    return tuple(
        k for k in np.flatnonzero(is_long).tolist() if not dataset.is_curve and dataset.column_at(k).kind == "number"
    )
