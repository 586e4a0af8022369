"""Versions of Numba."""

import importlib
import sys

import numba
import pytest
from numba.core.compiler import CompileResult

import mapgym.compiled
from mapgym.compiled import probe
from mapgym.errors import UnsupportedNumba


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
