"""Explain's three parts, their controls, and the order in which their work is done."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from svr_core import Progress
from svr_core.analysis.folds import FOLDS
from svr_core.analysis.importance import importance
from svr_core.analysis.intervals import intervals
from svr_core.analysis.out_of_fold import MEASURING
from svr_core.analysis.suspects import suspects
from svr_core.experiment.dataset_fit import Fitted
from svr_ui.live.controls import Control, Touch, action, button, gesture, heading
from svr_ui.live.frame import Frame, Job, View
from svr_ui.state.visitor import Visitor
from svr_ui.views.editing import undo_controls
from svr_ui.views.explain.findings import importance_frame, row_in_words, suspects_frame
from svr_ui.views.explain.point import Inputs, Point
from svr_ui.views.explain.profile_plots import FINE, steps_while_dragging
from svr_ui.views.explain.profiler import PULLS, profiler_frame
from svr_ui.views.first_fit import after_search, stop_search
from svr_ui.views.intervals import SETTLING, chosen_level, level_control

AT_A_TIME = 12  # inputs


class ExplainView(View):
    key = "explain"

    def __init__(self, visitor: Visitor) -> None:
        super().__init__(visitor)
        self._inputs = Inputs(visitor.experiment.dataset)
        self._awaits_interval = self._is_stopped = False

    def controls(self) -> list[Control]:
        if not self._has_enough_rows:
            return undo_controls(self.visitor)
        controls = [self.option_choice("show", "", self._parts, place="top", chips=True)]
        if self._part == "suspects":
            return [*controls, *self._suspect_controls()]
        if len(self._batches) > 1:
            controls.append(self.option_choice("inputs", "Inputs", self._batches, place="tools"))
        return [*controls, *(self._profiler_controls() if self._part == "prediction" else [])]

    def frames(self, job: Job) -> Iterator[Frame]:
        self._awaits_interval = False
        yield from after_search(self.visitor, job)
        if not self._has_enough_rows or (fitted := self.visitor.fit(job.progress, job.stop)) is None:
            yield Frame([], headline=f"To explain a fit takes more than {FOLDS} training points.", is_new=False)
        elif self._part == "suspects":
            yield self._suspects(fitted, job)
        elif self._part == "importance":
            yield importance_frame(fitted, importance(fitted, job.progress, job.stop), self._columns(fitted))
        else:
            yield from self._profiler(fitted, job)

    def on_stop(self) -> bool:
        """The plots are of use without their interval."""
        self._is_stopped = self._awaits_interval
        return stop_search(self.visitor) or self._is_stopped

    def _resume(self) -> None:
        self._is_stopped = False

    @property
    def _has_enough_rows(self) -> bool:
        return len(self.visitor.experiment.dataset.training) > FOLDS

    @property
    def _parts(self) -> dict[str, str]:
        several = {"importance": "What matters"} if len(self.visitor.experiment.dataset.columns) > 1 else {}
        return {"prediction": "What if", **several, "suspects": "Suspect rows"}

    @property
    def _part(self) -> str:
        return self.option("show", self._parts)

    @property
    def _batches(self) -> dict[str, str]:
        count = len(self.visitor.experiment.dataset.columns)
        return {str(k): f"{k + 1} to {min(k + AT_A_TIME, count)} of {count}" for k in range(0, count, AT_A_TIME)}

    def _columns(self, fitted: Fitted | None) -> list[int]:
        """Those in view: in order of importance, once that is known."""
        found, first = fitted and importance.known(fitted), int(self.option("inputs", self._batches))
        order = found.order.tolist() if found else list(range(len(self.visitor.experiment.dataset.columns)))
        return order[first : first + AT_A_TIME]

    @property
    def _point(self) -> Point:
        if self._inputs.dataset is not (dataset := self.visitor.experiment.dataset):
            self._inputs = Inputs(dataset)
        update = self.visitor.update
        return Point(
            self._inputs, self.visitor.state.options, lambda new: update(lambda state: state.with_options(new))
        )

    def _profiler_controls(self) -> list[Control]:
        point, fitted = self._point, self.visitor.state.fitted
        columns = {f"along{column}": column for column in self._columns(fitted)}

        def scrub(touch: Touch) -> None:
            if touch.plot in columns:
                point.move(columns[touch.plot], touch.x, rounded=True)

        has_pulls = fitted is not None and fitted.support_count > 0
        why = self.option_fold("why", "Why this prediction", default=True, place="below")
        return [
            gesture("scrub", scrub),
            action("take", point.take),
            *([button("resume", "Work out the interval", self._resume, place="numbers")] if self._is_stopped else []),
            level_control(self.visitor, "numbers"),
            point.row_control("end"),
            self.option_fold("exact", "Type the inputs", place="end"),
            *(point.control(column, "exact") for column in columns.values()),
            self.option_fold("more", "More", place="end"),
            *([why, heading("pulls", PULLS, "why")] if has_pulls else []),
        ]

    def _profiler(self, fitted: Fitted, job: Job) -> Iterator[Frame]:
        """The plots at once, coarsely if they are costly. Finer ones and the interval wait until the drag rests."""
        if len(fitted.dataset.columns) > 1:
            importance(fitted, job.progress, job.stop)
        point, columns, level = self._point, self._columns(fitted), chosen_level(self.visitor.state.options)
        if point.dataset is not fitted.dataset:  # changed meanwhile, so newer input is on its way
            return

        def frame(steps: int) -> Frame:
            drawn = profiler_frame(fitted, point, columns, intervals.known(fitted), level, steps, job.stop)
            if self._is_stopped:
                return replace(drawn, formula=drawn.formula[:1], stats=drawn.stats[-1:], aside="")
            return drawn

        steps = steps_while_dragging(fitted, len(columns))
        self._awaits_interval = intervals.known(fitted) is None and not self._is_stopped
        yield replace(frame(steps), working=Progress(MEASURING, 0) if self._awaits_interval else None)
        if steps < FINE or self._awaits_interval:
            job.pause(SETTLING)
            if self._awaits_interval:
                intervals(fitted, job.progress, job.stop)
            yield replace(frame(FINE), is_new=False)

    def _suspect_controls(self) -> list[Control]:
        left_out, choose = self.visitor.experiment.dataset.selection.left_out, self.setter("chosen")
        back = button(
            "bring_back",
            f"Bring back {len(left_out):,} left out",
            lambda: self._leave_out(()),
            place="tools",
        )
        return [
            *([back] if left_out else []),
            *undo_controls(self.visitor),
            gesture("pick", lambda touch: choose(touch.rows[0]) if touch.rows else None),
            action("choose", choose),
            action("leave_out", self._leave_one_out),
        ]

    def _suspects(self, fitted: Fitted, job: Job) -> Frame:
        found, row = suspects(fitted, job.progress, job.stop), self.visitor.state.options.get("explain.chosen", "")
        chosen = int(np.argmax(fitted.dataset.rows[found.rows] == float(row))) if row.isdecimal() else 0
        frame = suspects_frame(fitted, found, chosen, job.stop)
        words = row_in_words(Inputs(fitted.dataset), found.rows[chosen], AT_A_TIME)
        return replace(frame, footnote=f"{words}. {frame.footnote}".strip())

    def _leave_one_out(self, key: str) -> None:
        experiment = self.visitor.experiment
        data, row = experiment.data, int(key) if key.isdecimal() else 0
        if row in data.edits.placed:  # drawn or moved by hand
            edited = replace(experiment, data=replace(data, edits=data.edits.deleting([row])))
            self.visitor.update(lambda state: state.recording(edited))
        elif row in experiment.dataset.rows:
            self._leave_out((*experiment.dataset.selection.left_out, row))

    def _leave_out(self, rows: tuple[int, ...]) -> None:
        experiment = self.visitor.experiment
        changed = experiment.with_corrections(experiment.data.leaving_out(rows))
        self.visitor.update(lambda state: state.recording(changed))
