"""A counter that several threads' kernels can raise at once."""

import threading
from typing import Any

import numpy as np
from numba import types
from numba.extending import lower_builtin, type_callable

from mapgym.compiled.record_types import item_pointer

_LOCK = threading.Lock()


def add(counters: np.ndarray, index: int, amount: int) -> int:
    """Raise an entry of an int64 array, and return what it was. Whoever sees the sum also sees this thread's writes."""
    with _LOCK:
        before = int(counters[index])
        counters[index] = before + amount
    return before


@type_callable(add)
def _typed(context: Any) -> Any:
    def result_type(counters: Any, index: Any, amount: Any) -> types.Type | None:
        return types.int64 if isinstance(counters, types.Array) and counters.dtype == types.int64 else None

    return result_type


@lower_builtin(add, types.Array, types.Integer, types.Integer)
def _lowered(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    index, amount = (context.cast(builder, arguments[k], signature.args[k], types.int64) for k in (1, 2))
    address = item_pointer(context, builder, signature.args[0], arguments[0], [index])
    return builder.atomic_rmw("add", address, amount, "acq_rel")
