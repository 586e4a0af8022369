"""Machine code on disk, in place of Numba's own cache.

Numba's cache misses a change to a callee in another file, runs a damaged file as it finds it, and raises when the disk
is full. Here a kernel is filed under a hash of all the source that it can call, and each file has a checksum.
"""

import contextlib
import functools
import hashlib
import pickle
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import serialize
from numba.core.compiler import CompileResult

from mapgym import storage
from mapgym.compiled.record_types import RecordType
from mapgym.errors import FileFormatError
from mapgym.paths import cache_folder, source_digest
from mapgym.progress import say

# The packages that may hold kernels, lowest first. A kernel calls only into its own package and those before it.
PACKAGES = ("compiled", "graphs", "learning", "envs", "training", "baselines", "agents")
CHECKSUM_BYTES = hashlib.sha256().digest_size


def is_cachable(function: Callable[..., Any]) -> bool:
    """Not a kernel outside mapgym, since nothing tells when its source has changed."""
    return function.__module__.startswith(tuple(f"mapgym.{package}." for package in PACKAGES))


@functools.cache
def announce_compiling() -> None:
    say("mapgym: compiling kernels for this machine, which takes some seconds. They are kept for later runs.")


def _source_of(name: str) -> str:
    """A hash of all that the kernel with this dotted name can call."""
    return source_digest(*PACKAGES[: PACKAGES.index(name.split(".")[1]) + 1])


def _folder(source: str) -> Path | None:
    return cache_folder("kernels", f"{source}-{numba.__version__}")


def has_kernel(name: str) -> bool | None:
    """Whether the cache holds the kernel with this dotted name, for any arguments. None if there can be no cache."""
    folder = _folder(_source_of(name))
    return None if folder is None else any(folder.glob(f"{name}-*.kernel"))


class KernelCache:
    """The files of one kernel: one for each processor and each list of argument types. Numba calls these methods."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__name__}"
        self._source = _source_of(self._name)  # now, while the source on disk is the source that was imported

    @property
    def cache_path(self) -> Path | None:
        return _folder(self._source)

    def _path(self, signature: Any, codegen: Any) -> Path | None:
        if any(isinstance(kind, RecordType) and not kind.is_built_in for kind in signature):
            return None
        if (folder := self.cache_path) is None:
            return None
        machine = (codegen.magic_tuple(), sys.implementation.cache_tag)
        settings = (bool(numba.config.BOUNDSCHECK), int(numba.config.OPT), numba.config.DEBUGINFO_DEFAULT)
        return folder / f"{self._name}-{storage.digest([list(map(str, signature)), machine, settings])}.kernel"

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        """None for a file that is missing or damaged. Numba then compiles the kernel, and saves it again."""
        context.refresh()
        path = self._path(signature, context.codegen())
        content = b""
        if path is not None:
            with contextlib.suppress(OSError):
                content = path.read_bytes()
        checksum, code = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
        if hashlib.sha256(code).digest() != checksum:
            announce_compiling()
            return None
        return CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, signature: Any, compiled: CompileResult) -> None:
        path = self._path(signature, compiled.codegen)
        if path is None or compiled.library.has_dynamic_globals:
            return
        code = serialize.dumps(compiled._reduce())
        try:
            storage.write_atomically(path, hashlib.sha256(code).digest() + code)
        except FileFormatError as error:
            cause = str(error).rpartition(": ")[2]
            warnings.warn(
                f"mapgym cannot save its compiled kernels in {path.parent}: {cause} The next process compiles them "
                "again. Make room there, or set MAPGYM_CACHE to another folder.",
                stacklevel=1,
            )

    def flush(self) -> None:
        """Numba's `recompile` asks for this."""
        if (folder := self.cache_path) is not None:
            for path in folder.glob(f"{self._name}-*.kernel"):
                path.unlink(missing_ok=True)
