"""The native vector environment, against Gymnasium's own; and flat observations."""

import copy
import multiprocessing
import os
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import mapgym
from mapgym.envs.engine.meter import BudgetSpent, Meter
from mapgym.envs.engine.runner import ResetNeeded
from mapgym.envs.shaping import ShapeVectorRewards
from mapgym.envs.vector import SearchVectorEnv
from mapgym.errors import UsageError
from mapgym.leaderboard.running.budget import StepBudget


class Pairs:
    def propose(self, instance, assignment, rng, k):
        return [mapgym.Move([a], [assignment[b]]) for a, b in rng.integers(instance.size, size=(k, 2))]


def play(envs, steps=40, seed=0):
    """Actions are often keeps, so that episodes terminate, and often masked."""
    rng, trace = np.random.default_rng(seed), []
    for _ in range(steps):
        actions = rng.integers(envs.single_action_space.n, size=envs.num_envs) * (rng.random(envs.num_envs) < 0.6)
        trace.append(envs.step(actions))
        if envs.metadata["autoreset_mode"].value == "Disabled" and (ended := trace[-1][2] | trace[-1][3]).any():
            trace.append(envs.reset(options={"reset_mask": ended}))
    return tuple(trace)


def check_against_singles(env_id, mode, **options):
    native = gym.make_vec(env_id, 5, autoreset_mode=mode, threads=2, **options)
    singles = gym.make_vec(env_id, 5, "sync", {"autoreset_mode": mode}, **options)
    assert isinstance(native, SearchVectorEnv)
    assert native.observation_space == singles.observation_space
    assert data_equivalence(native.reset(seed=3), singles.reset(seed=3), exact=True)
    trace = play(native)
    for own, expected in zip(trace, play(singles), strict=True):
        assert data_equivalence(own, expected, exact=True)
    for name in ("assignment", "steps", "action_masks", *["render"] * ("render_mode" in options)):
        assert data_equivalence(native.call(name), singles.call(name), exact=True)
    native.close()
    return [step for step in trace if len(step) == 5]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_trajectories_equal_those_of_single_environments(env_id, mode):
    steps = check_against_singles(env_id, mode, patience=2, max_steps=4, num_moves=16)
    assert any(step[2].any() for step in steps)
    assert any(step[3].any() for step in steps)


@pytest.mark.parametrize(
    "options",
    [
        {"blind": True},
        {"reward": "goal", "max_steps": 9},
        {"reward": "distance", "max_steps": 9},
        {"reward": {"logit.sum": 1.0}, "max_steps": 9},
        {"proposer": Pairs(), "max_steps": 9},
        {"render_mode": "rgb_array", "max_steps": 9},
    ],
    ids=lambda options: next(iter(options)),
)
def test_every_kind_of_option_is_honoured(options):
    for mode in ("NextStep", "SameStep"):
        check_against_singles("Coreference-v0", mode, size=30, **options)


@pytest.mark.parametrize(
    "options",
    [{"blind": True}, {"reward": "best"}, {"reward": {"gain": 1.0}}, {"proposer": Pairs()}, {"render_mode": "ansi"}],
    ids=lambda options: next(iter(options)),
)
def test_so_it_is_on_the_search_track(options):
    check_against_singles("CliquePartition-v0", "SameStep", size=12, max_steps=15, **options)


@pytest.mark.parametrize("env_id", ["SRL-v0", "FactorGraph-v0"])
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda envs: pickle.loads(pickle.dumps(envs))])
def test_a_copy_continues_identically(clone, env_id):
    envs = gym.make_vec(env_id, 4, threads=2)
    envs.reset(seed=0)
    play(envs, 5)
    twin = clone(envs)
    assert data_equivalence(play(envs, seed=1), play(twin, seed=1), exact=True)


def test_it_counts_on_the_meter_of_the_environment_that_it_is_like():
    env = gym.make("SRL-v0")
    env.unwrapped.meter = meter = StepBudget(10)
    envs = SearchVectorEnv.like(env, 4, autoreset_mode="SameStep")
    offered = envs.reset(seed=0)[0]["action_mask"].sum() - 4
    envs.step([1] * 4)
    assert (meter.steps, meter.proposals, env.unwrapped.steps_left) == (4, offered, 6)
    envs.step([1] * 4)
    with pytest.raises(BudgetSpent):
        envs.step([1] * 4)


def test_mistakes_are_named():
    envs = gym.make_vec("SRL-v0", 2)
    with pytest.raises(ResetNeeded):
        envs.step([0, 0])
    envs.reset()
    for actions, cause in (
        ([0], "2 integers"),
        ([0.5, 1], "2 integers"),
        ([[0, 1], 2], "2 integers"),
        ([np.zeros(2, int), np.zeros(3, int)], "2 integers"),
        (None, "2 integers"),
        ([0, 32], "out of range"),
        ([-1, 0], "range"),
    ):
        with pytest.raises(UsageError, match=cause):
            envs.step(actions)
    with pytest.raises(UsageError, match="autoreset_mode"):
        gym.make_vec("SRL-v0", 2, autoreset_mode="never")
    with pytest.raises(UsageError, match="Unknown option 'sise'"):
        gym.make_vec("SRL-v0", 2, sise=3)


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_flat_observations_are_laid_out_as_gymnasiums():
    flat, reference = mapgym.FlatObservation(gym.make("SRL-v0")), gym.wrappers.FlattenObservation(gym.make("SRL-v0"))
    assert flat.observation_space == reference.observation_space
    assert data_equivalence(flat.reset(seed=1)[0], reference.reset(seed=1)[0], exact=True)
    assert np.array_equal(flat.action_masks(), flat.unwrapped.action_masks())
    check_env(flat)

    envs = mapgym.FlatVectorObservation(gym.make_vec("SRL-v0", 2, autoreset_mode="SameStep", max_steps=1))
    assert np.array_equal(envs.reset(seed=0)[0][1], flat.reset(seed=1)[0])
    observation, *_, info = envs.step([1, 1])
    assert observation in envs.observation_space
    assert info["final_obs"][0] in envs.single_observation_space


def pair(env_id, mode="NextStep", count=3, **options):
    """A native vector environment and Gymnasium's own, both reset."""
    native = gym.make_vec(env_id, count, autoreset_mode=mode, **options)
    singles = gym.make_vec(env_id, count, "sync", {"autoreset_mode": mode}, **options)
    assert data_equivalence(native.reset(seed=3), singles.reset(seed=3), exact=True)
    return native, singles


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_max_episode_steps_is_gymnasiums_time_limit(mode):
    native, singles = pair("SRL-v0", mode, max_episode_steps=3, patience=3, disable_env_checker=True)
    trace = play(native)
    assert data_equivalence(trace, play(singles), exact=True)
    assert any((step[2] & step[3]).any() for step in trace if len(step) == 5)


def test_the_spec_of_a_time_limited_environment_makes_a_vector():
    envs = gym.make_vec(gym.make("OntologyAlign-v0", max_episode_steps=2).spec, 2)
    assert isinstance(envs, SearchVectorEnv)
    envs.reset(seed=0)
    assert [envs.step([1, 1])[3].tolist() for _ in range(2)] == [[False, False], [True, True]]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        ("OntologyAlign-v0", {}),
        ("SRLSpan-v0", {}),
        ("EntityRelation-v0", {}),
        ("Coreference-v0", {"proposer": Pairs()}),
    ],
)
def test_a_reset_mask_works_in_every_mode(env_id, options, mode):
    native, singles = pair(env_id, mode, max_steps=5, **options)
    for turn in range(8):
        assert data_equivalence(play(native, turn, seed=turn), play(singles, turn, seed=turn), exact=True)
        mask = np.arange(3) == turn % 3
        found, expected = (envs.reset(options={"reset_mask": mask}) for envs in (native, singles))
        assert data_equivalence(found, expected, exact=True)


def test_each_environment_has_its_own_seed_and_generator():
    native, singles = pair("SRL-v0")
    assert native.np_random_seed == singles.np_random_seed == (3, 4, 5)
    assert [rng.random() for rng in native.np_random] == [rng.random() for rng in singles.np_random]


def test_set_attr_reaches_the_running_episodes():
    native, singles = pair("OntologyAlign-v0")
    for envs in (native, singles):
        envs.set_attr("max_steps", [2, 3, 50])
        envs.set_attr("patience", 4)
    assert native.get_attr("max_steps") == (2, 3, 50)
    steps = [native.step([0, 0, 0]) for _ in range(4)]
    assert data_equivalence(steps, [singles.step([0, 0, 0]) for _ in range(4)], exact=True)
    assert [step[3].tolist() for step in steps[1:3]] == [[True, False, False], [False, True, False]]
    assert steps[3][2].tolist() == [False, False, True]

    meters = [Meter(), None, Meter()]
    native.reset()
    native.set_attr("meter", meters)
    native.step([1, 1, 1])
    assert (meters[0].steps, meters[2].steps) == (1, 1)
    with pytest.raises(UsageError, match="list of 3"):
        native.set_attr("max_steps", [1, 2])
    with pytest.raises(UsageError, match="max_steps must be"):
        native.set_attr("max_steps", 0)


def test_a_member_that_is_reset_alone_stays_in_the_batch():
    native, singles = pair("SRL-v0")
    for envs in (native, singles):
        envs.envs[1].reset(seed=9)
    assert data_equivalence(play(native, 10), play(singles, 10), exact=True)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"seed": [1]}, "2 entries"),
        ({"seed": [[1], [2, 3]]}, "seed must be a whole number"),
        ({"seed": [1, 2.5]}, "seed must be a whole number"),
        ({"options": [{}]}, "2 entries"),
        ({"options": {"reset_mask": [True]}}, "2 Booleans"),
        ({"options": {"reset_mask": [[True], True]}}, "2 Booleans"),
        ({"options": {"reset_mask": [1, 0]}}, "2 Booleans"),
    ],
)
def test_a_bad_reset_is_named(keywords, cause):
    with pytest.raises(UsageError, match=cause):
        gym.make_vec("SRL-v0", 2).reset(**keywords)


@pytest.mark.parametrize("threads", [2, 5])
def test_threads_that_claim_episodes_step_each_exactly_once(threads):
    one, several = (gym.make_vec("SRL-v0", 37, threads=count) for count in (1, threads))
    for envs in (one, several):
        envs.reset(seed=0)
    for actions in np.random.default_rng(0).integers(32, size=(300, 37)):
        np.testing.assert_equal(several.step(actions), one.step(actions))


@pytest.mark.parametrize("start", ["singletons", "random", "greedy"])
@pytest.mark.parametrize("env_id", ["OntologyAlign-v0", "Coreference-v0"])
def test_a_search_that_is_used_again_plays_as_a_new_one(env_id, start):
    def episode(env, seed):
        return [env.reset(seed=seed, options={"instance": 0}), *map(env.step, range(32))]

    used = gym.make(env_id, start=start)
    for seed in range(4):
        np.testing.assert_equal(episode(used, seed), episode(gym.make(env_id, start=start), seed))
    assert used.runner.prepared.spares


def test_a_reset_that_fails_leaves_the_other_episodes_stepped_once():
    one, two = (gym.make_vec("SRL-v0", 16, threads=count) for count in (1, 2))
    for envs in (one, two):
        envs.reset(seed=0, options=[{"max_steps": 1}, *[{"max_steps": 50, "patience": None}] * 15])
        envs.step([0] * 16)
        envs.episode_options = lambda: {"instance": -1}
        with pytest.raises(UsageError, match="instance"):
            envs.step([1] * 16)
        assert envs.get_attr("steps") == (1, *[2] * 15)
        envs.episode_options = None
    np.testing.assert_equal(two.step([2] * 16), one.step([2] * 16))


def test_helpers_leave_when_no_batch_follows():
    envs = gym.make_vec("SRL-v0", 16, threads=3)
    envs.reset(seed=0)
    for _ in range(50):
        envs.step([0] * 16)
    helpers = envs._threading.workers.threads
    envs.close()  # a helper that still looked for work would not see this
    for helper in helpers:
        helper.join(60)
    assert [helper.is_alive() for helper in helpers] == [False, False]


def test_arrays_that_an_agent_keeps_are_never_written_again():
    envs = gym.make_vec("SRL-v0", 16, threads=2)
    envs.reset(seed=0)
    kept = [(result := envs.step([1] * 16), copy.deepcopy(result)) for _ in range(200)]
    for result, as_it_was in kept:
        np.testing.assert_equal(result, as_it_was)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_steps_on_without_its_parents_helpers():
    envs = gym.make_vec("SRL-v0", 16, threads=2)
    envs.reset(seed=0)
    play(envs)
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(play(envs)[-1]), daemon=True)
    child.start()
    assert receiver.poll(60)
    np.testing.assert_equal(receiver.recv(), play(envs)[-1])
    child.join()


@pytest.mark.parametrize("limit", [{"max_steps": 3}, {"max_episode_steps": 3}])
@pytest.mark.parametrize("mode", ["NextStep", "Disabled"])
def test_restored_members_go_on_from_their_snapshots(mode, limit):
    envs = ShapeVectorRewards(gym.make_vec("CliquePartition-v0", 2, autoreset_mode=mode, **limit))
    members = envs.unwrapped.envs
    envs.reset(seed=0)
    envs.step([1, 1])
    snapshots = envs.unwrapped.call("snapshot")
    rewards = envs.step([2, 2])[1]
    assert rewards.all()
    assert envs.step([1, 1])[3].all()
    for member, snapshot in zip(members, snapshots, strict=True):
        member.restore(snapshot)
    assert envs.step([2, 2])[1].tolist() == rewards.tolist()
    assert [member.steps for member in members] == [2, 2]


def test_a_member_is_reset_by_its_own_state():
    envs = gym.make_vec("CliquePartition-v0", 2, max_steps=2)
    envs.reset(seed=0)
    envs.step([1, 1])
    envs.step([1, 1])
    ended = envs.envs[0].snapshot()
    envs.envs[1].reset()
    envs.step([1, 1])
    assert envs.get_attr("steps") == (0, 1)
    envs.envs[0].restore(ended)
    envs.step([1, 1])
    assert envs.get_attr("steps") == (0, 2)


def test_a_batch_that_is_too_large_is_refused_before_anything_is_made(monkeypatch):
    monkeypatch.delattr("mapgym.envs.search.SearchEnv.sibling")
    with pytest.raises(UsageError, match=r"num_envs must be .* 16,?384"):
        gym.make_vec("CliquePartition-v0", 10**9)
    with pytest.raises(UsageError, match=r"1,024 environments would take \d+\.\d GB .* num_envs=\d+ or fewer"):
        gym.make_vec("CliquePartition-v0", 1024, observation="graph", pad_to=(1000, 100_000))
