import pytest
from driver import expect

from benchmarks.driving import LAPTOP

MAIN_CONTROLS = [["A", "outlier", "step"], ["w", "C"], ["shift", "shift"], ["shake", "shake", "C"]]  # from lesson 2


def test_each_part_is_in_view_and_answers_its_main_control(visit):
    tab = visit("understand?lesson=1")
    try_parts(tab, ["C"])
    for lesson, names in enumerate(MAIN_CONTROLS, 2):
        with tab.refitting():
            tab.page.get_by_test_id("stButtonGroup").get_by_text(f"{lesson} · ").click()
        try_parts(tab, names)
    tab.go("Solver")
    try_parts(tab, ["step", "C"])


def try_parts(tab, names):
    for part, name in enumerate(names):
        if part:
            with tab.refitting():
                tab.control("part").nth(part).click()
        for shown in (*tab.root.locator("figure").all(), tab.root.locator(".note"), tab.control(name)):
            expect(shown).to_be_in_viewport(ratio=0.99)
        numbers = tab.root.locator(".stat b").all_inner_texts()
        with tab.refitting():
            tab.control(name).press("PageDown" if part and name == names[0] else "End")
        assert tab.root.locator(".stat b").all_inner_texts() != numbers


def test_dragging_the_outlier_and_the_line(visit):
    tab = visit("understand?lesson=2&lesson2.part=ridge")
    x, svr, ridge = tab.trace("handle", "outlier")["x"][0], tab.trace("curve", "outlier"), tab.trace("rival", "outlier")
    tab.drag((x, 4), (x, 1.5), "outlier")
    assert tab.trace("curve", "outlier")["y"] == pytest.approx(svr["y"], abs=1e-6)
    assert tab.trace("rival", "outlier")["y"] != pytest.approx(ridge["y"], abs=0.1)
    with tab.refitting():
        tab.section("3 · Flatness")
    tab.drag((0, 0), (0, 0.9), "tube")
    expect(tab.root.locator(".note")).to_contain_text("Some points are outside")
    tab.press("solve")
    expect(tab.root.locator(".note")).to_contain_text("You have matched the solver")
    assert tab.link_holds("lesson=3")


def test_the_boundary_lands_on_the_svr_curve_for_the_users_data_too(visit):
    tab = visit("understand?lesson=4&lesson4.part=curve")
    for data in ("example", "own"):
        tab.press("data", data)
        tab.press("match")
        assert float(tab.stat("Largest difference from SVR").inner_text().replace("−", "-")) < 1e-4


def test_smo_steps_plays_and_finishes(visit):
    tab = visit("solver")
    tab.press("forward")
    assert tab.value("step") == 1
    tab.control("step-play").click()
    expect(tab.control("step-value")).to_have_value("3")
    with tab.refitting():
        tab.control("step").press("End")
    expect(tab.stat("KKT conditions met")).to_have_text("12 of 12")


def test_basics_from_an_old_link_to_the_lift_through_every_step_to_explore(visit):
    tab = visit("solver?v=1&solver.part=lift")
    assert tab.link_holds("basics.part=lift")
    assert "/basics?" in tab.page.url
    tab.go("Solver")
    tab.go("Basics")
    tab.press("part", "line")
    tab.drag((2.1, 0), (2.1, 1.4), "figure")
    expect(tab.root.locator(".challenge .met")).to_be_visible()
    for size in ({"width": 390, "height": 844}, LAPTOP):
        tab.page.set_viewport_size(size)
        for step in range(9):
            tab.press(*(["next"] if step else ["part", "line"]))
            for shown in tab.root.locator("figure, input[type=range], .challenge, [data-control=prompt]").all():
                expect(shown).to_be_in_viewport(ratio=0.99)
    expect(tab.root.locator("[data-control=progress]")).to_have_text("Step 9 of 9 · 1 solved")
    tab.press("explore")
    expect(tab.control("kernel")).to_be_visible()
