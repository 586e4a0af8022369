"""Compiling kernels in a second process while this one builds an id's data. With an empty cache, each takes seconds."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator

from mapgym import registry
from mapgym.compiled.cache import announce_compiling, has_kernel
from mapgym.compiled.interpreted import INTERPRETED
from mapgym.graphs.interface import Instance
from mapgym.machine import available_cores
from mapgym.paths import AUDIT_FILE

PATIENCE = 120  # seconds that the second process gets after the data is built

# The episode is the first thing that needs each kernel, so it compiles those that a first step needs and no others.
PROGRAM = """
import sys
from mapgym import registry
from mapgym.envs.search import SearchEnv
SearchEnv(sys.argv[1], instances=[registry.resolve(sys.argv[1]).instance_class.tiny()]).reset()
"""

_considered: set[type[Instance]] = set()


def _is_worthwhile(target: str) -> bool:
    task = registry.resolve(target)
    structure = task.instance_class
    if structure in _considered or task.featurizer is None or not target.startswith("mapgym."):
        return False
    _considered.add(structure)
    if INTERPRETED or getattr(sys, "frozen", False):  # a frozen program's `sys.executable` is no Python
        return False
    advance = f"{structure.__module__.rpartition('.')[0]}.kernels.advance"
    return has_kernel(advance) is False and structure.tiny() is not None and available_cores() > 1


@contextlib.contextmanager
def compiling_beside(target: str) -> Iterator[None]:
    """`target` names a task. If the second process fails, only time is lost: this one compiles what it lacks."""
    child = None
    if _is_worthwhile(target):
        announce_compiling()
        variables = {name: value for name, value in os.environ.items() if name != AUDIT_FILE}
        variables["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
        with contextlib.suppress(OSError):
            child = subprocess.Popen(
                [sys.executable, "-P", "-c", PROGRAM, target],
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
    if child is None:
        yield
        return
    try:
        yield
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(PATIENCE)
    finally:
        child.kill()
        child.wait()
