"""What the stepping learners share: their stream of training episodes, and the scales of the move features."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from mapgym.agent import core
from mapgym.envs.search import Observation
from mapgym.errors import UsageError

OWN = "own"  # as a start: whatever the environment was made with
SCALE_STEPS, SCALE_EPISODE = 1000, 25


def checked_starts(starts: Any) -> tuple[str, ...]:
    names = starts.split("/") if isinstance(starts, str) else starts
    if not isinstance(names, list | tuple) or not names or not all(isinstance(name, str) for name in names):
        raise UsageError(f"starts must be names of starts, such as 'own/random', not {starts!r}.")
    return tuple(names)


def episodes(env: gym.Env, starts: Sequence[str], rng: np.random.Generator, **options: Any) -> Iterator[Observation]:
    """Reset `env` again and again, to each of `starts` in turn, and to every instance once before any comes twice."""
    count, start = len(core(env).instances), itertools.cycle(starts)
    while True:
        for instance in rng.permutation(count).tolist():
            name = next(start)
            chosen = options | {"instance": instance} | ({} if name == OWN else {"start": name})
            yield env.reset(seed=int(rng.integers(2**31)), options=chosen)[0]


def column_scales(env: gym.Env, starts: Sequence[str], rng: np.random.Generator) -> np.ndarray:
    """For each move feature, 1 over its root mean square in short random walks, and at most 1.

    Sums over big clusters can be a hundred times the other columns, and would take all of a normalised step.
    """
    squares, rows = np.zeros(len(core(env).move_feature_names)), 0
    for observation in itertools.islice(episodes(env, starts, rng), SCALE_STEPS // SCALE_EPISODE):
        for _ in range(SCALE_EPISODE):
            valid = observation["action_mask"].nonzero()[0]
            squares += np.square(observation["moves"][valid], dtype=float).sum(axis=0)
            rows += len(valid)
            observation, _, terminated, truncated, _ = env.step(rng.choice(valid))
            if terminated or truncated:
                break
    return 1 / np.sqrt(np.maximum(squares / rows, 1.0))
