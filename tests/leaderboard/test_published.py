"""The standard protocol, its published results, and ranking against them or against a folder."""

import dataclasses
import json
from collections import Counter
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import yaml

import mapgym
from mapgym import registry
from mapgym.envs import supply
from mapgym.envs.spec import spec_of
from mapgym.errors import UsageError
from mapgym.leaderboard import protocols, rivals
from mapgym.leaderboard.protocols import PUBLISHED_FOLDER, STANDARD
from mapgym.leaderboard.publishing import publish
from mapgym.leaderboard.ranking.tables import ScoreTables
from mapgym.leaderboard.reports import standings_page
from mapgym.leaderboard.running.environments import EnvFactory
from mapgym.leaderboard.store.folder import Store
from mapgym.training.featurizers import featurizer_from, featurizer_state
from tests.leaderboard.agents import Keeps

ID = "ClusterTrap-v0"
SMALL = {"options": {"size": 10, "max_steps": 3}, "workers": 0, "reports": False}


@pytest.fixture(scope="module")
def published():
    store = Store(PUBLISHED_FOLDER)
    return [store.read(path) for path in store.paths()]


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("theirs")
    mapgym.compare(["climb", "random"], ID, seeds=2, split="dev", train_steps=[5, 9], out=folder, **SMALL)
    return folder


def test_the_protocol_holds_here():
    assert set(STANDARD.ids) <= set(registry.offline_ids())
    for env_id, terms in STANDARD.ids.items():
        assert STANDARD.departure(EnvFactory(env_id, STANDARD.split, {}).setting(terms.train_steps)) is None


def test_the_manual_and_the_citation_are_up_to_date():
    root = Path(__file__).parents[2]
    manual = (root / "docs" / "leaderboard" / "comparing.md").read_text(encoding="utf-8")
    for env_id, terms in STANDARD.ids.items():
        assert f"| `{env_id}` | {terms.train_steps:,} | `{terms.fingerprint}` |" in manual
    assert yaml.safe_load((root / "CITATION.cff").read_text(encoding="utf-8"))["version"] == mapgym.__version__


def test_the_published_runs_follow_the_protocol(published):
    store = Store(PUBLISHED_FOLDER)
    for run in published:
        assert STANDARD.departure(run.setting) is None, run.title
        assert run.setting.env_fingerprint == spec_of(run.setting.env).fingerprint
        assert (run.failure, run.flags, run.published) == ("", (), True), run.title
        assert run.featurizer is None or store.has_featurizer(run.featurizer)
    seeds = Counter((run.setting.env, run.agent) for run in published)
    assert set(seeds.values()) == {STANDARD.seeds}
    assert all((env_id, "climb") in seeds for env_id in STANDARD.ids)


@pytest.mark.slow
def test_the_published_store_verifies(published):
    verdict = mapgym.verify(PUBLISHED_FOLDER)
    assert (verdict.verified, verdict.problems) == (len(published), [])


def test_only_the_users_agents_run_beside_the_published(run, published):
    flags = "--against", "published", "--env", ID, "--workers", 0, "--out", "mine", "--json"
    status, printed, _ = run("leaderboard", "--agent", "best-match", *flags)
    rows = {row["agent"]: row for row in json.loads(printed)}
    shipped = [stored for stored in published if stored.setting.env == ID]
    assert (status, set(rows)) == (0, {stored.agent for stored in shipped} | {"best-match (yours)"})
    assert rows["best-match (yours)"]["score_by_seed"] == pytest.approx(rows["best-match"]["score_by_seed"])
    assert rows["best-match (yours)"]["behind_high"] < 0
    for report in ("html", "md"):
        assert "published ones from another machine" in Path(f"mine/leaderboard.{report}").read_text(encoding="utf-8")

    kept = Store("mine").runs()
    assert {stored.agent for stored in kept if not stored.published} == {"best-match (yours)"}
    assert sorted(stored.test_seconds for stored in kept if stored.published) == sorted(
        stored.test_seconds for stored in shipped
    )
    assert json.loads(run("report", "mine", "--json")[1]) == json.loads(printed)


def test_a_mean_that_one_id_decides_says_so(run):
    assert "between the means come from ClusterTrap-v0" in " ".join(run("report", "published")[1].split())


def test_the_standings_page_explains_once_and_keeps_the_figures_of_the_notes(published):
    tables = ScoreTables(rivals.with_one_version_each(published))
    page = standings_page.to_markdown(tables, "")
    assert page.count("reads the gold") == page.count("compare it by its seconds") == 1
    sections = {section.split("`")[1]: section for section in page.split("### ")[1:]}
    noted = [(row, f"{row.proven:.1%}") for row in tables if row.proven and row.proven < 1]
    noted += [(row, f"{row.invalid:.4g}") for row in tables if row.invalid]
    assert len(noted) > 3
    for row, figure in noted:
        (line,) = [line for line in sections[row.env].splitlines() if f"| {row.agent} " in line]
        assert f"| {figure} |" in line


def test_a_featurizer_that_differs_in_its_last_bits_shares_the_table(monkeypatch, tmp_path, published):
    def nudged(value):
        if isinstance(value, dict):
            return {name: nudged(part) for name, part in value.items()}
        if isinstance(value, list | tuple):
            return [nudged(part) for part in value]
        return np.nextafter(value, np.inf) if isinstance(value, np.ndarray) and value.dtype.kind == "f" else value

    env_id = "OntologyAlign-v0"
    other = featurizer_from(nudged(featurizer_state(gym.make(env_id).unwrapped.featurizer)))
    monkeypatch.setattr(supply, "fitted", lambda *arguments, **options: other)
    rows = mapgym.compare("best-match", env_id, against="published", workers=0, out=tmp_path, reports=False)
    assert (len(rows.tables), rows.failed) == (1, [])
    assert other.digest not in {stored.featurizer for stored in published}
    assert (
        {path.stem for path in (tmp_path / "featurizers").iterdir()}
        == {stored.featurizer for stored in Store(tmp_path).runs()}
        > {other.digest}
    )


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"seeds": 1}, "fixes --seeds at 3"),
        ({"split": "dev"}, "fixes --split at test"),
        ({"train_steps": [10_000, 5]}, "fixes --train-steps at 10,000 on ClusterTrap-v0"),
        ({"options": {"size": 10}}, "takes no --option"),
        ({"test_options": {"size": 10}}, "takes no --test-option"),
        ({"envs": "Coreference-Cora-v0"}, "cannot be Coreference-Cora-v0"),
        ({"protocol": "standard"}, "standard-v1"),
        ({"agents": None}, "needs agents of yours"),
        ({"out": PUBLISHED_FOLDER}, "both --against and --out"),
    ],
)
def test_what_contradicts_the_protocol_is_refused(keywords, cause):
    with pytest.raises(UsageError, match=cause):
        mapgym.compare(**{"agents": Keeps(), "envs": ID, "against": "published", **keywords})


def test_a_protocol_refuses_other_data(monkeypatch):
    other = dataclasses.replace(STANDARD, ids={ID: STANDARD.ids[ID]._replace(data="0")})
    monkeypatch.setitem(protocols.PROTOCOLS, STANDARD.name, other)
    with pytest.raises(UsageError, match="its data has the hash"):
        mapgym.compare(Keeps(), protocol=STANDARD.name, seeds=3, split="test", train_steps=10_000)


def test_a_folder_lends_its_tables(theirs, tmp_path):
    rows = mapgym.compare(Keeps(), against=theirs, workers=0, out=tmp_path, reports=False)
    assert [{row.agent for row in table.rows} for table in rows.tables] == [{"Keeps", "climb", "random"}] * 2
    assert {(row.split, tuple(row.seeds), row.options["size"]) for row in rows} == {("dev", (0, 1), 10)}
    verdict = mapgym.verify(tmp_path)
    assert (verdict.verified, verdict.problems) == (12, [])

    (table,) = mapgym.compare(Keeps(), against=theirs, train_steps=9, workers=0).tables
    assert table.setting.train_steps == 9
    for keywords in ({"envs": "SRL-v0"}, {"split": "test"}, {"options": {"size": 12}}):
        with pytest.raises(UsageError, match="has no table"):
            mapgym.compare(Keeps(), against=theirs, **keywords)
    with pytest.raises(UsageError, match="is not there"):
        mapgym.compare(Keeps(), ID, against=theirs, protocol=STANDARD.name)


def test_publishing_replaces_some_rows_and_keeps_the_others(theirs, tmp_path):
    source, target = Store(theirs), Store(tmp_path, create=True)
    first = [stored for stored in source.runs() if stored.setting.train_steps == 5]
    publish(first, source, target)
    again = [dataclasses.replace(stored, fingerprint="new") for stored in first if stored.agent == "climb"]
    publish(again, source, target)
    assert Counter((stored.agent, stored.fingerprint == "new") for stored in target.runs()) == {
        ("climb", True): 2,
        ("random", False): 2,
    }
    assert len({stored.fingerprint for stored in rivals.with_one_version_each([*first, *again])}) == 2
