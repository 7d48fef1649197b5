"""Cross-validated scores as pictures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svr_core.analysis.scores import Score
from svr_core.common.arrays import Floats
from svr_core.common.parameters import Parameter
from svr_ui.figures.style import RED, Figure, Trace, axis, band, curves, figure, padded, restyled, trace, unlisted
from svr_ui.text import number


@dataclass(frozen=True)
class Scale:
    """One parameter's values along an axis, evenly spaced whatever they are."""

    parameter: Parameter
    values: Sequence[float]
    title: str
    unit: float = 1.0  # from the stored value to the one shown

    def axis(self, most_ticks: int = 10) -> dict[str, object]:
        places = list(range(len(self.values)))[:: -(-len(self.values) // most_ticks)]
        ticks = {"tickvals": places, "ticktext": [number(self.values[k] * self.unit, 2) for k in places]}
        return {
            **axis(self.title, (-0.5, len(self.values) - 0.5)),
            **ticks,
            "showgrid": False,
            "automargin": True,
        }

    def nearest(self, place: float) -> float:
        return self.values[min(max(round(place), 0), len(self.values) - 1)]

    def place(self, value: float) -> float:
        """NaN if it is off the axis."""
        return float(np.interp(value, self.values, range(len(self.values)), left=np.nan, right=np.nan))


def heat_figure(across: Scale, up: Scale, cells: Sequence[Score | None], chosen: tuple[float, float]) -> Figure:
    """`cells` run row after row."""
    errors = np.reshape([np.nan if score is None else score.error for score in cells], (len(up.values), -1))
    scored = np.where(np.isfinite(errors), errors, np.nan)
    heat: Trace = {
        "type": "heatmap",
        "z": scored,
        "x0": 0,
        "y0": 0,
        "xgap": 1,
        "ygap": 1,
        "colorscale": "Cividis",
        "reversescale": True,
        "colorbar": {"title": {"text": "cross-validated RMSE", "side": "right"}, "thickness": 12, "outlinewidth": 0},
        "text": [[number(error, 4) for error in row] for row in scored],
        "hovertemplate": "RMSE %{text}<extra></extra>",
        "hoverongaps": False,
    }
    traces = [heat]
    if np.isfinite(scored).any():
        best = float(np.nanmin(scored))
        # Poor cells share one colour, which keeps the shades for the cells that are in the running.
        heat.update(zmin=best, zmax=max(min(float(np.nanpercentile(scored, 75)), 3 * best), best * 1.01 + 1e-300))
        row, column = np.unravel_index(np.nanargmin(scored), scored.shape)
        traces.append(trace("best", [column], [row], name="Best cell"))
    if (failed := np.argwhere(np.isinf(errors))).size:
        traces.append(trace("failed", failed[:, 1], failed[:, 0]))
    x, y = across.place(chosen[0]), up.place(chosen[1])
    name = "Previewed: off this map" if np.isnan(x + y) else "Previewed"
    traces.append(restyled(trace("handle", [x], [y], name=name), size=26, color=RED))
    return figure(traces, across.axis(), up.axis())


def _along(scale: Scale, traces: list[Trace], title: str, span: tuple[float, float], chosen: float) -> Figure:
    marker = unlisted(trace("guide", [scale.place(chosen)] * 2, span))
    return figure([*traces, marker], scale.axis(6), axis(title, span))


def error_figure(scale: Scale, scores: Sequence[Score | None], chosen: float) -> Figure:
    done = [(place, score) for place, score in enumerate(scores) if score is not None and score.error < np.inf]
    x = np.array([place for place, _ in done], float)
    error, spread, training = (
        np.array(v)
        for v in (
            [s.error for _, s in done],
            [s.standard_error for _, s in done],
            [s.training_rmse.mean() for _, s in done],
        )
    )
    span = padded([0, *np.minimum(error + spread, 5 * error.min(initial=np.inf)), *training])
    traces = [
        band("beyond", x, error - spread, error + spread, name="± 1 standard error"),
        trace("training", x, training),
        trace("validation", x, error, name="Validation error"),
    ]
    if failed := [place for place, score in enumerate(scores) if score is not None and score.error == np.inf]:
        traces.append(trace("failed", failed, np.zeros(len(failed))))
    return _along(scale, traces, "RMSE", span, chosen)


def support_figure(scale: Scale, counts: Sequence[int], total: int, chosen: float) -> Figure:
    return _along(
        scale, [unlisted(trace("support", range(len(counts)), counts))], "support vectors", padded([0, total]), chosen
    )


def beta_path_figure(scale: Scale, shares: Floats, chosen: float) -> Figure:
    """`shares` has a row for each point: its β / C along the axis."""
    paths = restyled(curves("support", np.arange(shares.shape[1], dtype=float), shares), width=1) | {"opacity": 0.6}
    return _along(scale, [unlisted(paths)], "β / C", (-1.1, 1.1), chosen)
