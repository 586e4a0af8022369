"""What an agent took from an environment: steps, proposals and supervision."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from mapgym.errors import MapgymError
from mapgym.graphs.interface import Immutable

SUPERVISION = ("none", "reward", "row rewards", "labels")  # weakest first
NOTHING, REWARD, ROW_REWARDS, LABELS = SUPERVISION


class BudgetSpent(MapgymError):
    """A step was asked for after the training budget, or the seconds for an answer, had run out."""


class UnscoredEnding(NamedTuple):
    """The end of an episode on the search track, where the instance has no reference value."""

    steps: int  # so far
    instance: int
    best: float
    unit: float


class Meter(Immutable):
    """Deep copies of an environment, and vector environments made like it, count on the same meter.

    It only counts. The leaderboard's `StepBudget` is a meter that also refuses steps.
    """

    def __init__(self) -> None:
        self.steps = 0
        self.proposals = 0  # the unmasked actions, not counting action 0, of each observation that was acted on
        self.supervision: set[str] = set()
        self.endings: list[tuple[int, float]] = []  # the steps so far, and the answer's score, at each episode's end
        self.unscored_endings: list[UnscoredEnding] = []

    @property
    def steps_left(self) -> int | None:
        return None

    def check(self, steps: int) -> None:
        """Raise `BudgetSpent` unless so many more steps are allowed."""

    def spend(self, steps: int, proposals: int) -> None:
        self.steps += steps
        self.proposals += proposals

    def shared_among(self, learners: int) -> AbstractContextManager[object]:
        """Inside it, only one learner's equal share of the steps that are left is allowed."""
        return nullcontext()

    def end_episode(self, score: float) -> None:
        self.endings.append((self.steps, score))


def steps_left(meters: Iterable[Meter]) -> int | None:
    """Under the tightest of their limits, if any has one."""
    return min((left for meter in meters if (left := meter.steps_left) is not None), default=None)


def charge(meters: Sequence[Meter], steps: int, proposals: int) -> None:
    """All of them, or none if one's limit does not allow it."""
    if len(meters) > 1:
        for meter in meters:
            meter.check(steps)
    for meter in meters:
        meter.spend(steps, proposals)
