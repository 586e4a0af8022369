"""The current labeling. Changing a label updates the rows, factors and counts that it touches, and can be undone."""

import numpy as np

from mapgym.compiled.jit import compiled, inlined
from mapgym.compiled.records import Fixed, Floats, FloatTable, Ints, Record
from mapgym.graphs.labeling.interactions import Interactions, pair_score
from mapgym.graphs.labeling.rows import NO_ROW, PLAIN, SLACK, Rows, first_broken

FACTOR_NAMES = ("local", "probability", "label_pairs", "label_sequence", "labelled")
LOCAL, PROBABILITY, LABEL_PAIRS, LABEL_SEQUENCE, LABELLED, CORRECT, TALLIES = range(7)
NO_LABEL = -1


class Board(Record):
    rows: Rows
    scores: FloatTable
    probability: FloatTable
    interactions: Interactions
    null: Fixed  # NO_LABEL where there is none
    gated: Fixed  # whether any row uses gates
    gold: Ints  # NO_LABEL where no label would be right, and throughout when blind
    labels: Ints
    tallies: Floats  # the factors, and the count of CORRECT labels
    activity: Floats  # by row: its sum
    broken: int  # plain rows past their limit
    # Chains of the terms of each indicator (variable * labels + label), and of the two ends of each pair factor.
    first_term: Ints
    next_term: Ints
    term_row: Ints
    first_end: Ints
    next_end: Ints


def probabilities(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def new_board(rows: Rows, scores: np.ndarray, interactions: Interactions, null: int, gold: np.ndarray) -> Board:
    """`link_terms` and `recount` complete it."""
    gated = bool(rows.kind.any())
    if gated:  # the gates are scratch, which episodes on other threads must not share
        rows = Rows(**rows.__getstate__() | {"gate": rows.gate.copy()})
    return Board(
        rows=rows,
        scores=scores,
        probability=probabilities(scores),
        interactions=interactions,
        null=null,
        gated=gated,
        gold=gold,
        labels=np.zeros(len(scores), np.int32),
        tallies=np.zeros(TALLIES),
        activity=np.zeros(len(rows.limit)),
        broken=0,
        first_term=np.full(scores.size, -1, np.int32),
        next_term=np.zeros(len(rows.variable), np.int32),
        term_row=np.zeros(len(rows.variable), np.int32),
        first_end=np.full(len(scores), -1, np.int32),
        next_end=np.zeros(2 * len(interactions.pairs), np.int32),
    )


@inlined
def link_terms(board: Board) -> None:
    rows, pairs = board.rows, board.interactions.pairs
    for row in range(len(rows.limit)):
        for term in range(rows.first[row], rows.first[row + 1] if rows.kind[row] == PLAIN else 0):
            indicator = rows.variable[term] * board.scores.shape[1] + rows.label[term]
            board.next_term[term], board.first_term[indicator] = board.first_term[indicator], term
            board.term_row[term] = row
    for end in range(2 * len(pairs)):
        variable = pairs[end // 2, end % 2]
        board.next_end[end], board.first_end[variable] = board.first_end[variable], end


@compiled
def recount(board: Board) -> None:
    """Bring all that depends on the labels up to date with them."""
    for k in range(TALLIES):
        board.tallies[k] = 0
    for row in range(len(board.activity)):
        board.activity[row] = 0
    for variable in range(len(board.labels)):
        _tally(board, variable, 1.0)
        term = board.first_term[variable * board.scores.shape[1] + board.labels[variable]]
        while term >= 0:
            board.activity[board.term_row[term]] += board.rows.coefficient[term]
            term = board.next_term[term]
    for pair in range(len(board.interactions.pairs)):
        board.tallies[LABEL_PAIRS] += pair_score(board.interactions, pair, board.labels)
    board.broken = 0
    for row in range(len(board.activity)):
        board.broken += board.rows.kind[row] == PLAIN and board.activity[row] > board.rows.limit[row] + SLACK


@inlined
def _tally(board: Board, variable: int, sign: float) -> None:
    label = board.labels[variable]
    board.tallies[LOCAL] += sign * board.scores[variable, label]
    board.tallies[PROBABILITY] += sign * board.probability[variable, label]
    board.tallies[LABELLED] += sign * (label != board.null)
    board.tallies[CORRECT] += sign * (label == board.gold[variable])


@inlined
def _count(board: Board, variable: int, sign: float) -> None:
    """Add the variable's label to all that it touches, or take it away."""
    _tally(board, variable, sign)
    end = board.first_end[variable]
    while end >= 0:
        board.tallies[LABEL_PAIRS] += sign * pair_score(board.interactions, end // 2, board.labels)
        end = board.next_end[end]
    term = board.first_term[variable * board.scores.shape[1] + board.labels[variable]]
    while term >= 0:
        row = board.term_row[term]
        before, limit = board.activity[row], board.rows.limit[row] + SLACK
        board.activity[row] += sign * board.rows.coefficient[term]
        board.broken += (board.activity[row] > limit) - (before > limit)
        term = board.next_term[term]


@compiled
def relabel(board: Board, variable: int, label: int) -> None:
    """`label` must be one that the variable can have. LABEL_SEQUENCE is the caller's to update."""
    _count(board, variable, -1.0)
    board.labels[variable] = label
    _count(board, variable, 1.0)


@inlined
def broken_row_of(board: Board, variable: int, label: int) -> int:
    """A broken plain row that mentions this indicator, or NO_ROW."""
    term = board.first_term[variable * board.scores.shape[1] + label]
    while term >= 0:
        row = board.term_row[term]
        if board.activity[row] > board.rows.limit[row] + SLACK:
            return row
        term = board.next_term[term]
    return NO_ROW


@inlined
def is_feasible(board: Board) -> bool:
    if board.broken or not board.gated:
        return board.broken == 0
    return first_broken(board.rows, 0, len(board.activity), board.labels) == NO_ROW
