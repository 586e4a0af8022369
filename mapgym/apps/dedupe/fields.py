"""Which columns of one or two tables are compared."""

import dataclasses
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from mapgym.apps.dedupe.columns.ids import IdKind, id_kind, shared_identifiers
from mapgym.apps.dedupe.items import row_keys
from mapgym.errors import UsageError
from mapgym.formats.tables import Table, dates, key
from mapgym.progress import say

MOST_FIELDS = 100
NOTHING = frozenset({"n/a", "na", "#n/a", "null", "none", "nan", "unknown", "-", "?", "\\n"})
EQUAL_PER_MERGE = 3  # with more otherwise equal rows for each inexact duplicate, the ids are what tells rows apart


@dataclass(frozen=True)
class _IdColumn:
    name: str  # as the user wrote it
    kind: IdKind
    cells: list[str]


@dataclass(frozen=True)
class Fields:
    """The rows are those of the first table, and then those of the second."""

    compared: dict[str, list[str]]  # by the column's key
    ids: dict[str, _IdColumn]  # those that are left out
    same_id: list[tuple[int, int]]  # a row of each table

    def with_ids(self, keys: Sequence[str]) -> Self:
        """With these ids among the compared columns."""
        compared = self.compared | {each: self.ids[each].cells for each in keys}
        ids = {each: column for each, column in self.ids.items() if each not in keys}
        return dataclasses.replace(self, compared=dict(sorted(compared.items())), ids=ids)

    def possibly_telling(self) -> list[str]:
        return [each for each, column in self.ids.items() if column.kind != IdKind.OF_THE_ROW]

    def telling_ids(self, sides: Sequence[int], merged_items: int) -> list[str]:
        """The ids that tell otherwise equal rows of a table apart, as the numbers of two like invoices do.

        Where enough unequal rows were merged, the duplicates themselves show that one thing can have several ids.
        """
        telling, keys = [], self.possibly_telling()
        if not keys:
            return []
        rows = list(zip(sides, row_keys(self.compared.values()), strict=True))
        is_filled = [any(cells) for _, cells in rows]
        distinct = len(set(itertools.compress(rows, is_filled)))
        for each in keys:
            column = self.ids[each]
            told_apart = len(set(itertools.compress(zip(rows, column.cells, strict=True), is_filled))) - distinct
            is_row_number = column.kind == IdKind.ROW_NUMBER and 2 * told_apart <= len(rows)
            if told_apart > EQUAL_PER_MERGE * merged_items and not is_row_number:
                telling.append(each)
        return telling

    def name_those_left_out(self) -> None:
        if self.ids:
            names = ", ".join(column.name for column in self.ids.values())
            say(f"mapgym: ids and row numbers are no evidence, so these are left out: {names}.")


def chosen_fields(tables: Sequence[Table], named: Sequence[str], labels: str | None) -> Fields:
    """Those that are `named`, or else all but the ids. For two tables, "a=b" pairs a column of each."""
    fields, first = Fields({}, {}, []), tables[0]
    for indices in [_indices(tables, each) for each in _split(first, named)] if named else _shared(tables):
        name = first.names[indices[0]]
        if labels is not None and any(t.find(labels) == k for t, k in zip(tables, indices, strict=True)):
            if named:
                raise UsageError(f"{labels!r} holds the labels, so it cannot also be one of the fields.")
            continue
        columns = [_evidence(table.column(index)) for table, index in zip(tables, indices, strict=True)]
        cells = [cell for column in columns for cell in column]
        if not any(cells):
            continue
        own_key = key(name)
        if not name or own_key in fields.compared or own_key in fields.ids:
            own_key = f"{own_key} {indices[0]}"
        kind = None if named else next(filter(None, (id_kind(name, column) for column in columns)), None)
        same_id = shared_identifiers(name, *columns) if len(tables) == 2 and kind != IdKind.OF_THE_ROW else []
        fields.same_id.extend((row, len(columns[0]) + other) for row, other in same_id)
        if kind is None or same_id:
            fields.compared[own_key] = cells
        else:
            fields.ids[own_key] = _IdColumn(name or f"column {indices[0] + 1}", kind, cells)
    if not fields.compared:
        raise UsageError(f"{first.path} has no column to compare. Name those that describe a row with --fields.")
    if len(fields.compared) > MOST_FIELDS:
        raise UsageError(
            f"{first.path} has {len(fields.compared)} columns to compare, and the limit is {MOST_FIELDS}. Use --fields."
        )
    return dataclasses.replace(fields, compared=dict(sorted(fields.compared.items())))


def _evidence(cells: Sequence[str]) -> Sequence[str]:
    return dates.uniform(["" if cell.casefold() in NOTHING else cell for cell in cells])


def _split(table: Table, named: Sequence[str]) -> list[str]:
    whole = (each.split(",") if table.find(each) is None else [each] for each in named)
    return list(dict.fromkeys(name.strip() for names in whole for name in names if name.strip()))


def _indices(tables: Sequence[Table], given: str) -> list[int]:
    is_paired = len(tables) == 2 and "=" in given and tables[0].find(given) is None
    names = given.split("=", 1) if is_paired else [given] * len(tables)
    return [table.index(name) for table, name in zip(tables, names, strict=True)]


def _shared(tables: Sequence[Table]) -> list[list[int]]:
    if len(tables) == 1:
        return [[index] for index in range(tables[0].width)]
    first, second = tables
    pairs = [[k, other] for k, name in enumerate(first.names) if name and (other := second.find(name)) is not None]
    if all(id_kind(first.names[k], first.column(k)) for k, _ in pairs):
        raise UsageError(
            f"{first.path} and {second.path} share no column to compare. Pair them up: --fields name=title"
        )
    alone = [
        name
        for side, table in enumerate(tables)
        for k, name in enumerate(table.names)
        if name and all(pair[side] != k for pair in pairs)
    ]
    if alone:
        say(f"mapgym: not compared, as only one table has them: {', '.join(alone)}. --fields a=b pairs two.")
    return pairs
