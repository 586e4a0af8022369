"""The state of one annealing run of `solve`. A structure may offer a faster kind than the one that all of them have."""

import functools
from abc import ABC, abstractmethod

import numpy as np

from mapgym.compiled import lanes
from mapgym.compiled.jit import inlined
from mapgym.compiled.rng import Rng, below, stream_of
from mapgym.graphs.capabilities import Capability
from mapgym.graphs.interface import Assignment
from mapgym.graphs.walks import sweeps
from mapgym.graphs.walks.best import best_at
from mapgym.graphs.walks.position import Position

NOISE_DRAWS = 2**14
WIDEST_RANGE = 1e4  # from the typical weight to the largest, for a kind that works in single precision
COLD = 0.1  # in the model's unit: below this temperature, a run only settles


class Cooling(ABC):
    sweep: int  # the proposals that visit each item once
    least_stretch = 1  # of the proposals that `advance` is given

    @abstractmethod
    def advance(self, proposals: int, hot: float, cold: float) -> None:
        """The temperature falls geometrically, and is in the objective's own scale."""

    @abstractmethod
    def best(self) -> Assignment:
        """The best answer visited. The start does not count, so that a run from a good one can end somewhere else."""


class Vectorisable(Capability, ABC):
    WHAT = "an annealer that works on sixteen numbers at once"

    @property
    @abstractmethod
    def suits_lanes(self) -> bool:
        """Whether that annealer is the better one for this model."""

    @abstractmethod
    def lane_cooling(self, start: Assignment, rng: np.random.Generator) -> Cooling:
        """The state of one of its runs."""


class SingleMoves(Cooling):
    def __init__(self, position: Position, rng: np.random.Generator) -> None:
        self.sweep = len(position.movable)
        self._position = position
        self._best = best_at(position)
        self._best.objective = -np.inf
        self._stream = stream_of(rng)

    def advance(self, proposals: int, hot: float, cold: float) -> None:
        sweeps.anneal(self._position, self._best, self._stream, proposals, hot, cold)

    def best(self) -> Assignment:
        return self._best.group.astype(np.int64)


def fits_single_precision(weights: np.ndarray, typical: float) -> bool:
    return bool(np.abs(weights).max(initial=0) <= WIDEST_RANGE * typical)


@functools.cache
def exponential_noise() -> np.ndarray:
    """One row of draws. Reading sixteen from a random place in it is far cheaper than taking their logarithms."""
    quantiles = (np.random.default_rng(0).permutation(NOISE_DRAWS) + 0.5) / NOISE_DRAWS
    return -np.log(quantiles[None, :]).astype(np.float32)


@inlined
def drawn(noise: np.ndarray, rng: Rng) -> lanes.Lanes:
    return lanes.load(noise, 0, below(rng, NOISE_DRAWS - lanes.WIDTH))
