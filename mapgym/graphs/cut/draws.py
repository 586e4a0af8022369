"""The moves that are proposed on a cut: flips, and under "split-merge" and "uniform" flips of connected vertices."""

import numpy as np

from mapgym.compiled.jit import compiled, inlined, wide
from mapgym.compiled.rng import Rng, below
from mapgym.graphs.cut.sides import Cut, term
from mapgym.graphs.moves import Moves, put
from mapgym.graphs.walks import item_set
from mapgym.graphs.walks import position as walks
from mapgym.graphs.weighted.adjacency import degree

LONGEST_PATH = 8


@inlined
def _put_flip(sides: Cut, moves: Moves, vertex: int) -> None:
    put(moves, vertex, 1 - sides.group[vertex])


@walks.draw_single.register(Cut)
@inlined
def draw_single(sides: Cut, moves: Moves, rng: Rng) -> None:
    _put_flip(sides, moves, below(rng, sides.graph.size))


@walks.draw_block.register(Cut)
@inlined
def draw_block(sides: Cut, moves: Moves, rng: Rng) -> float:
    """Both ends of an edge. The draw does not depend on the cut, so it is as likely as its reverse."""
    graph = sides.graph
    vertex = below(rng, graph.size)
    if degree(graph, vertex):
        _put_flip(sides, moves, vertex)
        _put_flip(sides, moves, wide(graph.neighbours[graph.first[vertex] + below(rng, degree(graph, vertex))]))
    return 0.0


@walks.grow_block.register(Cut)
@compiled
def grow_block(sides: Cut, moves: Moves, rng: Rng, first: int) -> tuple[float, int]:
    """A path, on which each vertex is the neighbour of the last whose flip then gains most.

    The move is the prefix of two or more vertices with the highest total gain.
    """
    graph, path = sides.graph, sides.flipping
    vertex = wide(first)
    total = sides.gains[vertex]
    best_total = -np.inf
    best_end = moves.entries
    while True:
        _put_flip(sides, moves, vertex)
        item_set.add(path, vertex)
        if path.count > 1 and total > best_total + sides.tolerance:
            best_total = total
            best_end = moves.entries
        top = -np.inf
        for k in range(graph.first[vertex], graph.first[vertex + 1] if path.count < LONGEST_PATH else 0):
            other = graph.neighbours[k]
            gain = -np.inf if path.holds[other] else _gain_after_the_path(sides, other)
            if gain > top:
                vertex = wide(other)
                top = gain
        if top == -np.inf:
            break
        total += top
    item_set.clear(path)
    moves.entries = best_end
    return best_total, 0


@inlined
def _gain_after_the_path(sides: Cut, vertex: int) -> float:
    graph = sides.graph
    gain = sides.gains[vertex]
    for k in range(graph.first[vertex], graph.first[vertex + 1]):
        gain -= 2 * sides.flipping.holds[graph.neighbours[k]] * term(sides, vertex, k)
    return gain
