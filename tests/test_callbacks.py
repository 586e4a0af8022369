"""The callback of the built-in learners' `fit`, and `ppo`'s log for TensorBoard."""

import importlib.util
import pickle
import tempfile

import gymnasium as gym
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import mapgym
from mapgym import storage
from mapgym.errors import MissingExtra, UsageError
from mapgym.leaderboard.running.entrants import entrant

CLUSTERS = ("Coreference-v0", {"size": 12})
GRAPHS = ("CliquePartition-v0", {"size": 8})
QUICK = {"steps": 400, "scale": False}
PPO = {"steps": 192, "envs": 4, "rollout": 16, "episode_steps": 8}
LEARNERS = {
    "q-lambda": ("q-lambda", QUICK, CLUSTERS),
    "readable, last weights": ("q-lambda", QUICK | {"compiled": False, "average": False}, CLUSTERS),
    "by episodes": ("q-margin", {"episodes": 6, "scale": False}, CLUSTERS),
    "q-neural": ("q-neural", QUICK | {"average": False}, CLUSTERS),
    "q-reward": ("q-reward", QUICK | {"rounds": 1}, CLUSTERS),
    "samplerank": ("samplerank", QUICK | {"inference": "climb"}, CLUSTERS),
    "readable samplerank": ("samplerank", QUICK | {"inference": "climb", "compiled": False}, CLUSTERS),
    "ppo": ("ppo", PPO, CLUSTERS),
    "policy-search": ("policy-search", {"steps": 1200, "population": 4}, GRAPHS),
    "tabu": ("tabu", {"rounds": 4}, GRAPHS),
    "anneal": ("anneal", {"rounds": 4}, GRAPHS),
    "chain": ("greedy+q-lambda+q-margin", QUICK, CLUSTERS),
}


def fitted(case, **keywords):
    name, settings, (env_id, options) = LEARNERS[case]
    agent = mapgym.make_agent(name, **settings)
    agent.fit(gym.make(env_id, **options), seed=1, **keywords)
    return agent


def answer(agent, case):
    env_id, options = LEARNERS[case][2]
    env = gym.make(env_id, split="dev", blind=True, **options)
    return agent.solve(env, env.reset(seed=0)[0])


def digest(agent):
    return storage.digest(agent.to_state())


@pytest.mark.parametrize("case", LEARNERS)
def test_a_callback_that_only_looks_changes_nothing(case):
    seen = []

    def look(progress):
        seen.append((progress, digest(progress.agent)))
        if progress.call <= 2:
            answer(progress.agent, case)
        np.random.random()  # noqa: NPY002

    agent = fitted(case, callback=look)
    reports = [progress for progress, _ in seen]
    assert digest(agent) == digest(fitted(case)) == digest(reports[-1].agent)
    assert len(reports) > 2
    assert [report.done for report in reports] == [False] * (len(reports) - 1) + [True]
    assert [report.call for report in reports] == list(range(1, len(reports) + 1))
    assert all(digest(progress.agent) == then for progress, then in seen)
    if case != "anneal":  # which takes no steps
        assert (np.diff([0] + [report.steps for report in reports]) > 0).all()
    if LEARNERS[case][2] is CLUSTERS:
        assert all(0 <= report.score <= 1 for report in reports)
        assert seen[0][1] != seen[-1][1]
    pickle.dumps(agent)  # it has let go of the callback


@pytest.mark.parametrize("case", LEARNERS)
def test_false_stops_the_training_and_leaves_a_usable_agent(case, tmp_path):
    seen = []
    agent = fitted(case, callback=lambda progress: seen.append(progress) or progress.call < 2)
    assert [(report.call, report.done) for report in seen] == [(1, False), (2, False)]
    if case != "chain":
        assert digest(agent) == digest(seen[-1].agent)
    agent.save(tmp_path / "stopped.agent")
    assert np.array_equal(answer(mapgym.load_agent(tmp_path / "stopped.agent"), case), answer(agent, case))


@pytest.mark.parametrize("case", ["q-lambda", "ppo", "tabu", "chain"])
def test_an_exception_passes_through(case):
    def prune(progress):
        raise ValueError("pruned")

    with pytest.raises(ValueError, match=r"^pruned$"):
        fitted(case, callback=prune)


def test_the_interval_is_in_steps_and_the_loop_stays_compiled(monkeypatch):
    monkeypatch.delattr("mapgym.agents.q_lambda.QLambda.learn")
    agent = mapgym.make_agent("q-lambda", episode_steps=30, **QUICK)
    steps = []
    agent.fit(gym.make("Coreference-v0", size=12), callback=lambda now: steps.append(now.steps), callback_every=100)
    assert steps == [120, 210, 300, 400]


def test_a_chain_fits_a_users_agent_that_takes_no_callback():
    class Mine(mapgym.Agent):
        def fit(self, env, *, seed=0):
            self.seed = seed

    mine = Mine()
    seen = []
    chain = mapgym.Chain(mapgym.make_agent("q-lambda", **QUICK), mine)
    chain.fit(gym.make("Coreference-v0", size=12), seed=3, callback=seen.append)
    assert mine.seed == 3
    assert [seen[0].agent.name, seen[-1].agent.name, seen[-1].steps] == ["q-lambda", "q-lambda+Mine", 400]


@pytest.mark.parametrize("case", ["q-lambda", "chain"])
@pytest.mark.parametrize("keywords", [{"callback": [print]}, {"callback": print, "callback_every": 0}])
def test_a_bad_callback_is_named(case, keywords):
    with pytest.raises(UsageError, match="callback"):
        fitted(case, **keywords)


def test_ppo_logs_each_fit_for_tensorboard_and_leaves_nothing_else(tmp_path, monkeypatch):
    plain = fitted("ppo")
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    fitted("ppo")
    agent = mapgym.make_agent("ppo", tensorboard_log=tmp_path / "runs", **PPO)
    for _ in range(2):
        agent.fit(gym.make("Coreference-v0", size=12), seed=1)
    assert list((tmp_path / "temporary").iterdir()) == []
    runs = sorted((tmp_path / "runs").iterdir())
    assert [run.name for run in runs] == ["Coreference-v0_1", "Coreference-v0_2"]
    events = EventAccumulator(str(runs[0])).Reload()
    assert [event.step for event in events.Scalars("rollout/score")] == [64, 128, 192]
    assert len(events.Scalars("train/value_loss")) == 3
    assert digest(agent) == digest(plain)
    assert entrant("ppo:tensorboard_log=runs").fingerprint == entrant("ppo").fingerprint


def test_ppo_names_what_is_wrong_with_a_log(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    with pytest.raises(UsageError, match="Cannot write to tensorboard_log"):
        mapgym.make_agent("ppo", tensorboard_log=tmp_path / "file", **PPO).fit(gym.make("Coreference-v0", size=12))
    with pytest.raises(UsageError, match="a folder's path"):
        mapgym.make_agent("ppo", tensorboard_log=True)
    find_spec = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None if name == "tensorboard" else find_spec(name))
    with pytest.raises(MissingExtra, match="pip install tensorboard"):
        mapgym.make_agent("ppo", tensorboard_log="runs")
