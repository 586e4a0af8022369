"""Jobs in processes of their own, so that one which crashes or hangs can be ended while the others go on.

loky starts the processes and talks to them. When one process of an executor dies, loky fails all of that executor's
jobs, so each process here has an executor to itself. Pebble has time limits built in, but leaves a job's own child
processes running when it ends the job.
"""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from concurrent import futures
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, NamedTuple

import loky

from mapgym.errors import MapgymError
from mapgym.leaderboard.running import worker
from mapgym.leaderboard.running.guard import Guard
from mapgym.leaderboard.running.jobs import JobResult
from mapgym.leaderboard.running.worker import JobFailure

POLL_SECONDS = 0.1
_BLAS_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_STARTING = threading.Lock()  # starting a process changes this one's settings for a moment


class PackedJob(NamedTuple):
    pickled: bytes
    timeout: float
    trusted: bool  # it runs only mapgym's code, so its process can take another job


class _Context(loky.backend.context.LokyContext):
    """Remembers the process that it made, which an executor does not show."""

    process: BaseProcess

    def Process(self, **arguments: Any) -> BaseProcess:
        self.process = super().Process(**arguments)
        return self.process


def _environment() -> dict[str, str]:
    environment = {name: os.environ.get(name, "1") for name in _BLAS_THREADS}
    environment["LOKY_MAX_MEMORY_LEAK_SIZE"] = str(sys.maxsize)  # data sets are kept on purpose, and are no leak
    return environment


@contextlib.contextmanager
def _allowed_children() -> Iterator[None]:
    """A daemon, such as a Dask worker, may start no process, lest it leave orphans. Ours end with their parent."""
    current = multiprocessing.current_process()
    was_daemon = current.daemon
    current.daemon = False
    try:
        yield
    finally:
        current.daemon = was_daemon


@contextlib.contextmanager
def _safe_path() -> Iterator[str | None]:
    """No file in the working folder may shadow a library in the Pythons that loky starts. Gives the user's value."""
    users_value = os.environ.get(worker.SAFE_PATH)
    os.environ[worker.SAFE_PATH] = "1"
    try:
        yield users_value
    finally:
        worker.restore_safe_path(users_value)


class _Worker:
    """One process, which runs one job at a time."""

    def __init__(self) -> None:
        context = _Context()
        path = [*sys.path, str(Path(__file__).parents[2])]
        try:
            self._guard = Guard()
            with _STARTING, _allowed_children(), _safe_path() as users_safe_path:
                self._executor = loky.ProcessPoolExecutor(
                    max_workers=1,
                    context=context,
                    initializer=worker.prepare,
                    initargs=(path, users_safe_path),
                    env=_environment() | {self._guard.mark: "1"},
                )
                self._executor.submit(os.getpid)  # an executor starts its process with its first task
        except OSError as error:
            raise MapgymError(
                f"Cannot start a process for the jobs: {error.strerror}. `--workers 0` runs them in this one."
            ) from None
        self._process = context.process
        self._guard.watch(self._process.pid)

    def run(self, job: PackedJob) -> JobResult | JobFailure:
        deadline = time.monotonic() + job.timeout
        try:
            future = self._executor.submit(worker.run_packed, job.pickled)
        except RuntimeError:  # it has died, or was stopped
            return self._death()
        # loky alone would miss a death for as long as a fork of the process lives, so the process is watched too.
        while not futures.wait([future], POLL_SECONDS).done:
            if self._process.exitcode is not None:
                return self._death()
            if time.monotonic() > deadline:
                return JobFailure(f"It did not finish within the time limit of {job.timeout:g} s.", timed_out=True)
        error = future.exception()
        if isinstance(error, loky.BrokenProcessPool):
            return self._death()
        if error is not None:
            return JobFailure(f"{type(error).__name__}: {error}")
        return future.result()

    def _death(self) -> JobFailure:
        self._process.join(1)
        status = self._process.exitcode
        if status is None:
            return JobFailure("Its process stopped answering.")
        if status < 0:
            return JobFailure(f"Its process was killed ({signal.strsignal(-status)}).")
        return JobFailure(f"Its process exited with status {status}.")

    def kill(self) -> None:
        """End the process, and all that it started."""
        self._guard.end_job()
        self._executor.shutdown(kill_workers=True)


class Pool:
    """`run` may be called from several threads, and each call gets a process."""

    def __init__(self) -> None:
        self._idle: list[_Worker] = []
        self._living: set[_Worker] = set()
        self._lock = threading.Lock()
        self._closed = False

    def run(self, job: PackedJob) -> JobResult | JobFailure:
        with self._lock:
            if self._closed:
                return JobFailure("The run was stopped.")
            process = self._idle.pop() if self._idle else _Worker()
            self._living.add(process)
        reply = process.run(job)
        with self._lock:
            if job.trusted and not isinstance(reply, JobFailure):
                self._idle.append(process)
            elif process in self._living:
                self._living.remove(process)
                process.kill()
        return reply

    def close(self) -> None:
        with self._lock:
            self._closed = True
            while self._living:
                self._living.pop().kill()


ON_DASK_WORKER = Pool()  # its processes end with the worker
