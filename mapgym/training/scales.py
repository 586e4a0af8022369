"""Scaling the features. A sum over a big cluster would otherwise take all of a normalised step."""

import itertools
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from mapgym.agent import core
from mapgym.training.episodes import resets

WALKS = 30
WALK_STEPS = 20
WALK_LIMIT = 4 * WALK_STEPS  # as `max_steps`, which the state's share of the steps left depends on
BUDGET_PARTS = 5  # the walks take at most one part in this many of a training budget


class Scales(NamedTuple):
    """A factor for each column of `moves` and of `state`."""

    moves: np.ndarray
    state: np.ndarray


def unit_scales(env: gym.Env) -> Scales:
    search = core(env)
    return Scales(np.ones(len(search.move_feature_names)), np.ones(len(search.state_feature_names)))


def measured_scales(env: gym.Env, starts: tuple[str, ...], rng: np.random.Generator) -> Scales:
    """The factors that shrink each column's root mean square to at most 1, as seen on short random walks."""
    search = core(env)
    walks = WALKS
    if search.steps_left is not None:
        walks = min(walks, search.steps_left // (BUDGET_PARTS * WALK_STEPS))
    move_squares = np.zeros(len(search.move_feature_names))
    state_squares = np.zeros(len(search.state_feature_names))
    rows = 0
    steps = 0
    for options in itertools.islice(resets(search, starts, rng), walks):
        observation, _ = env.reset(seed=int(rng.integers(2**31)), options=options | {"max_steps": WALK_LIMIT})
        for _ in range(WALK_STEPS):
            valid = observation["action_mask"].nonzero()[0]
            move_squares += np.square(observation["moves"][valid], dtype=float).sum(axis=0)
            state_squares += np.square(observation["state"], dtype=float)
            rows += len(valid)
            steps += 1
            observation, _, terminated, truncated, _ = env.step(rng.choice(valid))
            if terminated or truncated:
                break
    return Scales(_shrinking(move_squares, rows), _shrinking(state_squares, steps))


def _shrinking(squares: np.ndarray, count: int) -> np.ndarray:
    return np.maximum(squares / max(count, 1), 1) ** -0.5
