"""What the five lessons and the Solver page say, checked on what they draw over each slider's whole range."""

from urllib.parse import parse_qs

import numpy as np
import pytest
from lesson_frames import control, dots, drawn, edges, marks_outside_axes, opened, shown, sliders, stat, sweep, text
from samples_of_data import curve

from svr_core.experiment.experiment import Experiment
from svr_ui.figures.encoding import to_message
from svr_ui.figures.style import LAYERS
from svr_ui.learn.capacity.view import Capacity
from svr_ui.learn.catalogue import PAGES
from svr_ui.learn.classification.view import Classification
from svr_ui.learn.flatness.view import Flatness
from svr_ui.learn.nature.view import Nature
from svr_ui.learn.regularisation.view import Regularisation
from svr_ui.learn.solver.view import SolverView
from svr_ui.state.link import from_query, to_query
from svr_ui.state.visitor import Visitor

CURVE, TUBE = (LAYERS[layer]["name"] for layer in ("curve", "tube"))
DIGITS = 6e-3  # numbers are shown to three digits
PARTS = [(entry.view, part) for page in PAGES for entry in page.lessons for part in entry.view.parts]
_x = np.linspace(0, 1, 20) ** 3
LOPSIDED = Experiment(curve(_x, _x + 0.01 * np.sin(40 * _x)))  # so clean that a tube can hold it all


def column(frames, label):
    return np.array([stat(frame, label) for _, frame in frames])


@pytest.mark.parametrize(("kind", "part"), PARTS)
def test_marks_stay_in_view_hovers_name_the_axes_and_a_link_shows_the_same(kind, part):
    offers_own = any(each.name == "data" for each in opened(kind, part).controls())
    for data in ("example", "own")[: 1 + offers_own]:
        view = opened(kind, part, LOPSIDED, data=data)
        for name in sliders(view):  # each is left at its top, so the ends meet too
            for value, frame in sweep(view, name, 5):
                assert not marks_outside_axes(frame), (data, name, value)
                for figure in (plot.figure for plot in frame.plots):
                    for hover in filter(None, (each.get("hovertemplate") for each in figure["data"])):
                        titles = {letter: figure["layout"][f"{letter}axis"]["title"]["text"] for letter in "xy"}
                        assert all(f"{title} %{{{letter}" in hover for letter, title in titles.items())
        options = from_query(parse_qs(to_query(LOPSIDED, view.visitor.state.options, kind.key))).options
        assert to_message(shown(kind(Visitor(LOPSIDED, options))).describe()) == to_message(frame.describe())


def test_a_small_C_is_stiff_and_a_large_one_chases_noise():
    frames = sweep(opened(Regularisation, "main"), "C", 13)
    assert (np.diff(column(frames, "Wiggle ½‖w‖²")) >= 0).all()
    assert (np.diff(column(frames, "misfit Σξ")) <= 0).all()
    assert column(frames, "misfit Σξ") + column(frames, "penalty ½‖w‖² / C") == pytest.approx(
        column(frames, "cost"), 2 * DIGITS
    )
    held_out, training = column(frames, "Error on held-out points"), column(frames, "Error on training points")
    assert np.ptp(drawn(frames[0][1], CURVE)[1]) < 0.1 * np.ptp(dots(frames[0][1])[1])
    assert training[-1] < training[held_out.argmin()]
    assert held_out[-1] > 1.2 * held_out.min()


@pytest.mark.parametrize("data", ["example", "own"])
def test_a_larger_budget_never_fits_worse_and_no_risk_is_shown_as_0(data):
    frames = sweep(opened(Capacity, "classes", LOPSIDED, data=data), "A", 9)
    risks = column(frames, "risk Σξ / n")
    assert (np.diff(risks) <= 0).all()
    assert (np.diff(column(frames, "capacity A / √n")) > 0).all()
    assert (risks[-1] == 0) == (data == "own")
    for (budget, frame), risk in zip(frames, risks, strict=True):
        (x, y), (grid, low, high) = dots(frame), edges(frame, TUBE)
        slack = np.maximum(np.maximum(y - np.interp(x, grid, high), np.interp(x, grid, low) - y), 0)
        assert risk == pytest.approx(slack.mean(), DIGITS, 1e-4)
        assert stat(frame, "‖w‖ of the best curve") <= budget * (1 + DIGITS)
        assert ("the risk is 0" in frame.note) == (risk == 0)


@pytest.mark.parametrize("C", [0.05, 2, 100])
def test_the_outliers_pull_on_svr_is_as_its_place_says_and_on_ridge_as_its_error(C):
    view, places = opened(Capacity, "ridge", C=C), set()
    nearby = [(height, shown(view, outlier=height)) for height in np.linspace(-1.1, 0.1, 25)]
    for height, frame in sweep(view, "outlier", 9) + nearby:
        (x,), pull = drawn(frame, "Drag")[0], abs(stat(frame, "its pull on SVR"))
        beyond = abs(height - np.interp(x, *drawn(frame, CURVE))) - 0.15
        place = "Outside" if beyond > 2e-4 else "Inside" if beyond < -2e-4 else "On the edge of"
        places.add(place)
        assert f"{place} SVR's tube" in frame.note
        assert {"Outside": pull == C, "Inside": pull == 0, "On the edge of": 0 < pull < C}[place]
        error = height - np.interp(x, *drawn(frame, "Ridge"))
        assert stat(frame, "its pull on ridge") == pytest.approx(C * error, DIGITS, C * 1e-3)
    assert places >= {"Outside", "Inside"}


@pytest.mark.parametrize("C", [0.005, 0.06, 2])
def test_each_step_shrinks_w_by_one_factor_until_it_is_ridges(C):
    frames = sweep(opened(Capacity, "decay", decay_C=C), "step", 51)
    slopes, (rate,) = column(frames, "Slope w now"), set(column(frames, "Step size η"))
    assert column(frames, "shrunk (1 − η)·w") == pytest.approx((1 - rate) * slopes, 2 * DIGITS)
    assert column(frames, "next w")[:-1] == pytest.approx(slopes[1:])
    assert slopes[0] == pytest.approx(np.polyfit(*dots(frames[0][1]), 1)[0], DIGITS)
    assert slopes[-1] == pytest.approx(stat(frames[-1][1], "Ridge's slope"), DIGITS)


def test_the_verdict_on_a_tube_follows_the_points_and_the_flattest_line_that_holds_them():
    view, slopes, verdicts = opened(Flatness, "lines"), np.linspace(-0.2, 1.4, 3201), set()
    for epsilon, first in sweep(view, "epsilon", 5):
        x, y = drawn(first, "Point")
        holding = slopes[np.ptp(y - slopes[:, None] * x, axis=1) <= 2 * epsilon]
        solved = shown(view, epsilon=epsilon, solve=None)
        for frame in (solved, *(frame for name in "wb" for _, frame in sweep(view, name, 9))):
            ends, low, high = edges(frame, TUBE)
            slope, height = np.polyfit(ends, (low + high) / 2, 1)
            outside = (np.abs(y - slope * x - height) > epsilon + 1e-6).sum()
            assert stat(frame, "Points outside your tube") == outside
            assert stat(frame, "width") == pytest.approx(
                np.hypot(*np.ptp(drawn(frame, "Width, straight across"), axis=1)), DIGITS
            )
            if not len(holding) or outside:
                verdict = "Some points are outside" if len(holding) else "No line holds"
            else:
                verdict = "a flatter one does too" if slope > holding[0] + 0.01 else "You have matched"
            assert verdict in frame.note
            verdicts.add(verdict)
    assert len(verdicts) == 4


def test_the_curve_never_leaves_the_grey_region_which_a_low_C_closes_in():
    view = opened(Flatness, "curves")
    for place, _ in sweep(view, "at", 5):
        shown(view, at=place)
        widths = []
        for _, frame in sweep(view, "C", 7):
            x, low, high = edges(frame, "Where ‖w‖ lets the curve go")
            heights = np.interp(x, *drawn(frame, CURVE))
            assert ((low - 1e-3 <= heights) & (heights <= high + 1e-3)).all()
            assert stat(frame, "steepest change") <= stat(frame, "‖w‖")
            widths.append((high - low).max())
        assert (np.diff(widths) > 0).all()


@pytest.mark.parametrize("part", Classification.parts)
def test_the_boundary_is_called_the_svr_curve_only_where_it_is(part):
    view = opened(Classification, part)
    frames = [frame for _, frame in sweep(view, "shift", 9)] + [shown(view, match=None)]
    for frame in frames:
        difference = np.abs(drawn(frame, "The classifier's boundary")[1] - drawn(frame, "SVR")[1]).max()
        assert stat(frame, "Largest difference from SVR") == pytest.approx(difference, 0.05, 1e-4)
        assert ("the boundary is the SVR curve" in frame.note) == (difference < 1e-4) == (frame is frames[-1])


@pytest.mark.parametrize(("part", "epsilon"), [("lines", 0.8), ("curves", 0.25)])
def test_every_curve_fits_and_svr_has_the_best_guarantee(part, epsilon):
    view = opened(Nature, part)
    for candidate in range(1, 10):
        shown(view, candidate=candidate)
        for _, frame in sweep(view, "shake", 3):
            (x, y), movement = dots(frame), stat(frame, "worst movement")
            assert np.abs(np.interp(x, *drawn(frame, "The curve tested")) - y).max() < epsilon + 0.01
            assert stat(frame, "SVR's ‖w‖") <= stat(frame, "‖w‖")
            guarantee = stat(frame, "shake of φ(x), ρ") * stat(frame, "‖w‖")
            assert movement <= guarantee * (1 + 2 * DIGITS)
            if part == "lines":
                assert stat(frame, "SVR's worst movement") <= movement == pytest.approx(guarantee, 2 * DIGITS)


def test_all_four_views_follow_from_the_norm_alone():
    view = opened(Nature, "together")
    for _, frame in [*sweep(view, "C"), *((C, shown(view, C=C)) for C in (0.072, 0.079))]:
        (x, y), norm = drawn(frame, CURVE, plot=2), stat(frame, "‖w‖")
        assert np.polyfit(x, y, 1)[0] == pytest.approx(norm, DIGITS)
        margin = np.hypot(*np.ptp(drawn(frame, "Width, straight across", plot=3), axis=1))
        capacity = norm * np.linalg.norm(dots(frame, 2)[0]) / 20
        captions = [float(plot.caption.split()[-1]) for plot in frame.plots]
        assert captions == pytest.approx([norm**2 / 2, capacity, 0.4 * margin, 2 / np.hypot(1, norm)], 3 * DIGITS)
        assert margin == pytest.approx(captions[3], DIGITS)


@pytest.mark.parametrize(("C", "epsilon"), [(0.1, 0.0), (1, 0.15), (30, 0.15), (30, 0.05), (30, 0.6)])
def test_smo_says_that_it_has_finished_at_its_last_step_and_why_it_goes_on_before(C, epsilon):
    view = opened(SolverView, "steps", C=C, epsilon=epsilon)
    frames, best = sweep(view, "step", 6), shown(opened(SolverView, "equations", C=C, epsilon=epsilon))
    for _, frame in frames:
        is_last = frame is frames[-1][1]
        assert ("no curve is better" in frame.note) == is_last
        assert (text(frame, "KKT conditions met") == "12 of 12") == (is_last or "too wide to stop" in frame.note)
        assert stat(frame, "primal") - stat(frame, "dual") == pytest.approx(stat(frame, "gap"), rel=0.02, abs=1e-6)
        dual, primal = (float(f"{stat(frame, side):.3g}") for side in ("dual", "primal"))  # as the objective is shown
        assert dual <= stat(best, "objective") <= primal
        assert is_last == ("in the tube" in str(frame.plots[0].figure).lower())
    assert not control(view, "forward").value
    assert f"by more than the gap, {text(frame, 'gap')}" in frame.note
    primal, lagrangian, _, dual, _ = (row[2].split()[-1] for row in best.table[1:])
    assert primal == lagrangian == dual


def test_smo_names_the_sample_that_its_proof_is_about():
    *_, (_, frame) = sweep(opened(SolverView, "steps", data="own"), "step", 2)
    assert "on these 25 of your 80 training points" in frame.note


def test_a_lesson_holds_the_users_data_only_once_they_choose_it():
    assert [opened(Capacity, "ridge", LOPSIDED, data=data).shows_own_data for data in ("example", "own")] == [
        False,
        True,
    ]
