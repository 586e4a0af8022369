"""Tables as people save them: delimited text or xlsx, perhaps under a title, with empty rows and columns."""

import itertools
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from mapgym.errors import FileFormatError, unknown
from mapgym.formats.tables import formulas, workbooks
from mapgym.formats.tables.cells import as_text, count_filled, is_blank, key, looks_like_data
from mapgym.formats.tables.delimited import DECLARED_SEPARATOR, SAMPLE, delimited_rows, separator_of
from mapgym.formats.text import File, decode, read_bytes
from mapgym.progress import say


@dataclass
class Table:
    """`grid` is every row of the file, as it was."""

    path: File
    grid: list[list[Any]]
    header: int  # its index in `grid`, or -1 if there is none
    separator: str = ""  # empty for xlsx
    encoding: str = ""  # the same
    newline: str = "\r\n"
    sheet: str | None = None
    uncalculated: str | None = None  # the first cell of the sheet whose formula has no stored result

    def __post_init__(self) -> None:
        self.width = max(map(len, self.grid[max(self.header, 0) :]))
        given = [as_text(cell).strip() for cell in self.grid[self.header]] if self.header >= 0 else []
        self.names = given + [""] * (self.width - len(given)) if given else [str(k + 1) for k in range(self.width)]
        # The indices of the rows below the header that hold something. One that repeats the header is no record.
        self.records = [
            index
            for index in range(self.header + 1, len(self.grid))
            if not is_blank(self.grid[index])
            and (self.header < 0 or self.width < 2 or self.grid[index] != self.grid[self.header])
        ]

    def column(self, index: int) -> list[str]:
        rows = (self.grid[number] for number in self.records)
        return [as_text(row[index]).strip() if index < len(row) else "" for row in rows]

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that is there. Two of that name are an error."""
        for name in names:
            exact = [k for k, own in enumerate(self.names) if own == name]
            if found := exact or [k for k, own in enumerate(self.names) if key(own) == key(name)]:
                if len(found) > 1:
                    raise FileFormatError(f"{self.path} has {len(found)} columns named {name!r}. Rename all but one.")
                return found[0]
        return None

    def index(self, name: str) -> int:
        if (found := self.find(name)) is None:
            raise unknown(f"column of {self.path}:", name, list(filter(None, self.names)))
        return found

    def values(self, *names: str) -> list[str]:
        """That column's cells, or empty ones if there is none."""
        found = self.find(*names)
        return [""] * len(self.records) if found is None else self.column(found)


def read_table(path: File, *, sheet: str | None = None, header: bool = True, known: Collection[str] = ()) -> Table:
    """A row that has one of the `known` column names is the header. Otherwise it is the first of full width."""
    return table_from(read_bytes(path), path, sheet=sheet, header=header, known=known)


def table_from(
    data: bytes, path: File, *, sheet: str | None = None, header: bool = True, known: Collection[str] = ()
) -> Table:
    """`read_table`, of bytes that are at hand."""
    if workbooks.is_workbook(data, path):
        grid, sheet = workbooks.read(data, path, sheet)
        if uncalculated := formulas.first_uncalculated(data, path, sheet):
            say(f"mapgym: formulas without a stored result are read as empty cells, such as {uncalculated} of {path}.")
        return Table(path, grid, _header(grid, known, path) if header else -1, sheet=sheet, uncalculated=uncalculated)
    text, encoding = decode(data, path)
    declared = DECLARED_SEPARATOR.match(text)
    separator = separator_of(text, path, known)
    grid = delimited_rows(text, separator, path)
    if declared:
        grid[0] = [declared[0].strip('"\r\n')]
    top = _header([[]] * bool(declared) + grid[bool(declared) :], known, path) if header else bool(declared) - 1
    if not header and declared:
        grid, top = grid[1:], -1
    width = len(grid[top]) if header else max(map(len, grid))
    for number, row in enumerate(grid[top + 1 :], start=top + 2):
        if len(row) > width and not is_blank(row[width:]):
            raise FileFormatError(
                f"{path}: row {number} has {len(row)} cells, but the header (row {top + 1}) has {width}. "
                f"A cell that holds {separator!r} needs double quotes around it."
            )
    return Table(path, grid, top, separator, encoding, "\r\n" if text.partition("\n")[0].endswith("\r") else "\n")


def _header(grid: list[list[Any]], known: Collection[str], path: File) -> int:
    rows = list(itertools.islice(((index, row) for index, row in enumerate(grid) if count_filled(row)), SAMPLE))
    if not rows:
        raise FileFormatError(f"{path} is empty.")
    used = sorted(count_filled(row) for _, row in rows)[len(rows) * 3 // 4]
    uncommented = (
        (index, row) for index, row in enumerate(grid) if count_filled(row) and not as_text(row[0]).startswith("#")
    )
    for index, row in [*rows[:60], *itertools.islice(uncommented, 60)]:
        if sum(key(as_text(cell)) in known for cell in row) >= min(len(known), 2, used) > 0:
            return index
    if used == 1 and count_filled(rows[0][1]) == 1:  # a title stands apart from a single column
        gaps = [(a, b) for (a, _), (b, _) in itertools.pairwise(rows) if b > a + 1]
        wide = next((index for index, row in rows[:6] if count_filled(row) > 1), None)
        return (
            wide if wide is not None else gaps[0][1] if len(gaps) == 1 and gaps[0][0] <= rows[0][0] + 2 else rows[0][0]
        )
    width = Counter(len(row) for _, row in rows).most_common(1)[0][0]

    def is_header(row: list[Any], least: float) -> bool:
        return count_filled(row) >= max(least, min(used, 2)) and (len(row) >= width or count_filled(row) >= used)

    # A line such as "Exported, 1 May" is no header if one with more names follows it.
    first = next((place for place, (_, row) in enumerate(rows) if is_header(row, 0.6 * used)), None)
    if first is None:
        return next(index for index, row in rows if count_filled(row) >= min(used, 2))
    while first + 1 < min(len(rows), 10) and count_filled(rows[first][1]) < count_filled(rows[first + 1][1]):
        if looks_like_data(rows[first + 1][1]) or not (
            looks_like_data(rows[first][1]) or rows[first + 1][0] > rows[first][0] + 1
        ):
            break
        first += 1
    return rows[first][0]
