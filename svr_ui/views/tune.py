"""Tune: the search's ranked list of models, and cross-validated scores over one or two parameters of any of them."""

from collections.abc import Iterator
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from svr_core import Progress
from svr_core.analysis.grids import grid_values, path
from svr_core.analysis.search import finished_search, search_models
from svr_core.analysis.tuning import Tuned, tune
from svr_core.common.errors import InputError
from svr_core.common.parameters import EPSILON
from svr_core.data.dataset import Dataset
from svr_core.experiment.advice import why_unconverged
from svr_core.experiment.dataset_fit import Fitted
from svr_core.experiment.kernel_parts import is_single, knobs
from svr_core.experiment.phrases import part_names
from svr_core.experiment.settings import Settings
from svr_ui.figures import tuning
from svr_ui.figures.tuning import Scale
from svr_ui.live.controls import Control, Touch, action, button, gesture
from svr_ui.live.frame import Frame, Job, Plot, Stat, View
from svr_ui.state.visitor import Visitor
from svr_ui.views import fit_controls, tune_table
from svr_ui.views.kernel_builder import KernelBuilder
from svr_ui.views.picture import plain_picture, window_of
from svr_ui.views.readouts import against_naive, main_stats
from svr_ui.views.scoreboard import Kept, Scoreboard, method, now_and_then
from svr_ui.views.tune_preview import ASKED, DONE, Preview, changed, differences

_MODES = {"map": "Two parameters", "line": "One parameter"}
_MAP_STEPS, _LINE_STEPS, _PATHS = 10, 20, 80
_scores: Kept = WeakKeyDictionary()  # so that work which was stopped or left goes on from where it was


class TuneView(View):
    key = "tune"

    def __init__(self, visitor: Visitor) -> None:
        super().__init__(visitor)
        self._board = Scoreboard(_scores)
        self._preview = Preview(visitor)
        self._fit: Fitted | None = None
        self._tuned: tuple[Dataset, Settings, Tuned] | None = None  # with the data and origin that it is for
        self._paused = False
        self._path: dict[Settings, tuple[int, np.ndarray]] = {}  # support vectors, and some rows' β / C

    def controls(self) -> list[Control]:
        """They show what is previewed."""
        settings, origin = self._preview.settings, self._preview.origin
        axes = [scale.parameter.name for scale in self._scales()]
        builder = KernelBuilder(self, settings, self._change, without=axes)
        resume = button("resume", "Resume", partial(setattr, self, "_paused", False), place="tools", primary=True)
        return [
            self.option_choice("mode", "", _MODES, place="tools", chips=True),
            self.option_choice("across", "across", _axis_titles(origin), place="tools"),
            *[self.option_choice("up", "up", _axis_titles(origin, axes[0]), place="tools")] * (len(axes) == 2),
            *[resume] * self._paused,
            *builder.controls(),
            *fit_controls.sliders(
                settings, self._dataset, self._change, [p for p in settings.parameters[:2] if p.name not in axes]
            ),
            *fit_controls.advanced(self, settings, self._use),
            *builder.advanced(),
            *fit_controls.log_scales(self, settings, self._use),
            button("search", "Tune this kernel", self._ask_to_tune, help="Search all its numbers by cross-validation."),
            button(
                "apply",
                "Apply",
                partial(self._use, settings),
                primary=True,
                enabled=settings != self.visitor.settings,
                help="Use the previewed settings on every page.",
            ),
            gesture("pick", self._pick),
            action("offer", self._take_offer),
        ]

    def frames(self, job: Job) -> Iterator[Frame]:
        if self._board.folds and self._board.folds[0].dataset is not self._dataset:
            self._path = {}
        self._board.use(self._dataset)
        if self._preview.awaits_the_list and not self._paused:
            for progress in self._list_models(job):
                job.progress(progress)
        self._refit(job)
        work = iter(()) if self._paused else self._work(job)
        working = next(work, None)
        yield self._frame(job, working)
        if working is not None:
            for progress in now_and_then(work):
                yield self._frame(job, progress, is_new=False)
            shown = self._fit
            self._refit(job)
            yield self._frame(job, is_new=self._fit is not shown)

    def on_stop(self) -> bool:
        self._paused = True
        return self._fit is not None and self._fit.settings == self._preview.settings

    @property
    def _dataset(self) -> Dataset:
        return self.visitor.experiment.dataset

    def _work(self, job: Job) -> Iterator[Progress]:
        """All that is still to do. Each stage yields before it starts, and only if it has work."""
        yield from self._validate([self._preview.settings], job)
        yield from self._list_models(job)
        if self._preview.tuning and self._tuning_result is None:
            yield from self._tune(job)
        if (tuned := self._tuning_result) is not None:
            if self._preview.tuning == ASKED:
                yield Progress("Tuning", 1)
                self._preview.show(tuned.best)
                self._refit(job)
            yield from self._validate(self._cells_through(tuned.best, self._preview.tuned_origin), job)
        if self._preview.tuning == ASKED and (tuned := self._offers()) is not None:
            self._preview.show(tuned.best)
            self._preview.set_tuning(DONE)
        yield from self._validate(self._cells_through(self._preview.settings), job)
        if len(self._scales()) == 1:
            yield from self._follow_path(self._cells_through(self._preview.settings), job)

    def _validate(self, candidates: list[Settings], job: Job) -> Iterator[Progress]:
        if missing := [settings for settings in candidates if settings not in self._board.scores]:
            yield Progress("Cross-validating", 1 - len(missing) / len(candidates))
            for done, _ in enumerate(self._board.fill(missing, job.stop), 1):
                yield Progress("Cross-validating", 1 - (len(missing) - done) / len(candidates))

    def _list_models(self, job: Job) -> Iterator[Progress]:
        if finished_search(self._dataset) is None:
            yield from (findings.progress for findings in search_models(self._dataset, job.stop))
        findings = finished_search(self._dataset)
        if findings is not None and not tune_table.rows_searched(findings, self._dataset):
            self._board.scores |= {each.settings: each.score for each in findings.ranked}  # the folds are the same

    def _tune(self, job: Job) -> Iterator[Progress]:
        dataset, origin = self._dataset, self._preview.tuned_origin
        yield Progress("Tuning", 0)
        try:
            for tuned in tune(self._board.folds, origin, self._board.scores, job.stop):
                yield Progress(f"Tuning: {len(tuned.tried)} settings tried", tuned.fraction)
        except InputError:
            self._preview.set_tuning("")
            raise
        self._tuned = dataset, origin, tuned

    @property
    def _tuning_result(self) -> Tuned | None:
        if self._tuned is None or not self._preview.tuning:
            return None
        dataset, origin, tuned = self._tuned
        is_current = dataset is self._dataset and origin == self._preview.tuned_origin
        return tuned if is_current and tuned.best in self._board.scores else None

    def _offers(self) -> Tuned | None:
        """What tuning found, or a cell on the screen that is better still."""
        if (tuned := self._tuning_result) is None:
            return None
        scores, origin = self._board.scores, self._preview.tuned_origin
        cells = self._cells_through(self._preview.settings) if origin == self._preview.origin else []
        on_screen = [each for each in cells if each in scores]
        steady = [*tuned.tried, *self._cells_through(tuned.best, origin)]  # so that a click on an offer keeps it still
        least = min(scores[each].error for each in steady if each in scores)
        return Tuned.among([*steady, *(each for each in on_screen if scores[each].error < least)], scores)

    def _follow_path(self, cells: list[Settings], job: Job) -> Iterator[Progress]:
        self._path = {settings: known for settings, known in self._path.items() if settings in cells}
        if missing := [settings for settings in cells if settings not in self._path]:
            yield Progress("Following the path", len(self._path) / len(cells))
        for fit in path(self._dataset, missing, job.stop):
            beta = fit.svr.beta
            self._path[fit.settings] = len(fit.svr.support), beta[:: len(beta) // _PATHS + 1] / fit.settings.C
            yield Progress("Following the path", len(self._path) / len(cells))

    def _scales(self, origin: Settings | None = None) -> list[Scale]:
        """The previewed model's, unless another is given."""
        origin, dataset = origin or self._preview.origin, self._dataset
        titles, tuned = _axis_titles(origin), self._tuning_result if origin == self._preview.tuned_origin else None
        names = [self.option("across", titles)]
        if self.option("mode", _MODES) == "map":
            names.append(self.option("up", _axis_titles(origin, names[0])))
        steps, by_name = _MAP_STEPS if len(names) == 2 else _LINE_STEPS, {p.name: p for p in origin.parameters}
        in_view = [origin, *([tuned.best] if tuned else [])]
        return [
            Scale(
                p,
                grid_values(p, steps, len(dataset.columns), *(each.value(p.name) for each in in_view)),
                titles[p.name],
                origin.epsilon_unit(dataset) if p is EPSILON else 1.0,
            )
            for p in map(by_name.__getitem__, names)
        ]

    def _cells_through(self, settings: Settings, origin: Settings | None = None) -> list[Settings]:
        """Row after row. Off the axes, each has the values of `settings`."""
        origin = origin or self._preview.origin
        (across, *up), fixed = self._scales(origin), differences(origin, settings)
        rows = [{up[0].parameter.name: value} for value in up[0].values] if up else [{}]
        return [changed(origin, fixed | row | {across.parameter.name: x}) for row in rows for x in across.values]

    def _refit(self, job: Job) -> None:
        start = self._fit or self.visitor.state.fitted
        self._fit = self.visitor.fits.alone(self._dataset, self._preview.settings, start, job.progress, job.stop)

    def _frame(self, job: Job, working: Progress | None = None, is_new: bool = True) -> Frame:
        fit, dataset, findings = self._fit, self._dataset, finished_search(self._dataset)
        assert fit is not None
        stopped = "Stopped before the end, so some scores and models may be missing." * self._paused
        return Frame(
            self._plots(fit, job),
            stats=self._stats(fit),
            table=tune_table.table(
                dataset, fit.settings, findings, self._offers(), self._preview.tuned_name, self._board.scores
            ),
            note=stopped or (against_naive(fit) if fit.model.converged else why_unconverged(fit)),
            aside=f"Scores come from {method(dataset)}, never from held-out rows; ± is one standard error. "
            + tune_table.why_chosen(findings, dataset),
            hint="Click a cell or a model to preview it."
            if len(self._scales()) > 1
            else "Click a model to preview it.",
            working=working,
            is_new=is_new,
        )

    def _plots(self, fit: Fitted, job: Job) -> list[Plot]:
        scales, cells, settings = self._scales(), self._cells_through(fit.settings), fit.settings
        scores = [self._board.scores.get(cell) for cell in cells]
        chosen = [settings.value(scale.parameter.name) for scale in scales]
        picture = plain_picture(fit, window_of(self.visitor.experiment.data), small=True, stop=job.stop)
        told = [p for k, p in enumerate(settings.parameters) if k < 2 or is_single(settings.kernel)]
        title = "In use" if settings == self.visitor.settings else "Preview"
        preview = partial(Plot, "preview", picture.figure, title=title, caption=settings.describe(self._dataset, told))
        if len(scales) == 2:
            heat = tuning.heat_figure(scales[0], scales[1], scores, (chosen[0], chosen[1]))
            return [Plot("map", heat, "half", tool="pick"), preview("half")]
        known = [self._path[cell] for cell in cells if cell in self._path]
        counts, shares = [count for count, _ in known], np.array([betas for _, betas in known] or np.empty((0, 0))).T
        figures = {
            "errors": tuning.error_figure(scales[0], scores, chosen[0]),
            "support": tuning.support_figure(scales[0], counts, len(self._dataset.training), chosen[0]),
            "paths": tuning.beta_path_figure(scales[0], shares, chosen[0]),
        }
        errors, *others = (Plot(key, drawn, "quarter", tool="pick") for key, drawn in figures.items())
        return [errors, preview("quarter"), *others]

    def _stats(self, fit: Fitted) -> list[Stat]:
        score = self._board.scores.get(fit.settings)
        validated = tune_table.score_text(score) if score else "stopped" if self._paused else "…"
        help = "The mean over the folds, ± one standard error. Choose by this: the held-out rows are a last check."
        return [Stat("Cross-validated RMSE", validated, help), *main_stats(fit)]

    def _use(self, settings: Settings) -> None:
        self.visitor.use_settings(settings)
        self._preview.clear()
        self._paused = False

    def _change(self, settings: Settings) -> None:
        """A number moves the preview, if there is one. A preview can hold no other change, so that applies it."""
        shown = self._preview.settings
        is_alike = settings.parameters == shown.parameters
        numbers = {p.name: settings.value(p.name) for p in shown.parameters} if is_alike else {}
        if shown == self.visitor.settings or changed(shown, numbers) != settings:
            return self._use(settings)
        self._paused = False
        return self._preview.show(settings)

    def _pick(self, touch: Touch) -> None:
        origin, places = self._preview.origin, zip(self._scales(), (touch.x, touch.y), strict=False)
        picked = {scale.parameter.name: scale.nearest(place) for scale, place in places}
        self._preview.show(changed(origin, differences(origin, self._preview.settings) | picked))

    def _take_offer(self, key: str) -> None:
        if key.isdigit():
            self._preview.show_model(key)
            self._paused = False
        elif (tuned := self._offers()) is not None:
            self._preview.show_tuned(tuned.sparsest if key == "sparsest" else tuned.best)

    def _ask_to_tune(self) -> None:
        self._preview.set_tuning(ASKED)
        self._paused = False


def _axis_titles(origin: Settings, taken: str = "") -> dict[str, str]:
    """C and γ make the most telling map of one kernel, and C and the tube that of a kernel of parts."""
    penalty, tube, *own = origin.parameters
    if is_single(origin.kernel):
        titles = {p.name: p.symbol for p in (penalty, *sorted(own, key=lambda p: not p.log), tube)}
    else:
        names, tunable = part_names(origin.kernel), (knob for knob in knobs(origin.kernel) if knob.is_tunable)
        titles = {p.name: p.symbol for p in (penalty, tube)}
        titles |= {knob.parameter.name: f"{knob.parameter.symbol} ({names[knob.part]})" for knob in tunable}
    return {name: title for name, title in titles.items() if name != taken}
