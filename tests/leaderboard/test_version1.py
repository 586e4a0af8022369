"""A store that mapgym 0.1.0 wrote, with the reports that it wrote."""

import json
import shutil
from pathlib import Path

import pytest

import mapgym
from mapgym import storage
from mapgym.envs.spec import spec_of
from mapgym.leaderboard.reports.terminal import PrintableTables
from mapgym.leaderboard.store import migration
from mapgym.leaderboard.store.folder import RESULT_KIND, Store

RELEASED = Path(__file__).parent / "format-1"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "released")


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def test_the_released_ids_still_have_the_fingerprints_that_version_1_implies():
    assert len(migration.FIRST_FINGERPRINTS) == 13
    assert {
        env_id: spec_of(env_id).fingerprint for env_id in migration.FIRST_FINGERPRINTS
    } == migration.FIRST_FINGERPRINTS


def test_it_opens_whole():
    rows = PrintableTables(Store(RELEASED).runs())
    assert [(row.agent, row.status, row.seeds) for row in rows] == [
        ("greedy", "ok", [0]),
        ("random", "ok", [0]),
        ("Raises", "failed", [0, 1]),
    ]
    assert rows[0].score == rows[0].f1 == rows[0].optimum_f1 == 1


def test_it_verifies_as_it_is(folder):
    verdict = mapgym.verify(folder)
    assert (verdict.problems, verdict.verified, verdict.failed) == ([], 3, 1)
    assert contents(folder) == contents(RELEASED)


def test_its_report_keeps_every_key_and_value(folder):
    released = json.loads((folder / "leaderboard.json").read_text())
    mapgym.report(folder)
    for old, new in zip(released, json.loads((folder / "leaderboard.json").read_text()), strict=True):
        assert new["score"] == old["f1"]
        for key, value in old.items():
            assert new[key] == pytest.approx(value)


def test_an_edited_result_is_caught(folder):
    store = Store(folder)
    (path,) = [store.path(run.key) for run in store.runs() if run.agent == "random"]
    state = storage.load(path, RESULT_KIND, 1)
    state["measured"]["f1"] = 0.99
    storage.save(path, RESULT_KIND, 1, state)
    assert "records score 0.99" in mapgym.verify(folder).problems[0]


def test_new_runs_share_its_table_and_it_merges(folder, tmp_path):
    setting = Store(folder).runs()[0].setting
    mapgym.compare("best-match", setting.env, seeds=1, options=setting.options, out=folder, workers=0)
    (table,) = mapgym.merge([RELEASED, folder], tmp_path / "merged").tables
    assert {row.agent for row in table.rows} == {"greedy", "random", "Raises", "best-match"}
    for each in (folder, tmp_path / "merged"):
        verdict = mapgym.verify(each)
        assert (verdict.problems, verdict.verified) == ([], 4)
