import pytest
from driver import expect


def test_comparing(visit):
    tab = visit("compare")
    table, panels = tab.root.locator("table"), tab.root.locator("figure")
    expect(panels).to_have_count(4)
    tab.type("epsilon", 0.4)
    for k in range(3):
        tube = tab.trace("tube", f"panel-{k}")["y"]
        assert tube[0] - tube[-1] == pytest.approx(0.8)
        assert tab.ranges(f"panel-{k}") == tab.ranges("panel-3")
    tab.choose("add", "rbf")
    tab.type("panel-4-gamma", 50)
    tab.press("remove-1")
    expect(table.locator("tr", has_text="±")).to_have_count(4)
    expect(table.locator("tr.winner")).to_contain_text("RBF (1)")
    for show, count in (("overlay", 1), ("shapes", 6), ("grams", 3), ("panels", 4)):
        tab.press("show", show)
        expect(panels).to_have_count(count)
    tab.press("undo")
    tab.control("open-4").click()
    expect(tab.control("gamma-value")).to_have_value("50")
    tab.unfold("more")
    tab.control("pin").click()
    expect(panels).to_have_count(6)


def test_a_slow_panel_is_removed_while_it_runs(visit):
    slow = "kernel:rbf,C:10000,epsilon:0,gamma:0.1,linked:0"  # it would take minutes
    tab = visit(f"compare?data=distractors&size=60000&panel={slow}&panel=method:least_squares", wait=False)
    expect(tab.root.locator("tr", has_text="Least squares")).to_contain_text(".")
    expect(tab.root.get_by_role("status")).to_contain_text("Fitting RBF")
    tab.press("remove-0")
    expect(tab.root.locator("tr", has_text="±")).to_have_count(1)


def test_the_help_line_does_not_open_on_a_headers_button(visit):
    tab = visit("compare?size=20&kernel=linear%2Bperiodic&compare.show=shapes")
    expect(tab.root.get_by_title("Remove this part").first).to_be_visible()
    expect(tab.root.locator(".help")).not_to_contain_text("Remove")


def test_on_a_phone_a_panels_controls_and_the_tables_names_stay_in_view(visit):
    tab = visit("compare?size=30" + "&panel=kernel:polynomial" * 7, viewport={"width": 390, "height": 700})
    tab.press("select-6")
    expect(tab.control("panel-6-degree")).to_be_in_viewport()
    row = tab.root.locator("tr").last
    row.locator("td").last.scroll_into_view_if_needed()
    expect(row.locator("td").first).to_be_in_viewport(ratio=0.9)
    tab.page.set_viewport_size({"width": 844, "height": 390})
    plots, controls = (tab.root.locator(part).bounding_box() for part in (".plots", ".side"))
    assert controls["x"] >= plots["x"] + plots["width"]
