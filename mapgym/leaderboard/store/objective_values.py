"""The objectives of a run's answers on the search track, and the scores that a list of references gives them.

Where instances have no reference, the score depends on what the other runs found. So a run stores these values, and a
table works its scores out.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from mapgym.graphs.walks.scoring import score_against


def scores_against(references: Any, values: ArrayLike, is_valid: ArrayLike, units: ArrayLike) -> np.ndarray:
    """`WalkInstance.score`, for arrays."""
    return np.vectorize(score_against, otypes=[float])(references, values, is_valid, units)


@dataclass(frozen=True, eq=False)
class ObjectiveValues:
    # A column for each instance. A row for each point of the search curve, the last of which holds the answers.
    penalised: np.ndarray  # the objective, with a finite penalty for each forbidden combination
    is_valid: np.ndarray
    # One entry per instance
    units: np.ndarray
    families: list[str]
    references: np.ndarray | None
    # Over the split
    steps: np.ndarray  # taken until each point of the curve
    steps_allowed: int
    are_best_found: bool = False  # the references, which a table has then put in. No stored run has such.

    @property
    def objectives(self) -> np.ndarray:
        """Of the answers."""
        return np.where(self.is_valid[-1], self.penalised[-1], -math.inf)

    def scores(self, references: np.ndarray) -> np.ndarray:
        """By point and instance."""
        return scores_against(references, self.penalised, self.is_valid, self.units)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        values = cls(**state)
        if values.are_best_found:
            raise ValueError("its references are those of a table")
        points, instances = values.penalised.shape
        by_instance = [values.units] if values.references is None else [values.units, values.references]
        fits = (
            points > 0
            and values.is_valid.shape == (points, instances)
            and values.is_valid.dtype == bool
            and values.steps.shape == (points,)
            and len(values.families) == instances
            and all(array.shape == (instances,) for array in by_instance)
        )
        if not fits or not all(isinstance(family, str) for family in values.families):
            raise ValueError("its arrays do not fit each other")
        numbers: list[Any] = [values.penalised, values.steps, values.steps_allowed, *by_instance]
        if not all(np.isfinite(array).all() for array in numbers) or (values.units <= 0).any():
            raise ValueError("a figure is not a number")
        return values


def best_found(runs: Sequence[ObjectiveValues]) -> np.ndarray:
    """For each instance, the best valid answer's objective. Where no answer is valid, the best with its penalties."""
    valid = np.max([values.objectives for values in runs], axis=0)
    return np.where(valid > -math.inf, valid, np.max([values.penalised[-1] for values in runs], axis=0))


def for_json(objectives: Iterable[float]) -> list[float | None]:
    """JSON has no minus infinity, so an invalid answer's objective is null there."""
    return [None if objective == -math.inf else objective for objective in objectives]
