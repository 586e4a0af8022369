"""The proposers: they walk the items in an order fixed at the start of the episode, and fill the rows."""

import numpy as np

from mapgym.compiled.jit import compiled, inlined
from mapgym.compiled.records import Ints, Longs, Record
from mapgym.compiled.rings import head
from mapgym.compiled.rng import below
from mapgym.graphs.clustering.constraints import SOURCE, TARGET
from mapgym.graphs.clustering.draws import Sampler, draw, mark_neighbours, new_sampler, put_cluster
from mapgym.graphs.clustering.graph import Graph
from mapgym.graphs.clustering.partition import Partition, cluster_size, free_number, has_seat
from mapgym.graphs.interface import Proposals
from mapgym.graphs.moves import Moves, close, discard, has_room, open_length, put

EXTERNAL, EXHAUSTIVE, UNIFORM, SINGLE, SPLIT_MERGE = range(5)
_MODES = {None: EXTERNAL, "uniform": UNIFORM, "single": SINGLE, "split-merge": SPLIT_MERGE}
# An item has a slot for each neighbour that it may join, and then these. A slot yields one move or none.
DETACH_SLOT, MERGE_SLOT, SPLIT_SLOT, EXTRA_SLOTS = range(4)


class ClusteringSweep(Record):
    mode: int
    sampler: Sampler
    order: Ints
    drawn: int  # row 1's position in `order`. It advances by one per step, whatever the state.
    position: int  # that of the other rows
    slot: int
    visit: int  # counts the items visited
    offered_at: Longs  # by cluster: the visit at which it was last offered as a destination


def new_sweep(proposals: Proposals, size: int) -> ClusteringSweep:
    """Its order and its random state are still to be set."""
    return ClusteringSweep(
        mode=EXHAUSTIVE if proposals.exhaustive else _MODES[proposals.proposer],
        sampler=new_sampler(proposals.proposer or "single", size),
        order=np.arange(size),
        drawn=0,
        position=0,
        slot=0,
        visit=1,
        offered_at=np.zeros(size, np.int64),
    )


def sweep_steps(graph: Graph, proposals: Proposals) -> int:
    if proposals.exhaustive:
        return 1
    if proposals.rows == 2:
        return graph.size
    if proposals.proposer is None:
        return -(-graph.size // (proposals.rows - 1))
    slots = graph.size
    if proposals.proposer != "uniform":
        joins = int(np.diff(graph.first)[graph.side == SOURCE].sum())
        slots = joins + graph.size * (1 if proposals.proposer == "single" else EXTRA_SLOTS)
    return -(-slots // (proposals.rows - 2))


@compiled
def propose(sweep: ClusteringSweep, partition: Partition, moves: Moves) -> None:
    moves.rows, moves.entries = 1, 0
    size = partition.graph.size
    if sweep.mode == EXHAUSTIVE:
        _list_all(sweep, partition, moves)
    elif sweep.mode != EXTERNAL:
        draw(sweep.sampler, partition, moves, sweep.order[sweep.drawn])
        sweep.drawn = (sweep.drawn + 1) % size
        if sweep.mode != UNIFORM:
            _fill_from_slots(sweep, partition, moves)
        while sweep.mode == UNIFORM and has_room(moves):
            draw(sweep.sampler, partition, moves, sweep.order[sweep.position])
            sweep.position = (sweep.position + 1) % size


@inlined
def _list_all(sweep: ClusteringSweep, partition: Partition, moves: Moves) -> None:
    graph = partition.graph
    for position in range(graph.size):
        item = sweep.order[position]
        sweep.visit += 1
        for entry in range(graph.first[item], graph.first[item + 1]):
            _offer_join(sweep, partition, moves, item, graph.neighbour[entry])
        _offer_detach(partition, moves, item)


@inlined
def _fill_from_slots(sweep: ClusteringSweep, partition: Partition, moves: Moves) -> None:
    """Go on from where the last step stopped, until the rows are full or the sweep has come round."""
    graph = partition.graph
    stop_position, stop_slot = sweep.position, sweep.slot
    while has_room(moves):
        item = sweep.order[sweep.position]
        # Every pair of a two-sided instance has a source, so targets need no joins of their own.
        joins = graph.first[item + 1] - graph.first[item] if graph.side[item] == SOURCE else 0
        if sweep.slot < joins:
            _offer_join(sweep, partition, moves, item, graph.neighbour[graph.first[item] + sweep.slot])
        elif sweep.slot == joins + DETACH_SLOT:
            _offer_detach(partition, moves, item)
        elif sweep.mode == SPLIT_MERGE and sweep.slot == joins + MERGE_SLOT:
            _offer_merge(partition, moves, item)
        elif sweep.mode == SPLIT_MERGE:
            _offer_split(sweep.sampler, partition, moves, item)
        sweep.slot += 1
        if sweep.slot == joins + EXTRA_SLOTS:
            sweep.position = sweep.position + 1 if sweep.position + 1 < graph.size else 0
            sweep.slot = 0
            sweep.visit += 1
        if sweep.position == stop_position and sweep.slot == stop_slot:
            break


@inlined
def _offer_join(sweep: ClusteringSweep, partition: Partition, moves: Moves, item: int, neighbour: int) -> None:
    """Into the neighbour's cluster. If that is full, split-merge turns out one member to make room."""
    cluster = partition.group[neighbour]
    if cluster == partition.group[item] or sweep.offered_at[cluster] == sweep.visit:
        return
    sweep.offered_at[cluster] = sweep.visit
    if has_seat(partition, item, cluster):
        put(moves, item, cluster)
        close(moves, 0.0)
    elif sweep.mode == SPLIT_MERGE:
        side, member = partition.graph.side, head(partition.members, cluster)
        while member < partition.members.nodes and (member == neighbour or side[member] != side[item]):
            member = partition.members.following[member]
        if member < partition.members.nodes:
            put(moves, item, cluster)
            put(moves, member, free_number(partition))
            close(moves, 0.0)


@inlined
def _offer_detach(partition: Partition, moves: Moves, item: int) -> None:
    if cluster_size(partition, partition.group[item]) > 1:
        put(moves, item, free_number(partition))
        close(moves, 0.0)


@inlined
def _offer_merge(partition: Partition, moves: Moves, item: int) -> None:
    """With the cluster of the likeliest neighbour outside the item's own, unless a single move does the same."""
    graph, counts, current = partition.graph, partition.counts, partition.group[item]
    entry = graph.first[item]
    while entry < graph.first[item + 1] and partition.group[graph.neighbour[entry]] == current:
        entry += 1
    if entry == graph.first[item + 1]:
        return
    other = partition.group[graph.neighbour[entry]]
    small, large = current, other
    if cluster_size(partition, small) > cluster_size(partition, large):
        small, large = large, small
    fits = (
        counts[current, SOURCE] + counts[other, SOURCE] <= graph.limit[SOURCE]
        and counts[current, TARGET] + counts[other, TARGET] <= graph.limit[TARGET]
    )
    if fits and cluster_size(partition, small) > 1:
        put_cluster(moves, partition, small, large)
        close(moves, 0.0)


@inlined
def _offer_split(sampler: Sampler, partition: Partition, moves: Moves, item: int) -> None:
    """The item leaves with the members that it likes more than it likes a random one of them."""
    members, current = partition.members, partition.group[item]
    size = cluster_size(partition, current)
    if size < 4:  # one side of the split would be a single item
        return
    pivot = head(members, current)
    for _ in range(below(sampler.rng, size)):
        pivot = members.following[pivot]
    mark_neighbours(sampler, partition, item, True)
    member = head(members, current)
    while member < members.nodes:
        if member == item or sampler.affinity[member] > sampler.affinity[pivot]:
            put(moves, member, free_number(partition))
        member = members.following[member]
    mark_neighbours(sampler, partition, item, False)
    if 1 < open_length(moves) < size - 1:
        close(moves, 0.0)
    else:
        discard(moves)
