"""The best answer of the model that the searches work on, which may be a pruned one. Both cores share it."""

import math
import threading
from collections.abc import Callable
from typing import NamedTuple

from mapgym.graphs.interface import Assignment
from mapgym.graphs.walks.instance import WalkInstance


class Ranked(NamedTuple):
    answer: Assignment
    objective: float
    penalised: float  # by which invalid answers differ

    @property
    def rank(self) -> tuple[float, float]:
        return self.objective, self.penalised


def better(first: Ranked, second: Ranked) -> Ranked:
    """Of two equal answers the second, so that the search drifts along plateaus."""
    return first if first.rank > second.rank else second


class Leader:
    def __init__(self, model: WalkInstance, report: Callable[[Assignment, float], object]) -> None:
        """`report` is given each new best answer, and its objective."""
        self.model = model
        self.confirmations = 0  # the searches from a fresh start that have come to the best objective by themselves
        self._report = report
        self._lock = threading.Lock()
        self.best = self._ranked(model.local_optimum(model.plain_answer()))
        report(self.best.answer, self.best.objective)

    def offer(self, answer: Assignment) -> Ranked:
        """It becomes the best, unless it is worse."""
        ranked = self._ranked(answer)
        with self._lock:
            is_new = ranked.rank > self.best.rank
            self.best = better(self.best, ranked)
        if is_new:
            self.confirmations = 0
            self._report(answer, ranked.objective)
        return ranked

    def _ranked(self, answer: Assignment) -> Ranked:
        objective = self.model.objective(answer)
        return Ranked(answer, objective, 0.0 if objective > -math.inf else self.model.penalised_objective(answer))
