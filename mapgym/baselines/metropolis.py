"""Metropolis-Hastings over an environment's states. It reads only row 1, the plain draw, which keeps it exact."""

import math
from collections.abc import Iterable, Iterator

import gymnasium as gym
import numpy as np

from mapgym.agent import core
from mapgym.envs.engine.transition import KEEP
from mapgym.envs.search import SearchEnv
from mapgym.errors import UsageError
from mapgym.training.columns import column_of, is_factor
from mapgym.training.episodes import RandomSource

DRAW = 1  # the row of the plain draw


def check_drawable(env: SearchEnv) -> None:
    if env.proposals.exhaustive:
        raise UsageError(
            "Metropolis-Hastings needs row 1 to be a random draw, and with num_moves='all' it is not. "
            "Give num_moves a number."
        )


def accepts(gain: float, log_ratio: float, temperature: float, rng: RandomSource) -> bool:
    return rng.random() < math.exp(min(gain / temperature + log_ratio, 0.0))


def walk(env: gym.Env, weights: np.ndarray, temperatures: Iterable[float], rng: np.random.Generator) -> Iterator[float]:
    """Sample from exp(weights . phi(s) / T), starting at the current state, with one step for each temperature T.

    Yields the model's score, less that of the start, after each step. `weights` has one entry per move feature, and
    those that are no factor are ignored.
    """
    search = core(env)
    check_drawable(search)
    factors = np.flatnonzero(is_factor(search))
    factor_weights = weights[factors]
    log_ratio_column = column_of("log_ratio", search.move_feature_names, "Metropolis-Hastings")
    endless = {"instance": search.instance_index, "start": search.assignment, "patience": None, "max_steps": 2**62}
    observation, _ = env.reset(options=endless)
    score = 0.0
    for temperature in temperatures:
        row = observation["moves"][DRAW]
        gain = float(row[factors] @ factor_weights)
        action = KEEP
        if observation["action_mask"][DRAW] and accepts(gain, float(row[log_ratio_column]), temperature, rng):
            action = DRAW
            score += gain
        observation, *_ = env.step(action)
        yield score


def anneal(env: gym.Env, weights: np.ndarray, temperatures: Iterable[float], rng: np.random.Generator) -> np.ndarray:
    """The best-scoring state that `walk` visits."""
    search = core(env)
    best, answer = 0.0, search.assignment
    for score in walk(env, weights, temperatures, rng):
        if score > best + 1e-9:
            best, answer = score, search.assignment
    return answer
