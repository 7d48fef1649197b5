"""A short tour in Firefox and WebKitGTK, which Playwright cannot drive: open, drag, draw, upload, download.

Both take WebDriver's commands: Firefox over its own Marionette socket, and WebKit over HTTP. Run `make test-browsers`.
"""

import http.client
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.driving import LAPTOP, free_port, serving
from svr_core.models.warm_up import warm_up

PATIENCE = 120  # seconds
ELEMENT = "element-6066-11e4-a52e-4f735466cecf"  # WebDriver's key for one
ROUTES = {
    "NewSession": "",
    "Navigate": "/url",
    "ExecuteScript": "/execute/sync",
    "PerformActions": "/actions",
    "SetWindowRect": "/window/rect",
    "ElementSendKeys": "/element/{id}/value",
}
PLOT = "document.querySelector('[data-plot=main]')?.plot"
POINTS = f"{PLOT}?.traces.reduce((count, trace) => count + (trace.customdata?.length ?? 0), 0)"
CURVE = f"{PLOT}.traces.find((trace) => trace.legendgroup === 'curve').y"


def until(attempt, what):
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with suppress(ConnectionRefusedError):
            if found := attempt():
                return found
        time.sleep(0.2)
    raise TimeoutError(f"Waited in vain for {what}")


@contextmanager
def running(*command, home):
    """With `home` as its home, where it also puts downloads."""
    (home / "user-dirs.dirs").write_text(f'XDG_DOWNLOAD_DIR="{home}"\n')
    variables = os.environ | {"HOME": str(home), "XDG_CONFIG_HOME": str(home)}
    with subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.terminate()


@contextmanager
def firefox(home):
    port = free_port()
    settings = {"marionette.port": port, "browser.download.folderList": 2, "browser.download.dir": str(home)}
    settings["browser.download.alwaysOpenPanel"] = False
    (home / "user.js").write_text("".join(f'user_pref("{k}", {json.dumps(v)});\n' for k, v in settings.items()))
    with (
        running("firefox-esr", "--marionette", "--no-remote", "--profile", home, home=home),
        until(lambda: socket.create_connection(("127.0.0.1", port)), "Firefox") as line,
        line.makefile("rb") as replies,
    ):

        def receive():
            return json.loads(replies.read(int(b"".join(iter(lambda: replies.read(1) or b":", b":")))))

        def command(name, **parameters):
            request = json.dumps([0, 1, f"WebDriver:{name}", parameters]).encode()
            line.sendall(b"%d:%s" % (len(request), request))
            *_, error, result = receive()
            assert error is None, error
            return result and result.get("value")

        receive()  # its greeting
        command("NewSession")
        yield command


@contextmanager
def webkit(home):
    port, session = free_port(), ""

    def request(method, path, parameters):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
        connection.request(method, f"/session{path}", json.dumps(parameters))
        response = connection.getresponse()
        result = json.load(response)["value"]
        assert response.status == 200, result
        return result

    def command(name, **parameters):
        return request("POST", session + ROUTES[name].format(**parameters), parameters)

    with running("WebKitWebDriver", f"--port={port}", home=home):
        session = "/" + until(lambda: command("NewSession", capabilities={}), "WebKit")["sessionId"]
        try:
            yield command
        finally:
            request("DELETE", session, {})


def tour(command, url, home):
    def value(expression):
        return command("ExecuteScript", script=f"return {expression}", args=[])

    def wait(expression):
        return until(lambda: value(expression), expression)

    def settle(condition):
        wait(f"document.querySelector('[data-settled=true]') && {condition}")

    def middle(selector):
        node = f"document.querySelector({json.dumps(selector)})"
        wait(f"Boolean({node})")
        box = value(f"({node}.scrollIntoView({{block: 'nearest'}}), {node}.getBoundingClientRect().toJSON())")
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def press(*path):
        moves = [{"type": "pointerMove", "x": round(x), "y": round(y), "duration": 50} for x, y in path]
        steps = [moves[0], {"type": "pointerDown", "button": 0}, *moves[1:], {"type": "pointerUp", "button": 0}]
        command("PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])

    command("SetWindowRect", **LAPTOP)
    command("Navigate", url=url)
    settle(f"{POINTS} === 100")
    pixels = f"{PLOT}.canvas.getContext('2d').getImageData(0, 0, {PLOT}.canvas.width, {PLOT}.canvas.height).data"
    assert value(f"{pixels}.some(Boolean)")

    x, y = middle("input[name=C]")
    press(*((x - shift, y) for shift in range(0, 130, 20)))
    settle(f"Math.max(...{CURVE}) < 0.6")  # a low C flattens the sine

    x, y = middle("[data-plot=main] .area")
    press((x - 100, y - 120))
    settle(f"{POINTS} === 101")

    press(middle("[name=download]"))
    press(middle("[name=download-png]"))
    until(lambda: any(path.read_bytes().endswith(b"IEND\xaeB`\x82") for path in home.glob("*.png")), "the PNG")
    press(middle(".st-key-section button:last-of-type"))
    button = "[...document.querySelectorAll('button')].find((each) => each.innerText.includes('Points (CSV)'))"
    settle(f"Boolean({button})")
    value(f"{button}.click()")
    until(lambda: any(path.read_bytes().count(b"\n") == 102 for path in home.glob("*.csv")), "the CSV")

    (table := home / "mine.csv").write_text("\n".join(["time,level", *(f"{k},{k % 7 + k / 9}" for k in range(60))]))
    press(middle("a[href*='/data']"))
    command("ElementSendKeys", id=wait("document.querySelector('input[type=file]')")[ELEMENT], text=str(table))
    settle(f"{POINTS} === 60")


def main():
    warm_up()
    with serving() as server:
        for browser in (firefox, webkit):
            if browser.__name__ in (sys.argv[1:] or [browser.__name__]):
                with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, browser(Path(home)) as command:
                    tour(command, server.url, Path(home))
                print(f"{browser.__name__}: passed")
        assert "Traceback" not in server.log.read_text()


if __name__ == "__main__":
    main()
