"""Message passing, which moves weight between a model's tables and leaves each answer's objective as it is.

The sum of the tables' highest entries bounds the objective, and each move lowers that bound towards the linear
relaxation's. Ordered passes, as in tree-reweighted message passing, do so quickly. Even passes then spread the weight,
so that few entries tie. The tables are not changed: a *shift* is what has been added to one slice of a factor.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from mapgym.compiled.jit import compiled, inlined, kernel
from mapgym.compiled.records import Floats, Longs, Record
from mapgym.graphs.budget import Budget
from mapgym.graphs.factored.slices import Slices, label_firsts, slices_of, stretches
from mapgym.graphs.factored.tables import Tables
from mapgym.graphs.interface import Assignment

FORWARD, BACKWARD, EVEN = 1, -1, 0
PASSES = (FORWARD, BACKWARD) * 5  # between two looks at the bound
MOST_ROUNDS = 30
LEAST_PROGRESS = 1e-5  # of a round, as a share of all progress so far
EVEN_PASSES = 20
MOST_SHIFTS = 100_000_000
PASSING_SHARE = 0.7  # of the time that is left, so that some remains for decoding
ROUNDING = 1e-13  # of the sizes of a sum's terms


class Levelled(NamedTuple):
    """An answer's objective is `bound` plus the entries that it selects in `tables`, of which none is above 0."""

    tables: Tables
    bound: float  # minus infinity if there is no valid answer


def levelled(tables: Tables) -> Levelled:
    """Each table, less its highest entry. None may be shared."""
    highest = tables.highest(tables.entries)
    lowered = tables.entries - np.repeat(np.where(highest > -np.inf, highest, 0), tables.sizes)
    return Levelled(Tables(tables.domains, tables.arities, tables.scopes, lowered), math.fsum(highest.tolist()))


class _ShiftedTables(Record):
    slices: Slices
    spreads: Floats  # by factor: from its lowest entry to its highest
    shift_first: Longs  # by place: where the shifts of its labels begin
    shifts: Floats  # minus infinity for a label that is ruled out
    beliefs: Floats  # by variable and label: the weight that it holds


class Messages:
    """Each method stops early if its budget runs out."""

    def __init__(self, tables: Tables, is_allowed: np.ndarray) -> None:
        """`is_allowed` is by variable and label."""
        self.tables = tables
        self.progress: list[float] = []  # by round: the weight that has left the tables and the beliefs
        self._runs = list(stretches(tables))
        shift_first = np.append(0, np.cumsum(tables.domains[tables.scopes]))
        with np.errstate(invalid="ignore"):  # for a table that allows nothing
            spreads = tables.highest(tables.entries) + tables.highest(-tables.entries)
        self._weights = _ShiftedTables(
            slices=slices_of(tables),
            spreads=np.nan_to_num(spreads, nan=np.inf, posinf=np.inf),
            shift_first=shift_first,
            shifts=np.zeros(shift_first[-1]),
            beliefs=np.where(is_allowed, 0, -np.inf),
        )

    @property
    def has_converged(self) -> bool:
        return bool(self.progress) and not abs(self.progress[-1]) > LEAST_PROGRESS * abs(sum(self.progress))

    def play_round(self, budget: Budget, directions: tuple[int, ...] = PASSES) -> None:
        removed = []
        for direction in directions:
            for first, end in reversed(self._runs) if direction == BACKWARD else self._runs:
                if budget.allows_more():
                    removed.append(_pass(self._weights, first, end, direction))
        self.progress.append(math.fsum(removed))

    def decoded(self, budget: Budget) -> Assignment | None:
        """Each variable in turn takes its best label, given those that the earlier ones took."""
        fields: dict[str, Any] = self._weights.__getstate__() | {"shifts": self._weights.shifts.copy()}
        weights = _ShiftedTables(**fields)
        answer = np.zeros(len(self.tables.domains), np.int64)
        worths = np.zeros(self.tables.domains.max())
        for first, end in self._runs:
            if not budget.allows_more():
                return None
            _decode(weights, first, end, worths, answer)
        return answer

    def bound(self) -> float:
        """No answer has a higher objective. It is summed afresh from the shifts, with a margin for rounding."""
        weights = self._weights
        highest = np.zeros(len(self.tables))
        _write_highest_entries(weights, highest)
        kept = np.where(weights.beliefs > -np.inf, 0, -np.inf)
        _take_shifts_from(weights, kept)
        terms = np.append(highest, np.maximum.reduceat(kept, weights.slices.label_first[:-1]))
        if terms.min() == -np.inf:
            return -math.inf
        sizes = np.abs(terms).sum() + np.abs(weights.shifts).sum(where=weights.shifts > -np.inf)
        return float(terms.sum() + ROUNDING * sizes)

    def shifted(self) -> Tables:
        """The tables with their shifts added, and one more for each variable's beliefs."""
        tables, weights = self.tables, self._weights
        size = len(tables.domains)
        entries = tables.unshared().entries.copy()
        _add_shifts(weights, entries)
        arities, scopes = np.append(tables.arities, np.ones(size)), np.append(tables.scopes, np.arange(size))
        return Tables(tables.domains, arities, scopes, np.append(entries, weights.beliefs))


def rounds(tables: Tables, is_allowed: np.ndarray, budget: Budget) -> Iterator[tuple[Assignment, float]]:
    """An answer and a bound after each round, until the bound stands still."""
    if tables.domains[tables.scopes].sum() > MOST_SHIFTS:
        return
    messages = Messages(tables, is_allowed)
    while not messages.has_converged:
        messages.play_round(budget.part(PASSING_SHARE * budget.seconds_left))
        answer = messages.decoded(budget)
        if answer is None:
            return
        yield answer, messages.bound()


def tightened(tables: Tables, budget: Budget) -> tuple[Levelled, Assignment]:
    """The model with one more table for each variable, and a lower bound; and the labels that those tables prefer."""
    labels = int(tables.domains.sum())
    messages = Messages(tables, np.ones(labels, bool))
    while len(messages.progress) < MOST_ROUNDS and not messages.has_converged:
        messages.play_round(budget)
    messages.play_round(budget, (EVEN,) * EVEN_PASSES)

    shifted = messages.shifted()
    result = levelled(shifted)
    order = np.lexsort((-shifted.entries[-labels:], np.repeat(np.arange(len(tables.domains)), tables.domains)))
    firsts = label_firsts(tables)[:-1]
    return result._replace(bound=math.fsum([result.bound, *messages.progress])), order[firsts] - firsts


@kernel
def _pass(weights: _ShiftedTables, first: int, end: int, direction: int) -> float:
    """Each variable draws on the factors behind it, and shares what it then holds among those ahead."""
    slices, beliefs = weights.slices, weights.beliefs
    removed = 0.0
    for turn in range(first, end):
        variable = first + end - 1 - turn if direction == BACKWARD else turn
        offset, labels = slices.label_first[variable], slices.domains[variable]
        places = range(slices.place_first[variable], slices.place_first[variable + 1])
        ahead = behind = 0
        for k in places:
            leads_on = _reaches(slices, slices.places[k], direction)
            leads_back = _reaches(slices, slices.places[k], -direction)
            ahead += leads_on
            behind += leads_back
            if leads_back or not leads_on:
                _draw(weights, slices.places[k])

        highest = -np.inf
        for label in range(labels):
            highest = max(highest, beliefs[offset + label])
        if highest == -np.inf:
            return -np.inf
        removed += highest
        shares = max(ahead, behind, 1) + (direction == EVEN)
        for label in range(labels):
            slices.by_label[label] = (beliefs[offset + label] - highest) / shares
            if beliefs[offset + label] > -np.inf:
                beliefs[offset + label] = slices.by_label[label] * (shares - ahead)
        for k in places:
            if _reaches(slices, slices.places[k], direction):
                own = weights.shift_first[slices.places[k]]
                for label in range(labels):
                    weights.shifts[own + label] += slices.by_label[label]
    return removed


@inlined
def _reaches(slices: Slices, place: int, direction: int) -> bool:
    """Whether the factor has another variable in this direction. In an even pass, any other counts."""
    factor = slices.owners[place]
    for other in range(slices.scope_first[factor], slices.scope_first[factor + 1]):
        if other != place and (slices.scopes[other] - slices.scopes[place]) * direction >= 0:
            return True
    return False


@inlined
def _draw(weights: _ShiftedTables, place: int) -> None:
    """Move the highest entry of each slice into the belief in its label."""
    slices = weights.slices
    variable, own = slices.scopes[place], weights.shift_first[place]
    _write_reach(weights, place)
    for label in range(slices.domains[variable]):
        highest = slices.by_label[label] + weights.shifts[own + label]
        weights.beliefs[slices.label_first[variable] + label] += highest
        weights.shifts[own + label] = -slices.by_label[label] if highest > -np.inf else -np.inf


@compiled
def _write_reach(weights: _ShiftedTables, place: int) -> None:
    """Into `by_label`: the highest entry of each slice, with the shifts of the factor's other variables."""
    slices = weights.slices
    factor, stride = slices.owners[place], slices.strides[place]
    labels, start = slices.domains[slices.scopes[place]], slices.starts[factor]
    first, end = slices.scope_first[factor], slices.scope_first[factor + 1]
    for label in range(labels):
        slices.by_label[label] = -np.inf
    if end - first == 2:
        other = first + end - 1 - place
        theirs = range(weights.shift_first[other], weights.shift_first[other + 1])
        top = -np.inf
        for k in theirs:
            top = max(top, weights.shifts[k])
        for k in theirs:
            if weights.shifts[k] == top or weights.shifts[k] > top - weights.spreads[factor]:  # or else it cannot win
                _raise_reach(slices, start, stride, labels, weights.shifts[k])
            start += slices.strides[other]
        return
    for block in range(0, slices.ends[factor] - start, stride * labels):
        for within in range(block, block + stride):
            _raise_reach(slices, start + within, stride, labels, _shift_of(weights, factor, within, place))


@inlined
def _raise_reach(slices: Slices, entry: int, stride: int, labels: int, shift: float) -> None:
    for label in range(labels):
        slices.by_label[label] = max(slices.by_label[label], slices.entries[entry + label * stride] + shift)


@inlined
def _shift_of(weights: _ShiftedTables, factor: int, within: int, left_out: int) -> float:
    """The sum of the shifts of an entry of the factor's table, but for that of one place."""
    slices = weights.slices
    total = 0.0
    for place in range(slices.scope_first[factor], slices.scope_first[factor + 1]):
        if place != left_out:
            label = within // slices.strides[place] % slices.domains[slices.scopes[place]]
            total += weights.shifts[weights.shift_first[place] + label]
    return total


@kernel
def _add_shifts(weights: _ShiftedTables, entries: np.ndarray) -> None:
    slices = weights.slices
    entry = 0
    for factor in range(len(slices.starts)):
        for within in range(slices.ends[factor] - slices.starts[factor]):
            entries[entry] += _shift_of(weights, factor, within, -1)
            entry += 1


@kernel
def _decode(weights: _ShiftedTables, first: int, end: int, worths: np.ndarray, answer: np.ndarray) -> None:
    """The labels that a variable does not take are ruled out in its factors."""
    slices = weights.slices
    for variable in range(first, end):
        labels = slices.domains[variable]
        places = range(slices.place_first[variable], slices.place_first[variable + 1])
        for label in range(labels):
            worths[label] = weights.beliefs[slices.label_first[variable] + label]
        for k in places:
            _write_reach(weights, slices.places[k])
            for label in range(labels):
                worths[label] += slices.by_label[label] + weights.shifts[weights.shift_first[slices.places[k]] + label]
        for label in range(labels):
            if worths[label] > worths[answer[variable]]:
                answer[variable] = label
        for k in places:
            for label in range(labels):
                weights.shifts[weights.shift_first[slices.places[k]] + label] = (
                    0.0 if label == answer[variable] else -np.inf
                )


@kernel
def _write_highest_entries(weights: _ShiftedTables, highest: np.ndarray) -> None:
    """By factor, with its shifts."""
    slices = weights.slices
    for factor in range(len(highest)):
        place = slices.scope_first[factor]
        if place == slices.scope_first[factor + 1]:
            highest[factor] = slices.entries[slices.starts[factor]]
            continue
        _write_reach(weights, place)
        highest[factor] = -np.inf
        for label in range(slices.domains[slices.scopes[place]]):
            shift = weights.shifts[weights.shift_first[place] + label]
            highest[factor] = max(highest[factor], slices.by_label[label] + shift)


@kernel
def _take_shifts_from(weights: _ShiftedTables, by_label: np.ndarray) -> None:
    """For the labels that are not ruled out."""
    slices = weights.slices
    for place in range(len(slices.scopes)):
        offset = slices.label_first[slices.scopes[place]]
        for label in range(slices.domains[slices.scopes[place]]):
            if by_label[offset + label] > -np.inf:
                by_label[offset + label] -= weights.shifts[weights.shift_first[place] + label]
