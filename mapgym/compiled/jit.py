"""Decorators for compiled functions, which never allocate and never hold the GIL."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.registry import CPUDispatcher

from mapgym.compiled.cache import KernelCache, is_cachable
from mapgym.compiled.interpreted import INTERPRETED, widened

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime there is no reference counting, and an allocation is a compile error.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

# For an argument that is a constant or a narrow integer. Numba would compile the function once more for each kind.
wide = cast(Callable[[Any], int], np.int64)


class _HasNoEntryPoint(CPUDispatcher):
    """Its machine code has no wrapper for Python, which saves compiling one. Numba would crash on a call from there."""

    def __call__(self, *arguments: Any) -> Any:
        return _interpreted(self.py_func)(*arguments)


def _for_kernels(function: Function, **options: object) -> Function:
    dispatcher = numba.njit(**_OPTIONS, no_cpython_wrapper=True, **options)(function)
    if not INTERPRETED:
        dispatcher.__class__ = _HasNoEntryPoint
    return dispatcher


def compiled(function: Function) -> Function:
    """A function for other compiled functions to call. Called from Python, it runs as plain Python."""
    return _for_kernels(function)


def inlined(function: Function) -> Function:
    """As `compiled`, and always inlined."""
    return _for_kernels(function, forceinline=True)


def pasted(function: Function) -> Function:
    """For a thin function around a large one. It is pasted into its callers, which saves compiling a copy."""
    return _for_kernels(function, inline="always")


def vectorised(function: Function) -> Function:
    """As `compiled`, and free to add in any order."""
    return _for_kernels(function, fastmath={"reassoc"})


def kernel(function: Function) -> Function:
    """A compiled function that Python may call. mapgym's own are cached on disk."""
    if INTERPRETED:
        return _interpreted(function)
    dispatcher = numba.njit(**_OPTIONS, nogil=True)(function)
    if is_cachable(function):
        dispatcher._cache = KernelCache(function)
    return dispatcher


def _interpreted(function: Function) -> Function:
    @functools.wraps(function)
    def run(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):  # as in machine code, integers wrap and a division by zero is no error
            return function(*(map(widened, arguments) if INTERPRETED else arguments))

    return cast(Function, run)


def specialise(function: Function, *arguments: object) -> Function:
    """The machine code of a kernel for arguments of these types. Calling it skips dispatch, and all type checks."""
    if INTERPRETED:
        return function
    dispatcher: Any = function
    return dispatcher.compile(tuple(numba.typeof(argument) for argument in arguments))
