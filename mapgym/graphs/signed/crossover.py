"""Making one answer of two, by moves of whole blocks that single moves would not find."""

from typing import Any

import numpy as np

from mapgym.graphs.arrays import canonical
from mapgym.graphs.capabilities import AnnealingRun
from mapgym.graphs.connectivity import component_numbers
from mapgym.graphs.interface import Assignment

BLOCK_HOTS = (0.15, 0.8)  # in the unit of the graph of blocks
SHRINKING = 2.0**42  # of the weights of the graph of blocks, so that no sum passes the limit on a weight
SPLIT_SHARE = 0.3  # of the clusters


def crossed(model: Any, first: Assignment, second: Assignment, anneal: AnnealingRun) -> Assignment:
    """What both answers keep together becomes a block, and the signed graph of the blocks is annealed."""
    a, b = model.pairs.T
    in_first, in_second = first[a] == first[b], second[a] == second[b]
    block = component_numbers(model.size, model.pairs[in_first & in_second])
    start = _better_by_region(model, in_first, in_second)
    return with_blocks_annealed(model, contracted(model, block), block, start, anneal)


def with_blocks_annealed(
    model: Any, blocks: Any, block: np.ndarray, answer: Assignment, anneal: AnnealingRun
) -> Assignment:
    """An answer that is no worse than this one, which splits no block. `blocks` is the graph of the blocks."""
    start = np.zeros(blocks.size, np.int64)
    start[block] = answer
    annealed = anneal(blocks, start, BLOCK_HOTS)
    return model.local_optimum(max(annealed, blocks.local_optimum(start), key=blocks.objective)[block])


def _better_by_region(graph: Any, in_first: np.ndarray, in_second: np.ndarray) -> Assignment:
    """No cluster of either answer spans two regions, so each region can take its better side."""
    region = component_numbers(graph.size, graph.pairs[in_first | in_second])[graph.pairs[:, 0]]
    differing = in_first != in_second
    gains = np.bincount(region[differing], np.where(in_second, graph.weights, -graph.weights)[differing], graph.size)
    return component_numbers(graph.size, graph.pairs[np.where(gains[region] >= 0, in_second, in_first)])


def contracted(graph: Any, block: np.ndarray) -> Any:
    """The graph with an item for each block."""
    size = int(block.max()) + 1
    a, b = block[graph.pairs[:, 0]], block[graph.pairs[:, 1]]
    codes = (np.minimum(a, b) * size + np.maximum(a, b))[a != b]
    weights = graph.weights[a != b] / SHRINKING
    if size * size <= 4 * len(codes):  # which saves sorting them
        sums = np.bincount(codes, weights)
        codes = np.flatnonzero(sums)
        sums = sums[codes]
    else:
        codes, places = np.unique(codes, return_inverse=True)
        sums = np.bincount(places, weights)
    return type(graph)(size, np.column_stack(np.divmod(codes, size)), sums)


def split_up(graph: Any, answer: Assignment, rng: np.random.Generator) -> Assignment:
    """Some clusters are cut in two: two of their members are drawn, and the others join the one they prefer."""
    cluster = canonical(answer)
    order = np.lexsort((rng.random(graph.size), cluster))
    firsts = np.flatnonzero(np.diff(cluster[order], prepend=-1))
    firsts = firsts[(np.diff(firsts, append=graph.size) > 1) & (rng.random(len(firsts)) < SPLIT_SHARE)]
    side = np.zeros(graph.size)
    side[order[firsts]] = 1
    side[order[firsts + 1]] = -1
    inside = cluster[graph.pairs[:, 0]] == cluster[graph.pairs[:, 1]]
    (a, b), weights = graph.pairs[inside].T, graph.weights[inside]
    leaning = np.bincount(a, weights * side[b], graph.size) + np.bincount(b, weights * side[a], graph.size)
    return canonical(2 * cluster + (np.where(side == 0, leaning, side) > 0))
