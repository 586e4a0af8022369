"""How a link compares with the other candidates of one of its ends."""

import math
from typing import NamedTuple

from mapgym.compiled.jit import inlined
from mapgym.graphs.alignment.graph import NOBODY
from mapgym.graphs.alignment.matching import Matching
from mapgym.graphs.alignment.shortlists import Shortlists

NO_RIVAL = 0.05  # the evidence that a link is compared with where it has no rival


class Rivalry(NamedTuple):
    """A rival is *open* unless it has a link that more neighbours agree with than would agree with this entity."""

    lead: float  # from -1 to 1: of the link's evidence over the best rival's
    free_lead: float  # the same, among rivals that have no link
    mass: float  # the root of the link's share of all the candidates' squared evidence
    open_mass: float  # its share among the open rivals
    open_lead: float  # as `lead`, in agreeing neighbours, among the open rivals
    open_rivals: float  # one over one more than their number


@inlined
def rivalry_of(
    lists: Shortlists, matching: Matching, entity: int, partner: int, evidence: float, shared: int
) -> Rivalry:
    best = best_free = NO_RIVAL
    open_squares = NO_RIVAL * NO_RIVAL
    open_shared = open_count = 0
    for place in range(lists.length[entity]):
        rival, rivals_evidence = lists.candidate[entity, place], float(lists.evidence[entity, place])
        if rival == partner:
            continue
        best = max(best, rivals_evidence)
        if matching.partner[rival] == NOBODY:
            best_free = max(best_free, rivals_evidence)
        if matching.support[rival] <= lists.shared[entity, place]:
            open_squares += rivals_evidence * rivals_evidence
            open_shared = max(open_shared, lists.shared[entity, place])
            open_count += 1
    square = evidence * evidence
    return Rivalry(
        (evidence - best) / (evidence + best),
        (evidence - best_free) / (evidence + best_free),
        evidence / math.sqrt(max(lists.mass[entity], square) + NO_RIVAL * NO_RIVAL),
        square / (square + open_squares),
        (shared - open_shared) / (shared + open_shared + 1),
        1 / (1 + open_count),
    )
