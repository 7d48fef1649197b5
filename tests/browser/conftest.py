import os

import pytest
from driver import CLIPBOARD, Tab
from playwright.sync_api import sync_playwright

from benchmarks.driving import CHROMIUM_FLAGS, LAPTOP, chromium_path, serving
from svr_core.models.warm_up import warm_up

# Tabs share one process and its compiled scripts, and are closed too soon for V8's optimisers to pay.
FOR_BRIEF_TABS = ["--process-per-site", "--js-flags=--no-opt --no-maglev --initial-old-space-size=256"]


@pytest.fixture(scope="session")
def profile(tmp_path_factory):
    """A browser profile on disk, whose cache of compiled scripts halves the time to open a tab."""
    if (browser := chromium_path("chromium-headless-shell")) is None:  # the same engine, with no window to build
        advice = "no Chromium on PATH: install it (apt install chromium), or set CHROMIUM to a Chrome executable"
        pytest.fail(advice) if os.environ.get("CI") else pytest.skip(advice)
    warm_up()  # so that no server has to compile
    with sync_playwright() as playwright:
        folder, flags = tmp_path_factory.mktemp("profile"), CHROMIUM_FLAGS + FOR_BRIEF_TABS
        yield playwright.chromium.launch_persistent_context(
            folder, executable_path=browser, args=flags, viewport=LAPTOP, locale="en-US", permissions=CLIPBOARD
        )


@pytest.fixture(scope="session")
def server(profile):
    with serving() as started:
        yield started


@pytest.fixture
def visit(profile, server):
    """Opens tabs, and afterwards checks that none met an error or asked another server for anything."""
    tabs, logged = [], len(server.log.read_text())

    def open_tab(path="", *, at=server.url, wait=True, viewport=LAPTOP, color_scheme="light", **options):
        page = profile.browser.new_page(viewport=viewport, **options) if options else profile.new_page()
        page.set_viewport_size(viewport)
        page.emulate_media(color_scheme=color_scheme)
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
