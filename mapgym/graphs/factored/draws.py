"""The moves that are proposed on a factor graph: plain draws, and relabelings of a connected set of variables."""

import numpy as np

from mapgym.compiled.jit import compiled, inlined
from mapgym.compiled.rng import Rng, below
from mapgym.graphs.factored.labels import Labels, gain_of, move_and_gain, relocate
from mapgym.graphs.moves import Moves, put
from mapgym.graphs.walks import item_set
from mapgym.graphs.walks import position as walks
from mapgym.graphs.walks.position import NO_GROUP

LONGEST_CHAIN = 16
FRUITLESS = 2  # a chain stops growing after this many variables in a row that have not improved it


@inlined
def _other_label(labels: Labels, rng: Rng, variable: int) -> int:
    label = below(rng, labels.graph.domains[variable] - 1)
    return label + (label >= labels.group[variable])


@inlined
def _put_other_label(labels: Labels, moves: Moves, rng: Rng, variable: int) -> None:
    put(moves, variable, _other_label(labels, rng, variable))


@walks.draw_single.register(Labels)
@compiled
def draw_single(labels: Labels, moves: Moves, rng: Rng) -> None:
    _put_other_label(labels, moves, rng, labels.movable[below(rng, len(labels.movable))])


@walks.draw_block.register(Labels)
@compiled
def draw_block(labels: Labels, moves: Moves, rng: Rng) -> float:
    """A variable and one of its neighbours each take another label. The draw does not depend on the labels."""
    graph = labels.graph
    variable = labels.movable[below(rng, len(labels.movable))]
    _put_other_label(labels, moves, rng, variable)
    first, end = graph.neighbour_first[variable], graph.neighbour_first[variable + 1]
    if end > first:
        _put_other_label(labels, moves, rng, graph.neighbours[first + below(rng, end - first)])
    return 0.0


@walks.grow_block.register(Labels)
@compiled
def grow_block(labels: Labels, moves: Moves, rng: Rng, variable: int) -> tuple[float, int]:
    """A chain: `variable` takes a random label, each neighbour draws one, the one that gains most joins, and so on.

    The row keeps the chain's best beginning of two or more variables. The moves are made, and then taken back.
    Labels are drawn and not chosen, because a chain that chose them would do the agent's looking ahead for it.
    """
    objective, forbidden = labels.objective, labels.forbidden
    gain = 0.0
    first = moves.entries
    best_gain = -np.inf
    best_forbids = 0
    best_end = first + 1
    item_set.add(labels.reached, variable)
    label = _other_label(labels, rng, variable)
    while label != NO_GROUP:
        length = moves.entries - first
        labels.earlier_labels[length] = labels.group[variable]
        put(moves, variable, label)
        gain += move_and_gain(labels, variable, label)
        if length and gain > best_gain + labels.tolerance:
            best_gain = gain
            best_forbids = labels.forbidden - forbidden
            best_end = moves.entries
        if length + 1 == LONGEST_CHAIN or moves.entries - best_end >= FRUITLESS:
            break
        variable, label = _next_link(labels, rng, variable, length + 1)

    for k in range(moves.entries - 1, first - 1, -1):
        relocate(labels, moves.items[k], labels.earlier_labels[k - first])
    item_set.clear(labels.reached)
    labels.objective = objective
    moves.entries = best_end
    return best_gain, best_forbids


@inlined
def _next_link(labels: Labels, rng: Rng, last: int, length: int) -> tuple[int, int]:
    """The first `length` variables of `reached` are the chain's, and the others are its neighbours."""
    graph, reached = labels.graph, labels.reached
    for k in range(graph.neighbour_first[last], graph.neighbour_first[last + 1]):
        item_set.add(reached, graph.neighbours[k])
    chosen = length
    chosen_label = NO_GROUP
    top = -np.inf
    for k in range(length, reached.count):
        label = _other_label(labels, rng, reached.items[k])
        gain = gain_of(labels, reached.items[k], label)
        if gain > top:
            chosen = k
            chosen_label = label
            top = gain
    if chosen_label == NO_GROUP:
        return last, NO_GROUP
    reached.items[length], reached.items[chosen] = reached.items[chosen], reached.items[length]
    return reached.items[length], chosen_label
