"""What an exact solver may spend."""

import time

NODES, SECONDS = 2000, 60.0  # per instance, by default
UNLIMITED = 2**31 - 1


class Budget:
    """Nodes of branch and bound, which are the same on every machine. The clock is only a backstop."""

    def __init__(self, nodes: int, seconds: float) -> None:
        self.nodes, self.spent, self.timed_out = nodes, 0, False
        self._deadline = time.monotonic() + seconds

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def allows_more(self) -> bool:
        """If only the clock says no, that is noted in `timed_out`."""
        if self.spent >= self.nodes:
            return False
        self.timed_out |= self.seconds_left <= 0
        return not self.timed_out
