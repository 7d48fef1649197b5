import pytest
from driver import expect


def test_comparing(visit):
    tab = visit("compare")
    table, panels = tab.root.locator("table"), tab.root.locator("figure")
    expect(panels).to_have_count(5)
    tab.type("epsilon", 0.4)
    for k in range(5):
        tube = tab.trace("tube", f"panel-{k}")["y"]
        assert tube[0] - tube[-1] == pytest.approx(0.8)
        assert tab.ranges(f"panel-{k}") == tab.ranges("panel-0")
    for name in ("least_squares", "ridge", "rbf"):
        tab.choose("add", name)
    tab.type("own-gamma", 50)
    tab.press("remove-1")
    expect(panels).to_have_count(7)
    expect(table.locator("tr", has_text="±")).to_have_count(7)
    for show, count in (("overlay", 1), ("shapes", 7), ("grams", 7), ("panels", 7)):
        tab.press("show", show)
        expect(panels).to_have_count(count)
    tab.control("open-6").click()
    expect(tab.control("gamma-value")).to_have_value("50")
    tab.root.get_by_text("More", exact=True).click()
    tab.control("pin").click()
    expect(panels).to_have_count(8)


def test_stopping_the_cross_validation_keeps_the_picture(visit):
    tab = visit("compare?data=distractors&size=14000&panel=kernel:rbf,gamma:0.1&epsilon=0.05", wait=False)
    expect(tab.root.get_by_role("status")).to_contain_text("Cross-validating")
    tab.press("stop")
    expect(tab.root).not_to_contain_class("stale")
    expect(tab.root.locator("table")).to_contain_text("…")


def test_tune_each_improves_the_scores(visit):
    tab = visit("compare?size=40&panel=kernel:rbf,gamma:0.01&panel=kernel:linear")
    score = tab.root.locator("tr", has_text="RBF").locator("td").nth(4)
    expect(score).to_contain_text("±")
    before = float(score.inner_text().split()[0])
    tab.press("tune")
    expect(score).to_contain_text("±")
    assert float(score.inner_text().split()[0]) < before / 2


def test_picking_searching_and_applying(visit):
    tab = visit("tune")
    tab.click(9, 9, "map")
    expect(tab.root.locator("[data-plot=preview]")).to_contain_text("C = 1000, ε = 0.206, γ = 100")
    tab.press("search")
    expect(tab.root.locator("table")).to_contain_text("Sparsest within one standard error")
    tab.press("sparsest")
    previewed = tab.root.locator("[data-plot=preview] .caption").inner_text()
    tab.press("apply")
    tab.press("mode", "line")
    assert len(tab.trace("Validation error", "errors")["x"]) == 20
    tab.go("Explore")
    assert previewed.startswith(f"C = {tab.value('C'):g},")
    assert previewed.endswith(f"γ = {tab.value('gamma'):g}")


def test_the_map_fills_in_and_can_be_stopped(visit):
    tab = visit("tune?data=friedman&size=2000", wait=False)
    filled = (
        "document.querySelector('[data-plot=map]')?.plot.traces[0].z.flatMap((row) => [...row]).filter(isFinite).length"
    )
    tab.page.wait_for_function(filled)
    tab.control("stop").click()
    expect(tab.control("resume")).to_be_visible()
    stopped_at = tab.settle().page.evaluate(filled)
    tab.click(3, 3, "map")
    assert stopped_at <= tab.page.evaluate(filled) <= stopped_at + 1 < 100
    tab.control("resume").click()
    tab.page.wait_for_function(f"{filled} > {stopped_at + 1}")
