"""LinearSum constraints in the kernels."""

import numpy as np

from mapgym.compiled.jit import compiled, inlined, kernel
from mapgym.compiled.records import Floats, FloatTable, Ints, Longs, Record

# Kinds of row: a constraint on indicators; the definition of a gate; a constraint that uses gates.
PLAIN, GATE, GATED = range(3)
NO_VARIABLE = NO_ROW = -1
SLACK = 1e-9


class Rows(Record):
    """Row r has the terms first[r] to first[r + 1]. See `constraints.ConstraintRows`.

    Instances and threads share these, so nothing writes to them.
    """

    first: Longs
    variable: Ints
    label: Ints
    coefficient: Floats
    limit: Floats
    kind: Ints


@compiled
def first_broken(rows: Rows, begin: int, end: int, labels: Ints, gates: Ints) -> int:
    """Or NO_ROW. `gates` is the caller's current scratch, with an entry for each row."""
    for row in range(begin, end):
        activity = 0.0
        for term in range(rows.first[row], rows.first[row + 1]):
            variable, label = rows.variable[term], rows.label[term]
            active = gates[row - label] if variable == NO_VARIABLE else np.int32(labels[variable] == label)
            activity += rows.coefficient[term] * active
        holds = activity <= rows.limit[row] + SLACK
        if rows.kind[row] == GATE:
            gates[row] = holds
        elif not holds:
            return row
    return NO_ROW


@kernel
def _find_broken(rows: Rows, begin: int, end: int, labels: np.ndarray, gates: np.ndarray) -> int:
    return first_broken(rows, begin, end, labels, gates)


def find_broken(rows: Rows, labels: np.ndarray, begin: int = 0) -> int:
    """The first broken row from `begin`, which must be where a constraint starts; or NO_ROW."""
    return _find_broken(rows, begin, len(rows.limit), labels.astype(np.int32), np.empty(len(rows.limit), np.int32))


@inlined
def spread(rows: Rows, term: int, end: int, by_label: Floats) -> int:
    """Write one variable's coefficients, which start at `term`, by label. Returns the next variable's first term."""
    variable = rows.variable[term]
    for label in range(len(by_label)):
        by_label[label] = 0.0
    while term < end and rows.variable[term] == variable:
        by_label[rows.label[term]] = rows.coefficient[term]
        term += 1
    return term


@compiled
def cheapest_easing(
    rows: Rows, row: int, scores: FloatTable, labels: Ints, frozen: Ints, by_label: Floats
) -> tuple[int, int, int]:
    """The change of one label that lowers a plain row's sum and loses the least score.

    Returns the variable (or NO_VARIABLE), its new label, and its first term in the row.
    """
    best = (NO_VARIABLE, 0, 0)
    least_loss = np.inf
    term, end = rows.first[row], rows.first[row + 1]
    while term < end:
        start, variable = term, np.int64(rows.variable[term])
        current, held = labels[variable], 0.0
        while term < end and rows.variable[term] == variable:
            held = rows.coefficient[term] if rows.label[term] == current else held
            term += 1
        if frozen[variable]:
            continue
        if held > 0:
            spread(rows, start, end, by_label)
            for label in range(len(by_label)):
                loss = scores[variable, current] - scores[variable, label]
                if by_label[label] < held and loss < least_loss:
                    best, least_loss = (variable, label, start), loss  # type: ignore[assignment]
        else:  # then only a label that the row mentions can lower it
            for other in range(start, term):
                loss = scores[variable, current] - scores[variable, rows.label[other]]
                if rows.coefficient[other] < held and loss < least_loss:
                    best, least_loss = (variable, np.int64(rows.label[other]), start), loss  # type: ignore[assignment]
    return best
