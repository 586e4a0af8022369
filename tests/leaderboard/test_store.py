"""Stored results: resuming, merging and verifying."""

import dataclasses
import errno
import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import mapgym
from mapgym import storage
from mapgym.envs import spec
from mapgym.errors import FileFormatError
from mapgym.leaderboard import comparison
from mapgym.leaderboard.store.folder import FEATURIZER_KIND, RESULT_KIND, RESULT_VERSION, Store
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


def compare_with_two_featurizers(out):
    names = ["ilp:learner=winnow", "samplerank:steps=300"]
    mapgym.compare(names, "EntityRelation-v0", seeds=1, out=out, options={"size": 4}, workers=0)


@pytest.fixture(scope="module")
def two_featurizers(tmp_path_factory):
    """One run with the id's featurizer, and one with the agent's own."""
    folder = tmp_path_factory.mktemp("featurizers")
    compare_with_two_featurizers(folder)
    return folder


def test_an_agent_with_a_featurizer_of_its_own_verifies(two_featurizers):
    assert len(list(two_featurizers.glob("featurizers/*"))) == 2
    assert mapgym.verify(two_featurizers).verified == 2


def featurizer_files(folder):
    return {path.name: path.read_bytes() for path in folder.glob("featurizers/*")}


def truncate(path):
    path.write_bytes(path.read_bytes()[:100])


def exchange(path):
    storage.save(path, FEATURIZER_KIND, 1, {"name": "relations", "state": {}})


def damaged_copy(folder, copy, damage=truncate):
    shutil.copytree(folder, copy)
    for path in copy.glob("featurizers/*"):
        damage(path)
    return copy


@pytest.mark.parametrize("damage", [truncate, exchange, os.remove])
def test_a_lost_featurizer_is_named_and_rebuilt_though_every_job_is_finished(two_featurizers, tmp_path, damage):
    folder = damaged_copy(two_featurizers, tmp_path / "damaged", damage)
    problems = mapgym.verify(folder).problems
    assert all(name in " ".join(problems) for name in featurizer_files(two_featurizers))
    store = Store(folder)
    (shared,) = [store.path(each.key) for each in store.runs() if each.agent.startswith("samplerank")]
    before = shared.read_bytes()
    compare_with_two_featurizers(folder)
    assert featurizer_files(folder) == featurizer_files(two_featurizers)
    assert shared.read_bytes() == before  # its featurizer is the id's, so it need not run again


def test_merging_takes_each_featurizer_from_wherever_it_is_sound(two_featurizers, tmp_path):
    damaged = damaged_copy(two_featurizers, tmp_path / "damaged")
    mapgym.merge([damaged, two_featurizers], tmp_path / "new")
    mapgym.merge(two_featurizers, damaged)
    assert featurizer_files(tmp_path / "new") == featurizer_files(damaged) == featurizer_files(two_featurizers)


def test_merging_rebuilds_the_ids_featurizer_and_names_the_one_that_it_cannot(two_featurizers, tmp_path, capsys):
    rows = mapgym.merge(damaged_copy(two_featurizers, tmp_path / "damaged"), tmp_path / "new")
    (lost,) = featurizer_files(two_featurizers).keys() - featurizer_files(tmp_path / "new").keys()
    assert f"{lost} is damaged or missing" in capsys.readouterr().err
    assert (len(rows), mapgym.verify(tmp_path / "new").verified) == (2, 1)


@pytest.mark.parametrize(
    "command",
    [
        "leaderboard --env ClusterTrap-v0 --option size=8 --agent random --seeds 1 --workers 0 --out copy",
        "report copy",
        "merge copy -o merged",
        "reproduce downhill --quick --seeds 1 --workers 0",
    ],
)
def test_a_full_disk_is_named_and_nothing_is_lost(run, folder, monkeypatch, command):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    monkeypatch.setattr(os, "fsync", full)
    status, _, error = run(*command.split())
    assert (status, "Error: Cannot write" in error, "No space left on device" in error) == (2, True, True)
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_under_standard_output_is_named():
    with open("/dev/full", "w") as full:
        done = subprocess.run([sys.executable, "-m", "mapgym", "list"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "Error: Cannot write the output: No space left on device.\n")


def test_other_dynamics_are_never_resumed_merged_or_called_an_edit(run, folder, monkeypatch):
    ours = spec.spec_of("ClusterTrap-v0").fingerprint
    try:
        with monkeypatch.context() as patch:
            patch.setattr(mapgym.ClusteringInstance, "SWEEPS", mapgym.ClusteringInstance.SWEEPS + 1)
            spec.spec_of.cache_clear()
            (row,) = mapgym.compare("greedy", "ClusterTrap-v0", seeds=1, out="theirs", **SMALL)
    finally:
        spec.spec_of.cache_clear()
    theirs = row.env_fingerprint
    tables = mapgym.merge("theirs", folder).tables
    assert {table.title: len(table.rows) for table in tables} == {
        f"ClusterTrap-v0 (size=8) [dynamics {ours}]": 4,
        f"ClusterTrap-v0 (size=8) [dynamics {theirs}]": 1,
    }
    status, out, _ = run("verify", folder)
    problem, summary = out.splitlines()
    assert f"1 run made under other dynamics (fingerprint {theirs}) than this mapgym's ({ours})" in problem
    assert (status, "4 runs replay" in summary) == (1, True)
    assert mapgym.compare("greedy", "ClusterTrap-v0", seeds=1, out="theirs", **SMALL)[0].env_fingerprint == ours
    assert len(Store("theirs").paths()) == 2


def bump(array, index):
    array[index] += 1


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda run: run["measured"].update(score=0.99), "records score 0.99, but its answers give"),
        (lambda run: run["measured"]["figures"].update(f1=0.99), "records f1 0.99, but its answers give"),
        (lambda run: run["setting"].update(env_fingerprint="0123456789ab"), "file's name"),
        (lambda run: run["setting"].update(objective="later"), "needs a newer mapgym"),
        (lambda run: run.update(measured=None), "no scores"),
        (lambda run: run.update(trace=None), "no answers"),
        (lambda run: bump(run["measured"]["tallies"], (0, 0)), "tallies does not follow"),
        (lambda run: run["trace"]["answers"].fill(0), "records f1"),
        (lambda run: run["trace"]["actions"].fill(0), "actions do not lead"),
        (lambda run: run["trace"]["actions"].fill(9999), "cannot be replayed"),
        (lambda run: run.update(test_proposals=1), "fewer steps or proposals"),
        (lambda run: run.update(seed=7), "file's name"),
        (lambda run: run["setting"]["data"].update(test="0"), "hash of the test data"),
        (lambda run: run["setting"]["options"].update(_task="os:getcwd"), "cannot be an option"),
        (lambda run: run.update(featurizer="../x"), "not the digest"),
        (lambda run: run["measured"].update(score="high"), "not a number"),
    ],
)
def test_an_edited_result_is_caught(run, folder, edit, cause):
    store = Store(folder)
    (path,) = [store.path(each.key) for each in store.runs() if each.agent == "walk"]
    state = storage.load(path, RESULT_KIND, RESULT_VERSION)
    edit(state)
    storage.save(path, RESULT_KIND, RESULT_VERSION, state)
    status, out, _ = run("verify", folder)
    assert status == 1
    assert cause in out
    assert path.name in out


def test_reports_are_drawn_afresh_and_are_no_part_of_the_record(run, folder):
    written = {path: path.read_bytes() for path in folder.glob("leaderboard.*")}
    for path in written:
        path.write_text("edited")
    assert run("verify", folder)[0] == run("report", folder)[0] == 0
    assert len(written) == 5
    assert {path: path.read_bytes() for path in written} == written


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
    storage.save(Store(folder).paths()[0], RESULT_KIND, RESULT_VERSION + 1, {})
    with pytest.raises(FileFormatError, match="Upgrade mapgym"):
        mapgym.merge([folder], folder.parent / "merged")


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[100] ^= 0xFF
    path.write_bytes(content)


@pytest.mark.parametrize("damage", [truncate, flip_a_byte, lambda path: path.write_bytes(b"")])
def test_merging_takes_each_result_from_wherever_it_is_whole(original, folder, tmp_path, damage, capsys, monkeypatch):
    monkeypatch.setattr(comparison, "refresh_reports", lambda *arguments: True)
    other = shutil.copytree(original, tmp_path / "other")
    damage(Store(folder).paths()[0])
    damage(Store(other).paths()[1])
    merges = {"a": [folder, other], "b": [other, folder], "other": [folder], "copy": [folder, other]}
    for out, sources in merges.items():
        assert len(mapgym.merge(sources, tmp_path / out)) == 4
        assert contents(tmp_path / out / "results") == contents(original / "results")
    assert "left out" not in capsys.readouterr().err


def test_merging_names_a_result_that_is_whole_nowhere_and_keeps_the_rest(run, folder):
    path = Store(folder).paths()[0]
    truncate(path)
    status, _, error = run("merge", folder, "-o", "merged")
    assert (status, len(Store("merged").runs())) == (0, 3)
    assert f"left out: {path}" in error


@pytest.fixture
def read_only(folder):
    paths = [folder, *folder.rglob("*")]
    for path in paths:
        path.chmod(path.stat().st_mode & ~0o222)
    yield folder
    for path in paths:
        path.chmod(path.stat().st_mode | 0o200)


def test_a_read_only_store_serves_every_command_that_reads(run, read_only):
    before = {path: path.stat().st_mtime_ns for path in read_only.rglob("*")}
    status, out, error = run("report", read_only, "--json")
    assert (status, len(json.loads(out)), "Wrote" in error, "left as they are" in error) == (0, 4, False, True)
    assert len(mapgym.report(read_only)) == len(mapgym.merge(read_only, "merged")) == 4
    assert mapgym.verify(read_only).verified == 4
    assert len(mapgym.compare("best-match", against=read_only, workers=0, out="mine", reports=False)) == 5
    assert {path: path.stat().st_mtime_ns for path in read_only.rglob("*")} == before


def test_stores_merge_and_only_like_settings_share_a_table(run, folder, tmp_path):
    mapgym.compare(["greedy", "best-match"], "ClusterTrap-v0", seeds=2, out="theirs", **SMALL)
    mapgym.compare("greedy", "ClusterTrap-v0", seeds=1, out="theirs", options={"size": 10}, workers=0)
    theirs = Store("theirs")
    twin = next(each for each in theirs.runs() if Store(folder).finished(each.key))
    theirs.add(dataclasses.replace(twin, measured=dataclasses.replace(twin.measured, score=0.5)))
    status, _, err = run("merge", folder, "theirs", "-o", "both")
    assert status == 0
    assert "theirs has 0.5000" in err
    tables = {table.title: {row.agent: row.seeds for row in table.rows} for table in mapgym.report("both").tables}
    assert tables["ClusterTrap-v0 (size=10)"] == {"greedy": [0]}
    assert sorted(map(len, tables["ClusterTrap-v0 (size=8)"].values())) == [1, 1, 1, 2, 2]
    assert mapgym.verify("both").verified == 8


def test_a_users_instances_are_hashed_and_asked_for(tmp_path):
    def examples(score):
        instance = mapgym.LabelingInstance("ab", [[score, 0.0], [0.0, 1.0]], name="same")
        return dict.fromkeys(("train", "test"), ((instance, mapgym.LabelingGold(["a", "b"])),))

    rows = mapgym.compare("random", "SRL-v0", seeds=4, instances=examples(1.0), out=tmp_path, workers=0)
    assert rows[0].covers == "seeds"
    assert "only 1 instance, so the intervals cover seeds only" in str(rows)
    assert rows[0].f1 == np.mean(rows[0].f1_by_seed)
    assert "user's own instances" in mapgym.verify(tmp_path).problems[0]
    assert "hash of the train data" in mapgym.verify(tmp_path, instances=examples(2.0)).problems[0]
    assert mapgym.verify(tmp_path, instances=examples(1.0)).verified == 4


def test_a_store_with_no_readable_result_is_an_error_and_keeps_its_reports(folder, tmp_path):
    for path in Store(folder).paths():
        path.write_bytes(b"")
    before = (folder / "leaderboard.json").read_bytes()
    with pytest.raises(mapgym.MapgymError, match=r"None of the results in .* can be read"):
        mapgym.report(folder)
    with pytest.raises(mapgym.MapgymError, match="nothing to merge"):
        mapgym.merge([folder], tmp_path / "merged")
    assert (folder / "leaderboard.json").read_bytes() == before
