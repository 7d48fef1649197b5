import os

import pytest
from driver import Tab

from benchmarks.driving import LAPTOP, chromium, chromium_path, serving
from svr_core.warm_up import warm_up


@pytest.fixture(scope="session")
def browser():
    if chromium_path() is None:
        advice = "no Chromium on PATH: install it (apt install chromium), or set CHROMIUM to a Chrome executable"
        pytest.fail(advice) if os.environ.get("CI") else pytest.skip(advice)
    warm_up()  # so that no server has to compile
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def server(browser):
    with serving() as started:
        yield started


@pytest.fixture
def visit(browser, server):
    """Opens tabs, and afterwards checks that none met an error or asked another server for anything."""
    tabs, logged = [], len(server.log.read_text())

    def open_tab(path="", *, at=server.url, wait=True, **options):
        tabs.append(Tab(browser.new_context(**{"viewport": LAPTOP, **options}).new_page(), at))
        tabs[-1].page.goto(f"{at}/{path}")
        return tabs[-1].settle() if wait else tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.page.context.close()
    assert [fault for tab in tabs for fault in tab.faults] == []
    assert "Traceback" not in server.log.read_text()[logged:]
