"""How the inner loops are compiled, and kept on disk between runs."""

import hashlib
import inspect
import sys
import threading
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import overload_method, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

# Fused multiply-add only: the loops rely on infinities and on the order of their sums.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}
_INNER = _OPTIONS | {"no_cpython_wrapper": True}  # quicker to compile, but Python cannot call it
_BORROWING = _INNER | {"_nrt": False}
_SHORT = 1000  # values along an axis: past this, one call as Python could outlast the compiler
# While it is set, what can also run as Python does, and so need not wait for the compiler.
in_a_hurry = threading.Event()
interpreted = threading.Event()  # the same for a small fit's own loops, which are then a thousand times slower


def compiled(function: Function) -> Function:
    # Numba names its cache files after the function, and would miss a change in any file but the function's own.
    function.__qualname__ += f"_{_fingerprint(function.__module__)}"
    return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))


def interpretable(function: Function) -> Function:
    """Compiled, except on short arrays while `interpreted` is set. All that it calls must run as Python too."""
    native = compiled(function)

    @wraps(function)
    def choose(*arguments: Any) -> Any:
        if interpreted.is_set() and all(max(np.shape(each), default=0) <= _SHORT for each in arguments):
            return function(*arguments)
        return native(*arguments)

    return cast(Function, _standing_for(native, choose))


def _standing_for(native: Any, function: Function) -> Function:
    """Python calls `function`, and compiled code calls `native` in its place."""
    vars(function).update(_numba_type_=numba.typeof(native), native=native)  # the type's own reference is weak
    return function


def internal(function: Function) -> Function:
    """For a function that only compiled code calls. It is cached as a part of its callers."""
    return cast(Function, numba.njit(**_INNER)(function))


def in_place(function: Function) -> Function:
    """For an internal function that makes no array, and so need not count references to those that it is given."""
    return _standing_for(numba.njit(**_BORROWING)(function), function)


def reordered(function: Function) -> Function:
    """For a sum of finite terms, which vectorises only if they may be added in any order."""
    return cast(Function, numba.njit(**_INNER | {"fastmath": {"contract", "reassoc"}})(function))


def inlined(function: Function) -> Function:
    """For the body of a loop, which vectorises only if it holds no call."""
    return _standing_for(numba.njit(forceinline=True, **_BORROWING)(function), function)


def either_way(function: Function) -> Function:
    """For a function that is plain Python to Python, and compiled to compiled code. It should hold no long loop."""
    return cast(Function, register_jitable(**_INNER)(function))


def methods_either_way(named_tuple: Class) -> Class:
    """The same for a named tuple's methods. In compiled code, their names can then mean nothing else on any tuple."""
    for name, method in vars(named_tuple).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            overload_method(numba.types.BaseNamedTuple, name, jit_options=_INNER, strict=False)(_choosing(method))
    return named_tuple


def _choosing(method: Callable[..., Any]) -> Callable[..., Any]:
    return wraps(method)(lambda *_: method)


@cache
def _fingerprint(name: str) -> str:
    """Of a module's source, and of each module of ours that it imports code from, however indirectly."""
    module = sys.modules[name]
    sources = {
        value.__name__ if inspect.ismodule(value) else value.__module__
        for value in vars(module).values()
        if inspect.ismodule(value) or inspect.isroutine(value) or inspect.isclass(value)
    }
    others = "".join(map(_fingerprint, sorted(each for each in sources - {name} if each.startswith("svr_core."))))
    return hashlib.sha256(Path(inspect.getfile(module)).read_bytes() + others.encode()).hexdigest()[:12]
