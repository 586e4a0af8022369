"""The compiled entry points of a clustering search."""

import numpy as np

import mapgym.graphs.clustering.features as f
from mapgym.compiled.jit import compiled, kernel, wide
from mapgym.compiled.records import LaneTable, Record
from mapgym.graphs import stepping
from mapgym.graphs.clustering.change import Change, is_feasible, stage_items, stage_links, unstage_items, unstage_links
from mapgym.graphs.clustering.description import write_description
from mapgym.graphs.clustering.factors import write_factors
from mapgym.graphs.clustering.partition import Partition, relocate
from mapgym.graphs.clustering.scorer import Scorer, score_after
from mapgym.graphs.clustering.sweep import ClusteringSweep, propose
from mapgym.graphs.moves import AS_SET, Moves, close, put


class ClusteringState(Record):
    partition: Partition
    change: Change
    moves: Moves
    sweep: ClusteringSweep
    scorer: Scorer
    sums: LaneTable  # scratch: a row for each aggregate, with room to load a vector from any of its lanes
    made: LaneTable  # scratch: the one row of the move being made


@compiled
def _work_out(search: ClusteringState, row: int, out: LaneTable, out_row: int, lasting: bool) -> bool:
    """Write the row's columns to `out[out_row]` if its move is feasible. If `lasting`, make the move too.

    Trying a move and making it are one function, so that the factors' code is compiled only once.
    """
    partition, change, moves = search.partition, search.change, search.moves
    stage_items(change, moves, row)
    feasible = lasting or (change.resized_count > 0 and is_feasible(change))
    if feasible:
        stage_links(change, moves, row, lasting)
        write_factors(change, search.sums, out, out_row, lasting)
        if lasting:
            score_after(search.scorer, change, moves, row, lasting)
            partition.moves_made += 1
            for k in range(moves.first[row], moves.first[row + 1]):
                relocate(partition, moves.items[k], moves.groups[k])
                partition.moved_at[moves.items[k]] = partition.moves_made
        else:
            write_description(change, moves, row, out)
            unstage_links(change, moves, row)
    unstage_items(change, moves, row)
    return feasible


@stepping.advance.register(ClusteringState)
@kernel
def advance(search: ClusteringState, row: int, out: LaneTable, state: np.ndarray, mask: np.ndarray) -> float:
    """Make the move in `row`, propose the next ones, and describe them. AS_SET only describes those already set."""
    partition = search.partition
    factors = partition.graph.factors
    if row > 0:
        # A constant, or a record's array, has a type of its own, for which `_work_out` would be compiled again.
        _work_out(search, row, search.made if row > 0 else out, wide(0), row > 0)
        for column in range(factors):
            partition.phi[column] += search.made[0, column]
    if row != AS_SET:
        propose(search.sweep, partition, search.moves)
    per_item = 1 / partition.graph.size
    first = len(state) - factors
    for column in range(factors):
        state[first + column] = partition.phi[column] * per_item

    for k in range(len(out)):
        mask[k] = k < search.moves.rows and _work_out(search, k, out, k, k < 0)
        if not mask[k]:
            for column in range(out.shape[1]):
                out[k, column] = 0
    mask[0] = 1
    out[0, factors + f.KEEP] = 1
    return search.scorer.score


@stepping.score_rows.register(ClusteringState)
@compiled
def score_rows(search: ClusteringState, scores: np.ndarray) -> None:
    """The score after each row. An infeasible row keeps the current one."""
    change, moves = search.change, search.moves
    for row in range(len(scores)):
        scores[row] = search.scorer.score
        if row < moves.rows:
            stage_items(change, moves, row)
            if is_feasible(change):
                scores[row] = score_after(search.scorer, change, moves, row, False)
            unstage_items(change, moves, row)


@kernel
def offer_jump(search: ClusteringState, target: np.ndarray) -> bool:
    """Replace the moves on offer by the one that leads to `target`. False if that is the current answer."""
    moves = search.moves
    moves.rows, moves.entries = 1, 0
    for item in range(len(target)):
        if target[item] != search.partition.group[item]:
            put(moves, item, target[item])
    close(moves, 0.0)
    return moves.entries > 0
