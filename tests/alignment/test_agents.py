"""The agents on graph alignment. The limits are on dev, so that no change is chosen by a test score."""

import gymnasium as gym
import numpy as np
import pytest

import mapgym
from mapgym import make_agent, pretrained, registry
from mapgym.errors import UsageError
from mapgym.learning import row_network
from tests.conftest import first_examples, need_data

ID = "GraphAlign-v0"
SMALL = {"size": 40, "known": 0.2}
SHORT = {
    "ppo": {"steps": 256, "envs": 4},
    "gnn": {"steps": 64},
    "dagger": {"steps": 400, "updates": 30},
    "policy-search": {"steps": 1000, "population": 4},
    "ilp": {"rounds": 3},
    **dict.fromkeys(("samplerank", "q-lambda", "q-margin", "q-neural", "q-reward"), {"steps": 400}),  # noqa: RUF024
}
NAMES = [name for name, entry in registry.AGENTS.items() if "learning" in entry.tracks and name != "glue"]


def fitted(name, **hyperparameters):
    agent = make_agent(name, **SHORT.get(name, {}) | hyperparameters)
    agent.fit(gym.make(ID, **SMALL, **agent.env_options), seed=3)
    return agent


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *((name, {}) for name in NAMES),
        ("policy-search", {"hidden": 4}),
        ("dagger", {"hidden": 0}),
        ("samplerank", {"form": "paper", "inference": "both", "sweeps": 2}),
        ("best-match+rule", {}),
    ],
    ids=str,
)
def test_every_agent_runs_reproducibly_and_survives_its_file(name, settings, tmp_path):
    some = first_examples(gym.make(ID, split="dev", **SMALL), 2)
    fitted(name, **settings).save(tmp_path / "saved.agent")
    agents = fitted(name, **settings), mapgym.load_agent(tmp_path / "saved.agent")
    first, second = (mapgym.evaluate(agent, ID, seed=4, instances=some) for agent in agents)
    assert first.counts == second.counts
    assert first.invalid == 0 or name == "best-match"
    assert first.f1 > 0 or name in ("ppo", "gnn") or "form" in settings  # those need longer


def test_a_hidden_layer_reads_the_row_and_the_state():
    agent = fitted("policy-search", hidden=4)
    learned = agent.learned = agent.learned | {"outer": np.array([3.0, -2.0, 1.0, -4.0])}
    env, differs = gym.make(ID, **SMALL, start="greedy"), False
    observation, _ = env.reset(seed=0)
    for _ in range(40):
        moves = observation["moves"]
        units = moves @ learned["inner"].T + learned["context"] @ observation["state"] + learned["offsets"]
        linear = np.where(observation["action_mask"], moves @ learned["weights"], -np.inf)
        values = linear + np.maximum(units, 0) @ learned["outer"]
        assert values[agent.act(observation)] == pytest.approx(values.max())
        differs |= values.argmax() != linear.argmax()
        observation, *_ = env.step(agent.act(observation))
    assert differs


def test_daggers_gradients_are_those_of_its_loss():
    rng = np.random.default_rng(0)
    network = row_network.RankingNetwork(3, 4, rng)
    weights = network.parameters = network.weights()
    moves, rewards, mask = rng.normal(size=(5, 6, 3)), rng.normal(size=(5, 6)), rng.random((5, 6)) < 0.7
    mask[:, 0] = True

    def loss():
        scores = (
            moves @ weights["weights"]
            + np.maximum(moves @ weights["inner"].T + weights["offsets"], 0) @ weights["outer"]
        )
        best = scores[np.arange(5), np.where(mask, rewards, -np.inf).argmax(axis=1)]
        stakes, leads = rewards - rewards[:, :1], scores - scores[:, :1]
        sides = (np.abs(stakes) * np.logaddexp(0, -np.sign(stakes) * leads) * mask).sum(axis=1)
        return np.mean(np.log((np.exp(scores) * mask).sum(axis=1)) - best + row_network.SIDE_WEIGHT * sides)

    for name, gradient in network.gradients(moves, mask, rewards).items():
        for index in np.ndindex(gradient.shape):
            before = loss()
            weights[name][index] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(gradient[index], abs=1e-4)


@pytest.mark.parametrize("name", ["rule", "dagger", "policy-search"])
def test_an_agent_that_begins_from_a_rule_says_where_there_is_none(name):
    with pytest.raises(UsageError, match=f"{name} needs a hand-written policy, which a clustering does not offer"):
        make_agent(name).fit(gym.make("ClusterTrap-v0"))


def test_a_leaderboard_keeps_the_budget_and_replays_its_runs(tmp_path):
    agents = ["rule", "q-lambda", "dagger:updates=5", "policy-search:population=4", "ilp:rounds=2"]
    options = {"size": 10, "known": 0.3}
    rows = mapgym.compare(agents, ID, split="dev", seeds=1, train_steps=300, options=options, out=tmp_path, workers=0)
    (table,) = rows.tables
    runs = [table.runs[agent][0] for agent in agents]
    assert [(run.supervision, run.train_steps, run.flags) for run in runs] == [
        ("none", 0, ()),
        ("reward", 300, ()),
        ("row rewards", 300, ()),
        ("reward", 300, ()),
        ("labels", 0, ()),
    ]
    verdict = mapgym.verify(tmp_path, workers=0)
    assert (verdict.verified, verdict.problems) == (5, [])


def test_the_shipped_agents_stand_apart():
    some = first_examples(gym.make(ID, split="dev"), 6)
    f1 = {name: mapgym.evaluate(make_agent(name), ID, instances=some).f1 for name in ("climb", "rule")}
    for name in pretrained.shipped_names(ID):
        f1[name] = mapgym.evaluate(mapgym.load_pretrained(ID, name), ID, instances=some).f1
        assert f1[name] > f1["rule"], name
    assert f1["rule"] > f1["climb"] + 0.1
    assert f1["q-lambda"] > f1["climb"] + 0.15
    assert f1["dagger"] > f1["rule"] + 0.04


@pytest.mark.slow
def test_the_figures_on_dbp15k():
    need_data("dbp15k")
    agents = ["climb", "rule", "q-lambda", "dagger"]
    rows = mapgym.compare(agents, "GraphAlign-DBP15K-v0", split="dev", seeds=1, workers=0)
    f1 = {row.agent: row.f1 for row in rows}
    assert f1["q-lambda"] >= f1["climb"] + 0.15
    assert f1["dagger"] >= max(f1["rule"] + 0.06, 0.73)
