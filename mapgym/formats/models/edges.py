"""A table of edges as numbers, before it is known what they are meant as."""

from typing import NamedTuple

import numpy as np

from mapgym.formats.models.edge_columns import EdgeLayout, layout_of
from mapgym.formats.models.edge_items import numbered_items
from mapgym.formats.models.edge_rows import EdgeRows, cell_of
from mapgym.formats.models.question import Question
from mapgym.formats.tables import as_text
from mapgym.formats.tables.decimals import Cell, parse_column
from mapgym.graphs.arrays import pair_codes
from mapgym.graphs.walks.instance import LARGEST_WEIGHT
from mapgym.graphs.weighted.instance import MOST_PAIRS

ROUNDING = 1e-6  # by which the two halves of a symmetric matrix may differ, even in single precision
_SIGN_WORDS = {
    **dict.fromkeys(["+", "pos", "positive"], 1.0),
    **dict.fromkeys(["-", "\N{MINUS SIGN}", "neg", "negative"], -1.0),
}


class EdgeList(NamedTuple):
    """A row for each of the table's. A pair may come many times, and an item may be paired with itself."""

    table: EdgeRows
    layout: EdgeLayout
    names: list[str]
    pairs: np.ndarray
    weights: np.ndarray  # all 1, if the table has none

    @property
    def is_unweighted(self) -> bool:
        return self.layout.weight is None and self.layout.sign is None

    @property
    def is_multicut(self) -> bool:
        """By its title."""
        return self.table.rows[0].cells == ["MULTICUT"]

    @property
    def is_loop(self) -> np.ndarray:
        return self.pairs[:, 0] == self.pairs[:, 1]

    def line(self, edge: int) -> int:
        return self.layout.edges[edge].line


def edge_list_of(table: EdgeRows, question: Question) -> EdgeList:
    layout = layout_of(table, question)
    if len(layout.edges) > MOST_PAIRS:
        raise table.error(layout.edges[MOST_PAIRS].line, f"there are more edges than the limit of {MOST_PAIRS:,}.")
    names, pairs = numbered_items(table, layout)
    weights = np.ones(len(pairs))
    if layout.weight is not None:
        weights = _numbers(table, layout, "weight", [cell_of(row, layout.weight) for row in layout.edges])
    if layout.sign is not None:
        weights = _signed(table, layout, layout.sign, weights)
    return EdgeList(table, layout, names, pairs, weights)


def _numbers(table: EdgeRows, layout: EdgeLayout, what: str, cells: list[Cell]) -> np.ndarray:
    if "" in cells:
        raise table.error(layout.edges[cells.index("")].line, f"this edge has no {what}.")
    numbers = np.array(
        parse_column(
            cells,
            lambda index, cause: table.error(layout.edges[index].line, f"the {what} {cause}"),
            expect_commas=table.separator == ";",
        )
    )
    if (unusable := ~(np.abs(numbers) <= LARGEST_WEIGHT)).any():
        index = int(unusable.argmax())
        raise table.error(
            layout.edges[index].line, f"a {what}'s size must be at most {LARGEST_WEIGHT:g}, not {cells[index]!s:.40}."
        )
    return numbers


def _signed(table: EdgeRows, layout: EdgeLayout, column: int, weights: np.ndarray) -> np.ndarray:
    cells = [cell_of(row, column) for row in layout.edges]
    signs = _numbers(table, layout, "sign", [_SIGN_WORDS.get(as_text(cell).lower(), cell) for cell in cells])
    if layout.weight is None:
        return signs
    if (odd := ~np.isin(signs, (-1, 0, 1)) | ((signs == 0) & (weights != 0))).any():
        edge = int(odd.argmax())
        raise table.error(layout.edges[edge].line, f"a sign must be 1 or -1, or + or -, not {cells[edge]!s:.40}.")
    if weights.min() < 0 and (differs := weights * signs < 0).any():
        raise table.error(
            layout.edges[int(differs.argmax())].line,
            "this is ambiguous: the weights have signs of their own, and this one's differs from the column of signs. "
            "Remove that column, or make the weights positive.",
        )
    return np.abs(weights) * signs


def summed(size: int, pairs: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair once, where and as it first appears, with the sum of its weights."""
    _, firsts, inverse = np.unique(pair_codes(size, pairs), return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    return pairs[firsts[order]], np.bincount(inverse, weights, len(firsts))[order]


def is_symmetric(size: int, pairs: np.ndarray, weights: np.ndarray) -> bool:
    """Whether each pair comes once in either direction, with one weight."""
    forward, backward = pairs[:, 0] * size + pairs[:, 1], pairs[:, 1] * size + pairs[:, 0]
    one, other = np.argsort(forward), np.argsort(backward)
    is_mirrored = np.array_equal(forward[one], backward[other]) and np.allclose(
        weights[one], weights[other], ROUNDING, 0
    )
    return bool(len(pairs) and is_mirrored and np.diff(forward[one]).all())
