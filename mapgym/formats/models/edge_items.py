"""The items of a table of edges, under the user's own names."""

import re
import unicodedata

import numpy as np

from mapgym.errors import FileFormatError
from mapgym.formats.models.edge_columns import EdgeLayout
from mapgym.formats.models.edge_rows import EdgeRows, cell_of
from mapgym.formats.tables import as_text
from mapgym.graphs.walks.instance import MOST_ITEMS

_WHOLE = re.compile(r"0|[1-9][0-9]{0,17}")
_FLOAT = re.compile(r"(0|[1-9][0-9]{0,14})\.0+|[0-9](\.[0-9]+)?[eE]\+(0[0-9]|1[0-4])")  # or as NumPy and R write it


def numbered_items(table: EdgeRows, layout: EdgeLayout) -> tuple[list[str], np.ndarray]:
    """The names, and each edge's two items. They are in order of first appearance, unless the file counts them."""
    written, pairs = _as_written(table, layout)
    numbers: dict[str, int] = {}
    same = np.array([numbers.setdefault(name, len(numbers)) for name in _one_spelling(table, written)])
    names, pairs = list(numbers), same[pairs]
    if layout.declared_items is None:
        return names, pairs
    return _with_declared(table, layout.declared_items, names, pairs)


def are_numbers(names: list[str]) -> bool:
    return all(map(_WHOLE.fullmatch, names))


def in_order_of_numbers(names: list[str], pairs: np.ndarray) -> tuple[list[str], np.ndarray]:
    """If the names are numbers."""
    if not are_numbers(names):
        return names, pairs
    order = np.argsort(list(map(int, names)))
    return [names[item] for item in order], np.argsort(order)[pairs]


def _as_written(table: EdgeRows, layout: EdgeLayout) -> tuple[list[str], np.ndarray]:
    numbers: dict[str, int] = {}
    ends = []
    columns = sorted([layout.first, layout.second])
    for row in layout.edges:
        for column in columns:
            cell = cell_of(row, column)
            if cell == "":
                raise table.error(row.line, f"an edge needs two items and a weight, but column {column + 1} is empty.")
            ends.append(numbers.setdefault(cell if isinstance(cell, str) else as_text(cell), len(numbers)))
        if len(numbers) > MOST_ITEMS:
            raise table.error(row.line, f"there are more items than the limit of {MOST_ITEMS:,}.")
    return list(numbers), np.array(ends).reshape(-1, 2)


def _one_spelling(table: EdgeRows, names: list[str]) -> list[str]:
    """Programs write one name as 2 and as 2.0, or with other code points for the same letters and spaces."""
    plain = [_plain(name) for name in names]
    first_spelling: dict[str, str] = {}
    for name, key in zip(names, plain, strict=True):
        first_spelling.setdefault(key, name)
    if are_numbers(plain):
        return plain if len(first_spelling) < len(names) or any("+" in name for name in names) else names
    for name, key in zip(names, plain, strict=True):
        if first_spelling[key] != name and _WHOLE.fullmatch(key):
            raise FileFormatError(
                f"{table.path}: this is ambiguous: {first_spelling[key]!r} and {name!r} may be one item or two. Write "
                "them alike, or rename one."
            )
    return [first_spelling[key] for key in plain]


def _plain(name: str) -> str:
    if _FLOAT.fullmatch(name) and float(name).is_integer():
        return str(int(float(name)))
    return name if name.isascii() else unicodedata.normalize("NFC", name).replace("\N{NO-BREAK SPACE}", " ")


def _with_declared(table: EdgeRows, size: int, names: list[str], pairs: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Numbered items run from 1, unless there is a 0. Those that have no edge are items too."""
    if size > MOST_ITEMS:
        raise FileFormatError(f"{table.path} declares {size:,} items, and the limit is {MOST_ITEMS:,}.")
    if are_numbers(plain := [_plain(name) for name in names]):
        numbers = np.array(list(map(int, plain)))
        lowest = min(int(numbers.min()), 1)
        if numbers.max() < lowest + size:
            return [str(lowest + item) for item in range(size)], numbers[pairs] - lowest
    if len(names) != size:
        raise FileFormatError(
            f"{table.path} declares {size:,} items, but its edges name {len(names):,}, and not by numbers up to that. "
            "Correct the count. To list an item that has no edge, give it an edge to itself of weight 0."
        )
    return names, pairs
