"""The points of a fit as traces: marked by role, sized by |β|, with their slack segments."""

from weakref import WeakKeyDictionary

import numpy as np

from svr_core import Role
from svr_core.common.arrays import GOLDEN, Floats, Indices
from svr_core.data.dataset import Dataset
from svr_core.experiment.dataset_fit import BETA_NAMES, HELD_OUT_ROLE, Fitted
from svr_ui.figures.style import LAYERS, POSITION, Range, Trace, restyled, strokes, trace
from svr_ui.text import for_plotly

DRAWN, EXPORTED = 2000, 20_000  # points on screen, and in a downloaded figure
_CROWD = 400  # marks, past which they are drawn finer
_SUPPORT_AS_POINTS = 6  # bounded support vectors shrink by their own number, so that a few stay in sight
_FREE_COUNTS = (20, 120)  # over which the diamonds shrink, or they would hide the curve
_ROLE_LAYERS = {Role.INSIDE: "inside", HELD_OUT_ROLE: "held_out", Role.BOUNDED: "bounded", Role.FREE: "free"}
_WHERE = "<b>Row %{customdata[0]:d}</b>" + POSITION
_MISS = "<br>residual %{customdata[1]:.4g}"
_SLACK, _WEIGHT = "<br>slack %{customdata[2]:.4g}", "<br>β %{customdata[3]:.4g}"
# A drag repeats the last choices: a plot's, and its close-up's.
_last_choices: WeakKeyDictionary[Dataset, dict[object, tuple[Indices, bool]]] = WeakKeyDictionary()


def thinned(
    dataset: Dataset,
    fitted: Fitted | None,
    limit: int = DRAWN,
    span: Range | None = None,
    keep: Indices | None = None,
) -> Indices:
    """Which points to draw: all, or a steady random choice plus the free support vectors, extremes and `keep`.

    With a `span`, only those whose first feature lies in it.
    """
    known = _last_choices.get(dataset, {})
    if (choice := known.get(asked := (limit, span))) is None:
        candidates = _within(dataset, span, np.arange(len(dataset.y)))
        is_all = len(candidates) <= limit
        choice = candidates if is_all else _steady_choice(dataset, candidates, limit), is_all
    _last_choices[dataset] = dict([*(each for each in known.items() if each[0] != asked), (asked, choice)][-2:])
    chosen, is_all = choice
    if is_all:
        return chosen
    is_drawn = np.zeros(len(dataset.y), bool)
    is_drawn[chosen] = True
    if fitted is not None:
        free = _within(dataset, span, np.flatnonzero(fitted.roles == Role.FREE))
        is_drawn[free[_lots(dataset, free) * len(free) < limit // 10]] = True
    if keep is not None and len(keep):
        is_drawn[_within(dataset, span, np.flatnonzero(np.isin(dataset.rows, keep)))[-limit:]] = True
    return np.flatnonzero(is_drawn)


def _within(dataset: Dataset, span: Range | None, points: Indices) -> Indices:
    if span is None:
        return points
    x = dataset.X[points, 0]
    return points[(x >= span[0]) & (x <= span[1])]


def _steady_choice(dataset: Dataset, candidates: Indices, limit: int) -> Indices:
    chosen = _lots(dataset, candidates) < 0.9 * limit / len(candidates)
    heights, few = dataset.y[candidates], limit // 100
    chosen[np.argpartition(heights, few)[:few]] = chosen[np.argpartition(-heights, few)[:few]] = True
    return candidates[chosen]


def _lots(dataset: Dataset, points: Indices) -> Floats:
    """From 0 to 1, by row number, so that the choice does not flicker as the fit changes or points are deleted."""
    lots = dataset.rows[points] * GOLDEN
    return lots - np.floor(lots)


def thinning_note(drawn: int, total: int) -> str:
    return f"Drawing {drawn:,} of {total:,} points; the fit uses every training point." if drawn < total else ""


def plain_points(dataset: Dataset, shown: Indices, x: Floats, grab: str | None = None) -> list[Trace]:
    """The data before any fit."""
    points = restyled(trace("point", x[shown], dataset.y[shown], grab=grab), size=6 * marker_scale(len(shown)))
    return [_hoverable(points, dataset.rows[shown, None], _WHERE)]


def slack_traces(fitted: Fitted, shown: Indices, x: Floats, y: Floats) -> list[Trace]:
    traces = []
    for layer, rows in slack_rows(fitted, shown).items():
        across, up = x[rows], y[rows]
        segments = trace(layer, strokes(across, across), strokes(up - fitted.slacks[rows], up), canvas=True)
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
        points, name = restyled(trace(layer, x[rows], y[rows], grab=grab), size=size), fitted.role_names[role]
        if layer != "point" and name in BETA_NAMES.values():
            points["name"] = for_plotly(name)
        elif layer != "point":
            text += f"<br>{name}"
        traces.append(_hoverable(points, np.column_stack(facts), text))
    return traces


def is_crowded(shown: Indices) -> bool:
    return len(shown) > _CROWD


def marker_scale(count: int) -> float:
    return float(np.interp(np.log(max(count, 1)), np.log([150, 2000]), [1.0, 0.4]))


def _hoverable(points: Trace, facts: np.ndarray, text: str) -> Trace:
    return {**points, "hoverinfo": None, "customdata": facts, "hovertemplate": text + "<extra></extra>"}
