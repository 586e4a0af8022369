"""The integer program of a factor graph.

It has a binary variable for each label, and a continuous one for each entry of a table. A variable takes one label,
and a table's entries with a label add up to that label's variable.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mapgym.graphs import precision, solver
from mapgym.graphs.budget import Budget
from mapgym.graphs.factored.pruning import pruned
from mapgym.graphs.factored.slices import label_firsts, slices_of, write_hopes
from mapgym.graphs.factored.tables import Tables
from mapgym.graphs.interface import Assignment

MOST_COEFFICIENTS = 400_000  # a larger program is not built
COEFFICIENTS_PER_SECOND = 20_000  # nor is one that is too large for the time left, since HiGHS would get nowhere
SLACK = 1 + 1e-9  # for rounding, where entries are compared with a sum of them


class LeastLoss(NamedTuple):
    answer: Assignment
    floor: float  # no answer has a lower loss; infinite if none is valid
    is_optimal: bool


def loss_of(tables: Tables, answer: Assignment) -> float:
    return -tables.total(answer)


def least_loss(tables: Tables, start: Assignment, budget: Budget) -> LeastLoss:
    """For tables with no entry above 0. What alone would lose more than `start` does is left out of the program."""
    ceiling = min(loss_of(tables, start) * SLACK, np.finfo(np.float64).max)
    hopes = np.zeros(tables.domains.sum())
    write_hopes(slices_of(tables), 0, len(start), hopes)
    core = pruned(tables, hopes >= -ceiling, start, budget)
    if core is None:
        return LeastLoss(start, math.inf, True)
    outcome = _solved(core.tables, core.start, ceiling, budget)
    return outcome._replace(answer=core.restored(outcome.answer))


def _solved(tables: Tables, start: Assignment, ceiling: float, budget: Budget) -> LeastLoss:
    loss = loss_of(tables, start)
    if tables.domains.max() == 1:
        return LeastLoss(start, loss, True)
    entries = np.flatnonzero(tables.entries >= -ceiling)
    factors = np.searchsorted(tables.table_first, entries, "right") - 1
    if not np.bincount(factors, minlength=len(tables)).all():
        return LeastLoss(start, math.inf, True)
    arities = tables.arities[factors]
    coefficients = int(arities.sum() + tables.domains[tables.scopes].sum())
    if coefficients > MOST_COEFFICIENTS:
        return LeastLoss(start, 0.0, False)
    if coefficients > COEFFICIENTS_PER_SECOND * budget.seconds_left:
        budget.timed_out = True
        return LeastLoss(start, 0.0, False)

    constant = -math.fsum(tables.entries[entries[arities == 0]].tolist())
    entries, factors = entries[arities > 0], factors[arities > 0]
    program = _program(tables, entries, factors)
    firsts = label_firsts(tables)
    known = None
    if loss < math.inf:
        known = np.append(np.zeros(firsts[-1]), entries == tables.selected(start)[factors])
        known[firsts[:-1] + start] = 1
    result = solver.minimise(program, budget, known)

    answer = start
    if result.values is not None:
        found = np.flatnonzero(result.values[: firsts[-1]] > 0.5) - firsts[:-1]
        answer = min(start, found, key=lambda labels: loss_of(tables, labels))
        loss = loss_of(tables, answer)
    floor = min(constant + result.floor, loss)
    is_optimal = floor == loss or precision.meets(loss, floor, max(program.costs.max(), 1.0))
    return LeastLoss(answer, floor, is_optimal)


def _program(tables: Tables, entries: np.ndarray, factors: np.ndarray) -> solver.Program:
    """It has a row for each variable, and then one for each label of each place in a factor's scope."""
    size = len(tables.domains)
    firsts = label_firsts(tables)
    labels = int(firsts[-1])
    widths = tables.domains[tables.scopes]
    row_first = size + np.append(0, np.cumsum(widths))
    slice_rows = np.arange(size, row_first[-1])
    slice_labels = slice_rows + np.repeat(firsts[tables.scopes] - row_first[:-1], widths)

    rows = [np.repeat(np.arange(size), tables.domains), slice_rows]
    columns = [np.arange(labels), slice_labels]
    for axis in range(tables.arities.max()):
        having = np.flatnonzero(tables.arities[factors] > axis)
        places = tables.scope_first[factors[having]] + axis
        within = entries[having] - tables.table_first[factors[having]]
        rows.append(row_first[places] + within // tables.strides[places] % widths[places])
        columns.append(labels + having)
    coefficients = np.ones(sum(map(len, rows)))
    coefficients[labels : labels + len(slice_rows)] = -1
    table = sparse.csr_array(
        (coefficients, (np.concatenate(rows), np.concatenate(columns))), shape=(row_first[-1], labels + len(entries))
    )
    costs = np.append(np.zeros(labels), -tables.entries[entries])
    return solver.Program(costs, table, np.append(np.ones(size), np.zeros(len(slice_rows))), True, labels)
