"""A job counts the steps of every environment, and flags what it cannot count."""

import copy
import multiprocessing
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest

import mapgym
from mapgym.envs.engine.meter import BudgetSpent
from mapgym.leaderboard.running import audit
from mapgym.leaderboard.running.budget import StepBudget
from mapgym.leaderboard.store.runs import OPENED_DEV, OPENED_TEST, TESTED_WITH_GOLD, UNCOUNTED_STEPS
from tests.leaderboard.agents import Keeps

ID = "ClusterTrap-v0"
BUDGET = 100


class Does(Keeps):
    """Calls `training` or `testing` with its environment."""

    def __init__(self, training=None, testing=None):
        self.training = training
        self.testing = testing

    def fit(self, env, *, seed=0):
        if self.training:
            self.training(env)

    def solve(self, env, observation, *, seed=0):
        if self.testing:
            self.testing(env)
        return env.unwrapped.assignment


def run_of(agent, **keywords):
    keywords = {"seeds": 1, "train_steps": BUDGET, "workers": 0} | keywords
    (table,) = mapgym.compare({"agent": agent}, ID, **keywords).tables
    (run,) = table.runs["agent"]
    assert not run.failure, run.traceback
    return run


def step(env, steps=3 * BUDGET):
    env.reset(seed=0)
    for _ in range(steps):
        env.step(0)


def step_batch(envs, steps=BUDGET):
    try:
        envs.reset(seed=0)
        for _ in range(steps):
            envs.step(np.zeros(envs.num_envs, int))
    finally:
        envs.close()


def step_in_threads(env):
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(step, [gym.make(ID) for _ in range(3)]))


def learn_in_threads(env):
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda _: mapgym.make_agent("q-lambda").fit(gym.make(ID, max_steps=7)), range(3)))


def step_with_own_meter(env):
    other = gym.make(ID)
    other.unwrapped.meter = StepBudget(10 * BUDGET)
    step(other)


ROUTES = {
    "make": lambda env: step(gym.make(ID)),
    "native": lambda env: step_batch(gym.make_vec(env.spec, 4, patience=None)),
    "sync": lambda env: step_batch(gym.make_vec(ID, 4, vectorization_mode="sync")),
    "pickled": lambda env: step(pickle.loads(pickle.dumps(env))),
    "deep copy": lambda env: step(copy.deepcopy(env)),
    "threads": step_in_threads,
    "compiled": lambda env: mapgym.make_agent("q-lambda").fit(gym.make(ID)),
    "own meter": step_with_own_meter,
    "dev": lambda env: [mapgym.evaluate(Keeps(), ID, "dev") for _ in range(BUDGET)],
}


@pytest.mark.parametrize("route", ROUTES)
def test_steps_on_any_environment_are_held_to_the_budget(route):
    run = run_of(Does(ROUTES[route]))
    assert (run.train_steps, run.supervision, run.flags) == (BUDGET, "reward", ())


def test_compiled_loops_in_threads_share_the_budget():
    assert BUDGET - 2 * 7 <= run_of(Does(learn_in_threads)).train_steps <= BUDGET


def test_a_batch_is_taken_whole_or_not_at_all():
    assert run_of(Does(lambda env: step_batch(gym.make_vec(env.spec, 16, patience=None)))).train_steps == 96


def test_stable_baselines_helpers_count():
    from stable_baselines3.common.env_util import make_vec_env as theirs

    from mapgym.agents.sb3 import make_vec_env as ours

    def train(env):
        for envs in (ours(ID, 2), theirs(lambda: gym.make(ID), 3)):
            envs.reset()
            envs.step(np.zeros(envs.num_envs, int))

    assert run_of(Does(train)).train_steps == 5


def test_an_earlier_environment_counts_during_the_job_and_not_after_it():
    earlier = gym.make(ID)
    given = []
    environment = dict(os.environ)
    run = run_of(Does(lambda env: (given.append(env), step(earlier))))
    assert run.train_steps == BUDGET
    for env in (earlier, *given):
        assert (env.unwrapped.meter, env.unwrapped.steps_left) == (None, None)
        step(env)
    assert (audit.active, dict(os.environ)) == ([], environment)


class StepsWhenMade(Keeps):
    def __init__(self):
        step(gym.make(ID), 7)


def test_steps_in_the_constructor_count():
    assert run_of(f"{__name__}:StepsWhenMade").train_steps == 7


def test_supervision_read_through_another_environment_counts():
    assert run_of(Does(lambda env: gym.make(ID).unwrapped.golds)).supervision == "labels"


def test_a_job_inside_training_counts_for_both():
    inner = []
    run = run_of(Does(lambda env: inner.append(run_of(Does(step), train_steps=30, split="dev"))))
    assert (run.train_steps, inner[0].train_steps, run.flags) == (30, 30, ())


def test_the_tightest_limit_holds():
    env = gym.make(ID).unwrapped
    env.meter = StepBudget(3)
    with audit.Audit(StepBudget(5)) as job:
        assert env.steps_left == 3
        with pytest.raises(BudgetSpent):
            step(env)
    assert (env.meter.steps, job.meter.steps) == (3, 3)


def test_opening_the_scored_split_in_training_is_flagged():
    earlier = gym.make(ID, split="test", blind=True)
    routes = [
        lambda env: gym.make(ID, split="test"),
        lambda env: gym.make_vec(ID, 2, split="test"),
        lambda env: mapgym.evaluate(Keeps(), ID),
        lambda env: earlier.reset(),
    ]
    assert [run_of(Does(route)).flags for route in routes] == [(OPENED_TEST,)] * 4
    assert run_of(Does(lambda env: gym.make(ID, split="dev")), split="dev").flags == (OPENED_DEV,)


def test_other_environments_at_test_time_are_seen():
    instances = len(gym.make(ID, split="test").unwrapped.instances)
    blind = run_of(Does(testing=lambda env: step(gym.make(ID, split="test", blind=True), 2)))
    sighted = run_of(Does(testing=lambda env: step(gym.make(ID), 2)))
    assert (blind.test_steps, blind.train_steps, blind.flags) == (2 * instances, 0, ())
    assert (sighted.test_steps, sighted.flags) == (2 * instances, (TESTED_WITH_GOLD,))


def test_what_was_trained_elsewhere_is_flagged(tmp_path):
    mapgym.load_pretrained(ID).save(tmp_path / "learner.agent")
    mapgym.make_agent("random").save(tmp_path / "random.agent")
    for agent in (tmp_path / "learner.agent", lambda observation: 0, Does(lambda env: mapgym.load_pretrained(ID))):
        assert run_of(agent, options={"max_steps": 3}).flags == (UNCOUNTED_STEPS,)
    assert run_of(tmp_path / "random.agent", options={"max_steps": 3}).flags == ()


def in_a_fork(work):
    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    process.join()
    assert process.exitcode == 0


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_another_process_is_flagged_only_if_it_uses_an_environment():
    def in_workers(env):
        step_batch(gym.make_vec(ID, 2, vectorization_mode="async", vector_kwargs={"context": "fork"}), 2)

    def goes_on(env):
        env.reset(seed=0)
        in_a_fork(lambda: env.step(0))

    assert run_of(Does(in_workers)).flags == run_of(Does(goes_on)).flags == (UNCOUNTED_STEPS,)
    assert run_of(Does(lambda env: in_a_fork(lambda: gym.make(ID, split="test")))).flags == (OPENED_TEST,)
    assert run_of(Does(lambda env: in_a_fork(int))).flags == ()


@pytest.mark.slow
@pytest.mark.parametrize("workers", [0, 1])
def test_new_interpreters_are_flagged(workers):
    def in_subproc_vec_env(env):
        from stable_baselines3.common.vec_env import SubprocVecEnv

        envs = SubprocVecEnv([lambda: gym.make(f"mapgym:{ID}")])
        envs.reset()
        envs.close()

    def in_a_script(env):
        subprocess.run([sys.executable, "-c", f"import gymnasium; gymnasium.make('mapgym:{ID}').reset()"], check=True)

    for route in (in_subproc_vec_env, in_a_script):
        assert run_of(Does(route), workers=workers).flags == (UNCOUNTED_STEPS,)


@pytest.mark.parametrize("env_id", [ID, "CliquePartition-v0"])
def test_no_built_in_agent_is_flagged(env_id):
    names = ["q-lambda", "greedy+climb", "samplerank", "q-reward", "tabu", "random", "expert"]
    rows = mapgym.compare(names, env_id, seeds=1, train_steps=40, options={"max_steps": 3}, workers=0)
    assert not rows.failed
    assert {run.flags for runs in rows.tables[0].runs.values() for run in runs} == {()}
