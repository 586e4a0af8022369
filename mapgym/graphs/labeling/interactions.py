"""Factors that score several labels together."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mapgym.compiled.jit import inlined, kernel
from mapgym.compiled.records import Fixed, Floats, FloatTable, Ints, IntTable, Longs, Record
from mapgym.errors import UsageError

BASE, LONGEST = 16, 15  # a sequence of symbols is the digits of one integer


@dataclass(frozen=True, eq=False)
class LabelPairs:
    """Row (a, b, t) of `pairs` adds `tables[t, label of a, label of b]` to the score."""

    pairs: ArrayLike
    tables: ArrayLike


class SequenceScores:
    """Scores of sequences of symbols, which are numbers from 1 to 15. A sequence that is not listed scores 0."""

    def __init__(self, scores: Mapping[Sequence[int], float]) -> None:
        self.scores = {tuple(sequence): float(score) for sequence, score in scores.items()}
        if any(len(each) > LONGEST or not all(0 < symbol < BASE for symbol in each) for each in self.scores):
            raise UsageError(f"A sequence has at most {LONGEST} symbols, each from 1 to {BASE - 1}.")
        keyed = sorted((sum(s * BASE**k for k, s in enumerate(each[::-1])), v) for each, v in self.scores.items())
        self.keys, self.values = np.array([key for key, _ in keyed], np.int64), np.array([v for _, v in keyed], float)
        if not np.isfinite(self.values).all():
            raise UsageError("The scores of sequences must be finite.")

    @staticmethod
    def decode(key: int) -> tuple[int, ...]:
        return tuple(int(digit, BASE) for digit in f"{key:x}") if key else ()


@dataclass(frozen=True, eq=False)
class LabelSequence:
    """One factor over all variables. Each label stands for a symbol, or for none (0), and their sequence is scored.

    The symbol `marker`, unless 0, is put in before the variable `position`.
    """

    symbols: ArrayLike
    table: SequenceScores
    marker: int = 0
    position: int = 0


class Interactions(Record):
    pairs: IntTable
    tables: FloatTable  # row t * labels + a, column b
    symbols: Ints
    keys: Longs
    values: Floats
    marker: Fixed
    position: Fixed


def pack(size: int, labels: int, pairs: LabelPairs | None, sequence: LabelSequence | None) -> Interactions:
    rows = np.asarray(pairs.pairs if pairs else (), np.int32).reshape(-1, 3)
    tables = np.asarray(pairs.tables if pairs else np.zeros((0, labels, labels)), float)
    if tables.shape[1:] != (labels, labels):
        raise UsageError(f"The tables of LabelPairs must have the shape (any, {labels}, {labels}), not {tables.shape}.")
    if ((rows < 0) | (rows >= (size, size, len(tables)))).any() or (rows[:, 0] == rows[:, 1]).any():
        raise UsageError("Each row of LabelPairs must be two different variables and the index of a table.")
    sequence = sequence or LabelSequence(np.zeros(labels), _NO_SEQUENCES)
    symbols = np.asarray(sequence.symbols, np.int32)
    if symbols.shape != (labels,) or not 0 <= symbols.min() <= symbols.max() < BASE or not 0 <= sequence.marker < BASE:
        raise UsageError(f"A LabelSequence needs a symbol from 0 to {BASE - 1} for each of the {labels} labels.")
    return Interactions(
        pairs=rows,
        tables=tables.reshape(-1, labels),
        symbols=symbols,
        keys=sequence.table.keys,
        values=sequence.table.values,
        marker=sequence.marker,
        position=min(max(sequence.position, 0), size),
    )


_NO_SEQUENCES = SequenceScores({})


@functools.cache
def none(labels: int) -> Interactions:
    return pack(0, labels, None, None)


def weighted(interactions: Interactions, pairs: float, sequence: float) -> Interactions | None:
    """With the scores of each family multiplied by its weight; None if both weights are 0."""
    if not pairs and not sequence:
        return None
    changed: dict[str, Any] = {"tables": pairs * interactions.tables, "values": sequence * interactions.values}
    return Interactions(**interactions.__getstate__() | changed)


def ceiling(interactions: Interactions) -> float:
    """No labeling gets more from them."""
    tables = interactions.tables
    best = tables.reshape(-1, tables.shape[1] ** 2).max(axis=1)
    return float(best[interactions.pairs[:, 2]].sum() + interactions.values.max(initial=0))


@inlined
def pair_score(interactions: Interactions, pair: int, labels: Ints) -> float:
    pairs, tables = interactions.pairs, interactions.tables
    return tables[pairs[pair, 2] * tables.shape[1] + labels[pairs[pair, 0]], labels[pairs[pair, 1]]]


@inlined
def sequence_key(interactions: Interactions, labels: Ints, size: int) -> int:
    """The sequence as one integer, or -1 if it is too long to be listed."""
    key = length = 0
    for variable in range(size + 1):
        marker = interactions.marker if variable == interactions.position else 0
        for symbol in (marker, np.int64(interactions.symbols[labels[variable]]) if variable < size else 0):
            if symbol:
                key, length = key * BASE + symbol, length + 1  # type: ignore[assignment]
    return key if length <= LONGEST else -1


@inlined
def sequence_score(interactions: Interactions, labels: Ints, size: int) -> float:
    keys = interactions.keys
    if len(keys) == 0:
        return 0.0
    key, low, high = sequence_key(interactions, labels, size), 0, len(keys) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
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
def write_keys(interactions: Interactions, labelings: np.ndarray, keys: np.ndarray) -> None:
    """The `sequence_key` of each row of `labelings`."""
    for row in range(len(labelings)):
        keys[row] = sequence_key(interactions, labelings[row], labelings.shape[1])
