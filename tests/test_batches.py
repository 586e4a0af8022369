"""The vector environment's batch: the caller's arrays, budgets, Ctrl-C, and when helper threads are used."""

import itertools
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest

from mapgym.envs.engine.meter import BudgetSpent
from mapgym.envs.engine.threads import WINDOW, Pace
from mapgym.envs.vector import SearchVectorEnv
from mapgym.errors import UsageError
from mapgym.leaderboard.running.budget import StepBudget


def arrays_for(envs):
    observations = {name: np.zeros(space.shape, space.dtype) for name, space in envs.observation_space.items()}
    return observations, np.zeros(envs.num_envs, np.float32), *np.zeros((2, envs.num_envs), bool)


@pytest.mark.parametrize("observation", ["rows", "graph"])
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_the_callers_arrays_get_what_fresh_ones_would(mode, observation):
    options = {"size": 12, "max_steps": 3, "observation": observation, "autoreset_mode": mode}
    usual, writing = (gym.make_vec("MaxCut-v0", 3, **options) for _ in range(2))
    given = arrays_for(writing)
    writing.write_into(*given)
    np.testing.assert_equal(writing.reset(seed=0)[0], usual.reset(seed=0)[0])
    for step in range(8):
        expected, returned = usual.step([1, 2, step]), writing.step([1, 2, step])
        np.testing.assert_equal(given[0], expected[0])
        np.testing.assert_allclose(given[1:], expected[1:4], rtol=1e-6)
        assert np.shares_memory(returned[0]["moves"], given[0]["moves"])
        assert returned[1] is given[1]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda moves: moves[:1],
        lambda moves: moves.astype(np.float64),
        np.asfortranarray,
        lambda moves: np.broadcast_to(moves, moves.shape),
        lambda moves: moves.tolist(),
    ],
)
def test_an_array_that_a_kernel_cannot_fill_is_refused(spoil):
    envs = gym.make_vec("MaxCut-v0", 2, size=12)
    observations = arrays_for(envs)[0]
    with pytest.raises(UsageError, match="moves"):
        envs.write_into(observations | {"moves": spoil(observations["moves"])})


def python_calls(function):
    count = itertools.count()
    sys.setprofile(lambda *_: next(count))
    try:
        function()
    finally:
        sys.setprofile(None)
    return next(count)


@pytest.mark.parametrize("observation", ["rows", "graph"])
@pytest.mark.parametrize("name", ["MaxCut-v0", "FactorGraph-v0", "Coreference-v0", "SRL-v0"])
def test_a_step_under_a_budget_runs_no_python_for_each_member(name, observation):
    env = gym.make(name, observation=observation, patience=None).unwrapped
    env.meter = StepBudget(10_000)
    calls = []
    for count in (2, 12):
        envs = SearchVectorEnv.like(env, count, threads=1)
        envs.reset(seed=0)
        actions = np.ones(count, int)
        envs.step(actions)
        calls.append(python_calls(lambda envs=envs, actions=actions: envs.step(actions)))
    assert calls[0] == calls[1]
    assert env.steps_left == 10_000 - 2 * (2 + 12)


def test_a_batch_that_the_budget_cannot_pay_for_is_not_stepped():
    env = gym.make("MaxCut-v0", size=12).unwrapped
    env.meter = StepBudget(10)
    envs = SearchVectorEnv.like(env, 4)
    envs.reset(seed=0)
    envs.step([1] * 4)
    envs.step([1] * 4)
    with pytest.raises(BudgetSpent):
        envs.step([1] * 4)
    assert envs.call("steps") == (2,) * 4


# Each round raises at the next event of a step in Python: every call and return, of Python and of C functions.
INTERRUPTIONS = """
import faulthandler, itertools, sys, time
import gymnasium as gym, numpy as np, mapgym

envs = gym.make_vec("CliquePartition-v0", 8, threads=2, size=12, max_steps=5, autoreset_mode=sys.argv[1])
envs.reset(seed=0)
actions = np.arange(8)
envs.step(actions)
faulthandler.dump_traceback_later(120, exit=True)

def interrupt(frame, event, argument):
    if next(events) == point:
        raise KeyboardInterrupt

interrupted = 0
for point in [*range(150), *range(150, 1500, 7)]:
    events = itertools.count()
    time.sleep(0.001 * (point % 2))  # so that the helper has gone to sleep
    try:
        sys.setprofile(interrupt)
        for _ in range(6):
            envs.step(actions)
        sys.setprofile(None)
    except KeyboardInterrupt:
        interrupted += 1
    info = envs.step(actions)[-1]
    assert np.allclose(info["objective"], [env.instance.objective(env.assignment) for env in envs.envs]), point
envs.close()
print(interrupted)
"""


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_ctrl_c_at_any_point_of_a_threaded_step_leaves_it_usable(mode):
    done = subprocess.run([sys.executable, "-c", INTERRUPTIONS, mode], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) > 300


def share_with_helpers(pace, seconds_with, seconds_without):
    """Of the time, over a stretch in which a batch takes so long."""
    spent = {True: 0.0, False: 0.0}
    while sum(spent.values()) < 600 * WINDOW:
        seconds = seconds_with if pace.uses_helpers else seconds_without
        spent[pace.uses_helpers] += seconds
        pace.note(seconds)
    return spent[True] / sum(spent.values())


def test_helpers_are_used_only_while_they_are_faster():
    pace = Pace()
    assert share_with_helpers(pace, 0.001, 0.002) > 0.95
    assert share_with_helpers(pace, 0.008, 0.002) < 0.05  # the machine has become busy
    assert share_with_helpers(pace, 0.001, 0.002) > 0.8


def test_the_default_number_of_threads_is_within_the_quota(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # it is read beside the container's quota
    assert gym.make_vec("MaxCut-v0", 64).threads == 1
