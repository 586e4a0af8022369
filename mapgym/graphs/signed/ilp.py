"""Clique partitioning as an integer linear program.

An answer's *loss* is the weight of its mistakes: attracting pairs that are apart, and repelling ones that are together.
The program has a variable for each mistake, and minimises the loss. No optimal cluster needs to span two components of
the attracting pairs, so each component is solved alone. Cycle inequalities are added only once a solution breaks them:
first to the linear relaxation, and then to the integer program.
"""

import itertools
import math

import numpy as np
from scipy import sparse

from mapgym.graphs import precision, solver
from mapgym.graphs.arrays import canonical
from mapgym.graphs.budget import Budget
from mapgym.graphs.connectivity import component_numbers, grouped
from mapgym.graphs.interface import Assignment, Solution
from mapgym.graphs.signed.cycles import Cycle, broken_cycles, conflicted_triangles, numbered_pairs
from mapgym.graphs.signed.partition import partition_at
from mapgym.graphs.walks import sweeps
from mapgym.graphs.weighted.adjacency import adjacency_of

# A component with more items or pairs gets no program, and a program stops growing at this many cycles.
MOST_ITEMS = 20_000
MOST_PAIRS = 1_000_000
MOST_CYCLES = 60_000
MOST_TRIANGLES = 20_000  # that the first integer program is given unasked, which saves solving it many times


def optimise(pairs: np.ndarray, weights: np.ndarray, start: Assignment, budget: Budget) -> Solution:
    """With nothing to spend, the bound is the sum of the attracting weights."""
    size = len(start)
    component = component_numbers(size, pairs[weights > 0])
    owners = component[pairs[:, 0]]
    is_inside = (owners == component[pairs[:, 1]]) & (weights != 0)
    is_conflicted = np.bincount(owners[is_inside & (weights < 0)], minlength=size) > 0
    answer = canonical(component * (size + 1) + np.where(is_conflicted[component], canonical(start), size))

    open_pairs = np.flatnonzero(is_inside & is_conflicted[owners])
    gaps = np.zeros(size)  # by component: how much its answer may yet gain
    mistaken = open_pairs[_mistakes(pairs[open_pairs], weights[open_pairs], answer)]
    np.add.at(gaps, owners[mistaken], np.abs(weights[mistaken]) * (1 + precision.PRECISION))
    for numbers in grouped(open_pairs, owners[open_pairs]):
        if len(numbers) > MOST_PAIRS or not budget.allows_more():
            break
        items, ends = np.unique(pairs[numbers], return_inverse=True)
        if len(items) <= MOST_ITEMS:
            part = _Component(ends.reshape(-1, 2), weights[numbers], canonical(answer[items]))
            gaps[owners[numbers[0]]] = part.solve(budget)
            answer[items] = items[canonical(part.best)]

    gained = weights[answer[pairs[:, 0]] == answer[pairs[:, 1]]].tolist()
    objective = math.fsum(gained)
    proven = not gaps.any()
    bound = objective
    if not proven:
        bound = min(precision.rounded_up(gained + gaps.tolist()), precision.rounded_up(weights[weights > 0].tolist()))
    return Solution(answer, objective, bound, proven, budget.spent, budget.timed_out)


def _mistakes(pairs: np.ndarray, weights: np.ndarray, answer: Assignment) -> np.ndarray:
    return (answer[pairs[:, 0]] == answer[pairs[:, 1]]) != (weights > 0)


class _Component:
    """One component, with its best answer and the cycles that its program has so far."""

    def __init__(self, pairs: np.ndarray, weights: np.ndarray, start: Assignment) -> None:
        self.pairs = pairs
        self.weights = weights
        self.costs = np.abs(weights)
        self.best = start
        self.loss = math.fsum(self.costs[_mistakes(pairs, weights, start)].tolist())
        self.cycles: list[Cycle] = []
        self._numbers = numbered_pairs(len(start), pairs)

    def solve(self, budget: Budget) -> float:
        """Returns how much the best answer may yet gain, which is 0 if it is proven."""
        while True:
            affordable = self.costs <= self.loss  # no better answer makes any other mistake
            largest = float(self.costs[affordable].max(initial=0))
            floor = self._raise_floor(affordable, largest, budget)
            is_met = precision.meets(self.loss, floor, largest)
            if is_met and precision.can_resolve(self.costs[affordable], largest, largest):
                return 0.0
            if not is_met or self.loss >= largest:  # or else a program without the largest weight sees more
                return max(self.loss - floor, 0.0) + precision.PRECISION * largest

    def _raise_floor(self, affordable: np.ndarray, largest: float, budget: Budget) -> float:
        """A number that no answer's loss is below. Better answers are kept on the way."""
        attracts = self.weights > 0
        step = precision.common_step(self.costs[affordable])
        floor = 0.0
        together = attracts.astype(np.float64)
        is_integral = False
        is_solved = not self.cycles  # whether `together` is the optimum of the program as it stands
        while not precision.meets(self.loss, floor, largest) and len(self.cycles) < MOST_CYCLES:
            broken = broken_cycles(self._numbers, together, budget)
            if not budget.allows_more() or (is_solved and is_integral and not broken):
                break
            if is_solved and not broken:
                is_integral = True
                broken = conflicted_triangles(self._numbers, attracts, MOST_TRIANGLES)
            self.cycles += broken
            program, columns = self._program(affordable, is_integral)
            result = solver.minimise(program, budget, _mistakes(self.pairs, self.weights, self.best)[columns])
            floor = max(floor, min(result.floor, self.loss))
            if step:
                floor = max(floor, step * math.ceil((floor - precision.PRECISION * largest) / step))
            if result.values is not None:
                together = attracts.astype(np.float64)
                together[columns] = np.where(attracts[columns], 1 - result.values, result.values)
                self._try_rounding(together)
            if not result.finished:
                break
            is_solved = True
        return floor

    def _program(self, affordable: np.ndarray, is_integral: bool) -> tuple[solver.Program, np.ndarray]:
        """The program, and the pair of each of its variables. A pair in no cycle needs none.

        In each cycle, the pair of the ends is together or a pair of the path is apart. Each of those is either that
        pair's mistake, or one less its mistake.
        """
        lengths = np.array([len(cycle) for cycle in self.cycles])
        numbers = np.fromiter(itertools.chain.from_iterable(self.cycles), np.int64)
        rows = np.repeat(np.arange(len(lengths)), lengths)
        is_path = np.append(False, rows[1:] == rows[:-1])
        is_mistake = (self.weights[numbers] > 0) == is_path
        limits = 1 - np.bincount(rows, ~is_mistake)
        kept = affordable[numbers]
        columns, places = np.unique(numbers[kept], return_inverse=True)
        coefficients = np.where(is_mistake[kept], 1.0, -1.0)
        table = sparse.csr_array((coefficients, (rows[kept], places)), shape=(len(lengths), len(columns)))
        needed = np.diff(table.indptr) > 0
        binaries = len(columns) if is_integral else 0
        return solver.Program(self.costs[columns], table[needed], limits[needed], False, binaries), columns

    def _try_rounding(self, together: np.ndarray) -> None:
        size = len(self.best)
        rounded = component_numbers(size, self.pairs[together > 0.5])
        tolerance = precision.PRECISION * float(np.median(self.costs))
        position = partition_at(adjacency_of(size, self.pairs, self.weights, may_table=True), rounded, tolerance)
        sweeps.descend(position)
        for answer in (rounded, position.group.astype(np.int64)):
            mistaken = self.costs[_mistakes(self.pairs, self.weights, answer)]
            before = self.costs[_mistakes(self.pairs, self.weights, self.best)]
            if math.fsum(np.append(mistaken, -before).tolist()) < 0:
                self.best = answer
                self.loss = math.fsum(mistaken.tolist())
