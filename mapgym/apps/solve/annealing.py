"""One run of simulated annealing, in stretches so short that a deadline or Ctrl-C is noticed."""

import math
import time
from collections.abc import Callable

import numpy as np

from mapgym.graphs.budget import Budget
from mapgym.graphs.interface import Assignment
from mapgym.graphs.walks.cooling import COLD, Cooling, SingleMoves, Vectorisable
from mapgym.graphs.walks.instance import WalkInstance

FROZEN = 0.01  # the last few proposals cool to this, for the parts of a model that have weaker weights than most
FREEZING_SHARE = 0.15
STRETCH_SECONDS = 0.02
FIRST_STRETCH = 2000  # proposals


class Annealer:
    """If the deadline comes first, the temperature falls by the clock, so that the last run still ends cold."""

    def __init__(self, rng: np.random.Generator, budget: Budget, on_stretch: Callable[[], object]) -> None:
        self.rng = rng
        self.budget = budget
        self.run_seconds = 0.0  # of the last run, without its set-up
        self._on_stretch = on_stretch

    def run(
        self,
        model: WalkInstance,
        start: Assignment,
        length: float,
        hots: tuple[float, float],
        rescue: Callable[[Assignment], object] | None = None,
    ) -> Assignment:
        """The best answer of `length` sweeps, `start` aside. On Ctrl-C it goes to `rescue`.

        The first temperature is drawn from the range `hots`, in the model's unit.
        """
        hot = hots[0] * (hots[1] / hots[0]) ** self.rng.random()
        cooling = self._cooling(model, start)
        proposals = math.ceil(length * cooling.sweep) or 1
        unit = model.unit
        stretch = FIRST_STRETCH
        started = time.monotonic()
        done = 0.0  # as a share of the run
        try:
            while done < 1 and (left := self.budget.seconds_left) > 0:
                now = time.monotonic()
                done = max(done, (now - started) / (now - started + left))
                turn = 1 - FREEZING_SHARE if done < 1 - FREEZING_SHARE else 1.0
                end = min(done + max(stretch, cooling.least_stretch) / proposals, turn)
                count = math.ceil((end - done) * proposals)
                cooling.advance(count, _temperature(hot, done) * unit, _temperature(hot, end) * unit)
                done = end
                stretch = math.ceil(min(4 * stretch, count * STRETCH_SECONDS / max(time.monotonic() - now, 1e-6)))
                self._on_stretch()
        except KeyboardInterrupt:
            if rescue is not None:
                rescue(cooling.best())
            raise
        self.run_seconds = time.monotonic() - started
        return cooling.best()

    def _cooling(self, model: WalkInstance, start: Assignment) -> Cooling:
        if isinstance(model, Vectorisable) and model.suits_lanes:
            return model.lane_cooling(start, self.rng)
        return SingleMoves(model.position(start), self.rng)


def _temperature(hot: float, done: float) -> float:
    logs = np.log([hot, min(hot, COLD), FROZEN])
    return math.exp(np.interp(done, [0, 1 - FREEZING_SHARE, 1], logs))
