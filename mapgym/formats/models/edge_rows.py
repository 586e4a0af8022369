"""The rows of a table of edges, from a workbook, delimited text, or a list with white space between its words."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from mapgym.errors import FileFormatError
from mapgym.formats import tables, text
from mapgym.formats.models.numbers import line_at
from mapgym.formats.tables import workbooks
from mapgym.formats.tables.decimals import Cell, is_decimal
from mapgym.formats.text import File
from mapgym.graphs.weighted.instance import MOST_PAIRS

EDGE_CELLS = 3  # two items and a weight
_COMMENT = re.compile(r"[#%]+(\s|$)")
_ATTRIBUTES = re.compile(r"\{('[^{}\r\n]*)?\}(?=[ \t]*(\r|\n|\Z))")  # as networkx's `write_edgelist` writes them
_ATTRIBUTE = re.compile(r"'(\w+)': (?:np\.\w+\()?([^\s,(){}]+)")
_WORD = re.compile(r'"([^"]*)"(?!\S)|(\S+)')


class EdgeRow(NamedTuple):
    line: int
    cells: list[Cell]  # without spaces around them, and without empty ones at the end


class EdgeRows(NamedTuple):
    path: File
    rows: list[EdgeRow]  # those that hold something, and are no comment
    comments: list[EdgeRow]  # those that begin with # or %, some of which may turn out to be edges or a header
    separator: str  # empty for a workbook, and a space for any white space

    def error(self, line: int, cause: str) -> FileFormatError:
        return FileFormatError(f"{self.path}, {self.place(line)}: {cause}")

    def place(self, line: int) -> str:
        return f"line {line}" if self.separator else f"row {line}"


def cell_of(row: EdgeRow, column: int) -> Cell:
    return row.cells[column] if column < len(row.cells) else ""


def count_filled(row: EdgeRow) -> int:
    return len(row.cells) - row.cells.count("")


def holds_numbers(edges: list[EdgeRow], column: int) -> bool:
    return all(is_decimal(cell_of(row, column)) for row in edges)


def from_workbook(data: bytes, path: File, sheet: str | None) -> EdgeRows:
    grid, _ = workbooks.read(data, path, sheet)
    return _table(path, (EdgeRow(line, list(map(_cell, row))) for line, row in enumerate(grid, start=1)), "")


def _cell(value: Any) -> Cell:
    return value if isinstance(value, float) else tables.as_text(value).strip()


def from_text(content: str, path: File, known: Collection[str]) -> EdgeRows:
    """`known` are the names that a header is likely to have."""
    if max(content.count("\n"), content.count("\r")) > MOST_PAIRS + tables.SAMPLE:
        raise FileFormatError(f"{path} has more lines than the limit of {MOST_PAIRS:,} pairs.")
    content = _ATTRIBUTES.sub(lambda attributes: _weight_among(attributes, path), content)
    separator = _separator(content, path, known)
    if separator == " ":
        return _without_hidden_edges(_table(path, _spaced_rows(content), separator))
    return _table(path, _delimited_rows(content, separator, path), separator)


def _weight_among(attributes: re.Match[str], path: File) -> str:
    values = dict(_ATTRIBUTE.findall(attributes[0]))
    weights = [values[name] for name in ("weight", "sign") if name in values]
    if values and len(weights) != 1:
        raise FileFormatError(
            f"{path}, line {line_at(attributes.string, attributes.start())}: it is ambiguous which of the attributes "
            f"{attributes[0]:.80} is the weight. Write the edges with data=['name'] for that one."
        )
    return "".join(weights)


def _separator(content: str, path: File, known: Collection[str]) -> str:
    """That of tables; unless it leaves most rows too short for an edge, and another or white space does not."""
    lines = [line for line in text.lines_of(content[:1_000_000]) if line.strip() and not _COMMENT.match(line)]
    sample = lines[: tables.SAMPLE]
    likeliest = tables.separator_of("\n".join(sample) + "\n", path, known)
    for separator in (likeliest, "\t", ";", "|", ","):
        if 2 * sum(line.strip().count(separator) >= EDGE_CELLS - 1 for line in sample) > len(sample):
            return separator
    widths = Counter(len(line.split()) >= EDGE_CELLS for line in sample)
    has_cells = any(line.count(likeliest) >= EDGE_CELLS - 1 for line in sample) and likeliest != "\t"
    is_spaced = widths[True] > widths[False] or not any(likeliest in line for line in sample)
    return " " if is_spaced and not has_cells else likeliest


def _delimited_rows(content: str, separator: str, path: File) -> Iterator[EdgeRow]:
    line = 1
    for cells in tables.delimited_rows(content, separator, path):
        yield EdgeRow(line, [cell.strip() for cell in cells])
        whole = "".join(cells)
        line += len(text.lines_of(whole)) if "\n" in whole or "\r" in whole else 1


def _spaced_rows(content: str) -> Iterator[EdgeRow]:
    for number, line in enumerate(text.lines_of(content), start=1):
        words: list[Any] = [quoted or bare for quoted, bare in _WORD.findall(line)] if '"' in line else line.split()
        if "#" in words[1:] and words[0] != "#":
            del words[words.index("#") :]
        yield EdgeRow(number, words)


def _table(path: File, rows: Iterable[EdgeRow], separator: str) -> EdgeRows:
    table = EdgeRows(path, [], [], separator)
    for row in rows:
        while row.cells and row.cells[-1] == "":
            row.cells.pop()
        if row.cells:
            (table.comments if _is_comment(row, separator) else table.rows).append(row)
    return table


def _is_comment(row: EdgeRow, separator: str) -> bool:
    """A name may begin with # too. A row that could be an edge, or a header, is a comment only if a space follows."""
    first = row.cells[0]
    if not isinstance(first, str) or not first.startswith(("#", "%")):
        return False
    if first == "#" and separator != " " and len(row.cells) > EDGE_CELLS and not any(map(is_decimal, row.cells)):
        return False  # the heading of a column of row numbers
    return bool(_COMMENT.match(first)) or len(row.cells) < EDGE_CELLS


def _without_hidden_edges(table: EdgeRows) -> EdgeRows:
    """In a plain list, "#a b 1" is as likely an edge that was commented out as one of the item "#a"."""
    marked = [row for row in table.rows if str(row.cells[0]).startswith("#")]
    seconds = itertools.chain.from_iterable(row.cells[1:2] for row in table.rows)
    if not marked or any(str(name).startswith("#") for name in seconds):
        return table
    for row in marked:
        if len(row.cells) == EDGE_CELLS and is_decimal(row.cells[-1]):
            raise table.error(
                row.line,
                f"this is ambiguous: {row.cells[0]!r} may be a name, or begin a comment. Put a space after the # of a "
                "comment, or save the edges as CSV.",
            )
    return table._replace(rows=[row for row in table.rows if not str(row.cells[0]).startswith("#")])


def with_marked_edges(table: EdgeRows, width: int, heading: EdgeRow | None, commented: EdgeRow | None) -> EdgeRows:
    """A comment that has the form of an edge may be one, of an item such as "% fat". Below a header, it is."""
    top = heading or commented
    below = [row for row in table.comments if top is None or row.line > top.line]
    below = [row for row in below if len(row.cells) > 1 and (table.separator != " " or str(row.cells[0]).strip("#%"))]
    if not below:
        return table
    firsts = {tables.as_text(row.cells[0]) for row in table.rows}
    cells = {tables.as_text(cell) for row in table.rows for cell in row.cells[1:]}
    marked = [row for row in below if _has_form_of_edge(row, width) or row.cells[1] in firsts or row.cells[1] in cells]
    cells.update(tables.as_text(cell) for row in marked for cell in row.cells[1:])
    edges = []
    for row in marked:
        name = str(row.cells[0])
        bare = name.lstrip("#% ")
        is_commented_out = bare in cells or bare in firsts or is_decimal(bare)
        if name in cells or (heading and not is_commented_out):
            edges.append(row)
        elif heading or not is_commented_out:
            advice = "Remove the row, or rename the item." if heading else "Remove the row, or give the table a header."
            raise table.error(row.line, f"this is ambiguous: {name!r:.40} may be a name, or begin a comment. {advice}")
    return table._replace(rows=sorted(table.rows + edges, key=lambda row: row.line))


def _has_form_of_edge(row: EdgeRow, width: int) -> bool:
    if width == 2:
        return len(row.cells) == 2
    return len(row.cells) >= EDGE_CELLS and any(map(is_decimal, row.cells[1:]))
