"""The Solver page: SMO step by step, and the equations with their numbers."""

from dataclasses import replace

import numpy as np

from svr_core import RBF, Model
from svr_core.common.parameters import Parameter
from svr_core.experiment.settings import Settings
from svr_ui.figures.curve import Window
from svr_ui.figures.style import RED, Figure, axis, band, figure, padded, restyled, trace, unlisted
from svr_ui.learn import examples
from svr_ui.learn.lesson import Lesson, fit_figure, penalty, tube
from svr_ui.learn.solver.computation import TOLERANCE, Move, Step, free_intercepts, record
from svr_ui.live.controls import Control, button
from svr_ui.live.frame import Frame, Job, Plot, Stat
from svr_ui.text import adding_up, number
from svr_ui.views.readouts import objective

_C, _EPSILON = penalty(0.1, 30, 1.0), tube(0.0, 0.6, 0.15)
_WAVE = examples.wave(12, 0.25, seed=7)
_SECONDS_A_STEP = 0.7


class SolverView(Lesson):
    key = "solver"
    parts = {"steps": "SMO, step by step", "equations": "From primal to f(x)"}
    most_points = 25

    @property
    def _settings(self) -> Settings:
        return Settings(RBF(1.0), C=self.number(_C), epsilon=self.number(_EPSILON))

    @property
    def _steps(self) -> list[Step]:
        dataset = self.data(_WAVE)
        return self.kept("steps", (dataset, self._settings), lambda: record(dataset, self._settings))

    @property
    def _counter(self) -> Parameter:
        return Parameter(
            "step", "Step", 0, max(len(self._steps) - 1, 1), 0, "How many pairs SMO has moved.", whole=True
        )

    @property
    def _position(self) -> int:
        return min(int(self.number(replace(self._counter, high=1e6))), len(self._steps) - 1)

    def steps_controls(self) -> list[Control]:
        now, last, go = self._position, len(self._steps) - 1, self.setter("step")
        return [
            replace(self.sweep(self._counter, min(_SECONDS_A_STEP * max(last, 1), 40)), value=now),
            button("back", "Back", lambda: go(max(now - 1, 0)), enabled=now > 0),
            button("forward", "Take a step", lambda: go(min(now + 1, last)), enabled=now < last, primary=True),
            *self.equations_controls(),
        ]

    def steps_frame(self, job: Job) -> Frame:
        steps, now = self._steps, self._position
        step, dataset = steps[now], steps[now].fitted.dataset
        model, x, y = step.fitted.svr, step.fitted.svr.X[:, 0], step.fitted.svr.y
        marks = [
            restyled(
                trace("inside", x[step.unhappy], y[step.unhappy], name="Breaks its KKT condition"), size=16, color=RED
            )
        ]
        if step.move is not None:
            for layer, row, name in (
                ("upper", step.move.rising, "i: its β rises"),
                ("lower", step.move.falling, "j: its β falls"),
            ):
                marks.append(
                    restyled(
                        trace(layer, x[[row]], y[[row]], name=name),
                        symbol=f"triangle-{'up' if layer == 'upper' else 'down'}-open",
                        size=30,
                    )
                )
        primal, dual = (np.array([getattr(each.fitted.svr, side) for each in steps]) for side in ("primal", "dual"))
        so_far = range(now + 1)
        closing = [
            trace("training", so_far, primal[so_far], name="Primal"),
            trace("norm", so_far, dual[so_far], name="Dual"),
            unlisted(restyled(trace("now", [now, now], [primal[now], dual[now]]), size=7)),
        ]
        plots = [
            Plot("fit", fit_figure(step.fitted, Window.around(dataset), over=marks, roles=True), "major"),
            Plot("box", _box_figure(model, step.move), "minor"),
            Plot(
                "closing",
                figure(closing, axis("step", padded([0, len(steps) - 1])), axis("objective", padded([0, *primal]))),
                "minor",
            ),
        ]
        votes = free_intercepts(model)
        stats = [
            Stat(
                "KKT conditions met",
                f"{len(y) - step.unhappy.sum()} of {len(y)}",
                f"To within {TOLERANCE:g}, a point is inside with β = 0, on the edge, or outside with |β| = C.",
            ),
            Stat(
                f"b, the mean over {len(votes)} free" if len(votes) else "b, midway (none is free)",
                number(model.intercept),
                ", ".join(map(number, votes)),
            ),
        ]
        above, below, gap = adding_up(model.primal, model.dual, model.primal - model.dual)
        formula = [
            Stat("primal", above),
            Stat("−", ""),
            Stat("dual", below, concept="norm"),
            Stat("=", ""),
            Stat("gap", gap),
        ]
        return Frame(plots, stats, formula, _story(step, self._points_named(len(y))))

    def _points_named(self, count: int) -> str:
        total = len(self.visitor.experiment.dataset.training) if self._uses_own else count
        return f"these {count} of your {total:,} training points" if total > count else f"these {count} points"

    def equations_controls(self) -> list[Control]:
        return [self.option_slider(_C), self.option_slider(_EPSILON), *self.data_choice()]

    def equations_frame(self, job: Job) -> Frame:
        fitted = self.fit(self.data(_WAVE), self._settings, job)
        model = fitted.svr
        beta, half, rises, falls = (
            model.beta,
            model.norm_squared / 2,
            np.maximum(model.beta, 0),
            np.maximum(-model.beta, 0),
        )
        # Each multiplier times its constraint's room; γ = C − λ goes with ξ ≥ 0.
        room = rises @ (model.epsilon + model.slack_above - model.residuals) + falls @ (
            model.epsilon + model.slack_below + model.residuals
        )
        room += (model.C - rises) @ model.slack_above + (model.C - falls) @ model.slack_below
        terms = " ".join(
            f"{'+' if beta[k] > 0 else '−'} {number(abs(beta[k]), 2)} K({number(model.X[:, 0][k], 2)}, x)"
            for k in model.support[:3]
        )
        more = f" + {len(model.support) - 3} more" if len(model.support) > 3 else ""
        table = [
            ["", "The formula", "Now"],
            [
                "Primal",
                "½‖w‖² + C Σ(ξ + ξ′)",
                f"{number(half)} + {number(model.C * model.total_slack)} = {number(model.primal)}",
            ],
            [
                "Lagrangian",
                "primal − Σ multiplier × room left in its constraint",
                f"{number(model.primal)} − {number(round(float(room), 5))} = {number(model.primal - room)}",
            ],
            [
                "Its slope in b is 0",
                "Σ(λ − λ′) = 0",
                f"{number(rises.sum())} − {number(falls.sum())} = {number(round(float(beta.sum()), 9))}",
            ],
            [
                "Dual, with β = λ − λ′",
                "−½ ΣΣ βᵢβⱼK(xᵢ, xⱼ) + Σ yβ − ε Σ|β|",
                "−{} + {} − {} = {}".format(
                    *adding_up(half, float(model.y @ beta), model.epsilon * np.abs(beta).sum(), model.dual)
                ),
            ],
            ["The curve", "f(x) = b + Σ βᵢK(xᵢ, x)", f"{number(model.intercept, 2)} {terms}{more}"],
        ]
        note = (
            "Each point gets a multiplier λ for the tube's top and λ′ for its bottom: how hard it pushes. "
            "K is the kernel: how alike two points are. At the best curve, primal, Lagrangian and dual agree."
        )
        return Frame(
            [Plot("equations", fit_figure(fitted, Window.around(fitted.dataset), roles=True), "short")],
            formula=objective(model),
            table=table,
            note=note,
        )


def _box_figure(model: Model, move: Move | None) -> Figure:
    C, traces = model.C, []
    corners = np.array([-C, C])
    if move is not None:
        start = model.beta[[move.rising, move.falling]]
        reach = min(move.wanted, 3 * C)
        traces = [
            trace("guide", start[0] + np.array([0, reach]), start[1] - np.array([0, reach]), name="The step it wants"),
            trace(
                "support",
                start[0] + np.array([0, move.taken]),
                start[1] - np.array([0, move.taken]),
                name="The step it takes",
            ),
            unlisted(restyled(trace("now", start[:1], start[1:]), size=8)),
        ]
    box = unlisted(band("beyond", corners, np.full(2, -C), np.full(2, C)))
    ticks = {"tickvals": [-C, 0, C], "ticktext": ["−C", "0", "C"]}
    return figure([box, *traces], axis("βᵢ", (-1.5 * C, 1.5 * C)) | ticks, axis("βⱼ", (-1.5 * C, 1.5 * C)) | ticks)


def _story(step: Step, points: str) -> str:
    move, model = step.move, step.fitted.svr
    if model.converged:
        return (
            f"Every KKT condition holds and the dual has all but met the primal. That proves that on {points} "
            f"no curve is better by more than the gap, {number(model.primal - model.dual)}."
        )
    opening = "Every β starts at 0. " if model.steps == 0 else ""
    if not step.unhappy.any():
        opening = f"Each condition is met to within {TOLERANCE:g}, but the gap is still too wide to stop. "
    if move is None:
        return f"{opening}The recording ends here; the solver itself would go on. Lower C to see it finish."
    ends = model.beta[move.rising] + move.taken, model.beta[move.falling] - move.taken
    wall = "the box ±C" if np.isclose(np.abs(ends), model.C).any() else "a β reaching 0"
    length = (
        f"{wall} clips the step from {number(move.wanted)} to {number(move.taken)}"
        if number(move.taken) != number(move.wanted)
        else f"the best step is {number(move.taken)}"
    )
    return f"{opening}Next, βᵢ rises and βⱼ falls by the same amount, so that Σβ stays 0. Here {length}."
