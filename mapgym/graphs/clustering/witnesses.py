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
from mapgym.graphs.clustering.change import LEAVING, Change, count_after
from mapgym.graphs.clustering.graph import CEILING, HAS_EXTREMES, LARGE
from mapgym.graphs.clustering.partition import SUMMARY_ROWS, TOTAL, WITNESS_ROWS, Partition, cluster_size

HIGHS, LOWS, SEEN = 0, 9, 18  # among a cluster's rows: three links for each extreme, and then the count of values


class Witness(NamedTuple):
    """One for each extractor."""

    value: Lanes
    first: Lanes
    second: Lanes


class Tally(NamedTuple):
    total: Lanes
    seen: Lanes
    largest: Lanes
    smallest: Lanes


@inlined
def _read(table: LaneTable, row: int, lane: int) -> Witness:
    return Witness(load(table, row, lane), load(table, row + 1, lane), load(table, row + 2, lane))


@inlined
def _write(table: LaneTable, row: int, lane: int, link: Witness) -> None:
    store(table, row, lane, link.value)
    store(table, row + 1, lane, link.first)
    store(table, row + 2, lane, link.second)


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
    best = _read(table, row, lane)
    rest = _pick(equal(best.second, item), _read(table, row + 6, lane), best)
    return _pick(equal(best.first, item), _read(table, row + 3, lane), rest)


@inlined
def _offer(table: LaneTable, row: int, lane: int, link: Witness) -> None:
    if not anywhere(above(link.value, minimum(load(table, row + 3, lane), load(table, row + 6, lane)))):
        return
    best, one, other = _read(table, row, lane), _read(table, row + 3, lane), _read(table, row + 6, lane)
    wins, firsts, seconds = (
        above(link.value, best.value),
        _without(table, row, lane, link.first),
        _without(table, row, lane, link.second),
    )
    _write(
        table,
        row + 3,
        lane,
        _pick(wins, firsts, _pick(above(link.value, one.value) - _touches(link, best.first), link, one)),
    )
    _write(
        table,
        row + 6,
        lane,
        _pick(wins, seconds, _pick(above(link.value, other.value) - _touches(link, best.second), link, other)),
    )
    _write(table, row, lane, _pick(wins, link, best))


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
    return change.flow[cluster, LEAVING] + change.flow[cluster, LEAVING + 1] <= 1


@inlined
def _leaver(change: Change, cluster: int) -> Lanes:
    return splat(change.leaver[cluster] if change.flow[cluster, LEAVING] + change.flow[cluster, LEAVING + 1] else -2)


@inlined
def updated(change: Change, cluster: int, lane: int) -> Tally:
    partition, leaver = change.partition, _leaver(change, cluster)
    table, row = partition.witnesses, WITNESS_ROWS * cluster
    total, seen = load(partition.summaries, SUMMARY_ROWS * cluster + TOTAL, lane), load(table, row + SEEN, lane)
    largest = _without(table, row + HIGHS, lane, leaver).value
    smallest = splat(0) - _without(table, row + LOWS, lane, leaver).value
    for k in range(change.relinked_count):
        edge = change.relinked[k, 0]
        value = link_value(partition, edge, lane)
        if change.relinked[k, 1] == cluster:
            total, seen = plus_known(total, splat(0) - value), seen - above(value, splat(-np.inf))
        elif partition.home[edge] == cluster:
            total, seen = plus_known(total, value), seen + above(value, splat(-np.inf))
            largest, smallest = maximum(largest, value), minimum(smallest, value)
    return Tally(total, seen, largest, smallest)


@inlined
def keep_up(change: Change, cluster: int, lane: int, seen: Lanes) -> None:
    """After a lasting change, whose links are staged."""
    partition = change.partition
    table, row, links = partition.witnesses, WITNESS_ROWS * cluster, partition.links
    if len(table) == 0 or count_after(change, cluster, 0) + count_after(change, cluster, 1) < LARGE:
        return
    store(table, row + SEEN, lane, seen)
    sound, leaver = can_update(change, cluster), _leaver(change, cluster)
    for own in range(row, row + SEEN, 3):
        sound &= not anywhere(_touches(_read(table, own, lane), leaver))
    if sound:
        for k in range(change.relinked_count):
            if partition.home[change.relinked[k, 0]] == cluster:
                _admit(partition, row, lane, np.int64(change.relinked[k, 0]))  # type: ignore[arg-type]
        return
    for own in range(row, row + SEEN, 3):
        _write(table, own, lane, Witness(splat(-np.inf), splat(-1), splat(-1)))
    edge = np.int64(head(links, cluster))
    while edge < links.nodes:
        _admit(partition, row, lane, edge)  # type: ignore[arg-type]
        edge = np.int64(links.following[edge])
