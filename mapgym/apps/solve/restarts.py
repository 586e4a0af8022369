"""The search: annealing runs of growing length, each crossed with the best answer so far.

In a round, a *challenger* is annealed from a fresh start, and improved by shorter runs that reheat it. It is then
crossed with the best answer, which is reheated in turn. Fresh starts keep the search from settling in one valley.
"""

import time

from mapgym.apps.solve.annealing import Annealer
from mapgym.apps.solve.leader import Leader, Ranked, better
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


class Restarts:
    """The search of one core."""

    def __init__(self, leader: Leader, annealer: Annealer, seconds: float) -> None:
        self.model = leader.model
        self._leader = leader
        self._annealer = annealer
        self._longest_run = LONGEST_RUN * seconds
        self._length: float = FIRST_LENGTH
        self._round_seconds = 0.0  # of the last challenge

    def play_round(self) -> None:
        if self._annealer.budget.seconds_left < self._round_seconds:  # too little for a challenger to catch up
            self._improved(self._leader.best)
        else:
            started = time.monotonic()
            self._challenge()
            self._round_seconds = time.monotonic() - started

    def _challenge(self) -> None:
        """Runs grow only while they fail to confirm the best objective."""
        leader, annealer = self._leader, self._annealer
        earlier_best = leader.best
        started = time.monotonic()
        fresh = self._annealed(self.model.start("random", annealer.rng), self._length, FRESH_HOTS)
        seconds = time.monotonic() - started
        room = self._longest_run / max(seconds, 1e-6)
        if (
            room > 1 and annealer.run_seconds < seconds / 2
        ):  # so short that scoring and crossing would take all the time
            self._length *= min(room, GROWTH)
            return
        challenger = self._improved(fresh)
        confirms = challenger.rank == earlier_best.rank
        leader.confirmations += confirms
        self._improved(self._crossed(earlier_best, challenger))
        if not confirms:
            self._length *= min(max(room, 1), GROWTH)

    def _improved(self, current: Ranked) -> Ranked:
        rng = self._annealer.rng
        length = self._length / REHEATS
        for _ in range(REHEATS):
            if not self._annealer.budget.has_time():
                break
            if isinstance(self.model, Perturbable) and rng.random() < PERTURBED_SHARE:
                reheated = self._annealed(self.model.perturbed(current.answer, rng), length, PERTURBED_HOTS)
            else:
                reheated = self._annealed(current.answer, length, REHEAT_HOTS)
            current = self._crossed(current, reheated)
        return current

    def _annealed(self, start: Assignment, length: float, hots: tuple[float, float]) -> Ranked:
        return self._leader.offer(self._annealer.run(self.model, start, length, hots, self._leader.offer))

    def _crossed(self, first: Ranked, second: Ranked) -> Ranked:
        parent = better(first, second)
        if not isinstance(self.model, Crossable):
            return parent
        anneal = self._anneal_part if self._annealer.budget.has_time() else None
        return better(parent, self._leader.offer(self.model.crossed(first.answer, second.answer, anneal)))

    def _anneal_part(self, model: WalkInstance, start: Assignment, hots: tuple[float, float]) -> Assignment:
        """For a crossover, on a model of its own making."""
        return self._annealer.run(model, start, self._length / REHEATS, hots)
