"""Explore: one fit, its controls, and the tools that edit its points."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from svr_core.common.arrays import LARGEST, Floats
from svr_core.common.parameters import NU
from svr_core.data.dataset import Selection
from svr_core.data.source import generate
from svr_core.experiment.advice import explain
from svr_core.experiment.dataset_fit import Fitted, fit_dataset
from svr_core.experiment.experiment import Data, Experiment
from svr_core.experiment.methods import RIDGE
from svr_ui.figures.curve import Window, beyond_data
from svr_ui.figures.points import DRAWN, EXPORTED
from svr_ui.figures.style import Range, Trace, padded, rounded_out, trace
from svr_ui.live.controls import Control, button, choice
from svr_ui.live.frame import Frame, Job, Plot, View
from svr_ui.state.snapshot import Snapshot
from svr_ui.state.visitor import Visitor
from svr_ui.views import compare_panels, fit_controls
from svr_ui.views.closer_looks import CloserLook
from svr_ui.views.editing import TOOL_HINTS, TOOLS, Editor
from svr_ui.views.first_fit import after_search, earlier_fit, headline, points_first, stop_search
from svr_ui.views.forecast import ForecastLayer, draw_forecast
from svr_ui.views.interval_layer import IntervalLayer, with_room
from svr_ui.views.kernel_builder import KernelBuilder
from svr_ui.views.picture import Picture, curve_picture, feature_picture, home_window, kinds_of_picture, sliceable
from svr_ui.views.presets import PRESETS, WITH_RIVAL
from svr_ui.views.readouts import against_naive, fit_stats, objective, units_note
from svr_ui.views.viewport import Viewport

_LIGHT = 150  # rows


class ExploreView(View):
    key = "explore"

    def __init__(self, visitor: Visitor) -> None:
        super().__init__(visitor)
        self.viewport = Viewport(self)
        self.editor = Editor(visitor, lambda: self.viewport.window)
        if "explore.tool" not in visitor.state.options and visitor.experiment.dataset.source.recipe is not None:
            self.setter("tool")("draw")
        self.closer_look = CloserLook(self)
        self.forecast = ForecastLayer(self)
        self.interval = IntervalLayer(self, self.forecast)
        self._on_opening = earlier_fit(visitor)
        self._frame_preset()

    def controls(self) -> list[Control]:
        visitor, dataset = self.visitor, self.visitor.experiment.dataset
        settings, change = visitor.settings, visitor.use_settings
        builder = KernelBuilder(self, settings, change)
        return [
            *self._data_menus(),
            *self._picture_controls(),
            *self.closer_look.controls(),
            *builder.controls(),
            *fit_controls.sliders(settings, dataset, change),
            *self.forecast.controls(),
            *self._search_buttons(),
            self.option_fold("details", "Details of the fit", place="more"),
            *self.interval.controls(),
            *fit_controls.advanced(self, settings, change),
            *builder.advanced(),
            *fit_controls.log_scales(self, settings, change),
            button("reset", "Reset settings", self._reset, place="more"),
            button(
                "pin",
                "Pin to Compare",
                partial(compare_panels.pin, self.visitor),
                place="more",
                help="Add this fit to the Compare page.",
            ),
        ]

    def previews(self) -> Iterator[Frame]:
        yield from self._on_opening
        yield from points_first(self.visitor)

    @property
    def is_light(self) -> bool:
        """Never without convexity: other rounding could then lead to another fit."""
        dataset, is_convex = self.visitor.experiment.dataset, self.visitor.settings.kernel.has_norm
        return dataset.is_curve and len(dataset.y) <= _LIGHT and is_convex and self.visitor.state.pending_search is None

    def frames(self, job: Job) -> Iterator[Frame]:
        yield from after_search(self.visitor, job, partial(self._fit_frames, job))
        yield from self._fit_frames(job)
        if self.interval.work_out(job):
            yield from (replace(frame, is_new=False) for frame in self._fit_frames(job))

    def on_stop(self) -> bool:
        return stop_search(self.visitor) or self.interval.give_up()

    def _data_menus(self) -> list[Control]:
        visitor, menus = self.visitor, []
        if not visitor.experiment.dataset.source.is_own:
            labels = {"": "Try an example…", **{name: preset.label for name, preset in PRESETS.items()}}
            menus.append(choice("preset", "", labels, self._active_preset(), self._load_preset, place="tools"))
        if kept := {str(k): each for k, each in enumerate(reversed(visitor.state.history.set_aside))}:
            options = {"": "Back to your data…", **{k: each.data.label for k, each in kept.items()}}
            menus.append(
                choice("bring_back", "", options, "", lambda k: visitor.open(kept[k]) if k else None, place="tools")
            )
        return menus

    def _picture_controls(self) -> list[Control]:
        dataset = self.visitor.experiment.dataset
        zooming = self.viewport.controls() if self._kind != "surface" else []
        if not dataset.is_curve:
            along = (
                [self.option_choice("along", "along", sliceable(dataset), place="tools")]
                if self._kind == "slice"
                else []
            )
            kinds = self.option_choice("picture", "", kinds_of_picture(dataset), place="tools", chips=True)
            return [kinds, *along, *zooming]
        tools = [self.option_choice("tool", "", TOOLS, place="tools", chips=True), *self.editor.controls(), *zooming]
        folded = [replace(control, place="edit") if control.place == "tools" else control for control in tools]
        if self.viewport.is_zoomed and not self.is_open("edit"):  # the way back must be in sight
            folded = [replace(each, place="tools") if each.name == "unzoom" else each for each in folded]
        return [self.option_fold("edit", "Edit and zoom", place="tools"), *folded]

    def _search_buttons(self) -> list[Control]:
        state = self.visitor.state
        if state.shows_findings:
            return [button("plain", "Back to the plain RBF", self._reset)]
        help = "Search the kernels and their settings, by cross-validation on the training rows."
        search = partial(self.visitor.update, Snapshot.searching)
        return [button("find", "Find a good fit", search, help=help, enabled=state.pending_search is None)]

    def _fit_frames(self, job: Job) -> Iterator[Frame]:
        fitted = self.visitor.fit(job.progress, job.stop)
        state, picture = self.visitor.state, self._picture(fitted, job)
        is_editing = self._kind == "curve" and (self._tool != "zoom" or self.is_open("edit"))
        footnote = " ".join(filter(None, [picture.footnote, self.interval.footnote()]))
        hint = TOOL_HINTS[self._tool] * is_editing
        if fitted is None:
            note = "There is nothing to fit yet. Choose Draw or Spray, and add some points."
            yield Frame([Plot("main", picture.figure, tool=self._tool)], note=note, footnote=footnote, hint=hint)
            return
        about = f"{fitted.settings.label}: {fitted.settings.describe(fitted.dataset)}"
        main = Plot(
            "main",
            picture.figure,
            tool=self._tool,
            about=about,
            fuller=lambda: self._picture(fitted, job, EXPORTED).figure,
        )
        window = self.viewport.window if self._kind == "curve" else None
        yield Frame(
            [main, *self.closer_look.plots(fitted, picture.shown, window, self._along, job.stop)],
            headline=headline(state),
            stats=fit_stats(fitted, "details"),
            formula=objective(fitted.svr),
            formula_place="details",
            aside=units_note(fitted),
            aside_place="details",
            note=" ".join(filter(None, [state.search_failure, against_naive(fitted), self._note(fitted)])),
            footnote=footnote,
            hint=hint,
        )

    @property
    def _along(self) -> int:
        return int(self.option("along", sliceable(self.visitor.experiment.dataset) or {"0": ""}))

    @property
    def _kind(self) -> str:
        return self.option("picture", kinds_of_picture(self.visitor.experiment.dataset))

    @property
    def _tool(self) -> str:
        return self.option("tool", TOOLS) if self._kind == "curve" else "zoom"

    def _picture(self, fitted: Fitted | None, job: Job, limit: int = DRAWN) -> Picture:
        data, new_rows = self.visitor.experiment.data, self.visitor.state.new_rows
        predicted = None
        if fitted is not None and new_rows is not None and self._kind in ("curve", "agreement", "contour", "surface"):
            predicted = new_rows.X[:limit], fitted.predict(new_rows.X[:limit], job.stop)
        if self._kind == "curve":
            subject = data.original, data.edits.blank, new_rows, self.forecast.steps
            ahead = None if fitted is None else self.forecast.of(fitted, job.stop)
            room = None if fitted is None or ahead is None else with_room(fitted, *ahead)
            window = self.viewport.show(subject, lambda: _reaching_all(home_window(data), predicted, room))
            picture = curve_picture(data, fitted, window, movable=True, limit=limit, stop=job.stop)
            if ahead is not None:
                draw_forecast(picture.figure, window, float(data.edited.X[:, 0].max()), *ahead)
            picture.figure["data"][:0] = self.interval.traces(fitted, window, ahead, job.stop)
            picture.figure["data"] += self._rival(fitted, window, job)
        else:
            assert fitted is not None
            along = self._along if self._kind == "slice" else 0
            picture = feature_picture(fitted, self._kind, along, limit=limit, stop=job.stop)
            if self._kind != "surface":
                self._apply_zoom(picture, (data.original, self._kind, along))
        if predicted is not None:
            picture.figure["data"].append(self._new_points(*predicted))
        return picture

    def _rival(self, fitted: Fitted | None, window: Window, job: Job) -> list[Trace]:
        """The same kernel and C under the squared loss, for as long as a demo about that has its data."""
        if fitted is None or not fitted.settings.kernel.has_norm or fitted.dataset.source.recipe not in WITH_RIVAL:
            return []
        x, ridge = window.grid(), fit_dataset(fitted.dataset, replace(fitted.settings, method=RIDGE), stop=job.stop)
        return [{**trace("rival", x, window.in_reach(ridge.predict(x[:, None]))), "name": "With squared errors"}]

    def _apply_zoom(self, picture: Picture, subject: object) -> None:
        across, up = (picture.figure["layout"][name] for name in ("xaxis", "yaxis"))
        window = self.viewport.show(subject, lambda: Window(tuple(across["range"]), tuple(up["range"])))
        across["range"], up["range"] = list(window.x), list(window.y)

    def _new_points(self, X: np.ndarray, values: np.ndarray) -> dict[str, object]:
        if self._kind in ("curve", "agreement"):
            return trace("new", X[:, 0] if self._kind == "curve" else values, values)
        flat = trace("new", *X.T)
        return {**flat, "type": "scatter3d", "z": values, "meta": {}} if self._kind == "surface" else flat

    def _note(self, fitted: Fitted) -> str:
        edits = self.visitor.experiment.data.edits
        beyond = self._kind == "curve" and not edits.blank and bool(beyond_data(fitted.dataset, self.viewport.window))
        preset = PRESETS.get(self._active_preset())
        if self.visitor.state.shows_findings and fitted.model.converged and not edits:
            return ""  # advice on the sliders would second-guess the search
        return (
            explain(fitted, beyond_data=beyond and not fitted.dataset.is_forecast, editing=bool(edits))
            if preset is None or not preset.lesson
            else preset.lesson
        )

    def _active_preset(self) -> str:
        """Told from the data and the settings alone, so that a link brings a demo back."""
        shown = self.visitor.experiment.dataset.source.recipe, self.visitor.settings
        return next((name for name, preset in PRESETS.items() if (preset.recipe, preset.settings) == shown), "")

    def _load_preset(self, name: str) -> None:
        if not name:
            return
        preset = PRESETS[name]
        data = Data.of(generate(preset.recipe), Selection("y", ("x",), split=preset.split))
        self.visitor.open(Experiment(data, preset.settings))
        self.setter("tool")("draw")
        self.viewport.reset()
        self._frame_preset()

    def _frame_preset(self) -> None:
        if (
            (preset := PRESETS.get(self._active_preset())) is not None
            and preset.zoom_out != 1
            and not self.viewport.is_zoomed
        ):
            self.viewport.widen(preset.zoom_out, preset.zoom_out**0.5)

    def _reset(self) -> None:
        self.visitor.put(kernels={}, nu=NU.default)
        self.visitor.use_settings(Experiment.on(self.visitor.experiment.data).settings)
        self.viewport.reset()


def _reaching_all(window: Window, *predictions: tuple[Floats, Floats] | None) -> Window:
    for X, values in filter(None, predictions):
        if len(X):
            values = np.clip(np.nan_to_num(values), -LARGEST, LARGEST)
            window = Window(
                _reaching(window.x, X, partial(padded, share=0.03)), _reaching(window.y, values, rounded_out)
            )
    return window


def _reaching(span: Range, values: Floats, widen: Callable[[list[float]], Range]) -> Range:
    low, high = values.min(), values.max()
    return span if span[0] < low and high < span[1] else widen([*span, low, high])
