import io
import re

import numpy as np
import pandas as pd
import pytest
from driver import expect, sine_csv


def test_a_link_reproduces_the_view(visit):
    tab = visit("?data=chirp&size=70&seed=4")
    tab.choose("kernel", "sigmoid")
    tab.type("gamma", 0.7)
    tab.choose("detail", "loss")
    tab.link_holds("detail=loss")
    other = visit("?" + tab.page.url.partition("?")[2])
    assert other.points() == tab.points()
    np.testing.assert_allclose(other.trace("curve")["y"], tab.trace("curve")["y"], atol=1e-4)
    assert other.trace("ε-insensitive loss", "detail")
    expect(visit("?C=-1").page.get_by_text("C must be from")).to_be_visible()


def test_a_saved_experiment_reopens_to_the_same_fit(visit):
    tab = visit("data")
    tab.upload("mine.csv", sine_csv())
    tab.go("Explore")
    tab.press("plain")
    tab.unfold("edit")
    tab.press("tool", "draw")
    tab.click(5, 55)
    tab.type("gamma", 3)
    tab.section("Save and share")
    other = visit("data")
    other.upload("experiment.svr", tab.download("Save experiment"))
    other.go("Explore")
    assert other.points() == tab.points()
    np.testing.assert_allclose(other.trace("curve")["y"], tab.trace("curve")["y"], atol=1e-3)


def test_figures_download_with_their_points(visit):
    tab = visit()
    assert len(re.findall(rb'<path class="point\b', tab.figure_file("svg"))) == 100
    assert tab.figure_file("png").startswith(b"\x89PNG")


def test_the_table_of_points_follows_the_fit(visit):
    tab = visit()
    tab.section("Table of points")
    tab.type("C", 0.5)
    expect(tab.page.locator("body")).not_to_contain_class("live-plot-ahead")
    table = pd.read_csv(io.BytesIO(tab.settle().download("Points (CSV)")))
    assert (len(table), table["β"].abs().max()) == (100, 0.5)


def test_predicting_uploaded_rows(visit):
    tab = visit()
    tab.section("Predict")
    with tab.refitting():
        tab.page.get_by_role("button", name="Refit on all rows").click()
    expect(tab.stat("Support vectors")).to_contain_text("of 100")
    tab.send_file("new.csv", "z\n1\n")
    expect(tab.page.get_by_text("need a column named")).to_be_visible()
    tab.settle().send_file("new.csv", "id,X\na,1\nb,9\n")
    expect(tab.page.get_by_role("button", name="Download 2 predictions")).to_be_visible()
    tab.page.wait_for_function("() => document.querySelector('[data-plot=main]').plot.axes[0].range[1] > 9")
    table, drawn = pd.read_csv(io.BytesIO(tab.settle().download("Download 2 predictions"))), tab.trace("new")
    assert table["note"].fillna("").tolist() == ["", "outside the training range"]
    assert (drawn["x"].tolist(), drawn["y"]) == ([1, 9], pytest.approx(table["prediction"]))
    assert table["prediction"][0] == pytest.approx(np.sin(1.5), abs=0.15)


def test_rows_to_predict_share_the_missing_code_and_outlast_other_sections(visit):
    tab = visit("data")
    tab.upload("mine.csv", sine_csv())
    tab.page.get_by_text("Correct the reading").click()
    with tab.refitting():
        tab.page.get_by_label("Missing-value codes").fill("-200")
        tab.page.keyboard.press("Enter")
    tab.go("Explore")
    tab.section("Predict")
    tab.edit_cell(tab.page.get_by_test_id("stDataFrame").first, 1, "2.5")
    expect(tab.page.get_by_test_id("stDataFrame").last).to_contain_text("2.5")
    tab.send_file("new.csv", "time\n5\n-200\n6\n")
    expect(tab.page.get_by_role("button", name="Download 2 predictions")).to_be_visible()
    tab.section("Show the code")
    expect(tab.page.get_by_test_id("stCode")).to_be_visible()
    tab.section("Predict")
    expect(tab.page.get_by_role("button", name="Download 2 predictions")).to_be_visible()
    table = pd.read_csv(io.BytesIO(tab.settle().download("Download 2 predictions")))
    assert table["note"].fillna("").tolist() == ["", "no value for time", ""]
    tab.page.get_by_role("button", name="Remove new.csv").click()
    expect(tab.page.get_by_role("button", name="Download the prediction")).to_be_visible()
    assert pd.read_csv(io.BytesIO(tab.settle().download("Download the prediction")))["time"].tolist() == [2.5]


def test_a_download_is_sent_once_and_whole_and_no_font_is_taken_for_one(visit):
    tab = visit("?size=30")
    tab.section("Save and share")
    with tab.page.expect_response(lambda response: "/media/" in response.url) as probe:
        content = tab.settle().download("Points (CSV)")
    assert (probe.value.request.resource_type, probe.value.status) == ("fetch", 204)
    assert len(content.splitlines()) == 31
    loaded = "Promise.all([...document.fonts].map((font) => font.load().catch(() => {}).then(() => font.status)))"
    assert set(tab.page.evaluate(loaded)) == {"loaded"}
