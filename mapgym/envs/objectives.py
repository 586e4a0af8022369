"""Objectives: what an answer is worth, and how the worth of a split's answers pools into one score.

During an episode the structure's kernels keep the value of the current answer up to date. An objective says what that
value means, and scores finished answers from scratch.
"""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mapgym.graphs.interface import Counts, Gold, Instance


@dataclass(frozen=True)
class Objective(ABC):
    """An answer's *tally* is a few numbers that add up over instances. `pool` turns a sum of tallies into a score."""

    NAME: ClassVar[str]  # its key in `OBJECTIVES`, which results record
    LABEL: ClassVar[str]  # what tables and plots call the score
    INFO_KEY: ClassVar[str]  # where `info` holds the score of the episode's answer, unless it is blind
    IS_GIVEN: ClassVar[bool] = False  # whether the value needs no gold, so that `info` always has it, and its best
    PERFECT: ClassVar[float]  # the value and the score that no answer can pass; infinity if there is none
    WORST: ClassVar[float] = -math.inf  # the score that no answer can fall below
    MOVE_COST: ClassVar[float] = 0.0  # what `ShapeRewards` takes from the reward of each move, by default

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

    def breakdown(self, answered: Iterable[tuple[Instance, Gold, ArrayLike]]) -> dict[str, float]:
        """Named scores of parts of a split's answers, such as the entities alone. By default there are none."""
        return {}

    def ceiling(self, tallies: ArrayLike) -> float:
        """The score at which an interval around that of these tallies stops."""
        return self.PERFECT

    def describe(self, value: float) -> str:
        return f"{self.metric} {self.LABEL} {value:.4f}"


@dataclass(frozen=True)
class GoldF1(Objective):
    """F1 against the gold. A tally is a `Counts`, so a split's F1 divides only after summing."""

    NAME = "gold-f1"
    LABEL = "F1"
    INFO_KEY = "score"
    PERFECT = 1.0
    WORST = 0.0
    MOVE_COST = 0.05  # the answer is the last state, so a policy has to learn to stop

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

    def breakdown(self, answered: Iterable[tuple[Instance, Gold, ArrayLike]]) -> dict[str, float]:
        return further_scores(gold.breakdown(instance, np.asarray(answer)) for instance, gold, answer in answered)


@dataclass(frozen=True)
class BestKnown(Objective):
    """The model's own objective, against the best value known. A split's score is the mean over its instances."""

    NAME = "best-known"
    LABEL = "score"
    INFO_KEY = "score"
    IS_GIVEN = True
    PERFECT = math.inf

    def tally(self, instance: Any, gold: Any, answer: ArrayLike) -> tuple[float, float]:
        return instance.score(answer, gold.value), 1.0

    def pool(self, totals: ArrayLike) -> NDArray[np.float64]:
        scores, instances = np.moveaxis(np.asarray(totals, np.float64), -1, 0)
        return scores / instances

    def figures(self, total: ArrayLike) -> dict[str, float]:
        return {"gap": 1 - float(self.pool(total))}

    def breakdown(self, answered: Iterable[tuple[Any, Any, ArrayLike]]) -> dict[str, float]:
        families = []
        scores = []
        for instance, reference, answer in answered:
            families.append(instance.family)
            scores.append(instance.score(answer, reference.value))
        return self.gaps_by_family(families, scores)

    @staticmethod
    def gaps_by_family(families: Iterable[str], scores: Iterable[float]) -> dict[str, float]:
        """`family_gap` for each family of instances, if there are several."""
        gaps = defaultdict(list)
        for family, score in zip(families, scores, strict=True):
            gaps[family].append(1 - score)
        if len(gaps) < 2:
            return {}
        return {f"{family}_gap": float(np.mean(gaps[family])) for family in sorted(gaps) if family}

    def ceiling(self, tallies: ArrayLike) -> float:
        """A reference can be beaten, but hardly by more than any answer did."""
        return max(float(self.pool(tallies).max()), 1.0)

    def describe(self, value: float) -> str:
        return f"objective {value:.6g}"


def percent(gap: float, sign: str = "-") -> str:
    """With two decimals, and more where a gap would otherwise read as none. `sign` is as in a format."""
    size = abs(100 * gap)
    decimals = 4 if 0.00005 <= size < 0.005 else 3 if 0.005 <= size < 0.05 else 2
    return f"{gap:{sign}z.{decimals}%}"


def further_scores(breakdowns: Iterable[Mapping[str, Counts]]) -> dict[str, float]:
    """`group_f1` for each group of `Gold.breakdown`, and `group_macro_f1`, the mean over its labels, if it has them."""
    groups: dict[str, dict[str, list[Counts]]] = defaultdict(lambda: defaultdict(list))
    for breakdown in breakdowns:
        for name, counts in breakdown.items():
            groups[name.partition("/")[0]][name].append(counts)
    scores = {}
    for group, by_label in sorted(groups.items()):
        pooled = [Counts.pooled(counts) for counts in by_label.values()]
        scores[f"{group}_f1"] = Counts.pooled(pooled).f1
        if group not in by_label:
            scores[f"{group}_macro_f1"] = float(np.mean([counts.f1 for counts in pooled]))
    return scores


OBJECTIVES: dict[str, type[Objective]] = {GoldF1.NAME: GoldF1, BestKnown.NAME: BestKnown}
