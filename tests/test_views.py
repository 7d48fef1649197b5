"""The live plot's server side, driven with the messages that a browser sends."""

import gc
import queue
import random
import threading
from contextlib import contextmanager
from dataclasses import replace
from urllib.parse import parse_qs

import numpy as np
import pandas as pd
import pytest
from numba.core.event import trigger_event
from samples_of_data import act, curve, mixed
from walking import VIEWS, random_action

from benchmarks.driving import text_of
from svr_core import RBF, Laplacian, Linear, Progress, Sigmoid
from svr_core.common.compiling import interpreted
from svr_core.data.edits import Edits
from svr_core.data.generators import Recipe
from svr_core.data.source import generate
from svr_core.experiment.dataset_fit import Fitted
from svr_core.experiment.experiment import Data, Experiment
from svr_core.experiment.prediction import match_rows
from svr_core.experiment.settings import Settings
from svr_ui import first_start
from svr_ui.live.conversation import Conversation
from svr_ui.live.frame import Frame, Job
from svr_ui.state.link import from_query, to_query
from svr_ui.state.memory import BUDGET_VARIABLE
from svr_ui.state.visitor import Visitor
from svr_ui.views.explore import ExploreView

x = np.linspace(0, 5, 20)
DATA = {
    "default": Experiment.starting().data,
    "no points": replace(Experiment.starting().data, edits=Edits(blank=(0, 1, 0, 1))),
    "one": curve([1.0], [2.0]),
    "two": curve([1.0, 2.0], [2.0, 5.0]),
    "constant x": curve(0 * x + 3, np.sin(x)),
    "constant y": curve(x, 0 * x + 0.1),
    "huge": curve(1e90 * x, 1e95 * np.sin(x)),
    "tiny": curve(1e-90 * x, 1e-95 * np.sin(x)),
    "dates": curve(np.datetime64("2020-01-01", "us") + np.arange(20) * np.timedelta64(9, "D"), np.sin(x)),
    "category": curve(["a", "b"] * 10, np.sin(x)),
    "plane": Data.of(generate(Recipe("hill", 40))),
    "mixed": mixed(30),
}


@contextmanager
def talking(view):
    """Yields a function that sends actions, and returns the first reply to them."""
    replies, sent = queue.SimpleQueue(), []
    conversation = Conversation(view, replies.put)
    worker = threading.Thread(target=conversation.run, daemon=True)
    worker.start()

    def say(*actions, wait=True):
        sent.append(actions)
        conversation.receive({"seq": len(sent), "actions": actions})
        while wait and (reply := text_of(replies.get(timeout=90)))["seq"] != len(sent):
            pass
        return reply if wait else None

    yield say
    conversation.receive(None)
    worker.join(20)
    assert not worker.is_alive()


@pytest.mark.parametrize("name", DATA)
def test_a_random_walk_over_every_view_never_fails(name, caplog):
    chance = random.Random(name)
    for kind in VIEWS:
        view = kind(Visitor(Experiment(DATA[name])))
        with talking(view) as say:
            reply = say(["refresh", None])
            for _ in range(14 * bool(view.controls())):
                assert "frame" in reply or reply["failure"]
                if (action := random_action(view, chance))[0] != "preset":
                    reply = say(action)
    assert not caplog.records, caplog.text


@pytest.mark.parametrize("kind", VIEWS, ids=lambda kind: kind.key)
def test_no_open_line_is_filled(kind):
    """A fill joins a line's ends, and only an upright or level join is no false edge."""
    view = kind(Visitor(Experiment(Data.of(generate(Recipe("sine", 20))))))
    menus = [each for each in view.controls() if each.name in ("mode", "part", "show", "detail")]
    for name, value in [("refresh", None), *((each.name, key) for each in menus for key, _ in each.look["options"])]:
        for control in view.controls():
            if control.name == name:
                control.apply(value)
        *_, frame = view.frames(Job())
        for trace in (each for plot in frame.plots for each in plot.figure["data"] if each.get("fill") == "toself"):
            points = np.ma.masked_invalid(np.column_stack([trace["x"], trace["y"]]))
            for piece in np.ma.clump_unmasked(points.sum(axis=1) * points[:, 0]):
                assert np.isclose(points[piece][0], points[piece][-1]).any(), (name, value, trace["name"])


def test_a_few_support_vectors_are_drawn_over_the_curve_and_a_crowd_under_it():
    def on_top(epsilon):
        data = Data.of(generate(Recipe("sine", 1000)))
        *_, frame = ExploreView(Visitor(Experiment(data, Settings(epsilon=epsilon)))).frames(Job())
        return [trace["legendgroup"] for trace in frame.plots[0].figure["data"][-3:]]

    assert (on_top(0.7), on_top(0.1)) == (["curve", "bounded", "free"], ["bounded", "free", "curve"])


def test_a_drag_and_a_link_give_the_same_readouts():
    data = Data.of(generate(Recipe("sine", 1000)))
    dragged = ExploreView(Visitor(Experiment(data)))
    for C in np.geomspace(1, 200, 12):
        dragged.visitor.use_settings(Settings(C=C))
        views = dragged, ExploreView(Visitor(dragged.visitor.experiment))
        warm, cold = (
            [stat.value for stat in list(view.frames(Job()))[-1].stats[:-1]] for view in views
        )  # but the time
        assert warm == cold


def test_a_frame_does_not_claim_a_change_that_the_page_made_while_it_was_drawn():
    class Overtaken(ExploreView):
        def frames(self, job):
            for frame in super().frames(job):
                self.visitor.load(DATA["two"])
                self.visitor.fit()
                yield frame

    visitor = Visitor(Experiment.starting())
    with talking(Overtaken(visitor)) as say:
        assert say(["refresh", None])["version"] != visitor.version(visitor.state.changes)


def test_input_that_is_sent_ahead_interrupts_only_once_the_last_is_answered():
    interrupted, replies = [], []

    class Overtaken(ExploreView):
        def frames(self, job):
            is_first = not replies
            conversation.receive({"seq": 2, "actions": [["C", 3]]} if is_first else None)
            interrupted.append(job.stop())
            yield Frame([])
            interrupted.append(job.stop())

    conversation = Conversation(Overtaken(Visitor(Experiment.starting())), replies.append)
    conversation.receive({"seq": 1, "actions": [["C", 2]]})
    conversation.run()
    assert interrupted == [False, True, True, True]  # closing the socket waits for no answer
    assert [text_of(reply)["seq"] for reply in replies] == [1, 2]


def test_a_waiting_page_is_told_of_the_compiler_while_it_runs(monkeypatch):
    monkeypatch.setattr("svr_ui.live.conversation.PATIENCE", 0)
    stages = []

    class Waiting(ExploreView):
        def frames(self, job):
            job.progress(Progress("Fitting", 0.5))
            with trigger_event("numba:compile"):
                stages.append(text_of(conversation.status())["working"]["stage"])
            stages.append(text_of(conversation.status())["working"]["stage"])
            conversation.receive(None)
            yield from ()

    conversation = Conversation(Waiting(Visitor(Experiment.starting())), lambda text: None)
    conversation.receive({"seq": 1, "actions": []})
    conversation.run()
    assert stages[0].startswith("Compiling the solver") and stages[1] == "Fitting"


def test_nu_comes_back_as_it_was_left_until_the_settings_are_reset():
    view = ExploreView(Visitor(Experiment.starting()))
    for action in (("use_nu", True), ("nu", 0.2), ("use_nu", False), ("use_nu", True)):
        act(view, *action)
    assert view.visitor.settings.nu == 0.2
    for action in (("reset", None), ("use_nu", True)):
        act(view, *action)
    assert view.visitor.settings.nu == 0.3


def test_the_opening_fit_does_not_wait_for_the_compiler(monkeypatch):
    monkeypatch.setattr(first_start, "small_fits_are_ready", threading.Event())
    monkeypatch.setattr(interpreted, "is_set", lambda: True)
    replies = queue.SimpleQueue()
    conversation = Conversation(ExploreView(Visitor(Experiment.starting())), replies.put)
    conversation.receive({"seq": 1, "actions": []})
    threading.Thread(target=conversation.run, daemon=True).start()
    assert [bool(text_of(replies.get(timeout=20))["fit"]) for _ in range(2)] == [False, True]
    conversation.receive(None)


@pytest.mark.parametrize(("rows", "kernel"), [(2000, RBF()), (100, Sigmoid())])
def test_a_page_that_waits_for_the_other_process_to_compile_shows_its_points_and_says_so(rows, kernel, monkeypatch):
    monkeypatch.setattr(interpreted, "is_set", lambda: not ready.is_set())
    monkeypatch.setattr("svr_ui.live.conversation.PATIENCE", 0)
    monkeypatch.setattr(first_start, "small_fits_are_ready", ready := threading.Event())
    replies = queue.SimpleQueue()
    experiment = Experiment(Data.of(generate(Recipe("sine", rows))), Settings(kernel))
    conversation = Conversation(ExploreView(Visitor(experiment)), replies.put)
    conversation.receive({"seq": 1, "actions": []})
    threading.Thread(target=conversation.run, daemon=True).start()
    points = text_of(replies.get(timeout=20))
    assert (points["fit"], len(points["frame"]["plots"])) == (None, 1)
    while (status := conversation.status()) is None:
        assert replies.empty()
    assert text_of(status)["working"]["stage"].startswith("Compiling the solver")
    ready.set()
    assert text_of(replies.get(timeout=90))["fit"]
    conversation.receive(None)


def test_a_burst_of_inputs_against_a_slow_fit_loses_none_and_leaving_stops_the_work():
    visitor = Visitor(Experiment(Data.of(generate(Recipe("distractors", 100_000)))))
    with talking(ExploreView(visitor)) as say:  # a fit would take minutes
        for action in (["C", 5], ["kernel", "laplacian"], ["gamma", 0.5], ["use_nu", True], ["nu", 0.2]):
            say(action, wait=False)
        assert say(["stop", None])["halted"]
        assert say(["refresh", "unless stopped"])["halted"]  # as when the page opens Predict
        say(["refresh", None], wait=False)
    assert visitor.settings.describe() == "C = 5, ν = 0.2, γ = 0.5"


def test_a_table_too_large_for_the_memory_budget_is_kept_but_not_fitted(monkeypatch):
    visitor = Visitor(Experiment(data := curve([f"k{i % 50}" for i in range(1000)], np.arange(1000.0))))
    with talking(ExploreView(visitor)) as say:
        monkeypatch.setenv(BUDGET_VARIABLE, "0.0008")
        failure = say(["refresh", None])["failure"]
        assert "1,000 rows of 50 encoded features takes about 0.00082 GB" in failure
        assert "“x” alone has 50 categories" in failure
        assert visitor.experiment.data is data
        monkeypatch.setenv(BUDGET_VARIABLE, "0.0009")
        assert "frame" in say(["refresh", None])


def test_running_out_of_memory_is_told_in_plain_words():
    class Greedy(ExploreView):
        def frames(self, job):
            yield np.empty(2**55)

    with talking(Greedy(Visitor(Experiment.starting()))) as say:
        assert say(["refresh", None])["failure"].startswith("There is not enough memory for this fit.")


def test_old_fits_are_let_go():
    visitor = Visitor(Experiment.starting())
    with talking(ExploreView(visitor)) as say:
        for C in range(1, 60):
            say(["C", C])
        gc.collect()
        assert (
            sum(type(item) is Fitted and item.dataset is visitor.experiment.dataset for item in gc.get_objects()) == 1
        )
    token = visitor.token
    del visitor, say
    gc.collect()
    assert Visitor.find(token) is None


def test_large_data_is_thinned_in_the_drawing_only():
    visitor = Visitor(Experiment(Data.of(generate(Recipe(size=20_000)))))
    *_, frame = ExploreView(visitor).frames(Job())
    drawn = sum(len(trace["x"]) for trace in frame.plots[0].figure["data"] if trace["mode"] == "markers")
    assert 1500 < drawn < 2300
    assert f"Drawing {drawn:,} of 20,000 points" in frame.footnote
    assert len(visitor.state.fitted.svr.beta) == 16_000


def test_many_free_support_vectors_are_thinned_evenly_and_drawn_on_the_tubes_edge():
    x = np.arange(20_000.0)
    walk = curve(x, np.random.default_rng(0).normal(size=len(x)).cumsum())
    *_, frame = ExploreView(Visitor(Experiment(walk, Settings(Laplacian(30), C=100, epsilon=0)))).frames(Job())
    free, fit = (next(t for t in frame.plots[0].figure["data"] if t["legendgroup"] == k) for k in ("free", "curve"))
    counts = np.histogram(free["x"], 20)[0]
    assert counts.max() < 1.6 * counts.min()
    np.testing.assert_allclose(np.interp(free["x"], fit["x"], fit["y"]), free["y"], atol=0.1)


def test_the_slider_of_a_wide_table_reaches_a_smaller_gamma():
    def lowest(shape):
        controls = ExploreView(Visitor(Experiment.on(Data.of(generate(Recipe(shape)))))).controls()
        return next(control.look["low"] for control in controls if control.name == "gamma")

    assert (lowest("sine"), lowest("distractors")) == (1e-3, 1e-4)
    each = Experiment(Data.of(generate(Recipe("distractors"))), Settings(Laplacian((0.1,) * 10)))
    controls = ExploreView(Visitor(each, {"explore.gamma-columns": "open"})).controls()
    assert [control.look["low"] for control in controls if control.name.startswith("gamma-columns-")] == [1e-4] * 10


def test_a_page_that_opens_on_a_long_fit_shows_the_one_before_once():
    visitor = Visitor(Experiment(Data.of(generate(Recipe("hill", 31_000))), Settings(Linear())))
    visitor.fit()
    visitor.use_settings(Settings(Linear(), C=2))
    view = ExploreView(visitor)
    first, second = *view.previews(), *view.frames(Job())
    assert (first.note.startswith("The previous fit"), first.is_new, second.is_new) == (True, False, True)
    visitor.use_settings(Settings(Linear(), C=3))
    assert not list(view.previews())
    assert len(list(view.frames(Job()))) == 1


def test_the_residuals_fill_their_plot():
    visitor = Visitor(Experiment(Data.of(generate(Recipe("hill", 300, noise=0.02))), Settings(C=100, epsilon=0.01)))
    (frame,) = ExploreView(Visitor(visitor.experiment, {"explore.picture": "residuals"})).frames(Job())
    reach = frame.plots[0].figure["layout"]["yaxis"]["range"][1]
    assert 0.45 < np.abs(visitor.fit().residuals).max() / reach < 1


def test_a_slice_draws_no_raw_points():
    view = ExploreView(Visitor(Experiment(DATA["plane"]), {"explore.picture": "slice"}))
    (frame,) = view.frames(Job())
    assert [trace["legendgroup"] for trace in frame.plots[0].figure["data"] if trace["mode"] == "markers"] == ["rug"]


def test_a_preset_sets_drawn_points_aside_and_gives_them_back():
    visitor = Visitor(Experiment.starting())
    with talking(ExploreView(visitor)) as say:
        say(["add", {"x": 0.5, "y": 7.0}], ["preset", "overfit"], ["add", {"x": 0, "y": 1}], ["preset", "outliers"])
        assert 7.0 not in visitor.experiment.dataset.y
        say(["bring_back", "1"])
    assert visitor.experiment.dataset.y[-1] == 7.0
    assert [kept.data.label for kept in visitor.state.history.set_aside] == ["Sine, edited (51 points)"]


def test_a_demo_comes_back_from_its_link_with_its_zoom_and_sentence():
    view = ExploreView(Visitor(Experiment.starting()))
    shown = act(view, "preset", "beyond")
    link = from_query(parse_qs(to_query(view.visitor.experiment, {}, "explore")))
    (again,) = ExploreView(Visitor(link.experiment)).frames(Job())
    assert again.plots[0].figure["layout"]["xaxis"]["range"][1] > 8
    assert again.note == shown.note != ""


def test_the_view_reaches_an_extrapolated_prediction():
    visitor = Visitor(Experiment(curve(x, 2 * x), Settings(Linear(), epsilon=0.01)))
    dataset = visitor.experiment.dataset
    visitor.put(new_rows=match_rows(dataset, pd.DataFrame({dataset.columns[0].name: [50.0]}), np.array([1])))
    (frame,) = ExploreView(visitor).frames(Job())
    assert 100 < frame.plots[0].figure["layout"]["yaxis"]["range"][1] < 125


def test_a_zoom_comes_back_from_its_link():
    view = ExploreView(Visitor(Experiment.starting()))
    list(view.frames(Job()))
    act(view, "zoom", [-1.0, 0.5, 0.0, 2.0])
    link = from_query(parse_qs(to_query(view.visitor.experiment, view.visitor.state.options, "explore")))
    (again,) = ExploreView(Visitor(link.experiment, link.options)).frames(Job())
    layout = again.plots[0].figure["layout"]
    assert [*layout["xaxis"]["range"], *layout["yaxis"]["range"]] == pytest.approx([-1, 0.5, 0, 2], abs=1e-6)


def test_contours_have_labels_a_key_and_a_hover_and_hide_no_point():
    link = from_query(parse_qs("data=hill&explore.picture=contour"))
    (frame,) = ExploreView(Visitor(link.experiment, {"explore.picture": "contour"})).frames(Job())
    lines = frame.plots[0].figure["data"][0]
    assert lines["contours"]["coloring"] == "lines" and lines["contours"]["showlabels"]
    assert len({colour for _, colour in lines["colorscale"]}) > 1 and "%{z" in lines["hovertemplate"]
