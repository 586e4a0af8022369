"""What a solver may spend."""

import math
import time
from numbers import Real
from typing import Any, Self

from mapgym.errors import UsageError

NODES, SECONDS = 2000, 60.0  # per instance, by default
UNLIMITED = 2**31 - 1


class Budget:
    """Nodes of branch and bound, which are the same on every machine. The clock is only a backstop."""

    def __init__(self, nodes: int, seconds: float, within: "Budget | None" = None) -> None:
        """It ends no later than `within` does."""
        self.nodes = nodes
        self.spent = 0
        self.timed_out = False
        self._deadline = time.monotonic() + seconds
        self._within = within

    @classmethod
    def checked(cls, node_limit: Any, time_limit: Any) -> Self:
        """From a user's limits, either of which may be infinite."""
        for name, limit in (("node_limit", node_limit), ("time_limit", time_limit)):
            if isinstance(limit, bool) or not isinstance(limit, Real) or not float(limit) >= 0:
                raise UsageError(f"{name} must be a number of at least 0, not {limit!r}.")
        nodes = min(node_limit, UNLIMITED)
        if nodes != int(nodes):
            raise UsageError(f"node_limit must be a whole number, not {node_limit!r}.")
        return cls(int(nodes), float(time_limit))

    @property
    def seconds_left(self) -> float:
        own = self._deadline - time.monotonic()
        return own if self._within is None else min(own, self._within.seconds_left)

    def part(self, seconds: float) -> "Budget":
        """At most so many of its seconds, with any number of nodes."""
        return Budget(UNLIMITED, seconds, self)

    def cancel(self) -> None:
        """Its time is up at once, and that of its parts. Any thread may call this."""
        self._deadline = -math.inf

    def has_time(self) -> bool:
        """If not, that is noted in `timed_out`."""
        self.timed_out |= self.seconds_left <= 0
        return not self.timed_out

    def allows_more(self) -> bool:
        return self.spent < self.nodes and self.has_time()
