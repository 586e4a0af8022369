"""Objectives: what an answer is worth, and how the worth of a split's answers pools into one score.

During an episode the structure's kernels keep the value of the current answer up to date. An objective says what that
value means, and scores finished answers from scratch.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mapgym.graphs.interface import Counts, Gold, Instance


@dataclass(frozen=True)
class Objective(ABC):
    """An answer's *tally* is a few numbers that add up over instances. `pool` turns a sum of tallies into a score."""

    NAME: ClassVar[str]  # its key in `OBJECTIVES`, which results record
    LABEL: ClassVar[str]  # what tables and plots call the score
    INFO_KEY: ClassVar[str]  # where `info` holds the value of the current answer
    PERFECT: ClassVar[float]  # the value and the score that no answer can pass; infinity if there is none

    metric: str

    @abstractmethod
    def tally(self, instance: Instance, gold: Gold, answer: ArrayLike) -> tuple[float, ...]:
        """What one answer adds to the split's total."""

    @abstractmethod
    def pool(self, totals: ArrayLike) -> NDArray[np.float64]:
        """The score of summed tallies. They lie along the last axis, so that many sums can be scored at once."""

    @abstractmethod
    def figures(self, total: ArrayLike) -> dict[str, float]:
        """The named figures that stand beside the score of one sum of tallies."""

    def describe(self, value: float) -> str:
        return f"{self.metric} {self.LABEL} {value:.4f}"


@dataclass(frozen=True)
class GoldF1(Objective):
    """F1 against the gold. A tally is a `Counts`, so a split's F1 divides only after summing."""

    NAME = "gold-f1"
    LABEL = "F1"
    INFO_KEY = "score"
    PERFECT = 1.0

    def tally(self, instance: Instance, gold: Gold, answer: ArrayLike) -> Counts:
        return gold.counts(instance, answer, self.metric)

    def pool(self, totals: ArrayLike) -> NDArray[np.float64]:
        precise, predicted, recalled, expected = np.moveaxis(np.asarray(totals, np.float64), -1, 0)
        with np.errstate(invalid="ignore", divide="ignore"):
            precision = np.where(predicted > 0, precise / predicted, expected == 0)
            recall = np.where(expected > 0, recalled / expected, predicted == 0)
            return np.where(precision + recall > 0, 2 * precision * recall / (precision + recall), 0.0)

    def figures(self, total: ArrayLike) -> dict[str, float]:
        counts = Counts(*np.asarray(total, np.float64).tolist())
        return {"f1": counts.f1, "precision": counts.precision, "recall": counts.recall}


OBJECTIVES: dict[str, type[Objective]] = {GoldF1.NAME: GoldF1}
