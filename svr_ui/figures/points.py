"""The points of a fit as traces: marked by role, sized by |β|, with their slack segments."""

import numpy as np

from svr_core import Role
from svr_core.common.arrays import Floats, Indices, Mask
from svr_core.data.dataset import Dataset
from svr_core.experiment.dataset_fit import HELD_OUT_ROLE, ROLE_NAMES, Fitted
from svr_ui.figures.style import LAYERS, POSITION, Trace, restyled, strokes, trace

DRAWN, EXPORTED = 2000, 20_000  # points on screen, and in a downloaded figure
_CROWD = 400  # marks, past which they are drawn finer
_SUPPORT_AS_POINTS = 6  # bounded support vectors shrink by their own number, so that a few stay in sight
_FREE_COUNTS = (20, 120)  # over which the diamonds shrink, or they would hide the curve
_ROLE_LAYERS = {Role.INSIDE: "inside", HELD_OUT_ROLE: "held_out", Role.BOUNDED: "bounded", Role.FREE: "free"}
_WHERE = "<b>Row %{customdata[0]:d}</b>" + POSITION
_MISS = "<br>residual %{customdata[1]:.4g}"
_SLACK, _WEIGHT = "<br>slack %{customdata[2]:.4g}", "<br>β %{customdata[3]:.4g}"


def thinned(
    dataset: Dataset,
    fitted: Fitted | None,
    limit: int = DRAWN,
    visible: Mask | None = None,
    keep: Indices | None = None,
) -> Indices:
    """Which points to draw: all, or a steady random choice plus the free support vectors, extremes and `keep`."""
    size = len(dataset.y)
    candidates = np.arange(size) if visible is None else np.flatnonzero(visible)
    if len(candidates) <= limit:
        return candidates
    # By row number, so that the choice does not flicker as the fit changes or points are deleted.
    lots = dataset.rows[candidates] * 0.6180339887498949
    lots -= np.floor(lots)
    chosen = lots < 0.9 * limit / len(candidates)
    heights = dataset.y[candidates]
    few = limit // 100
    chosen[np.argpartition(heights, few)[:few]] = chosen[np.argpartition(-heights, few)[:few]] = True
    if fitted is not None:
        free = np.flatnonzero(fitted.roles[candidates] == Role.FREE)
        chosen[free[lots[free] * len(free) < limit // 10]] = True
    if keep is not None and len(keep):
        chosen[np.flatnonzero(np.isin(dataset.rows[candidates], keep))[-limit:]] = True
    return candidates[chosen]


def thinning_note(drawn: int, total: int) -> str:
    return f"Drawing {drawn:,} of {total:,} points; the fit uses every training point." if drawn < total else ""


def plain_points(dataset: Dataset, shown: Indices, x: Floats, grab: str | None = None) -> list[Trace]:
    """The data before any fit."""
    points = restyled(trace("point", x[shown], dataset.y[shown], grab=grab), size=6 * marker_scale(len(shown)))
    return [_hoverable(points, dataset.rows[shown, None], _WHERE)]


def slack_traces(fitted: Fitted, shown: Indices, x: Floats, y: Floats) -> list[Trace]:
    traces = []
    for layer, rows in slack_rows(fitted, shown).items():
        segments = trace(layer, strokes(x[rows], x[rows]), strokes(y[rows] - fitted.slacks[rows], y[rows]), canvas=True)
        traces.append(
            segments if not is_crowded(shown) else {**restyled(segments, width=1, dash="solid"), "opacity": 0.45}
        )
    return traces


def slack_rows(fitted: Fitted, shown: Indices) -> dict[str, Indices]:
    slacks = fitted.slacks[shown]
    return {"above": shown[slacks > 0], "below": shown[slacks < 0]} if fitted.model.tube else {}


def role_rows(fitted: Fitted, shown: Indices) -> list[tuple[int, Indices]]:
    roles = _ROLE_LAYERS if fitted.model.tube else (Role.INSIDE, HELD_OUT_ROLE)
    absent = None if fitted.dataset.held_out.any() else HELD_OUT_ROLE
    return [(role, shown[fitted.roles[shown] == role]) for role in roles if role != absent]


def role_traces(
    fitted: Fitted, shown: Indices, x: Floats, y: Floats, *, grab: str | None = None, scale: float = 1.0
) -> list[Trace]:
    """One trace for each role, in the order of `role_rows`."""
    largest = float(np.abs(fitted.beta).max()) or 1.0
    traces = []
    for role, rows in role_rows(fitted, shown):
        layer = _ROLE_LAYERS[role] if fitted.model.tube or role == HELD_OUT_ROLE else "point"
        crowd = min(len(shown), _SUPPORT_AS_POINTS * len(rows)) if role == Role.BOUNDED else len(shown)
        size = LAYERS[layer]["marker"]["size"] * scale * marker_scale(crowd)
        if role == Role.FREE:
            size = (
                max(size, 8)
                * float(np.interp(len(rows), _FREE_COUNTS, (1, 0.55)))
                * (0.65 + 0.45 * np.sqrt(np.abs(fitted.beta[rows]) / largest))
            )
        facts = [fitted.dataset.rows[rows], fitted.residuals[rows], np.abs(fitted.slacks[rows]), fitted.beta[rows]]
        text = _WHERE + _MISS * (y is not fitted.residuals)
        if layer in ("inside", "free", "bounded"):
            text += _SLACK + _WEIGHT * (y is not fitted.beta)
        text += "" if layer == "point" else f"<br>{ROLE_NAMES[role]}"
        traces.append(
            _hoverable(restyled(trace(layer, x[rows], y[rows], grab=grab), size=size), np.column_stack(facts), text)
        )
    return traces


def is_crowded(shown: Indices) -> bool:
    return len(shown) > _CROWD


def marker_scale(count: int) -> float:
    return float(np.interp(np.log(max(count, 1)), np.log([150, 2000]), [1.0, 0.4]))


def _hoverable(points: Trace, facts: np.ndarray, text: str) -> Trace:
    return {**points, "hoverinfo": None, "customdata": facts, "hovertemplate": text + "<extra></extra>"}
