"""The main picture of the current fit, whichever kind suits the data."""

from dataclasses import dataclass

import numpy as np

from svr_core.data.dataset import Dataset
from svr_core.experiment.dataset_fit import Fitted, Stop
from svr_core.experiment.experiment import Data
from svr_ui.figures import features
from svr_ui.figures.curve import MOST_CURVE_POINTS, Window, aliasing_note, curve_figure, cycles_in, fit_traces, framed
from svr_ui.figures.points import DRAWN, thinned, thinning_note
from svr_ui.figures.style import Figure, padded

SMALL_DRAWN = 500


@dataclass(frozen=True)
class Picture:
    figure: Figure
    shown: np.ndarray
    footnote: str


def kinds_of_picture(dataset: Dataset) -> dict[str, str]:
    """The first is the default."""
    if dataset.is_curve:
        return {"curve": "Curve"}
    plane = {"surface": "Surface", "contour": "Contours"} if features.is_plane(dataset) else {}
    sliced = {"slice": "Slice"} if sliceable(dataset) else {}
    return {**plane, "agreement": "Actual vs predicted", "residuals": "Residuals", **sliced}


def sliceable(dataset: Dataset) -> dict[str, str]:
    """By position, so that no column's name goes into a link."""
    return {str(place): column.name for place, column in enumerate(dataset.columns) if column.kind != "category"}


def home_window(data: Data) -> Window:
    """The view that shows all the data, before and after its edits."""
    blank, edited = data.edits.blank, data.edited
    base = Window.around(data.original) if blank is None else Window(blank[:2], blank[2:])

    def holding(span: tuple[float, float], values: np.ndarray) -> tuple[float, float]:
        inside = len(values) == 0 or (span[0] <= values.min() and values.max() <= span[1])
        return span if inside else padded([*span, values.min(), values.max()], 0.02)

    return Window(holding(base.x, edited.X[:, 0]), holding(base.y, edited.y)) if data.edits else base


def curve_picture(
    data: Data, fitted: Fitted | None, window: Window, *, movable: bool = False, limit: int = DRAWN, stop: Stop = None
) -> Picture:
    dataset = data.edited
    x = dataset.X[:, 0]
    visible = int(np.count_nonzero((x >= window.x[0]) & (x <= window.x[1])))
    shown = thinned(dataset, fitted, limit, window.x, np.fromiter(data.edits.placed, np.intp))
    figure = curve_figure(dataset, fitted, window, shown, movable=movable, stop=stop)
    aliasing = aliasing_note(cycles_in(fitted, window.x), MOST_CURVE_POINTS, "Zoom in.") if fitted else ""
    return Picture(figure, shown, f"{thinning_note(len(shown), visible)} {aliasing}".strip())


def feature_picture(fitted: Fitted, kind: str, column: int = 0, *, limit: int = DRAWN, stop: Stop = None) -> Picture:
    shown = thinned(fitted.dataset, fitted, limit // 2 if kind == "surface" else limit)
    note = thinning_note(len(shown), len(fitted.dataset.y))
    match kind:
        case "surface":
            figure = features.surface_figure(fitted, shown, stop)
        case "contour":
            figure = features.contour_figure(fitted, shown, stop)
        case "residuals":
            figure = features.residual_figure(fitted, shown)
        case "slice":
            figure = features.slice_figure(fitted, shown, column, stop)
            note = (
                "The other features are held at their median or commonest value. The points lie "
                "off this slice, so only a rug shows them."
            )
        case _:
            figure = features.agreement_figure(fitted, shown)
    places = {"surface": (0, 1), "contour": (0, 1), "slice": (fitted.dataset.spans[column].start,)}.get(kind, ())
    cycles = max((cycles_in(fitted, padded(fitted.dataset.X[:, k], 0), k) for k in places), default=0)
    steps = MOST_CURVE_POINTS if kind == "slice" else features.MOST_MESH_STEPS
    return Picture(figure, shown, f"{note} {aliasing_note(cycles, steps, '“Residuals” is exact.')}".strip())


def overview(data: Data, fitted: Fitted | None, *, limit: int = DRAWN, stop: Stop = None) -> Picture:
    """All the data in one flat picture."""
    if fitted is None or data.original.is_curve:
        return curve_picture(data, fitted, home_window(data), limit=limit, stop=stop)
    return feature_picture(fitted, "agreement", limit=limit)


def plain_picture(fitted: Fitted, window: Window | None, *, small: bool = False, stop: Stop = None) -> Picture:
    """For pages that show a fit among other things: the curve, or else actual against predicted."""
    dataset = fitted.dataset
    shown = thinned(dataset, fitted, SMALL_DRAWN if small else DRAWN)
    if window is None:
        figure = features.agreement_figure(fitted, shown, small=small)
    else:
        figure = framed(fit_traces(fitted, window, shown, small=small, stop=stop), dataset, window, titles=not small)
    if small:  # several at once, so spare Plotly all but the axes
        for trace in figure["data"]:
            trace["meta"]["canvas"] = True
    return Picture(figure, shown, thinning_note(len(shown), len(dataset.y)))


def window_of(data: Data) -> Window | None:
    return home_window(data) if data.original.is_curve else None
