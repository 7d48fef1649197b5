"""A second process that compiles the solver into Numba's cache while the server is still importing its libraries.

On any later start it finds the cache full, and is soon over. This module must import none of those libraries.
"""

import gc
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

small_fits_are_ready, all_is_ready = threading.Event(), threading.Event()
small_fits_are_ready.set()  # where no server has begun, there is nothing to wait for


@contextmanager
def slow_imports() -> Iterator[None]:
    _begin()
    gc.disable()  # they make many objects, and no garbage
    yield
    gc.freeze()  # or each full collection would search all the libraries, while every visitor waits
    gc.enable()


@cache
def _begin() -> None:
    small_fits_are_ready.clear()
    command = [sys.executable, "-m", "svr_core.models.warm_up"]
    helper = subprocess.Popen(command, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE)
    threading.Thread(target=_follow, args=(helper,), name="svr-first-start", daemon=True).start()


def _follow(helper: subprocess.Popen[bytes]) -> None:
    with helper:
        assert helper.stdout is not None
        helper.stdout.readline()  # it also returns if the process fails, and the server then compiles for itself
        small_fits_are_ready.set()
    all_is_ready.set()
