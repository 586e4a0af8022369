"""The current links, with the counts that are kept up to date as they change."""

import numpy as np

from mapgym.compiled.jit import compiled
from mapgym.compiled.records import Bytes, Ints, Longs, Record
from mapgym.graphs.alignment.graph import NO_EDGE, NOBODY, TwoGraphs, edge_between
from mapgym.graphs.moves import NEVER


class Matching(Record):
    """A neighbour *agrees* with an entity's link if its own partner is a neighbour of the entity's partner."""

    graph: TwoGraphs
    links: int  # the given ones included
    shared_edges: int  # the pairs of neighbouring sources whose partners are neighbours too
    linked_edges: int  # the pairs of neighbours that both have a partner, in both graphs
    changes: int  # links made or ended so far
    moves_made: int
    # By entity
    partner: Ints
    linked_neighbours: Ints
    support: Ints  # its neighbours that agree
    moved_at: Longs
    is_listed: Bytes  # whether its shortlist is up to date


def no_links(graph: TwoGraphs) -> Matching:
    return Matching(
        graph=graph,
        links=0,
        shared_edges=0,
        linked_edges=0,
        changes=0,
        moves_made=0,
        partner=np.full(graph.size, NOBODY, np.int32),
        linked_neighbours=np.zeros(graph.size, np.int32),
        support=np.zeros(graph.size, np.int32),
        moved_at=np.full(graph.size, NEVER),
        is_listed=np.zeros(graph.size, np.int8),
    )


@compiled
def set_link(matching: Matching, source: int, target: int, sign: int) -> None:
    """With a sign of 1, link two entities that have no partner. With -1, end their link."""
    graph = matching.graph
    for entity in (source, target):
        matching.linked_edges += sign * matching.linked_neighbours[entity]
        matching.moved_at[entity] = matching.moves_made
        for edge in range(graph.first[entity], graph.first[entity + 1]):
            matching.linked_neighbours[graph.neighbour[edge]] += sign
            matching.is_listed[graph.neighbour[edge]] = False
    for edge in range(graph.first[source], graph.first[source + 1]):
        neighbour = graph.neighbour[edge]
        partner = matching.partner[neighbour]
        if partner != NOBODY and edge_between(graph, target, partner) != NO_EDGE:
            matching.shared_edges += sign
            matching.support[source] += sign
            matching.support[target] += sign
            matching.support[neighbour] += sign
            matching.support[partner] += sign
    matching.partner[source] = target if sign > 0 else NOBODY
    matching.partner[target] = source if sign > 0 else NOBODY
    matching.links += sign
    matching.changes += 1
