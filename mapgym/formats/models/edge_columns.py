"""Where a table's edges begin, and which of its columns hold their two items and their weight."""

import itertools
import re
from collections import Counter
from typing import NamedTuple

from mapgym.errors import FileFormatError
from mapgym.formats.models.edge_rows import EDGE_CELLS, EdgeRow, EdgeRows, with_marked_edges
from mapgym.formats.models.numbers import is_number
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
LIKELY_WEIGHTS = ("score", "value", "similarity", "affinity", "rating", "correlation")
SIGNS = ("sign", "signs", "edge sign", "polarity")
KNOWN = frozenset(name for name in itertools.chain(WEIGHTS, LIKELY_WEIGHTS, SIGNS, *ENDS) if len(name) > 1)
TITLE_ROWS = 3
_COUNTS = re.compile(r"([0-9]{1,18}) ([0-9]{1,18})( [A-Za-z])?")  # a common copy of Gset's G1 has a stray letter
_UNIX_TIME = re.compile(r"([5-9]\d{8}|[12]\d{9})(\d{3}|\.\d+)?")  # from 1985 on, in seconds or milliseconds
_NO_VALUE = re.compile(r"[-+]?(nan|inf|infinity)|n/?a|#.*|null|none|[-+.\u2212]?\d.*|\W*", re.IGNORECASE)
_ADVICE = "Give the table a header that names them source, target and weight."


class EdgeLayout(NamedTuple):
    edges: list[EdgeRow]
    first: int  # the columns
    second: int
    weight: int | None  # None if the edges have no weights
    sign: int | None = None  # if the weights' signs have a column of their own
    weight_name: str = ""  # as the header has it
    has_more_columns: bool = False
    declared_items: int | None = None  # by a first line of counts


def layout_of(table: EdgeRows, has_header: bool | None) -> EdgeLayout:
    """`has_header` is the user's word on that, if any."""
    if not table.rows:
        raise FileFormatError(f"{table.path} is empty but for comments.")
    _refuse_matrix(table)
    width = max(_count_filled(row) for row in table.rows[:SAMPLE])
    heading = None if has_header is False else _heading(table, width, must=bool(has_header))
    commented = None if heading or has_header is False else _commented_heading(table, width)
    table = with_marked_edges(table, width, heading, commented)
    if heading:
        return _below(table, heading, [row for row in table.rows if row.line > heading.line])
    rows, declared = _without_title(table, width)
    if commented:
        return _below(table, commented, rows)._replace(declared_items=declared)
    if has_header is None and declared is None:
        rows = _without_unnamed_header(table, rows, width)
    layout = _two_columns(table, rows) if width == 2 else _by_content(table, rows, None)
    return layout._replace(declared_items=declared)


def _below(table: EdgeRows, heading: EdgeRow, rows: list[EdgeRow]) -> EdgeLayout:
    edges = [row for row in rows if row.cells != heading.cells]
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
    return layout._replace(
        weight_name="" if layout.weight is None else as_text(heading.cells[layout.weight]),
        has_more_columns=_count_filled(heading) > EDGE_CELLS + (layout.sign is not None),
    )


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


def _heading(table: EdgeRows, width: int, must: bool) -> EdgeRow | None:
    """The first row that has well-known names; or else the last row of names above the first edge."""
    top = table.rows[:SAMPLE]
    first_wide = next(row for row in top if _count_filled(row) >= min(width, EDGE_CELLS))
    if first_wide.cells == ["", "0", "1", "2"] or (_count_filled(first_wide) == 2 and _names_ends(first_wide)):
        return first_wide  # the former is what pandas calls columns that have no names, beside its index
    first_edge = next((index for index, row in enumerate(top) if _is_edge(row)), len(top))
    wordy = [index for index, row in enumerate(top) if _count_filled(row) >= EDGE_CELLS and not _is_edge(row)]
    for index in wordy:
        is_known = sum(key(as_text(cell)) in KNOWN for cell in top[index].cells) >= 2
        if is_known and (index < first_edge or _follows_title(top, index)):
            return top[index]
    above = (index for index in reversed(wordy) if index < first_edge)
    return next((top[index] for index in above if not _is_spoilt_edge(table.rows, index)), first_wide if must else None)


def _names_ends(row: EdgeRow) -> bool:
    """Names such as "a" and "b", or "x1" and "x2", are as likely those of items."""
    names = _names(row)
    return bool(_named_ends(names)) and all(re.search(r"\bid\b|[a-z]{3}|^to$", name) for name in names.values())


def _commented_heading(table: EdgeRows, width: int) -> EdgeRow | None:
    """The last comment above the edges, if it names their columns, as NumPy and SNAP write it."""
    above = [row for row in table.comments if row.line < table.rows[0].line]
    if not above:
        return None
    first, *others = above[-1].cells
    name = str(first).lstrip("#% ")
    heading = above[-1]._replace(cells=[name, *others] if name or table.separator != " " else others)
    return heading if len(heading.cells) == width and _named_ends(_names(heading)) else None


def _without_unnamed_header(table: EdgeRows, rows: list[EdgeRow], width: int) -> list[EdgeRow]:
    """A first row that has no known names, and may be a header all the same: pandas' 0, 1, 2, or two words."""
    top, below = [as_text(cell) for cell in rows[0].cells], rows[1:]
    if not below or table.separator == " ":
        return rows
    if top == ["0", "1", "2"]:
        numbers = {float(cell) for row in below for cell in row.cells[:2] if is_number(str(cell))}
        skips_2 = 2 not in numbers and max(numbers, default=3) > 2
        is_header = skips_2 or _are_written_as_floats([as_text(cell_of(row, 2)) for row in below])
    elif width == 2 and not any(map(is_decimal, top)) and not any(set(top) & set(row.cells) for row in below):
        is_header = _holds_numbers(below, 0)
    else:
        return rows
    if not is_header:
        raise table.error(
            rows[0].line,
            f"it is ambiguous whether {', '.join(top):.80} is an edge or names the columns. Give --header or "
            "--no-header.",
        )
    say(f"mapgym: {table.path}: {', '.join(top):.80} is taken to name the columns. If it is an edge, give --no-header.")
    return below


def _are_written_as_floats(weights: list[str]) -> bool:
    """So that a weight of 2 would have been written 2.0."""
    return all("." in weight for weight in weights) and (len(weights) >= 10 or any(w.endswith(".0") for w in weights))


def _follows_title(rows: list[EdgeRow], index: int) -> bool:
    """A title such as "Ratings of 2024" looks like an edge, but has few lines, and an empty one below them."""
    return index <= TITLE_ROWS and rows[index].line > rows[index - 1].line + 1


def _is_spoilt_edge(rows: list[EdgeRow], index: int) -> bool:
    """Whether a row with no number is an edge whose weight is missing or mistyped, and so is no header."""
    cells = rows[index].cells
    last = as_text(cells[-1])
    if key(last) in (*WEIGHTS, *LIKELY_WEIGHTS, *SIGNS):
        return False
    if _NO_VALUE.fullmatch(last):
        return True
    names = set(cells) - {""}
    return any(row.cells != cells and not names.isdisjoint(row.cells) for row in rows[index + 1 :])


def _without_title(table: EdgeRows, width: int) -> tuple[list[EdgeRow], int | None]:
    """Above edges with no header there may be a title in one cell, or the numbers of items and of edges."""
    rows = list(itertools.dropwhile(lambda row: _count_filled(row) == 1, table.rows))
    if not rows:
        raise table.error(table.rows[0].line, "an edge needs two items and a weight, but each row has one cell.")
    counts = _COUNTS.fullmatch(" ".join(map(as_text, rows[0].cells)))
    if counts is None or len(rows) == 1:
        return rows, None
    items, edges = int(counts[1]), int(counts[2])
    if width == 2:
        ends = (as_text(cell) for row in rows[1:] for cell in row.cells)
        is_count = edges == len(rows) - 1 and all(is_number(end) and float(end) <= items for end in ends)
        return (rows[1:], items) if is_count else (rows, None)
    if not _is_edge(rows[1]) or (counts[3] and edges != len(rows) - 1):
        return rows, None
    if edges != len(rows) - 1:
        raise table.error(
            rows[0].line,
            f"this is an edge with no weight; or else it declares {counted(edges, 'edge')}, but the file has "
            f"{len(rows) - 1:,}. It may be truncated.",
        )
    return rows[1:], items


def _names(heading: EdgeRow) -> dict[int, str]:
    """By column. "node1", "Node 1" and "sourceId" are all split into their words."""
    spaced = (re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", as_text(cell)) for cell in heading.cells)
    return {column: key(name) for column, name in enumerate(spaced) if name}


def _by_names(table: EdgeRows, edges: list[EdgeRow], heading: EdgeRow) -> EdgeLayout:
    names = _names(heading)
    if len(names) == 2:
        return EdgeLayout(edges, min(names), max(names), None)
    signs = [column for column, name in names.items() if name in SIGNS]
    weights = [column for column, name in names.items() if name in WEIGHTS]
    weights = weights or [column for column, name in names.items() if name in LIKELY_WEIGHTS]
    ends = _named_ends({column: name for column, name in names.items() if column not in weights})
    others = [column for column in names if column not in (*weights, *signs, *ends)]
    if not ends and len(weights or signs) == 1 and len(others) == 2:
        ends = others
    elif ends and not weights:
        is_alone = len(others) == 1 and not signs
        weights = others if is_alone else [column for column in others if _may_be_weights(edges, column)]
    if ends and len(weights or signs) == 1 and len(signs) <= 1:
        return EdgeLayout(edges, ends[0], ends[1], next(iter(weights), None), next(iter(signs), None))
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
        if partner != name and partner in columns and not name.isdecimal():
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
    return EdgeLayout(edges, first, second, last)


def _two_columns(table: EdgeRows, edges: list[EdgeRow]) -> EdgeLayout:
    for row in edges:
        if _count_filled(row) != 2:
            raise table.error(row.line, f"the edges have two items and no weight, but this is {_shown(row)}.")
    first, second = (column for column, cell in enumerate(edges[0].cells) if cell != "")
    return EdgeLayout(edges, first, second, None)


def _three_columns(table: EdgeRows, edges: list[EdgeRow]) -> list[int]:
    """Those of a table with no header. Empty columns do not count, nor does a fourth one of Unix times."""
    usual = Counter(tuple(k for k, cell in enumerate(row.cells) if cell != "") for row in edges[:SAMPLE])
    columns = list(max(usual, key=lambda filled: (len(filled) == EDGE_CELLS, usual[filled])))
    is_timed = len(columns) == EDGE_CELLS + 1 and _holds_times(edges, columns[-1])
    for row in edges:
        if len(columns) < EDGE_CELLS and _count_filled(row) < EDGE_CELLS:
            raise table.error(row.line, f"an edge needs two items and a weight, but this is {_shown(row)}.")
        if len(columns) > EDGE_CELLS + is_timed or any(
            cell != "" and k not in columns for k, cell in enumerate(row.cells)
        ):
            raise table.error(
                row.line, f"it is ambiguous which of {_shown(row)} are the two items and the weight. {_ADVICE}"
            )
    return columns[:EDGE_CELLS]


def _holds_times(edges: list[EdgeRow], column: int) -> bool:
    return all(_UNIX_TIME.fullmatch(as_text(cell_of(row, column))) for row in edges)


def _may_be_weights(edges: list[EdgeRow], column: int) -> bool:
    return _has_number(edges, column) and not _holds_times(edges, column)


def _shown(row: EdgeRow) -> str:
    return ", ".join(repr(as_text(cell)[:30]) for cell in row.cells[:12])


def _holds_numbers(edges: list[EdgeRow], column: int) -> bool:
    return all(is_decimal(cell_of(row, column)) for row in edges)


def _has_number(edges: list[EdgeRow], column: int) -> bool:
    return any(is_decimal(cell_of(row, column)) for row in edges)


def _holds_whole_numbers(edges: list[EdgeRow], column: int) -> bool:
    """With no sign, as numbered items have."""
    return all(as_text(cell_of(row, column)).isdecimal() for row in edges)
