"""Sixteen float32 values as one machine vector, so that a kernel treats sixteen features at once.

The functions here say in NumPy what each operation means, and run as they stand under `NUMBA_DISABLE_JIT=1`. In a
kernel, each is a few vector instructions from `lane_types`. Lanes also take `+`, `-`, `*` and `/`.
"""

import numpy as np
from numpy.typing import NDArray

from mapgym.compiled import lane_types
from mapgym.compiled.lane_types import WIDTH as WIDTH
from mapgym.compiled.lane_types import compiled_as

Lanes = NDArray[np.float32]


@compiled_as(lane_types.splat)
def splat(value: float) -> Lanes:
    """`value` in every lane."""
    return np.full(WIDTH, value, np.float32)


@compiled_as(lane_types.load)
def load(table: np.ndarray, row: int, column: int) -> Lanes:
    return table[row, column : column + WIDTH].copy()


@compiled_as(lane_types.store)
def store(table: np.ndarray, row: int, column: int, lanes: Lanes) -> None:
    table[row, column : column + WIDTH] = lanes


@compiled_as(lane_types.above)
def above(a: Lanes, b: Lanes) -> Lanes:
    """1 where a > b, else 0. Nothing is above NaN, and NaN is above nothing."""
    return (a > b).astype(np.float32)


@compiled_as(lane_types.equal)
def equal(a: Lanes, b: Lanes) -> Lanes:
    return (a == b).astype(np.float32)


@compiled_as(lane_types.maximum)
def maximum(a: Lanes, b: Lanes) -> Lanes:
    """`a` where `b` is NaN."""
    return np.where(b > a, b, a)


@compiled_as(lane_types.minimum)
def minimum(a: Lanes, b: Lanes) -> Lanes:
    """`a` where `b` is NaN."""
    return np.where(b < a, b, a)


@compiled_as(lane_types.plus_known)
def plus_known(a: Lanes, b: Lanes) -> Lanes:
    """The sum, or `a` where `b` is NaN."""
    return np.where(np.isnan(b), a, a + b)


@compiled_as(lane_types.where)
def where(condition: Lanes, a: Lanes, b: Lanes) -> Lanes:
    """`a` where `condition` is positive, else `b`."""
    return np.where(condition > 0, a, b)


@compiled_as(lane_types.anywhere)
def anywhere(condition: Lanes) -> bool:
    """Whether any lane is positive."""
    return bool((condition > 0).any())
