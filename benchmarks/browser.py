"""Input to repaint in Chromium: each page of the app, and a plain Streamlit app beside Explore."""

import argparse
import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, Page

from benchmarks.common import ms, row, table, times
from benchmarks.driving import LAPTOP, STREAMLIT, chromium, serving
from svr_core.models.warm_up import warm_up

# From a key press to the frame after the one in which the new picture's marker changed.
_STOPWATCH = """([selector, attribute]) => {
  const node = () => document.querySelector(selector);
  const read = () => (attribute ? node()?.getAttribute(attribute) : node()?.textContent);
  const before = read();
  window.lap = new Promise((done) => addEventListener("keydown", ({ timeStamp }) => {
    const check = () => {
      if (!read() || read() === before) return requestAnimationFrame(check);
      const afterPaint = new MessageChannel();
      afterPaint.port1.onmessage = () => done((performance.now() - timeStamp) / 1000);
      afterPaint.port2.postMessage(null);
    };
    requestAnimationFrame(check);
  }, { once: true, capture: true }));
}"""
OURS, PLAIN = ("[data-testid=live-plot]", "data-fit"), (".gtitle", None)
OTHER_PAGES = {
    "Compare, 200 points": ("compare?size=200", "C"),
    "Compare, 20,000 points": ("compare?size=20000", "C"),
    "Explore, 3-D surface": ("?data=hill&size=200", "C"),
    "Explore, 5 features, 1,000 points": ("?data=friedman&size=1000", "C"),
    "Basics": ("basics", "w"),
    "Lesson 1": ("understand?lesson=1", "C"),
    "Lesson 2": ("understand?lesson=2", "A"),
    "Lesson 3": ("understand?lesson=3", "w"),
    "Lesson 4": ("understand?lesson=4", "shift"),
    "Lesson 5": ("understand?lesson=5", "shake"),
    "Solver": ("solver", "step"),
}
FIRST_PAGES = {"Explore": "", "Compare, 3,000 points": "compare?size=3000"}


def opened(browser: Browser, url: str, ready: str) -> Page:
    page = browser.new_page(viewport={"width": LAPTOP["width"], "height": LAPTOP["height"]})
    page.set_default_timeout(300_000)
    page.goto(url)
    page.wait_for_selector(ready)
    page.wait_for_timeout(1000)
    return page


def latency(page: Page, slider: str, marker: tuple[str, str | None], presses: int) -> float:
    page.locator(slider).first.focus()
    laps = []
    for _ in range(presses):
        page.evaluate(_STOPWATCH, marker)
        page.keyboard.press("ArrowRight")
        laps.append(page.evaluate("lap"))
        page.wait_for_timeout(130)
    return float(median(laps))


def first_start(browser: Browser, path: str) -> float:
    """Seconds from starting a server that has nothing compiled to that page's first fit."""
    began = time.monotonic()
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache,
        serving(variables={"NUMBA_CACHE_DIR": cache}) as app,
        browser.new_page() as page,
    ):
        page.goto(f"{app.url}/{path}")
        page.wait_for_selector("[data-fit]", timeout=300_000)
        return time.monotonic() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skip-plain", action="store_true", help="time our app alone")
    skip_plain = parser.parse_args().skip_plain
    warm_up()  # fills the disk cache, so that the server has nothing to compile
    with tempfile.TemporaryDirectory() as folder, serving() as app, chromium() as browser:
        script = shutil.copy(Path(__file__).with_name("plain_app.py"), folder)  # away from our Streamlit settings
        quiet = ("--server.address", "localhost", "--browser.gatherUsageStats", "false")
        table("Explore", ["points", "ours, ms", "plain app, ms", "ratio"])
        explore = {}
        with serving((*STREAMLIT, str(script), *quiet), Path(folder)) as plain:
            for size in (200, 2000, 20_000, 200_000):
                with opened(browser, f"{app.url}/?size={size}", "[data-fit]") as page:
                    explore[size] = latency(page, "input[name=C]", OURS, 21)
                rival = ["", ""]
                if size <= 20_000 and not skip_plain:
                    with opened(browser, f"{plain.url}/?size={size}", ".gtitle") as page:
                        seconds = latency(page, "[role=slider], input[type=range]", PLAIN, 21 if size < 20_000 else 5)
                    rival = [ms(seconds), times(seconds / explore[size])]
                row(f"{size:,}", ms(explore[size]), *rival)
        table("Other pages", ["page", "ms", "against Explore at 200 points"])
        for name, (path, slider) in OTHER_PAGES.items():
            with opened(browser, f"{app.url}/{path}", "[data-fit]") as page:
                seconds = latency(page, f"input[name={slider}]", OURS, 9)
            row(name, ms(seconds), times(seconds / explore[200]))
        table("The very first start", ["page", "s"])
        for name, path in FIRST_PAGES.items():
            row(name, f"{first_start(browser, path):.1f}")


if __name__ == "__main__":
    main()
