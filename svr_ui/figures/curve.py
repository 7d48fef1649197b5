"""The main picture for one feature: the curve, its tube, the slacks and the points."""

from dataclasses import dataclass

import numpy as np

from svr_core import Role
from svr_core.common.arrays import Floats, Indices
from svr_core.data.dataset import Dataset
from svr_core.experiment.dataset_fit import Fitted, Stop
from svr_core.experiment.kernel_parts import parts_of, repeats_along
from svr_core.kernels import Periodic
from svr_ui.figures.points import is_crowded, plain_points, role_traces, slack_traces
from svr_ui.figures.style import Figure, Range, Trace, axis, band, figure, padded, restyled, trace, unlisted

CURVE_POINTS, MOST_CURVE_POINTS = 500, 2000
_POINTS_A_CYCLE, _FEWEST_POINTS_A_CYCLE = 24, 4
MANY_CYCLES = 20  # past which a thick line would hide the points
_FEW_SUPPORT = 100  # drawn
_LAST_IN_LEGEND = 1001  # past Plotly's default rank
_BAND = 1.96  # standard deviations that hold 95% of a normal distribution


@dataclass(frozen=True)
class Window:
    x: Range
    y: Range

    @classmethod
    def around(cls, dataset: Dataset) -> "Window":
        return cls(padded(dataset.X[:, 0], 0.04), padded(dataset.y, 0.1))

    def grid(self, count: int = CURVE_POINTS) -> Floats:
        return np.linspace(*self.x, count)

    def in_reach(self, y: Floats) -> Floats:
        """y, with values so far off the plot that drawing them would overflow brought nearer."""
        height = self.y[1] - self.y[0]
        return np.clip(y, self.y[0] - 50 * height, self.y[1] + 50 * height)


def framed(traces: list[Trace], dataset: Dataset, window: Window, *, titles: bool = True, column: int = 0) -> Figure:
    feature = dataset.columns[column]
    names = (feature.name, dataset.selection.target) if titles else ("", "")
    return figure(traces, axis(names[0], window.x, feature.kind), axis(names[1], window.y))


def tube_traces(x: Floats, values: Floats, epsilon: float) -> list[Trace]:
    return edged_traces(x, values, (values - epsilon, values + epsilon))


def edged_traces(
    x: Floats, values: Floats, edges: tuple[Floats, Floats] | None, grab: str | None = None
) -> list[Trace]:
    tube = [] if edges is None else [band("tube", x, *edges, grab=grab)]
    return [*tube, trace("curve", x, values)]


def edges_of(fitted: Fitted, values: Floats) -> tuple[Floats, Floats] | None:
    return fitted.tube_edges(values) if fitted.model.tube else None


def curve_traces(
    fitted: Fitted, window: Window, x: Floats, X: Floats, stop: Stop, grab: str | None = None
) -> list[Trace]:
    """The fit at the points X, drawn against x, with its tube or its band."""
    values, deviation = window.in_reach(fitted.predict(X, stop)), fitted.deviation(X, stop)
    traces = edged_traces(x, values, edges_of(fitted, values), grab)
    if deviation is None:
        return traces
    low, high = (window.in_reach(fitted.scaling.shifted(values, side * _BAND * deviation)) for side in (-1, 1))
    return [band("band", x, low, high), *traces]


def curve_grid(fitted: Fitted, window: Window, shown: Indices, count: int) -> Floats:
    """Even steps, and the free support vectors that are drawn, as the curve may have a spike or a corner at each."""
    x = fitted.dataset.X[shown[fitted.roles[shown] == Role.FREE], 0]
    x = x[(x > window.x[0]) & (x < window.x[1])]
    return np.union1d(window.grid(steps_for(fitted, window, count)), x)


def cycles_in(fitted: Fitted, span: Range, place: int = 0) -> float:
    """How often the quickest season along that feature repeats within the span."""
    factors = (factor for part in parts_of(fitted.settings.kernel) for factor in part.factors)
    periods = [each.period for each in factors if isinstance(each, Periodic) and repeats_along(each) == place]
    return (span[1] - span[0]) / min(periods, default=np.inf)


def steps_for(fitted: Fitted, window: Window, fewest: int = CURVE_POINTS, place: int = 0) -> int:
    """Enough to draw every season in view."""
    return int(np.clip(_POINTS_A_CYCLE * cycles_in(fitted, window.x, place), fewest, MOST_CURVE_POINTS))


def aliasing_note(cycles: float, steps: int, remedy: str) -> str:
    is_lost = cycles * _FEWEST_POINTS_A_CYCLE > steps
    return f"The season repeats {cycles:,.0f} times here, too often to draw truly. {remedy}" if is_lost else ""


def fit_traces(
    fitted: Fitted, window: Window, shown: Indices, *, small: bool = False, movable: bool = False, stop: Stop = None
) -> list[Trace]:
    dataset, x = fitted.dataset, curve_grid(fitted, window, shown, CURVE_POINTS // 2 if small else CURVE_POINTS)
    *bands, curve = curve_traces(
        fitted, window, x, x[:, None], stop, "edge" if movable and fitted.settings.nu is None else None
    )
    if cycles_in(fitted, window.x) > MANY_CYCLES:
        curve = restyled(curve, width=1.3)
    slacks = slack_traces(fitted, shown, dataset.X[:, 0], dataset.y)
    points = role_traces(
        fitted, shown, dataset.X[:, 0], dataset.y, grab="move" if movable else None, scale=0.7 if small else 1
    )
    if not is_crowded(shown):
        return [*bands, curve, *slacks, *points]
    # A crowd would hide the curve, and the curve would hide a few support vectors, which are the last roles.
    is_sparse = fitted.model.tube and np.count_nonzero(fitted.beta[shown]) < _FEW_SUPPORT
    under = len(points) - 2 * bool(is_sparse)
    return [*bands, *slacks, *points[:under], curve | {"legendrank": _LAST_IN_LEGEND}, *points[under:]]


def truth_traces(dataset: Dataset, window: Window) -> list[Trace]:
    x = window.grid(CURVE_POINTS // 2)
    truth = dataset.truth(x[:, None])
    return [] if truth is None else [trace("truth", x, window.in_reach(truth))]


def beyond_data(dataset: Dataset, window: Window) -> list[Range]:
    """The stretches of the view, if wide enough to matter, that have no training point on one side."""
    x, (left, right) = dataset.X[dataset.training, 0], window.x
    if len(x) < 2:
        return []
    stretches = [(left, min(float(x.min()), right)), (max(float(x.max()), left), right)]
    return [(start, end) for start, end in stretches if end - start > 0.12 * (right - left)]


def curve_figure(
    dataset: Dataset, fitted: Fitted | None, window: Window, shown: Indices, *, movable: bool = False, stop: Stop = None
) -> Figure:
    traces = truth_traces(dataset, window)
    if fitted is None:
        traces += plain_points(dataset, shown, dataset.X[:, 0], "move" if movable else None)
    else:
        traces += fit_traces(fitted, window, shown, movable=movable, stop=stop)
        low, high = (np.full(2, end) for end in window.y)
        shades = [band("beyond", np.array(stretch), low, high) for stretch in beyond_data(dataset, window)]
        traces = [*shades[:1], *map(unlisted, shades[1:]), *traces]
    return framed(traces, dataset, window)
