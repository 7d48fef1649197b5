"""Starting the app on loopback, and a real browser to use it. The browser tests share this."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from playwright.sync_api import Browser, sync_playwright

ROOT = Path(__file__).parent.parent
STREAMLIT = (sys.executable, "-m", "streamlit", "run")
APP = (*STREAMLIT, str(ROOT / "app.py"))
CHROMIUM_FLAGS = ["--enable-unsafe-swiftshader"]  # 3-D without a graphics card
LAPTOP = {"width": 1366, "height": 768}


@dataclass(frozen=True)
class Server:
    url: str
    pid: int
    log: Path


def chromium_path(*preferred: str) -> str | None:
    names = (*preferred, "chromium", "chromium-browser", "google-chrome", "chrome")
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path(), args=CHROMIUM_FLAGS)


@contextmanager
def serving(
    command: Sequence[str] = APP, folder: Path = ROOT, port: int = 0, variables: Mapping[str, str] = {}
) -> Iterator[Server]:
    port = port or free_port()
    with tempfile.TemporaryDirectory() as scratch, (log := Path(scratch) / "server.log").open("w") as output:
        flags = ["--server.port", str(port), "--server.headless", str("BROWSER" not in variables)]
        process = subprocess.Popen(
            [*command, *flags], cwd=folder, env={**os.environ, **variables}, stdout=output, stderr=output
        )
        try:
            while not _is_listening(port):
                if process.poll() is not None:
                    raise RuntimeError(f"The server did not start:\n{log.read_text()}")
                time.sleep(0.1)
            yield Server(f"http://localhost:{port}", process.pid, log)
        finally:
            for helper in psutil.Process(process.pid).children() if process.poll() is None else ():
                with suppress(psutil.NoSuchProcess):
                    helper.kill()  # it would go on compiling beside the next work
            process.kill()
            process.wait()


def text_of(message: bytes) -> Any:
    """One of the live plot's messages, without the numbers of its arrays."""
    return json.loads(message.partition(b"\0")[0])


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _is_listening(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("localhost", port), 1):
        return True
    return False
