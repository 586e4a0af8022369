"""Which moves fill the rows: a plain draw, the best moves, blocks, and the moves of nearby and of waiting items."""

import math
from typing import NamedTuple

import numpy as np

from mapgym.compiled.jit import compiled, inlined
from mapgym.compiled.records import Fixed, Floats, Ints, Record
from mapgym.compiled.rng import Rng, below, stream_of, uniform
from mapgym.graphs.interface import Proposals
from mapgym.graphs.moves import Moves, close, discard, has_room, no_moves, open_length, put
from mapgym.graphs.walks import item_set, ranking
from mapgym.graphs.walks.item_set import ItemSet
from mapgym.graphs.walks.memory import Memory, next_waiting
from mapgym.graphs.walks.noise import gumbel
from mapgym.graphs.walks.position import (
    NO_GROUP,
    Position,
    best_option,
    draw_block,
    draw_single,
    grow_block,
    price,
    update_best_gains,
)
from mapgym.graphs.walks.ranking import Ranking

PLAIN_BLOCKS = 0.2  # the share of plain draws that move several items, unless the proposer is "single"
TIE_BREAK = 100  # times the tolerance: the most that chance adds to a gain, so that equal moves take turns

MIXED, UNIFORM, EVERY_ITEM, EXTERNAL = range(4)


class Shares(NamedTuple):
    """Of the rows after the plain draw. The items that have waited longest get the rest."""

    best: float
    blocks: float
    near: float = 0.0  # the best of the other items whose gains the last move changed


class Offer(Record):
    """The moves on offer, with what was worked out when they were proposed."""

    moves: Moves
    gain: Floats  # by row
    forbids: Ints  # by row: the change in the count of forbidden combinations
    noise: Floats  # by row


class WalkProposer(Record):
    mode: Fixed
    best_rows: Fixed
    near_rows: Fixed
    block_rows: Fixed
    plain_blocks: float
    rng: Rng
    ranking: Ranking  # by the gain of each item's best move
    gains: Floats  # by item: that of its best move
    tie_break: Floats  # by item
    outdated: ItemSet  # the items whose keys in the ranking are no longer right
    offered: ItemSet  # scratch: the items whose best move has a row


def empty_offer(proposals: Proposals, size: int) -> Offer:
    rows = proposals.rows
    return Offer(
        moves=no_moves(proposals, size), gain=np.zeros(rows), forbids=np.zeros(rows, np.int32), noise=np.zeros(rows)
    )


def new_proposer(proposals: Proposals, position: Position, shares: Shares, rng: np.random.Generator) -> WalkProposer:
    size = len(position.group)
    rest = proposals.rows - 2
    best_rows = math.ceil(shares.best * rest)
    near_rows = min(round(shares.near * rest), rest - best_rows)
    has_blocks = proposals.proposer != "single"
    outdated = item_set.empty_set(size)
    outdated.count = len(position.movable)
    outdated.items[: outdated.count] = position.movable
    outdated.holds[position.movable] = 1
    return WalkProposer(
        mode=_mode(proposals),
        best_rows=best_rows,
        near_rows=near_rows,
        block_rows=min(round(shares.blocks * rest), rest - best_rows - near_rows) if has_blocks else 0,
        plain_blocks=PLAIN_BLOCKS if has_blocks else 0.0,
        rng=stream_of(rng),
        ranking=ranking.empty_ranking(size),
        gains=np.zeros(size),
        tie_break=rng.random(size) * (TIE_BREAK * position.tolerance),
        outdated=outdated,
        offered=item_set.empty_set(size),
    )


def _mode(proposals: Proposals) -> int:
    if proposals.proposer is None:
        return EXTERNAL
    if proposals.exhaustive:
        return EVERY_ITEM
    return UNIFORM if proposals.proposer == "uniform" else MIXED


@compiled
def propose(proposer: WalkProposer, position: Position, memory: Memory, offer: Offer) -> None:
    """Replace the moves on offer. A row that is closed without items is masked."""
    moves = offer.moves
    moves.rows = 1
    moves.entries = 0
    for row in range(len(offer.noise)):
        offer.noise[row] = gumbel(proposer.rng)
    if proposer.mode == EXTERNAL or len(position.movable) == 0:
        return
    if proposer.mode == EVERY_ITEM:
        for item in range(len(position.group)):
            if not _offer_best_move(position, offer, item):
                close(moves, 0.0)
        return

    _offer_plain_draw(proposer, position, offer)
    while proposer.mode == UNIFORM and has_room(moves):
        _offer_plain_draw(proposer, position, offer)
    if proposer.mode == MIXED:
        _update_ranking(proposer, position)
        _offer_best_items(proposer, position, offer)
        _offer_near_items(proposer, position, memory, offer)
        item_set.clear(proposer.outdated)
        _offer_blocks(proposer, position, offer)
        _offer_waiting_items(proposer, position, memory, offer)
        item_set.clear(proposer.offered)


@inlined
def _close_row(offer: Offer, gain: float, forbids: int) -> None:
    offer.gain[offer.moves.rows] = gain
    offer.forbids[offer.moves.rows] = forbids
    close(offer.moves, 0.0)


@compiled
def price_row(position: Position, offer: Offer, row: int) -> None:
    offer.gain[row], offer.forbids[row] = price(position, offer.moves, row)


@compiled
def _offer_plain_draw(proposer: WalkProposer, position: Position, offer: Offer) -> None:
    moves = offer.moves
    log_ratio = 0.0
    if uniform(proposer.rng) < proposer.plain_blocks:
        log_ratio = draw_block(position, moves, proposer.rng)
    else:
        draw_single(position, moves, proposer.rng)
    close(moves, log_ratio)
    price_row(position, offer, moves.rows - 1)


@compiled
def _offer_best_move(position: Position, offer: Offer, item: int) -> bool:
    """False if the item cannot move."""
    group, _ = best_option(position, item)
    if group == NO_GROUP:
        return False
    put(offer.moves, item, group)
    close(offer.moves, 0.0)
    price_row(position, offer, offer.moves.rows - 1)
    return True


@inlined
def _update_ranking(proposer: WalkProposer, position: Position) -> None:
    outdated = proposer.outdated
    order = proposer.ranking
    update_best_gains(position, outdated, proposer.gains)
    many = outdated.count * order.height > order.leaves
    for k in range(outdated.count):
        item = outdated.items[k]
        key = proposer.gains[item] + proposer.tie_break[item]
        if many:
            ranking.set_leaf(order, item, key)
        else:
            ranking.set_key(order, item, key)
    if many:
        ranking.rebuild(order)


@inlined
def _offer_best_items(proposer: WalkProposer, position: Position, offer: Offer) -> None:
    """Each is taken off the ranking, and then put back with a new tie-break."""
    order = proposer.ranking
    taken = proposer.offered
    while taken.count < proposer.best_rows and ranking.top_key(order) > -np.inf:
        item = ranking.top_item(order)
        ranking.set_key(order, item, -np.inf)
        item_set.add(taken, item)
        _offer_best_move(position, offer, item)
    for k in range(taken.count):
        item = taken.items[k]
        proposer.tie_break[item] = uniform(proposer.rng) * (TIE_BREAK * position.tolerance)
        ranking.set_key(order, item, proposer.gains[item] + proposer.tie_break[item])


@inlined
def _offer_near_items(proposer: WalkProposer, position: Position, memory: Memory, offer: Offer) -> None:
    """In a large model they are seldom among the best, so without these rows a policy could not follow up a move."""
    near = proposer.outdated
    for _ in range(proposer.near_rows):
        chosen, top = -1, -np.inf
        for k in range(near.count):
            item = near.items[k]
            key = proposer.gains[item] + proposer.tie_break[item]
            if (key > top) & (proposer.offered.holds[item] == 0) & (memory.moved_at[item] != memory.clock):
                chosen, top = item, key
        if chosen < 0:
            return
        item_set.add(proposer.offered, chosen)
        _offer_best_move(position, offer, chosen)


@inlined
def _offer_blocks(proposer: WalkProposer, position: Position, offer: Offer) -> None:
    moves = offer.moves
    for _ in range(proposer.block_rows):
        item = position.movable[below(proposer.rng, len(position.movable))]
        gain, forbids = grow_block(position, moves, proposer.rng, item)
        if open_length(moves) > 1:
            _close_row(offer, gain, forbids)
            if position.sums_exactly:  # a block may have grown through states with a huge weight
                price_row(position, offer, moves.rows - 1)
        else:
            discard(moves)


@inlined
def _offer_waiting_items(proposer: WalkProposer, position: Position, memory: Memory, offer: Offer) -> None:
    turns = min(len(position.movable), 2 * len(offer.gain))
    while turns and has_room(offer.moves):
        turns -= 1
        item = next_waiting(memory)
        if not proposer.offered.holds[item]:
            _offer_best_move(position, offer, item)
