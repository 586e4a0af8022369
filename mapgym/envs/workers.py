"""The threads among which a vector environment shares out a batch."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np


class Workers:
    """The caller's thread, and others that start at the first use. A copy has threads of its own."""

    def __init__(self) -> None:
        self._pool: ThreadPoolExecutor | None = None
        self._process = os.getpid()

    def __reduce__(self) -> tuple[Any, ...]:
        return Workers, ()

    def share_out(self, work: Callable[[np.ndarray], None], indices: np.ndarray, threads: int) -> None:
        """Call `work` on equal parts of `indices` at the same time, and return once all are done."""
        if threads == 1 or len(indices) < 2:
            work(indices)
            return
        if self._pool is None or self._process != os.getpid():  # a fork inherits no threads
            self._pool = ThreadPoolExecutor(threads - 1, "mapgym")
            self._process = os.getpid()
        share = -(-len(indices) // threads)
        futures = [
            self._pool.submit(work, indices[start : start + share]) for start in range(share, len(indices), share)
        ]
        try:
            work(indices[:share])
            for future in futures:
                future.result()
        except BaseException:
            wait(futures)  # no kernel may still be at work when the caller goes on
            raise

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(wait=False)
            self._pool = None
