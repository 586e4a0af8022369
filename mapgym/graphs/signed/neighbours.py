"""What a move on a signed graph does to its neighbours' best moves.

Here every item may go to an empty cluster, so one that is alone has a best gain of at least 0.
"""

from mapgym.compiled.jit import compiled, inlined
from mapgym.compiled.records import Floats
from mapgym.graphs.moves import Moves
from mapgym.graphs.signed.partition import SignedPartition
from mapgym.graphs.walks import item_set
from mapgym.graphs.walks import position as walks
from mapgym.graphs.walks.position import NO_GROUP, Neighbourhood
from mapgym.graphs.weighted.adjacency import degree


@walks.list_neighbours.register(SignedPartition)
@compiled
def list_neighbours(partition: SignedPartition, moves: Moves, row: int, around: Neighbourhood) -> int:
    graph, met = partition.graph, around.met
    first, end = moves.first[row], moves.first[row + 1]
    for entry in range(first, end):
        item_set.add(met, moves.items[entry])
    for entry in range(first, end):
        for k in range(graph.first[moves.items[entry]], graph.first[moves.items[entry] + 1]):
            item_set.add(met, graph.neighbours[k])
    count = met.count - (end - first)
    for k in range(count):
        around.items[k] = met.items[end - first + k]
    item_set.clear(met)

    # A pass over a row of the table takes several cells at a time, so it pays even where most of them are not needed.
    if graph.tabled and partition.clusters * graph.size < 8 * count * degree(graph, moves.items[first]):
        _gains_from_the_table(partition, moves, first, first, around, count, around.before)
        _gains_from_the_table(partition, moves, first, end, around, count, around.after)
    else:
        _gains_from_the_edges(partition, moves, first, first, around, count, around.before)
        _gains_from_the_edges(partition, moves, first, end, around, count, around.after)
    return count


@compiled
def _gains_from_the_edges(
    partition: SignedPartition, moves: Moves, first: int, end: int, around: Neighbourhood, count: int, gains: Floats
) -> None:
    """Those of the listed neighbours, once the entries of `moves` from `first` to `end` have been made."""
    for entry in range(first, end):
        partition.destination[moves.items[entry]] = moves.groups[entry]
    for k in range(count):
        gains[k] = _best_gain(partition, around.items[k])
    for entry in range(first, end):
        partition.destination[moves.items[entry]] = NO_GROUP


@inlined
def _best_gain(partition: SignedPartition, item: int) -> float:
    graph, met, sums = partition.graph, partition.met, partition.sums
    for k in range(graph.first[item], graph.first[item + 1]):
        other = graph.neighbours[k]
        cluster = partition.group[other] if partition.destination[other] == NO_GROUP else partition.destination[other]
        item_set.add(met, cluster)
        sums[cluster] += graph.weights[k]
    held = sums[partition.group[item]]
    sums[partition.group[item]] = 0.0
    rival = 0.0
    for k in range(met.count):
        rival = max(rival, sums[met.items[k]])
        sums[met.items[k]] = 0.0
    item_set.clear(met)
    return rival - held


@compiled
def _gains_from_the_table(
    partition: SignedPartition, moves: Moves, first: int, end: int, around: Neighbourhood, count: int, gains: Floats
) -> None:
    """The same as `_gains_from_the_edges`, one cluster at a time."""
    size, group, clusters = partition.graph.size, partition.group, partition.met
    pulls, rivals, held = around.shifts, partition.sums, partition.candidate_gains
    for place in range(partition.clusters):
        item_set.add(clusters, partition.order[place])
    for entry in range(first, end):
        item_set.add(clusters, moves.groups[entry])
    for k in range(clusters.count):
        cluster = clusters.items[k]
        for item in range(size):
            pulls[item] = partition.pulls[cluster, item]
        for entry in range(first, end):
            moved = moves.items[entry]
            sign = int(moves.groups[entry] == cluster) - int(group[moved] == cluster)
            if sign:
                for item in range(size):
                    pulls[item] += sign * partition.graph.table[moved, item]
        for item in range(size):
            pull, rival, own = pulls[item], rivals[item], held[item]
            held[item] = pull if group[item] == cluster else own
            rivals[item] = pull if (group[item] != cluster) & (pull > rival) else rival
    for k in range(count):
        gains[k] = rivals[around.items[k]] - held[around.items[k]]
    for item in range(size):
        pulls[item] = 0.0
        rivals[item] = 0.0
    item_set.clear(clusters)
