"""Steps and proposals per second of a random valid agent, resets included, as ratios to CartPole-v1's.

    python benchmarks/steps.py [ID ...]

By default it runs the offline ids of both tracks, so CliquePartition-v0 and FactorGraph-v0 are among them.

The agent is as cheap as one can be: it takes pre-drawn actions, and draws again when one is masked. So the ratio
compares the environments, and no agent's cost pulls it towards 1. An environment's first episode on an instance builds
it, so the first half second is shown apart, and the rounds begin once every instance has been met.
"""

import importlib.util
import itertools
import statistics
import sys
import time

import gymnasium as gym
import numpy as np

import mapgym

ROUNDS, SECONDS = 7, 0.5
REFERENCE, GRID = "CartPole-v1", "minigrid:MiniGrid-Empty-8x8-v0"


def rate(env: gym.Env, seed: int, offered: list[int] | None = None) -> float:
    """`offered` receives the number of proposals of every 200th step."""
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
        if offered is not None and mask is not None:
            offered.append(int(mask.sum()) - 1)
    return steps / elapsed


def warmed(env: gym.Env) -> gym.Env:
    """Once it has met every instance."""
    for index in range(len(getattr(env.unwrapped, "instances", ()))):
        env.reset(options={"instance": index})
    return env


def main() -> None:
    others = [REFERENCE, GRID] if importlib.util.find_spec("minigrid") else [REFERENCE]
    envs = {name: gym.make(name) for name in [*others, *(sys.argv[1:] or mapgym.registry.offline_ids())]}
    first, offered = {}, {name: [] for name in envs}
    for name, env in envs.items():
        env.reset(seed=0)  # compiles
        first[name] = rate(env, ROUNDS)
        warmed(env)
    rounds = [{name: rate(env, seed, offered[name]) for name, env in envs.items()} for seed in range(ROUNDS)]
    print(f"{'environment':<32}{'steps/s':>9}{'proposals/s':>13}  ratio: at first; median (range) of {ROUNDS}")
    for name in envs:
        ratios, steps = [each[name] / each[REFERENCE] for each in rounds], statistics.median(e[name] for e in rounds)
        print(
            f"{name:<32}{steps:>9,.0f}{steps * statistics.fmean(offered[name] or [0]):>13,.0f}"
            f"  {first[name] / first[REFERENCE]:.2f}; "
            f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        )


if __name__ == "__main__":
    main()
