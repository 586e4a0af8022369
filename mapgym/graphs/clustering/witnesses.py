"""What a large cluster remembers, so that moving one item costs time in that item's links and not in all of them.

Sums can be updated, but a maximum cannot be undone. So each extractor keeps its highest link, and the highest without
either of that link's two items. Whoever leaves, one of the three is the maximum of what stays. Minima are maxima of the
negated values. The links are read afresh only after a witness has left, or several items at once.
"""

from typing import NamedTuple

import numpy as np

from mapgym.compiled.jit import compiled, inlined
from mapgym.compiled.lanes import (
    Lanes,
    above,
    anywhere,
    equal,
    load,
    maximum,
    minimum,
    plus_known,
    splat,
    store,
    where,
)
from mapgym.compiled.records import LaneTable
from mapgym.compiled.rings import head
from mapgym.graphs.clustering.change import EDGE, FORMER_HOME, LEAVING, Change, count_after
from mapgym.graphs.clustering.constraints import SOURCE, TARGET
from mapgym.graphs.clustering.graph import CEILING, HAS_EXTREMES, LARGE
from mapgym.graphs.clustering.partition import SUMMARY_ROWS, TOTAL, WITNESS_ROWS, Partition, cluster_size

VALUE, FIRST_ITEM, SECOND_ITEM, ROWS_PER_WITNESS = range(4)
# An extreme has three witnesses: its best link, and the best without that link's first item, or its second.
BEST, WITHOUT_FIRST, WITHOUT_SECOND, ROWS_PER_EXTREME = (k * ROWS_PER_WITNESS for k in range(4))
HIGHS, LOWS, SEEN = (k * ROWS_PER_EXTREME for k in range(3))  # a cluster's rows: two extremes, and the count of values
NOBODY, NO_LEAVER = -1, -2  # as the items of a missing witness, and as an item that not even those equal


class Witness(NamedTuple):
    """A link's value and its two items, for each extractor."""

    value: Lanes
    first: Lanes
    second: Lanes


class WitnessTally(NamedTuple):
    total: Lanes
    seen: Lanes
    largest: Lanes
    smallest: Lanes


@inlined
def _read(table: LaneTable, row: int, lane: int) -> Witness:
    return Witness(
        load(table, row + VALUE, lane), load(table, row + FIRST_ITEM, lane), load(table, row + SECOND_ITEM, lane)
    )


@inlined
def _write(table: LaneTable, row: int, lane: int, link: Witness) -> None:
    store(table, row + VALUE, lane, link.value)
    store(table, row + FIRST_ITEM, lane, link.first)
    store(table, row + SECOND_ITEM, lane, link.second)


@inlined
def _pick(condition: Lanes, a: Witness, b: Witness) -> Witness:
    return Witness(
        where(condition, a.value, b.value), where(condition, a.first, b.first), where(condition, a.second, b.second)
    )


@inlined
def _touches(link: Witness, item: Lanes) -> Lanes:
    return equal(link.first, item) + equal(link.second, item)


@inlined
def _without(table: LaneTable, row: int, lane: int, item: Lanes) -> Witness:
    best = _read(table, row + BEST, lane)
    rest = _pick(equal(best.second, item), _read(table, row + WITHOUT_SECOND, lane), best)
    return _pick(equal(best.first, item), _read(table, row + WITHOUT_FIRST, lane), rest)


@inlined
def _offer(table: LaneTable, row: int, lane: int, link: Witness) -> None:
    weakest = minimum(load(table, row + WITHOUT_FIRST + VALUE, lane), load(table, row + WITHOUT_SECOND + VALUE, lane))
    if not anywhere(above(link.value, weakest)):
        return
    best = _read(table, row + BEST, lane)
    wins = above(link.value, best.value)
    # Where the link becomes the best, its two witnesses are the best that avoid its items.
    avoiding_first = _without(table, row, lane, link.first)
    avoiding_second = _without(table, row, lane, link.second)
    # Elsewhere it replaces a witness that it beats, unless it touches the item which that one must avoid.
    without_first = _read(table, row + WITHOUT_FIRST, lane)
    without_first = _pick(above(link.value, without_first.value) - _touches(link, best.first), link, without_first)
    without_second = _read(table, row + WITHOUT_SECOND, lane)
    without_second = _pick(above(link.value, without_second.value) - _touches(link, best.second), link, without_second)
    _write(table, row + WITHOUT_FIRST, lane, _pick(wins, avoiding_first, without_first))
    _write(table, row + WITHOUT_SECOND, lane, _pick(wins, avoiding_second, without_second))
    _write(table, row + BEST, lane, _pick(wins, link, best))


@inlined
def link_value(partition: Partition, edge: int, lane: int) -> Lanes:
    return minimum(load(partition.values, edge, lane), load(partition.graph.borders, CEILING, lane))


@compiled
def _admit(partition: Partition, row: int, lane: int, edge: int) -> None:
    graph, table = partition.graph, partition.witnesses
    value = where(load(graph.borders, HAS_EXTREMES, lane), link_value(partition, edge, lane), splat(np.nan))
    first, second = splat(graph.ends[edge, 0]), splat(graph.ends[edge, 1])
    _offer(table, row + HIGHS, lane, Witness(value, first, second))
    _offer(table, row + LOWS, lane, Witness(splat(0) - value, first, second))


@inlined
def can_update(change: Change, cluster: int) -> bool:
    """Whether the cluster has witnesses, and at most one item leaves it."""
    if len(change.partition.witnesses) == 0 or cluster_size(change.partition, cluster) < LARGE:
        return False
    return change.flow[cluster, LEAVING + SOURCE] + change.flow[cluster, LEAVING + TARGET] <= 1


@inlined
def _leaver(change: Change, cluster: int) -> Lanes:
    leaving = change.flow[cluster, LEAVING + SOURCE] + change.flow[cluster, LEAVING + TARGET]
    return splat(change.leaver[cluster] if leaving else NO_LEAVER)


@inlined
def updated(change: Change, cluster: int, lane: int) -> WitnessTally:
    partition, leaver = change.partition, _leaver(change, cluster)
    table, row = partition.witnesses, WITNESS_ROWS * cluster
    total, seen = load(partition.summaries, SUMMARY_ROWS * cluster + TOTAL, lane), load(table, row + SEEN, lane)
    largest = _without(table, row + HIGHS, lane, leaver).value
    smallest = splat(0) - _without(table, row + LOWS, lane, leaver).value
    for k in range(change.relinked_count):
        edge = change.relinked[k, EDGE]
        value = link_value(partition, edge, lane)
        if change.relinked[k, FORMER_HOME] == cluster:
            total, seen = plus_known(total, splat(0) - value), seen - above(value, splat(-np.inf))
        elif partition.home[edge] == cluster:
            total, seen = plus_known(total, value), seen + above(value, splat(-np.inf))
            largest, smallest = maximum(largest, value), minimum(smallest, value)
    return WitnessTally(total, seen, largest, smallest)


@inlined
def keep_up(change: Change, cluster: int, lane: int, seen: Lanes) -> None:
    """After a lasting change, whose links are staged."""
    partition = change.partition
    table, row, links = partition.witnesses, WITNESS_ROWS * cluster, partition.links
    if len(table) == 0 or count_after(change, cluster, SOURCE) + count_after(change, cluster, TARGET) < LARGE:
        return
    store(table, row + SEEN, lane, seen)
    sound, leaver = can_update(change, cluster), _leaver(change, cluster)
    for witness in range(row, row + SEEN, ROWS_PER_WITNESS):
        sound &= not anywhere(_touches(_read(table, witness, lane), leaver))
    if sound:
        for k in range(change.relinked_count):
            if partition.home[change.relinked[k, EDGE]] == cluster:
                _admit(partition, row, lane, np.int64(change.relinked[k, EDGE]))  # type: ignore[arg-type]
        return
    for witness in range(row, row + SEEN, ROWS_PER_WITNESS):
        _write(table, witness, lane, Witness(splat(-np.inf), splat(NOBODY), splat(NOBODY)))
    edge = np.int64(head(links, cluster))
    while edge < links.nodes:
        _admit(partition, row, lane, edge)  # type: ignore[arg-type]
        edge = np.int64(links.following[edge])
