"""phi(s') - phi(s) for a staged move, from the factors of the touched clusters."""

from typing import NamedTuple

import numpy as np

import mapgym.graphs.clustering.features as f
from mapgym.compiled.jit import compiled, inlined
from mapgym.compiled.lanes import (
    WIDTH,
    Lanes,
    above,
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
from mapgym.graphs.clustering.change import Change, count_after
from mapgym.graphs.clustering.constraints import SIDES, SOURCE, TARGET
from mapgym.graphs.clustering.graph import HIGH_BORDER, LOW_BORDER, Graph, pairs_within
from mapgym.graphs.clustering.partition import (
    LARGEST,
    MEAN,
    PRESENT,
    SMALLEST,
    SUMMARY_ROWS,
    TOTAL,
    Partition,
    cluster_size,
)
from mapgym.graphs.clustering.witnesses import WitnessTally, can_update, keep_up, link_value, updated

HUGE = 500  # items of a cluster


class Summary(NamedTuple):
    """One vector of extractors over one cluster's pairs. All is 0 where an extractor applies to no pair."""

    total: Lanes
    mean: Lanes
    largest: Lanes
    smallest: Lanes
    present: Lanes


@inlined
def _with(tally: WitnessTally, value: Lanes) -> WitnessTally:
    total, seen, largest, smallest = tally
    seen = seen + above(value, splat(-np.inf))
    return WitnessTally(plus_known(total, value), seen, maximum(largest, value), minimum(smallest, value))


@compiled
def _tally_by_edges(partition: Partition, cluster: int, lane: int, tally: WitnessTally) -> WitnessTally:
    """Following a huge cluster's links would jump about in memory. Reading all the edges in turn is faster."""
    for edge in range(len(partition.home)):
        if partition.home[edge] == cluster:
            tally = _with(tally, link_value(partition, edge, lane))
    return tally


@inlined
def _tally(partition: Partition, cluster: int, lane: int) -> WitnessTally:
    links = partition.links
    tally = WitnessTally(splat(0), splat(0), splat(-np.inf), splat(np.inf))
    if cluster_size(partition, cluster) >= max(HUGE, partition.graph.size // 4):
        return _tally_by_edges(partition, cluster, lane, tally)
    edge = head(links, cluster)
    while edge < links.nodes:
        tally = _with(tally, link_value(partition, edge, lane))
        edge = links.following[edge]
    return tally


@inlined
def _summarise(partition: Partition, cluster: int, lane: int, tally: WitnessTally) -> Summary:
    graph, zero, one = partition.graph, splat(0), splat(1)
    total, seen, largest, smallest = tally
    sources = load(partition.applicable, SIDES * cluster + SOURCE, lane)
    targets = load(partition.applicable, SIDES * cluster + TARGET, lane)
    pairs = sources * (targets if graph.two_sided else (sources - one) * splat(0.5))
    # The pairs that are no candidates read as 0.
    largest = where(pairs - seen, maximum(largest, zero), largest)
    smallest = where(pairs - seen, minimum(smallest, zero), smallest)
    mean = total / maximum(pairs, one)
    return Summary(total, mean, where(pairs, largest, zero), where(pairs, smallest, zero), above(pairs, zero))


@inlined
def _recall(partition: Partition, cluster: int, lane: int) -> Summary:
    table, row = partition.summaries, SUMMARY_ROWS * cluster
    return Summary(
        load(table, row + TOTAL, lane),
        load(table, row + MEAN, lane),
        load(table, row + LARGEST, lane),
        load(table, row + SMALLEST, lane),
        load(table, row + PRESENT, lane),
    )


@inlined
def _remember(partition: Partition, cluster: int, lane: int, summary: Summary) -> None:
    table, row = partition.summaries, SUMMARY_ROWS * cluster
    store(table, row + TOTAL, lane, summary.total)
    store(table, row + MEAN, lane, summary.mean)
    store(table, row + LARGEST, lane, summary.largest)
    store(table, row + SMALLEST, lane, summary.smallest)
    store(table, row + PRESENT, lane, summary.present)


@inlined
def _add(sums: LaneTable, aggregate: int, lane: int, amount: Lanes) -> None:
    store(sums, aggregate, lane, load(sums, aggregate, lane) + amount)


@inlined
def _add_bins(
    graph: Graph, sums: LaneTable, bins: int, lane: int, new: Lanes, old: Lanes, is_there: Lanes, was_there: Lanes
) -> None:
    low, high = load(graph.borders, LOW_BORDER, lane), load(graph.borders, HIGH_BORDER, lane)
    over_low = is_there * above(new, low) - was_there * above(old, low)
    over_high = is_there * above(new, high) - was_there * above(old, high)
    _add(sums, bins + f.LOW, lane, is_there - was_there - over_low)
    _add(sums, bins + f.MIDDLE, lane, over_low - over_high)
    _add(sums, bins + f.HIGH, lane, over_high)


@inlined
def _add_difference(graph: Graph, sums: LaneTable, lane: int, new: Summary, old: Summary) -> None:
    """Every aggregate of `new` less that of `old`. For a Boolean, "exists" is the max and "forall" the min."""
    half = splat(0.5)
    _add(sums, f.SUM, lane, new.total - old.total)
    _add(sums, f.AVERAGE, lane, new.mean - old.mean)
    _add(sums, f.MAX, lane, new.largest - old.largest)
    _add(sums, f.MIN, lane, new.smallest - old.smallest)
    _add(sums, f.MAJORITY, lane, above(new.mean, half) - above(old.mean, half))
    _add(sums, f.MINORITY, lane, new.largest * above(half, new.mean) - old.largest * above(half, old.mean))
    _add(sums, f.BIAS, lane, new.present - old.present)
    _add_bins(graph, sums, f.AVERAGE_BINS, lane, new.mean, old.mean, new.present, old.present)
    _add_bins(graph, sums, f.MAX_BINS, lane, new.largest, old.largest, new.present, old.present)
    _add_bins(graph, sums, f.MIN_BINS, lane, new.smallest, old.smallest, new.present, old.present)


@inlined
def write_factors(change: Change, sums: LaneTable, out: LaneTable, row: int, lasting: bool) -> None:
    """Write the factor columns of `out[row]`, using `sums` as scratch. A `lasting` change updates the cache."""
    partition, graph = change.partition, change.partition.graph
    for lane in range(0, partition.values.shape[1], WIDTH):
        for aggregate in range(f.AGGREGATES):
            store(sums, aggregate, lane, splat(0))
        for k in range(change.touched_count):
            cluster = change.touched[k]
            tally = updated(change, cluster, lane) if can_update(change, cluster) else _tally(partition, cluster, lane)
            summary = _summarise(partition, cluster, lane, tally)
            _add_difference(graph, sums, lane, summary, _recall(partition, cluster, lane))
            if lasting:
                _remember(partition, cluster, lane, summary)
                keep_up(change, cluster, lane, tally.seen)
    # Each run is stored as a whole vector, since a partial store is slow on some processors. The surplus is overwritten
    # by the next run, and the last run's by the columns that follow the extractors'.
    spans = graph.spans
    for k in range(len(spans)):
        store(out, row, spans[k, f.SPAN_COLUMN], load(sums, spans[k, f.SPAN_AGGREGATE], spans[k, f.SPAN_LANE]))
    _write_shapes(change, out, row)


@inlined
def _write_shapes(change: Change, out: LaneTable, row: int) -> None:
    graph, counts = change.partition.graph, change.partition.counts
    clusters = unpaired = pairs = 0
    for k in range(change.resized_count):
        cluster = change.touched[k]
        sources, targets = count_after(change, cluster, SOURCE), count_after(change, cluster, TARGET)
        size, old_size = sources + targets, counts[cluster, SOURCE] + counts[cluster, TARGET]
        new, old = (
            pairs_within(graph, sources, targets),
            pairs_within(graph, counts[cluster, SOURCE], counts[cluster, TARGET]),
        )
        clusters += (size > 0) - (old_size > 0)
        unpaired += size * (new == 0) - old_size * (old == 0)
        pairs += new - old
    column = graph.factors - len(f.SHAPE_NAMES)
    out[row, column + f.CLUSTERS] = clusters
    out[row, column + f.UNPAIRED_ITEMS] = unpaired
    out[row, column + f.PAIRS] = pairs
    out[row, column + f.CANDIDATE_PAIRS] = change.links_gained
