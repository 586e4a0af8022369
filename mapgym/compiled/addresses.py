"""Handing an array to a kernel that is already running, by its address. Whoever does so must keep the array alive."""

import ctypes
from typing import Any

import numpy as np
from numba import types
from numba.extending import lower_builtin, type_callable

from mapgym.compiled.interpreted import widened


def array_at(like: np.ndarray, address: int) -> np.ndarray:
    """The contiguous array at this address, which has the shape and type of `like`."""
    memory = (ctypes.c_char * like.nbytes).from_address(address)
    return widened(np.frombuffer(memoryview(memory), like.dtype).reshape(like.shape))


@type_callable(array_at)
def _typed(context: Any) -> Any:
    return lambda like, address: like if isinstance(like, types.Array) and like.layout == "C" else None


@lower_builtin(array_at, types.Array, types.int64)
def _lowered(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    array.data = builder.inttoptr(arguments[1], array.data.type)
    return array._getvalue()
