"""A labeling as an integer linear program: section 2.2 of Punyakanok, Roth, Yih and Zimak."""

import itertools
import math
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from mapgym.graphs import solver
from mapgym.graphs.budget import Budget
from mapgym.graphs.labeling.factors import SequenceScores
from mapgym.graphs.labeling.interactions import Interactions
from mapgym.graphs.labeling.rows import GATE, NO_ROW, NO_VARIABLE, PLAIN, Rows, find_broken

STAGE_SCALE = 1e4  # the largest coefficient in the row that holds a stage at its optimum,
STAGE_SLACK = 1e-6  # and by how much that row may be missed
SPARSE = 0.1  # the share of a pair's entries that may differ from the rest, for it to be written as conjunctions


class IlpResult(NamedTuple):
    answer: np.ndarray | None  # the best labeling found, if any
    bound: float  # on the score; -inf if there is no labeling
    finished: bool  # the answer is the best, or there is none


class _LabelingProgram:
    """Binary variables by number. `indicator[v, label]` is that of a label, where the variable can have it."""

    def __init__(self, scores: np.ndarray) -> None:
        self.weights: list[float] = []
        self.rows = solver.RowList()
        self.local = scores
        self.indicator = {(v, label): self.add(scores[v, label]) for v, label in np.argwhere(scores > -np.inf).tolist()}
        self.of_variable: list[dict[int, int]] = [{} for _ in scores]
        for (variable, label), index in self.indicator.items():
            self.of_variable[variable][label] = index
        for indicators in self.of_variable:
            self.rows.equal(dict.fromkeys(indicators.values(), 1.0), 1)  # equation 4

    def add(self, weight: float = 0.0) -> int:
        self.weights.append(float(weight))
        return len(self.weights) - 1

    def constrain(self, rows: Rows) -> None:
        gates: dict[int, int] = {}
        entries = list(zip(rows.variable.tolist(), rows.label.tolist(), rows.coefficient.tolist(), strict=True))
        for row, (begin, end) in enumerate(itertools.pairwise(rows.first.tolist())):
            terms = {}
            limit = float(rows.limit[row])
            for variable, label, coefficient in entries[begin:end]:
                index = gates[row - label] if variable == NO_VARIABLE else self.indicator.get((variable, label))
                if index is not None:
                    terms[index] = coefficient
            most = sum(c for c in terms.values() if c > 0)
            if rows.kind[row] == GATE:  # at 1 the sum is within the limit, and at 0 it is past it
                gate = gates[row] = self.add()
                least = sum(c for c in terms.values() if c < 0)
                self.rows.at_most(terms | {gate: most - limit}, most)
                self.rows.at_most({i: -c for i, c in terms.items()} | {gate: least - limit - 1}, -limit - 1)
            elif most > limit:
                self.rows.at_most(terms, limit)

    def conjunction(self, indicators: list[int], weight: float) -> None:
        """A variable that is 1 just when all the indicators are. The objective pushes it one way, so one side binds."""
        both = self.add(weight)
        if weight < 0:
            self.rows.at_most(dict.fromkeys(indicators, 1.0) | {both: -1.0}, len(indicators) - 1)  # equation 5
        else:
            for index in indicators:
                self.rows.at_most({both: 1.0, index: -1.0}, 0)  # equation 6, term by term

    def label_pairs(self, interactions: Interactions, forbidden: np.ndarray | None) -> None:
        labels = interactions.tables.shape[1]
        tables = interactions.tables.reshape(-1, labels, labels)
        banned = np.zeros(tables.shape, bool) if forbidden is None else forbidden
        for a, b, table in interactions.pairs.tolist():
            cells = itertools.product(self.of_variable[a].items(), self.of_variable[b].items())
            weights = {
                (i, j): float(tables[table, first, second])
                for (first, i), (second, j) in cells
                if not banned[table, first, second]
            }
            entries = len(self.of_variable[a]) * len(self.of_variable[b])
            usual, count = Counter(weights.values()).most_common(1)[0] if weights else (0.0, 0)
            if entries - count > SPARSE * entries:
                self.joint(a, b, weights)
                continue
            for index in self.of_variable[a].values():
                self.weights[index] += usual
            for indicators, weight in weights.items():
                if weight != usual:
                    self.conjunction(list(indicators), weight - usual)

    def joint(self, a: int, b: int, weights: dict[tuple[int, int], float]) -> None:
        """A variable for each way to label a and b, by their indicators. Those with an indicator add up to it.

        This needs variables for the weights of 0 too, but its relaxation is far tighter than that of conjunctions: on a
        chain or a tree it is exact.
        """
        indicators = [*self.of_variable[a].values(), *self.of_variable[b].values()]
        margins = {index: {index: -1.0} for index in indicators}
        for (i, j), weight in weights.items():
            both = self.add(weight)
            margins[i][both] = margins[j][both] = 1.0
        for terms in margins.values():
            self.rows.equal(terms, 0)

    def sequence(self, interactions: Interactions) -> None:
        """A path through the tree of the listed sequences, one step per variable. None is the state of having left it.

        Equations 5 and 6 would need a conjunction for every way to place every sequence.
        """
        scores = dict(zip(map(SequenceScores.decode, interactions.keys.tolist()), interactions.values, strict=True))
        prefixes = {sequence[:length] for sequence in scores for length in range(len(sequence) + 1)}
        State = tuple[int, ...] | None

        def after(state: State, symbol: int) -> State:
            if state is None or not symbol:
                return state
            return (*state, symbol) if (*state, symbol) in prefixes else None

        source = self.add()
        self.rows.equal({source: 1.0}, 1)
        arriving: dict[State, list[int]] = {(): [source]}
        for variable, indicators in enumerate(self.of_variable):
            marker = interactions.marker * (variable == interactions.position)
            balance: dict[int, dict[int, float]] = defaultdict(dict)  # by symbol: its arcs, less its labels
            for label, index in indicators.items():
                balance[int(interactions.symbols[label])][index] = -1.0
            following = defaultdict(list)
            for state, arcs in arriving.items():
                leaving = {symbol: self.add() for symbol in balance}
                self.rows.equal(dict.fromkeys(leaving.values(), 1.0) | dict.fromkeys(arcs, -1.0), 0)
                for symbol, arc in leaving.items():
                    balance[symbol][arc] = 1.0
                    following[after(after(state, marker), symbol)].append(arc)
            for terms in balance.values():
                self.rows.equal(terms, 0)
            arriving = following
        marker = interactions.marker * (interactions.position == len(self.of_variable))
        for state, arcs in arriving.items():
            end = after(state, marker)
            for arc in arcs:
                self.weights[arc] += 0.0 if end is None else scores.get(end, 0.0)

    def weights_of(self, variables: list[int]) -> list[float]:
        """The objective in which only these variables' local scores count."""
        weights = [0.0] * len(self.weights)
        for variable in variables:
            for label, index in self.of_variable[variable].items():
                weights[index] = float(self.local[variable, label])
        return weights

    def hold(self, weights: list[float], optimum: float) -> None:
        """Keep this objective at its optimum. The row is scaled, since HiGHS's tolerances are absolute."""
        scale = STAGE_SCALE / (max(map(abs, weights)) or 1.0)
        terms = {index: -weight * scale for index, weight in enumerate(weights) if weight}
        self.rows.at_most(terms, STAGE_SLACK - optimum * scale)

    def maximise(self, weights: list[float], rows: Rows, budget: Budget) -> IlpResult:
        """HiGHS lets a row be broken by a little. Such an answer is cut off, and the program is solved again."""
        while True:
            result = solver.minimise(self.rows.binary_program(np.negative(weights)), budget)
            if result.values is None:
                return IlpResult(None, -result.floor, result.finished)
            answer = np.array([label for (_, label), index in self.indicator.items() if result.values[index] > 0.5])
            row = find_broken(rows, answer)
            if row == NO_ROW:
                return IlpResult(answer, -result.floor, result.finished)
            if not budget.allows_more():
                return IlpResult(None, -result.floor, False)
            mentioned = rows.variable[rows.first[row] : rows.first[row + 1]].tolist()
            culprits = mentioned if rows.kind[row] == PLAIN else range(len(answer))
            taken = {self.of_variable[variable][answer[variable]]: 1.0 for variable in culprits}
            self.rows.at_most(taken, len(taken) - 1)


def solve(
    rows: Rows,
    scores: np.ndarray,
    budget: Budget,
    interactions: Interactions | None = None,
    forbidden: np.ndarray | None = None,
    stages: np.ndarray | None = None,
) -> IlpResult:
    """`forbidden` marks the entries of the pair tables that `rows` rule out, which then need no variable.

    With `stages`, one per variable, this is the hierarchical objective of section 5. Its constants make any gain in one
    stage outweigh all later ones, so each stage is solved in turn with the earlier ones held at their optima. The
    interactions belong to the last, and the bound holds among the labelings that meet those optima.
    """
    answer = None
    finished = True
    optima: list[tuple[list[int], float]] = []
    for stage in [*_earlier_stages(stages), None]:
        program = _LabelingProgram(scores)
        program.constrain(rows)
        if stage is None and interactions is not None:
            program.label_pairs(interactions, forbidden)
            if len(interactions.keys):
                program.sequence(interactions)
        for earlier, optimum in optima:
            program.hold(program.weights_of(earlier), optimum)

        result = program.maximise(program.weights if stage is None else program.weights_of(stage), rows, budget)
        if result.answer is None:
            infeasible = result.finished and answer is None
            return IlpResult(answer, -math.inf if infeasible else math.inf, infeasible)
        answer = result.answer
        finished &= result.finished
        if stage is not None:
            optima.append((stage, math.fsum(scores[stage, answer[stage]])))
            scores = _affordable(scores, stage, answer)
    return IlpResult(answer, result.bound, finished)


def _affordable(scores: np.ndarray, stage: list[int], answer: np.ndarray) -> np.ndarray:
    """Rule out the labels that alone lose more than the answer does on the whole stage. Later programs shrink."""
    regrets = scores[stage].max(axis=1, keepdims=True) - scores[stage]
    loss = math.fsum(regrets[np.arange(len(stage)), answer[stage]])
    kept = scores.copy()
    kept[stage] = np.where(regrets <= loss, scores[stage], -np.inf)
    return kept


def _earlier_stages(stages: np.ndarray | None) -> list[list[int]]:
    """The variables of each stage but the last, in order."""
    if stages is None:
        return []
    return [np.flatnonzero(stages == stage).tolist() for stage in np.unique(stages)[:-1]]
