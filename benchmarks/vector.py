"""Steps per second of 64 native environments, as a ratio to Gymnasium's `SyncVectorEnv` of the same ones.

    python benchmarks/vector.py [ID ...]

Both take random valid actions, whose choice is not timed. Resets are.
"""

import statistics
import sys
import time

import gymnasium as gym
import numpy as np
import steps

import mapgym  # noqa: F401

ENVIRONMENTS, ROUNDS, SECONDS = 64, 7, 1.0


def rate(envs: gym.vector.VectorEnv, observation: dict[str, np.ndarray], seed: int) -> float:
    """`observation` is kept up to date, so that the episodes run on from round to round."""
    rng, taken, spent = np.random.default_rng(seed), 0, 0.0
    while spent < SECONDS:
        mask = observation["action_mask"]
        actions, started = (mask * (1 + rng.random(mask.shape))).argmax(axis=1), time.perf_counter()
        observation |= envs.step(actions)[0]
        taken, spent = taken + envs.num_envs, spent + time.perf_counter() - started
    return taken / spent


def main() -> None:
    print(f"{'environment':<20}{'kind':<20}{'steps/s':>10}   ratio to sync: median (range) of {ROUNDS} rounds")
    for env_id in sys.argv[1:] or ["OntologyAlign-v0", "Coreference-v0", "SRL-v0"]:
        native = gym.make_vec(env_id, ENVIRONMENTS)
        kinds = {"sync": gym.make_vec(env_id, ENVIRONMENTS, "sync")}
        kinds |= {"native, 1 thread": gym.make_vec(env_id, ENVIRONMENTS, threads=1)}
        kinds |= {f"native, {native.threads} threads": native}
        running = {kind: (envs, envs.reset(seed=0)[0]) for kind, envs in kinds.items()}
        _, *rounds = [{kind: rate(*each, seed) for kind, each in running.items()} for seed in range(ROUNDS + 1)]
        single = statistics.median(steps.rate(gym.make(steps.REFERENCE), seed) for seed in range(3))
        for kind in kinds:
            ratios = [each[kind] / each["sync"] for each in rounds]
            print(
                f"{env_id:<20}{kind:<20}{statistics.median(each[kind] for each in rounds):>10,.0f}"
                f"   {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
                f"; {statistics.median(each[kind] for each in rounds) / single:.2f} times one {steps.REFERENCE}"
            )


if __name__ == "__main__":
    main()
