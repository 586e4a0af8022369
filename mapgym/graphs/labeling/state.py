"""The current labeling. Changing a label updates the constraints' rows that it touches, and can be undone."""

import numpy as np

from mapgym.compiled import exact_sums
from mapgym.compiled.jit import compiled, inlined
from mapgym.compiled.records import Fixed, Floats, FloatTable, Ints, Record
from mapgym.graphs.labeling.features import FACTORS, LABEL_PAIRS, LABELLED, LOCAL, PROBABILITY
from mapgym.graphs.labeling.interactions import Interactions, pair_score
from mapgym.graphs.labeling.rows import NO_ROW, PLAIN, SLACK, Rows, first_broken

CORRECT = FACTORS  # in `Labeling.tallies`, after the factors
TALLIES = FACTORS + 1
NO_LABEL = -1


class Labeling(Record):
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
    gates: Ints  # scratch, by row
    broken: int  # plain rows past their limit
    # What `relabel` has overwritten in `activity` since `logged` was 0. There is room for each variable to change once.
    logged: int
    logged_row: Ints
    logged_activity: Floats
    # Chains of the terms of each indicator (variable * labels + label), and of the two ends of each pair factor.
    first_term: Ints
    next_term: Ints
    term_row: Ints
    first_end: Ints
    next_end: Ints
    sums_exactly: Fixed  # the pairs' scores, since some are huge
    exact_sum: Floats  # scratch


def probabilities(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def new_labeling(
    rows: Rows, scores: np.ndarray, interactions: Interactions, null: int, gold: np.ndarray, sums_exactly: bool
) -> Labeling:
    """`link_terms` and `recount` complete it."""
    return Labeling(
        rows=rows,
        scores=scores,
        probability=probabilities(scores),
        interactions=interactions,
        null=null,
        gated=bool(rows.kind.any()),
        gold=gold,
        labels=np.zeros(len(scores), np.int32),
        tallies=np.zeros(TALLIES),
        activity=np.zeros(len(rows.limit)),
        gates=np.zeros(len(rows.limit), np.int32),
        broken=0,
        logged=0,
        logged_row=np.empty(2 * len(rows.variable), np.int32),
        logged_activity=np.empty(2 * len(rows.variable)),
        first_term=np.full(scores.size, -1, np.int32),
        next_term=np.zeros(len(rows.variable), np.int32),
        term_row=np.zeros(len(rows.variable), np.int32),
        first_end=np.full(len(scores), -1, np.int32),
        next_end=np.zeros(2 * len(interactions.pairs), np.int32),
        sums_exactly=sums_exactly,
        exact_sum=exact_sums.new_sum() if sums_exactly else np.empty(0),
    )


@inlined
def link_terms(labeling: Labeling) -> None:
    rows, pairs = labeling.rows, labeling.interactions.pairs
    for row in range(len(rows.limit)):
        for term in range(rows.first[row], rows.first[row + 1] if rows.kind[row] == PLAIN else 0):
            indicator = rows.variable[term] * labeling.scores.shape[1] + rows.label[term]
            labeling.next_term[term], labeling.first_term[indicator] = labeling.first_term[indicator], term
            labeling.term_row[term] = row
    for end in range(2 * len(pairs)):
        variable = pairs[end // 2, end % 2]
        labeling.next_end[end], labeling.first_end[variable] = labeling.first_end[variable], end


@compiled
def recount(labeling: Labeling) -> None:
    """Bring all that depends on the labels up to date with them."""
    for k in range(TALLIES):
        labeling.tallies[k] = 0
    for row in range(len(labeling.activity)):
        labeling.activity[row] = 0
    for variable in range(len(labeling.labels)):
        label = labeling.labels[variable]
        labeling.tallies[LOCAL] += labeling.scores[variable, label]
        labeling.tallies[PROBABILITY] += labeling.probability[variable, label]
        labeling.tallies[LABELLED] += label != labeling.null
        labeling.tallies[CORRECT] += label == labeling.gold[variable]
        term = labeling.first_term[variable * labeling.scores.shape[1] + label]
        while term >= 0:
            labeling.activity[labeling.term_row[term]] += labeling.rows.coefficient[term]
            term = labeling.next_term[term]
    for pair in range(len(labeling.interactions.pairs)):
        labeling.tallies[LABEL_PAIRS] += pair_score(labeling.interactions, pair, labeling.labels)
    labeling.broken = 0
    for row in range(len(labeling.activity)):
        labeling.broken += (
            labeling.rows.kind[row] == PLAIN and labeling.activity[row] > labeling.rows.limit[row] + SLACK
        )


@inlined
def _count_in_rows(labeling: Labeling, variable: int, sign: float) -> None:
    """Add the variable's label to the rows that mention it, or take it away."""
    broken, logged = labeling.broken, labeling.logged
    term = labeling.first_term[variable * labeling.scores.shape[1] + labeling.labels[variable]]
    while term >= 0:
        row = labeling.term_row[term]
        before, limit = labeling.activity[row], labeling.rows.limit[row] + SLACK
        after = before + sign * labeling.rows.coefficient[term]
        labeling.activity[row] = after
        labeling.logged_row[logged], labeling.logged_activity[logged] = row, before
        logged += 1
        broken += int(after > limit) - int(before > limit)
        term = labeling.next_term[term]
    labeling.broken, labeling.logged = broken, logged


@inlined
def relabel(labeling: Labeling, variable: int, label: int) -> None:
    """`label` must be one that the variable can have. The tallies are the caller's to update."""
    _count_in_rows(labeling, variable, -1.0)
    labeling.labels[variable] = label
    _count_in_rows(labeling, variable, 1.0)


@inlined
def restore_activity(labeling: Labeling) -> None:
    """As it was when `logged` was 0. The rest is the caller's to put back."""
    for entry in range(labeling.logged - 1, -1, -1):
        labeling.activity[labeling.logged_row[entry]] = labeling.logged_activity[entry]


@inlined
def last_broken_row(labeling: Labeling, first: int, end: int) -> int:
    """Among these entries of the log; or NO_ROW."""
    found = NO_ROW
    for entry in range(first, end):
        row = labeling.logged_row[entry]
        found = max(found, row if labeling.activity[row] > labeling.rows.limit[row] + SLACK else NO_ROW)
    return found


@inlined
def plus_pairs(labeling: Labeling, variable: int, sign: float, total: float) -> float:
    """`total`, with the scores of the variable's pair factors added or taken away."""
    end = labeling.first_end[variable]
    while end >= 0:
        total += sign * pair_score(labeling.interactions, end >> 1, labeling.labels)
        end = labeling.next_end[end]
    return total


@compiled
def add_pairs_exactly(labeling: Labeling, variable: int, sign: float) -> None:
    """`plus_pairs`, on `exact_sum`."""
    end = labeling.first_end[variable]
    while end >= 0:
        exact_sums.add(labeling.exact_sum, sign * pair_score(labeling.interactions, end >> 1, labeling.labels))
        end = labeling.next_end[end]


@compiled
def exact_pairs_total(labeling: Labeling) -> float:
    exact_sums.clear(labeling.exact_sum)
    for pair in range(len(labeling.interactions.pairs)):
        exact_sums.add(labeling.exact_sum, pair_score(labeling.interactions, pair, labeling.labels))
    return exact_sums.total(labeling.exact_sum)


@inlined
def is_feasible(labeling: Labeling) -> bool:
    if labeling.broken or not labeling.gated:
        return labeling.broken == 0
    return first_broken(labeling.rows, 0, len(labeling.activity), labeling.labels, labeling.gates) == NO_ROW
