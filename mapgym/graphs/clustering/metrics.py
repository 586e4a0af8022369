"""The gold of a clustering, and the scores of a whole answer against it."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from mapgym.errors import UsageError, check_choice
from mapgym.graphs.arrays import as_array, as_labels, as_pairs, canonical, components, group_pairs, read_only
from mapgym.graphs.clustering.data import ClusteringData
from mapgym.graphs.interface import Counts, Gold

METRICS = ("matching", "pairwise", "bcubed")


def effective_metric(metric: str, two_sided: bool) -> str:
    """With one side every pair counts, so matching F1 is pairwise F1."""
    return "pairwise" if check_choice("metric", metric, METRICS) == "matching" and not two_sided else metric


class ClusteringGold(Gold):
    """Gold clusters, as one integer or name per item. `from_links` keeps a reference alignment as it was given."""

    def __init__(self, labels: ArrayLike) -> None:
        array = as_array("The gold", labels)
        numbered = np.unique(array, return_inverse=True)[1] if array.dtype.kind == "U" else array
        self.labels = read_only(canonical(as_labels("The gold", numbered)))
        self.links: np.ndarray | None = None

    @classmethod
    def from_links(cls, size: int, links: ArrayLike) -> Self:
        """Matching F1 counts these pairs of items. The other metrics use the clusters that they connect."""
        pairs = np.unique(np.sort(as_pairs("The gold links", links, size), axis=1), axis=0)
        gold = cls(components(size, pairs))
        gold.links = read_only(pairs)
        return gold

    def to_state(self) -> dict[str, Any]:
        return {"labels": self.labels, "links": self.links}

    def cross_links(self, sides: np.ndarray) -> np.ndarray:
        """The pairs that matching F1 expects, sorted by their first item."""
        if self.links is not None:
            return self.links
        sources, targets = np.flatnonzero(sides == 0), np.flatnonzero(sides == 1)
        left, right = group_pairs(self.labels[sources], self.labels[targets])
        return np.column_stack([sources[left], targets[right]])

    def matches(self, pairs: np.ndarray) -> np.ndarray:
        """Whether each pair of items belongs together."""
        if self.links is None:
            return self.labels[pairs[:, 0]] == self.labels[pairs[:, 1]]
        weights = np.array([len(self.labels), 1])
        return np.isin(np.sort(pairs, axis=1) @ weights, self.links @ weights)

    def check(self, instance: ClusteringData) -> None:
        if instance.STRUCTURE != "clustering":
            raise UsageError(f"{instance.name!r} is no clustering, so its gold cannot be a ClusteringGold.")
        if len(self.labels) != instance.size:
            raise UsageError(f"The gold has {len(self.labels)} items, but {instance.name!r} has {instance.size}.")
        if instance.two_sided and self.links is not None and (instance.sides[self.links].sum(axis=1) != 1).any():
            raise UsageError(f"A gold link of {instance.name!r} joins two items of the same side.")

    def counts(self, instance: ClusteringData, assignment: ArrayLike, metric: str) -> Counts:
        answer = canonical(instance.as_assignment(assignment))
        metric = effective_metric(metric, instance.two_sided)
        if metric == "matching":
            links = self.cross_links(instance.sides)
            found = float((answer[links[:, 0]] == answer[links[:, 1]]).sum())
            sources, targets = (np.bincount(answer[instance.sides == side], minlength=len(answer)) for side in (0, 1))
            return Counts(found, float(sources @ targets), found, float(len(links)))

        cells, shared = np.unique(answer * len(answer) + self.labels, return_counts=True)
        clusters, labels = np.divmod(cells, len(answer))
        sizes, gold_sizes = np.bincount(answer), np.bincount(self.labels)
        if metric == "bcubed":
            precise, recalled = (shared**2 / sizes[clusters]).sum(), (shared**2 / gold_sizes[labels]).sum()
            return Counts(float(precise), float(len(answer)), float(recalled), float(len(answer)))
        found, predicted, expected = (float(counts @ (counts - 1)) / 2 for counts in (shared, sizes, gold_sizes))
        return Counts(found, predicted, found, expected)
