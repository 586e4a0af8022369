"""What runs inside a job's process. It imports little, since the process must be set up before any job is loaded."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

STDIN, STDOUT, STDERR = range(3)
SAFE_PATH = "PYTHONSAFEPATH"


class JobFailure(NamedTuple):
    """Why a job has no result."""

    reason: str
    timed_out: bool = False


def prepare(lifeline: Connection, path: list[str], safe_path: str | None) -> None:
    """Make the process look to an agent like one that its user started, and tie its life to its parent's."""
    if hasattr(os, "setsid"):
        os.setsid()  # so that whatever the agent starts can be ended with it, and Ctrl-C reaches the parent alone
    threading.Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), STDIN)
    os.dup2(STDERR, STDOUT)  # what an agent prints must not spoil the parent's JSON
    sys.path[:] = path
    multiprocessing.set_start_method(None, force=True)  # the platform's default, in place of loky's
    restore_safe_path(safe_path)


def restore_safe_path(value: str | None) -> None:
    if value is None:
        del os.environ[SAFE_PATH]
    else:
        os.environ[SAFE_PATH] = value


def _end_with_parent(lifeline: Connection) -> None:
    """Nothing is ever sent on the lifeline, so the wait ends only when the parent's end of it closes."""
    try:
        lifeline.poll(None)
    finally:
        if hasattr(os, "killpg"):
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(0)


def run_packed(packed: bytes) -> Any:
    """The job's `JobResult`, or a `JobFailure`."""
    try:
        job = pickle.loads(packed)
    except Exception as error:
        return JobFailure(f"The job cannot be loaded in its process. {type(error).__name__}: {error}")
    try:
        return job.run()
    finally:
        sys.stdout.flush()
