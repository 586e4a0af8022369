"""A run's inputs: the user's files that its job read, such as weights, settings and modules with computed names.

No fingerprint can hold them, since they are known only once the job has run. So the run records their hashes, and
stands in for its job only as long as they hold.
"""

import contextlib
import functools
import hashlib
import importlib.util
import os
import re
import stat
import sys
import time
from collections.abc import Collection
from pathlib import Path
from typing import Any, Self

from mapgym.leaderboard.running.sources import INSTALLED

UNKNOWN = "unknown"  # in place of a hash, and equal to none
_BYTECODE = (os.path.join(sys.pycache_prefix, ""),) if sys.pycache_prefix else ()  # under PYTHONPYCACHEPREFIX
_NOT_THE_USERS = (*INSTALLED, os.path.join(Path(__file__).parents[2], ""), "/dev/", "/etc/", "/proc/", "/sys/")
_PRIVATE = re.compile(r"~/\.(?!cache/)")  # other programs' settings, which may hold passwords. Stores are shared

_watching: list["FilesRead"] = []


class FilesRead:
    """A context manager that sees the files which Python opens. One inside another begins with what that has seen."""

    def __init__(self) -> None:
        self._started = time.time()
        self._folder = os.getcwd()
        self._read: dict[str, tuple[int, int]] = {}  # each one's size and time of change, when it was first read
        self._written: set[str] = set()

    def __enter__(self) -> Self:
        _listen()
        for outer in _watching:
            self._read |= outer._read
            self._written |= outer._written
        _watching.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _watching.remove(self)

    def add(self, name: str | os.PathLike[str]) -> None:
        """A file that has changed since the watch began is the job's own output, such as a checkpoint."""
        with contextlib.suppress(OSError, ValueError):
            path = os.path.abspath(name)
            if path.startswith(_BYTECODE) or os.path.basename(os.path.dirname(path)) == "__pycache__":
                path = importlib.util.source_from_cache(path)
            if not path.startswith(_NOT_THE_USERS) and path not in self._read:
                status = os.stat(path)
                if stat.S_ISREG(status.st_mode) and not self._started <= status.st_mtime <= time.time():
                    self._read[path] = (status.st_size, status.st_mtime_ns)

    def add_written(self, name: str) -> None:
        with contextlib.suppress(OSError):
            self._written.add(os.path.abspath(name))

    def inputs(self, fingerprinted: Collection[str]) -> dict[str, str]:
        """Hashes by path, but for those given."""
        from mapgym.data.downloads import data_folder
        from mapgym.paths import cache_folder

        ours = [folder for folder in (data_folder(), cache_folder()) if folder is not None]
        found = {}
        for name, as_read in sorted(self._read.items()):
            path = Path(name)
            recorded = self._recorded_name(path)
            if name in self._written or any(map(path.is_relative_to, ours)) or _PRIVATE.match(recorded):
                continue
            found[recorded] = file_digest(path) if _size_and_time(path) == as_read else UNKNOWN
        return {path: digest for path, digest in found.items() if digest not in fingerprinted}

    def _recorded_name(self, path: Path) -> str:
        """From the working folder or the home folder, so that a project can move and a store names no account."""
        home = Path(os.path.expanduser("~"))
        if path.is_relative_to(self._folder) and not home.is_relative_to(self._folder):
            return path.relative_to(self._folder).as_posix()
        return (Path("~", path.relative_to(home)) if path.is_relative_to(home) else path).as_posix()


def _size_and_time(path: Path) -> tuple[int, int] | None:
    with contextlib.suppress(OSError):
        status = path.stat()
        return status.st_size, status.st_mtime_ns
    return None


def file_digest(path: str | os.PathLike[str]) -> str:
    with contextlib.suppress(OSError, ValueError):
        path = os.path.expanduser(path)
        if os.path.isfile(path):  # a stored run may name anything, and a pipe would never end
            with open(path, "rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:24]
    return UNKNOWN


@functools.cache
def _listen() -> None:
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if not _watching or event not in ("open", "os.rename"):
        return
    path = arguments[0] if event == "open" else arguments[1]
    if isinstance(path, int):
        return
    is_written = event == "os.rename" or arguments[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT)
    for files in _watching:
        if is_written:
            files.add_written(os.fsdecode(path))
        else:
            files.add(os.fsdecode(path))
