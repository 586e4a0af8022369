"""The threads that help a vector environment with its batches, and whether they are worth using.

Ctrl-C can arrive between any two calls of the caller's thread. So that thread takes no lock that a helper needs, and
never waits for one in Python: it only puts work on a `SimpleQueue`, which is one indivisible call.
"""

import os
import queue
import threading
import weakref
from collections.abc import Callable

Work = Callable[[], None]

WINDOW = 0.04  # seconds of batches over which a speed is measured: several of the system's time slices
LEAD = 1.1  # helpers must be this much faster than the caller alone
LONGEST_PAUSE = 64  # windows between two trials of the slower way


class Workers:
    """They start at the first use, and end with `close` or with this object. A copy has none yet."""

    def __init__(self) -> None:
        self._forget_threads()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Workers, ()

    def _forget_threads(self) -> None:
        self.threads: list[threading.Thread] = []
        self._queue: queue.SimpleQueue[Work | None] = queue.SimpleQueue()
        self._dismiss = weakref.finalize(self, self._queue.put, None)
        self._process = os.getpid()

    def offer(self, work: Work, helpers: int, awake: int) -> None:
        """Have so many threads call `work`, of which some are in it already."""
        if self._process != os.getpid():  # a fork inherits no threads
            self._forget_threads()
        while len(self.threads) < helpers:
            thread = threading.Thread(target=_serve, args=(self._queue,), name="mapgym", daemon=True)
            thread.start()
            self.threads.append(thread)
        for _ in range(helpers - awake - self._queue.qsize()):
            self._queue.put(work)

    def close(self) -> None:
        self._dismiss()
        self._forget_threads()


def _serve(waiting: "queue.SimpleQueue[Work | None]") -> None:
    while (work := waiting.get()) is not None:
        work()
        del work  # which would keep a closed batch's episodes alive
    waiting.put(None)  # for the next thread


class Pace:
    """Chooses between helpers and none, by the speed of each.

    On a busy machine the system stops a helper in the middle of a step, and the batch must then wait for it. The way
    that was slower is tried again after a pause, which doubles each time that it loses.
    """

    def __init__(self) -> None:
        self.uses_helpers = True
        self._seconds = 0.0  # of the present window
        self._batches = 0
        self._rate = 0.0  # of the last window
        self._is_trial = False
        self._pause = 1
        self._windows_left = 1

    def note(self, seconds: float) -> None:
        """Those that a batch took."""
        self._seconds += seconds
        self._batches += 1
        if self._seconds >= WINDOW:
            self._end_window(self._batches / self._seconds / (LEAD if self.uses_helpers else 1))
            self._seconds = 0.0
            self._batches = 0

    def _end_window(self, rate: float) -> None:
        if self._is_trial:
            has_won = rate > self._rate
            self._pause = 1 if has_won else min(2 * self._pause, LONGEST_PAUSE)
            self._windows_left = self._pause
            self.uses_helpers ^= not has_won
            self._is_trial = False
            return
        self._windows_left -= 1
        has_slowed = self.uses_helpers and rate < self._rate / 1.5
        self._rate = rate
        if self._windows_left <= 0 or has_slowed:
            self.uses_helpers = not self.uses_helpers
            self._is_trial = True
