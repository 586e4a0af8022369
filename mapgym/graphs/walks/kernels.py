"""One step of an episode on the search track, for any kind of position."""

import numpy as np

from mapgym.compiled.jit import compiled, inlined, kernel
from mapgym.compiled.records import Part, Record
from mapgym.graphs import stepping
from mapgym.graphs.moves import AS_SET, Moves
from mapgym.graphs.walks import columns, item_set
from mapgym.graphs.walks.best import Best, keep_if_better, would_beat
from mapgym.graphs.walks.memory import Memory, note_move
from mapgym.graphs.walks.neighbour_columns import write_neighbours, write_own
from mapgym.graphs.walks.position import Neighbourhood, add_affected, relocate
from mapgym.graphs.walks.proposer import EXTERNAL, Offer, WalkProposer, price_row, propose
from mapgym.graphs.walks.scoring import score_against


class Walk(Record):
    position: Part
    best: Best
    memory: Memory
    proposer: WalkProposer
    offer: Offer
    moves: Moves  # the offer's
    around: Neighbourhood
    unit: float
    reference: float  # NaN in a blind episode. Only `standing` reads it.


@stepping.advance.register(Walk)
@kernel
def advance(walk: Walk, row: int, out: np.ndarray, state: np.ndarray, mask: np.ndarray) -> float:
    if row != AS_SET:
        walk.memory.clock += 1
        if row > 0:
            _make_move(walk, row)
        propose(walk.proposer, walk.position, walk.memory, walk.offer)
    elif walk.proposer.mode == EXTERNAL:
        for k in range(1, walk.moves.rows):
            price_row(walk.position, walk.offer, k)
    _describe(walk, out, state, mask)
    return walk.position.objective


@inlined
def _make_move(walk: Walk, row: int) -> None:
    position, moves = walk.position, walk.moves
    for k in range(moves.first[row], moves.first[row + 1]):
        item = moves.items[k]
        left = position.group[item]
        relocate(position, item, moves.groups[k])
        add_affected(position, item, left, walk.proposer.outdated)
        note_move(walk.memory, item, left)
        item_set.add(walk.best.moved, item)
    if keep_if_better(walk.best, position):
        walk.memory.best_at = walk.memory.clock


@inlined
def _has_move(moves: Moves, row: int) -> bool:
    return 0 < row < moves.rows and moves.first[row + 1] > moves.first[row]


@inlined
def _describe(walk: Walk, out: np.ndarray, state: np.ndarray, mask: np.ndarray) -> None:
    for row in range(len(out)):
        for column in range(out.shape[1]):
            out[row, column] = 0
    mask[0] = 1
    out[0, columns.KEEP] = 1
    columns.finish_row(walk.offer, 0, out)
    for row in range(1, len(out)):
        mask[row] = _has_move(walk.moves, row)
        if mask[row]:
            columns.write_move(walk.position, walk.best, walk.memory, walk.offer, walk.unit, row, out)
            if len(walk.around.items):
                write_neighbours(walk.position, walk.memory, walk.offer, walk.around, walk.unit, row, out)
                write_own(walk.position, walk.best, walk.offer, walk.around, walk.unit, row, out)
            columns.finish_row(walk.offer, row, out)
    columns.write_state(walk.position, walk.best, walk.memory, walk.unit, state)


@stepping.score_rows.register(Walk)
@compiled
def score_rows(walk: Walk, values: np.ndarray) -> None:
    for row in range(len(values)):
        values[row] = walk.position.objective
        if _has_move(walk.moves, row):
            values[row] += walk.offer.gain[row]


@stepping.exact_gain.register(Walk)
@inlined
def exact_gain(walk: Walk, row: int) -> float:
    if not walk.position.sums_exactly:
        return np.nan
    return walk.offer.gain[row] if _has_move(walk.moves, row) else 0.0


@stepping.standing.register(Walk)
@inlined
def standing(walk: Walk, value: float) -> tuple[float, float]:
    best = walk.best
    return best.objective, score_against(walk.reference, best.objective, best.forbidden == 0, walk.unit)


@stepping.best_after.register(Walk)
@inlined
def best_after(walk: Walk, row: int, value: float) -> float:
    offer = walk.offer
    if _has_move(walk.moves, row) and would_beat(walk.best, walk.position, offer.gain[row], offer.forbids[row]):
        return value
    return walk.best.objective
