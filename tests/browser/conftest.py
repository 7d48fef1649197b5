import os

import pytest
from driver import Tab
from playwright.sync_api import sync_playwright

from benchmarks.driving import CHROMIUM_FLAGS, LAPTOP, chromium_path, serving
from svr_core.models.warm_up import warm_up


@pytest.fixture(scope="session")
def profile(tmp_path_factory):
    """A browser profile on disk, whose cache of compiled scripts halves the time to open a tab."""
    if (browser := chromium_path("chromium-headless-shell")) is None:  # the same engine, with no window to build
        advice = "no Chromium on PATH: install it (apt install chromium), or set CHROMIUM to a Chrome executable"
        pytest.fail(advice) if os.environ.get("CI") else pytest.skip(advice)
    warm_up()  # so that no server has to compile
    with sync_playwright() as playwright:
        yield playwright.chromium.launch_persistent_context(
            tmp_path_factory.mktemp("profile"), executable_path=browser, args=CHROMIUM_FLAGS, viewport=LAPTOP
        )


@pytest.fixture(scope="session")
def server(profile):
    with serving() as started:
        yield started


@pytest.fixture
def visit(profile, server):
    """Opens tabs, and afterwards checks that none met an error or asked another server for anything."""
    tabs, logged = [], len(server.log.read_text())

    def open_tab(path="", *, at=server.url, wait=True, **options):
        page = profile.browser.new_page(**{"viewport": LAPTOP, **options}) if options else profile.new_page()
        tabs.append(Tab(page, at))
        tabs[-1].page.goto(f"{at}/{path}")
        return tabs[-1].settle() if wait else tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.page.close()
    profile.set_offline(False)
    assert [fault for tab in tabs for fault in tab.faults] == []
    log = server.log.read_text()[logged:]
    assert "Traceback" not in log, log
