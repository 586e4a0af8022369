"""The Python side of an episode that runs in kernels."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from mapgym.compiled.jit import specialise
from mapgym.errors import UsageError
from mapgym.graphs.arrays import as_labels
from mapgym.graphs.interface import Assignment, Move, Search
from mapgym.graphs.moves import AS_SET

_ADVANCE: dict[type, Any] = {}  # every episode of a structure has the same types, so one machine code serves them all


class CompiledSearch(Search):
    """`KERNELS` is a module with `advance`, `advance_batch` and `score_rows`. Their episode has `moves` in it."""

    KERNELS: ClassVar[Any]

    def __init__(self, episode: Any) -> None:
        if type(self) not in _ADVANCE:
            arrays = np.empty((2, 2), np.float32), np.empty(2, np.float32), np.empty(2, np.int8)
            _ADVANCE[type(self)] = specialise(self.KERNELS.advance, episode, 0, *arrays)
        self._episode, self._advance = episode, _ADVANCE[type(self)]

    def __getstate__(self) -> Any:
        return self._episode

    def __setstate__(self, episode: Any) -> None:
        CompiledSearch.__init__(self, episode)

    @abstractmethod
    def _numbered(self, after: Assignment, before: Assignment) -> Assignment:
        """The result of a user's move, with its groups as the kernels number them."""

    def advance(self, row: int, moves: np.ndarray, averages: np.ndarray, mask: np.ndarray) -> float:
        return self._advance(self._episode, row, moves, averages, mask)

    @classmethod
    def batch(cls, searches: Sequence["CompiledSearch"]) -> Any:
        return CompiledBatch(searches)

    def offer(self, proposed: Sequence[Move], moves: np.ndarray, mask: np.ndarray) -> None:
        current = self.assignment
        self._set_moves([self._checked(move, current) for move in proposed])
        self.advance(AS_SET, moves, np.empty(0, np.float32), mask)

    def _set_moves(self, rows: Sequence[tuple[np.ndarray, np.ndarray, float]]) -> None:
        moves, end = self._episode.moves, 0
        for row, (items, groups, log_ratio) in enumerate(rows, start=1):
            start, end = end, end + len(items)
            moves.items[start:end], moves.groups[start:end] = items, groups
            moves.first[row + 1], moves.log_ratio[row] = end, log_ratio
        moves.rows, moves.entries = len(rows) + 1, end

    def _checked(self, move: Move, assignment: Assignment) -> tuple[np.ndarray, np.ndarray, float]:
        """A user's move as the kernels need it, with only the items that do move."""
        size = len(assignment)
        items, groups = as_labels("A move's items", move.items), as_labels("A move's groups", move.groups)
        if len(items) != len(groups):
            raise UsageError(f"A move needs one group for each item, but has {len(groups)} for {len(items)}.")
        if ((items < 0) | (items >= size)).any() or len(np.unique(items)) != len(items):
            raise UsageError(f"A move's items must be distinct and from 0 to {size - 1}, not {items.tolist()}.")
        if not isinstance(move.log_ratio, Real) or not math.isfinite(move.log_ratio):
            raise UsageError(f"A move's log_ratio must be a finite number, not {move.log_ratio!r}.")
        after = assignment.copy()
        after[items] = groups
        after = self._numbered(after, assignment)
        items = items[after[items] != assignment[items]]
        return items, after[items], float(move.log_ratio)

    def simulate(self, row: int) -> Assignment:
        moves, assignment = self._episode.moves, self.assignment
        entries = slice(moves.first[row], moves.first[row + 1])
        assignment[moves.items[entries]] = moves.groups[entries]
        return assignment

    def scores(self) -> NDArray[np.float64]:
        scores = np.empty(len(self._episode.moves.log_ratio))
        self.KERNELS.score_rows(self._episode, scores)
        return scores


class CompiledBatch:
    """The kernel is given the episodes' addresses, so they are kept alive here."""

    def __init__(self, searches: Sequence[CompiledSearch]) -> None:
        self._searches = list(searches)
        self._addresses = np.array([search._episode._address for search in searches], np.int64)

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledBatch, (self._searches,)

    def __setitem__(self, index: int, search: CompiledSearch) -> None:
        self._searches[index], self._addresses[index] = search, search._episode._address

    def advance(self, chosen: np.ndarray, *arrays: np.ndarray) -> None:
        first = self._searches[0]
        first.KERNELS.advance_batch(first._episode, self._addresses, chosen, *arrays)
