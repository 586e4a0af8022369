"""The columns of one link."""

import numpy as np

import mapgym.graphs.alignment.columns as c
from mapgym.compiled.jit import compiled, inlined
from mapgym.compiled.records import Record
from mapgym.graphs.alignment.agreement import KindAgreement, no_agreement
from mapgym.graphs.alignment.graph import (
    NARROWNESS,
    NO_EDGE,
    NOBODY,
    WEIGHT,
    TwoGraphs,
    cell_of,
    closeness,
    degree,
    edge_between,
    kind_of,
)
from mapgym.graphs.alignment.matching import Matching, no_links
from mapgym.graphs.alignment.rivals import rivalry_of
from mapgym.graphs.alignment.shortlists import Shortlists, no_shortlists

CLEAR_LEAD = 0.0005  # a smaller one may be rounding
PENDING_DEGREE = 20  # entities with more neighbours are not searched for pending evidence


class LinkEvidence(Record):
    """All that a link's columns are worked out from."""

    matching: Matching
    agreement: KindAgreement
    lists: Shortlists


def no_evidence(graph: TwoGraphs) -> LinkEvidence:
    return LinkEvidence(matching=no_links(graph), agreement=no_agreement(graph), lists=no_shortlists(graph.size))


@compiled
def describe_link(known: LinkEvidence, source: int, target: int, out: np.ndarray, row: int) -> None:
    """Write the link's columns to `out[row]`. The shortlists of both ends must be up to date."""
    matching, agreement, lists = known.matching, known.agreement, known.lists
    graph = matching.graph
    # The end with fewer edges is walked.
    one, other = (source, target) if degree(graph, source) <= degree(graph, target) else (target, source)
    shared = 0
    evidence = all_evidence = strengths = narrow = best_narrow = 0.0
    trusted = best_trust = trusted_misses = met_one = met_other = 0.0
    for edge in range(graph.first[one], graph.first[one + 1]):
        neighbour = graph.neighbour[edge]
        partner = matching.partner[neighbour]
        if partner == NOBODY:
            continue
        twin = edge_between(graph, other, partner)
        if twin == NO_EDGE:
            trusted_misses += agreement.survival[kind_of(graph, edge)] * _trust(matching, neighbour, False)
            continue
        strength = float(agreement.strength[cell_of(graph, edge) + cell_of(graph, twin)])
        weight, twin_weight = float(graph.edge[edge, WEIGHT]), float(graph.edge[twin, WEIGHT])
        weighted = abs(weight * twin_weight) * strength
        narrowed = strength * graph.edge[edge, NARROWNESS] * graph.edge[twin, NARROWNESS]
        shared += 1
        evidence += weighted * (min(weight, twin_weight) > 0)
        all_evidence += weighted
        strengths += strength * strength
        narrow += narrowed
        best_narrow = max(best_narrow, narrowed)
        trust = _trust(matching, neighbour, matching.partner[one] == other)
        trusted += weighted * trust
        best_trust = max(best_trust, trust)
        met_one += agreement.survival[kind_of(graph, edge)]
        met_other += agreement.survival[kind_of(graph, twin)]
    evidence *= closeness(graph.root_degree[one], graph.root_degree[other])

    out[row, c.LINKS] = 1
    out[row, c.EVIDENCE] = _damped(evidence)
    out[row, c.SOFT_EVIDENCE] = evidence / (evidence + 0.5)
    out[row, c.ALL_EVIDENCE] = _damped(all_evidence)
    out[row, c.SHARED] = _damped(shared / 2)
    out[row, c.SEVERAL_SHARED] = shared > 1
    out[row, c.STRENGTH] = strengths / max(shared, 1)
    out[row, c.NARROW_EVIDENCE] = _damped(narrow)
    out[row, c.BEST_NARROW_EVIDENCE] = best_narrow
    out[row, c.TRUSTED_EVIDENCE] = _damped(trusted)
    out[row, c.PENDING_EVIDENCE] = _damped(_pending(known, one, other))
    out[row, c.BEST_TRUST] = best_trust
    out[row, c.TRUSTED_MISSES] = _damped(trusted_misses)
    linked_one, linked_other = matching.linked_neighbours[one], matching.linked_neighbours[other]
    _write_ends(out, row, c.AGREEING, shared / (max(linked_one, shared) + 1), shared / (max(linked_other, shared) + 1))
    missed_one, missed_other = max(lists.expected[one] - met_one, 0.0), max(lists.expected[other] - met_other, 0.0)
    _write_ends(out, row, c.MET, met_one / (met_one + missed_one + 0.5), met_other / (met_other + missed_other + 0.5))
    _write_ends(out, row, c.MISSED, _damped(missed_one / 2), _damped(missed_other / 2))
    _write_rivals(known, one, other, evidence, shared, out, row)
    _write_profiles(known, one, other, out, row)
    _write_ends(out, row, c.DEGREE, graph.log_degree[one] / 3, graph.log_degree[other] / 3)
    out[row, c.DEGREE_RATIO] = (degree(graph, one) + 1) / (degree(graph, other) + 1)
    out[row, c.OPEN_NEIGHBOURS] = _damped(min(degree(graph, one) - linked_one, degree(graph, other) - linked_other) / 4)


@inlined
def _damped(value: float) -> float:
    """It rises from 0 towards 3, so that no hub outweighs all other rows."""
    return 3 * value / (value + 3)


@inlined
def _write_ends(out: np.ndarray, row: int, column: int, first: float, second: float) -> None:
    """A value for each end of the link, the lower first."""
    out[row, column] = min(first, second)
    out[row, column + 1] = max(first, second)


@inlined
def _trust(matching: Matching, entity: int, leans_on_link: bool) -> float:
    """How well an entity's link is supported, without the link that is being described."""
    if matching.graph.given[entity] != NOBODY:
        return 1.0
    support = max(matching.support[entity] - leans_on_link, 0)
    return support / (support + 1 + 0.25 * (matching.linked_neighbours[entity] - leans_on_link - support))


@inlined
def _write_rivals(
    known: LinkEvidence, one: int, other: int, evidence: float, shared: int, out: np.ndarray, row: int
) -> None:
    first = rivalry_of(known.lists, known.matching, one, other, evidence, shared)
    second = rivalry_of(known.lists, known.matching, other, one, evidence, shared)
    _write_ends(out, row, c.LEAD, first.lead, second.lead)
    _write_ends(out, row, c.FREE_LEAD, first.free_lead, second.free_lead)
    _write_ends(out, row, c.MASS, first.mass, second.mass)
    _write_ends(out, row, c.OPEN_MASS, first.open_mass, second.open_mass)
    _write_ends(out, row, c.OPEN_LEAD, first.open_lead, second.open_lead)
    _write_ends(out, row, c.OPEN_RIVALS, first.open_rivals, second.open_rivals)
    out[row, c.MUTUAL_BEST] = min(first.lead, second.lead) > CLEAR_LEAD


@inlined
def _pending(known: LinkEvidence, one: int, other: int) -> float:
    """What the link would gain if free neighbours of its two ends were linked, as their other neighbours suggest."""
    matching, graph, partner = known.matching, known.matching.graph, known.matching.partner
    total = 0.0
    if degree(graph, other) > PENDING_DEGREE or matching.linked_neighbours[other] == degree(graph, other):
        return total
    for edge in range(graph.first[one], graph.first[one + 1]):
        near = graph.neighbour[edge]
        if partner[near] != NOBODY or degree(graph, near) > PENDING_DEGREE:
            continue
        for onward in range(graph.first[near], graph.first[near + 1]):
            far = graph.neighbour[onward]
            if partner[far] == NOBODY or far == one:
                continue
            for twin in range(graph.first[other], graph.first[other + 1]):
                candidate = graph.neighbour[twin]
                if partner[candidate] == NOBODY and edge_between(graph, candidate, partner[far]) != NO_EDGE:
                    strength = known.agreement.strength[cell_of(graph, edge) + cell_of(graph, twin)]
                    total += abs(graph.edge[onward, WEIGHT]) * strength
    return total


@inlined
def _write_profiles(known: LinkEvidence, one: int, other: int, out: np.ndarray, row: int) -> None:
    graph, agreement = known.matching.graph, known.agreement
    count_one, count_other = graph.profile_length[one], graph.profile_length[other]
    likeness = matched = 0.0
    for place in range(count_one):
        cell = graph.profile[one, place]
        best = 0.0
        for other_place in range(count_other):
            likeness += agreement.likeness[cell + graph.profile[other, other_place]]
            best = max(best, agreement.strength[cell + graph.profile[other, other_place]])
        matched += best
    out[row, c.LIKENESS] = likeness / max(count_one * count_other, 1)
    out[row, c.PROFILE_MATCH] = matched / max(count_one, count_other, 1)
