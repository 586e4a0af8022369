"""The factors that score several labels together, as users declare them. Each checks and copies what it is given."""

import copy
import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from mapgym.errors import UsageError, check_integer
from mapgym.graphs.arrays import as_array, as_labels, read_only
from mapgym.graphs.labeling.interactions import BASE, FIRST, LONGEST, SECOND, TABLE, Interactions, none

LARGEST_SCORE = 1e12  # beside more than this, a sum of floats loses the ordinary scores
HUGE = 1e7  # from here on, an entry costs a running sum digits that an observation would show
LARGEST_INDEX = 2**31 - 1
_TWO_WAY = "LabelPairs cannot score three or more variables together; a Constraint can forbid their combinations."


class _PairScores(NamedTuple):
    """The tables of a `LabelPairs`, as kernels and solvers take them: finite scores, and apart from those the bans."""

    finite: np.ndarray  # 0 where an entry is forbidden
    forbidden: np.ndarray | None  # None if no entry is
    all_zero: bool
    has_huge: bool


@dataclass(frozen=True, eq=False, init=False)
class LabelPairs:
    """Row (a, b, t) of `pairs` adds `tables[t, label of a, label of b]` to the score. -inf forbids those two labels."""

    pairs: np.ndarray
    tables: np.ndarray

    def __init__(self, pairs: ArrayLike, tables: ArrayLike) -> None:
        checked = _checked_tables(tables)
        object.__setattr__(self, "tables", checked)
        object.__setattr__(self, "pairs", _checked_pairs(pairs, len(checked)))

    def with_pairs(self, pairs: ArrayLike) -> Self:
        """The same tables over other pairs. They are shared, which spares checking and copying them again."""
        changed = copy.copy(self)
        object.__setattr__(changed, "pairs", _checked_pairs(pairs, len(self.tables)))
        object.__setattr__(changed, "_scores", self._scores)
        return changed

    @functools.cached_property
    def _scores(self) -> _PairScores:
        forbidden = self.tables == -np.inf
        finite = np.where(forbidden, 0.0, self.tables)
        return _PairScores(
            finite,
            read_only(forbidden) if forbidden.any() else None,
            not finite.any(),
            bool(np.abs(finite).max(initial=0) >= HUGE),
        )

    @property
    def finite_tables(self) -> np.ndarray:
        """`tables` with 0 for -inf. Kernels hold this very array, so it must not be written to."""
        return self._scores.finite

    @property
    def forbidden(self) -> np.ndarray | None:
        """Whether each entry of `tables` is -inf; None if none is."""
        return self._scores.forbidden

    @property
    def adds_scores(self) -> bool:
        """False if it only forbids, or does nothing."""
        return len(self.pairs) > 0 and not self._scores.all_zero

    @property
    def has_huge(self) -> bool:
        return self._scores.has_huge

    def first_forbidden(self, labels: np.ndarray) -> tuple[int, int] | None:
        """The first two variables whose labels are forbidden together."""
        if self.forbidden is None:
            return None
        a, b, table = self.pairs.T
        broken = np.flatnonzero(self.forbidden[table, labels[a], labels[b]])
        return (int(a[broken[0]]), int(b[broken[0]])) if len(broken) else None


def _checked_tables(values: ArrayLike) -> np.ndarray:
    array = as_array("The tables of LabelPairs", values)
    if array.ndim != 3 or array.shape[1] != array.shape[2]:
        hint = f" {_TWO_WAY}" if array.ndim > 3 else ""
        raise UsageError(
            f"The tables of LabelPairs must have the shape (tables, labels, labels), not {array.shape}.{hint}"
        )
    if array.dtype.kind not in "biuf":
        raise UsageError(f"The tables of LabelPairs must be numbers, not {array.dtype.name} values.")
    tables = array.astype(float, order="C")
    usable = (abs(tables) <= LARGEST_SCORE) | (tables == -np.inf)
    if not usable.all():
        place = np.argwhere(~usable)[0].tolist()
        raise UsageError(
            f"Each entry of the tables of LabelPairs must be within {LARGEST_SCORE:g} of 0, or be -inf, which forbids "
            f"the pair; but entry {place} is {tables[tuple(place)]}."
        )
    return read_only(tables)


def _checked_pairs(values: ArrayLike, tables: int) -> np.ndarray:
    rows = as_array("The pairs of LabelPairs", values)
    if rows.ndim and not len(rows):
        return read_only(np.empty((0, 3), np.int32))
    if rows.ndim != 2 or rows.shape[1] != 3 or rows.dtype.kind not in "iu":
        hint = f" {_TWO_WAY}" if rows.ndim == 2 and rows.shape[1] > 3 else ""
        raise UsageError(
            "The pairs of LabelPairs must be rows of three integers (variable, variable, table), "
            f"not {rows.dtype.name} values of shape {rows.shape}.{hint}"
        )
    if rows.min() < 0 or rows.max() > LARGEST_INDEX:
        row = ((rows < 0) | (rows > LARGEST_INDEX)).any(axis=1).argmax()
        raise UsageError(f"Row {row} of LabelPairs is {rows[row].tolist()}, which are not all indices.")
    row = rows[:, TABLE].argmax()
    if rows[row, TABLE] >= tables:
        count = "is only 1" if tables == 1 else f"are only {tables}"
        raise UsageError(f"Row {row} of LabelPairs uses table {rows[row, TABLE]}, but there {count}.")
    if (same := rows[:, FIRST] == rows[:, SECOND]).any():
        row = same.argmax()
        raise UsageError(
            f"Row {row} of LabelPairs pairs variable {rows[row, FIRST]} with itself. Add that to its scores instead."
        )
    return read_only(rows.astype(np.int32))


class SequenceScores:
    """Scores of sequences of symbols, which are numbers from 1 to 15. A sequence that is not listed scores 0."""

    def __init__(self, scores: Mapping[Sequence[int], float]) -> None:
        if not isinstance(scores, Mapping):
            raise UsageError(f"SequenceScores takes a dict from tuples of symbols to scores, not {scores!r:.100}.")
        self.scores = {
            _checked_sequence(sequence): _checked_score(sequence, score) for sequence, score in scores.items()
        }
        by_key = dict(sorted((self.encode(sequence), score) for sequence, score in self.scores.items()))
        self.keys = np.array(list(by_key), np.int64)
        self.values = np.array(list(by_key.values()), float)
        self.all_zero = not self.values.any()

    @staticmethod
    def encode(sequence: Sequence[int]) -> int:
        return sum(symbol * BASE**place for place, symbol in enumerate(reversed(sequence)))

    @staticmethod
    def decode(key: int) -> tuple[int, ...]:
        return tuple(int(digit, BASE) for digit in f"{key:x}") if key else ()


def _checked_sequence(sequence: Any) -> tuple[int, ...]:
    if isinstance(sequence, Iterable):
        symbols: tuple[Any, ...] = tuple(sequence)
        if len(symbols) <= LONGEST and all(isinstance(s, Integral) and 0 < int(s) < BASE for s in symbols):
            return tuple(map(int, symbols))
    raise UsageError(
        f"A sequence is a tuple of at most {LONGEST} symbols, each an integer from 1 to {BASE - 1}, "
        f"not {sequence!r:.100}."
    )


def _checked_score(sequence: Any, score: Any) -> float:
    if isinstance(score, Real) and abs(float(score)) <= LARGEST_SCORE:
        return float(score)
    raise UsageError(
        f"The score of the sequence {sequence!r} must be a number within {LARGEST_SCORE:g} of 0, not {score!r}. "
        "To forbid labelings, use a Constraint."
    )


@dataclass(frozen=True, eq=False, init=False)
class LabelSequence:
    """One factor over all variables. Each label stands for a symbol, or for none (0), and their sequence is scored.

    The symbol `marker`, unless 0, is put in before the variable `position`.
    """

    symbols: np.ndarray
    table: SequenceScores
    marker: int
    position: int

    def __init__(self, symbols: ArrayLike, table: SequenceScores, marker: int = 0, position: int = 0) -> None:
        checked = as_labels("The symbols of a LabelSequence", symbols)
        if ((checked < 0) | (checked >= BASE)).any():
            raise UsageError(f"The symbols of a LabelSequence must be from 0 to {BASE - 1}, not {checked.tolist()}.")
        if not isinstance(table, SequenceScores):
            raise UsageError(f"The table of a LabelSequence must be a SequenceScores, not {type(table).__name__}.")
        object.__setattr__(self, "symbols", read_only(checked))
        object.__setattr__(self, "table", table)
        object.__setattr__(self, "marker", check_integer("The marker of a LabelSequence", marker, 0, BASE - 1))
        object.__setattr__(self, "position", check_integer("The position of a LabelSequence", position, 0))


def as_interactions(labels: int, pairs: LabelPairs | None, sequence: LabelSequence | None) -> Interactions:
    """The factors, packed for the kernels. Forbidden pairs score 0 there, since it is rows that rule them out."""
    absent = none(labels)
    if pairs is None and sequence is None:
        return absent
    return Interactions(
        pairs=pairs.pairs if pairs else absent.pairs,
        tables=pairs.finite_tables.reshape(-1, labels) if pairs else absent.tables,
        symbols=sequence.symbols if sequence else absent.symbols,
        keys=sequence.table.keys if sequence else absent.keys,
        values=sequence.table.values if sequence else absent.values,
        marker=sequence.marker if sequence else 0,
        position=sequence.position if sequence else 0,
    )
