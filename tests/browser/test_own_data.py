import csv
import io

import numpy as np
import pytest
from driver import CLIPBOARD, expect, sine_csv
from samples_of_data import HOSTILE

EDITOR = ".st-key-table [data-testid=stDataFrame]"


class Grid:
    """A table on a canvas, reached by the keyboard from its first cell."""

    def __init__(self, tab, selector):
        self.page, self.grid = tab.page, tab.page.locator(selector).first

    def cell(self, column, row):
        return self.grid.get_by_test_id(f"glide-cell-{column + 1}-{row}")  # the canvas's copy for screen readers

    def select(self, column, row):
        expect(self.cell(column, row)).to_be_attached()
        self.page.wait_for_function("() => !document.getAnimations().length")  # an expander may still be unfolding
        if not self.grid.locator("td[aria-selected=true]").count():
            self.grid.click(position={"x": 60, "y": 50})
        at = self.grid.locator("td[aria-selected=true]").get_attribute("data-testid").split("-")
        x, y = int(at[2]) - 1, int(at[3])
        self.grid.locator("canvas").first.focus()
        while (x, y) != (column, row):
            dx, dy = np.sign(column - x), np.sign(row - y) * (x == column)
            self.page.keyboard.press(
                {(1, 0): "ArrowRight", (-1, 0): "ArrowLeft", (0, 1): "ArrowDown"}.get((dx, dy), "ArrowUp")
            )
            x, y = x + dx, y + dy
            expect(self.cell(x, y)).to_have_attribute("aria-selected", "true")

    def type(self, column, row, text):
        self.select(column, row)
        self.page.keyboard.press("Enter")
        self.page.locator(".gdg-input").fill(text)
        self.page.keyboard.press("Enter")

    def paste(self, column, row, text):
        self.select(column, row)
        self.page.evaluate("(text) => navigator.clipboard.writeText(text)", text)
        self.page.keyboard.press("Control+V")


def until(tab, holds):
    """The points, once they are as wanted. A new fit would not show that: the search for a model makes one too."""
    for _ in range(100):
        if holds(points := tab.settle().points()):
            return points
        tab.page.wait_for_timeout(200)
    pytest.fail(f"The points stayed {points}")


def test_an_upload_is_fitted_and_refitted(visit):
    tab = visit("data")
    tab.upload("mine.csv", sine_csv())
    tab.go("Explore")
    tab.press("plain")
    assert sorted(tab.points()) == list(range(2, 62))
    assert all(len(tab.trace(layer)["x"]) for layer in ("curve", "tube", "slack", "free", "bounded"))
    for change in (
        lambda: tab.type("C", 0.1),
        lambda: tab.type("epsilon", 40),
        lambda: tab.choose("kernel", "polynomial"),
    ):
        before = tab.trace("curve")["y"][0]
        change()
        assert tab.trace("curve")["y"][0] != pytest.approx(before, abs=0.01)
    assert "level" not in str(tab.link_holds("own="))
    assert len(visit().points()) == 100  # another visitor


def test_an_ambiguity_is_asked_dates_stay_dates_and_a_failure_changes_nothing(visit):
    tab = visit("data", timezone_id="America/Los_Angeles")
    tab.send_file("sales.csv", "day;sold\n" + "\n".join(f"0{k}/0{k + 1}/2020;{k * k},5" for k in range(1, 9)))
    answer = tab.page.get_by_role("button", name="day first")
    expect(answer).to_be_visible()
    assert len(tab.points()) == 100
    with tab.refitting():
        answer.click()
    assert tab.points()[2] == (np.datetime64("2020-02-01", "ms").astype(float), 1.5)
    assert tab.ranges()[0][0].startswith("2020-01")
    tab.send_file("paper.pdf", b"%PDF-1.7\n")
    expect(tab.page.get_by_text("The data in use is unchanged")).to_be_visible()
    assert len(tab.points()) == 8
    tab.page.get_by_role("button", name="Dismiss").click()
    expect(tab.page.get_by_text("Read 8 rows × 2 columns")).to_be_visible()
    expect(tab.page.get_by_test_id("stAlert")).to_have_count(0)


def test_pasting_a_missing_code_and_editing_a_cell(visit):
    tab = visit("data")
    tab.section("Paste")
    tab.page.get_by_label("Cells copied").fill("a\tb\n1\t10\n2\t-200\n3\t30\n4\t45")
    with tab.refitting():
        tab.page.get_by_role("button", name="Use this table").click()
    tab.page.get_by_text("Correct the reading").click()
    with tab.refitting():
        tab.page.get_by_label("Missing-value codes").fill("-200")
        tab.page.keyboard.press("Enter")
    assert tab.points() == {2: (1, 10), 4: (3, 30), 5: (4, 45)}
    expect(tab.page.get_by_text("Rows left out for a missing value: 1")).to_be_visible()
    tab.go("Explore")
    tab.unfold("edit")
    tab.press("tool", "draw")
    tab.click(2, 30)
    tab.go("Data")
    tab.page.get_by_text("See and edit the table").click()
    Grid(tab, EDITOR).type(3, 0, "12")
    until(tab, lambda points: points == {2: (1, 12), 4: (3, 30), 5: (4, 45), 6: pytest.approx((2, 30), rel=0.02)})


@pytest.mark.parametrize("browser", [{}, {"locale": "de-DE", "permissions": CLIPBOARD}], ids=["en-US", "de-DE"])
def test_typing_and_pasting_in_both_grids_follow_the_file(visit, browser):
    def day(text):
        return np.datetime64(text, "ms").astype(float)

    tab = visit("data", **browser)
    tab.upload("mine.csv", "Tag;Wert\n" + "".join(f"2{k}.03.2024;{k},5\n" for k in range(6)))
    tab.page.get_by_text("See and edit the table").click()
    grid = Grid(tab, EDITOR)
    grid.paste(2, 0, "11.03.2024\t3,25")
    until(tab, lambda points: points.get(2) == (day("2024-03-11"), 3.25))
    grid.type(3, 1, "2,75")
    until(tab, lambda points: points.get(3) == (day("2024-03-21"), 2.75))
    grid.select(1, 2)
    tab.page.keyboard.press("Space")  # leaves the row out
    points = until(tab, lambda points: sorted(points) == [2, 3, 5, 6, 7])
    grid.select(3, 1)
    tab.page.keyboard.press("Control+C")
    tab.page.wait_for_function("async () => (await navigator.clipboard.readText()) === '2,75'")
    tab.page.get_by_role("button", name="Undo").click()
    until(tab, lambda now: now == {**points, 4: (day("2024-03-22"), 2.5)})
    expect(tab.page.get_by_text("Correct the reading")).to_be_visible()

    tab.go("Explore")
    tab.section("Predict")
    grid = Grid(tab, "[data-testid=stDataFrame]")
    grid.paste(0, 0, "01.04.2024\n02.04.2024")
    expect(tab.page.get_by_role("button", name="Download 2 predictions")).to_be_visible()
    grid.type(0, 1, "3.4.24")
    expect(tab.page.get_by_test_id("stDataFrame").last).to_contain_text("2024-04-03")
    tab.page.reload()
    tab.settle().section("Predict")
    rows = tab.download("Download 2 predictions").decode("utf-8-sig").splitlines()
    assert [row.split(",")[1] for row in rows[1:]] == ["2024-04-01", "2024-04-03"]


def test_generators_samples_and_the_way_back(visit):
    tab = visit("data")
    tab.upload("mine.csv", sine_csv())
    for way, label, option, count in (("Sample", "Sample", "Restaurant tips", 244), ("Generate", "Shape", "Step", 100)):
        tab.section(way)
        tab.page.get_by_role("combobox", name=label).click()
        with tab.refitting():
            tab.page.get_by_role("option", name=option).click()
        assert len(tab.points()) == count
    tab.link_holds("kernel=rbf")  # and not the sample's linear one
    tab.page.get_by_role("button", name="Back to your data").click()
    with tab.refitting():
        tab.page.get_by_role("button", name="mine.csv (60 points)").click()
    assert len(tab.points()) == 60


@pytest.mark.parametrize("features", [1, 2])
def test_markup_in_names_and_cells_stays_text_on_every_page(visit, tmp_path, features):
    rows = [[k, k * k % 7, *([HOSTILE[k % 2]] if features == 2 else [1]), k % 5 + k] for k in range(30)]
    rows[3][0] = HOSTILE[1]  # a stray word, which a note quotes
    text = io.StringIO()
    csv.writer(text).writerows(
        [
            [HOSTILE[1], HOSTILE[0] + "_id", HOSTILE[0], HOSTILE[2]],
            *([row[0], k, *row[2:]] for k, row in enumerate(rows)),
        ]
    )
    tab = visit("data")
    tab.upload(HOSTILE[0][:4] + "(x).csv", text.getvalue())
    main = tab.page.get_by_test_id("stMain")
    expect(main).to_contain_text(HOSTILE[0])
    for title in ("Compare", "Tune", "Five understandings", "Solver", "Data", "Explore"):
        tab.go(title)
        expect(main.locator("img, a[href='/x'], svg a, .katex:visible")).to_have_count(0)
    expect(tab.root.locator(".ytitle")).to_contain_text(HOSTILE[2])
    for section, label in (
        ("Table of points", "Points (CSV)"),
        ("Predict", "Download the prediction"),
        ("Show the code", "Points (CSV)"),
    ):
        tab.section(section)
        expect(tab.page.get_by_role("button", name=label)).to_be_visible()
        cells = [
            cell for row in csv.reader(io.StringIO(tab.settle().download(label).decode("utf-8-sig"))) for cell in row
        ]
        assert not [cell for cell in cells if cell.startswith("=")]
        expect(main.locator("img, a[href='/x']")).to_have_count(0)
        expect(tab.page.get_by_role("button", name="Download as CSV")).to_have_count(0)
    tab.section("Save and share")
    (report := tmp_path / "report.html").write_bytes(tab.download("Report (HTML)"))
    tab.page.context.set_offline(True)
    tab.page.goto(report.as_uri())
    expect(tab.page.locator(".js-plotly-plot").first.locator(".scatterlayer .point")).to_have_count(29)
    expect(tab.page.locator("img, a[href='/x']")).to_have_count(0)
    expect(tab.page.locator("table").first).to_contain_text(HOSTILE[1])
