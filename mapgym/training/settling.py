"""Acting on learned values without going round in circles.

A row's factors are a difference between two states, so their value adds up to zero around any cycle. The columns that
describe the move need not. A policy that likes joining a similar group more than it dislikes leaving one can prefer
both a move and its undoing to keeping, and then never stops. So a move is taken only if it is valued above its undoing.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mapgym.envs.engine.transition import BUDGET_LEFT, KEEP
from mapgym.envs.observations import Observation
from mapgym.graphs.clustering import features as clustering
from mapgym.graphs.labeling import features as labeling
from mapgym.learning.ranking import best_row, best_rows

# In the row that undoes a move, the factors and NEGATED change sign, and the columns of each pair change places.
NEGATED = ("preference", "log_ratio")
PAIRS = (("affinity_left", "affinity_joined"), ("attach", "detach"), ("merge", "split"))
DESCRIBING = (*clustering.MOVE_NAMES, *labeling.MOVE_NAMES)  # the columns that are no factor
LATE = 0.5  # as the share of the episode's steps that are left
ROUNDING = 1e-6  # a smaller lead is none


class Undoing(NamedTuple):
    """How the row that undoes a move follows from the move's own row."""

    sources: np.ndarray  # for each column, the one that it is read from
    signs: np.ndarray
    factors: np.ndarray  # by column: whether it is a factor
    recency: int  # that column's index

    def row(self, move: np.ndarray, recency: float) -> np.ndarray:
        undone = move[self.sources] * self.signs
        undone[self.recency] = recency
        return undone


@functools.lru_cache(maxsize=32)
def undoing_of(names: tuple[str, ...]) -> Undoing | None:
    """For the move features of these names. None on the search track, whose answer is the best state visited."""
    if "recency" not in names or not set(PAIRS[0]) <= set(names):
        return None
    column = {name: index for index, name in enumerate(names)}
    sources = np.arange(len(names))
    for first, second in PAIRS:  # a labeling has a merge, but no split
        if first in column and second in column:
            sources[[column[first], column[second]]] = column[second], column[first]
    factors = ~np.isin(names, DESCRIBING)
    signs = np.where(factors | np.isin(names, NEGATED), -1, 1).astype(np.float32)
    return Undoing(sources, signs, factors, column["recency"])


def settled_rows(
    values: np.ndarray,
    observations: Observation,
    names: tuple[str, ...],
    value_of: Callable[[np.ndarray, np.ndarray], np.ndarray],
    weights: np.ndarray,
) -> np.ndarray:
    """`settled_row`, for each of a batch. `value_of` takes rows and a state."""
    rows = best_rows(values, observations["action_mask"])
    if undoing_of(names) is not None:
        for index in np.flatnonzero(rows != KEEP).tolist():
            one = {name: observations[name][index] for name in ("moves", "state", "action_mask")}
            in_this_state = functools.partial(_in_state, value_of, one["state"])
            rows[index] = settled_row(values[index], one, names, in_this_state, weights)
    return rows


def _in_state(value_of: Callable[..., np.ndarray], state: np.ndarray, moves: np.ndarray) -> np.ndarray:
    return value_of(moves, state)


def settled_row(
    values: np.ndarray,
    observation: Observation,
    names: tuple[str, ...],
    value_of: Callable[[np.ndarray], np.ndarray],
    weights: np.ndarray,
) -> int:
    """The row with the highest of `values`, among keep and the moves that `value_of` puts above their undoing.

    It has no memory, so it serves any loop over `step`. `weights` are the linear part of `value_of`, by column.
    """
    row = best_row(values, observation["action_mask"])
    if row == KEEP or (undoing := undoing_of(names)) is None:
        return row
    is_late = observation["state"][BUDGET_LEFT] < LATE
    mask = observation["action_mask"].copy()
    while row != KEEP and not _is_progress(observation["moves"][row], undoing, value_of, weights, is_late):
        mask[row] = 0
        mask[KEEP] = 1
        row = best_row(values, mask)
    return row


def _is_progress(
    move: np.ndarray, undoing: Undoing, value_of: Callable[[np.ndarray], np.ndarray], weights: np.ndarray, is_late: bool
) -> bool:
    recency = move[undoing.recency]
    # A network can prefer each move of a longer cycle to its undoing. But no cycle raises the factors at every move.
    if is_late and recency > 0 and move[undoing.factors] @ weights[undoing.factors] <= ROUNDING:
        return False
    # The undoing of a first move would be a recent one. That lets a policy go downhill on purpose, and stay there.
    if recency == 0 and not is_late:
        recency = 1
    forth, back = value_of(np.stack([move, undoing.row(move, recency)]))
    return forth > back + ROUNDING
