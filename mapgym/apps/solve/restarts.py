"""The search: annealing runs of growing length, each crossed with the best answer so far.

In a round, a *challenger* is annealed from a fresh start, and improved by shorter runs that reheat it. It is then
crossed with the best answer, which is reheated in turn. Fresh starts keep the search from settling in one valley.
"""

import math
import time

from mapgym.apps.solve.annealing import Annealer
from mapgym.apps.solve.leader import Leader, Ranked, better
from mapgym.graphs.capabilities import Crossable, Penalised, Perturbable
from mapgym.graphs.interface import Assignment
from mapgym.graphs.walks.instance import WalkInstance

# Temperatures are in the model's unit, and each run draws its own from a range.
FRESH_HOTS = (0.2, 0.45)
REHEAT_HOTS = (0.13, 0.35)
PERTURBED_HOTS = (0.03, 0.2)
FIRST_LENGTH = 24  # sweeps
MOST_LENGTH = 1e9  # which only a model reaches that has nothing to move
GROWTH = 4
LEAST_GROWTH = 1.5  # that is worth starting a round again
LONGEST_RUN = 0.05  # as a share of all the time, unless that is too little for
ENOUGH_SWEEPS = 2000
LONG_RUN = 0.5  # of the time that is left, which a run may then have
REHEATS = 4  # which together are as long as a fresh run
STIFFENING = 2  # of the penalty, after a fresh run that ends in a forbidden combination
SOFTENING = 1.3  # and after one that does not
FINDING_STIFFNESS = 8  # at least, until there is a valid answer
MOST_STIFFNESS = 100
PERTURBED_SHARE = 0.25  # of the reheats, where the model offers a perturbation


class Restarts:
    """The search of one core."""

    def __init__(self, leader: Leader, annealer: Annealer, seconds: float) -> None:
        self.model = leader.model
        self._leader = leader
        self._annealer = annealer
        self._seconds = seconds
        self._length: float = FIRST_LENGTH
        self._round_seconds = 0.0  # of the last challenge
        self._stiffness = 1.0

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
        is_brief = annealer.run_seconds < (time.monotonic() - started) / 2  # scoring and crossing would take longer
        self._adapt_penalty(is_valid=fresh.objective > -math.inf)
        growth = self._growth(annealer.run_seconds)
        if growth > GROWTH or (is_brief and growth > LEAST_GROWTH):
            self._length *= growth
            return
        challenger = self._improved(fresh)
        confirms = challenger.rank == earlier_best.rank
        leader.confirmations += confirms
        self._improved(self._crossed(earlier_best if leader.best.rank == challenger.rank else leader.best, challenger))
        if not confirms:
            self._length *= growth

    def _growth(self, run_seconds: float) -> float:
        """A large model has too little time for runs to grow step by step, and goes straight to one long run."""
        run_seconds = max(run_seconds, 1e-6)
        room = LONGEST_RUN * self._seconds / run_seconds
        if room * self._length < ENOUGH_SWEEPS:
            room = min(ENOUGH_SWEEPS / self._length, LONG_RUN * self._annealer.budget.seconds_left / run_seconds)
            return max(room, 1)
        return min(max(room, 1), GROWTH, MOST_LENGTH / self._length)

    def _adapt_penalty(self, is_valid: bool) -> None:
        """A low one lets the search pass through forbidden combinations, but it may then stay in them."""
        stiffness = max(self._stiffness / SOFTENING, 1) if is_valid else self._stiffness * STIFFENING
        if self._leader.best.objective == -math.inf:
            stiffness = max(stiffness, FINDING_STIFFNESS)
        stiffness = min(stiffness, MOST_STIFFNESS)
        if stiffness != self._stiffness and isinstance(self.model, Penalised):
            self._stiffness = stiffness
            self.model = self.model.stiffened(stiffness)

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
        if not isinstance(self.model, Crossable) or not self._annealer.budget.has_time():
            return parent
        return better(parent, self._leader.offer(self.model.crossed(first.answer, second.answer, self._anneal_part)))

    def _anneal_part(self, model: WalkInstance, start: Assignment, hots: tuple[float, float]) -> Assignment:
        """For a crossover, on a model of its own making."""
        return self._annealer.run(model, start, self._length / REHEATS, hots)
