"""Keeping a visitor's work through uploads, edits and reloads."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from urllib.parse import parse_qs

import pytest
from samples_of_data import curve

from svr_core import Linear, Stopped
from svr_core.data.dataset import Selection
from svr_core.data.edits import Edits
from svr_core.data.generators import Recipe
from svr_core.data.source import generate
from svr_core.experiment import storage
from svr_core.experiment.advice import why_slow
from svr_core.experiment.experiment import Data, Experiment
from svr_core.experiment.settings import Settings
from svr_ui.samples import sample_experiment
from svr_ui.state.link import from_query, to_query
from svr_ui.state.snapshot import Snapshot
from svr_ui.state.upload import RowsToPredict, Upload
from svr_ui.state.visitor import Visitor

TABLE = b"a,b\n1,5\n2,-200\n3,7\n4,8\n"


def arriving(after, own=None):
    visitor = Visitor(replace(Experiment.starting(), settings=Settings(C=0.5)))
    visitor.put(lacking_data=own)
    visitor.resume(after.token)
    return visitor


@pytest.fixture
def owner():
    visitor = Visitor(Experiment.starting())
    visitor.adopt(Upload("a.csv", TABLE))
    return visitor


def test_a_link_from_someone_elses_data_is_followed_and_the_tabs_own_work_set_aside(owner):
    visitor = arriving(owner, own="0123abcd")
    assert (visitor.settings.C, visitor.experiment.data.is_own, visitor.state.lacking_data) == (0.5, False, "0123abcd")
    assert visitor.state.history.set_aside == (owner.experiment,)


def test_going_back_past_another_link_finds_the_data_and_its_reading(owner):
    data = owner.experiment.data
    visitor = arriving(arriving(owner), own=data.tag)
    assert (visitor.experiment.data, visitor.state.history.set_aside, visitor.state.lacking_data) == (data, (), None)
    assert visitor.state.reading.content == TABLE


def test_a_file_that_is_brought_back_can_still_be_corrected(owner):
    owner.adopt(Upload("b.csv", b"p,q\n1,2\n3,5\n"))
    owner.open(owner.state.history.set_aside[0])
    owner.adopt(owner.state.reading.corrected(missing=("-200",)))
    assert owner.experiment.dataset.y.tolist() == [5, 7, 8]
    assert storage.load(storage.save(owner.experiment)).dataset.source.missing_codes == ("-200",)


def test_editing_cells_keeps_the_edits_on_the_plot_of_other_rows():
    edits = Edits({1: (1.0, 11.0), 2: (2.0, 22.0), 5: (5.0, 55.0)}, frozenset({3}))
    data = replace(curve([1.0, 2.0, 3.0, 4.0], [1.0, 2.0, 3.0, 4.0]), edits=edits)
    table = data.original.source.frame.set_axis([1, 2, 3, 4])
    table.iloc[1, 1] = 20
    edited = data.with_table(table, {2}).edited
    assert dict(zip(edited.rows, edited.y, strict=True)) == {1: 11, 2: 20, 4: 4, 5: 55}


def test_correcting_a_reading_keeps_the_chosen_columns():
    visitor = Visitor(Experiment.starting())
    visitor.adopt(Upload("a.csv", b"a,b,c\n1,5,2\n2,-200,9\n3,7,4\n4,8,3\n"))
    visitor.load(visitor.experiment.data.reselected(Selection("b", ("c",))))
    visitor.adopt(visitor.state.reading.corrected(missing=("-200",)))
    assert (visitor.experiment.dataset.y.tolist(), visitor.state.history.set_aside) == ([5, 7, 8], ())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.pdf", b"%PDF-1.4\n"),
        ("a.csv", b"x\na\nb\n"),
        ("a.svr", b"x"),
        ("a.csv", b"day,y\n03/04/2020,1\n04/05/2020,2\n"),
    ],
)
def test_an_upload_that_fails_or_asks_leaves_the_data_in_place(name, content):
    visitor = Visitor(Experiment.starting())
    before = visitor.experiment
    visitor.adopt(Upload(name, content))
    assert visitor.experiment is before
    assert visitor.state.upload.failure or visitor.state.upload.table.questions


def test_two_threads_that_change_one_visitor_lose_nothing():
    visitor = Visitor(Experiment.starting())

    def count(state):
        counted = int(state.options.get("count", 0))
        time.sleep(0)  # invites the other thread in between the read and the write
        return state.with_options({"count": str(counted + 1)})

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: visitor.update(count), range(2000)))
    assert visitor.state.options["count"] == "2000"


def test_a_samples_settings_stay_behind_when_other_data_comes():
    visitor = Visitor(sample_experiment("sunspots"))
    visitor.adopt(Upload("a.csv", TABLE))
    assert visitor.settings == Settings()


def test_undo_takes_back_only_what_its_step_changed():
    visitor = Visitor(Experiment.starting())
    for epsilon in (0.5, 0.7):
        dragged = replace(visitor.experiment, settings=Settings(epsilon=epsilon))
        visitor.update(partial(Snapshot.recording, experiment=dragged, stroke=1))
    visitor.use_settings(visitor.settings.changed("C", 2))
    visitor.update(Snapshot.undoing)
    assert (visitor.settings, visitor.state.history.undo) == (Settings(C=2), ())
    visitor.update(Snapshot.redoing)
    assert visitor.settings == Settings(C=2, epsilon=0.7)


def test_a_link_whose_settings_need_its_data_shows_a_plain_fit_until_that_is_back(owner):
    owner.use_settings(Settings(log_target=True))
    owner.adopt(owner.state.reading.corrected(missing=("-200",)))
    link = from_query(parse_qs(to_query(owner.experiment, {}, "explore")))
    visitor = Visitor(link.stand_in)
    assert visitor.fit().settings == Settings()
    visitor.put(lacking_data=link.own_data, linked=link)
    visitor.resume(owner.token)
    assert visitor.fit().settings == Settings(log_target=True)


def test_a_fit_that_will_take_minutes_says_so_and_a_quick_one_does_not():
    visitor, stages = Visitor(Experiment.on(Data.of(generate(Recipe("distractors", 200_000))))), [""]
    with pytest.raises(Stopped):
        visitor.fit(lambda progress: stages.append(progress.stage), lambda: "take" in stages[-1] or len(stages) > 500)
    assert "minutes. Fewer rows, one or two columns or the linear kernel" in stages[-1]
    assert why_slow(visitor.experiment.dataset, Settings(Linear())) == ""


def test_a_large_C_is_warned_of_and_so_is_any_fit_that_turns_out_slow(monkeypatch):
    visitor, stages = Visitor(Experiment.on(Data.of(generate(Recipe("distractors", 30_000))))), [""]
    assert why_slow(visitor.experiment.dataset, visitor.settings) == ""
    assert "minutes. Fewer rows, a lower C, one" in why_slow(visitor.experiment.dataset, Settings(C=1e4))
    monkeypatch.setattr("svr_ui.state.fits._SLOW_AFTER", 0)
    with pytest.raises(Stopped):
        visitor.fit(lambda progress: stages.append(progress.stage), lambda: True)
    assert stages[-1].startswith("This fit is slow. Fewer rows, one")


def test_new_data_whose_plain_fit_would_be_slow_opens_on_a_straight_one():
    for size, is_straight in ((2000, False), (70_000, True)):
        state = Snapshot(Experiment.on(Data.of(generate(Recipe("distractors", size))))).first_fitting()
        assert (state.experiment.settings.kernel == Linear()) == is_straight
        assert state.pending_search is not None


def test_a_link_made_on_an_upload_gives_its_settings_to_that_file_and_to_no_other(owner):
    owner.use_settings(Settings(C=7.0))
    link = from_query(parse_qs(to_query(owner.experiment, {"explore.ahead": "3"}, "explore")))
    visitor = Visitor(link.stand_in)
    visitor.put(lacking_data=link.own_data, linked=link)
    visitor.adopt(Upload("b.csv", b"p,q\n1,2\n3,5\n"))
    assert (visitor.settings, visitor.state.pending_search is None) == (Settings(), False)
    visitor.adopt(Upload("renamed.csv", TABLE))
    assert (visitor.settings.C, visitor.state.options, visitor.state.pending_search) == (
        7,
        {"explore.ahead": "3"},
        None,
    )


def test_refitting_on_all_rows_keeps_the_forecast_and_other_data_drops_the_rows_to_predict(owner):
    rows = RowsToPredict(file=Upload("new.csv", b"a\n9\n"))
    owner.put(options={"explore.ahead": "3"}, to_predict=rows)
    data = owner.experiment.data
    owner.load(data.reselected(replace(data.original.selection, held_out=0.0)))
    assert (owner.state.options, owner.state.to_predict) == ({"explore.ahead": "3"}, rows)
    owner.open(Experiment.starting())
    assert (owner.state.options, owner.state.to_predict.file, owner.state.page_is_behind) == ({}, None, True)


def test_a_reload_keeps_the_fit_and_makes_no_second_one(owner):
    fitted = owner.fit()
    link = from_query(parse_qs(to_query(owner.experiment, {}, "explore")))
    visitor = Visitor(link.stand_in)
    visitor.put(lacking_data=link.own_data, linked=link)
    visitor.resume(owner.token)
    assert visitor.fit() is fitted
