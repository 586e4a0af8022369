"""One training episode of `SampleRank`, compiled. Its methods `_rank_draw` and `_rank_rows` are the reference."""

import math

import numpy as np

from mapgym.baselines.metropolis import DRAW
from mapgym.compiled.jit import inlined, kernel
from mapgym.compiled.records import Record
from mapgym.envs import rollout
from mapgym.envs.engine.transition import KEEP
from mapgym.envs.rollout import Episode
from mapgym.learning.ranking import TIE
from mapgym.training import linear
from mapgym.training.linear import NO_ROW, Linear


class Ranker(Record):
    """`SampleRank`'s hyperparameters."""

    paper: int  # whether the form is the paper's
    rate: float
    margin: float
    explore: float
    log_ratio_column: int


@kernel
def learn(
    episode: Episode,
    moves: np.ndarray,
    state: np.ndarray,
    mask: np.ndarray,
    model: Linear,
    ranker: Ranker,
    draws: np.ndarray,
) -> None:
    model.drawn = 0
    while rollout.is_running(episode):
        if ranker.paper and not mask[DRAW]:
            action = KEEP
        else:
            rollout.write_move_rewards(episode, model.rewards)
            if ranker.paper:
                action = _rank_draw(model, ranker, moves, draws)
            else:
                action = _rank_rows(model, ranker, moves, mask, draws)
        rollout.step(episode, action, moves, state, mask)
        linear.add_to_average(model)


@inlined
def _rank_draw(model: Linear, ranker: Ranker, moves: np.ndarray, draws: np.ndarray) -> int:
    gain = model.rewards[DRAW] - model.rewards[KEEP]
    for column in range(moves.shape[1]):
        model.difference[column] = moves[DRAW, column] * model.scales[column]
    if abs(gain) > TIE and np.sign(gain) * linear.dot(model.theta, model.difference) <= 0:
        linear.add(model.theta, ranker.rate * np.sign(gain), model.difference)
    log_chance = linear.dot(model.theta, model.difference) + moves[DRAW, ranker.log_ratio_column]
    return DRAW if linear.draw(model, draws) < math.exp(min(log_chance, 0.0)) else KEEP


@inlined
def _rank_rows(model: Linear, ranker: Ranker, moves: np.ndarray, mask: np.ndarray, draws: np.ndarray) -> int:
    linear.write_values(model, moves, mask, 0.0)
    _, rival = linear.best_and_rival(model, moves, mask)
    if rival != NO_ROW:
        linear.mira_step(model, ranker.margin, ranker.rate)
    return DRAW if linear.draw(model, draws) < ranker.explore else linear.best_row(model, mask)
