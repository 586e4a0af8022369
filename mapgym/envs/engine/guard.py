"""Keeping a second thread out of an environment.

Kernels release the GIL. Two of them at work on one episode would corrupt its linked lists, and then never return.
"""

import threading
from typing import Any

from mapgym.errors import ConcurrentUse


class ThreadGuard:
    """A lock that raises where another would wait. Its holder may enter again, as a user's proposer can."""

    def __init__(self) -> None:
        self.lock = threading.RLock()

    def __reduce__(self) -> tuple[Any, ...]:
        return ThreadGuard, ()

    def __enter__(self) -> None:
        if not self.lock.acquire(False):
            raise in_use()

    def __exit__(self, *exception: object) -> None:
        self.lock.release()


def in_use() -> ConcurrentUse:
    return ConcurrentUse(
        "Another thread is using this environment. Give each thread an environment of its own, or use gym.make_vec."
    )
