"""Steps per second of 64 native environments, beside one, Gymnasium's `SyncVectorEnv`, and one CartPole-v1.

    python benchmarks/vector.py [ID ...]

All take random valid actions, whose choice is not timed. Resets are. If Jumanji is installed, 64 of its GraphColoring
environments run too, compiled by JAX on the CPU and called once per step. They describe no proposals.
"""

import functools
import importlib.util
import os
import statistics
import sys
import time
from collections.abc import Callable

import gymnasium as gym
import numpy as np
import steps

ENVIRONMENTS, ROUNDS, SECONDS = 64, 7, 1.0
WARM_SECONDS = 3.0


def random_actions(mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return (mask * (1 + rng.random(mask.shape))).argmax(axis=1)


def rate(envs: gym.vector.VectorEnv, observation: dict[str, np.ndarray], seed: int, seconds: float = SECONDS) -> float:
    """`observation` is kept up to date, so that the episodes run on from round to round."""
    rng, taken, spent = np.random.default_rng(seed), 0, 0.0
    while spent < seconds:
        actions, started = random_actions(observation["action_mask"], rng), time.perf_counter()
        observation |= envs.step(actions)[0]
        taken, spent = taken + envs.num_envs, spent + time.perf_counter() - started
    return taken / spent


def warmed(envs: gym.vector.VectorEnv) -> dict[str, np.ndarray]:
    """The observation after the kernels are loaded and the instances have been met."""
    instances = len(envs.envs[0].unwrapped.instances)
    for first in range(0, instances, envs.num_envs):
        for member, env in enumerate(envs.envs):
            env.reset(options={"instance": (first + member) % instances})
    observation, _ = envs.reset(seed=0)
    rate(envs, observation, ROUNDS, 1e-9)
    rate(envs, observation, ROUNDS, WARM_SECONDS)
    return observation


def jumanji_rate() -> Callable[[int], float]:
    os.environ["JAX_PLATFORMS"] = "cpu"
    import jax
    from jumanji.environments import GraphColoring
    from jumanji.wrappers import VmapAutoResetWrapper

    envs = VmapAutoResetWrapper(GraphColoring())
    reset, step = jax.jit(envs.reset), jax.jit(envs.step)

    def measure(seed: int) -> float:
        rng, taken, spent = np.random.default_rng(seed), 0, 0.0
        state, timestep = reset(jax.random.split(jax.random.PRNGKey(seed), ENVIRONMENTS))
        while spent < SECONDS:
            actions, started = random_actions(np.asarray(timestep.observation.action_mask), rng), time.perf_counter()
            state, timestep = jax.block_until_ready(step(state, actions))
            taken, spent = taken + ENVIRONMENTS, spent + time.perf_counter() - started
        return taken / spent

    measure(ROUNDS)  # compiles
    return measure


def report(name: str, kinds: dict[str, Callable[[int], float]]) -> None:
    cart_pole = functools.partial(steps.rate, gym.make(steps.REFERENCE))
    rounds = [
        {kind: measure(seed) for kind, measure in kinds.items()} | {"": cart_pole(seed)} for seed in range(ROUNDS)
    ]
    for kind in kinds:
        speed = statistics.median(each[kind] for each in rounds)
        ratios = (statistics.median(each[kind] / each[base] for each in rounds) for base in (next(iter(kinds)), ""))
        print(f"{name:<20}{kind:<20}{speed:>10,.0f}" + "".join(f"{ratio:>14.2f}" for ratio in ratios), flush=True)


def main() -> None:
    print(
        f"{'environment':<20}{'kind':<20}{'steps/s':>10}{'x the first':>14}{'x CartPole':>14}   (medians of {ROUNDS})"
    )
    for env_id in sys.argv[1:] or ["OntologyAlign-v0", "SRL-v0", "CliquePartition-v0"]:
        native = gym.make_vec(env_id, ENVIRONMENTS)
        vectors = {
            "sync": gym.make_vec(env_id, ENVIRONMENTS, "sync"),
            "native, 1 thread": gym.make_vec(env_id, ENVIRONMENTS, threads=1),
            f"native, {native.threads} threads": native,
        }
        kinds = {"one": functools.partial(steps.rate, steps.warmed(gym.make(env_id)))}
        report(env_id, kinds | {kind: functools.partial(rate, envs, warmed(envs)) for kind, envs in vectors.items()})
    if importlib.util.find_spec("jumanji"):
        report("Jumanji", {"GraphColoring": jumanji_rate()})


if __name__ == "__main__":
    main()
