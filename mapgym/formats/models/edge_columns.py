"""Where a table's edges begin, and which of its columns hold their two items and their weight."""

import itertools
import re
from collections import Counter
from typing import NamedTuple

from mapgym.errors import FileFormatError
from mapgym.formats.models.edge_rows import EDGE_CELLS, EdgeRow, EdgeRows
from mapgym.formats.tables import SAMPLE, as_text, key
from mapgym.formats.tables.decimals import Cell, is_decimal
from mapgym.progress import counted, say

ENDS = (
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("head", "tail"),
    ("left", "right"),
    ("first", "second"),
    ("u", "v"),
    ("i", "j"),
    ("a", "b"),
    ("1", "2"),  # only as part of a name, as in "node1"
)
WEIGHTS = ("weight", "weights", "edge weight", "w")
LIKELY_WEIGHTS = ("score", "value", "similarity", "affinity", "sign", "rating", "correlation")
KNOWN = frozenset(name for name in itertools.chain(WEIGHTS, LIKELY_WEIGHTS, *ENDS) if len(name) > 1)
TITLE_ROWS = 3
_REPELLING = re.compile(r"\b(cost|distance|dist|dissimilarity|penalty)s?\b")
_NO_VALUE = re.compile(r"[-+]?(nan|inf|infinity)|n/?a|#.*|null|none|[-+.\u2212]?\d.*|\W*", re.IGNORECASE)
_ADVICE = "Give the table a header that names them source, target and weight."


class EdgeLayout(NamedTuple):
    edges: list[EdgeRow]
    first: int  # the three columns
    second: int
    weight: int


def layout_of(table: EdgeRows) -> EdgeLayout:
    if not table.rows:
        raise FileFormatError(f"{table.path} is empty but for comments.")
    _refuse_matrix(table)
    header = _header_index(table)
    if header is None:
        return _by_content(table, _without_title(table), None)
    heading = table.rows[header]
    edges = [row for row in table.rows[header + 1 :] if row.cells != heading.cells]
    if not edges:
        raise table.error(heading.line, "there is a header, but no edge below it.")
    if all(len(row.cells) == len(heading.cells) + 1 for row in edges) and _are_row_numbers(edges):
        edges = [row._replace(cells=row.cells[1:]) for row in edges]  # as R writes them, under no heading
    for row in edges:
        if len(row.cells) > len(heading.cells):
            raise table.error(
                row.line,
                f"there are {len(row.cells)} cells, but the header has {len(heading.cells)}. A name or a weight that "
                "holds the separator needs double quotes around it.",
            )
    layout = _by_names(table, edges, heading)
    name = as_text(heading.cells[layout.weight])
    if _REPELLING.search(key(name)):
        say(f"mapgym: {table.path}: a high {name!r} draws two items together. Negate it if it should part them.")
    elif key(name) not in (*WEIGHTS, *LIKELY_WEIGHTS):
        say(f"mapgym: {table.path}: no column is named weight, so {name[:40]!r} is taken for it.")
    return layout


def _are_row_numbers(edges: list[EdgeRow]) -> bool:
    return all(row.cells[0] == str(number) for number, row in enumerate(edges, start=1))


def _refuse_matrix(table: EdgeRows) -> None:
    heading, *rows = table.rows
    is_square = len(rows) >= EDGE_CELLS and all(len(row.cells) == len(rows) + 1 for row in rows)
    if is_square and heading.cells[-len(rows) :] == [row.cells[0] for row in rows]:
        raise table.error(
            heading.line, "this is a matrix, which is not read. Give a row for each pair: two items and a weight."
        )


def cell_of(row: EdgeRow, column: int) -> Cell:
    return row.cells[column] if column < len(row.cells) else ""


def _is_edge(row: EdgeRow) -> bool:
    return len(row.cells) >= EDGE_CELLS and _count_filled(row) >= EDGE_CELLS and any(map(is_decimal, row.cells))


def _count_filled(row: EdgeRow) -> int:
    return len(row.cells) - row.cells.count("")


def _header_index(table: EdgeRows) -> int | None:
    """The first row that has well-known names; or else the last row of names above the first edge."""
    top = table.rows[:SAMPLE]
    first_edge = next((index for index, row in enumerate(top) if _is_edge(row)), len(top))
    wordy = [index for index, row in enumerate(top) if _count_filled(row) >= EDGE_CELLS and not _is_edge(row)]
    for index in wordy:
        is_known = sum(key(as_text(cell)) in KNOWN for cell in top[index].cells) >= 2
        if is_known and (index < first_edge or _follows_title(top, index)):
            return index
    above = (index for index in reversed(wordy) if index < first_edge)
    return next((index for index in above if not _is_spoilt_edge(table.rows, index)), None)


def _follows_title(rows: list[EdgeRow], index: int) -> bool:
    """A title such as "Ratings of 2024" looks like an edge, but has few lines, and an empty one below them."""
    return index <= TITLE_ROWS and rows[index].line > rows[index - 1].line + 1


def _is_spoilt_edge(rows: list[EdgeRow], index: int) -> bool:
    """Whether a row with no number is an edge whose weight is missing or mistyped, and so is no header."""
    cells = rows[index].cells
    last = as_text(cells[-1])
    if key(last) in (*WEIGHTS, *LIKELY_WEIGHTS):
        return False
    if _NO_VALUE.fullmatch(last):
        return True
    names = set(cells) - {""}
    return any(row.cells != cells and not names.isdisjoint(row.cells) for row in rows[index + 1 :])


def _without_title(table: EdgeRows) -> list[EdgeRow]:
    """Above edges with no header there may be a title in one cell, or the numbers of items and of edges."""
    rows = list(itertools.dropwhile(lambda row: _count_filled(row) == 1, table.rows))
    if not rows:
        raise table.error(table.rows[0].line, "an edge needs two items and a weight, but each row has one cell.")
    counts = [as_text(cell) for cell in rows[0].cells]
    if (
        len(counts) == 2
        and all(re.fullmatch("[0-9]{1,18}", count) for count in counts)
        and any(map(_is_edge, rows[1:2]))
    ):
        if int(counts[1]) != len(rows) - 1:
            raise table.error(
                rows[0].line,
                f"this is an edge with no weight; or else it declares {counted(int(counts[1]), 'edge')}, but the file "
                f"has {len(rows) - 1:,}. It may be truncated.",
            )
        named = len({cell for row in rows[1:] for cell in row.cells[:2]})
        if named < int(counts[0]):
            say(f"mapgym: {table.path} declares {counts[0]} items. Only the {named:,} that have an edge are read.")
        return rows[1:]
    return rows


def _by_names(table: EdgeRows, edges: list[EdgeRow], heading: EdgeRow) -> EdgeLayout:
    # "node1", "Node 1" and "sourceId" are all split into their words.
    spaced = (re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", as_text(cell)) for cell in heading.cells)
    names = {column: key(name) for column, name in enumerate(spaced) if name}
    weights = [column for column, name in names.items() if name in WEIGHTS]
    weights = weights or [column for column, name in names.items() if name in LIKELY_WEIGHTS]
    ends = _named_ends({column: name for column, name in names.items() if column not in weights})
    others = [column for column in names if column not in (*weights, *ends)]
    if not ends and len(weights) == 1 and len(others) == 2:
        ends = others
    elif ends and not weights:
        weights = others if len(others) == 1 else [column for column in others if _has_number(edges, column)]
    if ends and len(weights) == 1:
        return EdgeLayout(edges, ends[0], ends[1], weights[0])
    if len(names) == EDGE_CELLS:
        return _by_content(table, edges, list(names))
    listed = ", ".join(repr(as_text(heading.cells[column])[:30]) for column in list(names)[:12])
    raise table.error(heading.line, f"it is ambiguous which of {listed} are the two items and the weight. {_ADVICE}")


def _named_ends(names: dict[int, str]) -> list[int]:
    """The two columns whose names are one of `ENDS`; or else the only two that differ in just those words."""
    columns: dict[str, list[int]] = {}
    for column, name in names.items():
        columns.setdefault(name, []).append(column)
    for first, second in ENDS[:-1]:
        if first in columns and second in columns:
            both = columns[first] + columns[second]
            return both if len(both) == 2 else []
    found = []
    for (first, second), name in itertools.product(ENDS, columns):
        partner = " ".join(second if word == first else word for word in name.split())
        if partner != name and partner in columns:
            found.append(columns[name] + columns[partner])
    return found[0] if len(found) == 1 and len(found[0]) == 2 else []


def _by_content(table: EdgeRows, edges: list[EdgeRow], columns: list[int] | None) -> EdgeLayout:
    """Of three columns the last is the weight, unless it holds no number and just one of the others does."""
    if columns is None:
        columns = _three_columns(table, edges)
    first, second, last = columns
    numeric = [column for column in (first, second) if _holds_numbers(edges, column)]
    if len(numeric) == 1 and not _has_number(edges, last):
        return EdgeLayout(edges, first if numeric == [second] else second, last, numeric[0])
    if _holds_whole_numbers(edges, last) and sum(not _holds_whole_numbers(edges, column) for column in numeric) == 1:
        raise table.error(edges[0].line, f"it is ambiguous which columns are the two items and the weight. {_ADVICE}")
    top = [as_text(cell_of(edges[0], column)) for column in columns]
    if top == ["0", "1", "2"] and edges[1:]:  # what pandas calls columns that have no names
        if not _has_number(edges[1:], first):
            raise table.error(
                edges[0].line, f"it is ambiguous whether 0, 1, 2 is an edge or names the columns. {_ADVICE}"
            )
        say(f"mapgym: {table.path}: its first row, 0, 1, 2, is read as an edge. If it names the columns, remove it.")
    return EdgeLayout(edges, first, second, last)


def _three_columns(table: EdgeRows, edges: list[EdgeRow]) -> list[int]:
    """Those of a table with no header. Empty columns do not count."""
    usual = Counter(tuple(k for k, cell in enumerate(row.cells) if cell != "") for row in edges[:SAMPLE])
    columns = list(max(usual, key=lambda filled: (len(filled) == EDGE_CELLS, usual[filled])))
    for row in edges:
        if len(columns) < EDGE_CELLS and _count_filled(row) < EDGE_CELLS:
            raise table.error(row.line, f"an edge needs two items and a weight, but this is {_shown(row)}.")
        if len(columns) > EDGE_CELLS or any(cell != "" and k not in columns for k, cell in enumerate(row.cells)):
            raise table.error(
                row.line, f"it is ambiguous which of {_shown(row)} are the two items and the weight. {_ADVICE}"
            )
    return columns


def _shown(row: EdgeRow) -> str:
    return ", ".join(repr(as_text(cell)[:30]) for cell in row.cells[:12])


def _holds_numbers(edges: list[EdgeRow], column: int) -> bool:
    return all(is_decimal(cell_of(row, column)) for row in edges)


def _has_number(edges: list[EdgeRow], column: int) -> bool:
    return any(is_decimal(cell_of(row, column)) for row in edges)


def _holds_whole_numbers(edges: list[EdgeRow], column: int) -> bool:
    """With no sign, as numbered items have."""
    return all(as_text(cell_of(row, column)).isdecimal() for row in edges)
