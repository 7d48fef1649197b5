"""Intervals, importance, suspect rows and the profiler, against independent answers; and their views."""

import gc
import weakref
from dataclasses import replace
from urllib.parse import parse_qs

import numpy as np
import pandas as pd
import pytest
from samples_of_data import HOSTILE, curve, mixed
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.inspection import permutation_importance
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from svr_core import RBF, InputError, Laplacian, Linear, Periodic, Stopped, find_model
from svr_core.analysis import out_of_fold as folding
from svr_core.analysis.folds import make_folds
from svr_core.analysis.importance import importance
from svr_core.analysis.intervals import held_out_inside, intervals
from svr_core.analysis.nearness import nearness
from svr_core.analysis.out_of_fold import out_of_fold
from svr_core.analysis.predictions import forecast_with_interval, predictions
from svr_core.analysis.profiles import profiles, pulls
from svr_core.analysis.suspects import suspects
from svr_core.data.dataset import Selection
from svr_core.data.edits import Edits
from svr_core.data.generators import Recipe, draw_table
from svr_core.data.source import Source, generate
from svr_core.experiment.dataset_fit import fit_dataset
from svr_core.experiment.experiment import Data, Experiment
from svr_core.experiment.prediction import match_rows
from svr_core.experiment.settings import Settings
from svr_ui.exports.explanation import explanation
from svr_ui.exports.report import report
from svr_ui.figures.encoding import to_message
from svr_ui.live.frame import Job
from svr_ui.state.link import from_query, to_query
from svr_ui.state.visitor import Visitor
from svr_ui.text import adding_up
from svr_ui.views.explain.profiler import FAR
from svr_ui.views.explain.view import ExplainView
from svr_ui.views.explore import ExploreView

TIGHT = Settings(epsilon=0.05)


class Unhurried(Job):
    def pause(self, seconds):
        pass


def table(frame, **selection):
    return Data.of(Source.of("t.csv", frame), Selection(frame.columns[-1], tuple(frame.columns[:-1]), **selection))


def generated(settings=TIGHT, **recipe):
    return fit_dataset(Data.of(generate(Recipe(**recipe))).original, settings)


def wandering(seed=0, rows=120):
    values = 50 + np.random.default_rng(seed).normal(0.2, 1, rows).cumsum()
    return table(pd.DataFrame({"day": pd.date_range("2020", periods=rows, unit="us"), "y": values}), split="latest")


def act(view, name, value=None):
    next(control for control in view.all_controls() if control.name == name).apply(value)
    return last(view)


def last(view):
    *_, frame = view.frames(Unhurried())
    to_message([frame.describe(), [control.describe() for control in view.all_controls()]])
    return frame


def layer(frame, name):
    return [trace for trace in frame.plots[0].figure["data"] if trace["legendgroup"] == name]


def test_out_of_fold_predictions_are_scikit_learns():
    fitted = generated()
    data, errors = fitted.dataset, out_of_fold(fitted)
    rival = make_pipeline(StandardScaler(), SVR(C=10, gamma=1, epsilon=0.05, tol=1e-6))
    splits = [[np.searchsorted(data.training, rows) for rows in (f.train, f.test)] for f in make_folds(data, count=10)]
    X, y = data.X[data.training], data.y[data.training]
    theirs = cross_val_predict(TransformedTargetRegressor(rival, transformer=StandardScaler()), X, y, cv=splits)
    assert errors.predictions[np.argsort(errors.rows)] == pytest.approx(theirs, abs=0.01)


def test_folds_are_fitted_once_outlast_a_stop_and_go_with_the_fit(monkeypatch):
    fitted, fits, fit_scaled = generated(), [], folding.fit_scaled
    monkeypatch.setattr(folding, "fit_scaled", lambda *a, **k: (fit_scaled(*a, **k), fits.append(1))[0])
    with pytest.raises(Stopped):
        intervals(fitted, stop=lambda: len(fits) > 3)
    assert intervals.known(fitted) is None
    intervals(fitted), suspects(fitted), importance(fitted), nearness(fitted.dataset)
    assert len(fits) == 10 + 1 + 5  # one was stopped; importance has too few held-out rows, and so its own folds
    alive = weakref.ref(fitted), weakref.ref(fitted.dataset)
    del fitted
    gc.collect()
    assert [each() for each in alive] == [None, None]


def test_intervals_follow_noise_that_grows_along_x():
    fitted = generated(size=1500, noise_kind="growing")
    x, y = draw_table(Recipe(size=6000, noise_kind="growing", seed=2)).to_numpy().T
    low, high = intervals(fitted).around(x[:, None], fitted.predict(x[:, None]))
    thirds = np.digitize(x, [-1, 1])
    assert np.bincount(thirds, (low <= y) & (y <= high)) / np.bincount(thirds) == pytest.approx([0.9] * 3, abs=0.05)
    assert (high - low)[thirds == 2].mean() > 3 * (high - low)[thirds == 0].mean()


@pytest.mark.parametrize(("level", "deviations"), [(0.5, 0.674), (0.9, 1.645)])
def test_even_noise_gives_its_own_quantile_and_the_held_out_share_is_counted(level, deviations):
    fitted = generated(size=1500)
    data = fitted.dataset
    low, high = intervals(fitted).around(data.X, fitted.predictions, level)
    assert (high - low) / 2 == pytest.approx(np.full(1500, 0.2 * deviations), rel=0.08)
    assert held_out_inside(fitted, level) == (((low <= data.y) & (data.y <= high))[data.held_out].sum(), 300)


def test_held_out_rows_do_not_shape_the_interval_and_a_log_scale_makes_it_a_ratio():
    x = np.linspace(0, 5, 100)
    data = curve(x, np.exp(x + np.random.default_rng(0).normal(0, 0.3, 100))).original
    spoilt = replace(data, y=np.where(data.held_out, 7 * data.y, data.y))
    fits = [fit_dataset(each, Settings(Linear(), log_target=True)) for each in (data, spoilt)]
    (low, high), again = (intervals(each).around(data.X, each.predict(data.X)) for each in fits)
    np.testing.assert_array_equal((low, high), again)
    assert np.sqrt(low * high) == pytest.approx(fits[0].predict(data.X))


def test_a_forecasts_interval_widens_and_holds_most_of_the_future():
    fits = [fit_dataset(wandering(seed).original, Settings(Linear())) for seed in range(20)]
    assert np.mean([np.divide(*held_out_inside(fitted)) for fitted in fits]) > 0.8
    ahead = forecast_with_interval(fits[0], 30, 0.8)
    assert list(ahead) == ["day", "y", "y, 80% low", "y, 80% high"]
    assert (np.diff(ahead["y, 80% high"] - ahead["y, 80% low"]) > 0).all()


def test_the_library_gives_intervals_and_refuses_a_level_that_it_cannot_reach():
    found = find_model(draw_table(Recipe(size=60)), "y")
    new = pd.DataFrame({"x": [1.0, np.nan]})
    low, high = found.interval(new, level=0.9)
    assert low[0] < found.predict(new)[0] < high[0] < low[0] + 1.2
    assert np.isnan([low[1], high[1]]).all()
    for level, message in [(90, "between 0 and 1"), ("high", "number"), (0.99, "99 rows, and there are 60")]:
        with pytest.raises(InputError, match=message):
            found.interval(new, level)


def test_importance_is_scikit_learns_and_puts_idle_features_last():
    fitted = generated(Settings(RBF(0.05)), shape="distractors", size=400)

    class Same(RegressorMixin, BaseEstimator):
        fit = predict = staticmethod(fitted.predict)

    data, ours = fitted.dataset, importance(fitted)
    X, y = data.X[data.held_out], data.y[data.held_out]
    theirs = permutation_importance(Same(), X, y, scoring="neg_root_mean_squared_error", n_repeats=20, random_state=1)
    assert ours.rise == pytest.approx(theirs.importances_mean, rel=0.1, abs=0.01)
    assert set(ours.order[:5]) == set(range(5))
    assert (ours.rise[:5] > 2 * ours.standard_error[:5]).all()


def test_one_wrong_held_out_value_does_not_set_the_importance():
    X = np.random.default_rng(0).uniform(size=(400, 4))
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "idle": X[:, 2], "y": 9 + 5 * X[:, 0] + X[:, 1] + X[:, 3] / 2})
    clean = importance(fitted := fit_dataset(table(frame).original, Settings(Linear())))
    frame.loc[place := fitted.dataset.testing[3], "y"] *= 10
    view = ExplainView(visitor := Visitor(Experiment(table(frame), Settings(Linear()))))
    assert act(view, "show", "importance").footnote.startswith(f"Without row {fitted.dataset.rows[place]},")
    assert importance(visitor.fit()).rise == pytest.approx(clean.rise, rel=0.1, abs=0.005)
    assert not len(clean.left_out)


def test_rare_large_values_that_the_fit_foresees_count_toward_the_importance():
    a, idle = np.random.default_rng(0).uniform(size=(2, 1000))
    frame = pd.DataFrame({"idle": idle, "a": a, "y": 100.0 * (a > 0.96)})
    found = importance(fit_dataset(table(frame).original, Settings(RBF((0.01, 30)), C=100, epsilon=0.001)))
    assert (found.order[0], len(found.left_out)) == (1, 0)


def test_a_sum_is_written_whatever_its_terms():
    assert adding_up(96.0123, 95.9958, 0.0165) == ["96.0123", "95.9958", "0.0165"]
    assert adding_up(np.inf, np.nan, 1e-300) == ["–", "–", "1e−300"]


@pytest.mark.parametrize("log_target", [False, True])
def test_the_listed_pulls_add_up_to_the_prediction_however_much_they_cancel(log_target):
    x = np.linspace(0, 3, 90)
    data = table(pd.DataFrame({"x": x, "y": 5 + x * x + np.sin(40 * x)}))
    frame = last(ExplainView(Visitor(Experiment(data, Settings(RBF(0.01), C=1000, log_target=log_target)))))
    own, *listed = (getattr(row, "cells", row)[1] for row in frame.table[1:])
    terms = [float(pull.replace("↑ ", "").replace("↓ ", "-").replace(",", "")) for pull in listed]
    prediction = float(frame.formula[0].value)
    assert max(terms) > 50 * float(own)
    assert [sum(terms), float(own)] == pytest.approx([np.log(prediction) if log_target else prediction] * 2, rel=0.02)


def test_a_quick_season_is_drawn_truly_or_said_to_be_too_quick_and_gets_a_close_up():
    def explaining(cycles):
        x = np.random.default_rng(0).uniform(0, cycles, 1500)
        data = table(pd.DataFrame({"x": x, "y": np.where(x == x[7], -999, np.sin(2 * np.pi * x))}))
        return ExplainView(Visitor(Experiment(data, Settings(Periodic(1.0), C=10, epsilon=0.001))))

    view = explaining(375)
    for frame in (what_if := last(view), act(view, "show", "suspects")):
        assert np.diff(layer(frame, "curve")[0]["x"]).max() < 0.25
        assert "too often" not in frame.footnote
    whole, close = (plot.figure["layout"] for plot in what_if.plots)
    assert np.ptp(close["xaxis"]["range"]) == pytest.approx(8, rel=0.1) and whole["yaxis"]["range"][0] > -5
    act(view, "show", "prediction")
    for row in (5, 300, 900, 1400):
        low, high = (plot := act(view, "row", row).plots[1]).figure["layout"]["xaxis"]["range"]
        drawn = {each["legendgroup"]: each for each in plot.figure["data"]}
        x, y = (np.asarray(drawn["curve"][letter], float) for letter in "xy")
        assert low < drawn["new"]["x"][0] < high and drawn["new"]["x"][0] in x and (np.diff(x) >= 0).all()
        np.testing.assert_allclose(y, view.visitor.state.fitted.predict(x[:, None]), atol=1e-9)
    view = explaining(700)
    assert "too often" in last(view).footnote and "too often" in act(view, "show", "suspects").footnote
    assert "too often" in next(explanation(view.visitor.state.fitted, {})).sentence


def test_leaving_out_a_wild_row_leaves_epsilon_as_it_reads():
    data = table(pd.DataFrame({"x": np.arange(60.0), "y": np.where(np.arange(60) % 29 == 9, 99, np.arange(60) % 5)}))
    view = ExplainView(visitor := Visitor(Experiment.on(data)))
    before, unit = visitor.fit().epsilon, data.original.scaling.y_scale
    act(view, "leave_out", act(view, "show", "suspects").table[1].key)
    assert visitor.experiment.dataset.scaling.y_scale < 0.8 * unit
    assert visitor.fit().epsilon == pytest.approx(before)
    act(view, "undo")
    assert visitor.settings == Experiment.on(data).settings


def test_a_row_that_is_not_in_use_is_named_with_the_one_that_stands_in():
    view = ExplainView(Visitor(Experiment.on(mixed().leaving_out((20,)))))
    assert act(view, "row", 20).footnote == "Row 20 is not in use, so this starts from row 19."
    assert act(view, "row", 21).footnote == ""


def test_a_category_is_one_input_and_few_held_out_rows_give_way_to_folds():
    found = importance(fit_dataset(mixed(120).original, Settings(RBF(0.2))))
    assert (found.order.tolist(), found.is_held_out) == ([0, 1, 2], False)


@pytest.mark.parametrize("split", ["random", "latest"])
def test_wrong_values_are_found_though_the_fit_passes_through_them(split):
    frame, planted = draw_table(Recipe("friedman", 300, noise=0.1)), [3, 50, 120, 200, 290]
    frame.loc[planted, "y"] += 3
    fitted = fit_dataset(table(frame, split=split).original, Settings(Laplacian(0.05), C=1000, epsilon=0.05))
    assert np.abs(fitted.residuals[fitted.dataset.training]).max() < 0.1
    assert set(planted) <= set(suspects(fitted).rows[:10])
    assert suspects(fitted).standing_out >= 4
    assert suspects(generated(size=300)).standing_out == 0


def test_a_point_is_far_though_each_input_is_within_its_range():
    a, noise = np.random.default_rng(0).uniform(0, 1, (2, 200))
    fitted = fit_dataset(table(pd.DataFrame({"a": a, "b": 1 - a + noise / 10, "y": a})).original, TIGHT)
    new = pd.DataFrame({"a": [0.5, 0.9, 2, np.nan], "b": [0.55, 0.9, 0, 0]})
    found = predictions(fitted, match_rows(fitted.dataset, new, np.arange(4)), 0.9)
    assert found["note"].tolist() == ["", "far from all training rows", "outside the training range", "no value for a"]
    assert (found["90% low"] < found["90% high"]).tolist() == [True, True, True, False]


@pytest.mark.parametrize("split", ["random", "latest"])
def test_wrong_rows_are_found_beyond_the_folds_sample(monkeypatch, split):
    monkeypatch.setattr("svr_core.analysis.out_of_fold.SAMPLE", 300)
    x, wrong = np.linspace(0, 9, 3000), np.arange(150, 3000, 300)
    y = x + np.random.default_rng(0).normal(0, 0.1, 3000) + 5 * np.isin(np.arange(3000), wrong)
    found = suspects(fit_dataset(table(pd.DataFrame({"x": x, "y": y}), split=split).original, Settings(Linear())))
    assert sorted(found.rows) == list(range(3000))
    assert sorted(found.rows[: found.standing_out]) == wrong.tolist()


def test_one_wild_row_does_not_make_the_gap_to_it_near():
    x = np.append(np.linspace(0, 10, 13), 1000)
    near = nearness(table(pd.DataFrame({"x": x, "y": np.sin(x)})).original)
    assert near.is_far(np.array([[5.1], [300], [700], [1000]])).tolist() == [False, True, True, False]


def test_profiles_fade_where_no_row_is_near_and_pulls_add_up():
    fitted = fit_dataset(mixed(200).original, Settings(RBF(0.2)))
    data, point = fitted.dataset, fitted.dataset.X[0]
    along = {0: np.linspace(-5, 15, 60), 1: np.arange(3.0), 2: np.linspace(1.5e12, 1.7e12, 60)}
    for profile in profiles(fitted, point, along):
        gaps = cdist(*(data.scaling.features(X) for X in (profile.X, data.X[data.training]))).min(axis=1)
        assert profile.is_near.tolist() == (gaps < nearness(data).reach).tolist()
        assert profile.predictions == pytest.approx(fitted.predict(profile.X))
    places, terms = pulls(fitted, point)
    assert set(places) == set(np.flatnonzero(fitted.beta))
    assert terms.sum() + fitted.scaling.restore(fitted.svr.intercept) == pytest.approx(fitted.predict(point[None])[0])


def test_the_point_moves_along_any_kind_of_input_and_a_link_holds_it_without_values():
    data = mixed()
    view = ExplainView(visitor := Visitor(Experiment.on(data)))
    last(view)
    act(view, "row", 21)
    act(view, "input0", 7.432)
    act(view, "scrub", {"x": 1.2, "y": 0, "plot": "along1"})
    frame = act(view, "input2", 10.5)
    assert {plot.title: plot.caption for plot in frame.plots} == {
        HOSTILE[0]: "7.432",
        "role": "=SUM(A1)",
        HOSTILE[1]: "2020-01-11 18:30:00",
    }
    query = to_query(visitor.experiment, visitor.state.options, "explain")
    assert not any(secret in query for secret in ("7.43", "SUM", "role", "2020"))
    again = last(ExplainView(Visitor(Experiment.on(data), from_query(parse_qs(query)).options)))
    assert (again.formula, again.table) == (frame.formula, frame.table)
    assert act(view, "take", frame.table[2].key).table[1].cells[3:] == frame.table[2].cells[3:]
    act(view, "input0", 7.432)
    visitor.open(other := Experiment.on(Data.of(generate(Recipe("hill")))))
    assert last(view).formula == last(ExplainView(Visitor(other))).formula


def test_a_date_is_typed_as_a_date_and_a_refusal_names_its_control():
    view = ExplainView(visitor := Visitor(Experiment.on(mixed())))
    last(view)
    for typed in ("2020-01-11 18:30:00", "2020-01-12"):
        act(view, "input2", typed)
        assert next(each for each in view.controls() if each.name == "input2").look["reading"].startswith(typed)
    assert "2020-01-12 00:00:00, the fit predicts" in next(explanation(visitor.fit(), visitor.state.options)).sentence
    for typed in ("1999-01-01", "11/01/2020", 2020):
        with pytest.raises(InputError, match="must be a date from 2020-01-01"):
            act(view, "input2", typed)
    with pytest.raises(InputError, match=r"^row must be"):
        act(view, "row", "2020-01-12")


def test_the_profiler_marks_a_far_point():
    a = np.linspace(0, 1, 60)
    view = ExplainView(Visitor(Experiment.on(table(pd.DataFrame({"a": a, "b": a**2, "y": a})))))
    assert last(view).note == ""
    assert act(view, "input1", 1.0).note == FAR


@pytest.mark.parametrize("edits", [Edits(), Edits({500: (0.0, 9.0)})])
def test_one_click_leaves_a_suspect_out_and_undo_brings_it_back(edits):
    data = replace(Data.of(generate(Recipe(outliers=0.01))), edits=edits)
    view = ExplainView(visitor := Visitor(Experiment.on(data)))
    first = act(view, "show", "suspects").table[1]
    assert first.key not in [row.key for row in act(view, "leave_out", first.key).table[1:]]
    assert set(data.edited.rows) - set(visitor.experiment.dataset.rows) == {int(first.key)}
    assert act(view, "undo").table[1] == first


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"x": np.arange(4.0), "y": np.arange(4.0)}),
        pd.DataFrame({"x": np.arange(7.0), "y": np.arange(7.0) ** 2}),
        pd.DataFrame({"x": np.arange(30.0), "z": np.arange(30.0) % 4, "y": 5.0}),
        pd.DataFrame({"x": 1.0, "y": np.arange(30.0)}),
        pd.DataFrame({"x": pd.array(list("abc") * 10, "str"), "y": np.arange(30.0) * 1e-9}),
        pd.DataFrame(np.random.default_rng(0).normal(size=(20, 15)) * 1e30).rename(columns=str),
    ],
    ids=["four rows", "seven rows", "flat", "one x", "a category", "wide and huge"],
)
@pytest.mark.parametrize("split", ["random", "latest"])
def test_odd_data_is_explained_or_told_why_not(frame, split):
    options = {"explain.row": "9" * 40, "explain.at0": "nan", "explain.chosen": "-1", "explore.interval": "on"}
    visitor = Visitor(Experiment.on(table(frame, split=split)), options)
    for part in ("prediction", "importance", "suspects"):
        visitor.update(lambda state, part=part: state.with_options({"explain.show": part}))
        drawn = last(ExplainView(visitor))
        assert bool(drawn.plots) == (len(frame) > 5)
        assert "nan" not in repr([drawn.headline, drawn.formula, drawn.stats, drawn.table])
    assert last(ExploreView(visitor)).plots
    assert "How far to trust it" in report(visitor.experiment.data, visitor.fit(), options)


def test_explores_band_comes_after_the_frame_and_is_never_another_fits():
    view = ExploreView(Visitor(Experiment.starting()))
    assert not layer(last(view), "interval")
    first = layer(act(view, "interval", True), "interval")[0]["y"]
    view.visitor.use_settings(Settings(RBF(0.01)))
    bare, full = view.frames(Unhurried())
    assert not np.isfinite(layer(bare, "interval")[0]["y"]).any()
    assert np.nanmax(np.abs(layer(full, "interval")[0]["y"] - first)) > 0.1
    assert (bare.is_new, full.is_new) == (True, False)


def test_a_forecast_has_its_band_from_the_start():
    view = ExploreView(Visitor(Experiment.on(data := wandering())))
    x = layer(act(view, "ahead", 10), "interval")[0]["x"]
    assert np.nanmin(x) > data.original.X.max()
    assert not layer(act(view, "interval", False), "interval")


def test_stop_drops_the_interval_and_keeps_the_picture():
    explore = ExploreView(Visitor(Experiment.starting(), {"explore.interval": "on"}))
    explain = ExplainView(explore.visitor)
    for view in (explore, explain):
        next(view.frames(Job()))
        assert view.on_stop()
        assert not layer(last(view), "interval")
    assert layer(act(explain, "resume"), "interval")


def test_a_long_tail_gets_a_log_axis_that_can_be_dragged_at_its_low_end():
    size, other = np.random.default_rng(0).uniform(0, 10, (2, 80))
    view = ExplainView(Visitor(Experiment.on(table(pd.DataFrame({"size": np.exp(size), "other": other, "y": size})))))
    last(view)
    plots = act(view, "scrub", {"x": 3.14159, "y": 0, "plot": "along0"}).plots
    assert [plot.figure["layout"]["xaxis"]["type"] for plot in plots] == ["log", "linear"]
    assert plots[0].caption == "3.1"
    near = nearness(view.visitor.experiment.dataset)
    assert near.is_far(np.array([[3.0, 5], [0.001, 5]])).tolist() == [False, True]


def test_the_forecast_is_the_refits_and_comes_with_its_test_on_the_page_and_in_the_report():
    view = ExploreView(visitor := Visitor(Experiment.on(data := wandering())))
    frame = act(view, "ahead", 3)
    inside, rows = held_out_inside(visitor.fit())
    tested = f"Tested on 24 held-out rows, the 90% interval held {inside / rows:.0%}."
    page = report(data, visitor.fit(), visitor.state.options)
    assert tested in frame.footnote
    assert tested in page.partition("<h2>Forecast")[2].partition("</section>")[0]
    assert f"<td>2020-05-02<td>{layer(frame, 'forecast')[0]['y'][-1]:.4g}<td>" in page
    visitor.load(data.reselected(replace(data.original.selection, held_out=0.0)))
    assert layer(act(view, "ahead", 3), "forecast")[0]["y"] == pytest.approx(layer(frame, "forecast")[0]["y"])


def test_even_noise_in_a_table_held_out_by_time_gives_an_even_interval():
    random = np.random.default_rng(0)
    X = random.uniform(-2, 2, (150, 4))
    frame = pd.DataFrame(X, columns=list("abcd")).assign(y=np.sin(X[:, 1]) + X[:, 2] + random.normal(0, 0.3, 150))
    data = Data.of(Source.of("t", frame), Selection("y", tuple("abcd"), split="latest", left_out=(7,)))
    fitted = fit_dataset(data.original, Settings(RBF(0.1)))
    low, high = intervals(fitted).around(X, fitted.predict(X))
    assert (high - low).max() < 2 * (high - low).min()
    assert "<th>Rows left out by hand<td>7" in report(data, fitted, {})


@pytest.mark.parametrize(
    ("levels", "labels"),
    [
        ([f"District {k}" for k in range(10, 19)], [str(k) for k in range(10, 19)]),
        (
            ["Bungalow", "Detached", "Flat", "Semi-detached", "Terrace"],
            ["Bungalow", "Detached", "Flat", "Semi-det…", "Terrace"],
        ),
        (["Agent A", "Agent B"], ["Agent A", "Agent B"]),
    ],
)
def test_a_categorys_labels_can_be_told_apart(levels, labels):
    frame = pd.DataFrame({"x": np.linspace(0, 1, 90), "kind": np.resize(levels, 90), "y": np.arange(90.0) % 7})
    data = Data.of(Source("a.csv", frame, np.arange(1, 91)), Selection("y", ("x", "kind")))
    *_, drawn = ExplainView(Visitor(Experiment.on(data))).frames(Job())
    (plot,) = (plot for plot in drawn.plots if plot.title == "kind")
    assert plot.figure["layout"]["xaxis"]["ticktext"] == labels
