"""What the walks that have an integer linear program share."""

from abc import abstractmethod
from typing import ClassVar

from numpy.typing import ArrayLike

from mapgym.errors import UsageError
from mapgym.graphs.budget import NODES, SECONDS, Budget
from mapgym.graphs.capabilities import Decodable, Solvable
from mapgym.graphs.interface import Assignment, Solution
from mapgym.graphs.walks.instance import WalkInstance


class SolvableWalk(WalkInstance, Decodable, Solvable):
    FIRST_TURN: ClassVar[float] = 0.05  # the share of its time that `solve` gives the ILP early on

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
