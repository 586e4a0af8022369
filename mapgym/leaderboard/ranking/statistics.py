"""The uncertainty of a pooled score, from a two-way random-effects model of seeds and groups of instances.

An agent's result on one group under one seed varies for three reasons: the group suits the agent or does not, the
seed trained it well or badly, and the episodes were lucky or not. Luck shows in the variance between groups and again
in that between seeds, so it is estimated from the residuals, and taken out of the second.

The two constants below were chosen by the simulation in `tests/leaderboard/test_statistics.py`.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from mapgym.envs.objectives import Objective

LEVEL = 0.95
FEWEST_GROUPS = 3  # with fewer, the groups are taken as fixed, and an interval covers seeds alone
DIGITS = 12  # scores that agree to this many decimals are tied
TIE = 10.0**-DIGITS
# The seeds' own variance is a difference, which is negative half the time where seeds have no effect. Cutting it off
# at 0 would make intervals too wide, so it may go below 0 by this share of the luck.
BELOW_ZERO = 0.2
# A few seeds often understate their own effect. So their few degrees of freedom count almost fully once any shows.
SEED_DOUBT = 0.25


@dataclass(frozen=True, eq=False)
class RunsSpread:
    """How one agent's runs on one split vary. All variances are those of their mean score."""

    split: str  # names the instances. Runs on the same are paired, and those on others are independent
    by_group: np.ndarray  # deviations, whose squares add up to the variance between groups
    seeds: int
    between_seeds: float
    luck: float


class Estimate(NamedTuple):
    """A weighted sum of agents' mean scores: one score, a difference, or a mean over splits."""

    value: float
    weights: Mapping[RunsSpread, float]
    # What the quantity can be at all. No interval reaches beyond these.
    least: float
    most: float
    has_interval: bool = True  # one seed on too few groups of instances shows no variance

    @property
    def varies(self) -> bool:
        return _error_and_freedom(self.weights)[0] > TIE

    def interval(self) -> tuple[float, float]:
        error, freedom = _error_and_freedom(self.weights)
        half = error * float(special.stdtrit(freedom, (1 + LEVEL) / 2))
        low, high = max(self.value - half, self.least), min(self.value + half, self.most)
        return min(low, self.value), max(high, self.value)

    def times(self, factor: float) -> "Estimate":
        least, most = sorted([factor * self.least, factor * self.most])
        weights = {spread: factor * weight for spread, weight in self.weights.items()}
        return Estimate(factor * self.value, weights, least, most, self.has_interval)

    def minus(self, other: "Estimate") -> "Estimate":
        return _sum([self, other.times(-1)])._replace(has_interval=self.has_interval and other.has_interval)

    def is_significantly_above(self, other: "Estimate") -> bool:
        """The paired test: whether the whole interval of the difference lies above 0."""
        lead = self.minus(other)
        return lead.has_interval and lead.value > TIE and lead.interval()[0] > TIE

    def beats(self, other: "Estimate") -> float:
        """The confidence that this is truly the higher: 1 less the p-value of the one-sided test."""
        lead = self.minus(other)
        error, freedom = _error_and_freedom(lead.weights)
        if error <= TIE:
            return float(np.sign(round(lead.value, DIGITS))) / 2 + 0.5
        return float(special.stdtr(freedom, lead.value / error))


def exactly(value: float) -> Estimate:
    return Estimate(value, {}, value, value)


def mean(estimates: Sequence[Estimate]) -> Estimate:
    """Of estimates of one objective's score."""
    return _sum(estimates).times(1 / len(estimates))


def _sum(estimates: Sequence[Estimate]) -> Estimate:
    weights: dict[RunsSpread, float] = defaultdict(float)
    for estimate in estimates:
        for spread, weight in estimate.weights.items():
            weights[spread] += weight
    return Estimate(
        value=sum(estimate.value for estimate in estimates),
        weights=dict(weights),
        least=sum(estimate.least for estimate in estimates),
        most=sum(estimate.most for estimate in estimates),
        has_interval=any(estimate.has_interval for estimate in estimates),
    )


def group_numbers(groups: Sequence[str]) -> np.ndarray:
    """For each instance, the number of its group. One whose group is empty is a group of its own."""
    numbers: dict[str | int, int] = {}
    return np.array([numbers.setdefault(group or index, len(numbers)) for index, group in enumerate(groups)])


def estimate(objective: Objective, tallies: ArrayLike, groups: Sequence[str], split: str = "") -> Estimate:
    """The mean over seeds of the score pooled over instances. `tallies[seed][instance]` are the objective's."""
    numbers = group_numbers(groups)
    by_group = np.apply_along_axis(lambda column: np.bincount(numbers, column), 1, np.asarray(tallies, float))
    seed_count, group_count, _ = by_group.shape
    totals = by_group.sum(axis=1)
    by_seed = objective.pool(totals)
    between_seeds = float(by_seed.var(ddof=1)) / seed_count if seed_count > 1 else 0.0

    deviations, luck = np.empty(0), 0.0
    if group_count >= FEWEST_GROUPS:
        # A pooled F1 is no mean over groups, so a group's part in it is the change from leaving it out: the jackknife.
        without = objective.pool(totals[:, None] - by_group)
        parts = (without.mean(axis=1, keepdims=True) - without) * math.sqrt((group_count - 1) / group_count)
        deviations = parts.mean(axis=0)
        luck = float(parts.var(axis=0, ddof=1).sum()) / seed_count if seed_count > 1 else 0.0

    spread = RunsSpread(split, deviations, seed_count, between_seeds, luck)
    has_interval = group_count >= FEWEST_GROUPS or seed_count > 1
    return Estimate(float(by_seed.mean()), {spread: 1.0}, objective.WORST, objective.ceiling(tallies), has_interval)


class _SplitVariance(NamedTuple):
    variance: float
    # The two halves of Satterthwaite's formula for the degrees of freedom
    size: float
    unsureness: float


def _error_and_freedom(weights: Mapping[RunsSpread, float]) -> tuple[float, float]:
    """The standard error, and the degrees of freedom of Student's t."""
    by_split = defaultdict(list)
    for spread, weight in weights.items():
        by_split[spread.split].append((spread, weight))
    parts = [_split_variance(weighted) for weighted in by_split.values()]
    variance = sum(part.variance for part in parts)
    if variance <= TIE**2:
        return 0.0, 1.0
    freedom = sum(part.size for part in parts) ** 2 / sum(part.unsureness for part in parts)
    return math.sqrt(variance), max(freedom, 1.0)


def _split_variance(weighted: Iterable[tuple[RunsSpread, float]]) -> _SplitVariance:
    """Groups are paired between the agents. Their seeds are not, since each is trained on its own."""
    deviations = np.zeros(1)
    between_seeds = luck = seeds_unsureness = 0.0
    for spread, weight in weighted:
        deviations = deviations + weight * spread.by_group
        between_seeds += weight**2 * spread.between_seeds
        luck += weight**2 * spread.luck
        seeds_unsureness += (weight**2 * spread.between_seeds) ** 2 / max(spread.seeds - 1, 1)
    between_groups = float(deviations @ deviations)
    unsureness = between_groups**2 / max(len(deviations) - 1, 1)

    of_seeds = max(between_seeds - luck, -BELOW_ZERO * min(luck, between_groups))
    if of_seeds > 0:
        unsureness += seeds_unsureness * (of_seeds / between_seeds) ** SEED_DOUBT
    return _SplitVariance(between_groups + of_seeds, between_groups + max(of_seeds, 0), unsureness)
