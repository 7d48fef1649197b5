"""Compiling every loop ahead of need, and telling when the compiler is at work."""

import gc
from functools import cache
from typing import Any

import numpy as np
from numba.core import event

from svr_core.kernels import RBF, Kernel, Laplacian
from svr_core.models.svr import fit


class _Compilations(event.Listener):
    running = begun = 0

    def on_start(self, _: Any) -> None:
        self.running, self.begun = self.running + 1, self.begun + 1

    def on_end(self, _: Any) -> None:
        self.running -= 1


_compilations = _Compilations()
event.register("numba:compile", _compilations)


def is_compiling() -> bool:
    return _compilations.running > 0


@cache
def warm_up_small_fits() -> None:
    """Waiting for this first keeps the compiler's time out of the solve time that a visitor sees."""
    _fit_once(100, 1, RBF())


def warm_up() -> None:
    """One small fit by each route, the likeliest first. Numba caches the result on disk, so only one run is slow."""
    warm_up_small_fits()
    for kernel in (RBF(), Laplacian()):
        _fit_once(3000, 1, kernel, epsilon=0)
    _fit_once(3000, 2, RBF(0.3))  # a rank above the number of free rows
    _fit_once(2200, 6, RBF(0.2), C=10)  # a working set and a cache
    _fit_once(300, 4, RBF(0.25), C=300)  # slow enough for a free step


def _fit_once(rows: int, features: int, kernel: Kernel, C: float = 1.0, epsilon: float = 0.1) -> None:
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, features))
    y = np.sin(X[:, 0]) + random.normal(size=rows) / 4
    fit(X, y, kernel=kernel, C=C, epsilon=epsilon).predict(X, max_error=1e-3)


if __name__ == "__main__":
    gc.disable()  # the compiler makes many objects, and this process is soon over
    warm_up_small_fits()
    print("Small fits are ready.", flush=True)  # the app waits for this line
    if _compilations.begun:
        warm_up()
