"""The protocols, their published results, and ranking against them or against a folder."""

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
from mapgym.errors import UsageError
from mapgym.leaderboard import plans, protocols, published_checks
from mapgym.leaderboard.protocols import FIRST_STANDARD, LARGER_BUDGET, PUBLIC, STANDARD
from mapgym.leaderboard.store import published
from mapgym.leaderboard.store.folder import Store
from mapgym.training.featurizers import featurizer_from, featurizer_state
from standings import building, line_ups, pages
from tests.conftest import need_data
from tests.leaderboard.agents import Keeps

ID = "ClusterTrap-v0"
SMALL = {"options": {"size": 10, "max_steps": 3}, "workers": 0, "reports": False}
ROOT = Path(__file__).parents[2]
FILES = {f"{name}-{env_id}": (each, env_id) for name, each in protocols.PROTOCOLS.items() for env_id in each.ids}


@pytest.fixture(scope="module")
def standings():
    return mapgym.report("published")


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("theirs")
    mapgym.compare(["climb", "random"], ID, seeds=2, split="dev", train_steps=[5, 9], out=folder, **SMALL)
    return folder


@pytest.mark.parametrize(("protocol", "env_id"), FILES.values(), ids=FILES)
def test_the_published_runs_were_made_on_this_data(protocol, env_id):
    need_data(registry.ENVIRONMENTS[env_id].data)
    assert list(published_checks.faults_of_data(protocol, env_id, published.read(protocol.name, env_id))) == []


def test_the_published_runs_follow_their_protocols():
    for protocol, env_id in FILES.values():
        runs = published.read(protocol.name, env_id)
        assert list(published_checks.faults_of_rows(protocol, runs)) == []
        assert {(run.failure, run.flags, run.published, run.trace) for run in runs} == {("", (), True, None)}
        assert "climb" in {run.agent for run in runs}
    assert set(STANDARD.ids) <= set(registry.offline_ids()) - {"ClusterTrap-v0"}
    assert sum(path.stat().st_size for path in published.FOLDER.rglob("*.zip")) < 4e6


def test_an_edit_to_a_published_run_is_found():
    env_id = "CliquePartition-v0"
    run, *others = published.read(STANDARD.name, env_id)
    measured, values = run.measurements, run.values
    edits = {
        "its score does not follow": {"score": measured.score + 0.001},
        "from their objectives": {"values": dataclasses.replace(values, penalised=values.penalised + 1)},
    }
    for fault, edit in edits.items():
        edited = dataclasses.replace(run, measured=dataclasses.replace(measured, **edit))
        (found,) = published_checks.faults_of_rows(STANDARD, [edited, *others])
        assert fault in found
    assert "does not have the 5 seeds" in next(published_checks.faults_of_rows(STANDARD, others))
    lowered = dataclasses.replace(measured, values=dataclasses.replace(values, references=values.references - 1))
    (found,) = published_checks.faults_of_data(STANDARD, env_id, [dataclasses.replace(run, measured=lowered)])
    assert "reference values" in found


@pytest.mark.slow
def test_the_published_store_verifies(run, standings):
    status, printed, _ = run("verify", "published")
    assert (status, printed.split()[:2]) == (0, ["OK:", str(STANDARD.seeds * len(standings))])


def test_the_report_has_the_rows_of_both_protocols_and_ranks_each_apart(run, standings):
    rows = json.loads(run("report", "published", "--json")[1])
    assert {(row["protocol"], row["env"]) for row in rows} == {
        (protocol.name, env_id) for protocol in (STANDARD, PUBLIC) for env_id in protocol.ids
    }
    wanted = {(row.env_id, row.table.train_steps, row.table.repeats.seconds, row.agent) for row in line_ups.all_rows()}
    assert {(row["env"], row["budget"], row["seconds_per_answer"], row["agent"]) for row in rows} == wanted
    for summary in standings.summaries:
        assert len({table.published_under for table in summary.tables}) == 1
        assert len({table.setting.env for table in summary.tables}) == len(summary.tables)
    assert len(standings.summaries) == 4


def test_the_expert_is_published_only_as_a_ceiling(standings):
    assert {row.ceiling for row in standings if row.agent == "expert"} == {True}


def test_the_manual_and_the_citation_are_up_to_date():
    manual = (ROOT / "docs" / "leaderboard" / "publishing.md").read_text(encoding="utf-8")
    for protocol in protocols.CURRENT:
        for env_id, terms in protocol.ids.items():
            assert f"| `{protocol.name}` | `{env_id}` | {terms.train_steps:,} | {terms.episodes} |" in manual
    for path, text in pages.texts():
        assert path.read_text(encoding="utf-8") == text, "run `make standings ARGS=--pages-only`"
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))["version"] == mapgym.__version__


def planned(protocol=None, **given):
    request = plans.Request(None, None, None, [], {}, {}, None)._replace(**given)
    return {
        plan.factory.env_id: (plan.protocol.name, plan.budgets, plan.repeats.seconds)
        for plan in plans.under_protocol(request, protocol)
    }


def test_each_id_brings_its_protocol_and_a_budget_picks_the_ids_that_have_it():
    assert planned().keys() == STANDARD.ids.keys()
    assert planned(envs=["MaxCut-Gset-v0", "SRL-v0", ID]) == {
        "MaxCut-Gset-v0": ("public-v1", [200_000], None),
        "SRL-v0": ("standard-v2", [50_000], None),
        ID: ("standard-v1", [10_000], None),
    }
    larger = ("standard-v2", [LARGER_BUDGET], None)
    assert planned(budgets=[LARGER_BUDGET]) == dict.fromkeys(
        ["GraphAlign-v0", "CliquePartition-v0", "MaxCut-v0"], larger
    )
    assert planned(PUBLIC, budgets=[LARGER_BUDGET]).keys() == {"GraphAlign-DBP15K-v0", "MaxCut-Gset-v0"}
    timed = ("standard-v2", [200_000], 0.1)
    assert planned(test_seconds=0.1) == dict.fromkeys(["CliquePartition-v0", "MaxCut-v0", "FactorGraph-v0"], timed)


def test_a_protocol_lends_its_settings_for_tuning_on_dev():
    (row,) = mapgym.compare("best-match", "OntologyAlign-v0", protocol="standard-v2", split="dev", seeds=2, workers=0)
    assert (row.split, row.options, row.budget, len(row.seeds)) == ("dev", {"features": "raw"}, 50_000, 2)
    assert not row.protocol


def test_only_the_users_agents_run_beside_the_published(run):
    env_id = "CliquePartition-v0"
    flags = "--against", "published", "--env", env_id, "--workers", 0, "--out", "mine", "--json"
    status, printed, _ = run("leaderboard", "--agent", "best-match", *flags)
    rows = {row["agent"]: row for row in json.loads(printed)}
    kept = Store("mine").runs()
    shipped = [stored for stored in published.read(STANDARD.name, env_id) if stored.setting == kept[0].setting]
    assert (status, set(rows)) == (0, {stored.agent for stored in shipped} | {"best-match (yours)"})
    assert rows["best-match (yours)"]["score_by_seed"] == pytest.approx(rows["best-match"]["score_by_seed"])
    assert rows["best-match (yours)"]["behind_high"] < 0
    assert {row["protocol"] for row in rows.values()} == {"standard-v2"}
    assert {stored.agent for stored in kept if not stored.published} == {"best-match (yours)"}

    page = Path("mine/leaderboard.html").read_text(encoding="utf-8")
    assert "published ones from other machines" in page
    assert page.count('agent own">') == 2  # in the table, and in its gaps by family
    assert "no published row here: " in page  # ilp has none on the search track
    assert "follow the protocol standard-v2" in Path("mine/leaderboard.tex").read_text(encoding="utf-8")
    assert "anneal (solver)" in next(line for line in page.splitlines() if "First place is shared" in line)
    (seconds,) = Path("mine/figures").glob("*-seconds.svg")
    assert "best-match (yours)" in seconds.read_text("utf-8")
    assert ">tabu<" not in seconds.read_text("utf-8")

    verdict = mapgym.verify("mine", workers=0)
    assert (verdict.verified, verdict.published, verdict.problems) == (5, len(shipped), [])
    own = next(stored for stored in kept if not stored.published)
    Store("mine").add(dataclasses.replace(own, published=True, trace=None))
    (problem,) = mapgym.verify("mine", workers=0).problems
    assert "it has no actions, and is not one of the runs that this mapgym publishes" in problem


def test_the_first_protocol_keeps_its_published_rows():
    rows = mapgym.compare("best-match", "SRL-v0", protocol="standard-v1", against="published", workers=0)
    assert {(row.protocol, len(row.seeds)) for row in rows} == {("standard-v1", 3)}
    assert {"q-lambda", "best-match (yours)"} < {row.agent for row in rows}


def test_a_featurizer_that_differs_in_its_last_bits_shares_the_table(monkeypatch, tmp_path):
    def nudged(value):
        if isinstance(value, dict):
            return {name: nudged(part) for name, part in value.items()}
        if isinstance(value, list | tuple):
            return [nudged(part) for part in value]
        return np.nextafter(value, np.inf) if isinstance(value, np.ndarray) and value.dtype.kind == "f" else value

    env_id = "OntologyAlign-v0"
    other = featurizer_from(nudged(featurizer_state(gym.make(env_id).unwrapped.featurizer)))
    monkeypatch.setattr(supply, "fitted", lambda *arguments, **options: other)
    given = {"protocol": "standard-v1", "against": "published", "workers": 0, "out": tmp_path, "reports": False}
    rows = mapgym.compare("best-match", env_id, **given)
    assert (len(rows.tables), rows.failed) == (1, [])
    assert [path.stem for path in (tmp_path / "featurizers").iterdir()] == [other.digest]


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"seeds": 1}, "fixes --seeds at 3"),
        ({"split": "dev"}, "fixes --split at test"),
        ({"train_steps": [10_000, 5]}, "fixes --train-steps at 10,000 on ClusterTrap-v0"),
        ({"options": {"size": 10}}, "takes no --option"),
        ({"test_options": {"size": 10}}, "takes no --test-option"),
        ({"envs": "Coreference-Cora-v0"}, "Coreference-Cora-v0 has no published results"),
        ({"envs": "SRL-v0", "protocol": "public-v1"}, "cannot be SRL-v0"),
        ({"envs": "MaxCut-v0", "train_steps": 7}, "fixes --train-steps at 200,000 or 5,000,000 on MaxCut-v0"),
        ({"envs": "MaxCut-v0", "episodes": 1}, "fixes --episodes at 10"),
        ({"envs": "MaxCut-v0", "test_seconds": 2}, "takes only --test-seconds 0.1"),
        ({"envs": "OntologyAlign-v0", "options": {"features": "classifier"}}, "takes no --option"),
        ({"protocol": "standard"}, "standard-v1"),
        ({"agents": None}, "needs agents of yours"),
    ],
)
def test_what_contradicts_the_protocol_is_refused(keywords, cause):
    with pytest.raises(UsageError, match=cause):
        mapgym.compare(**{"agents": Keeps(), "envs": ID, "against": "published", **keywords})


def test_a_protocol_refuses_other_data(monkeypatch):
    other = dataclasses.replace(FIRST_STANDARD, ids={ID: FIRST_STANDARD.ids[ID]._replace(data="0")})
    monkeypatch.setitem(protocols.PROTOCOLS, other.name, other)
    with pytest.raises(UsageError, match="its data has the hash"):
        mapgym.compare(Keeps(), protocol=other.name, seeds=3, split="test", train_steps=10_000)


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
        mapgym.compare(Keeps(), ID, against=theirs, protocol=FIRST_STANDARD.name)
    with pytest.raises(UsageError, match="both --against and --out"):
        mapgym.compare(Keeps(), against=theirs, out=theirs)


def test_publishing_replaces_some_rows_and_keeps_the_others(theirs, tmp_path, monkeypatch):
    monkeypatch.setattr(published, "FOLDER", tmp_path)
    monkeypatch.setattr(building, "JOBS", tmp_path)
    first = [stored for stored in Store(theirs).runs() if stored.setting.train_steps == 5]
    building.publish("trial", ID, first)
    again = [dataclasses.replace(stored, fingerprint="new", test_seconds=7.0) for stored in first]
    building.publish("trial", ID, [stored for stored in again if stored.agent == "climb"])
    found = published.read("trial", ID)
    assert Counter((stored.agent, stored.test_seconds == 7) for stored in found) == {
        ("climb", True): 2,
        ("random", False): 2,
    }
    assert sorted(stored.measurements.score for stored in found) == sorted(each.measurements.score for each in first)
