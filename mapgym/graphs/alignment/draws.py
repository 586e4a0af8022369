"""Random moves, and the ratio of proposal probabilities that Metropolis-Hastings needs."""

import math

from mapgym.compiled.jit import compiled, inlined
from mapgym.compiled.rng import Rng, below, uniform
from mapgym.graphs.alignment.graph import NO_EDGE, NOBODY, degree, edge_between
from mapgym.graphs.alignment.matching import Matching

ANYWHERE = 0.05  # the chance that a target is drawn from all, so that any link can be made, and so be ended


@compiled
def draw_target(rng: Rng, matching: Matching, source: int) -> int:
    """A random neighbour of a random neighbour's partner. NOBODY if that walk has a dead end."""
    graph = matching.graph
    if uniform(rng) < ANYWHERE:
        return graph.sources + below(rng, graph.size - graph.sources)
    if not degree(graph, source):
        return NOBODY
    partner = matching.partner[graph.neighbour[graph.first[source] + below(rng, degree(graph, source))]]
    if partner == NOBODY or not degree(graph, partner):
        return NOBODY
    return graph.neighbour[graph.first[partner] + below(rng, degree(graph, partner))]


@inlined
def log_chance(matching: Matching, source: int, target: int) -> float:
    """That `draw_target` gives this target. It is the same whether or not the two are linked."""
    graph = matching.graph
    walks = 0.0
    for edge in range(graph.first[source], graph.first[source + 1]):
        partner = matching.partner[graph.neighbour[edge]]
        if partner != NOBODY and edge_between(graph, target, partner) != NO_EDGE:
            walks += 1 / (degree(graph, source) * degree(graph, partner))
    return math.log((1 - ANYWHERE) * walks + ANYWHERE / (graph.size - graph.sources))
