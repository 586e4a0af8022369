"""What a snapshot and a restore cost together, in steps, beside a deep copy.

Each round takes a snapshot, makes `AHEAD` random valid moves and restores, as a planner does. The episodes are on
instances of the test split. Times are medians over the rounds. Name some ids to measure those; by default, the offline
ones.
"""

import copy
import sys
from statistics import median
from time import perf_counter

import gymnasium as gym
import numpy as np

import mapgym.registry

AHEAD = 3
ROUNDS = 100
INSTANCES = 5


def measure(env_id: str) -> tuple[float, float, float]:
    """The seconds of a step, of a snapshot with its restore, and of a deep copy."""
    env = gym.make(env_id, split="test")
    rng = np.random.default_rng(0)
    steps, pairs, copies = [], [], []

    def step() -> None:
        action = int(rng.choice(np.flatnonzero(env.action_masks())))
        start = perf_counter()
        env.step(action)
        steps.append(perf_counter() - start)

    for seed in range(INSTANCES):
        env.reset(seed=seed)
        for turn in range(ROUNDS):
            start = perf_counter()
            snapshot = env.snapshot()
            taking = perf_counter() - start
            for _ in range(AHEAD):
                step()
            start = perf_counter()
            env.restore(snapshot, seed=turn)
            pairs.append(taking + perf_counter() - start)
            step()
        start = perf_counter()
        copy.deepcopy(env)
        copies.append(perf_counter() - start)
    return median(steps), median(pairs), median(copies)


if __name__ == "__main__":
    print(f"{'id':<32}{'step, us':>10}{'snapshot + restore':>20}{'deep copy':>11}")
    for env_id in sys.argv[1:] or mapgym.registry.offline_ids():
        step, pair, deep_copy = measure(env_id)
        print(f"{env_id:<32}{step * 1e6:>10.0f}{pair / step:>20.1f}{deep_copy / step:>11.0f}", flush=True)
