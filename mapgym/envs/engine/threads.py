"""The threads that help a vector environment with its batches."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait


class Workers:
    """They start at the first use. A copy has none yet."""

    def __init__(self) -> None:
        self._pool: ThreadPoolExecutor | None = None
        self._running: dict[int, Future[bool]] = {}
        self._process = os.getpid()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Workers, ()

    def keep_busy(self, work: Callable[[int], bool], numbers: range) -> None:
        """Call `work` in a thread for each of these numbers, unless the last such call has yet to return."""
        if self._process != os.getpid():  # a fork inherits no threads
            self._pool, self._running, self._process = None, {}, os.getpid()
        for number in numbers:
            if number not in self._running or self._running[number].done():
                self._pool = self._pool or ThreadPoolExecutor(len(numbers), "mapgym")
                self._running[number] = self._pool.submit(work, number)

    def wait(self) -> None:
        """For all the calls. Then raises what any of them has raised."""
        for call in wait(self._running.values()).done:
            call.result()

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(wait=False)
            self._pool = None
