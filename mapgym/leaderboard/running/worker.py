"""What runs inside a job's process. It imports little, since the process must be set up before any job is loaded."""

import multiprocessing
import os
import pickle
import sys
from typing import Any, NamedTuple

from mapgym.leaderboard.running.inputs import FilesRead

STDIN, STDOUT, STDERR = range(3)
SAFE_PATH = "PYTHONSAFEPATH"


class JobFailure(NamedTuple):
    """Why a job has no result."""

    reason: str
    timed_out: bool = False


def prepare(path: list[str], safe_path: str | None) -> None:
    """Make the process look to an agent like one that its user started."""
    if hasattr(os, "setsid"):
        os.setsid()  # so that whatever the agent starts can be ended with it, and Ctrl-C reaches the parent alone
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


def run_packed(packed: bytes) -> Any:
    """The job's `JobResult`, or a `JobFailure`."""
    with FilesRead():  # the agent's modules may read files as they are imported
        try:
            job = pickle.loads(packed)
        except Exception as error:
            return JobFailure(f"The job cannot be loaded in its process. {type(error).__name__}: {error}")
        try:
            return job.run()
        finally:
            sys.stdout.flush()
