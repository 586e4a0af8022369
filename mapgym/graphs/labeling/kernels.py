"""The compiled entry points of a labeling search, and the columns of its rows."""

import math

import numpy as np

import mapgym.graphs.labeling.features as f
from mapgym.compiled import exact_sums
from mapgym.compiled.jit import compiled, inlined, kernel
from mapgym.compiled.records import Floats, Longs, Record
from mapgym.graphs import stepping
from mapgym.graphs.labeling.interactions import sequence_score
from mapgym.graphs.labeling.proposers import LabelingSweep, propose, shuffle, slots, try_entries, try_slot, undo_entries
from mapgym.graphs.labeling.scatter import scatter
from mapgym.graphs.labeling.state import (
    CORRECT,
    TALLIES,
    Labeling,
    add_pairs_exactly,
    exact_pairs_total,
    is_feasible,
    link_terms,
    plus_pairs,
    recount,
)
from mapgym.graphs.moves import AS_SET, MEMORY, NEVER, Moves, has_room


class LabelingState(Record):
    labeling: Labeling
    moves: Moves
    sweep: LabelingSweep
    expected: int  # the gold's labels, those of no variable included; -1 when blind
    begun: int
    moves_made: int
    moved_at: Longs


@inlined
def _f1(search: LabelingState, tallies: Floats) -> float:
    if search.expected < 0:
        return 0.0
    both = tallies[f.LABELLED] + search.expected
    return 2 * tallies[CORRECT] / both if both else 1.0


@compiled
def _tally(search: LabelingState, row: int) -> None:
    """Write the tallies of the move that is being tried to the sweep's. Many are tried, and found to be infeasible."""
    labeling, moves, sweep = search.labeling, search.moves, search.sweep
    first, last = moves.first[row], moves.first[row + 1]
    for k in range(first, last):
        labeling.labels[moves.items[k]] = sweep.previous[moves.items[k]] - 1
    local, probability = labeling.tallies[f.LOCAL], labeling.tallies[f.PROBABILITY]
    pairs, labelled, correct = labeling.tallies[f.LABEL_PAIRS], 0, 0
    symbols, is_new_sequence = labeling.interactions.symbols, False
    for k in range(first, last):
        variable, new = moves.items[k], moves.groups[k]
        old = labeling.labels[variable]
        local = local - labeling.scores[variable, old] + labeling.scores[variable, new]
        probability = probability - labeling.probability[variable, old] + labeling.probability[variable, new]
        labelled += int(new != labeling.null) - int(old != labeling.null)
        correct += int(new == labeling.gold[variable]) - int(old == labeling.gold[variable])
        is_new_sequence |= symbols[old] != symbols[new]
        pairs = plus_pairs(labeling, variable, -1.0, pairs)
        labeling.labels[variable] = new
        pairs = plus_pairs(labeling, variable, 1.0, pairs)
    sweep.tallies[f.LOCAL] = local
    sweep.tallies[f.PROBABILITY] = probability
    sweep.tallies[f.LABEL_PAIRS] = pairs
    sweep.tallies[f.LABEL_SEQUENCE] = labeling.tallies[f.LABEL_SEQUENCE]
    if is_new_sequence:
        sweep.tallies[f.LABEL_SEQUENCE] = sequence_score(labeling.interactions, labeling.labels, len(labeling.labels))
    sweep.tallies[f.LABELLED] = labeling.tallies[f.LABELLED] + labelled
    sweep.tallies[CORRECT] = labeling.tallies[CORRECT] + correct


@compiled
def _exact_pairs_change(search: LabelingState, row: int) -> float:
    """What the move that is being tried adds to the pairs' scores. Huge ones would round it away in the tallies."""
    labeling, moves = search.labeling, search.moves
    for k in range(moves.first[row], moves.first[row + 1]):
        labeling.labels[moves.items[k]] = search.sweep.previous[moves.items[k]] - 1
    exact_sums.clear(labeling.exact_sum)
    for k in range(moves.first[row], moves.first[row + 1]):
        variable = moves.items[k]
        add_pairs_exactly(labeling, variable, -1.0)
        labeling.labels[variable] = moves.groups[k]
        add_pairs_exactly(labeling, variable, 1.0)
    return exact_sums.total(labeling.exact_sum)


@inlined
def _make(search: LabelingState, row: int) -> None:
    labeling, moves = search.labeling, search.moves
    try_entries(search.sweep, labeling, moves, moves.first[row], moves.first[row + 1])
    _tally(search, row)
    for k in range(TALLIES):
        labeling.tallies[k] = search.sweep.tallies[k]
    if labeling.sums_exactly:
        labeling.tallies[f.LABEL_PAIRS] = exact_pairs_total(labeling)
    search.moves_made += 1
    for k in range(moves.first[row], moves.first[row + 1]):
        search.sweep.previous[moves.items[k]] = 0
        search.moved_at[moves.items[k]] = search.moves_made


@inlined
def _describe(search: LabelingState, row: int, out: np.ndarray) -> None:
    """Write the row of the move that is being tried."""
    labeling, moves, sweep = search.labeling, search.moves, search.sweep
    _tally(search, row)
    for column in range(f.FACTORS):
        out[row, column] = sweep.tallies[column] - labeling.tallies[column]
    if labeling.sums_exactly:
        out[row, f.LABEL_PAIRS] = _exact_pairs_change(search, row)
    first, last = moves.first[row], moves.first[row + 1]
    old, new = sweep.previous[moves.items[first]] - 1, moves.groups[first]
    forth = back = 0
    for k in range(first, last):
        variable = moves.items[k]
        before, after = sweep.previous[variable] - 1, moves.groups[k]
        forth += before == old and after == new
        back += before == new and after == old
        age = search.moves_made - search.moved_at[variable]
        out[row, f.RECENCY] += max(MEMORY - age, 0) / (MEMORY * (last - first))
        out[row, f.AFFINITY_LEFT] += labeling.probability[variable, before] / (last - first)
        out[row, f.AFFINITY_JOINED] += labeling.probability[variable, after] / (last - first)
    count = last - first
    if count == 1:
        out[row, f.RELABEL] = 1
    elif forth == count:
        out[row, f.MERGE] = 1
    elif forth + back == count:
        out[row, f.SWAP] = 1
    else:
        out[row, f.OTHER] = 1
    gain = np.float64(out[row, f.LOCAL] + out[row, f.LABEL_PAIRS] + out[row, f.LABEL_SEQUENCE])
    out[row, f.PREFERENCE] = 1 - 2 / (math.exp(gain) + 1)  # tanh(gain / 2), which takes three times as long
    out[row, f.LOG_RATIO] = moves.log_ratio[row]


@kernel
def restart(search: LabelingState, at_random: bool, sweep_seed: int, start_seed: int) -> bool:
    """Begin at the labeling's labels, or at random ones."""
    labeling, sweep = search.labeling, search.sweep
    if not search.begun:
        link_terms(labeling)
    search.begun = True
    search.moves_made = 0
    sweep.rng.state = start_seed
    for variable in range(len(search.moved_at)):
        search.moved_at[variable] = NEVER
    found = not at_random or scatter(labeling, sweep.rng, sweep.by_label)
    recount(labeling)
    labeling.tallies[f.LABEL_SEQUENCE] = sequence_score(labeling.interactions, labeling.labels, len(labeling.labels))
    shuffle(sweep, sweep_seed)
    return found


@stepping.advance.register(LabelingState)
@kernel
def advance(search: LabelingState, row: int, out: np.ndarray, state: np.ndarray, mask: np.ndarray) -> float:
    """Make the move in `row`, propose the next ones, and describe them. AS_SET only describes those already set."""
    labeling, moves, sweep = search.labeling, search.moves, search.sweep
    if row > 0:
        _make(search, row)
    if row != AS_SET:
        propose(sweep, labeling, moves)
    for column in range(f.FACTORS):
        state[len(state) - f.FACTORS + column] = labeling.tallies[column] / len(labeling.labels)

    for place in range(out.size):
        out.flat[place] = 0
    for k in range(len(mask)):
        mask[k] = 0
    # First the rows that are already set: the plain draws, or the caller's
    for k in range(moves.rows):
        first, last = moves.first[k], moves.first[k + 1]
        if first < last and try_entries(sweep, labeling, moves, first, last):
            if is_feasible(labeling):
                mask[k] = 1
                _describe(search, k, out)
            undo_entries(sweep, labeling, moves, first, last)
    # Then the sweep's, which are found by trying them out, and so are described in the same go
    for _ in range(0 if row == AS_SET else slots(sweep)):
        if not has_room(moves):
            break
        if try_slot(sweep, labeling, moves):
            mask[moves.rows - 1] = 1
            _describe(search, moves.rows - 1, out)
            undo_entries(sweep, labeling, moves, moves.first[moves.rows - 1], moves.entries)
    mask[0] = 1
    out[0, f.KEEP] = 1
    return _f1(search, labeling.tallies)


@stepping.score_rows.register(LabelingState)
@compiled
def score_rows(search: LabelingState, scores: np.ndarray) -> None:
    """The score after each row. An infeasible row keeps the current one."""
    labeling, moves, sweep = search.labeling, search.moves, search.sweep
    for row in range(len(scores)):
        scores[row] = _f1(search, labeling.tallies)
        first, last = moves.first[row], moves.first[row + 1]
        if row < moves.rows and try_entries(sweep, labeling, moves, first, last):
            if is_feasible(labeling):
                _tally(search, row)
                scores[row] = _f1(search, sweep.tallies)
            undo_entries(sweep, labeling, moves, first, last)
