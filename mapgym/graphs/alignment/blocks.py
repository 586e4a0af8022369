"""Moves that link or unlink a connected region. Each adds to the open row, which holds one source to begin with."""

from mapgym.compiled.jit import compiled, inlined
from mapgym.graphs.alignment.evidence import LinkEvidence
from mapgym.graphs.alignment.graph import BACK_CELL, NEIGHBOUR, NO_EDGE, NOBODY, edge_between
from mapgym.graphs.moves import Moves, open_length, put

LARGEST_BLOCK = 4
LEAST_FIT = 0.3  # of two edges, for a block to grow along them
WEAK_SUPPORT = 3  # a link with no more agreeing neighbours than this may be ended with one of them


@inlined
def can_begin_links(known: LinkEvidence, source: int, target: int) -> bool:
    """Both are free, and the target is the source's best candidate, on the word of several neighbours."""
    partner, lists = known.matching.partner, known.lists
    is_best = lists.candidate[source, 0] == target and lists.shared[source, 0] > 1
    return is_best and partner[source] == NOBODY and partner[target] == NOBODY


@inlined
def is_weak(known: LinkEvidence, source: int) -> bool:
    """Whether it has a link that few neighbours agree with, and that is not given."""
    return 0 < known.matching.support[source] <= WEAK_SUPPORT and known.matching.graph.given[source] == NOBODY


@inlined
def _holds(moves: Moves, source: int, target: int) -> bool:
    """Whether the open row has either entity."""
    for k in range(moves.first[moves.rows], moves.entries):
        if moves.items[k] == source or moves.groups[k] == target:
            return True
    return False


@compiled
def grow_links(known: LinkEvidence, moves: Moves) -> None:
    """Pair off the free neighbours of the row's links, those whose edges fit best first, and then theirs."""
    entry = moves.first[moves.rows]
    while entry < moves.entries and open_length(moves) < LARGEST_BLOCK:
        source, target = _best_fitting(known, moves, moves.items[entry], moves.groups[entry])
        if source == NOBODY:
            entry += 1
        else:
            put(moves, source, target)


@inlined
def _best_fitting(known: LinkEvidence, moves: Moves, source: int, target: int) -> tuple[int, int]:
    graph, partner = known.matching.graph, known.matching.partner
    best_fit, best_source, best_target = LEAST_FIT, NOBODY, NOBODY
    for edge in range(graph.first_telling[source], graph.first_telling[source + 1]):
        neighbour = graph.telling[edge, NEIGHBOUR]
        if partner[neighbour] != NOBODY or graph.telling_weight[edge] <= best_fit:
            continue
        for twin in range(graph.first_telling[target], graph.first_telling[target + 1]):
            other = graph.telling[twin, NEIGHBOUR]
            if partner[other] != NOBODY:
                continue
            strength = known.agreement.strength[graph.telling[edge, BACK_CELL] + graph.telling[twin, BACK_CELL]]
            fit = graph.telling_weight[edge] * graph.telling_weight[twin] * strength
            if fit > best_fit and not _holds(moves, neighbour, other):
                best_fit, best_source, best_target = fit, neighbour, other
    return best_source, best_target


@compiled
def grow_unlinks(known: LinkEvidence, moves: Moves) -> None:
    """Add the weakly supported links that agree with those of the row. Wrong links hold each other up in this way."""
    matching = known.matching
    graph = matching.graph
    entry = moves.first[moves.rows]
    while entry < moves.entries:
        source = moves.items[entry]
        for edge in range(graph.first_telling[source], graph.first_telling[source + 1]):
            neighbour = graph.telling[edge, NEIGHBOUR]
            if not is_weak(known, neighbour):
                continue
            agrees = edge_between(graph, matching.partner[source], matching.partner[neighbour]) != NO_EDGE
            if agrees and not _holds(moves, neighbour, NOBODY):
                put(moves, neighbour, neighbour)
                if open_length(moves) == LARGEST_BLOCK:
                    return
        entry += 1
