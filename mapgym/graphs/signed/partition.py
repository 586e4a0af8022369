"""A partition of a signed graph, with the gains of its single moves.

The *pull* of a cluster on an item is the sum of the weights between them. A move gains the new cluster's pull, and
loses the old one's. A tabled graph keeps every pull up to date. In a large sparse one, a pull is summed when needed.
"""

import numpy as np

from mapgym.compiled import exact_sums, rings
from mapgym.compiled.jit import compiled, inlined, kernel
from mapgym.compiled.records import Floats, FloatTable, Ints
from mapgym.compiled.rings import Rings
from mapgym.graphs.moves import Moves
from mapgym.graphs.walks import item_set
from mapgym.graphs.walks import position as walks
from mapgym.graphs.walks.item_set import ItemSet
from mapgym.graphs.walks.position import NO_GROUP, Position
from mapgym.graphs.weighted.adjacency import Adjacency, degree


class SignedPartition(Position):
    graph: Adjacency
    sizes: Ints  # by cluster
    members: Rings
    clusters: int  # those with members
    order: Ints  # the clusters' numbers: first those with members, and then the free ones
    place: Ints  # where each number stands in `order`
    pulls: FloatTable  # by cluster and item, if the graph is tabled
    # Scratch
    met: ItemSet  # clusters
    sums: Floats  # by cluster; zero between calls
    destination: Ints  # by item; NO_GROUP between calls
    candidates: Ints
    candidate_gains: Floats


def partition_at(graph: Adjacency, start: np.ndarray, tolerance: float) -> SignedPartition:
    """The clusters of `start` must be numbered below the graph's size."""
    size = graph.size
    partition = SignedPartition(
        **walks.common_fields(start, np.arange(size if size > 1 else 0), tolerance, size, bool(graph.has_huge)),
        graph=graph,
        sizes=np.zeros(size, np.int32),
        members=rings.empty_rings(size, size),
        clusters=0,
        order=np.arange(size),
        place=np.arange(size),
        pulls=np.zeros(graph.table.shape),
        met=item_set.empty_set(size),
        sums=np.zeros(size),
        destination=np.full(size, NO_GROUP),
        candidates=np.zeros(size, np.int32),
        candidate_gains=np.zeros(size),
    )
    _fill(partition)
    return partition


@kernel
def _fill(partition: SignedPartition) -> None:
    graph = partition.graph
    for item in range(graph.size):
        cluster = partition.group[item]
        _enter(partition, item, cluster)
        if graph.tabled:
            for k in range(graph.first[item], graph.first[item + 1]):
                partition.pulls[cluster, graph.neighbours[k]] += graph.weights[k]
    for item in range(graph.size):
        for k in range(graph.first[item], graph.first[item + 1]):
            other = graph.neighbours[k]
            if other < item and partition.group[other] == partition.group[item]:
                partition.objective += graph.weights[k]
                if partition.sums_exactly:
                    exact_sums.add(partition.exact_objective, graph.weights[k])
    if partition.sums_exactly:
        walks.round_sums(partition)


@inlined
def _swap_into(partition: SignedPartition, cluster: int, place: int) -> None:
    displaced = partition.order[place]
    partition.order[partition.place[cluster]] = displaced
    partition.place[displaced] = partition.place[cluster]
    partition.order[place] = cluster
    partition.place[cluster] = place


@inlined
def _enter(partition: SignedPartition, item: int, cluster: int) -> None:
    if partition.sizes[cluster] == 0:
        _swap_into(partition, cluster, partition.clusters)
        partition.clusters += 1
    partition.sizes[cluster] += 1
    partition.group[item] = cluster
    rings.insert(partition.members, cluster, item)


@inlined
def _leave(partition: SignedPartition, item: int, cluster: int) -> None:
    rings.remove(partition.members, item)
    partition.sizes[cluster] -= 1
    if partition.sizes[cluster] == 0:
        partition.clusters -= 1
        _swap_into(partition, cluster, partition.clusters)


@inlined
def free_cluster(partition: SignedPartition) -> int:
    """There is one unless every item is alone."""
    return partition.order[partition.clusters]


@inlined
def pull(partition: SignedPartition, cluster: int, item: int) -> float:
    graph = partition.graph
    if graph.tabled:
        return partition.pulls[cluster, item]
    total = 0.0
    for k in range(graph.first[item], graph.first[item + 1]):
        if partition.group[graph.neighbours[k]] == cluster:
            total += graph.weights[k]
    return total


@inlined
def gain_of(partition: SignedPartition, item: int, cluster: int) -> float:
    if partition.sums_exactly:
        return _exact_gain(partition, item, cluster)
    return pull(partition, cluster, item) - pull(partition, partition.group[item], item)


@inlined
def _term(partition: SignedPartition, entry: int, left: int, joined: int) -> float:
    """What one entry of an item's list of neighbours adds to the gain of its move."""
    there = partition.group[partition.graph.neighbours[entry]]
    return partition.graph.weights[entry] * (int(there == joined) - int(there == left))


@compiled
def _exact_gain(partition: SignedPartition, item: int, cluster: int) -> float:
    graph = partition.graph
    exact_sums.clear(partition.exact_gain)
    for k in range(graph.first[item], graph.first[item + 1]):
        exact_sums.add(partition.exact_gain, _term(partition, k, partition.group[item], cluster))
    return exact_sums.total(partition.exact_gain)


@walks.relocate.register(SignedPartition)
@compiled
def relocate(partition: SignedPartition, item: int, cluster: int) -> None:
    graph = partition.graph
    left = partition.group[item]
    if partition.sums_exactly:
        for k in range(graph.first[item], graph.first[item + 1]):
            walks.add_exactly(partition, _term(partition, k, left, cluster))
        walks.round_sums(partition)
    else:
        partition.objective += gain_of(partition, item, cluster)
    _leave(partition, item, left)
    _enter(partition, item, cluster)
    if not graph.tabled:
        return
    pulls = partition.pulls
    if 4 * degree(graph, item) > graph.size:  # whole rows, which the machine adds several numbers at a time
        for other in range(graph.size):
            pulls[left, other] -= graph.table[item, other]
        for other in range(graph.size):
            pulls[cluster, other] += graph.table[item, other]
    else:
        for k in range(graph.first[item], graph.first[item + 1]):
            pulls[left, graph.neighbours[k]] -= graph.weights[k]
            pulls[cluster, graph.neighbours[k]] += graph.weights[k]
    if partition.sizes[left] == 0:  # only rounding is left, which a snapshot would otherwise have to keep
        for other in range(graph.size):
            pulls[left, other] = 0


@walks.add_affected.register(SignedPartition)
@compiled
def add_affected(partition: SignedPartition, item: int, left: int, affected: ItemSet) -> None:
    graph = partition.graph
    if affected.count == graph.size:
        return
    item_set.add(affected, item)
    for k in range(graph.first[item], graph.first[item + 1]):
        item_set.add(affected, graph.neighbours[k])
    # An item that is alone cannot open a new cluster, so its options change when it loses or gains all company.
    if partition.sizes[left] == 1:
        item_set.add(affected, rings.head(partition.members, left))
    if partition.sizes[partition.group[item]] == 2:
        item_set.add(affected, partition.members.following[item])


@walks.list_options.register(SignedPartition)
@inlined
def list_options(partition: SignedPartition, item: int) -> int:
    """The clusters of the item's neighbours, or all clusters if those are fewer; and a new one, unless it is alone."""
    graph = partition.graph
    own = partition.group[item]
    if graph.tabled and partition.clusters <= degree(graph, item) + 1:
        held = partition.pulls[own, item]
        count = partition.clusters - 1
        own_place = partition.place[own]
        for k in range(count):
            cluster = partition.order[k + (k >= own_place)]
            partition.option_groups[k] = cluster
            partition.option_gains[k] = partition.pulls[cluster, item] - held
    else:
        count, held = _list_neighbouring(partition, item)
    if partition.sizes[own] > 1:
        partition.option_groups[count] = free_cluster(partition)
        partition.option_gains[count] = -held
        count += 1
    if partition.sums_exactly:
        _correct_options(partition, item, count)
    return count


@compiled
def _correct_options(partition: SignedPartition, item: int, count: int) -> None:
    """Work out again the gains in which huge weights may have cancelled."""
    graph = partition.graph
    largest = 0.0
    for k in range(graph.first[item], graph.first[item + 1]):
        largest = max(largest, abs(graph.weights[k]))
    if largest >= graph.huge:
        for k in range(count):
            partition.option_gains[k] = _exact_gain(partition, item, partition.option_groups[k])


@compiled
def _list_neighbouring(partition: SignedPartition, item: int) -> tuple[int, float]:
    """Returns the count of options, and the pull of the item's own cluster."""
    graph, met, sums = partition.graph, partition.met, partition.sums
    own = partition.group[item]
    item_set.add(met, own)
    for k in range(graph.first[item], graph.first[item + 1]):
        cluster = partition.group[graph.neighbours[k]]
        item_set.add(met, cluster)
        sums[cluster] += graph.weights[k]
    held = sums[own]
    sums[own] = 0.0
    count = met.count - 1
    for k in range(count):
        cluster = met.items[k + 1]
        partition.option_groups[k] = cluster
        partition.option_gains[k] = sums[cluster] - held
        sums[cluster] = 0.0
    item_set.clear(met)
    return count, held


@walks.update_best_gains.register(SignedPartition)
@compiled
def update_best_gains(partition: SignedPartition, items: ItemSet, gains: Floats) -> None:
    """In a dense graph a move affects nearly all items, and whole rows of pulls are much faster to compare."""
    size = partition.graph.size
    if not partition.graph.tabled or 2 * items.count < size:
        walks.update_one_by_one(partition, items, gains)
        return
    group, pulls = partition.group, partition.pulls
    for item in range(size):
        gains[item] = 0.0  # the pull of a new cluster
    for place in range(partition.clusters):
        cluster = partition.order[place]
        for item in range(size):
            offered = pulls[cluster, item]
            gains[item] = offered if (offered > gains[item]) & (group[item] != cluster) else gains[item]
    for item in range(size):
        if partition.sizes[group[item]] > 1:
            gains[item] -= pulls[group[item], item]
        else:
            gains[item] = walks.best_option(partition, item)[1]


@walks.price.register(SignedPartition)
@inlined
def price(partition: SignedPartition, moves: Moves, row: int) -> tuple[float, int]:
    first, end = moves.first[row], moves.first[row + 1]
    if end == first + 1:
        return gain_of(partition, moves.items[first], moves.groups[first]), 0
    if partition.graph.tabled and end - first < degree(partition.graph, moves.items[first]):
        return _gain_by_pairs(partition, moves, first, end), 0
    return _gain_by_neighbours(partition, moves, first, end), 0


@compiled
def _gain_by_pairs(partition: SignedPartition, moves: Moves, first: int, end: int) -> float:
    """The items' gains if each moved alone, corrected for every two of them."""
    gain = 0.0
    for entry in range(first, end):
        item, joined = moves.items[entry], moves.groups[entry]
        left = partition.group[item]
        gain += gain_of(partition, item, joined)
        for earlier in range(first, entry):
            other, other_joined = moves.items[earlier], moves.groups[earlier]
            other_left = partition.group[other]
            alike = int(joined == other_joined) + int(left == other_left)
            crossed = int(joined == other_left) + int(left == other_joined)
            gain += (alike - crossed) * partition.graph.table[item, other]
    return gain


@compiled
def _gain_by_neighbours(partition: SignedPartition, moves: Moves, first: int, end: int) -> float:
    """The items move one after another, each seeing where the earlier ones went."""
    graph, destination = partition.graph, partition.destination
    gain = 0.0
    if partition.sums_exactly:
        exact_sums.clear(partition.exact_gain)
    for entry in range(first, end):
        item, cluster = moves.items[entry], moves.groups[entry]
        left = partition.group[item]
        for k in range(graph.first[item], graph.first[item + 1]):
            other = graph.neighbours[k]
            there = partition.group[other] if destination[other] == NO_GROUP else destination[other]
            term = graph.weights[k] * (int(there == cluster) - int(there == left))
            gain += term
            if partition.sums_exactly:
                exact_sums.add(partition.exact_gain, term)
        destination[item] = cluster
    for entry in range(first, end):
        destination[moves.items[entry]] = NO_GROUP
    return exact_sums.total(partition.exact_gain) if partition.sums_exactly else gain


@walks.reshapes.register(SignedPartition)
@inlined
def reshapes(partition: SignedPartition, moves: Moves, row: int) -> tuple[bool, bool]:
    first = moves.first[row]
    left = partition.group[moves.items[first]]
    remaining = partition.sizes[left]
    for k in range(first, moves.first[row + 1]):
        remaining += int(moves.groups[k] == left) - int(partition.group[moves.items[k]] == left)
    return remaining == 0, partition.sizes[moves.groups[first]] == 0
