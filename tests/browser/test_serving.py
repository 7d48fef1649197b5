import json
import os
import random
import socket
import subprocess
import sys
import sysconfig
import time
import venv
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import psutil
import pytest
from driver import expect, sine_csv
from playwright.sync_api import TimeoutError as Timeout
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from benchmarks.driving import APP, ROOT, serving


def test_it_listens_on_loopback_and_accepts_only_its_own_host_names(server):
    listening = {each.laddr.ip for each in psutil.Process(server.pid).net_connections() if each.status == "LISTEN"}
    assert listening and listening <= {"127.0.0.1", "::1"}
    address = ("localhost", urlsplit(server.url).port)

    def greet(host, path, origin=None):
        with connect(f"ws://{host}:{address[1]}/{path}", sock=socket.create_connection(address), origin=origin) as line:
            return line.response.status_code

    for path in ("_stcore/stream", "live/socket"):
        assert greet("localhost", path, server.url) == 101
        with pytest.raises(InvalidStatus, match="403"):
            greet("elsewhere.example", path)
    with pytest.raises(InvalidStatus, match="403"):
        greet("localhost", "live/socket", "http://elsewhere.example")


def test_a_tab_comes_back_after_a_restart_and_a_departed_visitor_is_forgotten(visit, tmp_path):
    opened = tmp_path / "opened"
    with serving(variables={"BROWSER": f"sh -c 'echo $0 > {opened}' %s"}) as first:
        drawn, uploaded = visit(at=first.url), visit("data", at=first.url)
        assert opened.read_text().strip() == first.url
        drawn.click(-1, 1)
        drawn.type("C", 3)
        uploaded.upload("mine.csv", sine_csv())
        uploaded.go("Explore")
        uploaded.type("C", 7)
        before = {tab: (tab.points(), tab.trace("curve")["y"]) for tab in (drawn, uploaded)}
        for tab in before:
            tab.page.wait_for_function(
                "(C) => sessionStorage['svr-explorer-keepsake'].includes(C)", arg=f'"C":{tab.value("C"):g},'
            )
    expect(drawn.root.get_by_role("status")).to_contain_text("Reconnecting")
    with serving((*APP, "--server.disconnectedSessionTTL", "1"), port=urlsplit(first.url).port):
        expect(uploaded.page.get_by_text("no longer holds “mine.csv”")).to_be_visible(timeout=60_000)
        uploaded.go("Data")
        uploaded.upload("mine.csv", sine_csv())
        uploaded.go("Explore")
        for tab, (points, curve) in before.items():
            assert tab.settle().points() == points
            np.testing.assert_allclose(tab.trace("curve")["y"], curve, atol=0.01 * np.ptp(curve))
            expect(tab.page.locator(".live-notice")).to_be_empty()
        assert (drawn.value("C"), uploaded.value("C")) == (3, 7)

        token = uploaded.page.evaluate("sessionStorage['svr-explorer-visitor']")
        assert is_known(first, token)
        uploaded.go("Data")  # the last to be served, on a page whose buttons hold the visitor
        uploaded.page.close()
        time.sleep(3)
        assert not is_known(first, token)
        drawn.page.close()


def is_known(server, token):
    with connect(server.url.replace("http", "ws") + "/live/socket", proxy=None) as line:
        line.send(json.dumps({"token": token, "view": "explore"}))
        try:
            return bool(line.recv(10))
        except ConnectionClosed:
            return False


def test_the_live_socket_gives_nothing_without_a_visitors_token(server):
    assert not is_known(server, "guess")


def test_a_bad_links_warning_stays_in_a_tab_that_was_open(visit, server):
    tab = visit()
    tab.page.goto(f"{server.url}/?C=-1")
    tab.settle().type("gamma", 2)
    expect(tab.page.get_by_text("could not be used")).to_be_visible()
    tab.go("Data")
    expect(tab.page.get_by_text("could not be used")).to_have_count(0)


def test_a_large_fit_freezes_nobody_and_stops_when_its_visitor_leaves(visit, server):
    heavy = visit("?data=distractors&size=100000", wait=False)
    expect(heavy.control("stop")).to_be_visible()
    other = visit()
    other.type("C", 3)
    expect(heavy.control("stop")).to_be_visible()
    heavy.page.close()
    process, deadline = psutil.Process(server.pid), time.monotonic() + 20
    while process.cpu_percent(0.5) > 20:
        assert time.monotonic() < deadline


def test_the_installed_wheel_runs_from_any_folder_under_a_sub_path(visit, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, ROOT],
        check=True,
        capture_output=True,
    )
    (wheel,) = tmp_path.glob("*.whl")
    assert {name.split("/")[0].split("-")[0] for name in zipfile.ZipFile(wheel).namelist()} == {
        "svr_core",
        "svr_ui",
        "svr_explorer",
    }
    venv.create(home := tmp_path / "environment")
    paths = sysconfig.get_paths(vars={"base": home, "platbase": home})
    # The dependencies come from this environment, so that the test needs no network.
    Path(paths["purelib"], "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python = Path(paths["scripts"], "python.exe" if os.name == "nt" else "python")
    subprocess.run(
        [python, "-m", "pip", "install", "--no-deps", "--no-index", "--ignore-installed", wheel],
        check=True,
        capture_output=True,
    )
    (folder := tmp_path / "elsewhere").mkdir()
    (folder / "mine.csv").write_text(sine_csv())
    with serving(
        [str(Path(paths["scripts"], "svr-explorer")), "mine.csv", "--server.baseUrlPath", "class/svr"], folder
    ) as installed:
        assert "Network URL" not in installed.log.read_text()
        tab = visit("class/svr/data", at=installed.url, color_scheme="dark", wait=False)
        tab.page.set_default_timeout(180_000)  # this copy compiles afresh
        tab.settle().go("Explore")
        tab.type("C", 2)
        assert len(tab.points()) == 60
        expect(tab.page.get_by_test_id("stApp")).to_have_css("background-color", "rgb(18, 22, 28)")
        tab.page.close()


@pytest.mark.parametrize("has_points", [False, True])
def test_a_random_walk_over_the_pages_never_shows_an_error(visit, has_points):
    """test_pages.py and test_views.py give each page every odd table, with no browser."""
    chance, tab = random.Random(has_points), visit("data" if has_points else "?explore.edit=open")
    if has_points:
        tab.upload("odd.csv", "x,y\n1e90,1e95\n2e90,3\n5,4")
    else:
        tab.press("clear")
    for title in [*(["Compare", "Five understandings"] if has_points else ["Tune", "Solver"]), "Data", "Explore"]:
        tab.head_for(title)
        tab.page.wait_for_function("(title) => document.title.startsWith(title)", arg=title)
        widgets = tab.page.locator(
            "[data-testid=stButtonGroup] button, .live-plot :is(.chips button, "
            "input[type=range]):not([name=preset]):visible"
        )
        tab.settle()
        try:
            chance.choice(widgets.all() or [tab.root]).click(timeout=5000)
        except Timeout:  # a rerun came late, and took this widget away
            chance.choice(widgets.all() or [tab.root]).click()
        for section in ["Table of points", "Predict", "Show the code", "Save and share"] * (title == "Explore"):
            tab.settle().section(section)
            tab.page.wait_for_timeout(200)
        expect(tab.settle().page.get_by_test_id("stException")).to_have_count(0)
