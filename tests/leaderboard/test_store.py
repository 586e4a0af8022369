"""Stored results: resuming, merging and verifying."""

import dataclasses
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import mapgym
from mapgym import storage
from mapgym.errors import FileFormatError
from mapgym.leaderboard.store import RESULT_KIND, Store
from tests.leaderboard import agents

SMALL = {"options": {"size": 8}, "workers": 0}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    mapgym.compare(["greedy+samplerank:steps=200", "greedy"], "ClusterTrap-v0", seeds=1, out=folder, **SMALL)
    mapgym.compare({"walk": "random", "ahead": agents.LooksAhead()}, "ClusterTrap-v0", seeds=1, out=folder, **SMALL)
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


def test_honest_results_verify(run, folder):
    assert run("verify", folder)[:2] == (0, "OK: 4 runs replay to their scores\n")


def test_an_agent_with_a_featurizer_of_its_own_verifies(tmp_path):
    mapgym.compare(
        ["ilp:learner=winnow", "samplerank:steps=300"],
        "EntityRelation-v0",
        seeds=1,
        out=tmp_path,
        options={"size": 4},
        workers=0,
    )
    assert len(list(tmp_path.glob("featurizers/*"))) == 2
    assert mapgym.verify(tmp_path).verified == 2


def bump(array, index):
    array[index] += 1


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda run: run["measured"].update(f1=0.99), "records f1 0.99, but its answers give"),
        (lambda run: bump(run["measured"]["counts"], (0, 0)), "counts do not follow"),
        (lambda run: run["trace"]["answers"].fill(0), "records f1"),
        (lambda run: run["trace"]["actions"].fill(0), "actions do not lead"),
        (lambda run: run["trace"]["actions"].fill(9999), "cannot be replayed"),
        (lambda run: run.update(test_proposals=1), "fewer steps or proposals"),
        (lambda run: run.update(seed=7), "file's name"),
        (lambda run: run["setting"]["data"].update(test="0"), "hash of the test data"),
        (lambda run: run["setting"]["options"].update(_task="os:getcwd"), "cannot be an option"),
        (lambda run: run.update(featurizer="../x"), "not the digest"),
        (lambda run: run["measured"].update(f1="high"), "not a number"),
    ],
)
def test_an_edited_result_is_caught(run, folder, edit, cause):
    store = Store(folder)
    (path,) = [store.path(each.key) for each in store.runs() if each.agent == "walk"]
    state = storage.load(path, RESULT_KIND, 1)
    edit(state)
    storage.save(path, RESULT_KIND, 1, state)
    status, out, _ = run("verify", folder)
    assert status == 1
    assert cause in out
    assert path.name in out


@pytest.mark.parametrize("suffix", ["json", "md", "csv", "html"])
def test_an_edited_report_is_caught_and_can_be_rewritten(run, folder, suffix):
    path, f1 = folder / f"leaderboard.{suffix}", mapgym.report(folder)[-1].f1
    old = {"json": repr(f1), "csv": str(round(f1, 6))}.get(suffix, f"{f1:.3f}")
    path.write_text(path.read_text("utf-8").replace(old, "0.999"), "utf-8")
    assert path.name in mapgym.verify(folder).problems[0]
    assert run("report", folder)[0] == run("verify", folder)[0] == 0


def test_a_damaged_result_is_reported_left_out_and_run_again(folder, capsys):
    store = Store(folder)
    (path,) = [store.path(each.key) for each in store.runs() if each.agent == "greedy"]
    path.write_bytes(path.read_bytes()[:100])
    assert "truncated" in mapgym.verify(folder).problems[0]
    assert len(mapgym.report(folder)) == 3
    assert "left out" in capsys.readouterr().err
    mapgym.compare("greedy", "ClusterTrap-v0", seeds=1, out=folder, **SMALL)
    assert mapgym.verify(folder).verified == 4


def test_a_newer_format_asks_for_an_upgrade(folder):
    storage.save(Store(folder).paths()[0], RESULT_KIND, 2, {})
    with pytest.raises(FileFormatError, match="Upgrade mapgym"):
        mapgym.merge([folder], folder.parent / "merged")


def test_a_store_of_format_1_opens_whole():
    rows = mapgym.leaderboard.standings.Leaderboard(Store(Path(__file__).parent / "format-1").runs())
    assert [(row.agent, row.status, row.seeds) for row in rows] == [
        ("greedy", "ok", [0]),
        ("random", "ok", [0]),
        ("Raises", "failed", [0, 1]),
    ]
    assert rows[0].f1 == rows[0].optimum_f1 == 1


def test_a_changed_agent_is_not_answered_from_the_store(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    scores = []
    for row in (0, 99):
        source = f"import mapgym\nclass A(mapgym.Agent):\n    def act(self, observation): return {row}\n"
        (tmp_path / "changing.py").write_text(source)
        sys.modules.pop("changing", None)
        scores += [mapgym.compare("changing:A", "ClusterTrap-v0", seeds=1, out=tmp_path, **SMALL)[0].f1]
    assert scores[0] != scores[1]
    assert all(row.agent.startswith("changing:A [") for row in mapgym.report(tmp_path))


def test_stores_merge_and_only_like_settings_share_a_table(run, folder, tmp_path):
    mapgym.compare(["greedy", "best-match"], "ClusterTrap-v0", seeds=2, out="theirs", **SMALL)
    mapgym.compare("greedy", "ClusterTrap-v0", seeds=1, out="theirs", options={"size": 10}, workers=0)
    theirs = Store("theirs")
    twin = next(each for each in theirs.runs() if Store(folder).finished(each.key))
    theirs.add(dataclasses.replace(twin, measured=twin.measured | {"f1": 0.5}))
    status, _, err = run("merge", folder, "theirs", "-o", "both")
    assert status == 0
    assert "theirs has 0.5000" in err
    tables = {board.title: {row.agent: row.seeds for row in board.rows} for board in mapgym.report("both").boards}
    assert tables["ClusterTrap-v0 (size=10)"] == {"greedy": [0]}
    assert sorted(map(len, tables["ClusterTrap-v0 (size=8)"].values())) == [1, 1, 1, 2, 2]
    assert mapgym.verify("both").verified == 8


def test_a_users_instances_are_hashed_and_asked_for(tmp_path):
    def examples(score):
        instance = mapgym.LabelingInstance("ab", [[score, 0.0], [0.0, 1.0]], name="same")
        return dict.fromkeys(("train", "test"), ((instance, mapgym.LabelingGold(["a", "b"])),))

    rows = mapgym.compare("random", "SRL-v0", seeds=4, instances=examples(1.0), out=tmp_path, workers=0)
    assert rows[0].covers == "seeds"
    assert "single instance, so the intervals cover seeds only" in str(rows)
    assert rows[0].f1 == np.mean(rows[0].f1_by_seed)
    assert "user's own instances" in mapgym.verify(tmp_path).problems[0]
    assert "hash of the train data" in mapgym.verify(tmp_path, instances=examples(2.0)).problems[0]
    assert mapgym.verify(tmp_path, instances=examples(1.0)).verified == 4
