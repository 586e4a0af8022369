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
    # A row for each point of the search curve, the last of which holds the answers. A column for each instance, and
    # all of those again for each further episode. A published run has only the last row.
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
        """Of each instance's answers: the mean."""
        return self.by_episode(np.where(self.is_valid[-1], self.penalised[-1], -math.inf)).mean(axis=0)

    def by_episode(self, columns: np.ndarray) -> np.ndarray:
        """With the last axis split into episodes and instances."""
        return columns.reshape(*columns.shape[:-1], -1, len(self.units))

    def scores(self, references: np.ndarray) -> np.ndarray:
        """By point and instance."""
        each = scores_against(references, self.by_episode(self.penalised), self.by_episode(self.is_valid), self.units)
        return each.mean(axis=1)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        values = cls(**state)
        if values.are_best_found:
            raise ValueError("its references are those of a table")
        points, answers = values.penalised.shape
        instances = len(values.units)
        by_instance = [values.units] if values.references is None else [values.units, values.references]
        fits = (
            points > 0
            and answers >= instances > 0
            and answers % instances == 0
            and values.is_valid.shape == (points, answers)
            and values.is_valid.dtype == bool
            and values.steps.ndim == 1
            and points in (1, len(values.steps))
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
    penalised = np.concatenate([values.by_episode(values.penalised[-1]) for values in runs])
    is_valid = np.concatenate([values.by_episode(values.is_valid[-1]) for values in runs])
    return np.where(is_valid.any(axis=0), np.where(is_valid, penalised, -math.inf).max(axis=0), penalised.max(axis=0))


def for_json(objectives: Iterable[float]) -> list[float | None]:
    """JSON has no minus infinity, so an invalid answer's objective is null there."""
    return [None if objective == -math.inf else objective for objective in objectives]
