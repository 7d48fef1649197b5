"""Understanding 5: the nature of regression, and the other four as views of one number."""

import numpy as np

from svr_core import RBF, Linear
from svr_core.common.parameters import Parameter
from svr_core.experiment.settings import Settings
from svr_ui.figures.curve import Window, framed, tube_traces
from svr_ui.figures.style import PINK, axis, band, curves, figure, padded, restyled, strokes, trace, unlisted
from svr_ui.learn import examples
from svr_ui.learn.capacity.computation import capacity
from svr_ui.learn.flatness.computation import perpendicular_width
from svr_ui.learn.flatness.view import on_equal_axes, width_trace
from svr_ui.learn.lesson import Lesson, penalty
from svr_ui.learn.nature.computation import disturbance, equally_good
from svr_ui.learn.regularisation.computation import trade
from svr_ui.learn.regularisation.view import trade_figure
from svr_ui.live.controls import Control
from svr_ui.live.frame import Frame, Job, Plot, Stat
from svr_ui.text import number

_COUNT = 9
_CHOICE = Parameter(
    "candidate",
    "Curve tested",
    1,
    _COUNT,
    7,
    "Which of the equally good curves to test. Number 1 is SVR's.",
    whole=True,
)
_SHAKE = Parameter("shake", "Shake of x", 0.0, 0.4, 0.15, "How far each input x may be off, left or right.")
_C = penalty(0.005, 5, 0.03)
_SETUPS = {
    "lines": (examples.line(9, 0.2, seed=6), Linear(), 0.8),
    "curves": (examples.wave(9, 0.1, seed=2, bounded=True), RBF(3.0), 0.25),
}
_LINE, _LINE_SETTINGS = examples.line(20, 0.55, slope=0.9, seed=2), Settings(Linear(), epsilon=0.4)


class Nature(Lesson):
    key = "lesson5"
    parts = {"lines": "Lines", "curves": "Curves", "together": "Four views, one number"}
    prompts = {
        "lines": "Shake the inputs x, and see which line's predictions move least.",
        "curves": "Shake the inputs x, and see which curve has the best guarantee.",
        "together": "C is the price of missing the tube. Move it, and watch ‖w‖ in all four views.",
    }

    def lines_controls(self) -> list[Control]:
        return [self.sweep(_SHAKE, 3), self.sweep(_CHOICE)]

    def lines_frame(self, job: Job) -> Frame:
        part = self.option("part", self.parts)
        dataset, kernel, epsilon = _SETUPS[part]
        x, y, shake, k = dataset.X[:, 0], dataset.y, self.number(_SHAKE), int(self.number(_CHOICE)) - 1
        candidates = self.kept("candidates", part, lambda: equally_good(x, y, kernel, epsilon, _COUNT, job.stop))
        window = Window((-2.3, 2.3), (-2.6, 2.6))
        grid, chosen, nudged = window.grid(160), candidates[k], np.linspace(-shake, shake, 9)[:, None]
        swing = chosen((grid + nudged).ravel()).reshape(9, -1)
        traces = [
            restyled(
                curves(
                    "guide", grid, np.array([candidate(grid) for candidate in candidates]), name="Equally good curves"
                ),
                dash="solid",
                width=0.7,
            ),
            {
                **band("beyond", grid, swing.min(axis=0), swing.max(axis=0), name="Its predictions, shaken"),
                "fillcolor": "rgba(204,121,167,0.25)",
            },
            trace("rival", grid, chosen(grid), name="The curve tested"),
            trace("curve", grid, candidates[0](grid), name="SVR's curve"),
            restyled(
                trace(
                    "guide", strokes(x, x), strokes(y - epsilon, y + epsilon), name="±ε around each point", canvas=True
                ),
                dash="solid",
                width=2.5,
            ),
            unlisted(trace("point", x, y)),
        ]
        norms, size = np.array([candidate.norm for candidate in candidates]), disturbance(kernel, shake)
        movements, reach = (
            np.array([candidate.worst_movement(grid, shake) for candidate in candidates]),
            np.array([0, 1.08 * norms.max()]),
        )
        scatter = [
            trace("guide", reach, size * reach, name="The guarantee"),
            unlisted(trace("point", norms, movements)),
            unlisted(restyled(trace("now", norms[[k]], movements[[k]]), color=PINK)),
            unlisted(trace("now", norms[:1], movements[:1])),
        ]
        bound = figure(
            scatter,
            axis("‖w‖", tuple(reach)),
            axis("worst movement", padded([0, disturbance(kernel, _SHAKE.high) * reach[1]])),
        )
        formula = [
            Stat("worst movement", number(movements[k])),
            Stat("=" if part == "lines" else "≤", ""),
            Stat("shake of φ(x), ρ", number(size), "The shake of x, as the kernel measures distance."),
            Stat("×", ""),
            Stat("‖w‖", number(norms[k]), concept="norm"),
        ]
        notes = {
            "lines": (
                "All these lines keep every point within ε. New inputs are never exact, and the one with "
                "the smallest ‖w‖ moves least when they shake."
            ),
            "curves": (
                "For curves ρ‖w‖ is a guarantee, not the movement itself: the smallest ‖w‖ has the best one, "
                "though another curve may move less under a given shake."
            ),
        }
        stats = [Stat("SVR's ‖w‖", number(norms[0])), Stat("SVR's worst movement", number(movements[0]))]
        return Frame(
            [Plot("curves", framed(traces, dataset, window), "major"), Plot("bound", bound, "minor")],
            stats,
            formula,
            notes[part],
        )

    curves_controls, curves_frame = lines_controls, lines_frame

    def together_controls(self) -> list[Control]:
        return [self.sweep(_C)]

    def together_frame(self, job: Job) -> Frame:
        path = self.kept(
            "trade", None, lambda: trade(_LINE, _LINE_SETTINGS, np.geomspace(_C.low, _C.high, 30), job.stop)
        )
        fitted = self.fit(_LINE, _LINE_SETTINGS.changed("C", self.number(_C)), job)
        model, ends = fitted.svr, np.array([-20.0, 20.0])
        norm, points = model.norm_squared**0.5, unlisted(trace("point", model.X[:, 0], model.y))
        slope, window = (
            float(np.diff(fitted.predict(np.array([[0.0], [1.0]])))[0]),
            Window((-2.3, 2.3), padded([-2.8, 2.8])),
        )
        fan = [
            band(
                "beyond",
                np.array([-3.0, 0, 3]),
                *(model.intercept + side * norm * np.array([3, 0, 3]) for side in (-1, 1)),
                name="Every line with so small a ‖w‖",
            )
        ]
        line = tube_traces(ends, fitted.predict(ends[:, None]), model.epsilon)
        # With the classifier's weight on y held at 1, its margins are f ± 1, and their width depends on ‖w‖ alone.
        middle, shift = fitted.predict(ends[:, None]), model.epsilon + 1
        copies = [
            band("beyond", ends, middle - 1, middle + 1, name="Margin"),
            trace("boundary", ends, middle),
            width_trace(slope, model.intercept, 1.0),
            trace("upper", model.X[:, 0], model.y + shift),
            trace("lower", model.X[:, 0], model.y - shift),
        ]
        tall = Window(window.x, padded([model.y.min() - shift, model.y.max() + shift]))
        views = {
            "1 Penalty": (trade_figure(path, model.norm_squared, model.total_slack), f"½‖w‖² = {number(norm**2 / 2)}"),
            "2 Capacity": (
                framed([*fan, line[1], points], _LINE, window, titles=False),
                f"at most {number(capacity(model.kernel, model.X[:], norm))}",
            ),
            "3 Flatness": (
                on_equal_axes([*line, width_trace(slope, model.intercept, model.epsilon), points], _LINE),
                f"width {number(perpendicular_width(slope, model.epsilon))}",
            ),
            "4 Margin": (
                on_equal_axes(copies, _LINE, tall),
                f"2 / √(1 + ‖w‖²) = {number(perpendicular_width(slope, 1.0))}",
            ),
        }
        plots = [
            Plot(f"view-{title[0]}", drawn, "quarter", title, caption) for title, (drawn, caption) in views.items()
        ]
        note = (
            "Penalty, capacity, slope and margin are four views of one number. That the fifth understanding unites "
            "them in this way is our reading of the paper's abstract."
        )
        return Frame(plots, formula=[Stat("‖w‖", number(norm), concept="norm")], note=note)
