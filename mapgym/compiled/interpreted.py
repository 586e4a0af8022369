"""What makes a kernel mean the same in plain Python, under `NUMBA_DISABLE_JIT=1`."""

from typing import Any

import numba
import numpy as np

INTERPRETED = bool(numba.config.DISABLE_JIT)


class WideningArray(np.ndarray):
    """Gives its integers as Python's. Numba adds small integers in 64 bits, where NumPy would let them overflow."""

    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return int(item) if isinstance(item, np.signedinteger) else item


def widened(value: Any) -> Any:
    """A view of `value` if it is an array of integers, and otherwise `value` itself."""
    if isinstance(value, np.ndarray) and value.dtype.kind == "i":
        return value.view(WideningArray)
    return value
