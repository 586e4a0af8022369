"""The factors that score several labels together, in the kernels."""

import functools
from typing import Any

import numpy as np

from mapgym.compiled.jit import inlined, kernel
from mapgym.compiled.records import Fixed, Floats, FloatTable, Ints, IntTable, Longs, Record

DIGIT_BITS, LONGEST = 4, 15  # a sequence of symbols is the digits of one integer
BASE = 2**DIGIT_BITS
FIRST, SECOND, TABLE = range(3)  # columns of a table of pairs


class Interactions(Record):
    """Instances and threads share these, so nothing writes to them."""

    pairs: IntTable
    tables: FloatTable  # row t * labels + a, column b
    symbols: Ints
    keys: Longs
    values: Floats
    marker: Fixed
    position: Fixed

    def replaced(self, **fields: Any) -> "Interactions":
        return Interactions(**self.__getstate__() | fields)


@functools.cache
def none(labels: int) -> Interactions:
    return Interactions(
        pairs=np.empty((0, 3), np.int32),
        tables=np.empty((0, labels)),
        symbols=np.zeros(labels, np.int32),
        keys=np.empty(0, np.int64),
        values=np.empty(0),
        marker=0,
        position=0,
    )


def weighted(interactions: Interactions, pairs: float, sequence: float) -> Interactions | None:
    """With the scores of each family multiplied by its weight; None if both weights are 0."""
    if not pairs and not sequence:
        return None
    return interactions.replaced(tables=pairs * interactions.tables, values=sequence * interactions.values)


@inlined
def pair_score(interactions: Interactions, pair: int, labels: Ints) -> float:
    pairs, tables = interactions.pairs, interactions.tables
    return tables[pairs[pair, TABLE] * tables.shape[1] + labels[pairs[pair, FIRST]], labels[pairs[pair, SECOND]]]


@inlined
def sequence_key(interactions: Interactions, labels: Ints, size: int) -> int:
    """The sequence as one integer, or -1 if it is too long to be listed."""
    key = length = 0
    for variable in range(size + 1):
        if variable == interactions.position and interactions.marker:
            key, length = key * BASE + interactions.marker, length + 1
        if variable < size:  # with no branch on the symbol, which the processor could not predict
            symbol = np.int64(interactions.symbols[labels[variable]])
            is_digit = np.int64(symbol != 0)
            key, length = (key << DIGIT_BITS * is_digit) + symbol, length + is_digit  # type: ignore[assignment]
    return key if length <= LONGEST else -1


@inlined
def sequence_score(interactions: Interactions, labels: Ints, size: int) -> float:
    keys = interactions.keys
    if len(keys) == 0:
        return 0.0
    key = sequence_key(interactions, labels, size)
    low, count = 0, len(keys)
    while count > 1:  # a binary search, again with no branch to predict
        half = count >> 1
        low += half * (keys[low + half] <= key)
        count -= half
    return interactions.values[low] if keys[low] == key else 0.0


@inlined
def interaction_score(interactions: Interactions, labels: Ints, size: int) -> float:
    score = sequence_score(interactions, labels, size)
    for pair in range(len(interactions.pairs)):
        score += pair_score(interactions, pair, labels)
    return score


@kernel
def score(interactions: Interactions, labels: np.ndarray) -> float:
    return interaction_score(interactions, labels, len(labels))


@kernel
def sequence_score_of(interactions: Interactions, labels: np.ndarray) -> float:
    return sequence_score(interactions, labels, len(labels))


@kernel
def write_keys(interactions: Interactions, labelings: np.ndarray, keys: np.ndarray) -> None:
    """The `sequence_key` of each row of `labelings`."""
    for row in range(len(labelings)):
        keys[row] = sequence_key(interactions, labelings[row], labelings.shape[1])
