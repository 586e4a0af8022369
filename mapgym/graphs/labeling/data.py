"""A labeling problem as an agent may see it: variables, their labels' scores, interacting factors, and constraints."""

import copy
import functools
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from mapgym.errors import UsageError, check_choice
from mapgym.graphs.arrays import as_array, as_labels
from mapgym.graphs.capabilities import Constrained, Thresholded
from mapgym.graphs.interface import Assignment, InstanceData
from mapgym.graphs.labeling.constraints import Constraint, ConstraintRows, forbidding, pack
from mapgym.graphs.labeling.factors import LabelPairs, LabelSequence, as_interactions
from mapgym.graphs.labeling.features import FACTOR_NAMES, MOVE_NAMES
from mapgym.graphs.labeling.interactions import TABLE, Interactions
from mapgym.graphs.labeling.rows import NO_ROW, Rows, find_broken
from mapgym.graphs.labeling.state import NO_LABEL

LARGEST_SCORE = 1e6
NO_PARENT = -1
FORBIDDEN_PAIRS = "forbidden label pairs"  # the name of the -inf entries of `LabelPairs` in a conflict


class LabelingData(InstanceData, Constrained, Thresholded):
    """The checked arguments of a `LabelingInstance`, and their packed forms for the kernels."""

    STRUCTURE = "labeling"
    whole_threshold: float | None = None  # the default where the interacting factors count, if it is not `threshold`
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
        self.name = name
        self.labels = _checked_labels(tuple(labels))
        self.null = null
        self.null_number = NO_LABEL
        if null is not None:
            self.null_number = self.labels.index(check_choice("null label", null, self.labels))
        self.scores = _checked_scores(scores, len(self.labels))
        self.size = len(self.scores)
        self.items = tuple(map(str, range(self.size) if items is None else items))
        if len(self.items) != self.size:
            raise UsageError(f"items has {len(self.items)} names, but scores has {self.size} rows.")
        self.parents = np.full(self.size, NO_PARENT) if parents is None else _checked_parents(parents, self.size)
        self.stages = np.zeros(self.size, int) if stages is None else as_labels("stages", stages, self.size)
        self.pairs = None if pairs is None else self._checked_pairs(pairs)
        self.sequence = None if sequence is None else self._checked_sequence(sequence)
        self.constraints = self._checked_constraints(constraints)

    def _checked_pairs(self, pairs: LabelPairs) -> LabelPairs:
        if not isinstance(pairs, LabelPairs):
            raise UsageError(f"pairs must be a LabelPairs(pairs, tables), not {type(pairs).__name__}.")
        if (labels := pairs.tables.shape[1]) != len(self.labels):
            raise UsageError(
                f"The tables of LabelPairs are for {labels} labels, but {self.name!r} has {len(self.labels)}."
            )
        if (last := pairs.pairs[:, :TABLE].max(initial=-1)) >= self.size:
            raise UsageError(f"LabelPairs mentions variable {last}, but {self.name!r} has only {self.size}.")
        return pairs

    def _checked_sequence(self, sequence: LabelSequence) -> LabelSequence:
        if not isinstance(sequence, LabelSequence):
            raise UsageError(f"sequence must be a LabelSequence(symbols, table), not {type(sequence).__name__}.")
        if (symbols := len(sequence.symbols)) != len(self.labels):
            raise UsageError(
                f"The LabelSequence has {symbols} symbols, but {self.name!r} has {len(self.labels)} labels. "
                "It needs one for each."
            )
        if sequence.position > self.size:
            raise UsageError(
                f"The LabelSequence has its marker at position {sequence.position}, "
                f"but {self.name!r} ends at {self.size}."
            )
        return sequence

    def _checked_constraints(self, constraints: Iterable[Constraint]) -> tuple[Constraint, ...]:
        constraints = tuple(constraints) if isinstance(constraints, Iterable) else (constraints,)
        for constraint in constraints:
            if not isinstance(constraint, Constraint):
                raise UsageError(
                    f"The constraints of a labeling are Constraint(name, formula) objects, not {constraint!r}."
                )
            if (used := constraint.block(self.labels).variables) > self.size:
                raise UsageError(
                    f"{constraint.name!r} mentions variable {used - 1}, but {self.name!r} has only {self.size}."
                )
        return constraints

    def to_state(self) -> dict[str, Any]:
        names = ("labels", "scores", "items", "null", "parents", "stages", "name")
        state = {name: getattr(self, name) for name in names}
        return state | self.rows.__getstate__() | self.interactions.__getstate__()

    def with_constraints(self, added: Iterable[Constraint] = (), relaxed: Iterable[str] = ()) -> Self:
        dropped = set(relaxed)
        kept = [constraint for constraint in self.constraints if constraint.name not in dropped]
        changed = copy.copy(self)
        vars(changed).pop("_packed", None)
        changed.constraints = (*kept, *self._checked_constraints(added))
        return changed

    @property
    def further_factors(self) -> tuple[str, ...]:
        names = []
        if self.pairs is not None and self.pairs.adds_scores:
            names.append("label_pairs")
        if self.sequence is not None and not self.sequence.table.all_zero:
            names.append("label_sequence")
        return tuple(names)

    @property
    def forbidden(self) -> np.ndarray | None:
        """By table and two labels: whether they are forbidden together. None if no labels are."""
        return None if self.pairs is None else self.pairs.forbidden

    def named_rows(self) -> list[tuple[str, ConstraintRows]]:
        """All that an answer must meet: the constraints, and then any forbidden pairs."""
        named = [(constraint.name, constraint.block(self.labels)) for constraint in self.constraints]
        if self.pairs is not None and self.forbidden is not None:
            named.append((FORBIDDEN_PAIRS, forbidding(self.pairs.pairs, self.forbidden)))
        return named

    @functools.cached_property
    def _packed(self) -> tuple[Rows, np.ndarray]:
        if self.forbidden is None:
            return _shared_rows(self.constraints, self.labels)
        return pack([block for _, block in self.named_rows()])

    @property
    def rows(self) -> Rows:
        """Those of `named_rows` as one table. They drive the mask, the starts and both solvers."""
        return self._packed[0]

    @functools.cached_property
    def interactions(self) -> Interactions:
        return as_interactions(len(self.labels), self.pairs, self.sequence)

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
        labels = self.as_assignment(assignment)
        ruled_out = np.flatnonzero(self.scores[np.arange(self.size), labels] == -np.inf)
        messages = [f"'variable {v} cannot have the label {self.labels[labels[v]]}'" for v in ruled_out[:1]]
        rows, starts = self._packed
        row = find_broken(rows, labels)
        while row != NO_ROW and row < starts[len(self.constraints)]:  # the forbidden pairs follow
            following = int(np.searchsorted(starts, row, "right"))
            messages.append(repr(self.constraints[following - 1].name))
            row = find_broken(rows, labels, int(starts[following]))
        if self.pairs is not None and (pair := self.pairs.first_forbidden(labels)):
            a, b = pair
            names = f"{self.labels[labels[a]]} and {self.labels[labels[b]]}"
            messages.append(f"'variables {a} and {b} cannot have the labels {names}'")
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
    if (unusable := ~(usable | (scores == -np.inf)).all(axis=1) | ~usable.any(axis=1)).any():
        raise UsageError(
            f"Each score must be -inf or within {LARGEST_SCORE:g} of 0, and each variable needs a label, but variable "
            f"{unusable.argmax()} has {scores[unusable.argmax()].tolist()!r:.200}."
        )
    return scores


def _checked_parents(values: ArrayLike, size: int) -> np.ndarray:
    parents = as_labels("parents", values, size)
    if parents.min(initial=0) >= NO_PARENT and (parents < np.arange(size)).all():
        return parents  # the usual order, parents first, can hold no cycle
    if (outside := (parents < NO_PARENT) | (parents >= size)).any():
        variable = outside.argmax()
        raise UsageError(
            f"The parent of variable {variable} is {parents[variable]}, but must be from 0 to {size - 1}, "
            f"or {NO_PARENT} for none."
        )
    ancestors = parents
    for _ in range(size.bit_length()):  # each round looks twice as far up
        ancestors = np.where(ancestors == NO_PARENT, NO_PARENT, ancestors[ancestors])
    if (ancestors != NO_PARENT).any():
        raise UsageError(f"Variable {ancestors.max()} is its own parent or ancestor, and parents must hold no cycle.")
    return parents
