"""What an agent took from an environment: steps, proposals and supervision."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mapgym.errors import MapgymError
from mapgym.graphs.interface import Immutable

SUPERVISION = ("none", "reward", "row rewards", "labels")  # weakest first
NOTHING, REWARD, ROW_REWARDS, LABELS = SUPERVISION


class BudgetSpent(MapgymError):
    """A training step was asked for after the last one allowed."""


class UnscoredEnding(NamedTuple):
    """The end of an episode on the search track, where the instance has no reference value."""

    steps: int  # so far
    instance: int
    best: float
    unit: float


class Meter(Immutable):
    """Deep copies of an environment, and vector environments made like it, count on the same meter."""

    def __init__(self, limit: int | None = None) -> None:
        self._limit = limit
        self.limit_mattered = False  # whether anyone has read the limit or run into it
        self.steps = 0
        self.proposals = 0  # the valid rows, keep aside, of each observation that was acted on
        self.supervision: set[str] = set()
        self.endings: list[tuple[int, float]] = []  # the steps so far, and the answer's score, at each episode's end
        self.unscored_endings: list[UnscoredEnding] = []

    @property
    def limit(self) -> int | None:
        self.limit_mattered |= self._limit is not None
        return self._limit

    @limit.setter
    def limit(self, limit: int | None) -> None:
        self._limit = limit

    @property
    def steps_left(self) -> int | None:
        return None if self.limit is None else self.limit - self.steps

    def check(self, steps: int) -> None:
        if self._limit is not None and self.steps + steps > self._limit:
            raise self.spent()

    def spend(self, steps: int, proposals: int) -> None:
        """It calls nothing between the test and the sum, so that no other thread comes between them."""
        if self._limit is not None and self.steps + steps > self._limit:
            raise self.spent()
        self.steps += steps
        self.proposals += proposals

    def spent(self) -> BudgetSpent:
        return BudgetSpent(f"The budget of {self.limit:,} training steps is spent. See `env.unwrapped.steps_left`.")

    def end_episode(self, score: float) -> None:
        self.endings.append((self.steps, score))


def steps_left(meters: Iterable[Meter]) -> int | None:
    """Under the tightest of their limits, if any has one."""
    return min((meter.limit - meter.steps for meter in meters if meter.limit is not None), default=None)


def charge(meters: Sequence[Meter], steps: int, proposals: int) -> None:
    """All of them, or none if one's limit does not allow it."""
    if len(meters) > 1:
        for meter in meters:
            meter.check(steps)
    for meter in meters:
        meter.spend(steps, proposals)
