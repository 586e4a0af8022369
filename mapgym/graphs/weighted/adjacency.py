"""A weighted graph as the kernels read it."""

import numpy as np

from mapgym.compiled.jit import inlined
from mapgym.compiled.records import Fixed, Floats, FloatTable, Ints, Longs, Record
from mapgym.graphs.interface import Immutable
from mapgym.graphs.walks import huge_weights

# A graph is tabled if a table with a cell for every two items is small, or little larger than its own lists.
SMALL_TABLE = 2**20
CELLS_PER_PAIR = 32


class Adjacency(Record, Immutable):
    """The neighbours of `item` are those from `first[item]` to `first[item + 1]`, in rising order."""

    size: Fixed
    first: Longs
    neighbours: Ints
    weights: Floats
    huge: float  # the size from which a weight counts as huge
    has_huge: Fixed
    tabled: Fixed  # never, if it has huge weights
    table: FloatTable  # the weight of every two items, if `tabled`


def typical_weight(weights: np.ndarray) -> float:
    """That of the attracting weights or of the repelling ones, whichever is less, since the other may be huge."""
    sides = [weights[weights > 0], -weights[weights < 0]]
    return min((huge_weights.typical_size(side) for side in sides if len(side)), default=1.0)


def adjacency_of(size: int, pairs: np.ndarray, weights: np.ndarray, *, may_table: bool) -> Adjacency:
    pairs, weights = pairs[weights != 0], weights[weights != 0]
    items = np.concatenate([pairs[:, 0], pairs[:, 1]])
    neighbours = np.concatenate([pairs[:, 1], pairs[:, 0]])
    both_ways = np.concatenate([weights, weights])
    order = np.argsort(items * size + neighbours)
    huge = huge_weights.HUGE * typical_weight(weights)
    has_huge = bool((np.abs(weights) >= huge).any())
    tabled = may_table and size * size <= max(SMALL_TABLE, CELLS_PER_PAIR * len(pairs)) and not has_huge
    table = np.zeros((size, size) if tabled else (0, 0))
    if tabled:
        table[items, neighbours] = both_ways
    return Adjacency(
        size=size,
        first=np.append(0, np.cumsum(np.bincount(items, minlength=size))),
        neighbours=neighbours[order],
        weights=both_ways[order],
        huge=huge,
        has_huge=has_huge,
        tabled=tabled,
        table=table,
    )


@inlined
def degree(graph: Adjacency, item: int) -> int:
    return graph.first[item + 1] - graph.first[item]


@inlined
def weight_between(graph: Adjacency, item: int, other: int) -> float:
    if graph.tabled:
        return graph.table[item, other]
    low, high = graph.first[item], graph.first[item + 1]
    while low < high:
        middle = (low + high) // 2
        if graph.neighbours[middle] == other:
            return graph.weights[middle]
        if graph.neighbours[middle] < other:
            low = middle + 1
        else:
            high = middle
    return 0.0
