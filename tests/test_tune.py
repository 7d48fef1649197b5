from dataclasses import replace
from urllib.parse import parse_qs

import numpy as np
import pytest
from samples_of_data import act, curve
from scipy.stats import sem

from svr_core import RBF, Linear, Periodic, Stopped
from svr_core.analysis.folds import make_folds
from svr_core.analysis.grids import grid_values
from svr_core.analysis.scores import cross_validate
from svr_core.analysis.search import finished_search
from svr_core.common.parameters import PENALTY
from svr_core.experiment.experiment import Experiment
from svr_core.experiment.settings import Settings
from svr_ui.live.frame import Job
from svr_ui.state.link import from_query, to_query
from svr_ui.state.visitor import Visitor
from svr_ui.views.tune import TuneView
from svr_ui.views.tune_table import score_text


def opened(query):
    link = from_query(parse_qs(query))
    return TuneView(Visitor(link.experiment, link.options))


def linked(view):
    return opened(to_query(view.visitor.experiment, view.visitor.state.options, "tune"))


def drawn(view):
    return list(view.frames(Job()))[-1]


def shown(frame):
    """All that says which fit is previewed."""
    (preview,) = (plot for plot in frame.plots if plot.key == "preview")
    selected = [row.key for row in frame.table if row.selected]
    return preview.title, preview.caption, selected, [stat.value for stat in frame.stats]


def error_in(frame, key):
    return next(float(row.cells[1].split()[0]) for row in frame.table if row.key == key)


def test_a_listed_model_can_be_previewed_picked_on_linked_to_and_applied():
    view = opened("size=40")
    start, frame = view.visitor.settings, drawn(view)
    ranked = finished_search(view.visitor.experiment.dataset).ranked
    errors = [error_in(frame, str(rank + 1)) for rank in range(len(ranked))]
    assert errors == sorted(errors)
    assert sum(row.winner for row in frame.table) == 1
    assert {"Held-out RMSE", "… if always guessing the average", "Held-out R²"} <= {s.label for s in frame.stats}

    frame = act(view, "offer", "2")
    assert (shown(frame)[2], frame.stats[0].value) == (["2"], frame.table[2].cells[1])
    frame = act(view, "pick", {"x": 3, "y": 4})
    assert view.visitor.settings == start
    assert shown(drawn(linked(view))) == shown(drawn(TuneView(view.visitor))) == shown(frame)
    assert shown(act(view, "apply"))[:2] == ("In use", shown(frame)[1])
    assert type(view.visitor.settings.kernel) is type(ranked[1].settings.kernel)


def test_a_slider_moves_the_preview_and_leaves_the_settings_in_use():
    view = opened("size=40")
    start = view.visitor.settings
    drawn(view)
    picked = shown(act(view, "pick", {"x": 9, "y": 8}))[1]
    title, caption, *_ = shown(frame := act(view, "epsilon", 0.3))
    assert (title, view.visitor.settings) == ("Preview", start)
    assert set(caption.split(", ")) - set(picked.split(", ")) == {"ε = 0.3"}
    assert shown(drawn(linked(view))) == shown(frame)
    assert shown(act(view, "kernel", "laplacian"))[0] == shown(act(view, "epsilon", 0.2))[0] == "In use"


@pytest.mark.parametrize("value", [0.00104, 0.00176, 0.3, 1049, 99_400])
def test_a_grid_reaches_the_value_that_it_is_drawn_around(value):
    values = grid_values(PENALTY, 10, 1, value)
    assert values[0] <= value <= values[-1]


def test_a_preview_lapses_when_another_page_changes_the_settings():
    view = opened("size=20&kernel=linear&tune.mode=line")
    assert shown(act(view, "pick", {"x": 0, "y": 0}))[0] == "Preview"
    view.visitor.use_settings(Settings(Linear(), C=2.0))
    assert shown(drawn(view))[0] == "In use"


def test_tuning_is_never_beaten_by_its_own_map_and_survives_a_link():
    view = opened("data=sinc&size=30&kernel=sigmoid")
    frame = act(view, "search")
    assert shown(frame)[2][0] == "best"
    assert error_in(frame, "best") <= float(f"{np.nanmin(frame.plots[0].figure['data'][0]['z']):.3g}")
    frame = act(view, "offer", "sparsest")
    assert "sparsest" in shown(frame)[2]
    again = drawn(linked(view))
    assert (shown(again), again.table[1].cells) == (shown(frame), frame.table[1].cells)
    assert "best" not in [row.key for row in act(view, "use_nu", True).table]


def test_what_tuning_found_stays_on_offer_while_other_models_are_previewed():
    view = opened("data=sinc&size=30&kernel=laplacian")
    tuned = act(view, "search")
    other = act(view, "offer", "2")
    assert shown(other)[2] == ["2"]
    assert other.table[1].cells == drawn(linked(view)).table[1].cells == tuned.table[1].cells
    assert shown(act(view, "offer", "best")) == shown(tuned)
    assert other.table[1].cells[0].startswith("Tuned Laplacian:")


def test_tuning_goes_on_when_another_model_is_clicked_meanwhile():
    view = opened("size=20&kernel=linear")
    act(view, "offer", "2")
    next(control for control in view.controls() if control.name == "search").apply(None)
    assert next(view.frames(Job())).working.stage == "Tuning"
    frame = act(view, "offer", "1")
    assert (shown(frame)[2], frame.table[1].cells[0].split(":")[0]) == (["1"], "Tuned model 2")


def test_a_preview_that_is_off_the_map_says_so():
    view = opened("size=20&kernel=linear&epsilon=0")
    assert drawn(view).plots[0].figure["data"][-1]["name"] == "Previewed: off this map"
    assert act(view, "pick", {"x": 0, "y": 0}).plots[0].figure["data"][-1]["name"] == "Previewed"


def test_one_parameter_is_drawn_through_the_tuned_settings():
    view = opened("size=30&gamma=0.001&tune.mode=line")
    frame = act(view, "search")
    (line,) = (trace for trace in frame.plots[0].figure["data"] if trace["name"] == "Validation error")
    assert min(line["y"]) == pytest.approx(error_in(frame, "best"), rel=0.05)


def test_stopped_tuning_says_so_and_resumes():
    view, job = opened("size=20&kernel=linear"), Job()
    drawn(view)
    next(control for control in view.controls() if control.name == "search").apply(None)
    frames = view.frames(job)
    assert next(frames).working.stage == "Tuning"
    job.interrupted.set()
    with pytest.raises(Stopped):
        list(frames)
    assert view.on_stop()
    stopped = drawn(view)
    assert stopped.note.startswith("Stopped")
    assert "best" not in [row.key for row in stopped.table]
    assert "best" in shown(act(view, "resume"))[2]


def test_a_kernel_of_parts_gets_a_map_over_any_of_its_numbers():
    x = np.arange(30.0)
    settings = Settings(Linear() + 0.5 * (Periodic(6.0, 1.0) * RBF(0.1)))
    view = TuneView(Visitor(Experiment(curve(x, x / 9 + np.sin(x)), settings), {"tune.up": "weight_2"}))
    figure = act(view, "pick", {"x": 9, "y": 0}).plots[0].figure
    assert figure["layout"]["yaxis"]["title"]["text"] == "weight 2 (drifting season)"
    assert np.isfinite(figure["data"][0]["z"]).all()
    act(view, "apply")
    assert view.visitor.settings == replace(settings, C=1000.0).changed("weight_2", 0.005)


def test_the_doubt_in_a_score_is_one_standard_error_over_the_folds():
    ((_, score),) = cross_validate(make_folds(Experiment.starting().dataset), [Settings()])
    assert float(score_text(score).split("±")[1]) == pytest.approx(sem(score.rmse), rel=0.05)
