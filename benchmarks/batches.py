"""256 native environments: beside CartPole-v1, under a leaderboard's budget, and on a busy machine.

    python benchmarks/batches.py [ID ...]

Actions are random and valid, and their choice is not timed. A round is whole episodes, so it has its share of resets,
and of the fresh instances that `MaxCut-v0` makes for them. The busy machine has a spinning process on every core.
"""

import contextlib
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator

import gymnasium as gym
import numpy as np
import steps
from vector import random_actions

from mapgym.leaderboard.running.audit import Audit
from mapgym.leaderboard.running.budget import StepBudget
from mapgym.machine import available_cores

ENVIRONMENTS = 256
ROUNDS = 3
TURN = 10  # steps


def rate(envs: gym.vector.VectorEnv, seed: int) -> float:
    rng = np.random.default_rng(seed)
    started = time.perf_counter()
    observation, _ = envs.reset(seed=seed * ENVIRONMENTS)
    spent = time.perf_counter() - started
    length = max(envs.call("max_steps"))
    for _ in range(length):
        actions = random_actions(observation["action_mask"], rng)
        started = time.perf_counter()
        observation = envs.step(actions)[0]
        spent += time.perf_counter() - started
    return length * ENVIRONMENTS / spent


def speed_under_a_budget(envs: gym.vector.VectorEnv, seed: int) -> float:
    """Over that without one. The two take turns within an episode, since a machine's speed drifts by more than this."""
    rng = np.random.default_rng(seed)
    budget = StepBudget(10**12)
    spent = {False: 0.0, True: 0.0}
    for is_counted in spent:
        with Audit(budget) if is_counted else contextlib.nullcontext():
            started = time.perf_counter()
            observation, _ = envs.reset(seed=(2 * seed + is_counted + 100) * ENVIRONMENTS)
            spent[is_counted] += (time.perf_counter() - started) / 2  # each takes half of the episode's steps
    for turn in range(max(envs.call("max_steps")) // TURN):
        is_counted = turn % 2 == 1
        with Audit(budget) if is_counted else contextlib.nullcontext():
            for _ in range(TURN):
                actions = random_actions(observation["action_mask"], rng)
                started = time.perf_counter()
                observation = envs.step(actions)[0]
                spent[is_counted] += time.perf_counter() - started
    assert budget.steps
    return spent[False] / spent[True]


@contextlib.contextmanager
def busy_machine() -> Iterator[None]:
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(available_cores())]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def one_round(envs: gym.vector.VectorEnv, one_thread: gym.vector.VectorEnv, seed: int) -> tuple[float, ...]:
    free = rate(envs, seed)
    budgeted = speed_under_a_budget(envs, seed)
    cart_pole = steps.rate(gym.make(steps.REFERENCE), seed)
    with busy_machine():
        busy = rate(envs, seed) / rate(one_thread, seed)
    return free, free / cart_pole, budgeted, busy


def main() -> None:
    print(f"{'environment':<20}{'steps/s':>10}{'x CartPole':>12}{'budget / none':>15}{'busy: default / 1 thread':>26}")
    for env_id in sys.argv[1:] or ["MaxCut-v0", "CliquePartition-v0"]:
        envs = gym.make_vec(env_id, ENVIRONMENTS)
        one_thread = gym.make_vec(env_id, ENVIRONMENTS, threads=1)
        for each in (envs, one_thread):  # loads the kernels
            each.step(each.reset(seed=0)[0]["action_mask"][:, 1])
        rounds = [one_round(envs, one_thread, seed + 1) for seed in range(ROUNDS)]
        speed, cart_pole, budgeted, busy = map(statistics.median, zip(*rounds, strict=True))
        print(f"{env_id:<20}{speed:>10,.0f}{cart_pole:>12.2f}{budgeted:>15.2f}{busy:>26.2f}", flush=True)


if __name__ == "__main__":
    main()
