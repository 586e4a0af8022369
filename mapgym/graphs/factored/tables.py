"""The factors of a model in flat arrays, and their checks."""

import functools
import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mapgym.errors import UsageError, check_integer
from mapgym.graphs.arrays import as_labels, read_only, spans
from mapgym.graphs.walks.instance import LARGEST_WEIGHT, MOST_ITEMS, as_numbers

MOST_LABELS = 20_000_000  # of all variables together
MOST_FACTORS = 5_000_000
MOST_ENTRIES = 100_000_000  # of all tables together, where equal ones count once
MOST_COUNTED_ENTRIES = 1_000_000_000  # where each factor's count
SHARED_FROM = 16  # entries. A smaller table is not worth looking up.
BATCH_ENTRIES = 2**20  # that are gathered before equal tables are dropped
MOST_ARITY = 64  # the most axes that a NumPy array has


@dataclass(frozen=True, eq=False)
class Tables:
    """Factor `f` is over the next `arities[f]` variables of `scopes`. The tables follow each other in `entries`.

    Each factor has a table of its own, unless `table_of` gives their numbers. Within a table the last variable changes
    fastest. The arrays become this object's, and are closed to writing.
    """

    domains: np.ndarray  # by variable: how many labels it has
    arities: np.ndarray
    scopes: np.ndarray
    entries: np.ndarray  # log potentials
    table_of: np.ndarray | None = None

    def __post_init__(self) -> None:
        for name in ("domains", "arities", "scopes", "entries"):
            dtype = np.float64 if name == "entries" else np.int64
            object.__setattr__(self, name, read_only(np.asarray(getattr(self, name), dtype)))
        check_domains(self.domains)
        self._check_scopes()
        self._check_entries()

    def __len__(self) -> int:
        return len(self.arities)

    @functools.cached_property
    def scope_first(self) -> np.ndarray:
        """Where each factor's variables begin in `scopes`, and at last where they all end."""
        return np.append(0, np.cumsum(self.arities))

    @functools.cached_property
    def owners(self) -> np.ndarray:
        """The factor of each place in `scopes`."""
        return np.repeat(np.arange(len(self)), self.arities)

    @functools.cached_property
    def sizes(self) -> np.ndarray:
        """By factor: how many entries its table has."""
        sizes = np.ones(len(self))
        np.multiply.at(sizes, self.owners, self.domains[self.scopes])
        check_entry_count(sizes.max(initial=0))
        return sizes.astype(np.int64)

    @functools.cached_property
    def table_first(self) -> np.ndarray:
        """Where each table begins in `entries`, and at last where they all end."""
        sizes = self.sizes if self.table_of is None else self.sizes[np.unique(self.table_of, return_index=True)[1]]
        check_entry_count(sizes.sum())
        return np.append(0, np.cumsum(sizes))

    @functools.cached_property
    def starts(self) -> np.ndarray:
        """By factor: where its table begins in `entries`."""
        return self.by_factor(self.table_first[:-1])

    def by_factor(self, by_table: np.ndarray) -> np.ndarray:
        return by_table if self.table_of is None else by_table[self.table_of]

    def highest(self, entries: np.ndarray) -> np.ndarray:
        """By factor: the highest of these numbers, which are laid out as `entries` is."""
        return self.by_factor(np.maximum.reduceat(entries, self.table_first[:-1]))

    def highest_by_entry(self, entries: np.ndarray) -> np.ndarray:
        """The same, for each entry of a table."""
        return np.repeat(np.maximum.reduceat(entries, self.table_first[:-1]), np.diff(self.table_first))

    def unshared(self) -> "Tables":
        """With a table for each factor."""
        if self.table_of is None:
            return self
        check_entry_count(self.sizes.sum())
        return Tables(self.domains, self.arities, self.scopes, self.entries[spans(self.starts, self.sizes)])

    @functools.cached_property
    def strides(self) -> np.ndarray:
        """For each place in `scopes`: how far apart in its table are the entries of that variable's labels."""
        strides = np.ones(len(self.scopes), np.int64)
        for from_end in range(2, int(self.arities.max(initial=0)) + 1):
            places = self.scope_first[1:][self.arities >= from_end] - from_end
            strides[places] = strides[places + 1] * self.domains[self.scopes[places + 1]]
        return strides

    def factor(self, index: int) -> tuple[tuple[int, ...], np.ndarray]:
        """Its variables, and its table with an axis for each."""
        scope = self.scopes[self.scope_first[index] : self.scope_first[index + 1]]
        table = self.entries[self.starts[index] : self.starts[index] + self.sizes[index]]
        return tuple(scope.tolist()), table.reshape(self.domains[scope])

    def selected(self, labels: np.ndarray) -> np.ndarray:
        """For each factor, the place in `entries` that these labels select."""
        places = self.starts.copy()
        np.add.at(places, self.owners, self.strides * labels[self.scopes])
        return places

    def total(self, labels: np.ndarray) -> float:
        """The exact sum of the entries that these labels select."""
        return math.fsum(self.entries[self.selected(labels)].tolist())

    def _check_scopes(self) -> None:
        check_integer("The number of factors", len(self), 0, MOST_FACTORS)
        check_integer("The number of a factor's variables", int(self.arities.max(initial=0)), 0, MOST_ARITY)
        if self.arities.min(initial=0) < 0 or self.arities.sum() != len(self.scopes):
            raise UsageError(f"The arities add up to {self.arities.sum()}, but the scopes have {len(self.scopes)}.")
        size = len(self.domains)
        if (outside := (self.scopes < 0) | (self.scopes >= size)).any():
            place = outside.argmax()
            raise UsageError(
                f"Factor {self.owners[place]} names variable {self.scopes[place]}, but they run from 0 to {size - 1}."
            )
        codes = np.sort(self.owners * size + self.scopes)
        if (repeated := codes[1:] == codes[:-1]).any():
            factor, variable = divmod(codes[repeated.argmax()], size)
            raise UsageError(f"Factor {factor} names variable {variable} twice.")

    def _check_entries(self) -> None:
        entries = self.entries
        if entries.shape != (self.table_first[-1],):
            raise UsageError(f"The scopes call for {self.table_first[-1]:,} table entries, not {entries.size:,}.")
        if (unusable := ~(np.abs(entries) <= LARGEST_WEIGHT) & (entries != -np.inf)).any():
            place = unusable.argmax()
            factor = np.argmax((self.starts <= place) & (place < self.starts + self.sizes))
            raise UsageError(
                f"Factor {factor} has the log potential {entries[place]}. Each must be a number of size at most "
                f"{LARGEST_WEIGHT:g}, or -inf to forbid it."
            )


class TablePool:
    """Takes the factors' tables in order, and stores equal ones once."""

    def __init__(self) -> None:
        self._first_with: dict[bytes, int] = {}  # by a table's digest: the first factor that has it
        self._originals = [np.empty(0, np.int64)]  # that number, for each factor
        self._kept = [np.empty(0)]
        self._factors = 0
        self._entries = 0

    def add(self, entries: np.ndarray, sizes: np.ndarray) -> None:
        """Tables of these sizes, one after another."""
        own = self._factors + np.arange(len(sizes))
        originals = own.copy()
        ends = np.cumsum(sizes)
        for k in np.flatnonzero(sizes >= SHARED_FROM).tolist():
            digest = hashlib.sha256(entries[ends[k] - sizes[k] : ends[k]].data).digest()
            originals[k] = self._first_with.setdefault(digest, self._factors + k)
        self._originals.append(originals)
        self._kept.append(entries[np.repeat(originals == own, sizes)])
        self._factors += len(sizes)
        self._entries += len(self._kept[-1])
        check_entry_count(self._entries)

    def tables(self, domains: ArrayLike, arities: ArrayLike, scopes: ArrayLike) -> Tables:
        distinct, table_of = np.unique(np.concatenate(self._originals), return_inverse=True)
        shape = np.asarray(domains), np.asarray(arities), np.asarray(scopes)
        return Tables(*shape, np.concatenate(self._kept), table_of if len(distinct) < len(table_of) else None)


def check_entry_count(count: float, limit: int = MOST_ENTRIES) -> None:
    if count > limit:
        raise UsageError(f"The tables have more entries in all than the limit: they may have at most {limit:,}.")


def check_domains(domains: np.ndarray) -> None:
    check_integer("The number of variables", len(domains), 1, MOST_ITEMS)
    if domains.min() < 1:
        raise UsageError(f"Each variable needs a label, but variable {domains.argmin()} has {domains.min()}.")
    check_integer("The number of labels of all variables together", sum(domains.tolist()), 1, MOST_LABELS)


def tables_of(domains: Any, factors: Any) -> Tables:
    """From a user's domain sizes, and pairs of variables and a table. A table has an axis per variable, or is flat."""
    domains = as_labels("domains", domains)
    check_domains(domains)
    if not isinstance(factors, Iterable) or isinstance(factors, str | dict):
        raise UsageError(f"factors must be a list of (variables, table) pairs, not a {type(factors).__name__}.")
    sizes = domains.tolist()
    arities = []
    scopes: list[int] = []
    pool = TablePool()
    batch: list[np.ndarray] = []
    entries = 0  # of the batch
    counted = 0  # of all factors
    for index, factor in enumerate(factors):
        if not isinstance(factor, tuple | list) or len(factor) != 2:
            raise UsageError(f"Factor {index} must be a pair of its variables and its table, not {factor!r:.80}.")
        scope = as_labels(f"The variables of factor {index}", factor[0]).tolist()
        if strangers := [variable for variable in scope if not 0 <= variable < len(sizes)]:
            raise UsageError(f"Factor {index} names variable {strangers[0]}, but they run from 0 to {len(sizes) - 1}.")
        shape = tuple(sizes[variable] for variable in scope)
        counted += math.prod(shape)
        check_entry_count(math.prod(shape))
        check_entry_count(counted, MOST_COUNTED_ENTRIES)
        table = as_numbers(f"The table of factor {index}", factor[1])
        if table.shape not in (shape, (math.prod(shape),)):
            raise UsageError(
                f"The table of factor {index} has the shape {table.shape}, but its variables {scope} call for {shape}."
            )
        arities.append(len(scope))
        scopes += scope
        batch.append(table.ravel())
        entries += table.size
        if entries >= BATCH_ENTRIES:
            pool.add(np.concatenate(batch), np.array([len(table) for table in batch]))
            batch, entries = [], 0
    if batch:
        pool.add(np.concatenate(batch), np.array([len(table) for table in batch]))
    return pool.tables(domains, arities, scopes)
