"""A policy that takes the row with the highest value, and a whole episode of it, compiled."""

import numpy as np

from mapgym.compiled.jit import kernel, vectorised
from mapgym.compiled.records import Floats, FloatTable, Record
from mapgym.envs import rollout
from mapgym.envs.observations import Observation
from mapgym.envs.rollout import Episode


class RowValues(Record):
    """A row's value is linear in its columns, plus a layer of rectified units over the row and the state."""

    weights: Floats
    # By hidden unit. A linear policy has none.
    inner: FloatTable
    context: FloatTable  # empty if the layer does not see the state
    offsets: Floats
    outer: Floats
    shared: Floats  # scratch: what the state adds, which is the same for every row


def row_values(learned: dict[str, np.ndarray]) -> RowValues:
    no_table, no_units = np.empty((0, 0)), np.empty(0)
    return RowValues(
        weights=learned["weights"],
        inner=learned.get("inner", no_table),
        context=learned.get("context", no_table),
        offsets=learned.get("offsets", no_units),
        outer=learned.get("outer", no_units),
        shared=np.zeros(len(learned.get("outer", no_units))),
    )


@vectorised
def _weighted_sum(moves: np.ndarray, row: int, weights: np.ndarray) -> float:
    total = 0.0
    for column in range(len(weights)):
        total += moves[row, column] * weights[column]
    return total


@vectorised
def _hidden_value(policy: RowValues, moves: np.ndarray, row: int) -> float:
    inner = policy.inner
    value = 0.0
    for unit in range(len(inner)):
        total = policy.shared[unit]
        for column in range(inner.shape[1]):
            total += moves[row, column] * inner[unit, column]
        value += policy.outer[unit] * max(total, 0.0)
    return value


@kernel
def choose(moves: np.ndarray, state: np.ndarray, mask: np.ndarray, policy: RowValues) -> int:
    for unit in range(len(policy.shared)):
        policy.shared[unit] = policy.offsets[unit]
        for entry in range(policy.context.shape[1]):
            policy.shared[unit] += state[entry] * policy.context[unit, entry]
    chosen = 0
    top = -np.inf
    for row in range(len(mask)):
        if mask[row]:
            value = _weighted_sum(moves, row, policy.weights)
            if len(policy.shared):
                value += _hidden_value(policy, moves, row)
            if value > top:
                chosen = row
                top = value
    return chosen


@kernel
def choose_each(moves: np.ndarray, state: np.ndarray, mask: np.ndarray, policy: RowValues, chosen: np.ndarray) -> None:
    for index in range(len(chosen)):
        chosen[index] = choose(moves[index], state[index], mask[index], policy)


def act(policy: RowValues, observation: Observation) -> int:
    moves = observation["moves"]
    return choose(moves, observation["state"], observation["action_mask"][: len(moves)], policy)


@kernel
def play(episode: Episode, moves: np.ndarray, state: np.ndarray, mask: np.ndarray, policy: RowValues) -> None:
    while rollout.is_running(episode):
        rollout.step(episode, choose(moves, state, mask, policy), moves, state, mask)
