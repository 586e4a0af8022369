"""One training episode of `QLambda` with a linear value function, compiled. `QLambda.learn` is the reference."""

import numpy as np

from mapgym.compiled.jit import inlined, kernel
from mapgym.compiled.records import Floats, Record
from mapgym.envs import rollout
from mapgym.envs.engine.transition import KEEP
from mapgym.envs.rollout import Episode
from mapgym.training import linear
from mapgym.training.linear import NO_ROW, Linear

RUNAWAY = 1e6  # a TD error this many times the largest reward means that the weights have diverged


class Learner(Record):
    # `QLambda`'s hyperparameters
    gamma: float
    lam: float
    alpha: float
    epsilon: float
    explore_keep: float
    move_cost: float
    normalise: int
    margin: float
    rank_rate: float
    # Progress
    largest_reward: float
    delta: float  # the last TD error
    trace: Floats
    gradient: Floats


@kernel
def learn(
    episode: Episode,
    moves: np.ndarray,
    state: np.ndarray,
    mask: np.ndarray,
    model: Linear,
    learner: Learner,
    draws: np.ndarray,
    reward_scale: float,
) -> bool:
    """False if the weights have diverged."""
    trace = learner.trace
    gradient = learner.gradient
    model.drawn = 0
    for k in range(len(trace)):
        trace[k] = 0
    while rollout.is_running(episode):
        _write_q(model, moves, state, mask)
        if learner.rank_rate:
            rollout.write_move_rewards(episode, model.rewards)
            _rank(model, learner, moves, state, mask, reward_scale)
        if linear.draw(model, draws) >= learner.epsilon:
            action = linear.best_row(model, mask)
            decay = learner.gamma * learner.lam
        else:
            action = _explore(model, learner, mask, draws)
            decay = 0.0
        _write_gradient(gradient, model, moves, state, action)
        for k in range(len(trace)):
            trace[k] = decay * trace[k] + gradient[k]

        reward = rollout.step(episode, action, moves, state, mask) * reward_scale
        if action != KEEP:
            reward -= learner.move_cost
        learner.delta = reward - model.values[action]
        if not episode.terminated:
            _write_q(model, moves, state, mask)
            learner.delta += learner.gamma * model.values[linear.best_row(model, mask)]

        learner.largest_reward = max(learner.largest_reward, abs(reward))
        if not abs(learner.delta) < RUNAWAY * learner.largest_reward:
            return False
        norm = max(linear.dot(trace, trace), linear.dot(gradient, gradient), 1.0) if learner.normalise else 1.0
        linear.add(model.theta, learner.alpha * learner.delta / norm, trace)
        linear.add_to_average(model)
    return True


@inlined
def _write_q(model: Linear, moves: np.ndarray, state: np.ndarray, mask: np.ndarray) -> None:
    """The weights are those of a row's columns, then those of the state, then a bias."""
    columns = moves.shape[1]
    bias = len(model.theta) - 1
    shared = model.theta[bias] * model.scales[bias]
    for k in range(len(state)):
        shared += state[k] * model.theta[columns + k] * model.scales[columns + k]
    linear.write_values(model, moves, mask, shared)


@inlined
def _write_gradient(gradient: Floats, model: Linear, moves: np.ndarray, state: np.ndarray, action: int) -> None:
    columns = moves.shape[1]
    bias = len(gradient) - 1
    for k in range(columns):
        gradient[k] = moves[action, k] * model.scales[k]
    for k in range(len(state)):
        gradient[columns + k] = state[k] * model.scales[columns + k]
    gradient[bias] = model.scales[bias]


@inlined
def _rank(
    model: Linear, learner: Learner, moves: np.ndarray, state: np.ndarray, mask: np.ndarray, reward_scale: float
) -> None:
    better, rival = linear.best_and_rival(model, moves, mask)
    if rival != NO_ROW:
        lead = min((model.rewards[better] - model.rewards[rival]) * reward_scale, 1.0)
        linear.mira_step(model, learner.margin * lead, learner.rank_rate)
        _write_q(model, moves, state, mask)


@inlined
def _explore(model: Linear, learner: Learner, mask: np.ndarray, draws: np.ndarray) -> int:
    if linear.draw(model, draws) < learner.explore_keep:
        return KEEP
    valid = 0
    for row in range(len(mask)):
        valid += mask[row]
    to_skip = int(linear.draw(model, draws) * valid)
    row = 0
    while to_skip or not mask[row]:
        to_skip -= mask[row]
        row += 1
    return row
