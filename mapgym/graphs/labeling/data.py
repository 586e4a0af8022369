"""A labeling problem as an agent may see it: variables, their labels' scores, interacting factors, and constraints."""

import copy
import functools
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

import mapgym.graphs.labeling.interactions as interactions
from mapgym.errors import UsageError, check_choice
from mapgym.graphs.arrays import as_array, as_labels
from mapgym.graphs.interface import Assignment, InstanceData
from mapgym.graphs.labeling.constraints import Constraint, pack
from mapgym.graphs.labeling.features import FACTOR_NAMES, MOVE_NAMES
from mapgym.graphs.labeling.interactions import Interactions, LabelPairs, LabelSequence
from mapgym.graphs.labeling.rows import NO_ROW, Rows, find_broken
from mapgym.graphs.labeling.state import NO_LABEL

LARGEST_SCORE = 1e6


class LabelingData(InstanceData):
    """The checked arguments of a `LabelingInstance`, and their packed forms for the kernels."""

    STRUCTURE = "labeling"
    factor_names = FACTOR_NAMES
    move_feature_names = FACTOR_NAMES + MOVE_NAMES

    def __init__(
        self,
        labels: Sequence[str],
        scores: ArrayLike,
        constraints: Iterable[Constraint] = (),
        *,
        items: Sequence[str] | None = None,
        null: str | None = None,
        pairs: LabelPairs | None = None,
        sequence: LabelSequence | None = None,
        parents: ArrayLike | None = None,
        stages: ArrayLike | None = None,
        name: str = "instance",
    ) -> None:
        self.labels, self.null, self.name = _checked_labels(tuple(labels)), null, name
        self.null_number = (
            NO_LABEL if null is None else self.labels.index(check_choice("null label", null, self.labels))
        )
        self.scores = _checked_scores(scores, len(self.labels))
        self.size = len(self.scores)
        self.items = tuple(map(str, range(self.size) if items is None else items))
        if len(self.items) != self.size:
            raise UsageError(f"items has {len(self.items)} names, but scores has {self.size} rows.")
        self.parents = np.full(self.size, -1) if parents is None else as_labels("parents", parents, self.size)
        if (self.parents == np.arange(self.size)).any():
            raise UsageError("A variable cannot be its own parent.")
        self.stages = np.zeros(self.size, int) if stages is None else as_labels("stages", stages, self.size)
        self.pairs, self.sequence = pairs, sequence
        self.constraints = self._checked(constraints)

    def _checked(self, constraints: Iterable[Constraint]) -> tuple[Constraint, ...]:
        constraints = tuple(constraints) if isinstance(constraints, Iterable) else (constraints,)
        for each in constraints:
            if not isinstance(each, Constraint):
                raise UsageError(f"The constraints of a labeling are Constraint(name, formula) objects, not {each!r}.")
            if (used := each.block(self.labels).variables) > self.size:
                raise UsageError(f"{each.name!r} mentions variable {used - 1}, but {self.name!r} has only {self.size}.")
        return constraints

    def to_state(self) -> dict[str, Any]:
        rows = {name: array for name, array in self.rows.__getstate__().items() if name != "gate"}  # that is scratch
        names = ("labels", "scores", "items", "null", "parents", "stages", "name")
        return {name: getattr(self, name) for name in names} | rows | self.interactions.__getstate__()

    def with_constraints(self, added: Iterable[Constraint] = (), relaxed: Iterable[str] = ()) -> Self:
        changed, dropped = copy.copy(self), set(relaxed)
        vars(changed).pop("_packed", None)
        changed.constraints = (*(each for each in self.constraints if each.name not in dropped), *self._checked(added))
        return changed

    @functools.cached_property
    def _packed(self) -> tuple[Rows, np.ndarray]:
        return _shared_rows(self.constraints, self.labels)

    @property
    def rows(self) -> Rows:
        return self._packed[0]

    @functools.cached_property
    def interactions(self) -> Interactions:
        return interactions.pack(self.size, len(self.labels), self.pairs, self.sequence)

    def as_assignment(self, values: ArrayLike) -> Assignment:
        what = f"An assignment for {self.name!r}"
        assignment = as_labels(what, values, self.size)
        if ((assignment < 0) | (assignment >= len(self.labels))).any():
            raise UsageError(f"{what} must hold indices of labels, from 0 to {len(self.labels) - 1}.")
        return assignment

    def names(self, assignment: ArrayLike) -> list[str]:
        """An answer as the names of its labels."""
        return [self.labels[label] for label in self.as_assignment(assignment)]

    def violations(self, assignment: ArrayLike) -> list[str]:
        labels, (rows, starts) = self.as_assignment(assignment).astype(np.int32), self._packed
        ruled_out = np.flatnonzero(self.scores[np.arange(self.size), labels] == -np.inf)
        messages = [f"'variable {v} cannot have the label {self.labels[labels[v]]}'" for v in ruled_out[:1]]
        row = 0
        while (row := find_broken(rows, row, len(rows.limit), labels)) != NO_ROW:
            index = int(np.searchsorted(starts, row, "right"))
            messages.append(repr(self.constraints[index - 1].name))
            row = int(starts[index])
        return list(dict.fromkeys(messages))


@functools.lru_cache(maxsize=256)
def _shared_rows(constraints: tuple[Constraint, ...], labels: tuple[str, ...]) -> tuple[Rows, np.ndarray]:
    return pack([constraint.block(labels) for constraint in constraints])


@functools.lru_cache(maxsize=32)
def _checked_labels(labels: tuple[Any, ...]) -> tuple[str, ...]:
    if not labels or len(set(labels)) != len(labels) or not all(isinstance(label, str) for label in labels):
        raise UsageError(f"labels must be one or more different names, not {labels!r:.100}.")
    return labels


def _checked_scores(values: ArrayLike, labels: int) -> np.ndarray:
    array = as_array("scores", values)
    if array.size and (array.ndim != 2 or array.shape[1] != labels or array.dtype.kind not in "biuf"):
        raise UsageError(
            f"scores must be rows of {labels} numbers, not {array.dtype.name} values of shape {array.shape}."
        )
    scores = array.astype(float).reshape(-1, labels)
    usable = abs(scores) <= LARGEST_SCORE
    if not (usable | (scores == -np.inf)).all() or not usable.any(axis=1).all():
        raise UsageError(f"Each score must be -inf or within {LARGEST_SCORE:g} of 0, and each variable needs a label.")
    return scores
