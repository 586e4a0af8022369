"""Which moves a step offers. A row puts sources in new groups: a target's to link it, and its own to unlink it."""

import numpy as np

from mapgym.compiled.jit import compiled, inlined
from mapgym.compiled.records import Bytes, Fixed, Ints, Record
from mapgym.compiled.rng import Rng, below, stream_of
from mapgym.graphs.alignment import blocks, shortlists
from mapgym.graphs.alignment.draws import draw_target, log_chance
from mapgym.graphs.alignment.evidence import LinkEvidence
from mapgym.graphs.alignment.graph import NEIGHBOUR, NOBODY, TwoGraphs
from mapgym.graphs.interface import Proposals
from mapgym.graphs.moves import Moves, close, discard, has_room, open_length, put

SPLIT_MERGE, SINGLE, UNIFORM, EXHAUSTIVE, EXTERNAL = range(5)
MODES = {"split-merge": SPLIT_MERGE, "single": SINGLE, "uniform": UNIFORM, None: EXTERNAL}
OFFERED = 2  # links for a source
HOPELESS = 2  # a link is not offered if it would end one with over this many times its agreeing neighbours
FOLLOWING_PARTS = 3  # the neighbours of the last move take at most one part in this many of the rows
BLOCK_PARTS = 16  # the same, for blocks
WAITING = 64  # the most such neighbours that wait for their turn
MOST_VISITS = 8  # sources for each row of a step. Most have no move early on, and this bounds the search for one


class LinkSweep(Record):
    mode: int
    rng: Rng
    order: Ints  # of the sources without a given link
    position: int
    done: int  # of the moves of the source at `position`, those that the last step had room for
    waiting: Ints  # a ring of the sources next to recent moves, the newest on top
    top: int
    waiting_count: int
    is_waiting: Bytes  # by source
    block_rows: Fixed
    following_rows: Fixed
    chosen: Ints  # scratch: the new groups on offer for one source


def new_sweep(graph: TwoGraphs, proposals: Proposals, rng: np.random.Generator) -> LinkSweep:
    block_rows, following_rows = _reserved_rows(proposals)
    return LinkSweep(
        mode=EXHAUSTIVE if proposals.exhaustive else MODES[proposals.proposer],
        rng=stream_of(rng),
        order=rng.permutation(np.flatnonzero(graph.given[: graph.sources] == NOBODY)),
        position=0,
        done=0,
        waiting=np.zeros(WAITING, np.int32),
        top=0,
        waiting_count=0,
        is_waiting=np.zeros(graph.sources, np.int8),
        block_rows=block_rows,
        following_rows=following_rows,
        chosen=np.zeros(OFFERED + 1, np.int32),
    )


def _reserved_rows(proposals: Proposals) -> tuple[int, int]:
    """The most for blocks, and for the neighbours of the last move."""
    if proposals.exhaustive or proposals.proposer not in ("split-merge", "single"):
        return 0, 0
    block_rows = proposals.rows // BLOCK_PARTS if proposals.proposer == "split-merge" else 0
    return block_rows, (proposals.rows - 2) // FOLLOWING_PARTS


def sweep_steps(sources: int, proposals: Proposals) -> int:
    """The steps that it takes to offer every source's moves, if none is taken."""
    if proposals.exhaustive:
        return 1
    rows = proposals.rows - 2 - _reserved_rows(proposals)[0]
    return max(-(-sources * (OFFERED + 1) // max(rows, 1)), 1)


@inlined
def wake_neighbours(sweep: LinkSweep, known: LinkEvidence, source: int) -> None:
    """A link of this source has changed, and with it the evidence of its neighbours. So they come next."""
    graph = known.matching.graph
    for edge in range(graph.first_telling[source], graph.first_telling[source + 1]):
        neighbour = graph.telling[edge, NEIGHBOUR]
        if known.matching.partner[neighbour] != NOBODY or sweep.is_waiting[neighbour]:
            continue
        if sweep.waiting_count == WAITING:  # the oldest waits for the sweep instead
            sweep.is_waiting[sweep.waiting[sweep.top]] = False
        sweep.waiting[sweep.top] = neighbour
        sweep.is_waiting[neighbour] = True
        sweep.top = (sweep.top + 1) % WAITING
        sweep.waiting_count = min(sweep.waiting_count + 1, WAITING)


@compiled
def propose(sweep: LinkSweep, known: LinkEvidence, moves: Moves) -> None:
    moves.rows, moves.entries = 1, 0
    if sweep.mode == EXTERNAL or not len(sweep.order):
        return
    if sweep.mode == EXHAUSTIVE:
        for source in sweep.order:
            for k in range(_choose(sweep, known, source)):
                _offer(known, moves, source, sweep.chosen[k])
        return
    _offer_plain_draw(sweep, known, moves)
    if sweep.mode == UNIFORM:
        _offer_at_random(sweep, known, moves)
        return
    _offer_following(sweep, known, moves)
    _offer_in_turn(sweep, known, moves, len(moves.log_ratio) - sweep.block_rows)
    _offer_blocks(sweep, known, moves)


@compiled
def _offer(known: LinkEvidence, moves: Moves, source: int, group: int) -> None:
    """A row that links the source, turning out the target's partner; or unlinks it."""
    put(moves, source, group)
    holder = known.matching.partner[group]
    if group != source and holder != NOBODY:
        put(moves, holder, holder)
    close(moves, 0.0)


@inlined
def _offer_plain_draw(sweep: LinkSweep, known: LinkEvidence, moves: Moves) -> None:
    """A random source is unlinked, or linked if it has no link. A taken target leaves the row empty, and so masked."""
    matching = known.matching
    source = sweep.order[below(sweep.rng, len(sweep.order))]
    is_linked = matching.partner[source] != NOBODY
    target = matching.partner[source] if is_linked else draw_target(sweep.rng, matching, source)
    if target == NOBODY or (not is_linked and matching.partner[target] != NOBODY):
        close(moves, 0.0)
        return
    put(moves, source, source if is_linked else target)
    close(moves, log_chance(matching, source, target) * (1 if is_linked else -1))


@inlined
def _offer_at_random(sweep: LinkSweep, known: LinkEvidence, moves: Moves) -> None:
    matching = known.matching
    for _ in range(MOST_VISITS * len(moves.log_ratio)):
        if not has_room(moves):
            return
        source = sweep.order[below(sweep.rng, len(sweep.order))]
        target = draw_target(sweep.rng, matching, source)
        if target != NOBODY and matching.graph.given[target] == NOBODY:
            _offer(known, moves, source, source if target == matching.partner[source] else target)


@compiled
def _choose(sweep: LinkSweep, known: LinkEvidence, source: int) -> int:
    """Fill `chosen`, and return its length. Of the links, the last is to a free target if the shortlist has one."""
    matching, lists = known.matching, known.lists
    shortlists.update(lists, matching, known.agreement, source)
    partner = matching.partner[source]
    count = 0
    has_free = False
    for place in range(lists.length[source]):
        target = lists.candidate[source, place]
        firmest = max(matching.support[source], matching.support[target])
        if target == partner or firmest > HOPELESS * lists.shared[source, place]:
            continue
        is_free = matching.partner[target] == NOBODY
        if count < OFFERED:
            count += 1
        elif has_free:
            break
        elif not is_free:
            continue
        sweep.chosen[count - 1] = target
        has_free = has_free or is_free
    if partner != NOBODY:
        sweep.chosen[count] = source
        count += 1
    return count


@inlined
def _offer_following(sweep: LinkSweep, known: LinkEvidence, moves: Moves) -> None:
    end = moves.rows + sweep.following_rows
    while sweep.waiting_count and moves.rows + OFFERED + 1 <= end:
        sweep.top = (sweep.top + WAITING - 1) % WAITING
        sweep.waiting_count -= 1
        source = sweep.waiting[sweep.top]
        sweep.is_waiting[source] = False
        for k in range(_choose(sweep, known, source)):
            _offer(known, moves, source, sweep.chosen[k])


@inlined
def _offer_in_turn(sweep: LinkSweep, known: LinkEvidence, moves: Moves, end: int) -> None:
    for _ in range(min(MOST_VISITS * end, len(sweep.order))):
        source = sweep.order[sweep.position]
        for k in range(sweep.done, _choose(sweep, known, source)):
            if moves.rows == end:
                sweep.done = k
                return
            _offer(known, moves, source, sweep.chosen[k])
        sweep.position = (sweep.position + 1) % len(sweep.order)
        sweep.done = 0


@inlined
def _offer_blocks(sweep: LinkSweep, known: LinkEvidence, moves: Moves) -> None:
    """Blocks grow from the rows on offer that link two free entities, and from those that unlink, in turn."""
    singles = moves.rows
    link_row = unlink_row = 1
    for block in range(sweep.block_rows):
        links = block % 2 == 0
        row = (link_row if links else unlink_row) + 1
        while row < singles:
            source, group = moves.items[moves.first[row]], moves.groups[moves.first[row]]
            row += 1
            if links and blocks.can_begin_links(known, source, group):
                put(moves, source, group)
                blocks.grow_links(known, moves)
            elif not links and source == group and blocks.is_weak(known, source):
                put(moves, source, group)
                blocks.grow_unlinks(known, moves)
            if open_length(moves) > 1:
                close(moves, 0.0)
                break
            discard(moves)
        if links:
            link_row = row - 1
        else:
            unlink_row = row - 1
