"""Hard constraints on a clustering. One declaration drives the mask, the ILP and the validator."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mapgym.errors import check_integer
from mapgym.graphs.interface import Assignment

SOURCE, TARGET, SIDES = range(3)


@dataclass(frozen=True)
class Cardinality:
    """A cluster holds at most `limit` items of `side`. In a one-sided instance, every item is of side 0."""

    limit: int
    side: int = SOURCE
    name: str = ""

    def __post_init__(self) -> None:
        check_integer("A cardinality's limit", self.limit, 1)
        check_integer("A cardinality's side", self.side, SOURCE, TARGET)

    def __str__(self) -> str:
        return self.name or f"at most {self.limit} of side {self.side} per cluster"


def side_limits(constraints: Sequence[Cardinality], size: int) -> np.ndarray:
    """The most items of each side that one cluster may hold."""
    return np.array([min([size, *(c.limit for c in constraints if c.side == side)]) for side in (SOURCE, TARGET)])


def violations(constraints: Sequence[Cardinality], sides: np.ndarray, assignment: Assignment) -> list[str]:
    messages = []
    for constraint in constraints:
        clusters, counts = np.unique(assignment[sides == constraint.side], return_counts=True)
        if counts.max(initial=0) > constraint.limit:
            messages.append(f"'{constraint}' (cluster {clusters[counts.argmax()]} holds {counts.max()})")
    return messages
