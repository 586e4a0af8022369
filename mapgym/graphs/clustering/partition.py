"""The current clustering, with the cached statistics of each cluster."""

import numpy as np

from mapgym.compiled.jit import inlined
from mapgym.compiled.records import Floats, Ints, IntTable, LaneTable, Longs, Record, zero_table
from mapgym.compiled.rings import Rings, empty_rings, insert, remove
from mapgym.graphs.clustering.constraints import SOURCE, TARGET
from mapgym.graphs.clustering.graph import Graph
from mapgym.graphs.moves import NEVER

NOWHERE = -1
# The rows that each cluster has in `Partition.summaries`.
TOTAL, MEAN, LARGEST, SMALLEST, PRESENT, SUMMARY_ROWS = range(6)
WITNESS_ROWS = 19


class Partition(Record):
    """Clusters are numbered below the number of items, and some numbers are free."""

    graph: Graph
    group: Ints  # by item
    moved_at: Longs  # by item: the value of `moves_made` just after it last moved
    moves_made: int
    members: Rings
    counts: IntTable  # by cluster and side
    clusters: int
    numbers: Ints  # the `clusters` numbers in use, then the free ones
    place: Ints  # each number's position in `numbers`
    home: Ints  # by edge: the cluster that it is a link of, or NOWHERE
    links: Rings
    values: LaneTable  # by edge: the extractors' values given the other links
    applicable: LaneTable  # row 2 * cluster + side: how many members each extractor applies to
    summaries: LaneTable
    witnesses: LaneTable  # see `witnesses.py`; empty where the graph has no use for them
    phi: Floats


def singletons(graph: Graph) -> Partition:
    """Every item alone. `phi` is left at zero."""
    size, (edges, width) = graph.size, graph.values.shape
    items = np.arange(size, dtype=np.int32)
    swapped = np.concatenate([items + size, items])
    counts = np.zeros((size, 2), np.int32)
    counts[items, graph.side] = 1
    applicable = zero_table((2 * size, width))
    applicable[2 * items + graph.side] = graph.applies
    return Partition(
        graph=graph,
        group=items,
        moved_at=np.full(size, NEVER),
        moves_made=0,
        members=Rings(nodes=size, following=swapped, preceding=swapped.copy()),
        counts=counts,
        clusters=size,
        numbers=items.copy(),
        place=items.copy(),
        home=np.full(edges, NOWHERE, np.int32),
        links=empty_rings(edges, size),
        values=graph.values.copy(),
        applicable=applicable,
        summaries=zero_table((SUMMARY_ROWS * size, width)),
        witnesses=zero_table((WITNESS_ROWS * size * graph.witnessed, width)),
        phi=np.zeros(graph.factors),
    )


@inlined
def cluster_size(partition: Partition, cluster: int) -> int:
    return partition.counts[cluster, SOURCE] + partition.counts[cluster, TARGET]


@inlined
def free_number(partition: Partition) -> int:
    """The number for a new cluster. There is one whenever some cluster has two items."""
    return partition.numbers[partition.clusters]


@inlined
def has_seat(partition: Partition, item: int, cluster: int) -> bool:
    """Whether the constraints let `item` join `cluster`."""
    side = partition.graph.side[item]
    return partition.counts[cluster, side] < partition.graph.limit[side]


@inlined
def set_home(partition: Partition, edge: int, cluster: int) -> None:
    if partition.home[edge] != NOWHERE:
        remove(partition.links, edge)
    if cluster != NOWHERE:
        insert(partition.links, cluster, edge)
    partition.home[edge] = cluster


@inlined
def relocate(partition: Partition, item: int, cluster: int) -> None:
    """Move an item among the clusters' members. Links and statistics are the caller's to update."""
    old, side = partition.group[item], partition.graph.side[item]
    remove(partition.members, item)
    partition.counts[old, side] -= 1
    if cluster_size(partition, old) == 0:
        partition.clusters -= 1
        _place_number(partition, old, partition.clusters)
    if cluster_size(partition, cluster) == 0:
        _place_number(partition, cluster, partition.clusters)
        partition.clusters += 1
    insert(partition.members, cluster, item)
    partition.counts[cluster, side] += 1
    partition.group[item] = cluster


@inlined
def _place_number(partition: Partition, number: int, position: int) -> None:
    other, vacated = partition.numbers[position], partition.place[number]
    partition.numbers[position], partition.place[number] = number, position
    partition.numbers[vacated], partition.place[other] = other, vacated
