"""The contract that every registered id keeps."""

import copy
import gc
import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from mapgym import ClusteringGold, LabelingGold, registry
from mapgym.graphs.interface import PROPOSERS, Gold
from mapgym.tasks.task import Dataset
from mapgym.tracks import LEARNING, SEARCH

from .conftest import ids_of


def play(env, steps=80, seed=0):
    """What `step` returns, and the answer, for each of some random valid actions."""
    rng, trace = np.random.default_rng(seed), []
    for _ in range(steps):
        outcome = env.step(rng.choice(np.flatnonzero(env.action_masks())))
        trace.append((*outcome, env.assignment))
        if outcome[2] or outcome[3]:
            trace.append(env.reset())
    return tuple(trace)


def same(first, second):
    return data_equivalence(first, second, exact=True)


@pytest.mark.parametrize("options", [{}, {"blind": True, "proposer": "uniform", "render_mode": "ansi"}])
def test_gymnasiums_checker_has_nothing_to_say(env_id, options):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gym.make(env_id, **options).unwrapped)


@pytest.mark.parametrize("proposer", PROPOSERS)
def test_the_same_seed_gives_the_same_episode(env_id, proposer):
    def episode(seed):
        env = gym.make(env_id, proposer=proposer, start="random")
        return env.reset(seed=seed), play(env)

    assert same(episode(1), episode(1))
    assert not same(episode(1), episode(2))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))], ids=["copy", "pickle"])
def test_a_copy_continues_identically(env_id, clone):
    env = gym.make(env_id, start="random", max_steps=50)
    env.reset(seed=0)
    play(env, 20)
    twin = clone(env)
    expected = play(env, seed=1)
    del env
    gc.collect()  # the copy must not lean on the original's memory
    assert same(play(twin, seed=1), expected)


@ids_of(LEARNING)
def test_delta_rewards_sum_to_the_final_score_less_the_first(env_id):
    for metric in gym.make(env_id).instances[0].METRICS:
        env, changes = gym.make(env_id, metric=metric, start="random", patience=None, max_steps=999), []
        for seed in range(4):
            first = env.reset(seed=seed)[1]["score"]
            trace = play(env, 40)
            changes.append(env.gold.counts(env.instance, env.assignment, metric).f1 - first)
            assert sum(step[1] for step in trace) == pytest.approx(changes[-1])
        assert any(changes)


@ids_of(SEARCH)
def test_rewards_sum_to_the_rise_of_the_objective(env_id):
    for reward, key in [("delta", "objective"), ("best", "best_objective")]:
        env = gym.make(env_id, reward=reward, split="dev" if "MaxCut" in env_id else "train")  # for a reference
        first = env.reset(seed=0, options={"instance": 0})[1][key]
        trace = play(env, 40)
        last = env.instance.penalised_objective(env.assignment if reward == "delta" else env.answer)
        assert first != last == pytest.approx(trace[-1][4][key])
        if reward == "delta" or env.instance.objective(trace[0][5]) > -np.inf:  # else the best may fall, to be valid
            assert sum(step[1] for step in trace) * env.instance.unit == pytest.approx(last - first)
        assert trace[-1][4]["score"] == pytest.approx(env.instance.score(env.answer, env.gold.value))


@ids_of(SEARCH)
def test_the_reference_value_changes_no_observation_and_no_reward(env_id):
    def episode(blind):
        env = gym.make(env_id, split="dev", blind=blind)
        env.reset(seed=0, options={"instance": 0})
        trace = play(env, 30)
        assert ("score" in trace[-1][4]) == (not blind)
        assert any(step[1] for step in trace)
        return tuple(step[:4] for step in trace)

    assert same(episode(True), episode(False))


@ids_of(LEARNING, graph_alignment=False)
@pytest.mark.parametrize("start", ["random", "greedy"])
def test_the_gold_changes_no_observation(env_id, start):
    own = gym.make(env_id, split="dev")
    problems, rng = [instance.problem for instance in own.instances[:2]], np.random.default_rng(0)

    def episode(instances):
        env = gym.make(env_id, instances=instances, featurizer=own.featurizer, start=start, max_steps=30)
        env.reset(seed=0)
        trace = [step for step in play(env) if len(step) > 2]
        return tuple((step[0], *step[2:4], step[5]) for step in trace), [step[1] for step in trace]

    seen, rewards = episode(list(zip(problems, own.golds, strict=False)))
    kind, labels = (LabelingGold, own.featurizer.labels) if own.structure == "labeling" else (ClusteringGold, "abc")
    other_seen, other_rewards = episode([(p, kind(rng.choice(list(labels), p.size).tolist())) for p in problems])
    blind_seen, blind_rewards = episode(problems)
    assert same(seen, other_seen)
    assert same(seen, blind_seen)
    assert rewards != other_rewards
    assert set(blind_rewards) == {0.0}


def test_a_blind_environment_holds_no_gold(env_id):
    class Spy(pickle.Pickler):
        def persistent_id(self, value):
            found.append(isinstance(value, Gold | Dataset) or value is golds)

    split = "dev" if "MaxCut" in env_id else "train"  # fresh graphs have no reference
    golds = gym.make(env_id, split=split).golds
    for blind in (False, True):
        env, found = gym.make(env_id, split=split, blind=blind), []
        _, info = env.reset(seed=0)
        Spy(type("Sink", (), {"write": lambda *_: None})()).dump(env)
        assert any(found) == ("score" in info) == (env.gold is not None) == (not blind)


def test_looking_ahead_changes_nothing(env_id):
    def episode(looks):
        env = gym.make(env_id, start="random", proposer="split-merge")
        env.reset(seed=0)
        for action in range(1, 30):
            if looks:
                env.simulate(action)
                env.move_rewards()
            observation, *_ = env.step(action)
        return observation

    assert same(episode(True), episode(False))


def test_the_observation_is_the_callers_to_spoil(env_id):
    env, twin = gym.make(env_id, start="random"), gym.make(env_id, start="random")
    observation, _ = env.reset(seed=0)
    twin.reset(seed=0)
    for array in (*observation.values(), env.action_masks(), env.assignment):
        array[:] = 1
    last = env.action_space.n - 1
    assert same(env.step(last), twin.step(last))


def test_splits_share_their_spaces_and_no_instance(env_id):
    envs = [gym.make(env_id, split=split) for split in ("train", "dev", "test")]
    assert all(env.observation_space == envs[0].observation_space for env in envs)
    is_large = registry.track_of(env_id) == SEARCH and env_id not in registry.offline_ids()
    digests = [instance.problem.digest for env in envs for instance in env.instances[: 1 if is_large else 25]]
    assert len(set(digests)) == len(digests)
    assert len(set(envs[0].move_feature_names)) == envs[0].observation_space["moves"].shape[1]
    assert len(envs[0].state_feature_names) == envs[0].observation_space["state"].shape[0]


@ids_of(LEARNING, graph_alignment=False)
def test_rendering_shows_every_item(env_id):
    env = gym.make(env_id, render_mode="ansi", start="greedy")
    _, info = env.reset(seed=0)
    lines = env.render().splitlines()
    assert f"F1 {info['score']:.4f}" in lines[0]
    assert sum(line.startswith("  ") for line in lines) == env.instance.size


@ids_of(SEARCH)
def test_rendering_shows_the_answer(env_id):
    env = gym.make(env_id, render_mode="ansi")
    env.reset(seed=0)
    play(env, 5)
    assert env.instance.name in env.render().splitlines()[0]
    assert env.instance.describe(env.assignment) in env.render()


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_gymnasiums_vector_environments_run_it(env_id, mode):
    envs, single = gym.make_vec(f"mapgym:{env_id}", 2, vectorization_mode=mode), gym.make(env_id)
    envs.reset(seed=5)
    single.reset(seed=6)
    assert np.array_equal(envs.step([1, 1])[0]["moves"][1], single.step(1)[0]["moves"])
    envs.close()


def test_its_spec_survives_json(env_id):
    env = gym.make(env_id, num_moves=5)
    assert gym.make(gym.envs.registration.EnvSpec.from_json(env.spec.to_json())).action_space.n == 5
