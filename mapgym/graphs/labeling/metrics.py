"""The gold of a labeling, and the scores of an answer against it."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mapgym.errors import UsageError, check_choice, check_integer
from mapgym.graphs.interface import Counts, Gold
from mapgym.graphs.labeling.data import LabelingData
from mapgym.graphs.labeling.state import NO_LABEL

METRICS = ("label",)


class LabelingGold(Gold):
    """The name of each variable's label. `missed` counts the gold labels that no variable stands for."""

    def __init__(self, labels: Iterable[str], missed: int = 0) -> None:
        self.labels = tuple(labels)
        self.missed = check_integer("missed", missed, 0)
        if isinstance(labels, str) or not all(isinstance(label, str) for label in self.labels):
            raise UsageError(f"The gold of a labeling is a list of the labels' names, not {labels!r:.100}.")

    def to_state(self) -> dict[str, Any]:
        return {"labels": self.labels, "missed": self.missed}

    def check(self, instance: LabelingData) -> None:
        if instance.STRUCTURE != "labeling":
            raise UsageError(f"{instance.name!r} is no labeling, so its gold cannot be a LabelingGold.")
        if len(self.labels) != instance.size:
            raise UsageError(f"The gold has {len(self.labels)} items, but {instance.name!r} has {instance.size}.")
        if instance.featurizer is None and (strangers := [name for name in self.labels if name not in instance.labels]):
            message = f"The gold of {instance.name!r} has the label {strangers[0]!r}, which is not among its labels."
            warnings.warn(f"{message} No answer can be right there.", stacklevel=1)

    def numbers(self, instance: LabelingData) -> np.ndarray:
        """Each variable's label, or NO_LABEL if it is null or one that the instance does not have."""
        labels, null = instance.labels, instance.null
        return np.array([labels.index(name) if name != null and name in labels else NO_LABEL for name in self.labels])

    def expected(self, instance: LabelingData) -> int:
        return self.missed + sum(label != instance.null for label in self.labels)

    def counts(self, instance: LabelingData, assignment: ArrayLike, metric: str = "label") -> Counts:
        check_choice("metric", metric, METRICS)
        answer = instance.as_assignment(assignment)
        found = float((answer == self.numbers(instance)).sum())
        predicted = (answer != instance.null_number).sum()
        return Counts(found, float(predicted), found, float(self.expected(instance)))
