"""Clocks that stand still while their thread compiles a kernel or loads one from disk, be it mapgym's or a user's."""

import os
import threading
import time

from numba.core import event

PROCESSOR_TICK = 1 / 64 if os.name == "nt" else 1e-5  # the least time that `processor_now` can tell from none


class _Pauses(threading.local):
    depth = 0  # compiling a function compiles those that it calls
    began = 0.0
    seconds = 0.0
    processor_began = 0.0
    processor_seconds = 0.0


_PAUSES = _Pauses()


class _CompilerListener(event.Listener):
    def on_start(self, event: object) -> None:
        if _PAUSES.depth == 0:
            _PAUSES.began = time.perf_counter()
            _PAUSES.processor_began = time.thread_time()
        _PAUSES.depth += 1

    def on_end(self, event: object) -> None:
        _PAUSES.depth -= 1
        if _PAUSES.depth == 0:
            _PAUSES.seconds += time.perf_counter() - _PAUSES.began
            _PAUSES.processor_seconds += time.thread_time() - _PAUSES.processor_began


event.register("numba:compiler_lock", _CompilerListener())


def now() -> float:
    """In seconds. Only the difference between two readings in one thread has a meaning."""
    return time.perf_counter() - _PAUSES.seconds


def processor_now() -> float:
    """As `now`, in the processor seconds of all this process's threads."""
    return time.process_time() - _PAUSES.processor_seconds


def children_now() -> float:
    """The processor seconds of the child processes that have ended."""
    times = os.times()
    return times.children_user + times.children_system
