"""LAPACK's Cholesky factorisations, in place.

They are called through ctypes, which lets go of the interpreter lock. SciPy's own wrappers keep it, so one
large factorisation would hold up every other thread.
"""

import ctypes
from collections.abc import Callable

import numpy as np
from numba.extending import get_cython_function_address

from svr_core.arrays import Floats, Indices


def _routine(name: str, arguments: int) -> Callable[..., None]:
    address = get_cython_function_address("scipy.linalg.cython_lapack", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * arguments)(address)


_dpotrf, _dpstrf = _routine("dpotrf", 5), _routine("dpstrf", 9)
_LOWER = b"U"  # LAPACK reads by columns, so its upper triangle is our lower one


def factorise(matrix: Floats) -> Floats | None:
    """An array whose lower triangle is L, with LLᵀ = matrix; None unless that is positive definite."""
    matrix = np.require(matrix, np.float64, ["C", "W"])
    size, status = ctypes.byref(ctypes.c_int(len(matrix))), ctypes.c_int()
    _dpotrf(_LOWER, size, matrix.ctypes.data, size, ctypes.byref(status))
    return None if status.value else matrix


def factorise_pivoted(matrix: Floats, floor: float) -> tuple[Indices, Floats]:
    """The rows whose pivots are above `floor`, strongest first, and an array whose lower triangle is their L."""
    matrix = np.require(matrix, np.float64, ["C", "W"])
    size, rank, status = ctypes.byref(ctypes.c_int(len(matrix))), ctypes.c_int(), ctypes.c_int()
    order, scratch = np.empty(len(matrix), np.intc), np.empty(2 * len(matrix))
    outputs = order.ctypes.data, ctypes.byref(rank), ctypes.byref(ctypes.c_double(floor)), scratch.ctypes.data
    _dpstrf(_LOWER, size, matrix.ctypes.data, size, *outputs, ctypes.byref(status))
    return order[: rank.value].astype(np.intp) - 1, matrix[: rank.value, : rank.value]
