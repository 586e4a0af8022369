"""Numba decorators for kernels, which never allocate and never hold the GIL."""

import pickle
from collections.abc import Callable
from typing import Any, TypeVar

import numba

from mapgym.paths import cache_folder, source_digest

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime there is no reference counting, and an allocation is a compile error.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_INTERNAL = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


_LAYERS = ("compiled", "graphs", "learning", "envs", "training", "baselines", "agents")


def compiled(function: Function) -> Function:
    """A function that only other compiled functions call."""
    return numba.njit(**_OPTIONS, **_INTERNAL)(function)


def inlined(function: Function) -> Function:
    """As `compiled`, and always inlined."""
    return numba.njit(**_OPTIONS, **_INTERNAL, forceinline=True)(function)


def vectorised(function: Function) -> Function:
    """As `compiled`, and free to add in any order."""
    return numba.njit(**_OPTIONS, **_INTERNAL, fastmath={"reassoc"})(function)


def kernel(function: Function) -> Function:
    """A compiled function that Python calls, cached on disk.

    Numba's own cache misses changes to a callee in another file, so the folder is named after the kernel's own
    package and all those below it.
    """
    checked = "-checked" if numba.config.BOUNDSCHECK else ""
    packages = _LAYERS[: _LAYERS.index(function.__module__.split(".")[1]) + 1]
    folder = cache_folder("kernels", f"{source_digest(*packages)}-{numba.__version__}{checked}")
    previous = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder or previous)  # read once, while decorating
    try:
        dispatcher = numba.njit(**_OPTIONS, nogil=True, no_cfunc_wrapper=True, cache=folder is not None)(function)
    finally:
        numba.config.CACHE_DIR = previous
    if hasattr(dispatcher, "_cache"):
        _rebuild_when_damaged(dispatcher._cache)
    return dispatcher


def _rebuild_when_damaged(cache: Any) -> None:
    load = cache.load_overload

    def load_or_forget(*arguments: Any) -> Any:
        try:
            return load(*arguments)
        except (pickle.UnpicklingError, EOFError):
            cache.flush()
            return None

    cache.load_overload = load_or_forget


def specialise(function: Function, *arguments: object) -> Function:
    """The machine code of a kernel for arguments of these types. Calling it skips dispatch, and all type checks."""
    dispatcher: Any = function
    return dispatcher.compile(tuple(numba.typeof(argument) for argument in arguments))
