"""Removing the labels that an optimal answer can do without.

A label goes if a factor forbids it whatever the other variables do, or if another label of its variable is at least
as good whatever they do. The second rule is known as dead-end elimination, with Goldstein's criterion.
"""

from typing import NamedTuple

import numpy as np

from mapgym.compiled.jit import compiled, kernel
from mapgym.compiled.records import Bytes, Floats, Longs, Record
from mapgym.graphs.budget import Budget
from mapgym.graphs.factored.slices import (
    Slices,
    all_labels,
    label_firsts,
    slices_of,
    stretches,
    strike_out,
    write_hopes,
)
from mapgym.graphs.factored.tables import Tables
from mapgym.graphs.interface import Assignment

RIVALS = 4  # the labels of each variable, those with the highest hopes, with which its others are compared
LEAST_SHRINKING = 0.01  # a round that removes a smaller share of the entries is the last
ROUNDING = 1e-13  # of the sizes of a sum's terms


class Core(NamedTuple):
    """A model with the same variables and the same optimum as another, and fewer labels."""

    tables: Tables
    labels: np.ndarray  # for each of its labels, variable by variable: the label of the other model
    start: Assignment  # no worse than the answer that was given

    def restored(self, answer: Assignment) -> Assignment:
        """The same answer, in the other model's labels."""
        return self.labels[label_firsts(self.tables)[:-1] + answer]


class _Contest(Record):
    is_alive: Bytes  # by variable and label
    hopes: Floats  # the same. A label that has been a rival has none left.
    answer: Longs
    # Scratch, by label of one variable
    leads: Floats  # the most by which it can beat the rival
    sizes: Floats  # of the terms of that sum


def pruned(tables: Tables, is_allowed: np.ndarray, start: Assignment, budget: Budget) -> Core | None:
    """None if some variable is left without a label, so that no valid answer exists."""
    tables = tables.unshared()
    whole = Core(tables, all_labels(tables), start)
    core = whole if is_allowed.all() else _restricted(whole, slices_of(tables), is_allowed)
    while core is not None and budget.allows_more():
        tables = core.tables
        slices = slices_of(tables)
        contest = _Contest(
            is_alive=np.ones(len(core.labels), np.int8),
            hopes=np.zeros(len(core.labels)),
            answer=core.start.copy(),
            leads=np.zeros(len(slices.by_label)),
            sizes=np.zeros(len(slices.by_label)),
        )
        for first, end in stretches(tables):
            if budget.allows_more():
                write_hopes(slices, first, end, contest.hopes)
                _eliminate(slices, contest, first, end)
        if contest.is_alive.all():
            break
        core = _restricted(core._replace(start=contest.answer), slices, contest.is_alive != 0)
        if core is not None and len(core.tables.entries) >= (1 - LEAST_SHRINKING) * len(tables.entries):
            break
    return core


def _restricted(core: Core, slices: Slices, is_alive: np.ndarray) -> Core | None:
    """A variable with one label leaves its factors' scopes. No entries are added up, so nothing is rounded."""
    tables = core.tables
    firsts = label_firsts(tables)
    alive_before = np.append(0, np.cumsum(is_alive))
    domains = np.diff(alive_before[firsts])
    if not domains.all():
        return None
    is_kept = np.ones(len(tables.entries), bool)
    strike_out(slices, is_alive, is_kept)
    stays = domains[tables.scopes] > 1
    arities = np.bincount(tables.owners[stays], minlength=len(tables))
    start = np.minimum(alive_before[firsts[:-1] + core.start] - alive_before[firsts[:-1]], domains - 1)
    return Core(Tables(domains, arities, tables.scopes[stays], tables.entries[is_kept]), core.labels[is_alive], start)


@kernel
def _eliminate(slices: Slices, contest: _Contest, first: int, end: int) -> None:
    for variable in range(first, end):
        offset, labels = slices.label_first[variable], slices.domains[variable]
        for label in range(labels):
            contest.is_alive[offset + label] = contest.hopes[offset + label] > -np.inf
        for _ in range(RIVALS):
            rival = 0
            for label in range(labels):
                if contest.hopes[offset + label] > contest.hopes[offset + rival]:
                    rival = label
            if contest.hopes[offset + rival] == -np.inf:
                break
            contest.hopes[offset + rival] = -np.inf
            _write_leads(slices, contest, variable, rival)
            for label in range(labels):
                if label != rival and contest.leads[label] + ROUNDING * contest.sizes[label] <= 0:
                    contest.is_alive[offset + label] = 0
                    contest.hopes[offset + label] = -np.inf
                    if contest.answer[variable] == label:
                        contest.answer[variable] = rival


@compiled
def _write_leads(slices: Slices, contest: _Contest, variable: int, rival: int) -> None:
    labels, entries = slices.domains[variable], slices.entries
    for label in range(labels):
        contest.leads[label] = 0.0
        contest.sizes[label] = 0.0
    for k in range(slices.place_first[variable], slices.place_first[variable + 1]):
        factor, stride = slices.owners[slices.places[k]], slices.strides[slices.places[k]]
        for label in range(labels):
            slices.by_label[label] = -np.inf
        for block in range(slices.starts[factor], slices.ends[factor], stride * labels):
            for label in range(labels):
                for entry in range(block, block + stride):
                    lead = entries[entry + label * stride] - entries[entry + rival * stride]
                    if lead > slices.by_label[label]:  # never so where both are forbidden, and the lead is no number
                        slices.by_label[label] = lead
        for label in range(labels):
            contest.leads[label] += slices.by_label[label]
            contest.sizes[label] += abs(slices.by_label[label])
