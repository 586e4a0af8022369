"""Waiting for another thread inside a kernel."""

import sys
import time
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

_SYSTEM_CALL = "SwitchToThread" if sys.platform == "win32" else "sched_yield"


def give_way() -> None:
    """Let another thread have this core, if one is waiting for it."""
    time.sleep(0)


@type_callable(give_way)
def _typed(context: Any) -> Any:
    return lambda: types.none


@lower_builtin(give_way)
def _lowered(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    builder.call(cgutils.get_or_insert_function(builder.module, ir.FunctionType(ir.IntType(32), []), _SYSTEM_CALL), [])
    return context.get_dummy_value()
