"""A cut, with the gain of each vertex's flip.

An edge adds its weight to the gains of both its ends while they are on one side, and takes it off while they are not.
"""

import numpy as np

from mapgym.compiled import exact_sums
from mapgym.compiled.jit import compiled, inlined, kernel, wide
from mapgym.compiled.records import Floats, Ints
from mapgym.graphs.moves import Moves
from mapgym.graphs.walks import item_set
from mapgym.graphs.walks import position as walks
from mapgym.graphs.walks.item_set import ItemSet
from mapgym.graphs.walks.position import Neighbourhood, Position
from mapgym.graphs.weighted.adjacency import Adjacency


class Cut(Position):
    graph: Adjacency
    gains: Floats  # by vertex
    sizes: Ints  # by side
    flipping: ItemSet  # scratch: the vertices of a block


def sides_at(graph: Adjacency, start: np.ndarray, tolerance: float) -> Cut:
    sides = Cut(
        **walks.common_fields(start, np.arange(graph.size), tolerance, 1, bool(graph.has_huge)),
        graph=graph,
        gains=np.zeros(graph.size),
        sizes=np.bincount(start, minlength=2),
        flipping=item_set.empty_set(graph.size),
    )
    _fill(sides)
    return sides


@kernel
def _fill(sides: Cut) -> None:
    graph = sides.graph
    for vertex in range(graph.size):
        sides.gains[vertex] = _summed_gain(sides, vertex)
        for k in range(graph.first[vertex], graph.first[vertex + 1]):
            if sides.group[vertex] > sides.group[graph.neighbours[k]]:
                sides.objective += graph.weights[k]
                if sides.sums_exactly:
                    exact_sums.add(sides.exact_objective, graph.weights[k])
    if sides.sums_exactly:
        walks.round_sums(sides)


@inlined
def term(sides: Cut, vertex: int, entry: int) -> float:
    """What one entry of a vertex's list of neighbours adds to the gain of its flip."""
    is_cut = sides.group[vertex] ^ sides.group[sides.graph.neighbours[entry]]
    return sides.graph.weights[entry] * (1 - 2 * is_cut)


@compiled
def _summed_gain(sides: Cut, vertex: int) -> float:
    entries = range(sides.graph.first[vertex], sides.graph.first[vertex + 1])
    if sides.sums_exactly:
        exact_sums.clear(sides.exact_gain)
        for k in entries:
            exact_sums.add(sides.exact_gain, term(sides, vertex, k))
        return exact_sums.total(sides.exact_gain)
    gain = 0.0
    for k in entries:
        gain += term(sides, vertex, k)
    return gain


@walks.relocate.register(Cut)
@compiled
def relocate(sides: Cut, vertex: int, side: int) -> None:
    graph = sides.graph
    sides.sizes[side] += 1
    sides.sizes[1 - side] -= 1
    if sides.sums_exactly:
        _flip_exactly(sides, vertex)
        return
    for k in range(graph.first[vertex], graph.first[vertex + 1]):
        sides.gains[graph.neighbours[k]] -= 2 * term(sides, vertex, k)
    sides.objective += sides.gains[vertex]
    sides.gains[vertex] = -sides.gains[vertex]
    sides.group[vertex] = side


@compiled
def _flip_exactly(sides: Cut, vertex: int) -> None:
    graph = sides.graph
    for k in range(graph.first[vertex], graph.first[vertex + 1]):
        walks.add_exactly(sides, term(sides, vertex, k))
    walks.round_sums(sides)
    sides.gains[vertex] = -sides.gains[vertex]
    sides.group[vertex] = 1 - sides.group[vertex]
    for k in range(graph.first[vertex], graph.first[vertex + 1]):
        sides.gains[graph.neighbours[k]] = _summed_gain(sides, wide(graph.neighbours[k]))


@walks.add_affected.register(Cut)
@inlined
def add_affected(sides: Cut, vertex: int, left: int, affected: ItemSet) -> None:
    graph = sides.graph
    item_set.add(affected, vertex)
    for k in range(graph.first[vertex], graph.first[vertex + 1]):
        item_set.add(affected, graph.neighbours[k])


@walks.list_options.register(Cut)
@inlined
def list_options(sides: Cut, vertex: int) -> int:
    sides.option_groups[0] = 1 - sides.group[vertex]
    sides.option_gains[0] = sides.gains[vertex]
    return 1


@walks.price.register(Cut)
@inlined
def price(sides: Cut, moves: Moves, row: int) -> tuple[float, int]:
    first, end = moves.first[row], moves.first[row + 1]
    if end == first + 1:
        return sides.gains[moves.items[first]], 0
    return _block_gain(sides, moves, first, end), 0


@compiled
def _block_gain(sides: Cut, moves: Moves, first: int, end: int) -> float:
    """Only the edges that leave the block change."""
    graph, flipping = sides.graph, sides.flipping
    for entry in range(first, end):
        item_set.add(flipping, moves.items[entry])
    gain = 0.0
    if sides.sums_exactly:
        exact_sums.clear(sides.exact_gain)
    for entry in range(first, end):
        vertex = wide(moves.items[entry])
        for k in range(graph.first[vertex], graph.first[vertex + 1]):
            if not flipping.holds[graph.neighbours[k]]:
                gain += term(sides, vertex, k)
                if sides.sums_exactly:
                    exact_sums.add(sides.exact_gain, term(sides, vertex, k))
    item_set.clear(flipping)
    return exact_sums.total(sides.exact_gain) if sides.sums_exactly else gain


@walks.reshapes.register(Cut)
@inlined
def reshapes(sides: Cut, moves: Moves, row: int) -> tuple[bool, bool]:
    return False, False


@walks.list_neighbours.register(Cut)
@inlined
def list_neighbours(sides: Cut, moves: Moves, row: int, around: Neighbourhood) -> int:
    graph = sides.graph
    first, end = moves.first[row], moves.first[row + 1]
    if end > first + 1:
        return _list_around_block(sides, moves, first, end, around)
    vertex = wide(moves.items[first])
    lowest = graph.first[vertex]
    count = graph.first[vertex + 1] - lowest
    for k in range(count):
        other = graph.neighbours[lowest + k]
        around.items[k] = other
        around.before[k] = sides.gains[other]
        around.after[k] = sides.gains[other] - 2 * term(sides, vertex, lowest + k)
    return count


@compiled
def _list_around_block(sides: Cut, moves: Moves, first: int, end: int, around: Neighbourhood) -> int:
    graph, met = sides.graph, around.met
    for entry in range(first, end):
        item_set.add(sides.flipping, moves.items[entry])
    for entry in range(first, end):
        vertex = wide(moves.items[entry])
        for k in range(graph.first[vertex], graph.first[vertex + 1]):
            if not sides.flipping.holds[graph.neighbours[k]]:
                item_set.add(met, graph.neighbours[k])
                around.shifts[graph.neighbours[k]] -= 2 * term(sides, vertex, k)
    count = met.count
    for k in range(count):
        other = met.items[k]
        around.items[k] = other
        around.before[k] = sides.gains[other]
        around.after[k] = sides.gains[other] + around.shifts[other]
        around.shifts[other] = 0.0
    item_set.clear(met)
    item_set.clear(sides.flipping)
    return count
