"""Test options, several budgets, and what an agent may ask of its environments."""

import json

import gymnasium as gym
import pytest

import mapgym
from mapgym import registry
from mapgym.errors import UsageError
from mapgym.leaderboard.running.entrants import default_entrants
from mapgym.leaderboard.running.environments import EnvFactory
from mapgym.leaderboard.store.folder import Store
from tests.conftest import first_examples
from tests.leaderboard.agents import Keeps

ID = "ClusterTrap-v0"
QUICK = {"seeds": 1, "workers": 0, "reports": False}
SEEN = []


@pytest.fixture(autouse=True)
def _nothing_seen():
    SEEN.clear()


class Looks(Keeps):
    """Notes `look(env)` in training and in testing."""

    def __init__(self, look, **attributes):
        self.look = look
        vars(self).update(attributes)

    def fit(self, env, *, seed=0):
        SEEN.append(("fit", self.look(env.unwrapped)))

    def solve(self, env, observation, *, seed=0):
        SEEN.append(("solve", self.look(env.unwrapped)))
        return env.unwrapped.assignment


@pytest.mark.parametrize("env_id", [ID, "CliquePartition-v0"])
def test_test_options_hold_for_the_scored_split_alone(env_id, tmp_path):
    keywords = {"options": {"size": 10, "max_steps": 2}, "out": tmp_path, **QUICK}
    agents = [Looks(lambda env: env.instances[0].size), "climb"]
    mapgym.compare(agents, env_id, test_options={"size": 14}, **keywords)
    assert set(SEEN) == {("fit", 10), ("solve", 14)}
    mapgym.compare(agents, env_id, **keywords)
    settings = {run.setting.key: run.setting for run in Store(tmp_path).runs()}.values()
    assert sorted(setting.test_options.get("size", 0) for setting in settings) == [0, 14]
    assert len({setting.data["train"] for setting in settings}) == 1
    assert len({setting.data["test"] for setting in settings}) == 2
    verdict = mapgym.verify(tmp_path)
    assert (verdict.verified, verdict.problems) == (4, [])


def test_testing_keeps_the_featurizer_of_training():
    factory = EnvFactory("Coreference-v0", "test", {"size": 150}, test_options={"size": 200})
    scoring_env, _ = factory.testing()
    assert scoring_env.featurizer.digest == factory.training().unwrapped.featurizer.digest


@pytest.mark.parametrize(
    ("env_id", "keywords", "cause"),
    [
        (ID, {"test_options": {"sise": 3}}, "sise"),
        (ID, {"test_options": {"split": "dev"}}, "cannot be a test option"),
        (ID, {"test_options": {"reward": "goal"}}, "needs the gold"),
        (ID, {"test_options": {"proposer": object()}}, "are stored"),
        (ID, {"test_options": {"size": 10}, "split": "train"}, "held out"),
        (ID, {"test_options": ["size=10"]}, "must be a dict"),
        ("OntologyAlign-v0", {"test_options": {"embeddings": True}}, "decides the features"),
        (ID, {"train_steps": []}, "is empty"),
        (ID, {"train_steps": [10, 0]}, "train_steps"),
        (ID, {"train_steps": "10"}, "train_steps"),
    ],
)
def test_a_bad_setting_is_refused_before_training(env_id, keywords, cause):
    with pytest.raises(UsageError, match=cause):
        mapgym.compare(Looks(id), env_id, **keywords, **QUICK)
    assert not SEEN


def test_each_budget_has_a_table_and_an_agent_that_ignores_them_runs_once(tmp_path):
    agents = {"learner": "q-lambda", "idle": Looks(lambda env: "idle"), "asks": Looks(lambda env: env.steps_left)}
    keywords = {"options": {"size": 10, "max_steps": 2}, "out": tmp_path, **QUICK}
    rows = mapgym.compare(agents, ID, train_steps=[40, 10, 40, 20], **keywords)
    assert not rows.failed
    taken = {table.setting.train_steps: {row.agent: row.train_steps for row in table.rows} for table in rows.tables}
    assert taken == {budget: {"learner": budget, "idle": 0, "asks": 0} for budget in (10, 20, 40)}
    assert [seen for when, seen in SEEN if when == "fit"] == ["idle", 10, 20, 40]

    SEEN.clear()
    assert len(mapgym.compare(agents, ID, train_steps=20, **keywords)) == 3
    assert not SEEN


def test_a_batch_that_one_budget_refuses_runs_under_the_next():
    class Batch(Keeps):
        def fit(self, env, *, seed=0):
            envs = gym.make_vec(env.spec, 4)
            envs.reset()
            envs.step([0] * 4)

    rows = mapgym.compare(Batch(), ID, train_steps=[3, 5], options={"size": 10, "max_steps": 2}, **QUICK)
    assert sorted(row.train_steps for row in rows) == [0, 4]


def test_the_flags_reach_compare(run):
    flags = "--env", ID, "--agent", "climb", "--seeds", 1, "--workers", 0, "--option", "size=10", "--out", "runs"
    status, printed, _ = run(
        "leaderboard", *flags, "--train-steps=5", "--train-steps=9", "--test-option=size=14", "--json"
    )
    assert (status, len(json.loads(printed))) == (0, 2)
    stored = {(run.setting.train_steps, run.setting.test_options["size"]) for run in Store("runs").runs()}
    assert stored == {(5, 14), (9, 14)}


@pytest.mark.parametrize("structure", [mapgym.LabelingInstance, mapgym.FactorGraph])
def test_default_tables_have_climb_and_no_ceiling(structure):
    entrants = default_entrants(structure)
    assert "climb" in [entrant.name for entrant in entrants]
    assert not any(entrant.ceiling for entrant in entrants)


def test_only_an_agent_that_declares_it_gets_the_gold(tmp_path):
    for reads_gold in (False, True):
        agent = Looks(lambda env: env.blind, reads_gold=reads_gold)
        SEEN.clear()
        mapgym.evaluate(agent, ID)
        mapgym.evaluate(agent, ID, instances=first_examples(gym.make(ID).unwrapped, 1))
        mapgym.compare({str(reads_gold): agent}, ID, out=tmp_path, **QUICK)
        assert {seen for when, seen in SEEN if when == "solve"} == {not reads_gold}
    stored = {run.agent: (run.ceiling, run.flags) for run in Store(tmp_path).runs()}
    assert stored == {"False": (False, ()), "True": (True, ())}


def test_the_experts_runs_verify(tmp_path):
    (row,) = mapgym.compare("expert", "Coreference-v0", options={"size": 150, "max_steps": 9}, out=tmp_path, **QUICK)
    assert row.test_steps > 0
    assert mapgym.verify(tmp_path).verified == 1


def test_an_agent_chooses_what_it_is_shown_and_shares_the_table():
    agent = Looks(lambda env: "nodes" in env.observation_space.spaces, env_options={"observation": "graph"})
    rows = mapgym.compare([agent, "greedy"], ID, **QUICK)
    mapgym.evaluate(agent, ID)
    assert set(SEEN) == {("fit", True), ("solve", True)}
    assert (len(rows.tables), rows[0].options) == (1, {})


def test_the_graph_can_be_an_option_for_all(tmp_path):
    agents = [Looks(lambda env: "nodes" in env.observation_space.spaces), "q-lambda"]
    options = {"observation": "graph", "size": 10, "max_steps": 3}
    assert not mapgym.compare(agents, ID, options=options, train_steps=20, out=tmp_path, **QUICK).failed
    assert set(SEEN) == {("fit", True), ("solve", True)}
    assert mapgym.verify(tmp_path).verified == 2


@pytest.mark.parametrize("call", [mapgym.evaluate, mapgym.compare])
def test_an_agent_cannot_choose_the_dynamics(call):
    with pytest.raises(UsageError, match="env_options cannot set 'max_steps'"):
        call(Looks(id, env_options={"max_steps": 10**6}), registry.offline_ids()[0])
