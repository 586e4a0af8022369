"""`verify` on several cores, and with environments that it keeps from one run to the next."""

import dataclasses
import shutil
import subprocess
import sys

import pytest

import mapgym
from mapgym.leaderboard.running import replay_pool, replaying
from mapgym.leaderboard.store.folder import Store
from tests.leaderboard.test_jobs import gone, wait_until


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    settings = {"options": {"size": 6}, "test_options": {"size": 8}, "split": "dev", "reports": False, "workers": 0}
    mapgym.compare(["random", "greedy", "expert"], "ClusterTrap-v0", seeds=2, out=folder, **settings)
    return folder


@pytest.fixture
def forged(sound, tmp_path):
    """One seed of `greedy` claims another gap, and one of `random` another score."""
    store = Store(shutil.copytree(sound, tmp_path / "forged"))
    runs = {(run.agent, run.seed): run for run in store.runs()}
    greedy, random = runs["greedy", 1], runs["random", 0]
    gap = dataclasses.replace(greedy.measured.gap, mean=3.0)
    store.add(dataclasses.replace(greedy, measured=dataclasses.replace(greedy.measured, gap=gap)))
    store.add(dataclasses.replace(random, measured=dataclasses.replace(random.measured, score=0.99)))
    return store.folder


@pytest.mark.parametrize(
    ("elsewhere", "proven", "problems"), [(True, 0.9, 0), (True, 1.0, 1), (False, 0.9, 1)], ids=str
)
def test_only_another_processor_may_prove_other_optima(sound, tmp_path, elsewhere, proven, problems):
    store = Store(shutil.copytree(sound, tmp_path / "copy"))
    run = next(run for run in store.runs() if run.agent == "greedy")
    gap = dataclasses.replace(run.measured.gap, mean=3.0, proven=proven)
    versions = run.versions | {"processor": "another"} if elsewhere else run.versions
    store.add(dataclasses.replace(run, versions=versions, measured=dataclasses.replace(run.measured, gap=gap)))
    assert len(mapgym.verify(store.folder, workers=0).problems) == problems


def test_a_small_store_starts_no_process_and_solves_each_gap_once(sound, monkeypatch):
    monkeypatch.setattr(replay_pool, "Pool", None)
    solved = []
    gap_of = replaying.gap_of
    monkeypatch.setattr(replaying, "gap_of", lambda *arguments: solved.append(1) or gap_of(*arguments))
    updates = []
    verdict = mapgym.verify(sound, progress=lambda what, done, total: updates.append((done, total)))
    assert (verdict.problems, verdict.verified, len(solved)) == ([], 6, 1)
    assert updates == [(done, 6) for done in range(1, 7)]


def test_a_large_store_gets_every_core(sound, monkeypatch):
    monkeypatch.setattr(replay_pool, "available_cores", lambda: 8)
    assert replay_pool.workers_for(Store(sound).runs() * 100) == 8


def test_workers_find_the_same_and_leave_only_the_faulty_runs_to_their_parent(forged, monkeypatch):
    alone = mapgym.verify(forged, workers=0)
    assert (len(alone.problems), alone.verified) == (2, 4)
    replayed_here = []
    faults = replaying.Replayer.faults
    monkeypatch.setattr(replaying.Replayer, "faults", lambda self, run: replayed_here.append(run) or faults(self, run))
    assert mapgym.verify(forged, workers=2) == alone
    assert sorted((run.agent, run.seed) for run in replayed_here) == [("greedy", 1), ("random", 0)]


def test_objects_that_cannot_be_sent_are_used_in_this_process(sound, monkeypatch):
    monkeypatch.setattr(replay_pool, "Pool", None)
    assert mapgym.verify(sound, options={"unused": (step for step in ())}, workers=2).verified == 6


STUCK = """
import os, re, sys, mapgym

def hang():
    open(f"{os.getpid()}.pid", "w").close()
    re.match(r"(a+)+$", "a" * 60 + "b")

class Stuck:
    def __reduce__(self):
        return hang, ()

mapgym.verify(sys.argv[1], options={"unused": Stuck()}, workers=2)
"""


def test_workers_that_hold_the_gil_end_with_a_killed_verify(sound, tmp_path):
    with subprocess.Popen([sys.executable, "-c", STUCK, sound], cwd=tmp_path) as parent:
        wait_until(lambda: len(list(tmp_path.glob("*.pid"))) == 2)
        parent.kill()
    wait_until(lambda: all(gone(int(marker.stem)) for marker in tmp_path.glob("*.pid")))


def test_a_bad_number_of_workers_is_refused(run, sound):
    status, _, error = run("verify", sound, "--workers=-1")
    assert (status, "workers" in error) == (2, True)
