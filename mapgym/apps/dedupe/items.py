"""From a table's rows to the items that are clustered."""

from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mapgym.apps.dedupe.columns.codes import with_plus_as_word
from mapgym.apps.dedupe.differences.tokens import signs_and_decimals
from mapgym.apps.dedupe.records import Records
from mapgym.learning.text import each_distinct, plain

SHARED = -1  # in place of a row's number, where it may share its item with equal rows


class Items(NamedTuple):
    of_row: np.ndarray  # each row's item
    first_rows: list[int]  # the row that stands for each item

    def pairs(self, row_pairs: Sequence[tuple[int, int]]) -> np.ndarray:
        return self.of_row[np.array(row_pairs, int).reshape(-1, 2)]


def distinct_items(records: Records, labels: Sequence[str], apart: Container[int]) -> Items:
    """Equal rows are one item. Rows that say nothing, and those in `apart`, stay on their own.

    Items are sorted by their text, so that the order of the rows is no evidence.
    """
    keys = []
    for row, cells in enumerate(row_keys(records.fields.values())):
        alone = row in apart or not any(cells)
        keys.append((cells, labels[row], row if alone else SHARED))
    first_row: dict[tuple[tuple[str, ...], str, int], int] = {}
    for row, key in enumerate(keys):
        first_row.setdefault(key, row)
    item_of_key = {key: item for item, key in enumerate(sorted(first_row))}
    return Items(np.array([item_of_key[key] for key in keys]), [first_row[key] for key in item_of_key])


def row_keys(columns: Iterable[Sequence[str]]) -> list[tuple[str, ...]]:
    """Equal for rows that differ only in case, accents, and punctuation that is no part of a number."""
    return list(zip(*(each_distinct(_normalised, cells) for cells in columns), strict=True))


def _normalised(cell: str) -> str:
    text = plain(with_plus_as_word(cell))
    return text and " ".join([text, *signs_and_decimals(cell)])
