"""The default method: turns of search and of the ILP, on one core.

The ILP has a short turn early on, which is enough for small and for nearly decided models. It has a long one only if
the search has nothing more to give: it keeps coming to the same objective, it has stalled near the bound, or it finds
no valid answer.
"""

import dataclasses
import functools
import math

import numpy as np

from mapgym.apps.solve.incumbent import Incumbent
from mapgym.apps.solve.restarts import Restarts
from mapgym.graphs.budget import UNLIMITED, Budget
from mapgym.graphs.capabilities import Reducible, Reduction
from mapgym.graphs.interface import Assignment
from mapgym.graphs.walks.instance import WalkInstance
from mapgym.graphs.walks.solving import SolvableWalk

# As shares of all the time
PRUNING = 0.2
OPENING = 0.03  # the search before the ILP's first turn
PATIENCE = 0.5  # for a valid answer
STALL = 0.15  # without a better answer

LONG_TURN = 0.8  # of the time that is left
SETTLED = 6  # confirmations of the best objective
NEAR = 0.03  # from the best objective to the bound, in units per item


def run_portfolio(incumbent: Incumbent, rng: np.random.Generator) -> None:
    model = incumbent.model
    reduction: Reduction | None = Reduction(model, restored=lambda answer: answer)
    if isinstance(model, Reducible):
        reduction = model.reduced(incumbent.best.assignment, Budget(UNLIMITED, PRUNING * incumbent.seconds))
    if reduction is None:
        incumbent.bound = -math.inf
    else:
        _Portfolio(incumbent, reduction, rng).run()


class _Portfolio:
    """It works on the reduced model, and reports answers to the whole one."""

    def __init__(self, incumbent: Incumbent, reduction: Reduction, rng: np.random.Generator) -> None:
        self.incumbent = incumbent
        self.model: WalkInstance = reduction.model
        self._restored = reduction.restored
        self.search = Restarts(self.model, rng, incumbent.seconds, self._report)

    def _report(self, answer: Assignment) -> None:
        self.incumbent.offer(self._restored(answer))

    def run(self) -> None:
        if isinstance(self.model, SolvableWalk):
            self._take_turns(self.model)
        while not self.incumbent.is_done:
            self.search.play_round(self.incumbent.seconds_left)

    def _take_turns(self, model: SolvableWalk) -> None:
        incumbent, search = self.incumbent, self.search
        opening_end = incumbent.elapsed + OPENING * incumbent.seconds
        while not incumbent.is_done and incumbent.elapsed < opening_end and not search.confirmations:
            search.play_round(incumbent.seconds_left)
        self._prove(model, model.FIRST_TURN * incumbent.seconds)

        while not incumbent.is_done and not self._is_stuck():
            search.play_round(incumbent.seconds_left)
        self._prove(model, LONG_TURN * incumbent.seconds_left)

    def _is_stuck(self) -> bool:
        incumbent = self.incumbent
        if not incumbent.is_valid and incumbent.elapsed > PATIENCE * incumbent.seconds:
            return True
        has_stalled = incumbent.elapsed - incumbent.improved_at > STALL * incumbent.seconds
        is_near = incumbent.bound - incumbent.best.objective < NEAR * self.model.unit * self.model.size
        return self.search.confirmations >= SETTLED or (has_stalled and is_near)

    def _prove(self, model: SolvableWalk, seconds: float) -> None:
        incumbent = self.incumbent
        if incumbent.is_done:
            return
        solution = model.solve_exactly(self.search.best, Budget(UNLIMITED, min(seconds, incumbent.seconds_left)))
        incumbent.accept(dataclasses.replace(solution, assignment=self._restored(solution.assignment)))
        self.search.offer(solution.assignment)


@functools.cache
def load_kernels(structure: type[WalkInstance]) -> None:
    """Compile them, or read them from the cache."""
    if (tiny := structure.tiny()) is not None:
        run_portfolio(Incumbent(tiny, seconds=1e6), np.random.default_rng(0))
