"""Which kinds of edge correspond, as estimated from the current links. No label enters it."""

import math

import numpy as np

from mapgym.compiled.jit import compiled, inlined, kernel
from mapgym.compiled.records import Floats, Floats32, Ints, Record, zero_table
from mapgym.graphs.alignment.graph import NO_EDGE, NOBODY, TwoGraphs, cell_of, edge_between, kind_of
from mapgym.graphs.alignment.matching import Matching

FLOOR = 0.02  # the agreement of two kinds that were never seen together
PRIOR = 1.0  # added to each count of a kind
RECOUNT_SHARE = 0.25  # it is estimated again once this share of the links has changed,
RECOUNT_LEAST = 8  # and at least this many


class KindAgreement(Record):
    """An estimate changes all the evidence at once, so it is made only now and then."""

    counted: Ints  # each entity's partner when it was made
    due: int  # the `Matching.changes` at which the next is made
    # By cell, which stands for a source's kind and a target's kind. See `TwoGraphs`
    strength: Floats32  # the root of how often the two join the same links, over the geometric mean of their counts
    likeness: Floats32  # from -1 to 1: how much more often than by chance two linked entities have these kinds
    # By kind, the sources' first
    survival: Floats  # the share of its edges between linked entities that the other graph has too
    counts: Floats  # scratch


def no_agreement(graph: TwoGraphs) -> KindAgreement:
    kinds = graph.source_kinds + graph.target_kinds
    cells = graph.source_kinds * graph.target_kinds
    return KindAgreement(
        counted=np.full(graph.size, NOBODY, np.int32),
        due=0,
        strength=zero_table((cells,)),
        likeness=zero_table((cells,)),
        survival=np.zeros(kinds),
        counts=np.zeros(kinds),
    )


@inlined
def _kind_in(graph: TwoGraphs, entity: int, cell: int) -> int:
    """The place in `survival` of one of this entity's cells."""
    return cell // graph.target_kinds if entity < graph.sources else graph.source_kinds + cell


@inlined
def recount(agreement: KindAgreement, matching: Matching) -> None:
    for entity in range(matching.graph.size):
        agreement.counted[entity] = matching.partner[entity]
        matching.is_listed[entity] = False
    agreement.due = matching.changes + max(int(RECOUNT_SHARE * matching.links), RECOUNT_LEAST)
    estimate(agreement, matching.graph)


@kernel
def estimate(agreement: KindAgreement, graph: TwoGraphs) -> None:
    """Fill the tables from the links in `counted`."""
    _estimate_strength(agreement, graph)
    _estimate_likeness(agreement, graph)


@compiled
def _estimate_strength(agreement: KindAgreement, graph: TwoGraphs) -> None:
    partner, strength, counts, survival = agreement.counted, agreement.strength, agreement.counts, agreement.survival
    for cell in range(len(strength)):
        strength[cell] = 0
    for kind in range(len(counts)):
        counts[kind] = PRIOR
        survival[kind] = PRIOR / 2
    for entity in range(graph.size):
        if partner[entity] == NOBODY:
            continue
        for edge in range(graph.first[entity], graph.first[entity + 1]):
            if partner[graph.neighbour[edge]] == NOBODY:
                continue
            kind = kind_of(graph, edge)
            counts[kind] += 1
            twin = edge_between(graph, partner[entity], partner[graph.neighbour[edge]])
            if twin != NO_EDGE:
                survival[kind] += 1
                strength[cell_of(graph, edge) + cell_of(graph, twin)] += 0.5  # it is met from both sides
    for kind in range(len(counts)):
        survival[kind] /= counts[kind]
        counts[kind] = 1 / math.sqrt(counts[kind])
    for source_kind in range(graph.source_kinds):
        for target_kind in range(graph.target_kinds):
            cell = source_kind * graph.target_kinds + target_kind
            share = strength[cell] * counts[source_kind] * counts[graph.source_kinds + target_kind]
            strength[cell] = math.sqrt(share + FLOOR)


@compiled
def _estimate_likeness(agreement: KindAgreement, graph: TwoGraphs) -> None:
    partner, likeness, counts = agreement.counted, agreement.likeness, agreement.counts
    for cell in range(len(likeness)):
        likeness[cell] = 0
    for kind in range(len(counts)):
        counts[kind] = 0
    links = 0
    for entity in range(graph.size):
        if partner[entity] == NOBODY:
            continue
        links += entity < graph.sources
        for place in range(graph.profile_length[entity]):
            cell = graph.profile[entity, place]
            counts[_kind_in(graph, entity, cell)] += 1
            if entity < graph.sources:
                for other in range(graph.profile_length[partner[entity]]):
                    likeness[cell + graph.profile[partner[entity], other]] += 1
    for source_kind in range(graph.source_kinds):
        share = counts[source_kind] / max(links, 1)
        for target_kind in range(graph.target_kinds):
            cell = source_kind * graph.target_kinds + target_kind
            by_chance = share * counts[graph.source_kinds + target_kind]
            likeness[cell] = (likeness[cell] - by_chance) / (likeness[cell] + by_chance + 2 * PRIOR)
