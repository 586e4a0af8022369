"""The uncertainty of a pooled F1, by a bootstrap over groups of instances and over seeds.

There are often only three seeds, or six sectors, and percentiles of so few are far too narrow. So each resample's
deviation is stretched by sqrt(n / chi-squared with n - 1 degrees), which gives it the tails of Student's t.
"""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

RESAMPLES = 4000
LEVEL = 0.95


class Estimate(NamedTuple):
    """Estimates on the same instances share their resamples of them, so differences between them are paired."""

    value: float
    draws: np.ndarray

    def interval(self, least: float = 0.0) -> tuple[float, float]:
        low, high = np.quantile(self.draws, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]).clip(least, 1)
        return float(min(low, self.value)), float(max(high, self.value))

    def minus(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.draws - other.draws)

    def beats(self, other: "Estimate") -> float:
        """The share of the resamples in which this is higher. A tie counts half."""
        return float(np.mean(np.sign((self.draws - other.draws).round(12))) / 2 + 0.5)


def mean(estimates: Sequence[Estimate]) -> Estimate:
    values, draws = zip(*estimates, strict=True)
    return Estimate(float(np.mean(values)), np.mean(draws, axis=0))


def units(groups: Sequence[str]) -> np.ndarray:
    """For each instance, the number of its group. One whose group is empty is a group of its own."""
    numbers: dict[str | int, int] = {}
    return np.array([numbers.setdefault(group or index, len(numbers)) for index, group in enumerate(groups)])


def estimate(counts: ArrayLike, groups: Sequence[str], name: str = "") -> Estimate:
    """The mean over seeds of F1 pooled over instances. `counts[seed][instance]` are `Counts`.

    Runs of different `name` are independent, so their seeds are resampled separately.
    """
    counts, unit = np.asarray(counts, float), units(groups)
    summed = np.apply_along_axis(lambda column: np.bincount(unit, column), 1, counts)
    by_seed = _f1(summed.sum(axis=1))
    value, draws = float(by_seed.mean()), np.zeros(RESAMPLES)
    if (size := summed.shape[1]) > 1:
        copies, stretch = _resamples(size, "\n".join(dict.fromkeys(groups)))
        draws += (_f1(copies @ summed).mean(axis=0) - value) * stretch
    if np.ptp(by_seed) > 0:
        copies, stretch = _resamples(len(by_seed), name)
        draws += (copies @ by_seed / len(by_seed) - value) * stretch
    return Estimate(value, value + draws)


def _resamples(size: int, salt: str) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng([size, zlib.crc32(salt.encode(errors="replace"))])
    copies = rng.multinomial(size, np.full(size, 1 / size), RESAMPLES).astype(float)
    return copies, np.sqrt(size / rng.chisquare(size - 1, RESAMPLES))


def _f1(counts: np.ndarray) -> np.ndarray:
    """`Counts.f1` along the last axis."""
    precise, predicted, recalled, expected = np.moveaxis(counts, -1, 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        precision = np.where(predicted > 0, precise / predicted, expected == 0)
        recall = np.where(expected > 0, recalled / expected, predicted == 0)
        return np.where(precision + recall > 0, 2 * precision * recall / (precision + recall), 0.0)
