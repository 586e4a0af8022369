"""`snapshot` and `restore`."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest

import mapgym
from mapgym.envs.engine.meter import BudgetSpent
from mapgym.errors import UsageError
from mapgym.leaderboard.running.budget import StepBudget
from tests.conftest import first_examples

STRUCTURES = [
    "OntologyAlign-v0",
    "GraphAlign-v0",
    "Coreference-v0",
    "SRLSpan-v0",
    "CliquePartition-v0",
    "FactorGraph-v0",
]


def play(env, seed, steps=25):
    """All that random valid actions show, as bytes."""
    rng = np.random.default_rng(seed)
    shown = []
    for _ in range(steps):
        observation, *outcome, info = env.step(rng.choice(np.flatnonzero(env.action_masks())))
        arrays = (*observation.values(), env.assignment, env.answer, env.move_rewards())
        shown.append(([array.tobytes() for array in arrays], outcome, info | {"action_mask": None}))
    return shown


def same(one, other):
    return all(np.array_equal(one[key], other[key]) for key in one.keys() | other.keys())


def check_round_trips(env):
    observation, _ = env.reset(seed=0, options={"instance": 0})
    saved = []
    for turn in range(4):
        saved.append((env.snapshot(), observation, play(env, turn)))
        observation = env.step(1)[0]
    for turn in (2, 0, 3, 3, 1):  # back and forward
        snapshot, observation, future = saved[turn]
        assert same(env.restore(snapshot), observation)
        assert play(env, turn) == future


def test_a_restored_episode_goes_on_exactly_as_it_did(env_id):
    check_round_trips(gym.make(env_id, split="dev"))


@pytest.mark.parametrize("env_id", STRUCTURES)
@pytest.mark.parametrize("options", [{"proposer": "uniform"}, {"observation": "graph"}, {"start": "greedy"}], ids=str)
def test_it_does_so_under_other_options(env_id, options):
    check_round_trips(gym.make(env_id, split="dev", **options))


class RandomPairs:
    def propose(self, instance, assignment, rng, k):
        pairs = rng.integers(instance.size, size=(k, 2))
        return [mapgym.Move([item], [assignment[other]]) for item, other in pairs]


@pytest.mark.parametrize("env_id", ["Coreference-v0", "CliquePartition-v0"])
def test_it_does_so_with_a_users_proposer_and_a_picture(env_id):
    env = gym.make(env_id, size=20, proposer=RandomPairs(), num_moves=4, render_mode="ansi").unwrapped
    check_round_trips(env)
    snapshot, text = env.snapshot(), env.render()
    play(env, 0)
    env.restore(snapshot)
    assert env.render() == text


@pytest.mark.parametrize("env_id", STRUCTURES)
def test_a_seed_keeps_the_rows_and_changes_the_future(env_id):
    env = gym.make(env_id, split="dev")
    env.reset(seed=0, options={"instance": 0})
    observation = env.step(1)[0]
    snapshot = env.snapshot()
    futures = []
    for seed in (None, 1, 2**100, 1, None):
        assert same(env.restore(snapshot, seed), observation)
        futures.append(play(env, 0))
    true, first, second, first_again, true_again = futures
    assert (first, true) == (first_again, true_again)
    assert true != first != second != true


@pytest.mark.parametrize("env_id", STRUCTURES)
def test_a_snapshot_outlives_its_episode_and_its_environment(env_id):
    env = gym.make(env_id, split="dev")
    env.reset(seed=0, options={"instance": 0})
    play(env, 0)
    snapshot = env.snapshot()
    future = play(env, 1)
    twin = copy.deepcopy(env)
    env.reset(seed=1, options={"instance": 1})
    same_instance = env.sibling()
    same_instance.reset(seed=2, options={"instance": 0, "max_steps": 3})
    for other in (env, twin, same_instance, env.sibling()):
        other.restore(snapshot)
        assert play(other, 1) == future
    env.restore(pickle.loads(pickle.dumps(snapshot)))
    assert play(env, 1) == future


def test_a_snapshot_of_something_else_is_refused_and_the_episode_goes_on():
    env = gym.make("CliquePartition-v0", split="dev")
    env.reset(seed=0)
    own = env.snapshot()
    future = play(env, 0)
    env.restore(own)
    for options, message in [
        ({"split": "train"}, "not instance"),
        ({"split": "dev", "num_moves": 8}, "num_moves"),
        ({"split": "dev", "blind": True}, "blind"),
    ]:
        other = gym.make("CliquePartition-v0", **options)
        other.reset(seed=0)
        with pytest.raises(UsageError, match=message):
            env.restore(other.snapshot())
    with pytest.raises(UsageError, match="what snapshot"):
        env.restore(None)
    with pytest.raises(UsageError, match="seed"):
        env.restore(own, seed=-1)
    with pytest.raises(gym.error.ResetNeeded):
        env.sibling().snapshot()
    assert play(env, 0) == future


def test_steps_after_a_restore_count_against_the_budget():
    env = gym.make("SRL-v0")
    env.meter = StepBudget(5)
    env.reset(seed=0)
    snapshot = env.snapshot()
    for _ in range(5):
        env.step(1)
        env.restore(snapshot)
    assert (env.steps, env.steps_left) == (0, 0)
    with pytest.raises(BudgetSpent):
        env.step(1)


class Dithering(mapgym.Agent):
    """Looks two steps ahead before each step, and goes on from a seed, so the replay needs those seeds."""

    def solve(self, env, observation, *, seed=0):
        for turn in range(6):
            snapshot = env.snapshot()
            env.step(1)
            env.step(2)
            env.restore(snapshot, seed=turn)
            env.step(1)
        return env.answer


@pytest.mark.parametrize("env_id", ["Coreference-v0", "CliquePartition-v0"])
def test_a_planners_run_counts_every_step_and_verifies(env_id, tmp_path):
    examples = first_examples(gym.make(env_id, split="dev"), 2)
    instances = {"train": examples, "test": examples}
    (row,) = mapgym.compare([Dithering()], env_id, seeds=1, instances=instances, workers=0, out=tmp_path)
    assert row.test_steps == 2 * 6 * 3
    assert mapgym.verify(tmp_path, instances=instances).problems == []


class Smuggling(mapgym.Agent):
    def solve(self, env, observation, *, seed=0):
        env.restore(copy.deepcopy(env).snapshot())


def test_an_evaluated_episode_takes_no_snapshot_that_it_could_not_replay():
    with pytest.raises(UsageError, match="took itself"):
        mapgym.evaluate(Smuggling(), "SRL-v0", "dev")
