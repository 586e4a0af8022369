"""The uncertainty of a pooled score, by a bootstrap over groups of instances and over seeds.

There are often only three seeds, or six sectors, and percentiles of so few are far too narrow. So each resample's
deviation is stretched by sqrt(n / chi-squared with n - 1 degrees), which gives it the tails of Student's t.
"""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mapgym.envs.objectives import Objective

RESAMPLES = 4000
LEVEL = 0.95
DIGITS = 12  # scores that agree to this many decimals are tied
TIE = 10.0**-DIGITS


class Estimate(NamedTuple):
    """Estimates on the same instances share their resamples of them, so differences between them are paired."""

    value: float
    draws: np.ndarray
    # What the quantity can be at all. No interval reaches beyond these.
    least: float
    most: float
    has_interval: bool = True  # one seed on one group of instances leaves nothing to resample

    @property
    def varies(self) -> bool:
        return bool(np.ptp(self.draws))

    def interval(self) -> tuple[float, float]:
        low, high = np.quantile(self.draws, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]).clip(self.least, self.most)
        return float(min(low, self.value)), float(max(high, self.value))

    def minus(self, other: "Estimate") -> "Estimate":
        return Estimate(
            value=self.value - other.value,
            draws=self.draws - other.draws,
            least=self.least - other.most,
            most=self.most - other.least,
            has_interval=self.has_interval and other.has_interval,
        )

    def is_significantly_above(self, other: "Estimate") -> bool:
        """The paired test: whether the whole interval of the difference lies above 0."""
        lead = self.minus(other)
        return lead.has_interval and lead.value > TIE and lead.interval()[0] > TIE

    def beats(self, other: "Estimate") -> float:
        """The share of the resamples in which this is higher. A tie counts half."""
        signs = np.sign((self.draws - other.draws).round(DIGITS))
        return float(np.mean(signs) / 2 + 0.5)


def mean(estimates: Sequence[Estimate]) -> Estimate:
    """Of estimates of one objective's score."""
    value = float(np.mean([estimate.value for estimate in estimates]))
    draws = np.mean([estimate.draws for estimate in estimates], axis=0)
    most = float(np.mean([estimate.most for estimate in estimates]))
    has_interval = any(estimate.has_interval for estimate in estimates)
    return Estimate(value, draws, estimates[0].least, most, has_interval)


def group_numbers(groups: Sequence[str]) -> np.ndarray:
    """For each instance, the number of its group. One whose group is empty is a group of its own."""
    numbers: dict[str | int, int] = {}
    return np.array([numbers.setdefault(group or index, len(numbers)) for index, group in enumerate(groups)])


def estimate(objective: Objective, tallies: ArrayLike, groups: Sequence[str], name: str = "") -> Estimate:
    """The mean over seeds of the score pooled over instances. `tallies[seed][instance]` are the objective's.

    Runs of different `name` are independent, so their seeds are resampled separately.
    """
    numbers = group_numbers(groups)
    by_group = np.apply_along_axis(lambda column: np.bincount(numbers, column), 1, np.asarray(tallies, float))
    seed_count, group_count, _ = by_group.shape
    by_seed = objective.pool(by_group.sum(axis=1))
    value = float(by_seed.mean())
    deviations = np.zeros(RESAMPLES)
    if group_count > 1:
        copies, stretch = _resamples(group_count, "\n".join(dict.fromkeys(groups)))
        deviations += (objective.pool(copies @ by_group).mean(axis=0) - value) * stretch
    if np.ptp(by_seed) > 0:
        copies, stretch = _resamples(seed_count, name)
        deviations += (copies @ by_seed / seed_count - value) * stretch
    has_interval = group_count > 1 or seed_count > 1
    return Estimate(value, value + deviations, objective.WORST, objective.ceiling(tallies), has_interval)


def _resamples(size: int, salt: str) -> tuple[np.ndarray, np.ndarray]:
    """For each resample of `size` things: how many copies of each it holds, and the stretch of its deviation."""
    rng = np.random.default_rng([size, zlib.crc32(salt.encode(errors="replace"))])
    copies = rng.multinomial(size, np.full(size, 1 / size), RESAMPLES).astype(float)
    return copies, np.sqrt(size / rng.chisquare(size - 1, RESAMPLES))
