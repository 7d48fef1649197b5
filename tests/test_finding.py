from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from test_docs import run_examples

from svr_core import InputError, Periodic, Stopped, find_model
from svr_core.analysis.folds import make_folds
from svr_core.analysis.found import forecast
from svr_core.analysis.likelihood import Pairs, Shape, Size, Term, log_likelihood
from svr_core.analysis.naive import naive
from svr_core.analysis.search import search_models
from svr_core.analysis.timeline import WEEK, later_times
from svr_core.analysis.wild_rows import without_wild_rows
from svr_core.data.dataset import Selection, prepare
from svr_core.data.features import Column
from svr_core.data.source import Source
from svr_core.experiment.dataset_fit import fit_dataset
from svr_core.experiment.kernel_parts import parts_of, shape_of
from svr_core.experiment.phrases import DAY, YEAR
from svr_core.experiment.settings import Settings, from_fields, to_fields


def noise(size, seed=0):
    return np.random.default_rng(seed).normal(size=size)


def months(count):
    return pd.date_range("2000-01-01", periods=count, freq="MS")


def dataset_of(y, split="random", group=None, **columns):
    selection = Selection("y", tuple(name for name in columns if name != group), split=split, group=group)
    return prepare(Source.of("test", pd.DataFrame({**columns, "y": y})), selection)


def series(times, y):
    return dataset_of(y, "latest", time=times)


def searched(dataset):
    *_, findings = search_models(dataset)
    return findings


def found_fit(dataset):
    return fit_dataset(dataset, searched(dataset).chosen.settings)


def periods_in(fitted):
    return {f.period for part in parts_of(fitted.settings.kernel) for f in part.factors if isinstance(f, Periodic)}


def growing_sales():
    t = np.arange(96)
    return series(months(96), (100 + 2 * t) * (1 + 0.3 * np.sin(np.pi * t / 6)) + 3 * noise(96))


def table_with_distractors():
    a, b, c = noise((3, 150))
    return dataset_of(5 + np.sin(2 * a) + b + 0.1 * noise(150, 1), a=a, size=np.exp(1.5 * b), c=c)


@pytest.mark.parametrize("step", [0.0, 0.1])
def test_the_likelihood_matches_scikit_learn_and_its_slopes_match_differences(step):
    X, y, any_size = np.arange(-15, 15)[:, None] / 10, noise(30), Size(1.0, 1.0)
    terms = [
        Term(any_size, (Shape("periodic", any_size, 0.7),), linear=True),
        Term(any_size, (Shape("matern", any_size), Shape("rbf", any_size))),
        Term(any_size, (Shape("laplacian", any_size),)),
    ]
    values, pairs = np.array([0.3, 0.5, 2.0, 0.8, 4.0, 0.5, 0.2, 5.0]), Pairs(X, step=step)
    season = 0.5 * kernels.ExpSineSquared(1.0, 0.7) * kernels.DotProduct(1e-9)
    rest = 0.8 * kernels.Matern(0.5) * kernels.RBF(1.0) + 0.2 * kernels.Matern(0.2, nu=0.5) + 10.0
    rival = GaussianProcessRegressor(season + rest, alpha=0.3, optimizer=None).fit(X, y)

    def at(sizes):
        return log_likelihood(terms, list(sizes[:, None]), pairs, y)

    assert at(values)[0] == pytest.approx(rival.log_marginal_likelihood_value_ + 15 * np.log(2 * np.pi))
    nudges = np.exp(1e-5 * np.eye(len(values)))
    differences = [(at(values * nudge)[0] - at(values / nudge)[0]) / 2e-5 for nudge in nudges]
    np.testing.assert_allclose(at(values)[1], differences, atol=1e-5)


def test_a_growing_season_goes_on_through_the_held_out_years():
    fitted = found_fit(dataset := growing_sales())
    assert searched(dataset).chosen.phrase.count("yearly season that grows") == 1
    assert fitted.held_out_errors.rmse < naive(dataset).errors.rmse / 3


@pytest.mark.parametrize(
    ("times", "period", "wanted"),
    [
        (pd.date_range("2020-01-01", periods=200, freq="h"), DAY, DAY),
        (pd.date_range("2020-01-01", periods=300).delete(np.s_[60:150]).delete(np.s_[::3]), WEEK, WEEK),
        (pd.Timestamp("2001") + pd.to_timedelta(np.random.default_rng(1).uniform(0, 2500, 120), "D"), YEAR, YEAR),
        (np.arange(150.0), 11.3, pytest.approx(11.3, rel=0.01)),
    ],
    ids=["hourly", "gaps", "uneven", "no calendar"],
)
def test_cycles_are_found(times, period, wanted):
    values = pd.Series(times)
    x = Column.of(values).codes(values)
    fitted = found_fit(series(times, np.sin(2 * np.pi * x / period) + 0.2 * noise(len(x))))
    assert list(periods_in(fitted)) == [wanted]
    assert fitted.held_out_errors.rmse < 0.3


def test_a_table_gets_a_scale_for_each_column_and_a_log_where_it_helps():
    dataset = table_with_distractors()
    fitted = found_fit(dataset)
    gamma = parts_of(fitted.settings.kernel)[0].factors[0].gamma
    assert (fitted.settings.log_features, np.argmax(gamma), np.argmin(gamma)) == ((1,), 0, 2)
    assert fitted.held_out_errors.rmse < fit_dataset(dataset, Settings()).held_out_errors.rmse / 2


def test_a_straight_line_gets_the_simplest_kernel():
    x = noise(80)
    assert shape_of(searched(dataset_of(3 * x + noise(80, 1), x=x)).chosen.settings.kernel) == "linear"


@pytest.mark.parametrize("make", [growing_sales, table_with_distractors])
def test_junk_in_the_held_out_rows_changes_nothing_and_a_link_holds_every_candidate(make):
    dataset = make()
    frame, junk = dataset.source.frame.copy(), -1e6 * np.abs(noise(dataset.held_out.sum()))
    for name in frame.select_dtypes("number"):
        frame.loc[dataset.held_out, name] = junk
    spoilt, clean = prepare(replace(dataset.source, frame=frame), dataset.selection), searched(dataset)
    assert [each.settings for each in searched(spoilt).ranked] == [each.settings for each in clean.ranked]
    assert found_fit(spoilt).settings == clean.chosen.settings
    for each in clean.ranked:
        assert from_fields(to_fields(each.settings), Settings()) == each.settings


@pytest.mark.parametrize(
    "dataset",
    [
        dataset_of(noise(100), x=noise(100, 1)),
        dataset_of(noise(100), **dict(zip("abcde", noise((5, 100), 1), strict=True))),
        series(months(100), noise(100)),
        series(months(30), np.full(30, 7.0)),
        dataset_of(noise(30), x=np.ones(30)),
    ],
    ids=["curve", "table", "series", "constant y", "constant x"],
)
def test_with_nothing_to_find_the_fit_is_flat(dataset):
    assert searched(dataset).nothing_found
    assert np.ptp(found_fit(dataset).predictions) < 1e-3


def test_ten_rows_work_and_five_say_why_not():
    frame = pd.DataFrame({"level": np.arange(1, 11), "pay": 1000 * np.arange(1, 11) ** 2})
    assert find_model(frame, "pay").predict(pd.DataFrame({"level": [6.5]})) == pytest.approx([42_250], rel=0.03)
    with pytest.raises(InputError, match="more than 5"):
        find_model(frame.head(5), "pay")


def test_find_model_matches_columns_by_name_reports_progress_and_stops():
    x, site, seen = noise(60), pd.Categorical(["north", "south"] * 30), []
    frame = pd.DataFrame({0: x, "site": site, "y": x + 5 * (site == "south")}, index=np.arange(60)[::-1])
    found = find_model(frame, "y", progress=lambda progress: seen.append(progress.fraction))
    new = pd.DataFrame({"site": ["south", "north", "west"], "other": 1, 0: 0.5})
    np.testing.assert_allclose(found.predict(new), [5.5, 0.5, np.nan], atol=0.05)
    assert (seen, seen[-1], len(found.fitted.dataset.training)) == (sorted(seen), 1, 60)
    with pytest.raises(Stopped):
        find_model(frame, "y", stop=lambda: True)
    with pytest.raises(InputError, match="no column “z”"):
        find_model(frame, "z")


@pytest.mark.parametrize("dates", [months(48), months(48).date, months(48).to_period(), months(48).tz_localize("UTC")])
def test_a_forecast_is_a_table_of_later_times(dates):
    t = np.arange(54)
    y = t + 10 * np.cos(np.pi * t / 6)
    ahead = forecast(find_model(pd.DataFrame({"month": dates, "y": y[:48]}), "y").fitted, 6)
    assert list(ahead["month"]) == list(months(54)[48:])
    np.testing.assert_allclose(ahead["y"], y[48:], atol=0.5)


@pytest.mark.parametrize("frequency", ["MS", "ME", "QE", "YS", "W", "28D", "30D", "B", "D", "15min"])
def test_later_times_keep_to_the_calendar(frequency):
    dates, column = pd.Series(pd.date_range("2019-01-01", periods=50, freq=frequency)), Column("time", "date")
    times = column.codes(dates)
    np.testing.assert_array_equal(later_times(column, times[:30], 20), times[30:])


def test_the_naive_guess_is_the_mean_the_last_value_or_the_last_season():
    t = np.arange(60.0)
    seasonal, rising, shuffled = series(months(60), t % 12 + t / 12), series(months(60), t), dataset_of(t, x=t)
    assert (naive(seasonal).name, naive(seasonal).errors.rmse) == ("repeating the last year", pytest.approx(1))
    assert (naive(rising).name, naive(rising).errors.mae) == ("repeating the last value", 6.5)
    assert naive(shuffled).errors.mae == pytest.approx(
        np.abs(t[shuffled.held_out] - t[shuffled.training].mean()).mean()
    )


@pytest.mark.parametrize("groups", [4, 20])
def test_folds_keep_groups_whole(groups):
    dataset = dataset_of(noise(100), group="patient", x=noise(100, 1), patient=np.arange(100) % groups)
    folds = make_folds(dataset)
    assert sorted(np.concatenate([fold.test for fold in folds])) == dataset.training.tolist()
    assert not any(np.intersect1d(dataset.groups[fold.train], dataset.groups[fold.test]).size for fold in folds)


@pytest.mark.parametrize("spread", [0, 0.003, 0.01, 0.1])
def test_a_steep_clean_curve_has_no_wild_rows_but_the_planted_one(spread):
    x = np.random.default_rng(0).uniform(0, 100, 2000)
    y = 2 + 0.5 * x + 0.002 * x**2 + spread * noise(2000)
    y[7] += 3
    dataset = dataset_of(y, x=x)
    assert np.flatnonzero(without_wild_rows(dataset).held_out != dataset.held_out).tolist() == [7]


@pytest.mark.parametrize("slip", [10, 1000])
def test_a_slipped_decimal_point_does_not_hide_the_pattern(slip):
    clean = growing_sales()
    y = clean.y.copy()
    y[40] *= slip
    dataset = series(months(96), y)
    assert searched(dataset).wild_rows == 1
    assert found_fit(dataset).held_out_errors.rmse < naive(clean).errors.rmse / 3


def test_the_manuals_example_runs(monkeypatch):
    assert run_examples("docs/finding.md", monkeypatch).found.fitted.model.converged


def test_steady_growth_is_a_line_on_a_log_scale_and_a_level_series_has_no_trend():
    t = np.arange(50)
    growth = searched(series(1975 + t, 2e4 * np.exp(0.07 * t + 0.03 * noise(50)))).chosen.settings
    assert (shape_of(growth.kernel), growth.log_target) == ("linear", True)
    calls = series(pd.date_range("2024", periods=130), 50 + 20 * (np.arange(130) % 7 < 5) + 6 * noise(130))
    assert searched(calls).chosen.phrase == "a weekly cycle"
