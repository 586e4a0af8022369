"""A compiled branch and bound, for the many small problems of a training loop.

A node takes each variable's best remaining label, which bounds all below it. If that breaks a row, the search branches
on a variable that can ease the row: it does, or it never will. Otherwise it branches on whether some variable keeps its
label.

With interacting factors, labels are ranked by their *hopes*: their scores with the most that their pairs can add. The
search then branches where `bounds` promise more than the node's labeling gets.
"""

import numpy as np

from mapgym.compiled.jit import compiled, inlined, kernel
from mapgym.compiled.records import Fixed, Floats, FloatTable, Ints, IntTable, Record
from mapgym.graphs.labeling.bounds import UNUSED, Bounds, bounds_of, loosest_variable, sequence_bound, write_hopes
from mapgym.graphs.labeling.interactions import Interactions, interaction_score
from mapgym.graphs.labeling.rows import NO_ROW, NO_VARIABLE, PLAIN, Rows, cheapest_easing, first_broken, spread

NODES = 20_000
VARIABLE, LABEL, SIDE = range(3)  # columns of `Solver.branches`
BEGIN, END = range(2)  # columns of `Solver.spans`
CHANGED, KEPT = range(2)
GAP = 1e-9  # as `Solver.gap`, for a classifier's scores


class Solver(Record):
    rows: Rows
    spans: IntTable  # (begin, end) runs of rows; those from first_span to last_span are the problem's
    first_span: int
    last_span: int
    size: int
    scores: FloatTable  # -inf for a label that is ruled out. The search changes them, and puts them back.
    hopes: FloatTable  # at the current node. Without interactions, this is the array `scores`.
    interactions: Interactions
    interacts: Fixed  # if so, it keeps only one answer, and `size` is that of `scores`
    bounds: Bounds
    gap: float  # a node is left unless its bound is above the answers by more than this
    takes_any: int  # whether to stop at the first feasible labeling
    node_limit: int
    nodes: int  # visited so far, over all searches
    answers: IntTable  # the best labelings found, best first
    values: Floats  # their scores; -inf where there is none
    # Scratch
    labels: Ints
    depth: int
    branches: IntTable
    saved: FloatTable  # by depth: the variable's scores before the branch
    changes: IntTable  # by depth: which labels count as a change
    by_label: Floats
    frozen: Ints  # all 0
    gates: Ints  # by row


def new_solver(rows: Rows, spans: np.ndarray, scores: np.ndarray, interactions: Interactions, keep: int = 1) -> Solver:
    size, labels = scores.shape
    depth = min(size * labels, 4 * size + 200)
    scores = np.array(scores, np.float64, order="C")
    interacts = bool(len(interactions.pairs) or len(interactions.keys))
    return Solver(
        rows=rows,
        spans=spans,
        first_span=0,
        last_span=len(spans),
        size=size,
        scores=scores,
        hopes=scores.copy() if interacts else scores,
        interactions=interactions,
        interacts=interacts,
        bounds=bounds_of(scores, interactions) if interacts else UNUSED,
        gap=GAP,
        takes_any=False,
        node_limit=NODES,
        nodes=0,
        answers=np.zeros((keep, size), np.int32),
        values=np.zeros(keep),
        labels=np.zeros(size, np.int32),
        depth=0,
        branches=np.zeros((depth, 3), np.int32),
        saved=np.empty((depth, labels)),
        changes=np.empty((depth, labels), np.int32),
        by_label=np.zeros(labels),
        frozen=np.zeros(size, np.int32),
        gates=np.zeros(len(rows.limit), np.int32),
    )


@compiled
def search(solver: Solver) -> bool:
    """Fill `answers` and `values`. Returns whether they are proven: if not, they are only the best so far."""
    for rank in range(len(solver.values)):
        solver.values[rank] = -np.inf
    for variable in range(solver.size):
        _take_best(solver, variable)
    solver.depth = 0
    proven = False
    fresh = True
    for _ in range(solver.node_limit):
        solver.nodes += 1
        variable = _visit(solver, fresh)
        if solver.takes_any and solver.values[0] > -np.inf:
            proven = True
            break
        fresh = variable != NO_VARIABLE  # the KEPT side has its parent's labels, which have been recorded
        if fresh and solver.depth == len(solver.branches):
            break
        if fresh:
            _branch(solver, variable)
        elif not _backtrack(solver):
            proven = True
            break
    while solver.depth:
        _restore(solver)
        solver.depth -= 1
    return proven


@kernel
def solve(solver: Solver) -> bool:
    return search(solver)


@inlined
def _take_best(solver: Solver, variable: int) -> None:
    best = 0
    for label in range(1, solver.scores.shape[1]):
        if solver.hopes[variable, label] > solver.hopes[variable, best]:
            best = label
    solver.labels[variable] = best


@inlined
def _visit(solver: Solver, fresh: bool) -> int:
    """The variable to branch on, with `by_label` below its own label's for the changes; or NO_VARIABLE at a leaf."""
    worst_kept = len(solver.values) - 1
    bound = _interacting_bound(solver) if solver.interacts else _total(solver, solver.scores)
    if not bound > solver.values[worst_kept] + solver.gap:
        return NO_VARIABLE
    rows = solver.rows
    row = NO_ROW
    span = solver.first_span
    while row == NO_ROW and span < solver.last_span:
        begin, end = np.int64(solver.spans[span, BEGIN]), np.int64(solver.spans[span, END])
        row = first_broken(rows, begin, end, solver.labels, solver.gates)  # type: ignore[arg-type]
        span += 1
    if row != NO_ROW and rows.kind[row] == PLAIN:
        variable, _, term = cheapest_easing(rows, row, solver.hopes, solver.labels, solver.frozen, solver.by_label)
        if variable != NO_VARIABLE:
            spread(rows, term, rows.first[row + 1], solver.by_label)
        return variable
    if row == NO_ROW and (fresh or solver.interacts):
        interacting = interaction_score(solver.interactions, solver.labels, solver.size)
        _record(solver, _total(solver, solver.scores) + interacting)
    if not bound > solver.values[worst_kept] + solver.gap:
        return NO_VARIABLE
    return _loosest(solver) if row == NO_ROW and solver.interacts else _least_sure(solver)


@inlined
def _total(solver: Solver, scores: FloatTable) -> float:
    total = 0.0
    for variable in range(solver.size):
        total += scores[variable, solver.labels[variable]]
    return total


@compiled
def _interacting_bound(solver: Solver) -> float:
    """It also chooses the node's labels."""
    write_hopes(solver.bounds, solver.interactions, solver.scores, solver.hopes)
    for variable in range(solver.size):
        _take_best(solver, variable)
    sequence = sequence_bound(solver.bounds, solver.interactions, solver.scores, solver.labels)
    return _total(solver, solver.hopes) + sequence


@compiled
def _loosest(solver: Solver) -> int:
    """The variable whose label makes the pairs' bound loosest; or else the next whose symbol is open."""
    variable, slack = loosest_variable(solver.bounds, solver.interactions, solver.labels)
    if slack > solver.gap:
        for label in range(len(solver.by_label)):
            solver.by_label[label] = label == solver.labels[variable]
        return variable
    variable = solver.bounds.first_open
    if variable == solver.size:  # all that is left of the bound's lead is rounding
        return NO_VARIABLE
    symbols = solver.interactions.symbols
    for label in range(len(solver.by_label)):
        solver.by_label[label] = symbols[label] == symbols[solver.labels[variable]]
    return variable


@inlined
def _record(solver: Solver, value: float) -> None:
    rank = len(solver.values) - 1
    if value <= solver.values[rank]:
        return
    while rank > 0 and solver.values[rank - 1] < value:
        solver.values[rank] = solver.values[rank - 1]
        for variable in range(solver.size):
            solver.answers[rank, variable] = solver.answers[rank - 1, variable]
        rank -= 1
    solver.values[rank] = value
    for variable in range(solver.size):
        solver.answers[rank, variable] = solver.labels[variable]


@inlined
def _least_sure(solver: Solver) -> int:
    """The variable whose second label is closest to its first."""
    best, least_loss = NO_VARIABLE, np.inf
    for variable in range(solver.size):
        current = solver.labels[variable]
        for label in range(len(solver.by_label)):
            loss = solver.hopes[variable, current] - solver.hopes[variable, label]
            if label != current and loss < least_loss:
                best, least_loss = variable, loss
    if best != NO_VARIABLE:
        for label in range(len(solver.by_label)):
            solver.by_label[label] = label == solver.labels[best]
    return best


@inlined
def _branch(solver: Solver, variable: int) -> None:
    depth, current = solver.depth, solver.labels[variable]
    solver.branches[depth, VARIABLE], solver.branches[depth, LABEL] = variable, current
    solver.branches[depth, SIDE] = CHANGED
    for label in range(len(solver.by_label)):
        solver.saved[depth, label] = solver.scores[variable, label]
        solver.changes[depth, label] = solver.by_label[label] < solver.by_label[current]
        if not solver.changes[depth, label]:
            solver.scores[variable, label] = -np.inf
    _take_best(solver, variable)
    solver.depth += 1


@inlined
def _restore(solver: Solver) -> None:
    depth = solver.depth - 1
    variable = solver.branches[depth, VARIABLE]
    solver.labels[variable] = solver.branches[depth, LABEL]
    for label in range(len(solver.by_label)):
        solver.scores[variable, label] = solver.saved[depth, label]


@inlined
def _backtrack(solver: Solver) -> bool:
    """Go to the KEPT side of the deepest branch that has not been there. False if there is none."""
    while solver.depth:
        _restore(solver)
        depth = solver.depth - 1
        if solver.branches[depth, SIDE] == CHANGED:
            solver.branches[depth, SIDE] = KEPT
            for label in range(len(solver.by_label)):
                if solver.changes[depth, label]:
                    solver.scores[solver.branches[depth, VARIABLE], label] = -np.inf
            return True
        solver.depth -= 1
    return False
