"""Compiling every loop ahead of need, and telling when the compiler is at work."""

from typing import Any

import numpy as np
from numba.core import event

from svr_core.fitting import fit
from svr_core.kernels import RBF, Laplacian


class _Compilations(event.Listener):
    running = 0

    def on_start(self, _: Any) -> None:
        self.running += 1

    def on_end(self, _: Any) -> None:
        self.running -= 1


_compilations = _Compilations()
event.register("numba:compile", _compilations)


def is_compiling() -> bool:
    return _compilations.running > 0


def warm_up() -> None:
    """One small fit by each route. Numba caches the result on disk, so only the first run is slow."""
    random = np.random.default_rng(0)
    for rows, features, kernel in (
        (40, 1, RBF()),
        (900, 1, RBF()),
        (900, 1, Laplacian()),
        (900, 6, RBF()),
        (900, 16, RBF()),
    ):
        X = random.normal(size=(rows, features))
        fit(X, np.sin(X[:, 0]) + random.normal(size=rows) / 4, kernel=kernel).predict(X, max_error=1e-3)
