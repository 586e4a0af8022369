"""A labeling as an integer linear program: section 2.2 of Punyakanok, Roth, Yih and Zimak."""

import itertools
import math
from collections import defaultdict

import numpy as np

from mapgym.graphs import solver
from mapgym.graphs.budget import Budget
from mapgym.graphs.labeling.interactions import Interactions, SequenceScores
from mapgym.graphs.labeling.rows import GATE, NO_VARIABLE, Rows
from mapgym.graphs.solver import AtMost

STAGE_SLACK = 1e-6


class _Program:
    """Binary variables by number. `indicator[v, label]` is that of a label, where the variable can have it."""

    def __init__(self, scores: np.ndarray) -> None:
        self.weights: list[float] = []
        self.rows: list[AtMost] = []
        self.indicator = {(v, label): self.add(scores[v, label]) for v, label in np.argwhere(scores > -np.inf).tolist()}
        self.of_variable: list[dict[int, int]] = [{} for _ in scores]
        for (variable, label), index in self.indicator.items():
            self.of_variable[variable][label] = index
        for own in self.of_variable:
            self.equal(dict.fromkeys(own.values(), 1.0), 1)  # equation 4

    def add(self, weight: float = 0.0) -> int:
        self.weights.append(float(weight))
        return len(self.weights) - 1

    def equal(self, terms: dict[int, float], value: float) -> None:
        self.rows += [AtMost(terms, value), AtMost({index: -c for index, c in terms.items()}, -value)]

    def constrain(self, rows: Rows) -> None:
        gates: dict[int, int] = {}
        entries = list(zip(rows.variable.tolist(), rows.label.tolist(), rows.coefficient.tolist(), strict=True))
        for row, (begin, end) in enumerate(itertools.pairwise(rows.first.tolist())):
            terms, limit = {}, float(rows.limit[row])
            for variable, label, coefficient in entries[begin:end]:
                index = gates[row - label] if variable == NO_VARIABLE else self.indicator.get((variable, label))
                if index is not None:
                    terms[index] = coefficient
            most = sum(c for c in terms.values() if c > 0)
            if rows.kind[row] == GATE:  # at 1 the sum is within the limit, and at 0 it is past it
                gate, least = gates.setdefault(row, self.add()), sum(c for c in terms.values() if c < 0)
                self.rows.append(AtMost(terms | {gate: most - limit}, most))
                self.rows.append(AtMost({i: -c for i, c in terms.items()} | {gate: least - limit - 1}, -limit - 1))
            elif most > limit:
                self.rows.append(AtMost(terms, limit))

    def conjunction(self, indicators: list[int], weight: float) -> None:
        """A variable that is 1 just when all the indicators are. The objective pushes it one way, so one side binds."""
        both = self.add(weight)
        if weight < 0:
            self.rows.append(AtMost(dict.fromkeys(indicators, 1.0) | {both: -1.0}, len(indicators) - 1))  # equation 5
        else:
            self.rows += [AtMost({both: 1.0, index: -1.0}, 0) for index in indicators]  # equation 6, term by term

    def label_pairs(self, interactions: Interactions) -> None:
        labels = interactions.tables.shape[1]
        for a, b, table in interactions.pairs.tolist():
            for (first, i), (second, j) in itertools.product(self.of_variable[a].items(), self.of_variable[b].items()):
                if weight := interactions.tables[table * labels + first, second]:
                    self.conjunction([i, j], weight)

    def sequence(self, interactions: Interactions) -> None:
        """A path through the tree of the listed sequences, one step per variable. None is the state of having left it.

        Equations 5 and 6 would need a conjunction for every way to place every sequence.
        """
        scores = dict(zip(map(SequenceScores.decode, interactions.keys.tolist()), interactions.values, strict=True))
        prefixes = {sequence[:length] for sequence in scores for length in range(len(sequence) + 1)}
        State = tuple[int, ...] | None

        def after(state: State, symbol: int) -> State:
            return state if state is None or not symbol else (*state, symbol) if (*state, symbol) in prefixes else None

        source = self.add()
        self.equal({source: 1.0}, 1)
        arriving: dict[State, list[int]] = {(): [source]}
        for variable, own in enumerate(self.of_variable):
            marker = interactions.marker * (variable == interactions.position)
            balance: dict[int, dict[int, float]] = defaultdict(dict)  # by symbol: its arcs, less its labels
            for label, index in own.items():
                balance[int(interactions.symbols[label])][index] = -1.0
            following = defaultdict(list)
            for state, arcs in arriving.items():
                leaving = {symbol: self.add() for symbol in balance}
                self.equal(dict.fromkeys(leaving.values(), 1.0) | dict.fromkeys(arcs, -1.0), 0)
                for symbol, arc in leaving.items():
                    balance[symbol][arc] = 1.0
                    following[after(after(state, marker), symbol)].append(arc)
            for terms in balance.values():
                self.equal(terms, 0)
            arriving = following
        marker = interactions.marker * (interactions.position == len(self.of_variable))
        for state, arcs in arriving.items():
            end = after(state, marker)
            for arc in arcs:
                self.weights[arc] += 0.0 if end is None else scores.get(end, 0.0)


def solve(
    rows: Rows, scores: np.ndarray, interactions: Interactions | None, stages: np.ndarray | None, budget: Budget
) -> tuple[np.ndarray | None, float, bool]:
    """The best labeling found, if any; a bound on the score (-inf if infeasible); and whether the search was finished.

    With `stages`, one per variable, this is the hierarchical objective of section 5. Its constants make any gain in one
    stage outweigh all later ones, so each stage is solved in turn with the earlier ones held at their optima. The
    interactions belong to the last, and the bound holds among the labelings that meet those optima.
    """
    program = _Program(scores)
    program.constrain(rows)
    if interactions is not None:
        program.label_pairs(interactions)
        if len(interactions.keys):
            program.sequence(interactions)

    finished, answer = True, None
    for stage in [*([] if stages is None else np.unique(stages)[:-1].tolist()), None]:
        weights = program.weights
        if stages is not None and stage is not None:
            own = {index: weights[index] for (v, _), index in program.indicator.items() if stages[v] == stage}
            weights = [own.get(index, 0.0) for index in range(len(weights))]
        outcome = solver.maximise(weights, program.rows, budget)
        finished &= outcome.finished
        if not outcome.chosen:
            return answer, -math.inf if outcome.finished else math.inf, outcome.finished
        answer = np.array([label for (_, label), index in program.indicator.items() if index in outcome.chosen])
        if stage is not None:
            optimum = sum(weights[index] for index in outcome.chosen)
            program.rows.append(AtMost({index: -weight for index, weight in own.items()}, STAGE_SLACK - optimum))
    return answer, outcome.bound, finished
