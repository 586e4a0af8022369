"""Versions of Numba, and the two ways to debug a kernel."""

import importlib
import json
import os
import subprocess
import sys

import numba
import pytest
from numba.core.compiler import CompileResult

import mapgym.compiled
from mapgym.compiled import probe
from mapgym.errors import UnsupportedNumba

from . import episodes


def test_an_old_numba_is_named(monkeypatch):
    monkeypatch.setattr(numba, "__version__", "0.60.0")
    with pytest.raises(UnsupportedNumba, match=r'Numba 0.60.0 is too old.*pip install "numba=='):
        importlib.reload(mapgym.compiled)


def test_a_numba_that_cannot_be_imported_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    with pytest.raises(UnsupportedNumba, match="Numba cannot be imported"):
        importlib.reload(mapgym.compiled)


def test_a_missing_internal_is_named(monkeypatch):
    monkeypatch.delattr(CompileResult, "_rebuild")
    with pytest.raises(UnsupportedNumba, match=r"has no numba.core.compiler.CompileResult._rebuild"):
        importlib.reload(mapgym.compiled)


def test_a_newer_numba_is_accepted_only_if_a_kernel_gives_the_right_answer(monkeypatch):
    monkeypatch.setattr(numba, "__version__", "9.0.0rc1")
    monkeypatch.setattr(probe, "_try_out", probe._try_out.py_func)
    monkeypatch.setattr(probe, "_double", lambda table: None)
    with pytest.raises(UnsupportedNumba, match=r"Numba 9.0.0rc1 cannot run mapgym's kernels"):
        importlib.reload(mapgym.compiled)
    monkeypatch.undo()
    monkeypatch.setattr(numba, "__version__", "9.0.0rc1")
    assert not importlib.reload(mapgym.compiled).is_tested


def run(*arguments, **variables):
    return subprocess.run([sys.executable, *arguments], env=os.environ | variables, capture_output=True, text=True)


def test_without_the_compiler_kernels_mean_the_same():
    interpreted = run(episodes.__file__, NUMBA_DISABLE_JIT="1")
    assert (interpreted.returncode, interpreted.stderr) == (0, "")
    found, expected = json.loads(interpreted.stdout), episodes.summarise()
    assert found.keys() == expected.keys()
    for name, numbers in expected.items():
        assert found[name] == pytest.approx(numbers, rel=1e-5, abs=1e-5), name


OUT_OF_BOUNDS = """
import numpy as np
from mapgym.compiled.jit import kernel
from mapgym.compiled.lanes import load, store
from mapgym.compiled.records import LaneTable, Record

class Holder(Record):
    table: LaneTable

holder = Holder(table=np.zeros((2, 16)))
read = kernel(lambda holder, row: holder.table[row, 0])
move = kernel(lambda holder, row: store(holder.table, 0, 0, load(holder.table, row, 0)))
for function in (read, move):
    for row in (-1, 1, 2):
        try:
            function(holder, row)
            print("ok")
        except IndexError:
            print("refused")
"""


def test_the_bounds_check_covers_records_and_lanes():
    assert run("-c", OUT_OF_BOUNDS, NUMBA_BOUNDSCHECK="1").stdout.split() == ["refused", "ok", "refused"] * 2
