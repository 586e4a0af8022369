"""The compiled entry points of a search for links."""

import numpy as np

import mapgym.graphs.alignment.columns as c
from mapgym.compiled.jit import compiled, inlined, kernel, wide
from mapgym.compiled.records import Ints, LaneTable, Record
from mapgym.graphs import stepping
from mapgym.graphs.alignment import shortlists
from mapgym.graphs.alignment.agreement import recount
from mapgym.graphs.alignment.evidence import LinkEvidence, describe_link
from mapgym.graphs.alignment.graph import NOBODY
from mapgym.graphs.alignment.matching import set_link
from mapgym.graphs.alignment.proposer import LinkSweep, propose, wake_neighbours
from mapgym.graphs.alignment.scorer import LinkScorer, count_link, f1
from mapgym.graphs.moves import AS_SET, MEMORY, Moves

NEW, ENDED = range(2)  # the rows of `AlignmentState.link`


class AlignmentState(Record):
    known: LinkEvidence
    moves: Moves
    sweep: LinkSweep
    scorer: LinkScorer
    # Scratch
    link: LaneTable  # the columns of a link that a row makes, and of one that it ends
    ended_source: int  # whose link that is. The rows of one source all end the same
    ended_targets: Ints  # by entry of a row


@stepping.advance.register(AlignmentState)
@kernel
def advance(search: AlignmentState, row: int, out: LaneTable, state: np.ndarray, mask: np.ndarray) -> float:
    known, moves = search.known, search.moves
    matching = known.matching
    if row > 0:
        _make_move(search, row)
    if matching.changes >= known.agreement.due:
        recount(known.agreement, matching)
    if row != AS_SET:
        propose(search.sweep, known, moves)

    graph = matching.graph
    first = len(state) - len(c.STATE_NAMES)
    state[first] = matching.links / min(graph.sources, graph.size - graph.sources)
    state[first + 1] = 2 * matching.shared_edges / max(len(graph.neighbour) // 2, 1)
    state[first + 2] = 2 * matching.shared_edges / max(matching.linked_edges, 1)

    search.ended_source = NOBODY
    for k in range(len(out)):
        for column in range(out.shape[1]):
            out[k, column] = 0
        mask[k] = k < moves.rows and moves.first[k] < moves.first[k + 1]
        if mask[k]:
            _describe_row(search, k, out)
    mask[0] = 1
    out[0, c.KEEP] = 1
    return f1(search.scorer)


@inlined
def _make_move(search: AlignmentState, row: int) -> None:
    matching, moves = search.known.matching, search.moves
    matching.moves_made += 1
    for k in range(moves.first[row], moves.first[row + 1]):
        source = moves.items[k]
        target = matching.partner[source]
        if target != NOBODY:
            set_link(matching, wide(source), wide(target), wide(-1))
            count_link(search.scorer, source, target, -1)
    for k in range(moves.first[row], moves.first[row + 1]):
        source, target = moves.items[k], moves.groups[k]
        if target != source:
            set_link(matching, wide(source), wide(target), wide(1))
            count_link(search.scorer, source, target, 1)
            wake_neighbours(search.sweep, search.known, source)


@compiled
def _describe_row(search: AlignmentState, row: int, out: LaneTable) -> None:
    """The columns of the links that the row makes, less those of the links that it ends."""
    known, moves = search.known, search.moves
    matching, partner = known.matching, known.matching.partner
    first, last = moves.first[row], moves.first[row + 1]
    made = ended = recency = 0
    for k in range(first, last):
        source, target = moves.items[k], moves.groups[k]
        shortlists.update(known.lists, matching, known.agreement, source)
        shortlists.update(known.lists, matching, known.agreement, target)
        recency += max(MEMORY - (matching.moves_made - matching.moved_at[source]), 0)
        made += target != source
        search.ended_targets[k - first] = partner[source]
        if partner[source] != NOBODY:
            ended += 1
            if search.ended_source != source:
                shortlists.update(known.lists, matching, known.agreement, partner[source])
                describe_link(known, wide(source), wide(partner[source]), search.link, wide(ENDED))
                search.ended_source = source
            for column in range(c.LINK_COLUMNS):
                out[row, column] -= search.link[ENDED, column]

    # The links of a block are evidence for each other, so each is described with those before it in place.
    if made > 1:
        _set_aside(search, row)
    for k in range(first, last):
        source, target = moves.items[k], moves.groups[k]
        if target != source:
            describe_link(known, wide(source), wide(target), search.link, wide(NEW))
            for column in range(c.LINK_COLUMNS):
                out[row, column] += search.link[NEW, column]
            if made > 1:
                partner[source], partner[target] = target, source
    if made > 1:
        _put_back(search, row)

    if made > 1 or (ended > 1 and not made):
        out[row, c.BLOCK] = 1
    else:
        out[row, c.UNLINK if not made else c.RELINK if ended else c.LINK] = 1
    out[row, c.RECENCY] = recency / (MEMORY * (last - first))
    out[row, c.LOG_RATIO] = moves.log_ratio[row]
    out[row, c.EARLY_LINKS] = out[row, c.LINKS]
    out[row, c.EARLY_EVIDENCE] = out[row, c.EVIDENCE]
    out[row, c.EARLY_LEAD] = out[row, c.LEAD]


@inlined
def _set_aside(search: AlignmentState, row: int) -> None:
    """Take the links that the row ends out of `partner` alone."""
    moves, partner = search.moves, search.known.matching.partner
    for k in range(moves.first[row], moves.first[row + 1]):
        source = moves.items[k]
        if partner[source] != NOBODY:
            partner[partner[source]] = NOBODY
            partner[source] = NOBODY


@inlined
def _put_back(search: AlignmentState, row: int) -> None:
    moves, partner = search.moves, search.known.matching.partner
    _set_aside(search, row)
    for k in range(moves.first[row], moves.first[row + 1]):
        source, target = moves.items[k], search.ended_targets[k - moves.first[row]]
        if target != NOBODY:
            partner[source], partner[target] = target, source


@stepping.score_rows.register(AlignmentState)
@compiled
def score_rows(search: AlignmentState, scores: np.ndarray) -> None:
    moves, scorer, partner = search.moves, search.scorer, search.known.matching.partner
    right, predicted = scorer.right, scorer.predicted
    for row in range(len(scores)):
        if row < moves.rows:
            for k in range(moves.first[row], moves.first[row + 1]):
                source, target = moves.items[k], moves.groups[k]
                if partner[source] != NOBODY:
                    count_link(scorer, source, partner[source], -1)
                if target != source:
                    count_link(scorer, source, target, 1)
        scores[row] = f1(scorer)
        scorer.right, scorer.predicted = right, predicted
