"""A table of weighted edges, as a signed graph with the user's own names for its items."""

import re
import unicodedata

import numpy as np

from mapgym.formats.models.edge_columns import EdgeLayout, cell_of, layout_of
from mapgym.formats.models.edge_rows import EdgeRows
from mapgym.formats.tables import as_text
from mapgym.formats.tables.decimals import Cell, parse_column
from mapgym.graphs.signed import SignedGraph
from mapgym.graphs.walks.instance import LARGEST_WEIGHT, MOST_ITEMS
from mapgym.graphs.weighted.instance import MOST_PAIRS
from mapgym.progress import counted, say


def signed_graph_of(table: EdgeRows, name: str) -> SignedGraph:
    layout = layout_of(table)
    if len(layout.edges) > MOST_PAIRS:
        raise table.error(layout.edges[MOST_PAIRS].line, f"there are more edges than the limit of {MOST_PAIRS:,}.")
    names, pairs = _numbered_items(table, layout)
    _mention_lookalikes(table, names)
    weights = _weights(table, layout)
    lines = np.array([row.line for row in layout.edges])

    is_loop = pairs[:, 0] == pairs[:, 1]
    if is_loop.any():
        say(
            f"mapgym: {table.path}: left out {counted(int(is_loop.sum()), 'edge')} from an item to itself, as in "
            f"{table.place(lines[is_loop][0])}. Such a weight is the same for every answer."
        )
    pairs, weights, lines = pairs[~is_loop], weights[~is_loop], lines[~is_loop]
    kept = _one_edge_per_pair(table, names, pairs, weights, lines)
    if len(weights) and weights.min() >= 0:
        say(
            f"mapgym: {table.path} has no negative weight, so nothing keeps connected items apart. If the weights are "
            "similarities, subtract a threshold from them."
        )
    return SignedGraph(len(names), pairs[kept], weights[kept], names=names, name=name)


def _numbered_items(table: EdgeRows, layout: EdgeLayout) -> tuple[list[str], np.ndarray]:
    """The names in order of first appearance, and each edge's two items."""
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


def _mention_lookalikes(table: EdgeRows, names: list[str]) -> None:
    """Programs write one name as 1 and as 1.0, or with other code points for the same letters and spaces."""
    seen: dict[str, str] = {}
    for name in names:
        plain = re.sub(r"^(\d+)\.0$", r"\1", unicodedata.normalize("NFKC", name))
        if seen.setdefault(plain, name) != name:
            say(f"mapgym: {table.path}: {seen[plain][:40]!a} and {name[:40]!a} look alike, but are read as two items.")
            return


def _weights(table: EdgeRows, layout: EdgeLayout) -> np.ndarray:
    cells: list[Cell] = [cell_of(row, layout.weight) for row in layout.edges]
    if "" in cells:
        raise table.error(layout.edges[cells.index("")].line, "this edge has no weight.")
    weights = np.array(
        parse_column(
            cells,
            lambda index, cause: table.error(layout.edges[index].line, f"the weight {cause}"),
            expect_commas=table.separator == ";",
        )
    )
    if (unusable := ~(np.abs(weights) <= LARGEST_WEIGHT)).any():
        index = int(unusable.argmax())
        raise table.error(
            layout.edges[index].line, f"a weight's size must be at most {LARGEST_WEIGHT:g}, not {cells[index]!s:.40}."
        )
    return weights


def _one_edge_per_pair(
    table: EdgeRows, names: list[str], pairs: np.ndarray, weights: np.ndarray, lines: np.ndarray
) -> np.ndarray:
    """The edges that count. A pair may come twice only in a symmetric table, which has all of them both ways."""
    codes = pairs.min(axis=1) * len(names) + pairs.max(axis=1)
    _, firsts, inverse, counts = np.unique(codes, return_index=True, return_inverse=True, return_counts=True)
    if len(firsts) == len(pairs):
        return np.arange(len(pairs))
    earlier = firsts[inverse]
    repeats = np.flatnonzero(earlier != np.arange(len(pairs)))
    differs = weights[repeats] != weights[earlier[repeats]]
    is_reversed = pairs[repeats, 0] != pairs[earlier[repeats], 0]
    if (counts == 2).all() and is_reversed.all() and not differs.any():
        say(f"mapgym: {table.path} has every pair in both directions, with one weight. It counts once.")
        return np.sort(firsts)
    edge = repeats[differs.argmax()]
    a, b = (names[item][:40] for item in pairs[edge])
    raise table.error(
        lines[edge],
        f"the pair of {a!r} and {b!r} has the weight {weights[edge]:g} here, and {weights[earlier[edge]]:g} in "
        f"{table.place(lines[earlier[edge]])}. It is ambiguous whether they add up. Give each pair once, in either "
        "direction.",
    )
