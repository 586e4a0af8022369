"""The right links of two graphs, and the score of an answer against them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mapgym.errors import UsageError, check_choice
from mapgym.graphs.alignment.data import AlignmentData
from mapgym.graphs.alignment.graph import NOBODY, partners_in
from mapgym.graphs.arrays import as_pairs, read_only
from mapgym.graphs.interface import Counts, Gold

METRICS = ("matching",)


class AlignmentGold(Gold):
    """Rows of a source's and a target's index among the items. The given links may be among them, and do not count."""

    def __init__(self, links: ArrayLike) -> None:
        self.links = read_only(np.unique(as_pairs("The gold links", links, 2**31), axis=0))

    def to_state(self) -> dict[str, Any]:
        return {"links": self.links}

    def check(self, instance: Any) -> None:
        if not isinstance(instance, AlignmentData):
            raise UsageError(f"{instance.name!r} is no pair of graphs, so its gold cannot be an AlignmentGold.")
        sources, targets = self.links.T
        if ((sources >= instance.sources) | (targets < instance.sources) | (targets >= instance.size)).any():
            raise UsageError(f"A gold link of {instance.name!r} does not lead from a source to a target.")
        given = partners_in(instance.given, instance.size)
        together = np.concatenate([self.links[given[sources] != targets], instance.given])
        if np.bincount(together.ravel()).max(initial=0) > 1:
            raise UsageError(f"The gold and the given links of {instance.name!r} give an entity two partners.")

    def counts(self, instance: AlignmentData, assignment: ArrayLike, metric: str) -> Counts:
        """A link counts as predicted if either end has a gold partner. The gold says nothing of the others."""
        check_choice("metric", metric, METRICS)
        links = instance.links(assignment)
        given = partners_in(instance.given, instance.size)
        is_right, is_judged = self.verdicts(instance, links[given[links[:, 0]] != links[:, 1]])
        right = float(is_right.sum())
        return Counts(right, float(is_judged.sum()), right, float(instance.is_open(self.links).sum()))

    def breakdown(self, instance: AlignmentData, assignment: ArrayLike) -> dict[str, Counts]:
        return {instance.family: self.counts(instance, assignment, METRICS[0])} if instance.family else {}

    def verdicts(self, instance: AlignmentData, links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether each link is right, and whether either of its ends has a gold partner."""
        partner = partners_in(np.concatenate([self.links, instance.given]), instance.size)
        return partner[links[:, 0]] == links[:, 1], (partner[links] != NOBODY).any(axis=1)
