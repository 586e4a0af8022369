"""The compiled functions that a structure gives the environment. Each structure registers its own definitions."""

import numpy as np

from mapgym.compiled.generic import generic
from mapgym.compiled.jit import inlined
from mapgym.compiled.records import Record


@generic
def advance(search: Record, row: int, moves: np.ndarray, state: np.ndarray, mask: np.ndarray) -> float:
    """Make the move in `row`, propose the next ones, and return the answer's value: its objective, or its score.

    Row 0 keeps the answer. `AS_SET` keeps the proposals too, and only describes them again. Each proposal's columns go
    to its row of `moves`, whether it is feasible to `mask`, and `state_names` to the last entries of `state`.
    """
    raise NotImplementedError


@generic
def score_rows(search: Record, values: np.ndarray) -> None:
    """Write the value of the answer that each row leads to. An infeasible row keeps the current one."""


@generic
def exact_gain(search: Record, row: int) -> float:
    """What a row adds to the answer's value, if the difference of the two values would round it away; or else NaN."""
    raise NotImplementedError


@exact_gain.register(Record)
@inlined
def _no_exact_gain(search: Record, row: int) -> float:
    return np.nan


# A structure defines the next two only if an episode's answer is the best state visited, and not the last.


@generic
def standing(search: Record, value: float) -> tuple[float, float]:
    """The value and the score of what the episode would answer, when the current state has this value."""
    raise NotImplementedError


@generic
def best_after(search: Record, row: int, value: float) -> float:
    """The value of what the episode would answer after a row, which leads to a state of this value."""
    raise NotImplementedError


@standing.register(Record)
@inlined
def _standing_of_last_state(search: Record, value: float) -> tuple[float, float]:
    return value, value


@best_after.register(Record)
@inlined
def _value_of_next_state(search: Record, row: int, value: float) -> float:
    return value
