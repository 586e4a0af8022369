"""One run of simulated annealing, in stretches so short that a deadline or Ctrl-C is noticed."""

import math
import time
from collections.abc import Callable

import numpy as np

from mapgym.compiled.rng import Rng
from mapgym.graphs.interface import Assignment
from mapgym.graphs.walks import sweeps
from mapgym.graphs.walks.best import best_at
from mapgym.graphs.walks.instance import WalkInstance

COLD = 0.1  # in the model's unit
FROZEN = 0.01  # the last few proposals cool to this, for the parts of a model that have weaker weights than most
FREEZING_SHARE = 0.15
STRETCH_SECONDS = 0.02
FIRST_STRETCH = 2000  # proposals


class Annealer:
    """If the deadline comes first, the temperature falls by the clock, so that the last run still ends cold."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.deadline = math.inf

    @property
    def has_time(self) -> bool:
        return time.monotonic() < self.deadline

    def log_uniform(self, low: float, high: float) -> float:
        return low * (high / low) ** self.rng.random()

    def run(
        self,
        model: WalkInstance,
        start: Assignment,
        length: float,
        hot: float,
        rescue: Callable[[Assignment], object] | None = None,
    ) -> Assignment:
        """The best answer of `length` sweeps, `start` aside. On Ctrl-C it goes to `rescue`."""
        position = model.position(start)
        best = best_at(position)
        best.objective = -math.inf  # a run from a good start must be able to end somewhere else
        stream = Rng(state=int(self.rng.integers(2**63)))
        proposals = math.ceil(length * len(position.movable)) or 1
        unit = model.unit
        stretch = FIRST_STRETCH
        started = time.monotonic()
        done = 0.0  # as a share of the run
        try:
            while done < 1 and (now := time.monotonic()) < self.deadline:
                done = max(done, (now - started) / (self.deadline - started))
                turn = 1 - FREEZING_SHARE if done < 1 - FREEZING_SHARE else 1.0
                end = min(done + stretch / proposals, turn)
                count = math.ceil((end - done) * proposals)
                temperatures = _temperature(hot, done) * unit, _temperature(hot, end) * unit
                sweeps.anneal(position, best, stream, count, *temperatures)
                done = end
                stretch = math.ceil(min(2 * stretch, count * STRETCH_SECONDS / max(time.monotonic() - now, 1e-6)))
        except KeyboardInterrupt:
            if rescue is not None:
                rescue(best.group.astype(np.int64))
            raise
        return best.group.astype(np.int64)


def _temperature(hot: float, done: float) -> float:
    logs = np.log([hot, min(hot, COLD), FROZEN])
    return math.exp(np.interp(done, [0, 1 - FREEZING_SHARE, 1], logs))
