"""A limit on an agent's training steps."""

import contextlib
from collections.abc import Iterator

from mapgym.envs.engine.meter import BudgetSpent, Meter


class StepBudget(Meter):
    def __init__(self, limit: int | None) -> None:
        """None sets no limit."""
        super().__init__()
        self._limit = limit
        self.limit_mattered = False  # whether anyone has read the limit or run into it

    @property
    def steps_left(self) -> int | None:
        if self._limit is None:
            return None
        self.limit_mattered = True
        return self._limit - self.steps

    def check(self, steps: int) -> None:
        if self._limit is not None and self.steps + steps > self._limit:
            raise self._spent()

    def spend(self, steps: int, proposals: int) -> None:
        """It calls nothing between the test and the sum, so that no other thread comes between them."""
        if self._limit is not None and self.steps + steps > self._limit:
            raise self._spent()
        self.steps += steps
        self.proposals += proposals

    @contextlib.contextmanager
    def shared_among(self, learners: int) -> Iterator[None]:
        whole = self._limit
        if (left := self.steps_left) is not None:
            self._limit = self.steps + left // learners
        try:
            yield
        finally:
            self._limit = whole

    def _spent(self) -> BudgetSpent:
        self.limit_mattered = True
        return BudgetSpent(f"The budget of {self._limit:,} training steps is spent. See `env.unwrapped.steps_left`.")
