"""One training episode of `SampleRank`, compiled. Its methods `_rank_draw` and `_rank_rows` are the reference."""

import math
from typing import Any

import numpy as np

from mapgym.compiled.jit import kernel
from mapgym.compiled.records import Record
from mapgym.envs import rollout
from mapgym.envs.rollout import Clock
from mapgym.learning.ranking import TIE
from mapgym.training import linear
from mapgym.training.linear import Linear


class Settings(Record):
    paper: int
    rate: float
    margin: float
    explore: float
    log_ratio: int  # its column


@kernel
def learn(
    episode: Any,
    clock: Clock,
    moves: np.ndarray,
    state: np.ndarray,
    mask: np.ndarray,
    model: Linear,
    own: Settings,
    draws: np.ndarray,
    rewards: np.ndarray,
) -> None:
    model.drawn = 0
    while rollout.is_running(clock):
        action = 0
        if not own.paper:
            rollout.write_move_rewards(episode, clock, rewards)
            linear.write_values(model, moves, mask, 0.0)
            if linear.best_and_rival(model, moves, mask, rewards)[1] >= 0:
                linear.mira_step(model, own.margin, own.rate)
            favourite = linear.best_row(model.values, mask, rewards, -np.inf, np.inf)
            action = 1 if linear.draw(model, draws) < own.explore else favourite
        elif mask[1]:
            rollout.write_move_rewards(episode, clock, rewards)
            gain = rewards[1] - rewards[0]
            for column in range(moves.shape[1]):
                model.difference[column] = moves[1, column] * model.scales[column]
            if abs(gain) > TIE and np.sign(gain) * linear.dot(model.theta, model.difference) <= 0:
                linear.add(model.theta, own.rate * np.sign(gain), model.difference)
            chance = math.exp(min(linear.dot(model.theta, model.difference) + moves[1, own.log_ratio], 0.0))
            action = int(linear.draw(model, draws) < chance)
        rollout.step(episode, clock, action, moves, state, mask)
        linear.add_to_average(model)
