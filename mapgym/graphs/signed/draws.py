"""The moves that are proposed on a signed graph: plain draws, merges, and exchanges between two clusters."""

import math

import numpy as np

from mapgym.compiled import rings
from mapgym.compiled.jit import compiled, inlined
from mapgym.compiled.rng import Rng, below, uniform
from mapgym.graphs.moves import Moves, put
from mapgym.graphs.signed.partition import SignedPartition, free_cluster, gain_of, pull
from mapgym.graphs.walks import position as walks
from mapgym.graphs.walks.position import NO_GROUP, best_option
from mapgym.graphs.weighted.adjacency import degree, weight_between

# A split or merge of more items is proposed less often in proportion, so that on average it costs no more than this.
LARGE_BLOCK = 64
MERGE_SHARE = 0.3  # of the grown blocks
SPLIT_SHARE = 0.15  # of the others: those that open a new cluster, wherever their first item would rather go
FRUITLESS = 2  # an exchange stops growing after this many items in a row that have not improved it


@walks.draw_single.register(SignedPartition)
@compiled
def draw_single(partition: SignedPartition, moves: Moves, rng: Rng) -> None:
    """Any item, to any other cluster or to a new one. The reverse move has equally many choices."""
    item = below(rng, partition.graph.size)
    own = partition.group[item]
    place = below(rng, partition.clusters - int(partition.sizes[own] == 1))
    put(moves, item, partition.order[place + (place >= partition.place[own])])


@walks.draw_block.register(SignedPartition)
@compiled
def draw_block(partition: SignedPartition, moves: Moves, rng: Rng) -> float:
    """Two items are drawn. If they are apart, their clusters merge. If together, the others take sides by coin."""
    size = partition.graph.size
    item = below(rng, size)
    other = (item + 1 + below(rng, size - 1)) % size
    cluster, other_cluster = partition.group[item], partition.group[other]
    involved = partition.sizes[cluster] + (partition.sizes[other_cluster] if cluster != other_cluster else 0)
    if uniform(rng) * involved >= LARGE_BLOCK:
        return 0.0
    coins = (involved - 2) * math.log(2)
    if cluster != other_cluster:
        _put_merge(partition, moves, cluster, other_cluster)
        return -coins
    member = rings.head(partition.members, cluster)
    while member < size:
        if member == other or (member != item and uniform(rng) < 0.5):
            put(moves, member, free_cluster(partition))
        member = partition.members.following[member]
    return coins


@compiled
def _put_merge(partition: SignedPartition, moves: Moves, smaller: int, larger: int) -> float:
    """The clusters come in either order. Returns the gain."""
    if partition.sizes[smaller] > partition.sizes[larger]:
        smaller, larger = larger, smaller
    gain = 0.0
    member = rings.head(partition.members, smaller)
    while member < partition.graph.size:
        put(moves, member, larger)
        gain += pull(partition, larger, member)
        member = partition.members.following[member]
    return gain


@walks.grow_block.register(SignedPartition)
@compiled
def grow_block(partition: SignedPartition, moves: Moves, rng: Rng, item: int) -> tuple[float, int]:
    """A merge of the item's cluster with the one that it likes next best, or an exchange between them, or a split."""
    own = partition.group[item]
    cluster = best_option(partition, item)[0]
    if cluster == NO_GROUP:
        return 0.0, 0
    smaller = min(partition.sizes[own], partition.sizes[cluster])
    if smaller > 1 and uniform(rng) < MERGE_SHARE * min(LARGE_BLOCK / smaller, 1.0):
        return _put_merge(partition, moves, own, cluster), 0
    if partition.sizes[own] > 2 and uniform(rng) < SPLIT_SHARE:
        cluster = free_cluster(partition)
    return _put_exchange(partition, moves, item, cluster), 0


@inlined
def _put_exchange(partition: SignedPartition, moves: Moves, item: int, cluster: int) -> float:
    """Kernighan and Lin's chain: after `item`, the member of either cluster that gains most crosses over, and so on.

    The row keeps the chain's best beginning of two or more items. Returns its gain.
    """
    own = partition.group[item]
    candidates, gains = partition.candidates, partition.candidate_gains
    count = _list_candidates(partition, item, cluster)
    for k in range(count):
        gains[k] = gain_of(partition, candidates[k], own + cluster - partition.group[candidates[k]])
    total = gain_of(partition, item, cluster)
    put(moves, item, cluster)
    best_total = -np.inf
    best_end = moves.entries
    longest = min(count, LARGE_BLOCK - 1, partition.sizes[own] + partition.sizes[cluster] - 2)
    for _ in range(longest):
        side = partition.group[item]
        chosen = 0
        top = -np.inf
        for k in range(count):
            pulled = 4 * (partition.group[candidates[k]] == side) - 2  # its own side follows, and the other stays
            gains[k] += pulled * weight_between(partition.graph, item, candidates[k])
            top = max(top, gains[k])
        while gains[chosen] != top:
            chosen += 1
        item = candidates[chosen]
        total += top
        put(moves, item, own + cluster - partition.group[item])
        count -= 1
        candidates[chosen], gains[chosen] = candidates[count], gains[count]
        if total > best_total + partition.tolerance:
            best_total = total
            best_end = moves.entries
        elif moves.entries - best_end >= FRUITLESS:
            break
    moves.entries = best_end
    return best_total


@inlined
def _list_candidates(partition: SignedPartition, item: int, cluster: int) -> int:
    """The other members of the two clusters; or, if those are many, the item's neighbours among them."""
    graph = partition.graph
    own = partition.group[item]
    count = 0
    if partition.sizes[own] + partition.sizes[cluster] <= max(degree(graph, item), LARGE_BLOCK):
        for side in (np.int64(own), np.int64(cluster)):
            member = rings.head(partition.members, side)  # type: ignore[arg-type]
            while member < graph.size:
                partition.candidates[count] = member
                count += member != item
                member = partition.members.following[member]
        return count
    for k in range(graph.first[item], graph.first[item + 1]):
        other = graph.neighbours[k]
        partition.candidates[count] = other
        count += partition.group[other] == own or partition.group[other] == cluster
    return count
