"""The search by toulbar2: its proofs, its process, and the models with hard constraints that need it."""

import contextlib
import math
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

import mapgym
from mapgym.apps.solve import Interrupted
from mapgym.graphs.factored import toulbar2
from mapgym.graphs.interface import Solution
from mapgym.tasks import factors
from tests.solving.models import WEIGHTS, factor_graph, optimum, pigeons

pytest.importorskip("pytoulbar2")
LADDER = Path(__file__).parents[1] / "files" / "inputs" / "solve" / "ladder_120.uai"
FOREVER = 3600


def last_word(model, around=None, eliminates=True):
    return [None, *filter(None, model.branched(around, eliminates, 1))][-1]


def programs(process):
    running = []
    for child in process.children(recursive=True):
        with contextlib.suppress(psutil.Error):
            running += [child] * (str(toulbar2.PROGRAM) in child.cmdline())
    return running


@pytest.mark.parametrize("seeds", [range(3, 4), pytest.param(range(40), marks=pytest.mark.slow)], ids=["few", "many"])
@pytest.mark.parametrize("kind", WEIGHTS)
def test_a_proof_agrees_with_brute_force(kind, seeds):
    for seed in seeds:
        model = factor_graph(seed, kind, size=8, arities=[0, 1, 2, 2, 2, 2, 3, 3, 4, 5])
        found = last_word(model, eliminates=seed % 2 == 1)
        if not kind.startswith("mixed"):
            assert found.proven
        if found is not None and found.proven:
            assert found.bound == optimum(model)
            assert found.bound == -math.inf or found.bound == model.objective(found.assignment)


def test_a_huge_loss_is_not_proven_forbidden():
    assert last_word(pigeons(4, 3)).bound == -math.inf
    stand_ins = [(scope, np.maximum(table, -1e30) + np.eye(3)[::-1]) for scope, table in pigeons(4, 3).factors]
    assert last_word(mapgym.FactorGraph([3] * 4, stand_ins)) is None


def test_a_narrow_model_with_hard_constraints_is_solved():
    result = mapgym.solve(LADDER, FOREVER)
    assert (result.objective, result.proven) == (pytest.approx(-19.24138), True)


def test_ctrl_c_ends_its_process():
    def press_ctrl_c_once_it_runs(seconds, objective):
        if programs(psutil.Process()):
            raise KeyboardInterrupt

    with pytest.raises(Interrupted):
        mapgym.solve(pigeons(13, 12), 60, progress=press_ctrl_c_once_it_runs)
    assert programs(psutil.Process()) == []


@pytest.mark.slow
def test_its_process_ends_with_a_killed_solve():
    code = "import mapgym; from tests.solving.models import pigeons; mapgym.solve(pigeons(13, 12), 60)"
    with subprocess.Popen([sys.executable, "-c", code], cwd=Path(__file__).parents[2]) as process:
        while len(running := programs(psutil.Process(process.pid))) < 2:
            assert process.poll() is None
        process.send_signal(signal.SIGKILL)
    _, left = psutil.wait_procs(running, timeout=5)
    assert [child for child in left if child.status() != psutil.STATUS_ZOMBIE] == []


def test_a_failure_is_told_and_proves_nothing(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(toulbar2, "PROGRAM", tmp_path / "absent.py")
    assert last_word(pigeons(4, 3)) is None
    assert "goes on without it" in capsys.readouterr().err


def test_a_bound_that_a_known_answer_refutes_is_not_believed(monkeypatch):
    model = factors.factor_graph(1, 300)
    calls = []

    def false_proof(*arguments):
        calls.append(arguments)
        yield Solution(model.plain_answer(), -math.inf, -math.inf, proven=True)

    def stop_after_it(seconds, objective):
        if len(calls) > 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(toulbar2, "search", false_proof)
    with pytest.raises(Interrupted) as caught:
        mapgym.solve(model, 60, progress=stop_after_it)
    assert not caught.value.result.proven


@pytest.mark.slow
@pytest.mark.parametrize(("name", "best"), [("logistics.a.cnf", 0), ("pedigree9", -122.90386)])
def test_real_models_with_hard_constraints_are_solved(samples, name, best):
    result = mapgym.solve(samples / "hard-models" / f"{name}.uai.xz", 120)
    assert (result.objective, result.proven) == (pytest.approx(best), True)
