"""The columns of a row that describe the move itself."""

import mapgym.graphs.clustering.features as f
from mapgym.compiled.jit import inlined
from mapgym.compiled.records import LaneTable
from mapgym.graphs.clustering.change import JOINING, LEAVING, Change, count_after
from mapgym.graphs.clustering.constraints import SOURCE, TARGET
from mapgym.graphs.clustering.graph import pairs_between
from mapgym.graphs.clustering.partition import cluster_size
from mapgym.graphs.moves import MEMORY, Moves


@inlined
def write_description(change: Change, moves: Moves, row: int, out: LaneTable) -> None:
    partition, graph, flow = change.partition, change.partition.graph, change.flow
    column, first, last = graph.factors, moves.first[row], moves.first[row + 1]
    for kind in range(f.KEEP, f.OTHER + 1):
        out[row, column + kind] = 0
    out[row, column + _kind(change, last - first)] = 1

    recency = 0
    for k in range(first, last):
        recency += max(MEMORY - (partition.moves_made - partition.moved_at[moves.items[k]]), 0)
    out[row, column + f.RECENCY] = recency / (MEMORY * (last - first))

    left = joined = 0
    for k in range(change.resized_count):
        cluster = change.touched[k]
        sources = partition.counts[cluster, SOURCE] - flow[cluster, LEAVING + SOURCE]
        targets = partition.counts[cluster, TARGET] - flow[cluster, LEAVING + TARGET]
        left += pairs_between(graph, sources, targets, flow[cluster, LEAVING + SOURCE], flow[cluster, LEAVING + TARGET])
        joined += pairs_between(
            graph, sources, targets, flow[cluster, JOINING + SOURCE], flow[cluster, JOINING + TARGET]
        )
    out[row, column + f.AFFINITY_LEFT] = change.affinity_left / max(left, 1)
    out[row, column + f.AFFINITY_JOINED] = change.affinity_joined / max(joined, 1)
    out[row, column + f.LOG_RATIO] = moves.log_ratio[row]


@inlined
def _kind(change: Change, items: int) -> int:
    """A move that takes items from one cluster to another has a kind of its own. Any other is OTHER."""
    old, new = change.touched[0], change.touched[1]
    one_way = change.resized_count == 2 and change.flow[old, JOINING + SOURCE] + change.flow[old, JOINING + TARGET] == 0
    closes = count_after(change, old, SOURCE) + count_after(change, old, TARGET) == 0
    opens = cluster_size(change.partition, new) == 0
    if not one_way or (opens and closes):
        return f.OTHER
    if items == 1:
        return f.ATTACH if closes else f.DETACH if opens else f.TRANSFER
    return f.MERGE if closes else f.SPLIT if opens else f.OTHER
