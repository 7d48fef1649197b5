"""New data is drawn at once, then its plain fit, and then the fit that a search finds."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from svr_core import InputError, Progress, Stopped
from svr_core.experiment.advice import why_slow
from svr_core.experiment.phrases import phrase
from svr_ui import first_start
from svr_ui.live.frame import Frame, Job, Plot
from svr_ui.state.background import POLL
from svr_ui.state.snapshot import Snapshot
from svr_ui.state.visitor import Visitor
from svr_ui.views.picture import overview

_WORTH_A_PREVIEW = 30_000  # rows


def points_first(visitor: Visitor) -> Iterator[Frame]:
    data = visitor.experiment.data
    is_slow = len(data.edited.y) > _WORTH_A_PREVIEW or not first_start.small_fits_are_ready.is_set()
    if data.original.is_curve and is_slow and visitor.state.last_fit is None:
        points = overview(data, None)
        yield Frame([Plot("main", points.figure)], is_new=False, working=Progress("Fitting", 0))


def earlier_fit(visitor: Visitor) -> Iterator[Frame]:
    """For a page that opens on a long fit, and so has no picture of its own to go on showing."""
    state = visitor.state
    data, last = state.experiment.data, state.last_fit
    if len(data.edited.y) > _WORTH_A_PREVIEW and last and last.dataset is data.edited and state.fitted is None:
        note = f"The previous fit is shown: {phrase(last.settings, last.dataset)}."
        yield Frame(
            [Plot("main", overview(data, last).figure)], note=note, is_new=False, working=Progress("Fitting", 0)
        )


def after_search(
    visitor: Visitor, job: Job, frames: Callable[[], Iterator[Frame]] = lambda: iter(())
) -> Iterator[Frame]:
    """Wait for a pending search and use what it finds. Meanwhile, show the first of `frames`."""
    if (search := visitor.state.pending_search) is None:
        return
    if (frame := next(frames(), None)) is not None:
        yield replace(frame, working=search.progress)
    try:
        while (findings := search.outcome(POLL)) is None:
            job.progress(search.progress)
            if job.stop():
                raise Stopped
    except InputError as error:
        visitor.put(search=None, search_failure=str(error))
    else:
        visitor.update(partial(Snapshot.using_findings, search=search, findings=findings))
        if frame is not None and why_slow(visitor.experiment.dataset, visitor.settings):
            yield from earlier_fit(visitor)  # so that the warning stands beside the controls that it is about


def stop_search(visitor: Visitor) -> bool:
    """Whether there was one to stop."""
    is_pending = visitor.state.pending_search is not None
    visitor.put(search=None)
    return is_pending


def headline(state: Snapshot) -> str:
    dataset, settings = state.experiment.dataset, state.experiment.settings
    if state.shows_findings:
        assert state.found is not None
        if state.found.nothing_found:
            return "Nothing was found: no curve predicts this better than its average, so the fit is flat."
        return f"Found {phrase(settings, dataset)}."
    if dataset.source.recipe is not None or state.experiment.data.edits.blank:
        return "Support vector regression: a fit that ignores errors inside its tube."
    columns = dataset.columns[0].name if len(dataset.columns) == 1 else f"{len(dataset.columns):,} columns"
    return f"{dataset.selection.target} from {columns}, fitted as {phrase(settings, dataset)}."
