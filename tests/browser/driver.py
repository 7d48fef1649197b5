"""Using the app as a person does, and reading back what it drew."""

from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import numpy as np
from playwright.sync_api import expect

from svr_ui.learn import catalogue

expect.set_options(timeout=20_000)
CLIPBOARD = ["clipboard-read", "clipboard-write"]
_TRACE = """([key, layer]) => {
  const trace = document.querySelector(`[data-plot="${key}"]`).plot.traces.find((each) => each.legendgroup === layer);
  return trace && { x: [...trace.x], y: [...trace.y], rows: (trace.customdata ?? []).map(([row]) => row) };
}"""
_PIXEL = """([key, x, y]) => {
  const { axes, area } = document.querySelector(`[data-plot="${key}"]`).plot;
  const { left, top } = area.getBoundingClientRect();
  return [left + axes[0].pixels([x])[0], top + axes[1].pixels([y])[0]];
}"""
_SETTLED = """() => {
  const root = document.querySelector("[data-testid=live-plot]");
  return root?.dataset.settled === "true" && document.querySelector("[data-test-script-state=notRunning]");
}"""


class Tab:
    def __init__(self, page, home):
        self.page, self.root, self.faults = page, page.get_by_test_id("live-plot"), []
        own = (home, home.replace("http", "ws"), "blob:", "data:", "file:")
        for event in ("request", "websocket"):
            page.on(event, lambda sent: sent.url.startswith(own) or self.faults.append(f"asked for {sent.url}"))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("dialog", lambda dialog: dialog.accept())

    def settle(self):
        self.page.wait_for_function(_SETTLED)
        return self

    @contextmanager
    def refitting(self):
        before = self.root.get_attribute("data-fit")
        yield
        self.page.wait_for_function(
            "(before) => ![before, undefined].includes(document.querySelector('[data-testid=live-plot]')?.dataset.fit)",
            arg=before,
        )
        self.settle()

    def control(self, name):
        return self.root.locator(f"[name='{name}']")

    def press(self, name, value=None):
        with self.refitting():
            self.root.locator(f"button[name='{name}']" + (f"[value='{value}']" if value else "")).click()

    def unfold(self, name):
        if self.control(name).get_attribute("aria-expanded") != "true":
            self.press(name)

    def figure_file(self, image_format, plot="main"):
        figure = self.root.locator(f"[data-plot='{plot}']")
        figure.locator("[name=download]").click()
        with self.page.expect_download() as started:
            figure.locator(f"[name=download-{image_format}]").click()
        return started.value.path().read_bytes()

    def choose(self, name, value):
        with self.refitting():
            self.control(name).select_option(value)

    def type(self, name, value):
        with self.refitting():
            self.control(f"{name}-value").fill(str(value))
            self.page.keyboard.press("Enter")

    def value(self, name):
        return float(self.control(f"{name}-value").input_value())

    def stat(self, label):
        return self.root.locator(".stat").filter(has=self.page.get_by_text(label, exact=True)).locator("b")

    def trace(self, layer, plot="main"):
        found = self.page.evaluate(_TRACE, [plot, layer])
        return found and {name: np.array(values) for name, values in found.items()}

    def points(self):
        """Every drawn point, by its row number."""
        traces = filter(None, map(self.trace, ("inside", "free", "bounded", "held_out", "point")))
        return {int(row): (x, y) for t in traces for row, x, y in zip(t["rows"], t["x"], t["y"], strict=True)}

    def pixel(self, x, y, plot="main"):
        return self.page.evaluate(_PIXEL, [plot, x, y])

    def click(self, x, y, plot="main", **options):
        with self.refitting():
            self.page.mouse.click(*self.pixel(x, y, plot), **options)

    def drag(self, start, end, plot="main"):
        start, end = self.pixel(*start, plot), self.pixel(*end, plot)
        with self.refitting():
            self.page.mouse.move(*start)
            self.page.mouse.down()
            self.page.mouse.move(*end, steps=6)
            self.page.mouse.up()

    def ranges(self, plot="main"):
        return self.page.evaluate(f"document.querySelector('[data-plot={plot}]').plot.axes.map((axis) => axis.range)")

    def go(self, title):
        with self.refitting():
            self.head_for(title)

    def head_for(self, title):
        is_in_menu = any(page.title == title for page in catalogue.PAGES)
        if is_in_menu:
            self.page.get_by_role("button", name="Learn", exact=True).click()
        self.page.get_by_role("menuitem" if is_in_menu else "link", name=title, exact=True).click()

    def section(self, title):
        self.page.get_by_test_id("stButtonGroup").get_by_text(title, exact=True).click()

    def edit_cell(self, grid, last_column, text):
        """Type into the last cell of a table's first row."""
        cell = grid.get_by_test_id(f"glide-cell-{last_column}-0")  # the canvas's copy for screen readers
        expect(cell).to_be_attached()
        self.page.wait_for_function("() => !document.getAnimations().length")  # an expander may still be unfolding
        grid.click(position={"x": grid.bounding_box()["width"] - 60, "y": 50})
        expect(cell).to_have_attribute("aria-selected", "true")
        self.page.keyboard.press("Enter")
        self.page.locator(".gdg-input").fill(text)
        self.page.keyboard.press("Enter")

    def send_file(self, name, content):
        content = content.encode() if isinstance(content, str) else content
        self.page.locator("input[type=file]").set_input_files(
            {"name": name, "mimeType": "text/plain", "buffer": content}
        )

    def upload(self, name, content):
        with self.refitting():
            self.send_file(name, content)

    def download(self, label):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=label).first.click()
        return started.value.path().read_bytes()

    def link_holds(self, text):
        self.page.wait_for_function("(text) => location.search.includes(text)", arg=text)
        return parse_qs(urlsplit(self.page.url).query)


def sine_csv(rows=60, names="time,level"):
    x = np.linspace(0, 10, rows)
    y = 50 * np.sin(x) + np.random.default_rng(0).normal(0, 12, rows)
    return "\n".join([names, *(f"{a:.4f},{b:.3f}" for a, b in zip(x, y, strict=True))])
