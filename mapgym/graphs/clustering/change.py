"""Trying a move out. It is staged in two steps, items and then links, and each step can be undone.

All of it takes time in the moved items' neighbours and the links that depend on theirs, never in the instance's size.
"""

import numpy as np

from mapgym.compiled.jit import inlined
from mapgym.compiled.lanes import WIDTH, load, splat, store
from mapgym.compiled.records import Ints, IntTable, Longs, Record
from mapgym.graphs.clustering.constraints import SOURCE, TARGET
from mapgym.graphs.clustering.partition import NOWHERE, Partition, set_home
from mapgym.graphs.moves import Moves

# Columns of `Change.flow`, each followed by the same for side 1.
LEAVING, JOINING = 0, 2
EDGE, FORMER_HOME = range(2)  # columns of `Change.relinked`


class Change(Record):
    partition: Partition
    after: Ints  # by item: its cluster once the move is made
    serial: int  # counts the moves staged
    touched_at: Longs  # by cluster: the serial at which it was last touched
    touched: Ints  # clusters whose factor may change: first those that lose or gain items
    resized_count: int
    touched_count: int
    flow: IntTable  # by resized cluster: items LEAVING and JOINING, per side
    leaver: Ints  # by resized cluster: the last item to leave it
    relinked: IntTable  # rows of (edge, its former home)
    relinked_count: int
    applied: Ints  # entries of the graph's effects: as they are if added, complemented if taken away
    applied_count: int
    links_gained: int
    affinity_left: float  # summed between moved items and those that stay
    affinity_joined: float


def no_change(partition: Partition) -> Change:
    size, graph = partition.graph.size, partition.graph
    return Change(
        partition=partition,
        after=partition.group.copy(),
        serial=0,
        touched_at=np.zeros(size, np.int64),
        touched=np.zeros(size + 1, np.int32),
        resized_count=0,
        touched_count=0,
        flow=np.zeros((size, 4), np.int32),
        leaver=np.zeros(size, np.int32),
        relinked=np.zeros((len(graph.affinity), 2), np.int32),
        relinked_count=0,
        applied=np.zeros(len(graph.dependent) + 1, np.int32),
        applied_count=0,
        links_gained=0,
        affinity_left=0.0,
        affinity_joined=0.0,
    )


@inlined
def _touch(change: Change, cluster: int) -> None:
    change.touched[change.touched_count] = cluster
    change.touched_count += change.touched_at[cluster] != change.serial
    change.touched_at[cluster] = change.serial


@inlined
def stage_items(change: Change, moves: Moves, row: int) -> None:
    partition = change.partition
    change.serial += 1
    change.touched_count = 0
    for k in range(moves.first[row], moves.first[row + 1]):
        item, new = moves.items[k], moves.groups[k]
        old, side = partition.group[item], partition.graph.side[item]
        change.after[item], change.leaver[old] = new, item
        _touch(change, old)
        _touch(change, new)
        change.flow[old, LEAVING + side] += 1
        change.flow[new, JOINING + side] += 1
    change.resized_count = change.touched_count


@inlined
def unstage_items(change: Change, moves: Moves, row: int) -> None:
    for k in range(moves.first[row], moves.first[row + 1]):
        item = moves.items[k]
        change.after[item] = change.partition.group[item]
    for k in range(change.resized_count):
        for column in range(4):
            change.flow[change.touched[k], column] = 0


@inlined
def count_after(change: Change, cluster: int, side: int) -> int:
    flow = change.flow
    return change.partition.counts[cluster, side] - flow[cluster, LEAVING + side] + flow[cluster, JOINING + side]


@inlined
def is_feasible(change: Change) -> bool:
    limit = change.partition.graph.limit
    feasible = True
    for k in range(change.resized_count):
        cluster = change.touched[k]
        feasible &= count_after(change, cluster, SOURCE) <= limit[SOURCE]
        feasible &= count_after(change, cluster, TARGET) <= limit[TARGET]
    return feasible


@inlined
def stage_links(change: Change, moves: Moves, row: int, lasting: bool) -> None:
    """Bring links and extractor values up to date with the staged items.

    A trial updates only the values of links, which are all that factors read. A `lasting` change updates every edge.
    """
    partition = change.partition
    change.relinked_count = change.links_gained = 0
    change.affinity_left = change.affinity_joined = 0.0
    for k in range(moves.first[row], moves.first[row + 1]):
        item = moves.items[k]
        _carry_applicable(partition, item, partition.group[item], change.after[item])
        _relink(change, item)
    _collect_effects(change, lasting)
    for k in range(change.applied_count):
        home = partition.home[_apply_effect(partition, change.applied[k])]
        if home != NOWHERE:
            _touch(change, home)


@inlined
def unstage_links(change: Change, moves: Moves, row: int) -> None:
    partition = change.partition
    for k in range(change.applied_count):
        _apply_effect(partition, ~change.applied[k])
    for k in range(change.relinked_count):
        set_home(partition, change.relinked[k, EDGE], change.relinked[k, FORMER_HOME])
    for k in range(moves.first[row], moves.first[row + 1]):
        item = moves.items[k]
        _carry_applicable(partition, item, change.after[item], partition.group[item])


@inlined
def _carry_applicable(partition: Partition, item: int, old: int, new: int) -> None:
    table, side = partition.applicable, partition.graph.side[item]
    for lane in range(0, table.shape[1], WIDTH):
        applies = load(partition.graph.applies, item, lane)
        store(table, 2 * old + side, lane, load(table, 2 * old + side, lane) - applies)
        store(table, 2 * new + side, lane, load(table, 2 * new + side, lane) + applies)


@inlined
def _relink(change: Change, item: int) -> None:
    partition, graph = change.partition, change.partition.graph
    cluster = change.after[item]
    for entry in range(graph.first[item], graph.first[item + 1]):
        other, edge = graph.neighbour[entry], graph.edge[entry]
        old, new = partition.home[edge], cluster if change.after[other] == cluster else NOWHERE
        if old == new:
            continue
        change.relinked[change.relinked_count, EDGE], change.relinked[change.relinked_count, FORMER_HOME] = edge, old
        change.relinked_count += 1
        change.links_gained += (new != NOWHERE) - (old != NOWHERE)
        set_home(partition, edge, new)
        affinity = graph.affinity[edge] * (change.after[other] == partition.group[other])
        change.affinity_left += affinity * (old != NOWHERE)
        change.affinity_joined += affinity * (new != NOWHERE)


@inlined
def _collect_effects(change: Change, lasting: bool) -> None:
    """List the effects of the links made and broken. Each is written and then counted or not, to spare a branch."""
    partition, graph = change.partition, change.partition.graph
    count = 0
    for k in range(change.relinked_count):
        edge = change.relinked[k, EDGE]
        was_link, is_link = change.relinked[k, FORMER_HOME] != NOWHERE, partition.home[edge] != NOWHERE
        if was_link != is_link:
            complement = -1 if was_link else 0
            for entry in range(graph.first_effect[edge], graph.first_effect[edge + 1]):
                change.applied[count] = entry ^ complement
                count += lasting | (partition.home[graph.dependent[entry]] != NOWHERE)
    change.applied_count = count


@inlined
def _apply_effect(partition: Partition, code: int) -> int:
    """Add an effect, or take a complemented one away. Returns the edge that it acts on."""
    graph = partition.graph
    entry, sign = (code, 1.0) if code >= 0 else (~code, -1.0)
    edge = graph.dependent[entry]
    for lane in range(0, graph.effect.shape[1], WIDTH):
        value = load(partition.values, edge, lane) + splat(sign) * load(graph.effect, entry, lane)
        store(partition.values, edge, lane, value)
    return edge
