"""The proposers for labelings. A labeling is a clustering whose groups have names, so they split and merge groups."""

import math

import numpy as np

from mapgym.compiled.jit import compiled, inlined
from mapgym.compiled.records import Floats, Ints, IntTable, Record
from mapgym.compiled.rng import Rng, below, uniform
from mapgym.graphs.interface import Proposals
from mapgym.graphs.labeling.rows import NO_ROW, NO_VARIABLE, cheapest_easing
from mapgym.graphs.labeling.state import TALLIES, Labeling, is_feasible, last_broken_row, relabel, restore_activity
from mapgym.graphs.moves import Moves, close, discard, has_room, open_length, put

EXTERNAL, EXHAUSTIVE, UNIFORM, SINGLE, SPLIT_MERGE = range(5)
_MODES = {None: EXTERNAL, "uniform": UNIFORM, "single": SINGLE, "split-merge": SPLIT_MERGE}
LIKELY = 6  # a variable has a slot for each of this many of its best labels, and then these:
SWAP_SLOT, MERGE_SLOT, SPAN_SPLIT_SLOT, SPAN_MERGE_SLOT, SLOTS = range(LIKELY, LIKELY + 5)
MOST_EASINGS = 8
# A draw of split-merge takes a uniform number: below the first it relabels, and else below the second it swaps.
RELABEL_BELOW, SWAP_BELOW = 0.6, 0.8
LEAST_WEIGHT = 0.002  # of a possible label in a draw, however unlikely it is


class LabelingSweep(Record):
    mode: int
    rng: Rng
    order: Ints
    ranking: IntTable  # by variable: its labels, best first
    parent: Ints  # by variable: the span that holds it, or -1
    drawn: int  # row 1's position in `order`. It advances by one per step, whatever the state.
    position: int  # that of the other rows
    slot: int
    # Scratch
    previous: Ints  # by variable, while a move is tried: 1 + the label that it had; otherwise 0
    by_label: Floats
    logged: Ints  # by variable, while a move is tried: the length of the labeling's log once it had changed
    broken: int  # the labeling's, before the move
    tallies: Floats  # those that the move leads to


def new_sweep(proposals: Proposals, scores: np.ndarray, parents: np.ndarray) -> LabelingSweep:
    return LabelingSweep(
        mode=EXHAUSTIVE if proposals.exhaustive else _MODES[proposals.proposer],
        rng=Rng(state=0),
        order=np.empty(len(scores), np.int32),
        ranking=np.argsort(-scores, axis=1, kind="stable"),
        parent=parents,
        drawn=0,
        position=0,
        slot=0,
        previous=np.zeros(len(scores), np.int32),
        by_label=np.zeros(scores.shape[1]),
        tallies=np.zeros(TALLIES),
        broken=0,
        logged=np.zeros(len(scores), np.int32),
    )


@inlined
def shuffle(sweep: LabelingSweep, seed: int) -> None:
    sweep.rng.state, sweep.drawn, sweep.position, sweep.slot = seed, 0, 0, 0
    for variable in range(len(sweep.order)):
        other = below(sweep.rng, variable + 1)
        sweep.order[variable] = sweep.order[other]
        sweep.order[other] = variable


def sweep_steps(size: int, proposals: Proposals) -> int:
    if proposals.exhaustive:
        return 1
    if proposals.rows == 2:
        return size
    slots = {None: 1, "uniform": LIKELY, "single": LIKELY, "split-merge": SLOTS}[proposals.proposer]
    return -(-size * slots // (proposals.rows - 2))


@compiled
def try_label(sweep: LabelingSweep, labeling: Labeling, variable: int, label: int) -> None:
    sweep.previous[variable] = 1 + labeling.labels[variable]
    relabel(labeling, variable, label)
    sweep.logged[variable] = labeling.logged


@compiled
def try_entries(sweep: LabelingSweep, labeling: Labeling, moves: Moves, first: int, last: int) -> bool:
    """Make these entries' changes for the time being. False, with nothing changed, if a label is not its variable's."""
    for k in range(first, last):
        if labeling.scores[moves.items[k], moves.groups[k]] == -np.inf:
            return False
    sweep.broken, labeling.logged = labeling.broken, 0
    for k in range(first, last):
        try_label(sweep, labeling, np.int64(moves.items[k]), np.int64(moves.groups[k]))  # type: ignore[arg-type]
    return True


@compiled
def undo_entries(sweep: LabelingSweep, labeling: Labeling, moves: Moves, first: int, last: int) -> None:
    for k in range(first, last):
        variable = moves.items[k]
        labeling.labels[variable] = sweep.previous[variable] - 1
        sweep.previous[variable] = 0
    restore_activity(labeling)
    labeling.broken = sweep.broken


@inlined
def propose(sweep: LabelingSweep, labeling: Labeling, moves: Moves) -> None:
    """The rows that need no trying: the plain draws, or all single moves. `try_slot` gives the others."""
    moves.rows, moves.entries = 1, 0
    size = len(labeling.labels)
    if sweep.mode == EXHAUSTIVE:
        for variable in range(size):
            for label in range(labeling.scores.shape[1]):
                if label != labeling.labels[variable] and labeling.scores[variable, label] > -np.inf:
                    put(moves, variable, label)
                    close(moves, 0.0)
    elif sweep.mode != EXTERNAL:
        _draw(sweep, labeling, moves, sweep.order[sweep.drawn])
        sweep.drawn = (sweep.drawn + 1) % size
        while sweep.mode == UNIFORM and has_room(moves):
            _draw(sweep, labeling, moves, sweep.order[sweep.position])
            sweep.position = (sweep.position + 1) % size


@inlined
def slots(sweep: LabelingSweep) -> int:
    """The most that one step looks at: one round of them."""
    return len(sweep.order) * SLOTS * (sweep.mode >= SINGLE)


@inlined
def try_slot(sweep: LabelingSweep, labeling: Labeling, moves: Moves) -> bool:
    """Go on by one slot. If it has a feasible move, that is the last row, and the caller must undo its entries."""
    _put_slot(sweep, labeling, moves, sweep.order[sweep.position])
    sweep.slot += 1
    if sweep.slot == SLOTS:
        sweep.slot, sweep.position = 0, sweep.position + 1 if sweep.position + 1 < len(sweep.order) else 0
    return open_length(moves) > 0 and _settle(sweep, labeling, moves)


@inlined
def _weight(sweep: LabelingSweep, labeling: Labeling, variable: int, label: int) -> float:
    """How likely a draw is to pick the label. It does not depend on the state."""
    if labeling.scores[variable, label] == -np.inf:
        return 0.0
    return 1.0 if sweep.mode == UNIFORM else math.sqrt(labeling.probability[variable, label]) + LEAST_WEIGHT


@compiled
def _draw(sweep: LabelingSweep, labeling: Labeling, moves: Moves, variable: int) -> None:
    """One plain draw: a new label for the variable, and who goes with it. The ratio is given the kind of move."""
    current, others, label = labeling.labels[variable], 0.0, -1
    for candidate in range(labeling.scores.shape[1]):
        weight = _weight(sweep, labeling, variable, candidate) * (candidate != current)
        others += weight
        if weight and uniform(sweep.rng) * others < weight:
            label = candidate
    if label < 0:
        close(moves, 0.0)
        return
    old, new = _weight(sweep, labeling, variable, current), _weight(sweep, labeling, variable, label)
    log_ratio = math.log(old / (others + old - new) * others / new)
    kind = 0.0 if sweep.mode == SINGLE else 1.0 if sweep.mode == UNIFORM else uniform(sweep.rng)
    if kind < RELABEL_BELOW:
        put(moves, variable, label)
    elif kind < SWAP_BELOW:
        _put_groups(labeling, moves, current, label, True)
    else:
        log_ratio += _put_split_or_merge(sweep, labeling, moves, variable, label)
    close(moves, log_ratio)


@inlined
def _put_groups(labeling: Labeling, moves: Moves, old: int, new: int, swap: bool) -> None:
    for variable in range(len(labeling.labels)):
        if labeling.labels[variable] == old or (swap and labeling.labels[variable] == new):
            put(moves, variable, old + new - labeling.labels[variable])


@inlined
def _put_split_or_merge(sweep: LabelingSweep, labeling: Labeling, moves: Moves, variable: int, label: int) -> float:
    """Into a label in use, the whole group merges. To an unused one, each other member follows with probability 1/2."""
    current, members, holders = labeling.labels[variable], 0, 0
    for other in range(len(labeling.labels)):
        members += labeling.labels[other] == current
        holders += labeling.labels[other] == label
    for other in range(len(labeling.labels)):
        if labeling.labels[other] == current and (holders or other == variable or uniform(sweep.rng) < 0.5):
            put(moves, other, label)
    if holders:
        return -math.log(2) * (members + holders - 1)
    return math.log(2) * (members - 1) if open_length(moves) < members else 0.0


@inlined
def _best_label(sweep: LabelingSweep, labeling: Labeling, variable: int, other_than: int) -> int:
    """Or -1, where the variable can have no other."""
    rank = int(sweep.ranking[variable, 0] == other_than)
    if rank == sweep.ranking.shape[1] or labeling.scores[variable, sweep.ranking[variable, rank]] == -np.inf:
        return -1
    return sweep.ranking[variable, rank]


@inlined
def _put_slot(sweep: LabelingSweep, labeling: Labeling, moves: Moves, variable: int) -> None:
    slot, current = sweep.slot, labeling.labels[variable]
    if slot < LIKELY:
        if slot < sweep.ranking.shape[1] and sweep.ranking[variable, slot] != current:
            put(moves, variable, sweep.ranking[variable, slot])
    elif sweep.mode == SINGLE:
        return
    elif slot < SPAN_SPLIT_SLOT:
        label = _best_label(sweep, labeling, variable, current)
        if label >= 0 and current != labeling.null and label != labeling.null:
            _put_groups(labeling, moves, current, label, slot == SWAP_SLOT)
    elif labeling.null >= 0 and (current != labeling.null) == (slot == SPAN_SPLIT_SLOT):
        _put_span(sweep, labeling, moves, variable)
    if slot >= LIKELY and open_length(moves) == 1:  # a single move, which has a slot of its own
        discard(moves)


@inlined
def _put_span(sweep: LabelingSweep, labeling: Labeling, moves: Moves, span: int) -> None:
    """A labelled span splits into its children, each with its best label. A null one takes theirs, merging them."""
    splitting = labeling.labels[span] != labeling.null
    label = labeling.null
    for child in range(len(labeling.labels)):
        if sweep.parent[child] == span and (labeling.labels[child] == labeling.null) == splitting:
            new = _best_label(sweep, labeling, child, labeling.null) if splitting else labeling.null
            label = label if splitting else labeling.labels[child]
            if new >= 0:
                put(moves, child, new)
    if open_length(moves):
        put(moves, span, label)


@compiled
def _settle(sweep: LabelingSweep, labeling: Labeling, moves: Moves) -> bool:
    """Close the open row if it is feasible. Split-merge first adds the cheapest changes that ease what it breaks."""
    first = moves.first[moves.rows]
    if not try_entries(sweep, labeling, moves, first, moves.entries):
        discard(moves)
        return False
    for _ in range(MOST_EASINGS if sweep.mode == SPLIT_MERGE else 0):
        row, k, logged = NO_ROW, first, 0
        while labeling.broken and row == NO_ROW and k < moves.entries:
            row = last_broken_row(labeling, logged, sweep.logged[moves.items[k]])
            k, logged = k + 1, sweep.logged[moves.items[k]]
        if row == NO_ROW:
            break
        other, label, _ = cheapest_easing(
            labeling.rows, row, labeling.scores, labeling.labels, sweep.previous, sweep.by_label
        )
        if other == NO_VARIABLE:
            break
        put(moves, other, label)
        try_label(sweep, labeling, other, label)
    if is_feasible(labeling):
        close(moves, 0.0)
        return True
    undo_entries(sweep, labeling, moves, first, moves.entries)
    discard(moves)
    return False
