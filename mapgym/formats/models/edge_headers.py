"""Where the edges of a table begin: below a title, a header or a line of counts."""

import itertools
import re
from typing import NamedTuple

from mapgym.errors import FileFormatError
from mapgym.formats.models.edge_names import KNOWN, LIKELY_WEIGHTS, SIGNS, WEIGHTS, column_names, named_ends
from mapgym.formats.models.edge_rows import (
    EDGE_CELLS,
    EdgeRow,
    EdgeRows,
    cell_of,
    count_filled,
    holds_numbers,
    with_marked_edges,
)
from mapgym.formats.models.numbers import is_number
from mapgym.formats.tables import SAMPLE, as_text, key
from mapgym.formats.tables.decimals import is_decimal
from mapgym.progress import counted, say

TITLE_ROWS = 3
_COUNTS = re.compile(r"([0-9]{1,18}) ([0-9]{1,18})( [A-Za-z])?")  # a common copy of Gset's G1 has a stray letter
_NO_VALUE = re.compile(r"[-+]?(nan|inf|infinity)|n/?a|#.*|null|none|[-+.\u2212]?\d.*|\W*", re.IGNORECASE)
_INDEXED_HEADERS = (["", "0", "1"], ["", "0", "1", "2"])  # of pandas, for columns that have no names


class EdgeBody(NamedTuple):
    edges: list[EdgeRow]
    heading: EdgeRow | None
    declared_items: int | None  # by a first line of counts


def body_of(table: EdgeRows, has_header: bool | None) -> EdgeBody:
    """`has_header` is the user's word on that, if any."""
    if not table.rows:
        raise FileFormatError(f"{table.path} is empty but for comments.")
    _refuse_matrix(table)
    width = max(count_filled(row) for row in table.rows[:SAMPLE])
    heading = None if has_header is False else _heading(table, width, must=bool(has_header))
    commented = None if heading or has_header is False else _commented_heading(table, width)
    table = with_marked_edges(table, width, heading, commented)
    if heading:
        return EdgeBody(_below(table, heading, [row for row in table.rows if row.line > heading.line]), heading, None)
    rows, declared = _without_title(table, width)
    if commented:
        return EdgeBody(_below(table, commented, rows), commented, declared)
    if has_header is None and declared is None:
        rows = _without_unnamed_header(table, rows, width)
    return EdgeBody(rows, None, declared)


def _below(table: EdgeRows, heading: EdgeRow, rows: list[EdgeRow]) -> list[EdgeRow]:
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
    return edges


def _are_row_numbers(edges: list[EdgeRow]) -> bool:
    return all(row.cells[0] == str(number) for number, row in enumerate(edges, start=1))


def _refuse_matrix(table: EdgeRows) -> None:
    heading, *rows = table.rows
    is_square = len(rows) >= EDGE_CELLS and all(len(row.cells) == len(rows) + 1 for row in rows)
    has_names = is_square and heading.cells[-len(rows) :] == [row.cells[0] for row in rows]
    if has_names or _is_matrix_of_three(table.rows):
        raise table.error(
            heading.line, "this is a matrix, which is not read. Give a row for each pair: two items and a weight."
        )


def _is_matrix_of_three(rows: list[EdgeRow]) -> bool:
    """Three rows of three numbers are edges only if those of the items have no sign and no fraction."""
    if len(rows) != EDGE_CELLS or any(len(row.cells) != EDGE_CELLS for row in rows):
        return False
    cells = [as_text(cell) for row in rows for cell in row.cells]
    if not all(map(is_number, cells)):
        return False
    is_odd = [not (float(cell) >= 0 and float(cell).is_integer()) for cell in cells]
    return any(is_odd[0::3]) or any(is_odd[1::3])


def _is_edge(row: EdgeRow) -> bool:
    return len(row.cells) >= EDGE_CELLS and count_filled(row) >= EDGE_CELLS and any(map(is_decimal, row.cells))


def _heading(table: EdgeRows, width: int, must: bool) -> EdgeRow | None:
    """The first row that has well-known names; or else the last row of names above the first edge."""
    top = table.rows[:SAMPLE]
    first_wide = next(row for row in top if count_filled(row) >= min(width, EDGE_CELLS))
    first = next(row for row in top if count_filled(row) >= min(width, 2))
    if first.cells in _INDEXED_HEADERS or (count_filled(first) == 2 and _names_ends(first)):
        return first
    first_edge = next((index for index, row in enumerate(top) if _is_edge(row)), len(top))
    wordy = [index for index, row in enumerate(top) if count_filled(row) >= EDGE_CELLS and not _is_edge(row)]
    for index in wordy:
        is_known = sum(key(as_text(cell)) in KNOWN for cell in top[index].cells) >= 2
        if is_known and (index < first_edge or _follows_title(top, index)):
            return top[index]
    above = [index for index in reversed(wordy) if index < first_edge] if first_edge < len(top) else wordy
    return next((top[index] for index in above if not _is_spoilt_edge(table.rows, index)), first_wide if must else None)


def _names_ends(row: EdgeRow) -> bool:
    """Names such as "a" and "b", or "x1" and "x2", are as likely those of items."""
    names = column_names(row)
    return bool(named_ends(names)) and all(re.search(r"\bid\b|[a-z]{3}|^to$", name) for name in names.values())


def _commented_heading(table: EdgeRows, width: int) -> EdgeRow | None:
    """The last comment above the edges, if it names their columns, as NumPy and SNAP write it."""
    above = [row for row in table.comments if row.line < table.rows[0].line]
    if not above:
        return None
    first, *others = above[-1].cells
    name = str(first).lstrip("#% ")
    heading = above[-1]._replace(cells=[name, *others] if name or table.separator != " " else others)
    return heading if len(heading.cells) == width and named_ends(column_names(heading)) else None


def _without_unnamed_header(table: EdgeRows, rows: list[EdgeRow], width: int) -> list[EdgeRow]:
    """A first row that has no known names, and may be a header all the same: one of pandas', or two words."""
    top, below = [as_text(cell) for cell in rows[0].cells], rows[1:]
    if not below or table.separator == " ":
        return rows
    numbers = (float(cell) for row in below for cell in row.cells[:2] if is_number(str(cell)))
    if top == ["level_0", "level_1", "0"]:
        is_header = True
    elif top == ["0", "1"] and width == 2:
        is_header = {0, 1}.isdisjoint(numbers)
    elif top == ["0", "1", "2"]:
        items = set(numbers)
        skips_2 = 2 not in items and max(items, default=3) > 2
        is_header = skips_2 or _are_written_as_floats([as_text(cell_of(row, 2)) for row in below])
    elif width == 2 and not any(map(is_decimal, top)) and not any(set(top) & set(row.cells) for row in below):
        is_header = holds_numbers(below, 0)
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
    rows = list(itertools.dropwhile(lambda row: count_filled(row) == 1, table.rows))
    if not rows:
        raise table.error(table.rows[0].line, "an edge needs two items and a weight, but each row has one cell.")
    top = [as_text(cell) for cell in rows[0].cells]
    if top[0].isdecimal() and top == [top[0], top[0], str(len(rows) - 1)] and len(rows) > EDGE_CELLS:
        top = top[1:]  # the shape of a sparse matrix, and its number of entries
    counts = _COUNTS.fullmatch(" ".join(top))
    if counts is None or len(rows) == 1:
        return rows, None
    items, edges = int(counts[1]), int(counts[2])
    if width == 2:
        ends = (as_text(cell) for row in rows[1:] for cell in row.cells)
        fits = edges == len(rows) - 1 > 1 or edges > items
        are_counts = fits and all(is_number(end) and float(end) <= items for end in ends)
    else:
        are_counts = _is_edge(rows[1]) and (not counts[3] or edges == len(rows) - 1)
    if not are_counts:
        return rows, None
    if edges != len(rows) - 1:
        raise table.error(
            rows[0].line,
            f"this is an edge with no weight; or else it declares {counted(edges, 'edge')}, but the file has "
            f"{len(rows) - 1:,}. It may be truncated.",
        )
    return rows[1:], items
