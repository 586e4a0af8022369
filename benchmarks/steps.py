"""Steps per second of a random valid agent, resets included, as a ratio to CartPole-v1 in the same process.

    python benchmarks/steps.py [ID ...]

The agent is as cheap as one can be: it takes pre-drawn actions, and draws again when one is masked. So the ratio
compares the environments, and no agent's cost pulls it towards 1.
"""

import itertools
import statistics
import sys
import time

import gymnasium as gym
import numpy as np

import mapgym

ROUNDS, SECONDS = 7, 0.5
REFERENCE = "CartPole-v1"


def rate(env: gym.Env, seed: int) -> float:
    rows = int(env.action_space.n)
    actions = itertools.cycle(np.random.default_rng(seed).integers(rows, size=100_003).tolist())
    steps, started = 0, time.perf_counter()
    _, info = env.reset(seed=seed)
    while (elapsed := time.perf_counter() - started) < SECONDS:
        for _ in range(200):
            action, mask = next(actions), info.get("action_mask")
            while mask is not None and not mask[action]:
                action = next(actions)
            _, _, terminated, truncated, info = env.step(action)
            if terminated or truncated:
                _, info = env.reset()
        steps += 200
    return steps / elapsed


def main() -> None:
    envs = {name: gym.make(name) for name in [REFERENCE, *(sys.argv[1:] or mapgym.registry.offline_ids())]}
    for env in envs.values():
        rate(env, ROUNDS)  # compile, and warm the caches
    rounds = [{name: rate(env, seed) for name, env in envs.items()} for seed in range(ROUNDS)]
    print(f"{'environment':<20}{'rows':>6}{'steps/s':>10}   ratio to {REFERENCE}: median (range) of {ROUNDS} rounds")
    for name, env in envs.items():
        ratios = [each[name] / each[REFERENCE] for each in rounds]
        print(
            f"{name:<20}{int(env.action_space.n):>6}{statistics.median(each[name] for each in rounds):>10,.0f}"
            f"   {statistics.median(ratios):.3f} ({min(ratios):.3f} to {max(ratios):.3f})"
        )


if __name__ == "__main__":
    main()
