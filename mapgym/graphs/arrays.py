"""Array helpers for labels and pairs, and the checks of those that users pass."""

import math

import numpy as np
from numpy.typing import ArrayLike

from mapgym.errors import UsageError
from mapgym.graphs.interface import Assignment


def as_array(what: str, values: ArrayLike) -> np.ndarray:
    try:
        return np.asarray(values)
    except ValueError:
        raise UsageError(f"{what} must have rows of equal length.") from None


def read_only(array: np.ndarray) -> np.ndarray:
    """The same array, which must be the caller's own, closed to writing."""
    array.flags.writeable = False
    return array


def as_labels(what: str, values: ArrayLike, size: int | None = None) -> Assignment:
    """A fresh vector of integers."""
    array = as_array(what, values)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise UsageError(f"{what} must be a list of integers, not {array.dtype.name} values of shape {array.shape}.")
    if size is not None and len(array) != size:
        raise UsageError(f"{what} must have one integer for each of the {size} items, not {len(array)}.")
    return array.astype(np.int64)


def as_pairs(what: str, values: ArrayLike, count: int) -> np.ndarray:
    """A fresh table with two different indices below `count` in each row."""
    array = as_array(what, values)
    if array.size == 0:
        return np.empty((0, 2), np.int64)
    if array.ndim != 2 or array.shape[1] != 2 or array.dtype.kind not in "iu":
        raise UsageError(f"{what} must be rows of two integers, not {array.dtype.name} values of shape {array.shape}.")
    if array.min() < 0 or array.max() >= count:
        raise UsageError(f"{what} must be indices from 0 to {count - 1}; they span {array.min()} to {array.max()}.")
    if (same := array[:, 0] == array[:, 1]).any():
        raise UsageError(f"{what} must join two different indices, but row {same.argmax()} repeats one.")
    return array.astype(np.int64)


def canonical(labels: np.ndarray) -> Assignment:
    """The same partition, with each cluster numbered by its first item."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return first[inverse].astype(np.int64)


def with_free_numbers(after: Assignment, before: Assignment) -> Assignment:
    """`after`, changed so that all its clusters are numbered below its length.

    New clusters take the numbers that were free before the move, and then those that it frees.
    """
    outside = (after < 0) | (after >= len(after))
    if outside.any():
        free = np.setdiff1d(np.arange(len(after)), after)
        free = free[np.argsort(np.isin(free, before), kind="stable")]
        after[outside] = free[np.unique(after[outside], return_inverse=True)[1]]
    return after


def components(size: int, pairs: np.ndarray) -> Assignment:
    """Connected components, each numbered by its first item."""
    root = list(range(size))

    def find(item: int) -> int:
        while root[item] != item:
            root[item] = root[root[item]]
            item = root[item]
        return item

    for a, b in pairs.tolist():
        a, b = find(a), find(b)
        root[max(a, b)] = min(a, b)
    return np.array([find(item) for item in range(size)], np.int64)


def pair_codes(size: int, pairs: np.ndarray) -> np.ndarray:
    """A number for each pair of items, which is the same in either order."""
    return pairs.min(axis=1) * size + pairs.max(axis=1)


def spans(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The numbers of these ranges, one range after another."""
    return np.arange(lengths.sum()) + np.repeat(starts + lengths - np.cumsum(lengths), lengths)


def group_pairs(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All index pairs (i, j) with `left[i] == right[j]`, sorted by i."""
    order = np.argsort(right, kind="stable")
    first = np.searchsorted(right[order], left, "left")
    counts = np.searchsorted(right[order], left, "right") - first
    i = np.repeat(np.arange(len(left)), counts)
    return i, order[spans(first, counts)]


def log_odds(probability: float) -> float:
    return math.log(probability / (1 - probability))
