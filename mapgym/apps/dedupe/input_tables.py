"""One or two of a user's tables: which of their rows are records, and the tables written back."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mapgym.apps.dedupe.fields import NOTHING
from mapgym.errors import FileFormatError, UsageError
from mapgym.formats import tables
from mapgym.formats.tables import Table, key, workbook_columns
from mapgym.formats.text import File
from mapgym.progress import say

CLUSTER, TABLE = "cluster_id", "source_table"
_TOTAL = re.compile(
    r"(?i)((grand|sub)[ -]?)?totals?:?|(sum|summe|gesamt|gesamtsumme|totale|totaal|somme|итого|合計|合计):?"
)
_AMOUNT = re.compile(r"[-(]?[$€£¥]? ?\d[\d.,' \xa0]*[$€£¥%)]?")


def _take_out_totals(table: Table) -> list[int]:
    """A row that sums up the others is no record. Returns those rows, which leave `table.records`."""

    def is_total(row: Sequence[Any]) -> bool:
        first = next((cell for cell in row if cell is not None and str(cell).strip()), "")
        if not isinstance(first, str) or not _TOTAL.fullmatch(first.strip()):
            return False
        _, *rest = (text for cell in row if (text := tables.as_text(cell).strip()))
        has_gaps = len(rest) + 1 < sum(map(bool, table.names))
        return all(map(_AMOUNT.fullmatch, rest)) and (row is last or (has_gaps and bool(rest)))

    last = table.grid[table.records[-1]] if table.records and table.width > 1 else None
    totals = [index for index in table.records if is_total(table.grid[index])]
    if totals:
        table.records = sorted(set(table.records) - set(totals))
        rows = ", ".join(str(index + 1) for index in totals)
        say(f"mapgym: {table.path}: a row of totals is no record, so it gets no cluster: row {rows:.200}.")
    return totals


def _as_written(table: Table, row: Sequence[Any], path: File) -> Sequence[Any]:
    """A workbook's text must stay text in a file that has no types, where =1+1 would become a formula."""
    if table.sheet is None or Path(path).suffix.lower() == ".xlsx":
        return row
    return [tables.guarded(cell) if isinstance(cell, str) else cell for cell in row]


class InputTables:
    """The records are those of the first table, and then those of the second."""

    def __init__(self, paths: Sequence[File], sheet: str | None, header: bool) -> None:
        self.tables = [tables.read_table(path, sheet=sheet, header=header) for path in paths]
        self._totals = [_take_out_totals(table) for table in self.tables]
        for table in self.tables:
            if not table.records:
                raise FileFormatError(f"{table.path} has a header, but no row below it.")
            if header and _lacks_header(table):
                raise UsageError(
                    f"Row {table.header + 1} of {table.path} looks like a record, not a header: "
                    f"{table.names!r:.100}. Add a header, or give --no-header."
                )
        self.sides = [side for side, table in enumerate(self.tables) for _ in table.records]
        letters = ("",) if len(paths) == 1 else ("A", "B")
        self.places = [
            f"{letter}{row + 1}" for letter, t in zip(letters, self.tables, strict=True) for row in t.records
        ]

    def labels(self, name: str) -> list[str]:
        if all(table.find(name) is None for table in self.tables):
            self.tables[0].index(name)
        found = (cell for table in self.tables for cell in table.values(name))
        return ["" if cell.casefold() in NOTHING else re.sub(r"^(\d+)\.0$", r"\1", cell) for cell in found]

    def _fresh(self, name: str) -> str:
        taken = {key(each) for table in self.tables for each in table.names}
        fresh = next(
            each for each in (name, *(f"{name}_{k}" for k in range(2, len(taken) + 3))) if key(each) not in taken
        )
        if fresh != name:
            say(f"mapgym: there is a column {name} already, so the new one is {fresh}.")
        return fresh

    def written(self, path: File, clusters: Sequence[int]) -> bytes:
        """One table comes back whole, with one more column. Two are stacked, with all the columns of either."""
        first = self.tables[0]
        is_copied = len(self.tables) == 1 and first.sheet is not None and Path(path).suffix.lower() == ".xlsx"
        for table in () if is_copied else self.tables:
            if table.uncalculated:
                raise UsageError(
                    f"The formula in {table.uncalculated} of {table.path} has no stored result, so {path} would have "
                    "an empty cell there. Open the workbook in a spreadsheet program and save it."
                )
        if len(self.tables) == 2:
            return tables.table_bytes(path, self._stacked(clusters, path), self.tables)
        added: dict[int, Any] = dict(zip(first.records, clusters, strict=True))
        added |= {first.header: self._fresh(CLUSTER)} if first.header >= 0 else {}
        if is_copied and first.sheet is not None:
            return workbook_columns.with_column(first.path, first.sheet, first.width, added, path)
        rows = [
            [*row, *[""] * (first.width - len(row)), added.get(index, "")] if row and index >= first.header else row
            for index, row in enumerate(_as_written(first, row, path) for row in first.grid)
        ]
        return tables.table_bytes(path, rows, self.tables)

    def _stacked(self, clusters: Sequence[int], path: File) -> list[list[Any]]:
        first, second = self.tables
        names, places = list(_as_written(first, first.names, path)), [list(range(first.width)), []]
        for name in _as_written(second, second.names, path):
            twins = [k for k, own in enumerate(first.names) if name and key(own) == key(name) and k not in places[1]]
            places[1].append(twins[0] if twins else len(names))
            names += [name] * (not twins)
        labels = [Path(table.path).name for table in self.tables]
        labels = labels if labels[0] != labels[1] else [str(table.path) for table in self.tables]
        rows: list[list[Any]] = [[*names, self._fresh(TABLE), self._fresh(CLUSTER)]]
        numbers = iter(clusters)
        for table, totals, own, label in zip(self.tables, self._totals, places, labels, strict=True):
            cluster_of = dict(zip(table.records, numbers, strict=False))
            for index in sorted([*table.records, *totals]):
                cells = dict(zip(own, _as_written(table, table.grid[index], path), strict=False))
                rows.append([*(cells.get(k, "") for k in range(len(names))), label, cluster_of.get(index, "")])
        return rows


def _lacks_header(table: Table) -> bool:
    """Whether a name in the header is a date, an address or a number of the same shape as the cells below it."""
    below = [table.grid[index] for index in table.records[:50]]

    def shape(cell: Any) -> str:
        return "@" if "@" in (text := tables.as_text(cell).strip()) else re.sub(r"\d", "0", text)

    numbered = [name for name in table.names if name] in (
        [str(k + first) for k in range(table.width)] for first in (0, 1)
    )
    if table.width == 1 and key(table.names[0]) in map(key, table.column(0)):
        return True
    return not numbered and any(
        tables.looks_like_data([name])
        and 2 * sum(k < len(row) and shape(row[k]) == shape(name) for row in below) > len(below)
        for k, name in enumerate(table.names)
    )
