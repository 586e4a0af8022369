"""The default method: which search has each of two cores, and for how long.

The first core passes messages while that gives better answers, and then anneals. The ILP has a short turn on it early
on, which is enough for small and for nearly decided models. It has a long one only if the search has nothing more to
give. The second core runs toulbar2's two searches while they keep up, and then anneals too. Where toulbar2 is ahead of
annealing, it gets the first core as well.
"""

import functools
import math
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from mapgym.apps.solve.annealing import Annealer
from mapgym.apps.solve.branching import Toulbar2Turns
from mapgym.apps.solve.incumbent import Incumbent
from mapgym.apps.solve.leader import Leader
from mapgym.apps.solve.restarts import Restarts
from mapgym.graphs.budget import UNLIMITED, Budget
from mapgym.graphs.capabilities import Branchable, Reducible, Reduction, Relaxable
from mapgym.graphs.walks.cooling import SingleMoves, Vectorisable
from mapgym.graphs.walks.instance import WalkInstance
from mapgym.graphs.walks.solving import SolvableWalk

# As shares of all the time
PRUNING = 0.2
PASSING = 0.7  # messages
OPENING = 0.03  # the search before the ILP's first turn
FIRST_TURN = 0.05
TRIAL = 0.1  # after which annealing gives way, if toulbar2 is ahead
FIRST_VALID = 0.25  # after which it gives way, if it gets no nearer to a valid answer
FINDING = 0.5  # that toulbar2 then has
STALL = 0.15  # without a better answer

LONG_TURN = 0.8  # of the time that is left
SETTLED = 6  # confirmations of the best objective
NEAR = 0.03  # from the best objective to the bound, in units per item
FRUITLESS_ROUNDS = 2  # of message passing
HEAD_START = 0.05  # seconds of the first core. It solves most small models in less.


def run_portfolio(incumbent: Incumbent, rng: np.random.Generator) -> None:
    model = incumbent.model
    reduction: Reduction | None = Reduction(model, restored=lambda answer: answer)
    if isinstance(model, Reducible):
        reduction = model.reduced(incumbent.best.assignment, incumbent.budget.part(PRUNING * incumbent.seconds))
    if reduction is None:
        incumbent.lower_bound(-math.inf)
    else:
        _Portfolio(incumbent, reduction).run(rng)


class _Portfolio:
    """It works on the reduced model, and reports answers to the whole one. Their objectives are the same."""

    def __init__(self, incumbent: Incumbent, reduction: Reduction) -> None:
        self.incumbent = incumbent
        self.model: WalkInstance = reduction.model
        self.leader = Leader(self.model, lambda answer, value: incumbent.offer(reduction.restored(answer), value))
        self._toulbar2 = None
        if isinstance(self.model, Branchable) and self.model.suits_toulbar2:
            self._toulbar2 = Toulbar2Turns(self.model, self.leader, incumbent)
        self._is_ended = threading.Event()

    def run(self, rng: np.random.Generator) -> None:
        first, second = rng.spawn(2)
        with ThreadPoolExecutor(1, "mapgym-second-core") as pool:
            try:
                helper = pool.submit(self._second_core, second)
                helper.add_done_callback(lambda _: self.incumbent.budget.cancel())
                self._first_core(first)
            finally:
                self.incumbent.budget.cancel()
                self._is_ended.set()
        helper.result()

    def _search(self, rng: np.random.Generator) -> Restarts:
        incumbent = self.incumbent
        return Restarts(self.leader, Annealer(rng, incumbent.budget, incumbent.show_progress), incumbent.seconds)

    def _first_core(self, rng: np.random.Generator) -> None:
        incumbent, search, toulbar2 = self.incumbent, self._search(rng), self._toulbar2
        if isinstance(self.model, SolvableWalk):
            incumbent.lower_bound(self.model.simple_bound())
        self._pass_messages()
        opened = incumbent.elapsed
        while not incumbent.is_done and not incumbent.has_passed(OPENING, opened) and not self.leader.confirmations:
            search.play_round()
        self._prove(FIRST_TURN * incumbent.seconds)

        while not incumbent.is_done and not incumbent.is_valid:
            before = self.leader.best.rank
            search.play_round()
            if self.leader.best.rank == before and incumbent.has_passed(FIRST_VALID):
                break
        if toulbar2 and not incumbent.is_done and not incumbent.is_valid:
            toulbar2.find_valid(FINDING, rng)
        while not incumbent.is_done and not self._is_stuck():
            if toulbar2 and toulbar2.is_ahead and incumbent.has_passed(TRIAL):
                toulbar2.search_neighbourhoods(rng)
            search.play_round()
        self._prove(LONG_TURN * incumbent.seconds_left)
        while not incumbent.is_done:
            search.play_round()

    def _second_core(self, rng: np.random.Generator) -> None:
        if self._is_ended.wait(HEAD_START):
            return
        if self._toulbar2:
            self._toulbar2.branch(rng)
            self._toulbar2.search_neighbourhoods(rng)
        search = self._search(rng)
        while not self.incumbent.is_done:
            search.play_round()

    def _pass_messages(self) -> None:
        incumbent, leader = self.incumbent, self.leader
        if incumbent.is_done or not isinstance(self.model, Relaxable):
            return
        fruitless = 0
        for solution in self.model.relaxed(incumbent.budget.part(PASSING * incumbent.seconds)):
            fruitless = 0 if solution.objective > leader.best.objective else fruitless + 1
            leader.offer(solution.assignment)
            incumbent.lower_bound(solution.bound)
            if fruitless == FRUITLESS_ROUNDS or solution.objective == -math.inf:
                return

    def _is_stuck(self) -> bool:
        incumbent = self.incumbent
        if not incumbent.is_valid:
            return True
        is_near = incumbent.bound - incumbent.best.objective < NEAR * self.model.unit * self.model.size
        return self.leader.confirmations >= SETTLED or (is_near and incumbent.has_passed(STALL, incumbent.improved_at))

    def _prove(self, seconds: float) -> None:
        incumbent, model, best = self.incumbent, self.model, self.leader.best.answer
        if not incumbent.is_done and isinstance(model, SolvableWalk) and model.least_ilp_seconds(best) <= seconds:
            solution = model.solve_exactly(best, incumbent.budget.part(seconds))
            self.leader.offer(solution.assignment)
            incumbent.lower_bound(solution.bound)


@functools.cache
def load_kernels(structure: type[WalkInstance]) -> None:
    """Compile them, or read them from the cache, so that no search has to on the clock."""
    tiny = structure.tiny()
    if tiny is None:
        return
    rng = np.random.default_rng(0)
    start = tiny.plain_answer()
    budget = Budget(UNLIMITED, math.inf)
    SingleMoves(tiny.position(start), rng).advance(1, tiny.unit, tiny.unit)
    if isinstance(tiny, Vectorisable):
        tiny.lane_cooling(start, rng).advance(1, tiny.unit, tiny.unit)
    if isinstance(tiny, Reducible):
        tiny.reduced(start, budget)
    if isinstance(tiny, Relaxable):
        next(tiny.relaxed(budget))
    if isinstance(tiny, SolvableWalk):
        tiny.solve_exactly(start, budget)
