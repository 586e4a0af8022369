"""Which columns of a table hold its edges' two items and their weight."""

import re
from collections import Counter
from typing import NamedTuple

from mapgym.formats.models.edge_headers import body_of
from mapgym.formats.models.edge_names import (
    BOOKKEEPING,
    DISTANCE,
    LIKELY_WEIGHTS,
    SIGNS,
    WEIGHTS,
    column_names,
    named_ends,
)
from mapgym.formats.models.edge_rows import EDGE_CELLS, EdgeRow, EdgeRows, cell_of, count_filled, holds_numbers
from mapgym.formats.models.question import Question
from mapgym.formats.tables import SAMPLE, as_text
from mapgym.formats.tables.decimals import is_decimal

LEAST_NUMBERED_ROWS = 5  # that show a column of row numbers
_UNIX_TIME = re.compile(r"([5-9]\d{8}|[12]\d{9})(\d{3}|\.\d+)?")  # from 1985 on, in seconds or milliseconds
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


def layout_of(table: EdgeRows, question: Question) -> EdgeLayout:
    edges, heading, declared_items = body_of(table, question.header)
    if heading is None:
        has_two = count_filled(edges[0]) == 2 and all(count_filled(row) <= 2 for row in edges[:SAMPLE])
        layout = _two_columns(table, edges) if has_two else _without_names(table, edges)
        return layout._replace(declared_items=declared_items)
    layout = _by_names(table, edges, heading, question.has_distances)
    return layout._replace(
        weight_name="" if layout.weight is None else as_text(heading.cells[layout.weight]),
        has_more_columns=count_filled(heading) > EDGE_CELLS + (layout.sign is not None),
        declared_items=declared_items,
    )


def _by_names(table: EdgeRows, edges: list[EdgeRow], heading: EdgeRow, has_distances: bool) -> EdgeLayout:
    names = column_names(heading)
    if len(names) == 2:
        return EdgeLayout(edges, min(names), max(names), None)
    signs = [column for column, name in names.items() if name in SIGNS]
    weights = [column for column, name in names.items() if has_distances and DISTANCE.search(name)]
    weights = weights or [column for column, name in names.items() if name in WEIGHTS]
    weights = weights or [column for column, name in names.items() if name in LIKELY_WEIGHTS]
    ends = named_ends({column: name for column, name in names.items() if column not in weights})
    others = [column for column in names if column not in (*weights, *signs, *ends)]
    if not ends and len(weights or signs) == 1 and len(others) == 2:
        ends = others
    elif ends and not weights:
        others = [column for column in others if not _is_bookkeeping(edges, column, names[column])]
        if not others and not signs:
            return EdgeLayout(edges, ends[0], ends[1], None)
        weights = others if len(others) == 1 and not signs else [k for k in others if _has_number(edges, k)]
    if ends and len(weights or signs) == 1 and len(signs) <= 1:
        return EdgeLayout(edges, ends[0], ends[1], next(iter(weights), None), next(iter(signs), None))
    if len(names) == EDGE_CELLS:
        return _by_content(table, edges, list(names))
    listed = ", ".join(repr(as_text(heading.cells[column])[:30]) for column in list(names)[:12])
    raise table.error(heading.line, f"it is ambiguous which of {listed} are the two items and the weight. {_ADVICE}")


def _is_bookkeeping(edges: list[EdgeRow], column: int, name: str) -> bool:
    """Ids, times, or one word for all edges, such as Gephi's "Undirected"."""
    first = cell_of(edges[0], column)
    is_one_word = len(edges) > 1 and not is_decimal(first) and all(cell_of(row, column) == first for row in edges)
    return is_one_word or bool(BOOKKEEPING.search(name)) or _holds_times(edges, column)


def _without_names(table: EdgeRows, edges: list[EdgeRow]) -> EdgeLayout:
    first, second, last = columns = _three_columns(table, edges)
    is_numbered = all(as_text(cell_of(row, first)) == str(number) for number, row in enumerate(edges))
    is_path = all(as_text(cell_of(row, second)) == str(number) for number, row in enumerate(edges[:-1], start=1))
    may_be_indexed = table.separator != " " and len(edges) >= LEAST_NUMBERED_ROWS and is_numbered and not is_path
    if may_be_indexed and _holds_whole_numbers(edges, last):
        raise table.error(edges[0].line, f"it is ambiguous whether the first column numbers the rows. {_ADVICE}")
    return _by_content(table, edges, columns)


def _by_content(table: EdgeRows, edges: list[EdgeRow], columns: list[int]) -> EdgeLayout:
    """Of three columns the last is the weight, unless it holds no number and just one of the others does."""
    first, second, last = columns
    if _holds_times(edges, last):
        return EdgeLayout(edges, first, second, None)
    numeric = [column for column in (first, second) if holds_numbers(edges, column)]
    if len(numeric) == 1 and not _has_number(edges, last):
        return EdgeLayout(edges, first if numeric == [second] else second, last, numeric[0])
    if _holds_whole_numbers(edges, last) and sum(not _holds_whole_numbers(edges, column) for column in numeric) == 1:
        raise table.error(edges[0].line, f"it is ambiguous which columns are the two items and the weight. {_ADVICE}")
    return EdgeLayout(edges, first, second, last)


def _two_columns(table: EdgeRows, edges: list[EdgeRow]) -> EdgeLayout:
    for row in edges:
        if count_filled(row) != 2:
            raise table.error(row.line, f"the edges have two items and no weight, but this is {_shown(row)}.")
    first, second = (column for column, cell in enumerate(edges[0].cells) if cell != "")
    return EdgeLayout(edges, first, second, None)


def _three_columns(table: EdgeRows, edges: list[EdgeRow]) -> list[int]:
    """Those of a table with no header. Empty columns do not count, nor does a fourth one of Unix times."""
    usual = Counter(tuple(k for k, cell in enumerate(row.cells) if cell != "") for row in edges[:SAMPLE])
    columns = list(max(usual, key=lambda filled: (len(filled) == EDGE_CELLS, usual[filled])))
    is_timed = len(columns) == EDGE_CELLS + 1 and _holds_times(edges, columns[-1])
    for row in edges:
        if len(columns) < EDGE_CELLS and count_filled(row) < EDGE_CELLS:
            raise table.error(row.line, f"an edge needs two items and a weight, but this is {_shown(row)}.")
        if len(columns) > EDGE_CELLS + is_timed or any(
            cell != "" and k not in columns for k, cell in enumerate(row.cells)
        ):
            raise table.error(
                row.line, f"it is ambiguous which of {_shown(row)} are the two items and the weight. {_ADVICE}"
            )
    return columns[:EDGE_CELLS]


def _holds_times(edges: list[EdgeRow], column: int) -> bool:
    """A round number such as 1000000000 is rather a huge weight."""
    are_times = all(_UNIX_TIME.fullmatch(as_text(cell_of(row, column))) for row in edges)
    return are_times and not all(as_text(cell_of(row, column)).endswith("00000000") for row in edges[:SAMPLE])


def _shown(row: EdgeRow) -> str:
    return ", ".join(repr(as_text(cell)[:30]) for cell in row.cells[:12])


def _has_number(edges: list[EdgeRow], column: int) -> bool:
    return any(is_decimal(cell_of(row, column)) for row in edges)


def _holds_whole_numbers(edges: list[EdgeRow], column: int) -> bool:
    """With no sign, as numbered items have."""
    return all(as_text(cell_of(row, column)).isdecimal() for row in edges)
