"""The turns of toulbar2. Each waits for its answers, and ends it once a core is better spent on something else."""

import contextlib
import math

import numpy as np

from mapgym.apps.solve.incumbent import Incumbent
from mapgym.apps.solve.leader import Leader
from mapgym.graphs.capabilities import Branchable
from mapgym.graphs.interface import Assignment, Solution

PATIENCE = 0.3  # the share of all the time for which a search may fail to have the best answer, or to better it
ROUNDING = 1e-9  # of an objective


class Toulbar2Turns:
    def __init__(self, model: Branchable, leader: Leader, incumbent: Incumbent) -> None:
        self._model = model
        self._leader = leader
        self._incumbent = incumbent
        self._last_lead = math.nan  # the last objective with which toulbar2 has bettered the best answer

    @property
    def is_ahead(self) -> bool:
        return self._last_lead == self._leader.best.objective

    def branch(self, rng: np.random.Generator) -> None:
        """Branch and bound, for as long as it keeps up, since it may then find a proof."""
        incumbent = self._incumbent
        started = incumbent.elapsed
        own_best = -math.inf
        with self._solutions(None, True, rng) as solutions:
            for solution in solutions:
                if solution is not None:
                    own_best = solution.objective
                    self._take(solution)
                is_behind = own_best < self._leader.best.objective
                if incumbent.is_done or (is_behind and incumbent.has_passed(PATIENCE, started)):
                    return

    def find_valid(self, share: float, rng: np.random.Generator) -> None:
        """A second branch and bound, which takes another course, since the time to a valid answer varies widely."""
        incumbent = self._incumbent
        started = incumbent.elapsed
        with self._solutions(None, False, rng) as solutions:
            for solution in solutions:
                if solution is not None:
                    self._take(solution)
                incumbent.show_progress()
                if incumbent.is_done or incumbent.is_valid or incumbent.has_passed(share, started):
                    return

    def search_neighbourhoods(self, rng: np.random.Generator) -> None:
        """Around the best answer, until it stalls."""
        incumbent = self._incumbent
        if incumbent.is_done or self._leader.best.objective == -math.inf:
            return
        improved_at = incumbent.elapsed
        with self._solutions(self._leader.best.answer, True, rng) as solutions:
            for solution in solutions:
                if solution is not None and self._take(solution):
                    improved_at = incumbent.elapsed
                incumbent.show_progress()
                if incumbent.is_done or incumbent.has_passed(PATIENCE, improved_at):
                    return

    def _solutions(self, around: Assignment | None, eliminates: bool, rng: np.random.Generator) -> contextlib.closing:
        return contextlib.closing(self._model.branched(around, eliminates, int(rng.integers(1, 2**30))))

    def _take(self, solution: Solution) -> bool:
        """Whether it is a new best. A bound that a known answer refutes is not believed."""
        best = self._leader.best.objective
        if solution.objective > -math.inf:
            self._leader.offer(solution.assignment)
        if solution.bound >= best - ROUNDING * abs(best):
            self._incumbent.lower_bound(solution.bound)
        if solution.objective > best:
            self._last_lead = solution.objective
        return solution.objective > best
