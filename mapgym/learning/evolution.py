"""Evolution strategies: each asks for a generation of points, is told their scores, and has a best guess."""

from typing import Protocol

import numpy as np

from mapgym.learning.ranking import Average

RATE = 0.2  # of the spread: the size of a coordinate's first steps
LAST_RATE = 0.1  # of the first
MOMENTUM = 0.8
SCALE_MEMORY = 0.98


class Strategy(Protocol):
    def ask(self) -> list[np.ndarray]: ...

    def tell(self, scores: np.ndarray, done: float) -> None:
        """`scores` are those of the last points, and higher is better. `done` is the share of the budget spent."""

    def guess(self) -> np.ndarray: ...


class Cma:
    """CMA-ES (Hansen, 2016), which learns how the coordinates depend on each other. For many, make it `diagonal`."""

    def __init__(
        self, size: int, spread: float, population: int, rng: np.random.Generator, diagonal: bool = False
    ) -> None:
        from cmaes import CMA, SepCMA

        kind = SepCMA if diagonal else CMA
        self._cma = kind(np.zeros(size), spread, population_size=population, seed=int(rng.integers(2**31)))
        self._centre = Average(size)  # of the generations, since the last alone is noisy
        self._points: list[np.ndarray] = []

    def ask(self) -> list[np.ndarray]:
        self._points = [self._cma.ask() for _ in range(self._cma.population_size)]
        return self._points

    def tell(self, scores: np.ndarray, done: float) -> None:
        self._cma.tell(list(zip(self._points, -scores, strict=True)))
        self._centre.add(self._cma.mean)

    def guess(self) -> np.ndarray:
        return self._centre.mean()


class MirroredGradient:
    """Climbs a gradient that is estimated from pairs of opposite points (Salimans et al., 2017).

    Its steps are short, so the noise of episodes cancels over many generations. CMA-ES jumps to the mean of each
    generation's better half, and with hundreds of coordinates and noisy scores it mostly wanders.
    """

    def __init__(self, size: int, spread: float, population: int, rng: np.random.Generator) -> None:
        self._spread = spread
        self._rng = rng
        self._directions = np.zeros((population // 2, size))
        self._point = np.zeros(size)
        self._velocity = np.zeros(size)
        self._squares = 0.0  # a fading sum of the gradients' mean squares
        self._generations = 0.0  # and of ones

    def ask(self) -> list[np.ndarray]:
        self._rng.standard_normal(out=self._directions)
        return [self._point + sign * self._spread * direction for direction in self._directions for sign in (1, -1)]

    def tell(self, scores: np.ndarray, done: float) -> None:
        median = np.median(scores)
        scores = np.maximum(scores, median - 2 * (scores.max() - median))  # a policy that gets stuck is far below
        gradient = (scores[::2] - scores[1::2]) @ self._directions
        self._squares = SCALE_MEMORY * self._squares + np.mean(gradient**2)
        self._generations = SCALE_MEMORY * self._generations + 1
        if self._squares == 0:
            return
        scaled = gradient / np.sqrt(self._squares / self._generations)
        self._velocity = MOMENTUM * self._velocity + (1 - MOMENTUM) * scaled
        rate = RATE * self._spread * np.interp(done, (0, 1), (1, LAST_RATE))
        self._point = self._point + rate * self._velocity

    def guess(self) -> np.ndarray:
        return self._point
