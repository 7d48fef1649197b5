"""SciPy's BLAS and LAPACK, in place, on float64 arrays whose rows are each in one piece.

SciPy's own wrappers keep the interpreter lock, so one large factorisation would hold up every other thread, and
Numba's take seconds to compile. Fortran reads by columns, so it sees each matrix transposed.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic
from numpy.typing import NDArray

from svr_core.common.arrays import Floats
from svr_core.common.compiling import compiled, internal

_LOWER, _LEFT, _PLAIN, _TRANSPOSED = map(np.uint8, b"ULNT")  # our lower triangle is Fortran's upper one


def _routine(library: str, name: str) -> Callable[..., None]:
    """For compiled code to call with one tuple of arguments. Linked by name, as an address could not be cached."""
    symbol = f"svr_core_{name}"
    binding.add_symbol(symbol, get_cython_function_address(f"scipy.linalg.cython_{library}", name))

    def call(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        arguments = zip(signature.args[0], cgutils.unpack_tuple(builder, given[0]), strict=True)
        pointers = [builder.bitcast(_by_reference(context, builder, *each), cgutils.voidptr_t) for each in arguments]
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(pointers))
        builder.call(cgutils.get_or_insert_function(builder.module, shape, symbol), pointers)
        return context.get_dummy_value()

    return cast(Callable[..., None], intrinsic(lambda _, arguments: (types.void(arguments), call)))


def _by_reference(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        return context.make_array(kind)(context, builder, value).data
    if isinstance(kind, types.Integer) and kind.signed:  # SciPy's routines take C's int
        value = context.cast(builder, value, kind, types.intc)
    return cgutils.alloca_once_value(builder, value)


_dgemm, _dgemv, _dsyrk, _dtrsm = (_routine("blas", name) for name in ("dgemm", "dgemv", "dsyrk", "dtrsm"))
_dpotrf, _dpotri, _dpotrs, _dpstrf = (_routine("lapack", name) for name in ("dpotrf", "dpotri", "dpotrs", "dpstrf"))


@compiled
def factorise(matrix: Floats) -> bool:
    """The lower triangle becomes L, with LLᵀ = matrix. False unless that is positive definite."""
    status = np.empty(1, np.intc)
    _dpotrf((_LOWER, len(matrix), matrix, max(len(matrix), 1), status))
    return bool(status[0] == 0)


@compiled
def factorise_pivoted(matrix: Floats, floor: float, order: NDArray[np.intc]) -> int:
    """The same for the rows whose pivots are above `floor`. Returns their number, and lists them from 1 in `order`."""
    size, rank, status = len(matrix), np.empty(1, np.intc), np.empty(1, np.intc)
    _dpstrf((_LOWER, size, matrix, size, order, rank, floor, np.empty(2 * size), status))
    return int(rank[0])


@compiled
def solve(factor: Floats, right: Floats) -> Floats:
    """Each row of `right` ← (LLᵀ)⁻¹·row."""
    stride = max(len(factor), 1)
    _dpotrs((_LOWER, len(factor), len(right), factor, stride, right, stride, np.empty(1, np.intc)))
    return right


@compiled
def solve_lower(factor: Floats, right: Floats) -> None:
    """Each row of `right` ← L⁻¹·row."""
    size = len(factor)
    _dtrsm((_LEFT, _LOWER, _TRANSPOSED, _PLAIN, size, len(right), 1.0, factor, size, right, size))


@compiled
def invert(factor: Floats) -> Floats:
    """The lower triangle becomes that of (LLᵀ)⁻¹."""
    _dpotri((_LOWER, len(factor), factor, len(factor), np.empty(1, np.intc)))
    return factor


@internal
def add_gram(lower: Floats, block: Floats) -> None:
    """Add block·blockᵀ to the lower triangle."""
    size, depth = block.shape
    _dsyrk((_LOWER, _TRANSPOSED, size, depth, 1.0, block, depth, 1.0, lower, size))


@internal
def gram_of_columns(block: Floats) -> Floats:
    """The lower triangle of blockᵀ·block."""
    depth, size = block.shape
    lower = np.zeros((size, size))
    _dsyrk((_LOWER, _PLAIN, size, depth, 1.0, block, size, 1.0, lower, size))
    return lower


@compiled
def sum_of_rows(weights: Floats, matrix: Floats) -> Floats:
    """weights·matrix."""
    count, size = matrix.shape
    out = np.zeros(size)
    _dgemv((_PLAIN, size, count, 1.0, matrix, max(size, 1), weights, 1, 1.0, out, 1))
    return out


@internal
def sum_of_columns(matrix: Floats, weights: Floats) -> Floats:
    """matrix·weights."""
    count, size = matrix.shape
    out = np.zeros(count)
    _dgemv((_TRANSPOSED, size, count, 1.0, matrix, max(size, 1), weights, 1, 1.0, out, 1))
    return out


@compiled
def subtract_rows(weights: Floats, matrix: Floats, out: Floats, start: int, stop: int) -> None:
    """out −= weights·matrix, in the columns from start to stop."""
    (count, depth), stride = weights.shape, matrix.shape[1]
    some, target = matrix[:, start:], out[:, start:]
    _dgemm((_PLAIN, _PLAIN, stop - start, count, depth, -1.0, some, stride, weights, depth, 1.0, target, stride))
