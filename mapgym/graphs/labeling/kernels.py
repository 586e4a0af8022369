"""The compiled entry points of a labeling episode, and the columns of its rows."""

import math

import numpy as np

from mapgym.compiled.jit import compiled, inlined, kernel
from mapgym.compiled.records import Longs, Record
from mapgym.graphs import stepping
from mapgym.graphs.labeling import board as b
from mapgym.graphs.labeling.board import Board, is_feasible
from mapgym.graphs.labeling.interactions import sequence_score
from mapgym.graphs.labeling.proposers import Sweep, propose, shuffle, slots, try_entries, try_slot, undo_entries
from mapgym.graphs.labeling.scatter import scatter
from mapgym.graphs.moves import AS_SET, MEMORY, NEVER, Moves, has_room

FACTORS = len(b.FACTOR_NAMES)
MOVE_NAMES = (
    *("keep", "relabel", "swap", "merge", "other"),
    *("recency", "affinity_left", "affinity_joined", "preference", "log_ratio"),
)
KEEP, RELABEL, SWAP, MERGE, OTHER, RECENCY, AFFINITY_LEFT, AFFINITY_JOINED, PREFERENCE, LOG_RATIO = range(
    FACTORS, FACTORS + len(MOVE_NAMES)
)


class Episode(Record):
    board: Board
    moves: Moves
    sweep: Sweep
    expected: int  # the gold's labels, those of no variable included; -1 when blind
    begun: int
    moves_made: int
    moved_at: Longs


@inlined
def _f1(episode: Episode) -> float:
    tallies = episode.board.tallies
    if episode.expected < 0:
        return 0.0
    both = tallies[b.LABELLED] + episode.expected
    return 2 * tallies[b.CORRECT] / both if both else 1.0


@inlined
def _update_sequence(board: Board) -> None:
    board.tallies[b.LABEL_SEQUENCE] = sequence_score(board.interactions, board.labels, len(board.labels))


@inlined
def _make(episode: Episode, row: int) -> None:
    board, moves = episode.board, episode.moves
    try_entries(episode.sweep, board, moves, moves.first[row], moves.first[row + 1])
    episode.moves_made += 1
    for k in range(moves.first[row], moves.first[row + 1]):
        episode.sweep.previous[moves.items[k]] = 0
        episode.moved_at[moves.items[k]] = episode.moves_made


@inlined
def _describe(episode: Episode, row: int, out: np.ndarray) -> None:
    """Write the row of the move that is being tried."""
    board, moves, sweep = episode.board, episode.moves, episode.sweep
    _update_sequence(board)
    for column in range(FACTORS):
        out[row, column] = board.tallies[column] - sweep.tallies[column]
    first, last = moves.first[row], moves.first[row + 1]
    old, new = sweep.previous[moves.items[first]] - 1, moves.groups[first]
    forth = back = 0
    for k in range(first, last):
        variable = moves.items[k]
        before, after = sweep.previous[variable] - 1, moves.groups[k]
        forth += before == old and after == new
        back += before == new and after == old
        age = episode.moves_made - episode.moved_at[variable]
        out[row, RECENCY] += max(MEMORY - age, 0) / (MEMORY * (last - first))
        out[row, AFFINITY_LEFT] += board.probability[variable, before] / (last - first)
        out[row, AFFINITY_JOINED] += board.probability[variable, after] / (last - first)
    count = last - first
    out[row, RELABEL if count == 1 else MERGE if forth == count else SWAP if forth + back == count else OTHER] = 1
    out[row, PREFERENCE] = math.tanh((out[row, b.LOCAL] + out[row, b.LABEL_PAIRS] + out[row, b.LABEL_SEQUENCE]) / 2)
    out[row, LOG_RATIO] = moves.log_ratio[row]


@kernel
def restart(episode: Episode, at_random: bool, sweep_seed: int, start_seed: int) -> bool:
    """Begin at the board's labels, or at random ones."""
    board, sweep = episode.board, episode.sweep
    if not episode.begun:
        b.link_terms(board)
    episode.begun, episode.moves_made, sweep.rng.state = 1, 0, start_seed
    for variable in range(len(episode.moved_at)):
        episode.moved_at[variable] = NEVER
    found = not at_random or scatter(board, sweep.rng, sweep.by_label)
    b.recount(board)
    shuffle(sweep, sweep_seed)
    return found


@stepping.advance.register(Episode)
@kernel
def advance(episode: Episode, row: int, out: np.ndarray, averages: np.ndarray, mask: np.ndarray) -> float:
    """Make the move in `row`, propose the next ones, and describe them. AS_SET only describes those already set."""
    board, moves, sweep = episode.board, episode.moves, episode.sweep
    if row > 0:
        _make(episode, row)
    if row != AS_SET:
        _update_sequence(board)
        propose(sweep, board, moves)
    for column in range(FACTORS):
        averages[len(averages) - FACTORS + column] = board.tallies[column] / len(board.labels)

    for k in range(len(out)):
        for column in range(out.shape[1]):
            out[k, column] = 0
        mask[k] = 0
        first, last = moves.first[k], moves.first[k + 1]
        if k < moves.rows and first < last and try_entries(sweep, board, moves, first, last):
            if is_feasible(board):
                mask[k] = 1
                _describe(episode, k, out)
            undo_entries(sweep, board, moves, first, last)
    for _ in range(0 if row == AS_SET else slots(sweep)):
        if not has_room(moves):
            break
        if try_slot(sweep, board, moves):
            mask[moves.rows - 1] = 1
            _describe(episode, moves.rows - 1, out)
            undo_entries(sweep, board, moves, moves.first[moves.rows - 1], moves.entries)
    mask[0] = out[0, KEEP] = 1
    return _f1(episode)


@stepping.score_rows.register(Episode)
@compiled
def score_rows(episode: Episode, scores: np.ndarray) -> None:
    """The score after each row. An infeasible row keeps the current one."""
    board, moves, sweep = episode.board, episode.moves, episode.sweep
    for row in range(len(scores)):
        scores[row] = _f1(episode)
        first, last = moves.first[row], moves.first[row + 1]
        if row < moves.rows and try_entries(sweep, board, moves, first, last):
            if is_feasible(board):
                scores[row] = _f1(episode)
            undo_entries(sweep, board, moves, first, last)
