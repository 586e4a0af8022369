"""Entries of an int64 array that several threads' kernels can use at once.

A thread that sees the result of `add` or `raise_to` also sees everything that the other thread wrote before it.
"""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import lower_builtin, type_callable

from mapgym.compiled.record_types import item_pointer

_LOCK = threading.Lock()


def read(counters: np.ndarray, index: int) -> int:
    """Afresh each time, where the compiler might do a plain read only once."""
    return int(counters[index])


def add(counters: np.ndarray, index: int, amount: int) -> int:
    """Returns what the entry was."""
    with _LOCK:
        before = int(counters[index])
        counters[index] = before + amount
    return before


def raise_to(counters: np.ndarray, index: int, least: int) -> int:
    """Make the entry at least this large. Returns what it was."""
    with _LOCK:
        before = int(counters[index])
        counters[index] = max(before, least)
    return before


def _entry(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    index = context.cast(builder, arguments[1], signature.args[1], types.int64)
    return item_pointer(context, builder, signature.args[0], arguments[0], [index])


def _result_type(counters: Any) -> types.Type | None:
    return types.int64 if isinstance(counters, types.Array) and counters.dtype == types.int64 else None


@type_callable(read)
def _typed_read(context: Any) -> Any:
    return lambda counters, index: _result_type(counters)


@lower_builtin(read, types.Array, types.Integer)
def _lowered_read(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load_atomic(_entry(context, builder, signature, arguments), "acquire", align=8)


def _compile_as(function: Callable[..., int], instruction: str) -> None:
    @type_callable(function)
    def typed(context: Any) -> Any:
        return lambda counters, index, operand: _result_type(counters)

    @lower_builtin(function, types.Array, types.Integer, types.Integer)
    def lowered(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operand = context.cast(builder, arguments[2], signature.args[2], types.int64)
        return builder.atomic_rmw(instruction, _entry(context, builder, signature, arguments), operand, "acq_rel")


_compile_as(add, "add")
_compile_as(raise_to, "max")
