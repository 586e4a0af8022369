"""The Python side of a search that runs in kernels."""

import functools
import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, ClassVar, NamedTuple

import numpy as np

from mapgym.compiled.jit import specialise
from mapgym.compiled.memory_snapshots import RecordMemory
from mapgym.compiled.records import Record
from mapgym.errors import UsageError
from mapgym.graphs import stepping
from mapgym.graphs.arrays import as_labels
from mapgym.graphs.interface import Assignment, Move, Search

# By the record's compiled type. All the searches of a structure have the same, so one machine code serves them.
_ADVANCE: dict[object, Callable[..., float]] = {}


class CheckedMove(NamedTuple):
    """A move as the kernels need it, with only the items that do move."""

    items: np.ndarray
    groups: np.ndarray
    log_ratio: float


class SavedSearch(NamedTuple):
    image: bytes  # of the record
    # The entries of the moves on offer. Their arrays have room for many more, so they are not in the image.
    items: np.ndarray
    groups: np.ndarray
    further: Any = None  # the structure's own


class CompiledSearch(Search):
    """Its record has a field `moves`, and definitions of the functions in `stepping`."""

    # What `save` leaves out, as "Class.field": what never changes, scratch, and what the structure's `load` can put
    # back for less than a copy costs.
    NOT_SAVED: ClassVar[frozenset[str]] = frozenset()

    def __init__(self, record: Record) -> None:
        compiled_type = record._numba_type_
        if compiled_type not in _ADVANCE:
            arrays = np.empty((2, 2), np.float32), np.empty(2, np.float32), np.empty(2, np.int8)
            _ADVANCE[compiled_type] = specialise(stepping.advance.dispatch(type(record)), record, 0, *arrays)
        self.record = record
        self._advance = _ADVANCE[compiled_type]

    def __getstate__(self) -> Record:
        return self.record

    def __setstate__(self, record: Record) -> None:
        CompiledSearch.__init__(self, record)

    @abstractmethod
    def _numbered(self, after: Assignment, before: Assignment) -> Assignment:
        """The result of a user's move, with its groups as the kernels number them."""

    def advance(self, row: int, moves: np.ndarray, state: np.ndarray, mask: np.ndarray) -> float:
        return self._advance(self.record, row, moves, state, mask)

    def offer(self, proposed: Sequence[Move]) -> None:
        current = self.assignment
        self._set_moves([self._checked(move, current) for move in proposed])

    def _set_moves(self, rows: Sequence[CheckedMove]) -> None:
        moves = self.record.moves
        end = 0
        for row, move in enumerate(rows, start=1):
            start = end
            end += len(move.items)
            moves.items[start:end] = move.items
            moves.groups[start:end] = move.groups
            moves.first[row + 1] = end
            moves.log_ratio[row] = move.log_ratio
        moves.rows = len(rows) + 1
        moves.entries = end

    def _checked(self, move: Move, assignment: Assignment) -> CheckedMove:
        size = len(assignment)
        items = as_labels("A move's items", move.items)
        groups = as_labels("A move's groups", move.groups)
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
        return CheckedMove(items, after[items], float(move.log_ratio))

    def simulate(self, row: int) -> Assignment:
        moves = self.record.moves
        entries = slice(moves.first[row], moves.first[row + 1])
        assignment = self.assignment
        assignment[moves.items[entries]] = moves.groups[entries]
        return assignment

    @functools.cached_property
    def _memory(self) -> RecordMemory:
        return RecordMemory(self.record, self.NOT_SAVED | {"Moves.items", "Moves.groups"})

    def _save_further(self) -> Any:
        return None

    def save(self) -> SavedSearch:
        moves = self.record.moves
        end = moves.entries
        return SavedSearch(
            self._memory.save(), moves.items[:end].copy(), moves.groups[:end].copy(), self._save_further()
        )

    def load(self, saved: SavedSearch) -> None:
        moves = self.record.moves
        end = len(saved.items)
        self._memory.load(saved.image)
        moves.items[:end] = saved.items
        moves.groups[:end] = saved.groups
