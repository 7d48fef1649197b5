import numpy as np
import pytest
from driver import expect

SLOW = "?data=distractors&size=100000"  # a fit takes minutes
HOLD = 400  # milliseconds that a finger rests on a point to take it


def test_the_first_screen_has_every_layer_and_its_controls_in_view(visit):
    tab = visit()
    for layer in ("curve", "tube", "slack", "inside", "free", "bounded", "held_out", "truth"):
        assert len(tab.trace(layer)["x"]) > 0, layer
    for part in (
        tab.root.locator("figure"),
        tab.root.locator(".legend"),
        tab.root.locator(".stats"),
        *map(tab.control, ("kernel", "C", "epsilon", "gamma")),
    ):
        expect(part).to_be_in_viewport(ratio=0.99)
    inked = "(canvas) => canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)"
    assert tab.root.locator(".area > canvas").evaluate(inked)


def test_the_fit_follows_a_slider_while_it_is_held(visit):
    tab = visit()
    box, ranges, curves = tab.control("C").bounding_box(), tab.ranges(), []
    tab.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    tab.page.mouse.down()
    for share in (0.35, 0.25, 0.15):
        with tab.refitting():
            tab.page.mouse.move(box["x"] + share * box["width"], box["y"] + box["height"] / 2)
        curves.append(np.ptp(tab.trace("curve")["y"]))
    tab.page.mouse.up()
    assert curves[0] > curves[1] > curves[2]
    assert tab.ranges() == ranges
    assert float(tab.link_holds(f"C={tab.value('C')}")["C"][0]) == tab.value("C")


def test_typing_the_keyboard_kernels_nu_and_reset(visit):
    tab = visit()
    tab.type("epsilon", "0,5")
    tube = tab.trace("tube")["y"]
    assert tube[0] - tube[-1] == pytest.approx(1.0)
    with tab.refitting():
        tab.control("gamma").press("ArrowRight")
    assert tab.value("gamma") == 1.05
    tab.type("C", "-3")
    expect(tab.root.get_by_role("alert")).to_have_text("C must be from 0.001 to 100000, not -3.")
    assert tab.value("C") == 10
    tab.control("kernel").focus()
    tab.choose("kernel", "linear")
    expect(tab.control("gamma")).to_have_count(0)
    expect(tab.control("kernel")).to_be_focused()
    tab.unfold("more")
    tab.unfold("details")
    with tab.refitting():
        tab.control("use_nu").check()
    expect(tab.stat("ε found")).to_be_visible()
    tab.press("reset")
    assert (tab.value("gamma"), tab.control("nu").count()) == (1, 0)


def test_hover_zoom_and_hidden_layers(visit):
    tab = visit()
    free = tab.trace("free")
    tab.page.mouse.move(*tab.pixel(free["x"][0], free["y"][0]))
    for words in (f"Row {free['rows'][0]:.0f}", "residual", "slack 0", "β", "free support vector"):
        expect(tab.root.locator(".tip")).to_contain_text(words)
    home, count = tab.ranges(), len(tab.points())
    tab.unfold("edit")
    tab.press("tool", "zoom")
    tab.drag((-1, 1), (1, -1))
    tab.press("layer", "tube")
    tab.type("C", 1)
    tab.link_holds("C=1.0")
    tab.page.reload()
    tab.settle()
    np.testing.assert_allclose(tab.ranges(), [[-1, 1], [-1, 1]], atol=0.02)
    assert tab.trace("tube") is None
    drawn = tab.figure_file("svg").decode()
    assert (">−0.5<" in drawn, ">−3<" in drawn, "rgb(31, 131, 208); fill-opacity: 0.16" in drawn) == (
        True,
        False,
        False,
    )
    before = tab.root.get_attribute("data-fit")
    tab.page.mouse.click(*tab.pixel(0, 0.8))
    tab.page.wait_for_timeout(300)
    assert tab.settle().root.get_attribute("data-fit") == before  # a zoom sent again could undo a double-click
    with tab.refitting():
        tab.page.mouse.dblclick(*tab.pixel(0, 0.8))
    assert (tab.ranges(), len(tab.points())) == (home, count)


def test_each_edit_undo_and_redo(visit):
    tab = visit("?explore.edit=open")
    original = tab.points()
    tab.click(-1, 1)
    assert tab.points()[101] == pytest.approx((-1, 1), abs=0.01)
    tab.drag((-1, 1), (-1.5, 0.8))
    assert tab.points()[101] == pytest.approx((-1.5, 0.8), abs=0.02)
    tab.press("undo")
    assert tab.points()[101] == pytest.approx((-1, 1), abs=0.01)
    with tab.refitting():
        tab.page.keyboard.press("Control+Shift+z")
    tab.click(-1.5, 0.8, button="right")
    assert tab.points() == original
    tab.press("tool", "erase")
    tab.click(*original[5])
    assert original.keys() - tab.points().keys() == {5}
    tab.press("clear")
    assert tab.points() == {}
    tab.press("tool", "spray")
    with tab.refitting():
        tab.page.mouse.click(*tab.pixel(0, 0), delay=400)
    assert len(tab.points()) > 4
    assert tab.trace("curve")
    tab.press("undo")
    assert tab.points() == {}
    tab.press("restore")
    assert tab.points() == original


def test_dragging_the_tubes_edge_sets_epsilon(visit):
    tab = visit("?size=10&epsilon=0.5")
    curve, xs = tab.trace("curve"), np.array([x for x, _ in tab.points().values()])
    clear = np.abs(curve["x"][:, None] - xs).min(axis=1)[50:-50].argmax() + 50  # away from any point
    x, y = curve["x"][clear], curve["y"][clear]
    tab.click(x, y + tab.value("epsilon"))  # with no drag, a click on the edge adds a point
    assert len(tab.points()) == 11
    with tab.refitting():
        tab.page.keyboard.press("Control+z")
    tab.drag((x, y + tab.value("epsilon")), (x, y + 0.1))
    assert tab.value("epsilon") == pytest.approx(0.1, abs=0.02)


def test_the_curve_stays_when_a_point_moves_in_the_tube_or_an_outlier_moves_out(visit):
    tab = visit("?size=30&outliers=0.1&epsilon=0.4")
    before, inside, bounded = tab.trace("curve"), tab.trace("inside"), tab.trace("bounded")
    target = inside["x"][0] + 0.2
    tab.drag((inside["x"][0], inside["y"][0]), (target, np.interp(target, before["x"], before["y"]) + 0.1))
    misses = bounded["y"] - np.interp(bounded["x"], before["x"], before["y"])
    k = np.where(misses > 0, misses, np.inf).argmin()
    tab.drag((bounded["x"][k], bounded["y"][k]), (bounded["x"][k] + 0.01, bounded["y"][k] + 0.6))
    points = tab.points()
    assert points[inside["rows"][0]][0] == pytest.approx(target, abs=0.02)
    assert points[bounded["rows"][k]] == pytest.approx((bounded["x"][k], bounded["y"][k] + 0.6), abs=0.03)
    np.testing.assert_allclose(tab.trace("curve")["y"], before["y"], atol=1e-7, rtol=0)


def test_a_finger_taps_and_drags_and_a_plain_swipe_only_scrolls(visit):
    tab = visit(viewport={"width": 390, "height": 844}, has_touch=True, is_mobile=True)
    finger, top = tab.page.context.new_cdp_session(tab.page), tab.root.bounding_box()["y"]

    def swipe(across, down, rest=0, stride=(0, -15)):
        for kind, k in (("touchStart", 0), *(("touchMove", k) for k in range(1, 7))):
            touch = {"x": across + k * stride[0], "y": down + k * stride[1]}
            finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [touch]})
            tab.page.wait_for_timeout(0 if k else rest)
        tab.page.wait_for_timeout(150)  # or the page would be flung on
        finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def only_scrolls(across, down):
        shown = tab.settle().points(), tab.ranges(), tab.value("C"), tab.control("C").input_value()
        swipe(across, down)
        tab.page.wait_for_function(
            "(top) => document.querySelector('[data-testid=live-plot]').getBoundingClientRect().y < top - 30", arg=top
        )
        assert (tab.settle().points(), tab.ranges(), tab.value("C"), tab.control("C").input_value()) == shown
        tab.page.get_by_test_id("stMain").evaluate("(main) => main.scrollTo(0, 0)")

    assert tab.root.evaluate("(root) => root.scrollWidth") <= 390
    expect(tab.page.get_by_test_id("stMainMenu")).to_be_in_viewport(ratio=1)
    with tab.refitting():
        tab.page.touchscreen.tap(*(start := tab.pixel(-1, 1)))
    with tab.refitting():
        swipe(*start, rest=HOLD, stride=(0, (tab.pixel(-1, 0.5)[1] - start[1]) / 6))
    assert tab.points()[101] == pytest.approx((-1, 0.5), abs=0.05)
    assert tab.root.bounding_box()["y"] == top
    only_scrolls(*tab.pixel(*min(tab.points().values(), key=lambda point: point[1])))

    tube, points = tab.trace("tube"), np.array([tab.pixel(*point) for point in tab.points().values()])
    edge = [tab.pixel(x, y) for x, y in zip(tube["x"][100:400:10], tube["y"][100:400:10], strict=True)]
    epsilon, drawn = tab.value("epsilon"), tab.points()
    with tab.refitting():  # on the edge, with a point within a finger's reach
        swipe(*next(at for at in edge if 10 < np.hypot(*(points - at).T).min() < 19), rest=HOLD, stride=(0, -4))
    assert tab.points() == drawn and tab.value("epsilon") != epsilon

    track, C = tab.control("C").bounding_box(), float(tab.value("C"))
    only_scrolls(*(on_track := (track["x"] + 0.7 * track["width"], track["y"] + track["height"] / 2)))
    with tab.refitting():
        tab.page.touchscreen.tap(*on_track)
    tapped = float(tab.value("C"))
    assert tapped > C
    with tab.refitting():
        swipe(*on_track, stride=(-15, 0))
    assert float(tab.settle().value("C")) < tapped / 5

    tab.unfold("edit")
    tab.press("tool", "zoom")
    tab.press("edit")
    only_scrolls(*tab.pixel(-1, 0))
    home = tab.ranges()
    with tab.refitting():
        swipe(*tab.pixel(-1, 0), rest=HOLD, stride=(15, -15))
    assert tab.ranges()[0][0] == pytest.approx(-1, abs=0.05)
    tab.press("unzoom")
    assert tab.ranges() == home


def test_play_presets_and_closer_looks(visit):
    tab = visit()
    tab.control("gamma-play").click()
    tab.page.wait_for_function("(value) => (value = document.querySelector('[name=gamma]').value) > -2.5 && value < -1")
    tab.choose("preset", "good")  # which ends the sweep
    expect(tab.control("gamma-play")).to_have_attribute("aria-pressed", "false")
    assert tab.settle().value("gamma") == 1
    for preset, words in (("underfit", "C holds the curve back"), ("overfit", "memorises"), ("beyond", "one level, b")):
        tab.choose("preset", preset)
        expect(tab.root.locator(".note")).to_contain_text(words)
    for detail, layer in (("beta", "free"), ("loss", "ε-insensitive loss"), ("kernels", "bump")):
        tab.choose("detail", detail)
        assert len(tab.trace(layer, "detail")["x"]) > 0
    for part in (*tab.root.locator("figure").all(), tab.control("C")):
        expect(part).to_be_in_viewport(ratio=0.99)


def test_a_burst_against_a_slow_fit_shows_progress_and_loses_nothing(visit):
    tab = visit(SLOW + "&kernel=linear")
    tab.control("kernel").select_option("rbf")
    expect(tab.root.get_by_role("status")).to_contain_text("Out of date")
    expect(tab.root).to_contain_class("stale")
    for _ in range(25):
        tab.control("C").press("ArrowLeft")
    tab.control("stop").click()
    expect(tab.root.get_by_role("status")).to_contain_text("Stopped")
    tab.choose("kernel", "linear")
    assert tab.link_holds("kernel=linear&C=3.16")
    expect(tab.root).not_to_contain_class("stale")


def test_edits_and_settings_survive_page_switches_and_a_reload(visit):
    tab = visit()
    tab.click(-1, 1)
    tab.type("C", 3)
    tab.go("Compare")
    assert 101 in tab.trace("bounded", "panel-0")["rows"]
    assert tab.value("C") == 3
    tab.go("Explore")
    tab.link_holds("own=")
    tab.page.reload()
    assert 101 in tab.settle().points()
    expect(tab.page.get_by_text("which links never hold")).to_have_count(0)
    stranger = visit("?" + tab.page.url.partition("?")[2])
    assert (101 in stranger.points(), stranger.value("C")) == (False, 3)
    expect(stranger.page.get_by_text("which links never hold")).to_be_visible()


def test_every_picture_of_two_features_refits(visit):
    tab = visit("?data=hill")
    assert len(tab.trace("tube")["x"]) > 0
    for picture in ("surface", "contour", "agreement", "residuals", "slice"):
        tab.press("picture", picture)
        before = tab.stat("Support vectors").inner_text()
        tab.type("epsilon", 0.6 if tab.value("epsilon") < 0.5 else 0.1)
        expect(tab.stat("Support vectors")).not_to_have_text(before)
