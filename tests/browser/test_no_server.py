"""Presenter mode, and the pages that play recorded fits from a disk with the network off."""

import base64
import gzip
import re

from driver import expect, sine_csv

from benchmarks.driving import text_of
from svr_ui.exports import learn_site


def numbers(tab):
    return [text for text in tab.root.locator(".stat:visible b").all_inner_texts() if not re.search(r"\d m?s$", text)]


def from_disk(tab, path):
    tab.page.context.set_offline(True)
    tab.page.goto(path.as_uri())
    expect(tab.root).to_have_attribute("data-settled", "true")


def nudge(tab, slider, key):
    before = tab.root.get_attribute("data-fit")
    tab.control(slider).press(key)
    expect(tab.root).not_to_have_attribute("data-fit", before)
    return tab.value(slider)


def test_a_view_is_presented_and_saved_as_a_page_that_shows_the_live_numbers(visit, tmp_path):
    tab = visit("data")
    tab.upload("mine.csv", sine_csv(names="</script><b>%{x},level"))
    tab.go("Explore")
    tab.type("C", 2)
    expect(tab.root.locator(".g-xtitle")).to_have_text("</script><b>%{x}")
    tab.root.locator("figure").first.hover(position={"x": 1, "y": 1})
    tab.control("C").press("p")
    expect(tab.page.get_by_role("link", name="Data", exact=True)).to_be_hidden()
    tab.link_holds("present=1")
    tab.page.keyboard.press("Escape")
    tab.unfold("more")
    (page := tmp_path / "saved.html").write_bytes(tab.download("Save as a web page"))
    assert page.stat().st_size < 8e6
    assert tab.value("C") == 2
    live = {2: numbers(tab)}
    tab.type("C", 0.001)
    live[0.001] = numbers(tab)

    from_disk(tab, page)
    expect(tab.page.get_by_text("This file holds the data")).to_be_visible()
    assert numbers(tab) == live[2] != live[0.001]
    assert (nudge(tab, "C", "Home"), numbers(tab)) == (0.001, live[0.001])
    nudge(tab, "epsilon", "ArrowRight")
    assert tab.value("C") == 2  # one slider at a time
    assert tab.figure_file("svg").count(b'<path class="point') == 60


def test_learn_works_from_a_folder(visit, tmp_path):
    learn_site.write(tmp_path, frame_bytes=2_000_000)
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) - 2_000_000 + learn_site.FRAME_BYTES < 25e6
    tab = visit("basics?basics.part=slack")
    top = nudge(tab, "C", "End")
    live = numbers(tab.settle())

    from_disk(tab, tmp_path / "index.html")
    for title in ("Tube", "Slack"):
        tab.page.get_by_role("button", name=f"Next: {title}").click()
    expect(tab.control("C")).to_be_visible()
    assert (nudge(tab, "C", "End"), numbers(tab)) == (top, live)
    tab.page.get_by_role("link", name="Five understandings").click()
    expect(tab.root.locator("figure").first).to_be_visible()
    tab.page.locator("summary").first.click()
    expect(tab.page.locator("math").first).to_be_visible()


def test_each_recorded_challenge_can_be_met():
    (basics,) = learn_site.PAGES[0].lessons
    view = basics.view(learn_site.Visitor(learn_site.Experiment.starting()))
    frames = learn_site.Recorder(view, learn_site.Job()).record(learn_site.FRAME_BYTES / 3)["frames"]
    shown = [(each["part"], text_of(gzip.decompress(base64.b64decode(each["packed"])))["frame"]) for each in frames]
    assert {part for part, frame in shown if frame["challenge"]["met"]} == set(view.parts)
