"""Steps 5 to 7: how something straight comes to fit a curve."""

from typing import cast

import numpy as np

from svr_core import RBF, Linear, Polynomial, Role
from svr_core.common.arrays import Floats
from svr_core.common.parameters import Parameter
from svr_ui.figures.curve import Window
from svr_ui.figures.style import GREEN, GRID, TUBE, axis, curves, figure, restyled, strokes, trace, unlisted
from svr_ui.learn.basics.computation import (
    average_error,
    direction_count,
    distance_from_straight,
    exact_fit,
    powers,
    seen_from,
)
from svr_ui.learn.basics.drawing import GRID_POINTS, dots, dots_by_role, fitted_tube, label, picture
from svr_ui.learn.basics.step import Scene, Step, as_shown, reading
from svr_ui.live.frame import Plot, Stat


def _noise(seed: int, size: int, reach: float) -> Floats:
    return np.random.RandomState(seed).uniform(-reach, reach, size)


BOWL_X = np.linspace(-1.5, 1.5, 17)
BOWL_Y = 0.7 * BOWL_X**2 + 0.45 * BOWL_X - 0.7 + _noise(1, len(BOWL_X), 0.09)
_FLOOR, _EDGE, _TILT = -1.45, 1.6, 16  # the floor's height, how far it reaches in x, and how far down we look

WIGGLE_X = np.linspace(-1, 1, 25)
WIGGLE_Y = 0.8 * np.cos(5 * np.arccos(0.97 * WIGGLE_X)) + 0.6 * WIGGLE_X**2 + _noise(3, len(WIGGLE_X), 0.13)
_WIGGLE_C, _WIGGLE_EPSILON, _MANY_INPUTS = 1000.0, 0.2, 100
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸"

HILLS_X = np.linspace(-2.8, 2.8, 29)
HILLS_Y = np.sin(1.7 * HILLS_X) + _noise(2, len(HILLS_X), 0.2)
_BUMP_FILL = {"fill": "toself", "fillcolor": "rgba(0,158,115,0.1)"}


def _lift(turn: float) -> Scene:
    model = exact_fit(np.column_stack([BOWL_X, BOWL_X**2]), BOWL_Y, Linear(), 10.0, 0.05)
    on_x, on_square = cast(Floats, model.w)

    def seen(x: Floats, square: Floats, y: Floats | float) -> tuple[Floats, Floats]:
        return seen_from(turn, _TILT, x, square - _EDGE**2 / 2, np.broadcast_to(y, x.shape))

    def sheet(x: Floats, square: Floats) -> tuple[Floats, Floats]:
        return seen(x, square, model.intercept + on_x * x + on_square * square)

    x = np.linspace(-_EDGE, _EDGE, 60)
    corners = _EDGE * np.array([-1, 1, 1, -1, -1]), _EDGE**2 * np.array([0, 0, 1, 1, 0])
    across, deep = np.linspace(-_EDGE, _EDGE, 7), np.linspace(0, _EDGE**2, 6)
    mesh = (
        np.append(strokes(across, across), strokes(-_EDGE, np.full(len(deep), _EDGE))),
        np.append(strokes(0, np.full(len(across), _EDGE**2)), strokes(deep, deep)),
    )
    lifted, feet = seen(BOWL_X, BOWL_X**2, BOWL_Y), seen(BOWL_X, BOWL_X**2, _FLOOR)
    post = seen(np.full(2, -_EDGE), np.zeros(2), np.array([_FLOOR, 1.2]))
    traces = [
        unlisted(restyled(trace("guide", *seen(*mesh, _FLOOR)), color=GRID, dash="solid")),
        unlisted(restyled(trace("guide", *seen(x, x**2, _FLOOR)), dash="solid")),
        unlisted(restyled(trace("guide", *post), dash="solid")),
        unlisted(trace("guide", strokes(feet[0], lifted[0]), strokes(feet[1], lifted[1]))),
        trace("tube", *sheet(*corners), name="Flat sheet"),
        unlisted(restyled(trace("guide", *sheet(*mesh)), color=TUBE, dash="solid")),
        trace("curve", *sheet(x, x**2), name="Prediction"),
        dots(*lifted),
    ]
    places = seen(
        np.array([0, _EDGE + 0.3, -_EDGE]), np.array([-0.4, _EDGE**2 / 2, 0]), np.array([_FLOOR, _FLOOR, 1.4])
    )
    names = [label(name, left, up, anchor="center") for name, left, up in zip(("x", "x²", "y"), *places, strict=True)]
    hidden = {"visible": False}
    space = figure(
        traces,
        axis("", (-2.2, 2.2)) | hidden,
        axis("", (-2.15, 2.45)) | hidden | {"scaleanchor": "x"},
        annotations=names,
    )
    space["layout"]["margin"] = dict.fromkeys("lrtb", 0)
    curve = trace("curve", x, model.predict(np.column_stack([x, x**2])), name="Prediction")
    flat = picture([curve, dots(BOWL_X, BOWL_Y)], Window((-1.7, 1.7), (-1.3, 2.0)))
    bend = distance_from_straight(*lifted)
    return Scene(
        [Plot("flat", flat, "minor", "As measured"), Plot("figure", space, "major", "Lifted")],
        [reading("Distance from a straight line", bend)],
        as_shown(bend) < 0.08,
    )


def _trick(value: float) -> Scene:
    degree, window = int(value), Window((-1.06, 1.06), (-1.4, 1.8))
    model = exact_fit(WIGGLE_X, WIGGLE_Y, Polynomial(degree, 1.0, 1.0), _WIGGLE_C, _WIGGLE_EPSILON)
    long_way = exact_fit(powers(WIGGLE_X, degree), WIGGLE_Y, Linear(), _WIGGLE_C, _WIGGLE_EPSILON)
    x, outside = window.grid(GRID_POINTS), model.roles == Role.BOUNDED
    sleeve, curve = fitted_tube(model, window)
    lifting = trace("rival", x, long_way.predict(powers(x, degree)), name="By lifting")
    traces = [
        unlisted(sleeve),
        restyled(lifting, color="rgba(204,121,167,0.5)", dash="solid", width=9),
        {**curve, "name": "By the kernel"},
        dots(WIGGLE_X[~outside], WIGGLE_Y[~outside], "inside", "In the tube"),
        dots(WIGGLE_X[outside], WIGGLE_Y[outside], "bounded", "Outside"),
    ]
    stats = [
        Stat("Dots outside", f"{outside.sum()} of {len(outside)}"),
        Stat(f"Lifting {_MANY_INPUTS} inputs takes", f"{direction_count(_MANY_INPUTS, degree):,} directions"),
    ]
    one_lower = exact_fit(WIGGLE_X, WIGGLE_Y, Polynomial(max(degree - 1, 1), 1.0, 1.0), _WIGGLE_C, _WIGGLE_EPSILON)
    return Scene(
        [Plot("figure", picture(traces, window), title=f"The kernel of x and x′ is (1 + x·x′){_RAISED[degree]}")],
        stats,
        not outside.any() and Role.BOUNDED in one_lower.roles,
    )


def _similarity(gamma: float) -> Scene:
    model, window = exact_fit(HILLS_X, HILLS_Y, RBF(gamma), 1.0, 0.25), Window((-3.1, 3.1), (-1.6, 1.6))
    x, level = window.grid(GRID_POINTS), model.intercept
    bumps = level + model.beta[model.support, None] * model.kernel(model.X[model.support], x)
    # Each starts and ends on the level, so that its fill stops there.
    outline = np.pad(x, 1, "edge"), np.pad(bumps, ((0, 0), (1, 1)), constant_values=level)
    filled = restyled(curves("bump", *outline, name="Bump"), color=GREEN) | _BUMP_FILL
    sleeve, curve = fitted_tube(model, window)
    traces = [
        filled,
        unlisted(sleeve),
        {**curve, "name": "The bumps, added up"},
        *dots_by_role(model),
    ]
    alike = unlisted(trace("support", x, model.kernel(np.zeros(1), x)[0], name="Similarity"))
    strip = figure([alike], axis("", window.x) | {"nticks": 6}, axis("similarity", (-0.08, 1.12)) | {"dtick": 1})
    error, count = average_error(HILLS_Y, model.predict(HILLS_X)), len(model.support)
    return Scene(
        [
            Plot("figure", picture(traces, window), "major"),
            Plot("strip", strip, "minor", "The kernel: how like x = 0 each input is"),
        ],
        [Stat("Support vectors", str(count)), reading("Average error", error, "loss")],
        count < 10 and as_shown(error) < 0.25,
    )


LIFT = Step(
    "lift",
    "Lift",
    "A curve is flat in more dimensions",
    "No straight line fits these dots. So lift them into a third direction, by giving each its x² as well as its x. "
    "There a flat sheet fits them, and back in the first picture that sheet becomes a curve.",
    Parameter("turn", "Angle of view", 0, 120, 20, "", whole=True),
    "Turn until you see the sheet edge on, and the dots line up to within 0.08.",
    _lift,
)
TRICK = Step(
    "trick",
    "Kernel trick",
    "The kernel trick",
    "Lifting further, to x³, x⁴ and on, allows more bends, but with many inputs it takes billions of directions. "
    "Luckily SVR needs only one number for each pair of dots, and a short formula, the kernel, gives it with no "
    "lifting at all. Both ways draw the very same curve.",
    Parameter("power", "Highest power of x", 1, 8, 2, "", whole=True),
    "Find the lowest power that gets every dot into the tube.",
    _trick,
)
SIMILARITY = Step(
    "similarity",
    "Similarity",
    "A kernel says what is alike",
    "The most used kernel scores two inputs 1 if they are equal, and fades to 0 as they move apart: the higher γ "
    "(gamma), the faster. Each support vector pushes a bump of that shape up or down from a flat level. "
    "The curve is just those bumps added up.",
    Parameter("gamma", "γ", 0.1, 50, 7, "", log=True),
    "Get under 10 support vectors, with the average error below 0.25.",
    _similarity,
)
