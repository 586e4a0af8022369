"""What the walks that have an integer linear program share."""

from abc import abstractmethod

from numpy.typing import ArrayLike

from mapgym.errors import UsageError
from mapgym.graphs.budget import NODES, SECONDS, Budget
from mapgym.graphs.capabilities import Decodable, Solvable
from mapgym.graphs.interface import Assignment, Solution
from mapgym.graphs.walks.instance import WalkInstance


class SolvableWalk(WalkInstance, Decodable, Solvable):
    @abstractmethod
    def simple_bound(self) -> float:
        """The objective if every weight or table had its way."""

    @abstractmethod
    def least_ilp_seconds(self, answer: Assignment) -> float:
        """Roughly the time below which the ILP gets nowhere, given a good answer."""

    @abstractmethod
    def solve_exactly(self, start: Assignment, budget: Budget) -> Solution:
        """The ILP's answer, which is no worse than `start`."""

    def optimise(
        self,
        threshold: float | None = None,
        time_limit: float = SECONDS,
        start: ArrayLike | None = None,
        *,
        node_limit: int = NODES,
    ) -> Solution:
        self.refuse_threshold(threshold)
        budget = Budget.checked(node_limit, time_limit)
        candidates = [self.local_optimum(self._quick_answer())]
        if start is not None:
            candidates.append(self.repair(start))
        return self.solve_exactly(max(candidates, key=self.objective), budget)

    def _quick_answer(self) -> Assignment:
        """A start for the ILP that takes little of its time."""
        return self.greedy()

    def refuse_threshold(self, threshold: float | None) -> None:
        if threshold is not None:
            raise UsageError(f"A {type(self).__name__} has weights and no probabilities, so it takes no threshold.")
