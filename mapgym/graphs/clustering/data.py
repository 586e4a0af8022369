"""A clustering problem as an agent may see it: items, sparse candidate pairs, their features, and constraints."""

import copy
import dataclasses
import functools
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from mapgym.errors import UsageError, check_choice, check_integer, check_number
from mapgym.graphs.arrays import as_array, as_labels, as_pairs, read_only
from mapgym.graphs.capabilities import Constrained, Thresholded
from mapgym.graphs.clustering.constraints import Cardinality, side_limits, violations
from mapgym.graphs.clustering.features import KINDS, MOVE_NAMES, ColumnLayout, PairFeature, layout
from mapgym.graphs.clustering.graph import Graph, pack
from mapgym.graphs.interface import Assignment, InstanceData

LARGEST_VALUE = 1e6


class ClusteringData(InstanceData, Constrained, Thresholded):
    """The checked arguments of a `ClusteringInstance`, and their packed form for the kernels."""

    STRUCTURE = "clustering"

    def __init__(
        self,
        items: int | Sequence[str],
        pairs: ArrayLike,
        probability: ArrayLike,
        features: Sequence[PairFeature] = (),
        *,
        sides: ArrayLike | None = None,
        constraints: Sequence[Cardinality] = (),
        background: float = 0.01,
        name: str = "instance",
    ) -> None:
        names = range(check_integer("items", items, 0)) if np.isscalar(items) else items
        self.items = tuple(map(str, names))  # type: ignore[arg-type]
        self.size = len(self.items)
        self.name = name
        self.two_sided = sides is not None
        self.sides = as_labels("sides", np.zeros(self.size, int) if sides is None else sides, self.size)
        self.pairs = np.sort(as_pairs("pairs", pairs, self.size), axis=1)
        self.probability = _numbers("probability", probability, len(self.pairs), 0, 1).astype(np.float64)
        self.features = tuple(self._checked(feature) for feature in features)
        self.constraints = tuple(constraints) if isinstance(constraints, Iterable) else (constraints,)
        self.background = check_number("background", background, 0, 1, exclusive=True)
        self._check()
        self.limits = side_limits(self.constraints, self.size)
        for array in (self.sides, self.pairs, self.probability, self.limits):
            read_only(array)

    def _check(self) -> None:
        if ((self.sides < 0) | (self.sides > 1)).any():
            raise UsageError("sides must be 0 (source) or 1 (target) for each item.")
        if self.two_sided and (self.sides[self.pairs].sum(axis=1) != 1).any():
            raise UsageError("With sides, each candidate pair must join a source and a target.")
        if len(np.unique(self.pairs @ [self.size, 1])) != len(self.pairs):
            raise UsageError("pairs lists a pair twice. Give each once, in either order.")
        if not all(isinstance(constraint, Cardinality) for constraint in self.constraints):
            raise UsageError("The constraints of a clustering must be Cardinality objects.")
        names = ["probability", *(feature.name for feature in self.features)]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise UsageError(f"Two extractors are named {repeated[0]!r}. 'probability' is always the first.")

    def _checked(self, feature: PairFeature) -> PairFeature:
        if not isinstance(feature, PairFeature):
            raise UsageError(f"features must be PairFeature objects, not {type(feature).__name__}.")
        if not isinstance(feature.name, str):
            raise UsageError(f"A PairFeature's name must be a string, not {feature.name!r:.100}.")
        what = f"feature {feature.name!r}"
        supports = applies = None
        check_choice(f"kind of {what}:", feature.kind, KINDS)
        if feature.supports is not None:
            supports = as_pairs(f"The supports of {what}", feature.supports, len(self.pairs)).astype(np.int32)
        count = len(self.pairs if supports is None else supports)
        values = _numbers(f"The values of {what}", feature.values, count, -LARGEST_VALUE, LARGEST_VALUE)
        if feature.kind == "boolean" and not np.isin(values, (0, 1)).all():
            raise UsageError(f"The values of Boolean {what} must be 0 or 1.")
        if feature.applies is not None:
            applies = _numbers(f"`applies` of {what}", feature.applies, self.size, 0, 1).astype(bool)
        low, high = _numbers(f"The bins of {what}", feature.bins, 2, -LARGEST_VALUE, LARGEST_VALUE).tolist()
        if low > high:
            raise UsageError(f"The bins of {what} must be in rising order.")
        values = values.astype(np.float32)
        return dataclasses.replace(feature, values=values, applies=applies, supports=supports, bins=(low, high))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "graph"}

    def to_state(self) -> dict[str, Any]:
        """The constructor's arguments, as plain values and arrays."""
        return {
            "items": self.items,
            "pairs": self.pairs,
            "probability": self.probability,
            "background": self.background,
            "name": self.name,
            "sides": self.sides if self.two_sided else None,
            "features": [vars(feature) for feature in self.features],
            "constraints": [vars(constraint) for constraint in self.constraints],
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        extractors = [PairFeature(**feature) for feature in state["features"]]
        constraints = [Cardinality(**constraint) for constraint in state["constraints"]]
        arguments: dict[str, Any] = {**state, "features": extractors, "constraints": constraints}
        return cls(**arguments)

    @functools.cached_property
    def _layout(self) -> ColumnLayout:
        return layout((("probability", "real"), *((feature.name, feature.kind) for feature in self.features)))

    @property
    def lanes(self) -> dict[str, int]:
        """By extractor: its column in the kernels' tables of values."""
        return self._layout.lane

    @functools.cached_property
    def graph(self) -> Graph:
        extractors = (PairFeature("probability", self.probability), *self.features)
        return pack(self.sides, self.two_sided, self.limits, self.pairs, self.probability, extractors, self._layout)

    @property
    def further_factors(self) -> tuple[str, ...]:
        return ("pair_features",) if self.features else ()

    @property
    def factor_names(self) -> tuple[str, ...]:
        return self._layout.factor_names

    @property
    def move_feature_names(self) -> tuple[str, ...]:
        return self.factor_names + MOVE_NAMES

    def as_assignment(self, values: ArrayLike) -> Assignment:
        return as_labels(f"An assignment for {self.name!r}", values, self.size)

    def violations(self, assignment: ArrayLike) -> list[str]:
        return violations(self.constraints, self.sides, self.as_assignment(assignment))

    def with_constraints(self, added: Iterable[Cardinality] = (), relaxed: Iterable[str] = ()) -> Self:
        dropped = set(relaxed)
        kept = [constraint for constraint in self.constraints if constraint.name not in dropped]
        changed = copy.copy(self)
        changed.constraints = (*kept, *added)
        changed._check()
        changed.limits = read_only(side_limits(changed.constraints, self.size))
        return changed


def _numbers(what: str, values: ArrayLike, count: int, least: float, most: float) -> np.ndarray:
    array = as_array(what, values)
    if array.shape != (count,) or array.dtype.kind not in "biuf":
        raise UsageError(f"{what} must be {count} numbers, not {array.dtype.name} values of shape {array.shape}.")
    if (outside := ~((array >= least) & (array <= most))).any():
        position = outside.argmax()
        raise UsageError(f"{what} must be from {least:g} to {most:g}, but entry {position} is {array[position]}.")
    return array
