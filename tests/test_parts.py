"""The environment with other parts than an id gives it, and a user's own compiled loop."""

import dataclasses
import math

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from mapgym import ClusteringInstance
from mapgym.envs import rollout
from mapgym.envs.engine.meter import ROW_REWARDS, BudgetSpent, Meter
from mapgym.envs.objectives import GoldF1
from mapgym.envs.observations import RowObserver
from mapgym.envs.parts import assemble
from mapgym.envs.search import SearchEnv
from mapgym.envs.vector import SearchVectorEnv
from mapgym.errors import UsageError
from mapgym.leaderboard.running.budget import StepBudget
from mapgym.tasks.coreference import GENERATED, CitationFeaturizer

SIZE = 30


class WithAssignment(RowObserver):
    EXTENDS = True

    def space(self):
        return gym.spaces.Dict({**super().space(), "assignment": gym.spaces.Box(0, SIZE, (SIZE,), np.int64)})

    def empty(self):
        return super().empty() | {"assignment": np.empty(SIZE, np.int64)}

    def extend(self, observation, instance, search):
        observation["assignment"][:] = search.assignment


class Doubled(GoldF1):
    INFO_KEY = "worth"
    LABEL = "worth"
    PERFECT = 2.0


def test_another_observer_shows_in_single_and_vector_environments():
    parts = assemble(GENERATED, size=SIZE, max_steps=3)
    observer = WithAssignment(parts.observer.rows, parts.observer.columns, parts.observer.state_size)
    parts = dataclasses.replace(parts, observer=observer)
    check_env(SearchEnv(parts), skip_render_check=True)

    native = SearchVectorEnv.like(SearchEnv(parts), 2)
    singles = gym.vector.SyncVectorEnv([lambda: SearchEnv(parts)] * 2)
    assert data_equivalence(native.reset(seed=0), singles.reset(seed=0), exact=True)
    for action in range(2, 9):
        outcome = native.step([action, 1])
        assert data_equivalence(outcome, singles.step([action, 1]), exact=True)
        assert np.array_equal(outcome[0]["assignment"], native.call("assignment"))
    assert outcome[0]["assignment"][0].tolist() != list(range(SIZE))


def test_another_objective_decides_the_info_the_reward_and_the_rendering():
    parts = assemble(GENERATED, size=SIZE, reward="distance", render_mode="ansi")
    env = SearchEnv(dataclasses.replace(parts, objective=Doubled("pairwise")))
    env.reset(seed=0)
    _, reward, _, _, info = env.step(2)
    assert info["worth"] == pytest.approx(env.gold.counts(env.instance, env.assignment, "pairwise").f1)
    assert reward == info["worth"] - 2
    assert "pairwise worth" in env.render()
    assert "worth" in SearchVectorEnv.like(env, 2).reset()[1]


def test_finished_parts_take_no_options():
    with pytest.raises(UsageError, match="assemble"):
        SearchEnv(assemble(GENERATED, size=SIZE), blind=True)


@rollout.kernel
def follow(episode, moves, state, mask, actions, rewards, row_rewards):
    steps = 0
    while rollout.is_running(episode):
        rollout.write_move_rewards(episode, row_rewards)
        rewards[steps] = rollout.step(episode, actions[steps], moves, state, mask)
        steps += 1
    return steps


def run_compiled(env, actions, rows=32):
    observation, _ = env.reset(seed=0)
    rewards = np.zeros(len(actions))
    steps = rollout.run_episode(env, observation, follow, np.array(actions), rewards, np.zeros(rows))
    return observation, rewards[:steps].tolist()


@pytest.mark.parametrize("reward", ["delta", "goal", {"local": 1.0, "keep": -0.5}], ids=str)
def test_a_compiled_loop_takes_the_same_steps_as_step(reward):
    actions = [1, 2, 31, 3, 0, 4, *[0] * 30]
    patience = None if reward == "goal" else 5
    compiled, stepped = (gym.make("SRL-v0", reward=reward, patience=patience, max_steps=30) for _ in range(2))
    compiled.meter, stepped.meter = Meter(), Meter()
    last_observation, rewards = run_compiled(compiled, actions)

    stepped.reset(seed=0)
    expected = []
    for action in actions:
        stepped.move_rewards()
        observation, reward, terminated, truncated, _ = stepped.step(action)
        expected.append(reward)
        if terminated or truncated:
            break
    assert rewards == expected
    assert any(rewards)
    assert data_equivalence(last_observation, observation, exact=True)
    assert vars(compiled.meter) == vars(stepped.meter)
    assert (ROW_REWARDS in compiled.meter.supervision) == isinstance(compiled.options.reward, str)
    assert data_equivalence(compiled.step(1), stepped.step(1), exact=True)


def test_a_compiled_loop_cannot_overdraw_a_budget():
    env = gym.make("SRL-v0", patience=None, max_steps=20)
    env.meter = StepBudget(7)
    with pytest.raises(BudgetSpent):
        run_compiled(env, [1] * 20)
    assert (env.steps, env.meter.steps) == (7, 7)


def test_a_compiled_loops_mistakes_are_named():
    env = gym.make("SRL-v0")
    with pytest.raises(UsageError, match="out of range"):
        run_compiled(env, [32])
    with pytest.raises(UsageError, match="one entry for each row"):
        run_compiled(env, [1], rows=5)
    with pytest.raises(UsageError, match="can_compile"):
        run_compiled(gym.wrappers.TransformReward(env, math.tanh), [1])
    with pytest.raises(UsageError, match="'moves' differs"):
        rollout.run_episode(env, gym.make("SRL-v0", num_moves=4).reset()[0], follow)


def test_a_loop_without_its_decorator_runs_as_plain_python():
    env = gym.make("SRL-v0", patience=None, max_steps=4)
    _, expected = run_compiled(env, [1, 2, 3, 4])
    observation, _ = env.reset(seed=0)
    rewards = np.zeros(4)
    assert rollout.run_episode(env, observation, follow.py_func, [1, 2, 3, 4], rewards, np.zeros(32)) == 4
    assert rewards.tolist() == expected


@rollout.kernel
def step_into(episode, moves, state, mask, action, *others):
    rollout.step(episode, action, others[0], others[1], others[2])


@pytest.mark.parametrize("loop", [step_into, step_into.py_func], ids=["compiled", "plain"])
def test_a_loops_step_refuses_arrays_that_it_would_overrun(loop):
    env = gym.make("SRL-v0")
    observation, _ = env.reset(seed=0)
    moves, state, mask = observation["moves"], observation["state"], observation["action_mask"]
    for arrays in ((moves[:, :4].copy(), state, mask), (moves, state[:2], mask), (moves, mask, state)):
        with pytest.raises(UsageError, match="moves, state, mask"):
            rollout.run_episode(env, observation, loop, 1, *arrays)
    with pytest.raises(UsageError, match="no integer"):
        rollout.run_episode(env, observation, loop, 1.7, moves, state, mask)
    assert env.steps == 0


def test_move_rewards_are_not_rounded_into_an_array_of_integers():
    env = gym.make("SRL-v0")
    with pytest.raises(UsageError, match="float64"):
        rollout.run_episode(env, env.reset()[0], follow, np.ones(1, int), np.zeros(1), np.zeros(32, int))


def test_an_edit_to_a_featurizer_outside_mapgym_takes_effect():
    def candidates(likely):
        class Edited(CitationFeaturizer):
            @staticmethod
            def _instance(problem, evidence, logit):
                kept = logit > likely
                return ClusteringInstance(problem.size, evidence.pairs[kept], np.full(kept.sum(), 0.5))

        task = dataclasses.replace(GENERATED, featurizer=Edited)
        return len(assemble(task, size=10).instances[0].pairs)

    assert candidates(-np.inf) > candidates(0.0)
