"""Two knowledge graphs and the links that are given: all that an agent may see."""

import functools
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from mapgym.errors import UsageError
from mapgym.graphs.alignment.columns import COLUMN_NAMES, LINK_NAMES, STATE_NAMES, TIMED_NAMES
from mapgym.graphs.alignment.graph import NOBODY, TwoGraphs, partners_in, two_graphs
from mapgym.graphs.arrays import as_labels, read_only
from mapgym.graphs.interface import Assignment, InstanceData


class AlignmentData(InstanceData):
    """The items are the source's entities, and then the target's. `GraphPair` makes one from names, and checks them.

    In an assignment, a linked source holds its target's index. Every other entity holds its own. So, as in a
    clustering, two entities are linked if they hold the same number.

    Args:
        triples: for each graph, rows of a head, a relation and a tail, all numbered from 0.
        names: for each graph, its entities' names. They serve only to show an answer.
        given: rows of a source's and a target's index among the items.
        family: instances of one family are also scored apart from the others.
    """

    STRUCTURE = "graph alignment"
    TIMED_COLUMNS = len(TIMED_NAMES)
    IS_UNFITTED = True

    def __init__(
        self,
        triples: tuple[np.ndarray, np.ndarray],
        names: tuple[Sequence[Any], Sequence[Any]],
        given: np.ndarray,
        name: str = "graphs",
        family: str = "",
    ) -> None:
        self.triples = triples
        self.items = (*names[0], *names[1])
        self.sources = len(names[0])
        self.targets = len(names[1])
        self.size = len(self.items)
        self.given = read_only(given[np.argsort(given[:, 0])])
        self.name = name
        self.family = family

    @property
    def problem(self) -> Self:
        """No featurizer made it, so it is its own."""
        return self

    @property
    def group(self) -> str:
        return ""

    @functools.cached_property
    def graph(self) -> TwoGraphs:
        return two_graphs(self.triples, (self.sources, self.targets), self.given)

    def to_state(self) -> dict[str, Any]:
        return {"triples": list(self.triples), "sizes": [self.sources, self.targets], "given": self.given}

    @property
    def factor_names(self) -> tuple[str, ...]:
        return LINK_NAMES

    @property
    def move_feature_names(self) -> tuple[str, ...]:
        return COLUMN_NAMES

    @property
    def state_names(self) -> tuple[str, ...]:
        return STATE_NAMES

    def as_assignment(self, values: ArrayLike) -> Assignment:
        assignment = as_labels("An alignment", values, self.size)
        moved = np.flatnonzero(assignment != np.arange(self.size))
        is_link = (moved < self.sources) & (self.sources <= assignment[moved]) & (assignment[moved] < self.size)
        if not is_link.all():
            item = moved[~is_link][0]
            raise UsageError(
                f"In an alignment a linked source holds its target's index, from {self.sources} to {self.size - 1}, "
                f"and every other entity holds its own. Entity {item} holds {assignment[item]}."
            )
        return assignment

    def links(self, assignment: ArrayLike) -> np.ndarray:
        """Rows of a source and its target, the given ones included."""
        groups = self.as_assignment(assignment)[: self.sources]
        linked = np.flatnonzero(groups >= self.sources)
        return np.column_stack([linked, groups[linked]])

    def named_links(self, assignment: ArrayLike) -> list[tuple[Any, Any]]:
        return [(self.items[source], self.items[target]) for source, target in self.links(assignment).tolist()]

    def with_links(self, links: np.ndarray) -> Assignment:
        """The assignment of these links and the given ones."""
        assignment = np.arange(self.size)
        assignment[links[:, 0]] = links[:, 1]
        assignment[self.given[:, 0]] = self.given[:, 1]
        return assignment

    def partners(self, assignment: ArrayLike) -> np.ndarray:
        """By entity, in a feasible answer."""
        return partners_in(self.links(assignment), self.size)

    def is_open(self, links: np.ndarray) -> np.ndarray:
        """Whether neither end of each link has a given one."""
        return (partners_in(self.given, self.size)[links] == NOBODY).all(axis=1)

    def violations(self, assignment: ArrayLike) -> list[str]:
        assignment = self.as_assignment(assignment)
        broken = []
        if (assignment[self.given[:, 0]] != self.given[:, 1]).any():
            broken.append("'given' (a given link is missing)")
        if np.bincount(assignment).max() > 2:
            broken.append("'one-to-one' (a target has several sources)")
        return broken
