"""The guard of a job's process: a small program that ends it, and all that it started, when told to or when orphaned.

No thread of the job could do that, since a long call that holds the GIL keeps every other thread from running. This
file is run as a script, and imports nothing of mapgym, so that it starts at once.
"""

import contextlib
import os
import secrets
import signal
import subprocess
import sys

import psutil


class Guard:
    """Start it before the job's process, and give that process the environment variable `mark`.

    The job's descendants inherit the variable, so they are found even after they have left its tree and its session.
    """

    def __init__(self) -> None:
        self.mark = f"MAPGYM_JOB_{secrets.token_hex(8).upper()}"
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__, self.mark],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,  # what ends the parent's whole group must not end the guard
        )

    def watch(self, pid: int | None) -> None:
        with contextlib.suppress(OSError):
            self._process.stdin.write(f"{pid}\n".encode())  # type: ignore[union-attr]

    def end_job(self) -> None:
        self._process.communicate(b"\n\n")


def _marked(mark: str) -> set[psutil.Process]:
    """The processes that have the variable, and their descendants."""
    found = set()
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if mark in process.environ():
                found |= {process, *process.children(recursive=True)}
    return found


def _guard(mark: str) -> None:
    """Its input is the job's process id, and then a line that says to end it. Input ends when the parent dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    pid = sys.stdin.readline().strip()
    sys.stdin.readline()
    killed: set[psutil.Process] = set()
    while living := _marked(mark) - killed:  # one of them may have started another meanwhile
        for process in living:
            with contextlib.suppress(psutil.Error):
                process.kill()
        killed |= living
    if pid and hasattr(os, "killpg"):  # for orphans that were given an environment of their own
        with contextlib.suppress(OSError):
            os.killpg(int(pid), signal.SIGKILL)


if __name__ == "__main__":
    _guard(sys.argv[1])
