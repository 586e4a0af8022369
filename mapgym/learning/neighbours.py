"""Finding and ranking candidate pairs without comparing all of them."""

from typing import TYPE_CHECKING

import numpy as np

from mapgym.compiled.jit import inlined, kernel

if TYPE_CHECKING:
    from scipy import sparse

COMMON = 400  # a term in more rows than this retrieves nothing, which keeps the work linear
_CHUNK = 1000


def nearest(
    left: "sparse.csr_array",
    right: "sparse.csr_array",
    count: int,
    *,
    skip_own: bool = False,
    close: tuple[float, int] = (np.inf, 0),
) -> np.ndarray:
    """Pairs (i, j) that join each row of `left` to at most `count` rows of `right`, by their dot product.

    With `close=(least, most)`, a row keeps all whose product is `least` or more, up to `most` of them.
    """
    rare = np.flatnonzero(np.bincount(right.indices, minlength=right.shape[1]) <= COMMON)
    left, postings = left[:, rare], right[:, rare].T.tocsr()
    found = [np.empty((0, 2), np.int64)]
    for start in range(0, left.shape[0], _CHUNK):
        scores = left[start : start + _CHUNK] @ postings
        best = np.full((scores.shape[0], max(count, close[1])), -1)
        first, others = scores.indptr.astype(np.int64), scores.indices.astype(np.int64)
        own = start if skip_own else -len(best)
        _write_best(first, others, scores.data.astype(float), own, count, float(close[0]), np.empty(best.shape), best)
        best.sort(axis=1)
        found.append(np.column_stack([start + np.nonzero(best >= 0)[0], best[best >= 0]]))
    return np.concatenate(found)


@kernel
def _write_best(
    first: np.ndarray,
    others: np.ndarray,
    values: np.ndarray,
    own: int,
    count: int,
    least: float,
    best_values: np.ndarray,
    best: np.ndarray,
) -> None:
    """Each row's `count` best columns, and further ones that reach `least`. Ties go to the lower column.

    The first row leaves out the column `own`, the second the next one, and so on.
    """
    for row in range(len(best)):
        close = 0
        for entry in range(first[row], first[row + 1]):
            close += values[entry] >= least and others[entry] != own + row
        wanted, held = max(count, min(close, best.shape[1])), 0
        for entry in range(first[row], first[row + 1]):
            other, value, place = others[entry], values[entry], held
            if other == own + row:
                continue
            while place > 0 and _outranks(value, other, best_values[row, place - 1], best[row, place - 1]):
                if place < wanted:
                    best_values[row, place], best[row, place] = best_values[row, place - 1], best[row, place - 1]
                place -= 1
            if place < wanted:
                best_values[row, place], best[row, place] = value, other
                held = min(held + 1, wanted)


@inlined
def _outranks(value: float, column: int, other_value: float, other_column: int) -> bool:
    return value > other_value or (value == other_value and column < other_column)


def ranks(owners: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each score's place among those of its owner, from 0 for the highest."""
    order = np.lexsort((-scores, owners))
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order)) - np.searchsorted(owners[order], owners[order])
    return places


def is_mutual_best(pairs: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """By pair: whether it has the highest score of its first item's pairs, and of its second's."""
    return (ranks(pairs[:, 0], scores) == 0) & (ranks(pairs[:, 1], scores) == 0)


def group_max(owners: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each entry, the largest value of its owner."""
    best = np.full(owners.max(initial=0) + 1, -np.inf)
    np.maximum.at(best, owners, values)
    return best[owners]


def best_rank(pairs: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The better of a pair's two `ranks`: among the pairs of its first item, and among those of its second."""
    return ranks(pairs.T.ravel(), np.tile(scores, 2)).reshape(2, -1).min(axis=0)


def best_rival(owners: np.ndarray, values: np.ndarray, least: float) -> np.ndarray:
    """For each entry, the largest other value of its owner, or `least`."""
    first = ranks(owners, values) == 0
    return np.maximum(
        np.where(first, group_max(owners, np.where(first, least, values)), group_max(owners, values)), least
    )


def distinct_pairs(pairs: np.ndarray) -> np.ndarray:
    """Sorted, and each once."""
    keys = np.sort(joint_key(pairs[:, 0], pairs[:, 1]))  # `np.unique` hashes, which is slower on this many
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return np.column_stack([keys >> 32, keys & (2**32 - 1)])


def group_sum(values: np.ndarray, first: np.ndarray, second: np.ndarray | None = None) -> np.ndarray:
    """For each entry, the sum of the values that have the same keys. Keys are not negative."""
    keys = first if second is None else np.unique(joint_key(first, second), return_inverse=True)[1]
    return np.bincount(keys, values)[keys].astype(float)


def joint_key(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first.astype(np.int64) << 32 | second


def find_pairs(pairs: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The row of `pairs` that equals each (first, second), or -1."""
    if not len(pairs):
        return np.full(len(first), -1)
    keys, wanted = joint_key(pairs[:, 0], pairs[:, 1]), joint_key(first, second)
    order = np.argsort(keys)
    rows = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
    return np.where(keys[rows] == wanted, rows, -1)
