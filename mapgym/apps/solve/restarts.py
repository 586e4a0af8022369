"""The search: annealing runs of growing length, each crossed with the best answer so far.

In a round, a *challenger* is annealed from a fresh start, and improved by shorter runs that reheat it. It is then
crossed with the best answer, which is reheated in turn. Fresh starts keep the search from settling in one valley.
"""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mapgym.apps.solve.annealing import Annealer
from mapgym.graphs.capabilities import Crossable, Perturbable
from mapgym.graphs.interface import Assignment
from mapgym.graphs.walks.instance import WalkInstance

# Temperatures are in the model's unit, and each run draws its own from a range.
FRESH_HOTS = (0.2, 0.45)
REHEAT_HOTS = (0.13, 0.35)
PERTURBED_HOTS = (0.03, 0.2)
FIRST_LENGTH = 24  # sweeps
GROWTH = 4
LONGEST_RUN = 0.05  # as a share of all the time
REHEATS = 4  # which together are as long as a fresh run
PERTURBED_SHARE = 0.25  # of the reheats, where the model offers a perturbation


class Ranked(NamedTuple):
    answer: Assignment
    rank: tuple[float, float]  # the objective, and then the penalised one, by which invalid answers differ


def _better(first: Ranked, second: Ranked) -> Ranked:
    """Of two equal answers the second, so that the search drifts along plateaus."""
    return first if first.rank > second.rank else second


class Restarts:
    def __init__(
        self, model: WalkInstance, rng: np.random.Generator, seconds: float, report: Callable[[Assignment], object]
    ) -> None:
        """`report` is given each new best answer, and the best one after each round."""
        self.model = model
        self.annealer = Annealer(rng)
        self.confirmations = 0  # the challengers that have come to the best objective by themselves
        self._seconds = seconds
        self._report = report
        self._length: float = FIRST_LENGTH
        self._round_seconds = 0.0  # of the last challenge
        self._best = self._ranked(model.local_optimum(model.plain_answer()))
        report(self.best)

    @property
    def best(self) -> Assignment:
        return self._best.answer

    def offer(self, answer: Assignment) -> None:
        self._keep(self._ranked(answer))

    def play_round(self, seconds: float) -> None:
        """It ends within this time."""
        started = time.monotonic()
        annealer = self.annealer
        annealer.deadline = started + seconds
        if seconds < self._round_seconds:  # too little for a challenger to catch up
            self._improved(self._best)
        else:
            self._challenge()
            self._round_seconds = time.monotonic() - started
        self._report(self.best)

    def _challenge(self) -> None:
        """Runs grow only while they fail to confirm the best objective."""
        earlier_best = self._best
        started = time.monotonic()
        fresh = self._annealed(self.model.start("random", self.annealer.rng), self._length, FRESH_HOTS)
        room = LONGEST_RUN * self._seconds / max(time.monotonic() - started, 1e-6)
        challenger = self._improved(fresh)
        confirms = challenger.rank == earlier_best.rank
        self.confirmations += confirms
        self._improved(self._crossed(earlier_best, challenger))
        if not confirms:
            self._length *= min(max(room, 1), GROWTH)

    def _ranked(self, answer: Assignment) -> Ranked:
        objective = self.model.objective(answer)
        return Ranked(answer, (objective, 0.0 if objective > -math.inf else self.model.penalised_objective(answer)))

    def _keep(self, ranked: Ranked) -> Ranked:
        """Make it the best, unless it is worse."""
        is_new = ranked.rank > self._best.rank
        self._best = _better(self._best, ranked)
        if is_new:
            self.confirmations = 0
            self._report(self.best)
        return ranked

    def _improved(self, current: Ranked) -> Ranked:
        rng = self.annealer.rng
        length = self._length / REHEATS
        for _ in range(REHEATS):
            if not self.annealer.has_time:
                break
            if isinstance(self.model, Perturbable) and rng.random() < PERTURBED_SHARE:
                reheated = self._annealed(self.model.perturbed(current.answer, rng), length, PERTURBED_HOTS)
            else:
                reheated = self._annealed(current.answer, length, REHEAT_HOTS)
            current = self._crossed(current, reheated)
        return current

    def _annealed(self, start: Assignment, length: float, hots: tuple[float, float]) -> Ranked:
        answer = self.annealer.run(self.model, start, length, self.annealer.log_uniform(*hots), self.offer)
        return self._keep(self._ranked(answer))

    def _crossed(self, first: Ranked, second: Ranked) -> Ranked:
        parent = _better(first, second)
        if not isinstance(self.model, Crossable):
            return parent
        child = self.model.crossed(first.answer, second.answer, self._anneal_part if self.annealer.has_time else None)
        return self._keep(_better(parent, self._ranked(child)))

    def _anneal_part(self, model: WalkInstance, start: Assignment, hots: tuple[float, float]) -> Assignment:
        """For a crossover, on a model of its own making."""
        return self.annealer.run(model, start, self._length / REHEATS, self.annealer.log_uniform(*hots))
