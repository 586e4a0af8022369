"""What a move in a factor graph does to its neighbours' best moves."""

import numpy as np

from mapgym.compiled.jit import compiled, inlined
from mapgym.graphs.factored.incidence import lowest_and_spread, ruled_out
from mapgym.graphs.factored.labels import Labels, list_options
from mapgym.graphs.factored.tables import Tables
from mapgym.graphs.moves import Moves
from mapgym.graphs.walks import item_set
from mapgym.graphs.walks import position as walks
from mapgym.graphs.walks.position import Neighbourhood


def strengths_of(tables: Tables) -> np.ndarray:
    """By variable: the sum of the spreads of the tables that it shares with others."""
    spreads = lowest_and_spread(tables, ruled_out(tables))[1] * (tables.arities > 1)
    return np.bincount(tables.scopes, spreads[tables.owners], len(tables.domains))


@walks.list_neighbours.register(Labels)
@compiled
def list_neighbours(labels: Labels, moves: Moves, row: int, around: Neighbourhood) -> int:
    graph, met, shifts = labels.graph, around.met, around.shifts
    first, end = moves.first[row], moves.first[row + 1]
    for entry in range(first, end):
        item_set.add(labels.reached, moves.items[entry])
    for entry in range(first, end):
        _shift_worths(labels, moves.items[entry], moves.groups[entry], around)
    for entry in range(first, end):
        _select_as_before(labels, moves.items[entry], moves.groups[entry])
    item_set.clear(labels.reached)

    count = 0
    for place in range(met.count):
        variable = met.items[place]
        lowest = graph.label_first[variable]
        if graph.is_movable[variable]:
            before = after = -np.inf
            for k in range(list_options(labels, variable)):
                before = max(before, labels.option_gains[k])
                after = max(after, labels.option_gains[k] + shifts[lowest + labels.option_groups[k]])
            around.items[count] = variable
            around.before[count] = before
            around.after[count] = after - shifts[lowest + labels.group[variable]]
            count += 1
        for label in range(lowest, graph.label_first[variable + 1]):
            shifts[label] = 0.0
    item_set.clear(met)
    return count


@inlined
def _shift_worths(labels: Labels, variable: int, label: int, around: Neighbourhood) -> None:
    """Add what the move changes in the worths of other variables' labels to `shifts`. The selected entries follow."""
    graph, entries, moving = labels.graph, labels.graph.entries, labels.reached
    for k in range(graph.place_first[variable], graph.place_first[variable + 1]):
        factor = graph.owners[graph.places[k]]
        shift = (label - labels.group[variable]) * graph.strides[graph.places[k]]
        for place in range(graph.scope_first[factor], graph.scope_first[factor + 1]):
            other, stride = graph.scopes[place], graph.strides[place]
            if not moving.holds[other]:
                item_set.add(around.met, other)
                entry = labels.selected[factor] - stride * labels.group[other]
                for other_label in range(graph.label_first[other], graph.label_first[other + 1]):
                    around.shifts[other_label] += entries[entry + shift] - entries[entry]
                    entry += stride
        labels.selected[factor] += shift


@inlined
def _select_as_before(labels: Labels, variable: int, label: int) -> None:
    graph = labels.graph
    for k in range(graph.place_first[variable], graph.place_first[variable + 1]):
        place = graph.places[k]
        labels.selected[graph.owners[place]] -= (label - labels.group[variable]) * graph.strides[place]
