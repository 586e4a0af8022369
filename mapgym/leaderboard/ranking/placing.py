"""Where an agent stands among its rivals: its rank, the range of ranks that the paired test allows, and its lead."""

from collections.abc import Mapping
from typing import TypedDict

from mapgym.leaderboard.ranking.statistics import DIGITS, TIE, Estimate


class Placing(TypedDict):
    """The fields that `ScoreRow` and `OverallRow` share."""

    rank: int
    rank_low: int
    rank_high: int
    score: float
    ci_low: float
    ci_high: float
    behind: float
    behind_low: float
    behind_high: float
    beats: dict[str, float]


def first_of(estimates: Mapping[str, Estimate]) -> Estimate:
    return max(estimates.values(), key=lambda estimate: round(estimate.value, DIGITS))


def placing(agent: str, estimates: Mapping[str, Estimate]) -> Placing:
    """`estimates` are those of all the agents that are ranked, this one among them."""
    estimate = estimates[agent]
    rivals = {name: other for name, other in estimates.items() if name != agent}
    behind = estimate.minus(first_of(estimates))
    ci_low, ci_high = estimate.interval()
    behind_low, behind_high = behind.interval()
    return Placing(
        rank=1 + sum(rival.value > estimate.value + TIE for rival in rivals.values()),
        rank_low=1 + sum(rival.is_significantly_above(estimate) for rival in rivals.values()),
        rank_high=len(estimates) - sum(estimate.is_significantly_above(rival) for rival in rivals.values()),
        score=estimate.value,
        ci_low=ci_low,
        ci_high=ci_high,
        behind=behind.value,
        behind_low=behind_low,
        behind_high=behind_high,
        beats={name: estimate.beats(rival) for name, rival in rivals.items()},
    )


def place(agent: str, estimates: Mapping[str, Estimate]) -> float:
    """As a rank, but equals share the mean of their places."""
    leads = [rival.value - estimates[agent].value for name, rival in estimates.items() if name != agent]
    ahead = sum(lead > TIE for lead in leads)
    level = sum(abs(lead) <= TIE for lead in leads)
    return 1 + ahead + level / 2
