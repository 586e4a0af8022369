"""A labeling problem as an agent may see it: variables, their labels' scores, interacting factors, and constraints."""

import copy
import functools
import math
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from mapgym.errors import UsageError, check_choice, check_flag
from mapgym.graphs.arrays import as_array, as_labels
from mapgym.graphs.budget import NODES, SECONDS, Budget
from mapgym.graphs.interface import Assignment, Instance, Model, Proposals, Settings, Solution, printable
from mapgym.graphs.labeling import inference, interactions, proposers
from mapgym.graphs.labeling.board import FACTOR_NAMES, NO_LABEL, probabilities
from mapgym.graphs.labeling.constraints import Constraint, pack
from mapgym.graphs.labeling.interactions import Interactions, LabelPairs, LabelSequence
from mapgym.graphs.labeling.kernels import MOVE_NAMES
from mapgym.graphs.labeling.metrics import METRICS
from mapgym.graphs.labeling.rows import NO_ROW, Rows, find_broken
from mapgym.graphs.labeling.search import LabelingSearch
from mapgym.graphs.moves import MEMORY

LARGEST_SCORE = 1e6


class LabelingInstance(Instance):
    """Variables to label. An answer holds an index into `labels` for each.

    Args:
        labels: the labels' names.
        scores: a row for each variable, with a score for each label, such as a log probability. -inf rules it out.
        constraints: the hard constraints.
        items: the variables' names.
        null: the label that means "none", which F1 does not count.
        pairs, sequence: the interacting factors.
        parents: for variables that are nested spans, the index of the one that holds each, or -1.
        stages: each variable's level in the hierarchical objective; the lowest is decided first.
        name: for messages and results.
    """

    STRUCTURE = "labeling"
    METRICS = METRICS
    STARTS = ("random", "greedy")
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

    def __repr__(self) -> str:
        return f"<LabelingInstance {self.name!r}: {self.size} variables, {len(self.labels)} labels>"

    @classmethod
    def proposer_settings(cls) -> Settings:
        return {"likely": proposers.LIKELY, "easings": proposers.MOST_EASINGS, "memory": MEMORY}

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

    def repair(self, assignment: ArrayLike) -> Assignment:
        return inference.repair(self, self.as_assignment(assignment))

    def start(self, name: str, rng: np.random.Generator) -> Assignment:
        if check_choice("start", name, self.STARTS) == "greedy":
            return self.greedy()
        return inference.random(self, rng)

    def _scores_at(self, threshold: float | None) -> np.ndarray:
        """A threshold above 0.5 favours the null label by its log odds."""
        threshold = threshold or self.threshold
        if self.null is None or threshold == 0.5:
            return self.scores
        return self.scores + math.log(threshold / (1 - threshold)) * (np.arange(len(self.labels)) == self.null_number)

    def best_match(self) -> Assignment:
        return self.scores.argmax(axis=1)

    def greedy(self, threshold: float | None = None, start: ArrayLike | None = None) -> Assignment:
        """A `start` has every label taken already, so it is only repaired."""
        return inference.greedy(self, self._scores_at(threshold)) if start is None else self.repair(start)

    def optimise(
        self,
        threshold: float | None = None,
        time_limit: float = SECONDS,
        start: ArrayLike | None = None,
        *,
        node_limit: int = NODES,
        interactions: bool = False,
        staged: bool = False,
        solver: str = "compiled",
    ) -> Solution:
        """`interactions` adds the interacting factors, and `staged` decides the stages in turn. `start` is not used.

        The "compiled" solver hands over to the ILP where it cannot prove its answer, and "pulp" is the ILP at once.
        """
        return inference.optimise(
            self,
            self._scores_at(threshold),
            Budget(node_limit, time_limit),
            factors=self.interactions if check_flag("interactions", interactions) else None,
            staged=check_flag("staged", staged),
            compiled=check_choice("solver", solver, ("compiled", "pulp")) == "compiled",
        )

    def certify(self, model: Model, answer: ArrayLike) -> tuple[float, Solution]:
        weights = {"local": 1.0} if model.weights is None else model.weights
        own = dict.fromkeys(FACTOR_NAMES, 0.0) | {
            check_choice("factor", n, FACTOR_NAMES): w for n, w in weights.items()
        }
        possible, labelled = self.scores > -np.inf, np.arange(len(self.labels)) != self.null_number
        scores = own["local"] * np.where(possible, self._scores_at(model.threshold), 0)
        scores += own["probability"] * probabilities(self.scores) + own["labelled"] * labelled
        scores[~possible] = -np.inf
        factors = interactions.weighted(self.interactions, own["label_pairs"], own["label_sequence"])
        value = inference.objective(scores, factors or interactions.none(len(self.labels)), self.as_assignment(answer))
        # With interacting factors the ILP can take seconds per instance, so only the compiled solver is asked.
        return value, inference.optimise(self, scores, Budget(0 if factors else NODES, SECONDS), factors=factors)

    def exhaustive_rows(self) -> int:
        return 1 + int((self.scores > -np.inf).sum()) - self.size

    def sweep_steps(self, proposals: Proposals) -> int:
        return proposers.sweep_steps(self.size, proposals)

    def search(self, start: Assignment, proposals: Proposals, gold: Any, metric: str, rng: np.random.Generator) -> Any:
        return self.begin(start, proposals, gold, metric, (int(rng.integers(2**63)), 0))

    def begin(
        self, start: Any, proposals: Proposals, gold: Any, metric: str, seeds: tuple[int, int], spare: Any = None
    ) -> LabelingSearch:
        if spare is None:
            self.check_episode(proposals, gold)
        search = spare or LabelingSearch(self, proposals, gold)
        if not (isinstance(start, str) and start == "random" and search.restart(None, *seeds)):
            search.restart(self.checked_start(start, seeds[1]), seeds[0])
        return search

    def describe(self, assignment: Assignment) -> str:
        names = [printable(name) for name in self.names(assignment)]
        width = max(map(len, names), default=0)
        return "\n".join(f"  {name:<{width}}  {printable(item)}" for name, item in zip(names, self.items, strict=True))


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
