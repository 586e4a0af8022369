"""One training episode of `QLambda` with a linear value function, compiled. `QLambda.learn` is the reference."""

from typing import Any

import numpy as np

from mapgym.compiled.jit import inlined, kernel
from mapgym.compiled.records import Floats, Record
from mapgym.envs import rollout
from mapgym.envs.rollout import Clock
from mapgym.training import linear
from mapgym.training.linear import Linear

RUNAWAY = 1e6  # a TD error this many times the largest reward means that the weights have diverged


class Settings(Record):
    gamma: float
    lam: float
    alpha: float
    epsilon: float
    explore_keep: float
    move_cost: float
    normalise: int
    margin: float
    rank_rate: float
    largest_reward: float
    delta: float  # the last TD error
    trace: Floats
    gradient: Floats


@inlined
def _write_q(model: Linear, moves: np.ndarray, state: np.ndarray, mask: np.ndarray) -> None:
    columns, last = moves.shape[1], len(model.theta) - 1
    shared = model.theta[last] * model.scales[last]
    for k in range(len(state)):
        shared += state[k] * model.theta[columns + k] * model.scales[columns + k]
    linear.write_values(model, moves, mask, shared)


@inlined
def _explore(model: Linear, own: Settings, mask: np.ndarray, draws: np.ndarray) -> int:
    if linear.draw(model, draws) < own.explore_keep:
        return 0
    valid = 0
    for row in range(len(mask)):
        valid += mask[row]
    chosen, row = int(linear.draw(model, draws) * valid), 0
    while chosen or not mask[row]:
        chosen, row = chosen - mask[row], row + 1
    return row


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
    reward_scale: float,
) -> bool:
    """False if the weights have diverged."""
    trace, gradient, columns = own.trace, own.gradient, moves.shape[1]
    model.drawn = 0
    for k in range(len(trace)):
        trace[k] = 0
    while rollout.is_running(clock):
        _write_q(model, moves, state, mask)
        if own.rank_rate:
            rollout.write_move_rewards(episode, clock, rewards)
            better, rival = linear.best_and_rival(model, moves, mask, rewards)
            if rival >= 0:
                linear.mira_step(
                    model, own.margin * min((rewards[better] - rewards[rival]) * reward_scale, 1.0), own.rank_rate
                )
                _write_q(model, moves, state, mask)
        greedy = linear.draw(model, draws) >= own.epsilon
        action = (
            linear.best_row(model.values, mask, rewards, -np.inf, np.inf)
            if greedy
            else _explore(model, own, mask, draws)
        )
        for k in range(columns):
            gradient[k] = moves[action, k]
        for k in range(len(state)):
            gradient[columns + k] = state[k]
        gradient[len(gradient) - 1] = 1
        decay = own.gamma * own.lam * greedy
        for k in range(len(trace)):
            gradient[k] *= model.scales[k]
            trace[k] = decay * trace[k] + gradient[k]
        reward = rollout.step(episode, clock, action, moves, state, mask) * reward_scale - own.move_cost * (action != 0)
        own.delta = reward - model.values[action]
        if not clock.terminated:
            _write_q(model, moves, state, mask)
            own.delta += own.gamma * model.values[linear.best_row(model.values, mask, rewards, -np.inf, np.inf)]
        own.largest_reward = max(own.largest_reward, abs(reward))
        if not abs(own.delta) < RUNAWAY * own.largest_reward:
            return False
        norm = max(linear.dot(trace, trace), linear.dot(gradient, gradient), 1.0) if own.normalise else 1.0
        linear.add(model.theta, own.alpha * own.delta / norm, trace)
        linear.add_to_average(model)
    return True
