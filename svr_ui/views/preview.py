"""The current fit alone, for the Data page."""

from collections.abc import Iterator
from functools import partial

from svr_ui.live.frame import Frame, Job, Plot, View
from svr_ui.state.visitor import Visitor
from svr_ui.views.first_fit import after_search, earlier_fit, headline, points_first, stop_search
from svr_ui.views.picture import overview


class PreviewView(View):
    key = "preview"

    def __init__(self, visitor: Visitor) -> None:
        super().__init__(visitor)
        self._on_opening = earlier_fit(visitor)

    def previews(self) -> Iterator[Frame]:
        yield from self._on_opening
        yield from points_first(self.visitor)

    def frames(self, job: Job) -> Iterator[Frame]:
        yield from after_search(self.visitor, job, partial(self._fit_frames, job))
        yield from self._fit_frames(job)

    def on_stop(self) -> bool:
        return stop_search(self.visitor)

    def _fit_frames(self, job: Job) -> Iterator[Frame]:
        state = self.visitor.state
        picture = overview(state.experiment.data, self.visitor.fit(job.progress, job.stop), stop=job.stop)
        found = headline(state) if state.shows_findings else ""
        yield Frame([Plot("main", picture.figure)], note=found, footnote=picture.footnote)
