"""Jobs in processes of their own, so that one which crashes or hangs can be ended while the others go on."""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any, NamedTuple

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Parcel(NamedTuple):
    job: bytes
    seconds: float
    trusted: bool  # it runs only mapgym's code, so its process can take another job


class Lost(NamedTuple):
    """In place of an outcome."""

    reason: str
    timed_out: bool = False


class _Process:
    def __init__(self) -> None:
        command = [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))]
        pipe, environment = subprocess.PIPE, _ONE_THREAD | os.environ
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, start_new_session=True)

    def _exchange(self, job: bytes, replies: "queue.SimpleQueue[bytes]") -> None:
        process: Any = self._process
        with contextlib.suppress(OSError, EOFError, ValueError, pickle.UnpicklingError):  # `run` sees that it died
            pickle.dump(([*sys.path, str(Path(__file__).parents[2])], job), process.stdin)
            process.stdin.flush()
            replies.put(pickle.load(process.stdout))

    def run(self, parcel: Parcel) -> Any:
        replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._exchange, args=(parcel.job, replies), daemon=True).start()
        deadline = time.monotonic() + parcel.seconds
        while time.monotonic() < deadline:
            with contextlib.suppress(queue.Empty):
                reply = pickle.loads(replies.get(timeout=0.1))
                return Lost(reply) if isinstance(reply, str) else reply
            if (status := self._process.poll()) is not None:
                how = f"exited with status {status}" if status >= 0 else f"was killed ({signal.strsignal(-status)})"
                return Lost(f"Its process {how}.")
        return Lost(f"It did not finish within the time limit of {parcel.seconds:g} s.", timed_out=True)

    def kill(self) -> None:
        if hasattr(os, "killpg"):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with contextlib.suppress(OSError):
                pipe.close()


class Processes:
    """`run` may be called from several threads."""

    def __init__(self) -> None:
        self._idle: list[_Process] = []
        self._living: set[_Process] = set()
        self._lock, self._closed = threading.Lock(), False

    def run(self, parcel: Parcel) -> Any:
        """The job's `Outcome`, or `Lost`."""
        with self._lock:
            if self._closed:
                return Lost("The run was stopped.")
            process = self._idle.pop() if self._idle else _Process()
            self._living.add(process)
        outcome = process.run(parcel)
        with self._lock:
            if parcel.trusted and not isinstance(outcome, Lost):
                self._idle.append(process)
            elif process in self._living:
                self._living.remove(process)
                process.kill()
        return outcome

    def close(self) -> None:
        with self._lock:
            self._closed = True
            while self._living:
                self._living.pop().kill()


_ON_THIS_WORKER = Processes()


def run_on_worker(parcel: Parcel) -> Any:
    """A Dask task. Its processes end with the worker."""
    return _ON_THIS_WORKER.run(parcel)
