"""Understanding 2: structural risk minimisation, ridge regression and weight decay."""

from dataclasses import replace

import numpy as np

from svr_core import RBF, Linear, Role
from svr_core.common.parameters import Parameter
from svr_core.data.edits import Edits
from svr_core.experiment.methods import RIDGE
from svr_core.experiment.settings import Settings
from svr_ui.figures.curve import Window, framed
from svr_ui.figures.style import GREY, axis, curves, figure, padded, restyled, trace, unlisted
from svr_ui.learn import examples
from svr_ui.learn.capacity.computation import best_in_ball, capacity, random_members, weight_decay
from svr_ui.learn.lesson import Lesson, fit_figure, penalty
from svr_ui.learn.regularisation.computation import trade
from svr_ui.live.controls import PLAIN_NAMES, Control, Touch, gesture
from svr_ui.live.frame import Frame, Job, Plot, Stat
from svr_ui.text import number

_RADIUS = Parameter("A", "Budget A", 0.2, 12.0, 1.2, "The budget: only curves with ‖w‖ ≤ A may be used.", log=True)
_HEIGHT = Parameter("outlier", "Outlier's height", -3.0, 5.0, 4.0, "The height of the point in the red square.")
_STEP = Parameter("step", "Step", 0, 50, 0, "How many steps of gradient descent have been taken.", whole=True)
_RIDGE_C = penalty(0.05, 100, 2.0)
_DECAY_C = replace(penalty(0.005, 2, 0.06), name="decay_C")
_WAVE, _CALM, _LINE = (examples.wave(30, 0.25, seed=4), examples.wave(30, 0.12, seed=1), examples.line(14, 0.5, seed=3))
_SETTINGS = Settings(RBF(1.5), epsilon=0.15)
_OUTLIER = 11  # its place among _CALM's points


class Capacity(Lesson):
    key = "lesson2"
    parts = {"classes": "Nested classes", "ridge": "SVR and ridge", "decay": "Weight decay"}
    prompts = {
        "classes": "Allow only curves with ‖w‖ up to a budget A. Move A, and watch the sum in the second plot.",
        "ridge": "Ridge regression pays the same ½‖w‖², but squares its errors. Move the point in the red square.",
        "decay": "Start from the least-squares line, and step downhill on ridge's cost, with step size η. Press play.",
    }

    def classes_controls(self) -> list[Control]:
        return [self.sweep(_RADIUS), *self.data_choice()]

    def classes_frame(self, job: Job) -> Frame:
        dataset, radius, kernel = self.data(_WAVE), self.number(_RADIUS), _SETTINGS.kernel
        X, window = dataset.X[dataset.training], Window.around(dataset)
        path = self.kept("trade", dataset, lambda: trade(dataset, _SETTINGS, np.geomspace(1e-4, 1e5, 46), job.stop))
        fitted = best_in_ball(dataset, _SETTINGS, radius, job.stop)
        x, centres = window.grid(120), window.grid(14)
        members = radius * random_members(kernel, centres, 10) @ kernel(centres, x) + fitted.svr.intercept
        others = restyled(curves("guide", x, members, name="Other curves with ‖w‖ = A"), dash="solid", width=0.6)
        radii = np.geomspace(_RADIUS.low, _RADIUS.high, 60)
        risks, room = (np.interp(radii, np.sqrt(path.norm_squared), path.slack / len(X)), capacity(kernel, X, 1.0))
        risk = float(np.abs(fitted.slacks).sum()) / len(X)
        lines = [
            trace("loss", radii, risks, name="Risk on the data"),
            trace("norm", radii, room * radii, name="Capacity"),
            restyled(trace("curve", radii, risks + room * radii, name="Their sum"), color=GREY),
            unlisted(trace("now", [radius], [risk + room * radius])),
        ]
        balance = figure(
            lines,
            axis("budget A", (_RADIUS.low / 1.2, _RADIUS.high * 1.2), "log"),
            axis("risk and capacity", (0, 1.6 * (risks[0] + room))),
        )
        formula = [
            Stat("risk Σξ / n", number(risk), "The mean slack of the n training points.", "loss"),
            Stat("+", ""),
            Stat("capacity A / √n", number(room * radius), "How well the class could fit pure noise, at most.", "norm"),
            Stat("=", ""),
            Stat("sum", number(risk + room * radius)),
        ]
        return Frame(
            [Plot("fit", fit_figure(fitted, window, under=[others]), "major"), Plot("balance", balance, "minor")],
            [
                Stat("Points n", str(len(X))),
                Stat("‖w‖ of the best curve", number(fitted.svr.norm_squared**0.5)),
                Stat("It is SVR with C", number(fitted.settings.C)),
            ],
            formula,
            note=(
                "A larger budget never fits the data worse, but could fit noise better too. Keeping ‖w‖ "
                "small picks a class that is just rich enough."
                if risk
                else "Every point is in the tube, so the risk is 0. A larger budget now only adds capacity."
            ),
        )

    def ridge_controls(self) -> list[Control]:
        def drag(touch: Touch) -> None:
            self.setter(_HEIGHT.name)(round(min(max(touch.y, _HEIGHT.low), _HEIGHT.high), 2))

        return [self.sweep(_HEIGHT), self.sweep(_RIDGE_C), gesture("lift", drag)]

    def ridge_frame(self, job: Job) -> Frame:
        place, height, settings = (
            float(_CALM.X[_OUTLIER, 0]),
            self.number(_HEIGHT),
            _SETTINGS.changed("C", self.number(_RIDGE_C)),
        )
        dataset = Edits({int(_CALM.rows[_OUTLIER]): (place, height)}).applied_to(_CALM)
        svr, ridge = (self.fit(dataset, settings, job), self.fit(dataset, replace(settings, method=RIDGE), job))
        window = Window(Window.around(_CALM).x, (_HEIGHT.low - 0.4, _HEIGHT.high + 0.4))
        x = window.grid(200)
        rival, handle = trace("rival", x, ridge.predict(x[:, None])), trace("handle", [place], [height], grab="lift")
        formula = [
            Stat("its pull on SVR", number(svr.beta[_OUTLIER]), "Never more than C, however far the point is.", "norm"),
            Stat(
                "its pull on ridge", number(settings.C * ridge.residuals[_OUTLIER]), "C times its error, without limit."
            ),
        ]
        stats = [
            Stat("SVR minimises", "½‖w‖² + C·Σξ"),
            Stat("Ridge minimises", "½‖w‖² + C·Σ½ error²"),
            Stat("Points that shape SVR", f"{len(svr.svr.support)} of {len(dataset.y)}"),
            Stat("Points that shape ridge", f"{np.count_nonzero(ridge.residuals)} of {len(dataset.y)}"),
        ]
        standing = {
            Role.BOUNDED: "Outside SVR's tube the point pulls with C, and no harder however far it goes.",
            Role.FREE: "On the edge of SVR's tube the point pulls with less than C.",
            Role.INSIDE: "Inside SVR's tube the point does not pull at all.",
        }[Role(svr.roles[_OUTLIER])]
        note = f"Both pay the same ½‖w‖²; only the loss differs. {standing} Its pull on ridge grows with its error."
        return Frame(
            [Plot("outlier", fit_figure(svr, window, over=[rival, unlisted(handle)]), tool="grab")],
            stats,
            formula,
            note,
        )

    def decay_controls(self) -> list[Control]:
        return [self.sweep(_STEP), self.option_slider(_DECAY_C, words=PLAIN_NAMES["C"]), *self.data_choice()]

    def decay_frame(self, job: Job) -> Frame:
        dataset, step, C = self.data(_LINE), int(self.number(_STEP)), self.number(_DECAY_C)
        x, y, window = dataset.X[dataset.training, 0], dataset.y[dataset.training], Window.around(dataset)
        decay, ends = weight_decay(x, y, C, int(_STEP.high)), np.array(window.x)
        ridge = self.fit(dataset, Settings(Linear(), C=C, method=RIDGE), job).predict(ends[:, None])
        goal, slope = float(np.diff(ridge)[0] / np.diff(ends)[0]), decay.slopes[step]
        lines = [
            trace("truth", ends, y.mean() + decay.slopes[0] * (ends - x.mean()), name="Least squares"),
            trace("rival", ends, ridge),
            trace("curve", ends, y.mean() + slope * (ends - x.mean()), name="After this step"),
            unlisted(trace("point", x, y)),
        ]
        history = [
            trace("rival", [0, _STEP.high], [goal, goal]),
            unlisted(trace("norm", range(step + 1), decay.slopes[: step + 1])),
            unlisted(trace("now", [step], [slope])),
        ]
        formula = [
            Stat("shrunk (1 − η)·w", number((1 - decay.rate) * slope), concept="norm"),
            Stat("+", ""),
            Stat("data's pull", number(round(decay.pulls[step], 9)), concept="loss"),
            Stat("=", ""),
            Stat("next w", number((1 - decay.rate) * slope + decay.pulls[step])),
        ]
        return Frame(
            [
                Plot("lines", framed(lines, dataset, window), "major"),
                Plot(
                    "history",
                    figure(
                        history,
                        axis("step", padded([0, _STEP.high])),
                        axis("slope w", padded([0, goal, *decay.slopes])),
                    ),
                    "minor",
                ),
            ],
            [
                Stat("Step size η", number(decay.rate)),
                Stat("Slope w now", number(slope)),
                Stat("Ridge's slope", number(goal)),
            ],
            formula,
            note=(
                "Each step downhill on ½‖w‖² shrinks w by the same factor. Where the data's pull makes "
                "up for the shrinking, w is ridge's solution."
            ),
        )
