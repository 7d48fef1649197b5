"""Lanes: a short run of floats that compiled code keeps in the processor's vector registers, and treats as one number.

Numba vectorises only an innermost loop, and so sends every partial result through memory. With lanes, a loop over
features holds its sums in registers. Arithmetic, `abs`, `max`, `min`, `math.sqrt` and `math.copysign` act on each lane,
and a plain number beside lanes takes their precision.
"""

import math
import operator
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, lower_cast, models, register_model

from svr_core.common.arrays import Floats

# Four AVX-512 or AVX2 registers: two such runs keep the arithmetic units full, and leave registers to spare.
_BYTES = 256 if "+avx512f" in get_host_cpu_features() else 128
_CACHE_LINE = 64  # bytes
Lanes = Any  # to Python, a single number


def in_whole_lanes(count: int, dtype: np.dtype) -> int:
    """So many values, rounded up to fill their last lanes."""
    return count + -count % (_BYTES // dtype.itemsize)


def aligned_matrix(rows: int, columns: int, dtype: np.dtype) -> Floats:
    """Unwritten, and begun on a cache line. NumPy's begin anywhere, which makes filling one up to a third slower."""
    size = rows * columns * dtype.itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    return np.ndarray((rows, columns), dtype, memory, -memory.ctypes.data % _CACHE_LINE)


class _LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype, self.count = dtype, 8 * _BYTES // dtype.bitwidth
        super().__init__(f"Lanes({dtype})")


@register_model(_LanesType)
class _AsVector(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.count))


@lower_cast(types.Number, _LanesType)
def _in_every_lane(context: Any, builder: Any, number: Any, kind: _LanesType, value: Any) -> Any:
    blank, index = context.get_value_type(kind)(ir.Undefined), ir.IntType(32)
    first = builder.insert_element(blank, context.cast(builder, value, number, kind.dtype), index(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(index, kind.count)(None))


def lanewise(function: Callable[..., Any], arguments: int, build: Callable[..., Any]) -> None:
    """Let compiled code call `function` on lanes. `build` takes LLVM's builder and the vectors."""

    @infer_global(function)
    class Typing(AbstractTemplate):
        def generic(self, given: tuple[Any, ...], _: object) -> Any:
            kind = next((each for each in given if isinstance(each, _LanesType)), None)
            return kind and kind(*[kind] * arguments)

    lower_builtin(function, *[_LanesType] * arguments)(lambda _, builder, __, vectors: build(builder, *vectors))


def _built_in(name: str) -> Callable[..., Any]:
    def build(builder: Any, *vectors: Any) -> Any:
        kind = vectors[0].type
        shape, symbol = ir.FunctionType(kind, [kind] * len(vectors)), f"llvm.{name}.v{kind.count}"
        function = cgutils.get_or_insert_function(builder.module, shape, symbol + kind.element.intrinsic_name)
        return builder.call(function, vectors)

    return build


def greater(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


for _plain, _in_place, _build in (
    (operator.add, operator.iadd, ir.IRBuilder.fadd),
    (operator.sub, operator.isub, ir.IRBuilder.fsub),
    (operator.mul, operator.imul, ir.IRBuilder.fmul),
    (operator.truediv, operator.itruediv, ir.IRBuilder.fdiv),
):
    lanewise(_plain, 2, _build)
    lanewise(_in_place, 2, _build)
lanewise(max, 2, greater)
lanewise(min, 2, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
lanewise(abs, 1, _built_in("fabs"))
lanewise(math.sqrt, 1, _built_in("sqrt"))
lanewise(math.copysign, 2, _built_in("copysign"))


def _in_python(plain: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """For a function from Numba's types to a signature and its LLVM builder. Python calls `plain` in its place."""

    def register(define: Callable[..., Any]) -> Callable[..., Any]:
        class Typing(AbstractTemplate):
            key = staticmethod(plain)

            def generic(self, given: tuple[Any, ...], _: object) -> Any:
                return define(*given)[0]

        infer_global(plain, types.Function(Typing))

        @lower_builtin(plain, types.VarArg(types.Any))
        def lower(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            return define(*signature.args)[1](context, builder, signature, given) or context.get_dummy_value()

        return wraps(define)(plain)

    return register


def _lanes_of(array: Any) -> _LanesType:
    if array.layout != "C":
        raise TypeError("Lanes need an array whose values lie side by side.")
    return _LanesType(array.dtype)


def _address(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    kind, place = signature.args[:2]
    indices = zip(place, cgutils.unpack_tuple(builder, given[1]), strict=True)
    at = [context.cast(builder, index, its_type, types.intp) for its_type, index in indices]
    item = cgutils.get_item_pointer(context, builder, kind, context.make_array(kind)(context, builder, given[0]), at)
    return builder.bitcast(item, context.get_value_type(_LanesType(kind.dtype)).as_pointer())


@_in_python(lambda array, place: array[place])
def load(array: Any, place: Any) -> Any:
    """The lanes that begin at array[place]. Nothing checks that the array has so many."""

    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.load(_address(context, builder, signature, given), align=1)

    return _lanes_of(array)(array, place), build


@_in_python(lambda array, place, value: operator.setitem(array, place, value))
def store(array: Any, place: Any, values: Any) -> Any:
    """Write lanes from array[place] on."""

    def build(context: Any, builder: Any, signature: Any, given: Any) -> None:
        builder.store(given[2], _address(context, builder, signature, given), align=1)

    return types.void(array, place, _lanes_of(array)), build


@_in_python(lambda array: array.dtype.type(0))
def zeros_for(array: Any) -> Any:
    """Lanes of 0, in the array's precision."""
    kind = _LanesType(array.dtype)
    return kind(array), lambda context, *_: context.get_constant_null(kind)


@_in_python(lambda array: 1)
def lane_count(array: Any) -> Any:
    """How many lanes the array's precision gives. The compiler sees it as a constant."""
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, _LanesType(array.dtype).count)


@_in_python(lambda value: 0)
def largest_lane(values: Any) -> Any:
    """Which lane holds the largest value: the first, if several do."""

    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        largest, count, index = given[0], values.count, ir.IntType(32)
        while (half := largest.type.count // 2) >= 1:
            picks = (ir.VectorType(index, half)(list(range(first, first + half))) for first in (0, half))
            largest = greater(builder, *(builder.shuffle_vector(largest, largest, pick) for pick in picks))
        largest = builder.shuffle_vector(largest, largest, ir.VectorType(index, count)(None))
        are_largest = builder.bitcast(builder.fcmp_unordered("==", given[0], largest), ir.IntType(count))
        return builder.zext(builder.cttz(are_largest, cgutils.false_bit), context.get_value_type(types.intp))

    return types.intp(values), build


@_in_python(lambda array, place: None)
def prepare_to_store(array: Any, place: Any) -> Any:
    """Have the processor fetch that memory meanwhile. It is only a hint, so the place may lie outside the array."""

    def build(context: Any, builder: Any, signature: Any, given: Any) -> None:
        first, number = builder.bitcast(_address(context, builder, signature, given), cgutils.voidptr_t), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, number, number, number])
        prefetch = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        for offset in range(0, _BYTES, _CACHE_LINE):
            builder.call(prefetch, [builder.gep(first, [number(offset)]), number(1), number(3), number(1)])

    return types.void(array, place), build
