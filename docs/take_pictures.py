"""Retake the manual's pictures: python -m docs.take_pictures"""

from pathlib import Path

from benchmarks.browser import opened
from benchmarks.driving import chromium, serving

PAGES = {
    "explore": "",
    "data": "data?data=co2",
    "compare": "compare",
    "tune": "tune",
    "lesson": "understand?lesson=3",
}

with serving() as app, chromium() as browser:
    for name, path in PAGES.items():
        with opened(browser, f"{app.url}/{path}", "[data-settled=true]") as page:
            page.screenshot(path=Path(__file__).parent / "pictures" / f"{name}.png")
