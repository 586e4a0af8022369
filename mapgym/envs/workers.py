"""The threads that help a vector environment with its batches."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")


class Workers:
    """They start at the first use."""

    def __init__(self) -> None:
        self._pool: ThreadPoolExecutor | None = None
        self._process = os.getpid()

    def submit(self, threads: int, work: Callable[..., Result], *arguments: Any) -> Future[Result]:
        if self._pool is None or self._process != os.getpid():  # a fork inherits no threads
            self._pool = ThreadPoolExecutor(threads, "mapgym")
            self._process = os.getpid()
        return self._pool.submit(work, *arguments)

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(wait=False)
            self._pool = None
