"""The two compiled functions that a structure gives the environment. Each structure registers its own definitions."""

import numpy as np

from mapgym.compiled.generic import generic
from mapgym.compiled.records import Record


@generic
def advance(search: Record, row: int, moves: np.ndarray, state: np.ndarray, mask: np.ndarray) -> float:
    """Make the move in `row`, propose the next ones, and return the value of the answer, which is 0 when blind.

    Row 0 keeps the answer. `AS_SET` keeps the proposals too, and only describes them again. Each proposal's columns go
    to its row of `moves`, whether it is feasible to `mask`, and phi(s) per item to the last entries of `state`.
    """
    raise NotImplementedError


@generic
def score_rows(search: Record, values: np.ndarray) -> None:
    """Write the value of the answer that each row leads to. An infeasible row keeps the current one."""
