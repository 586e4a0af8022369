"""A store of each earlier format, as its own commit wrote it. `stores/write.py` says how."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

import mapgym
from mapgym import storage
from mapgym.envs.spec import spec_of
from mapgym.leaderboard.ranking.tables import ScoreTables
from mapgym.leaderboard.reports.text_formats import to_json
from mapgym.leaderboard.store import migration
from mapgym.leaderboard.store.folder import RESULT_KIND, RESULT_VERSION, Store
from mapgym.leaderboard.store.runs import Run
from tests.leaderboard.stores.write import chains

STORES = Path(__file__).parent / "stores"
FINISHED = {1: 4, 2: 4, 3: 8, 4: 10}  # runs, by version. One more has failed
INSTANCES = chains()
OF_THE_STATISTICS = {"ci_low", "ci_high", "covers", "behind_low", "behind_high", "beats", "rank_low", "rank_high"}

each_version = pytest.mark.parametrize("version", FINISHED)


def written_by(version):
    return STORES / f"version-{version}"


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def test_the_released_ids_still_have_the_fingerprints_that_version_1_implies():
    implied = migration.FIRST_FINGERPRINTS
    assert len(implied) == 13
    assert {env_id: spec_of(env_id).fingerprint for env_id in implied} == implied


@each_version
def test_every_field_is_supplied_on_loading(version):
    for path in Store(written_by(version)).paths():
        assert json.loads(zipfile.ZipFile(path).read(storage.MANIFEST))["version"] == version
        state = migration.upgraded(storage.load(path, RESULT_KIND, RESULT_VERSION))
        run = Run.from_state(state)
        assert (state.keys(), state["setting"].keys()) == (vars(run).keys(), vars(run.setting).keys())
        if not run.failure:
            assert state["measured"].keys() == vars(run.measured).keys()
            assert len(state["trace"]["openings"][0][0]) == len(run.trace.openings[0][0])


@each_version
def test_it_gives_every_figure_that_its_commit_reported(version):
    """Those of the statistics aside, whose method is no promise."""
    reported = json.loads((written_by(version) / "leaderboard.json").read_text())
    rows = json.loads(to_json(ScoreTables(Store(written_by(version)).runs())))
    assert len(rows) == FINISHED[version] + 1
    for old, new in zip(reported, rows, strict=True):
        new["ceiling"] = new["reads_gold"]  # the changelog's upgrade step
        for key in old.keys() - OF_THE_STATISTICS:
            assert new[key] == (old[key] if key == "objectives_by_seed" else pytest.approx(old[key])), key


@each_version
def test_it_verifies_as_it_is(version):
    before = contents(written_by(version))
    verdict = mapgym.verify(written_by(version), instances=INSTANCES)
    assert (verdict.problems, verdict.verified, verdict.failed) == ([], FINISHED[version], 1)
    assert contents(written_by(version)) == before


def test_an_edited_result_is_caught(tmp_path):
    store = Store(shutil.copytree(written_by(1), tmp_path / "copy"))
    (path,) = [store.path(run.key) for run in store.runs() if run.agent == "random"]
    state = storage.load(path, RESULT_KIND, 1)
    state["measured"]["f1"] = 0.99
    storage.save(path, RESULT_KIND, 1, state)
    assert "records score 0.99" in mapgym.verify(store.folder, instances=INSTANCES).problems[0]


def test_all_versions_merge_and_share_their_tables_with_new_runs(tmp_path):
    mapgym.compare("best-match", "ClusterTrap-v0", seeds=1, options={"size": 8}, out=tmp_path, workers=0, reports=False)
    table = mapgym.merge(map(written_by, FINISHED), tmp_path).tables[0]
    assert {row.agent.split()[0] for row in table.rows} == {"greedy", "random", "Raises", "best-match"}
    assert len(table.rows) == 3 * len(FINISHED) + 1
    assert len(list(tmp_path.glob("leaderboard.*"))) == 5
    verdict = mapgym.verify(tmp_path, instances=INSTANCES, workers=0)
    assert (verdict.problems, verdict.verified) == ([], sum(FINISHED.values()) + 1)
