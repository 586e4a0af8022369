"""The labels of a factor graph's variables, with the gains of their single moves.

A label's *worth* is the sum of its variable's factors if the variable took it and the others stayed. A move gains the
new label's worth, and loses the old one's. Moving a variable changes only the worths of its neighbours' labels.
"""

import numpy as np

from mapgym.compiled import exact_sums
from mapgym.compiled.jit import compiled, inlined, kernel
from mapgym.compiled.records import Floats, Ints, Longs
from mapgym.graphs.factored.incidence import Incidence
from mapgym.graphs.moves import Moves
from mapgym.graphs.walks import item_set
from mapgym.graphs.walks import position as walks
from mapgym.graphs.walks.item_set import ItemSet
from mapgym.graphs.walks.position import Position


class Labels(Position):
    graph: Incidence
    selected: Longs  # by factor: the entry that the labels select
    worths: Floats  # by variable and label. They are not kept up to date if it `sums_exactly`.
    # Scratch, for a block that is being grown
    reached: ItemSet
    earlier_labels: Ints


def labels_at(graph: Incidence, start: np.ndarray, selected: np.ndarray, tolerance: float) -> Labels:
    movable = np.flatnonzero(graph.is_movable)
    labels = Labels(
        **walks.common_fields(start, movable, tolerance, int(graph.domains.max()), bool(graph.has_huge)),
        graph=graph,
        selected=selected,
        worths=np.zeros(graph.label_first[-1]),
        reached=item_set.empty_set(len(start)),
        earlier_labels=np.zeros(len(start), np.int32),
    )
    _fill(labels)
    return labels


@kernel
def _fill(labels: Labels) -> None:
    graph = labels.graph
    for factor in range(len(labels.selected)):
        entry = labels.selected[factor]
        labels.objective += graph.entries[entry]
        if labels.sums_exactly:
            exact_sums.add(labels.exact_objective, graph.entries[entry])
        if graph.has_zeros:
            labels.forbidden += graph.is_zero[entry]
        for place in range(graph.scope_first[factor], graph.scope_first[factor + 1]):
            variable, stride = graph.scopes[place], graph.strides[place]
            lowest = entry - stride * labels.group[variable]
            for label in range(graph.domains[variable]):
                labels.worths[graph.label_first[variable] + label] += graph.entries[lowest + stride * label]
    if labels.sums_exactly:
        walks.round_sums(labels)


@inlined
def gain_of(labels: Labels, variable: int, label: int) -> float:
    if labels.sums_exactly:
        return _exact_gain(labels, variable, label)
    first = labels.graph.label_first[variable]
    return labels.worths[first + label] - labels.worths[first + labels.group[variable]]


@compiled
def _exact_gain(labels: Labels, variable: int, label: int) -> float:
    graph = labels.graph
    exact_sums.clear(labels.exact_gain)
    for k in range(graph.place_first[variable], graph.place_first[variable + 1]):
        before = labels.selected[graph.owners[graph.places[k]]]
        after = before + (label - labels.group[variable]) * graph.strides[graph.places[k]]
        exact_sums.add(labels.exact_gain, graph.entries[after])
        exact_sums.add(labels.exact_gain, -graph.entries[before])
    return exact_sums.total(labels.exact_gain)


@walks.relocate.register(Labels)
@inlined
def relocate(labels: Labels, variable: int, label: int) -> None:
    move_and_gain(labels, variable, label)


@compiled
def move_and_gain(labels: Labels, variable: int, label: int) -> float:
    """`relocate`, which also returns what the move has gained."""
    if labels.sums_exactly:
        return _move_exactly(labels, variable, label)
    graph, entries, worths = labels.graph, labels.graph.entries, labels.worths
    gain = gain_of(labels, variable, label)
    labels.objective += gain
    change = label - labels.group[variable]
    labels.group[variable] = label
    for k in range(graph.place_first[variable], graph.place_first[variable + 1]):
        own_place = graph.places[k]
        factor = graph.owners[own_place]
        shift = change * graph.strides[own_place]
        before = _select_another(labels, factor, shift)
        for place in range(graph.scope_first[factor], graph.scope_first[factor + 1]):
            if place != own_place:
                other, stride = graph.scopes[place], graph.strides[place]
                entry = before - stride * labels.group[other]
                for other_label in range(graph.label_first[other], graph.label_first[other + 1]):
                    worths[other_label] += entries[entry + shift] - entries[entry]
                    entry += stride
    return gain


@compiled
def _move_exactly(labels: Labels, variable: int, label: int) -> float:
    graph = labels.graph
    gain = _exact_gain(labels, variable, label)
    change = label - labels.group[variable]
    labels.group[variable] = label
    for k in range(graph.place_first[variable], graph.place_first[variable + 1]):
        shift = change * graph.strides[graph.places[k]]
        before = _select_another(labels, graph.owners[graph.places[k]], shift)
        walks.add_exactly(labels, graph.entries[before + shift])
        walks.add_exactly(labels, -graph.entries[before])
    walks.round_sums(labels)
    return gain


@inlined
def _select_another(labels: Labels, factor: int, shift: int) -> int:
    """Shift the factor's selected entry, and return the one that it had."""
    before = labels.selected[factor]
    labels.selected[factor] = before + shift
    if labels.graph.has_zeros:
        labels.forbidden += labels.graph.is_zero[before + shift] - labels.graph.is_zero[before]
    return before


@walks.add_affected.register(Labels)
@inlined
def add_affected(labels: Labels, variable: int, left: int, affected: ItemSet) -> None:
    graph = labels.graph
    item_set.add(affected, variable)
    for k in range(graph.neighbour_first[variable], graph.neighbour_first[variable + 1]):
        item_set.add(affected, graph.neighbours[k])


@walks.list_options.register(Labels)
@inlined
def list_options(labels: Labels, variable: int) -> int:
    graph = labels.graph
    if not graph.is_movable[variable]:
        return 0
    own = labels.group[variable]
    first = graph.label_first[variable]
    held = labels.worths[first + own]
    count = graph.domains[variable] - 1
    for k in range(count):
        label = k + (k >= own)
        labels.option_groups[k] = label
        labels.option_gains[k] = labels.worths[first + label] - held
    if labels.sums_exactly:
        for k in range(count):
            labels.option_gains[k] = _exact_gain(labels, variable, labels.option_groups[k])
    return count


@walks.price.register(Labels)
@inlined
def price(labels: Labels, moves: Moves, row: int) -> tuple[float, int]:
    first, end = moves.first[row], moves.first[row + 1]
    if end == first + 1 and not labels.graph.has_zeros:
        return gain_of(labels, moves.items[first], moves.groups[first]), 0
    return _price_from_tables(labels, moves, first, end)


@compiled
def _price_from_tables(labels: Labels, moves: Moves, first: int, end: int) -> tuple[float, int]:
    """The factors' selected entries follow the move, variable by variable, and are then put back."""
    graph = labels.graph
    gain = 0.0
    forbids = 0
    if labels.sums_exactly:
        exact_sums.clear(labels.exact_gain)
    for sign in (1, -1):
        for entry in range(first, end):
            variable = moves.items[entry]
            change = sign * (moves.groups[entry] - labels.group[variable])
            for k in range(graph.place_first[variable], graph.place_first[variable + 1]):
                factor = graph.owners[graph.places[k]]
                before = labels.selected[factor]
                after = before + change * graph.strides[graph.places[k]]
                labels.selected[factor] = after
                if sign == 1:
                    gain += graph.entries[after] - graph.entries[before]
                    if labels.sums_exactly:
                        exact_sums.add(labels.exact_gain, graph.entries[after])
                        exact_sums.add(labels.exact_gain, -graph.entries[before])
                    if graph.has_zeros:
                        forbids += graph.is_zero[after] - graph.is_zero[before]
    return exact_sums.total(labels.exact_gain) if labels.sums_exactly else gain, forbids


@walks.reshapes.register(Labels)
@inlined
def reshapes(labels: Labels, moves: Moves, row: int) -> tuple[bool, bool]:
    return False, False
