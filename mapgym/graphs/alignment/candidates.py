"""All the links worth weighing in one state, with their columns. The decoders work from these."""

from typing import NamedTuple

import numpy as np

from mapgym.compiled.jit import kernel, wide
from mapgym.graphs.alignment import shortlists
from mapgym.graphs.alignment.agreement import recount
from mapgym.graphs.alignment.columns import LINK_COLUMNS
from mapgym.graphs.alignment.evidence import LinkEvidence, describe_link, no_evidence
from mapgym.graphs.alignment.graph import NOBODY, TwoGraphs
from mapgym.graphs.alignment.matching import set_link

WEIGHED = 5  # of each source's shortlist


class CandidateLinks(NamedTuple):
    links: np.ndarray  # rows of a source and a target, sorted by source
    columns: np.ndarray  # see `columns.LINK_NAMES`


def evidence_at(graph: TwoGraphs, partner: np.ndarray) -> LinkEvidence:
    known = no_evidence(graph)
    _link_all(known, partner.astype(np.int32))
    return known


def candidate_links(graph: TwoGraphs, partner: np.ndarray) -> CandidateLinks:
    """Each source's best candidates, and its link if that is not given."""
    room = graph.sources * (WEIGHED + 1)
    links, columns = np.empty((room, 2), np.int32), np.empty((room, LINK_COLUMNS), np.float32)
    count = _write_candidates(evidence_at(graph, partner), links, columns)
    return CandidateLinks(links[:count].astype(np.int64), columns[:count])


@kernel
def _link_all(known: LinkEvidence, partner: np.ndarray) -> None:
    matching = known.matching
    for source in range(matching.graph.sources):
        if partner[source] != NOBODY:
            set_link(matching, source, wide(partner[source]), wide(1))
    recount(known.agreement, matching)


@kernel
def _write_candidates(known: LinkEvidence, links: np.ndarray, columns: np.ndarray) -> int:
    matching, lists = known.matching, known.lists
    graph = matching.graph
    count = 0
    for source in range(graph.sources):
        if graph.given[source] != NOBODY:
            continue
        shortlists.update(lists, matching, known.agreement, source)
        first = count
        partner = matching.partner[source]
        if partner != NOBODY:
            links[count, 1] = partner
            count += 1
        for place in range(min(lists.length[source], WEIGHED)):
            if lists.candidate[source, place] != partner:
                links[count, 1] = lists.candidate[source, place]
                count += 1
        for row in range(first, count):
            links[row, 0] = source
            shortlists.update(lists, matching, known.agreement, links[row, 1])
            describe_link(known, source, wide(links[row, 1]), columns, row)
    return count
