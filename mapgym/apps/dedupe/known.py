"""What the user has said of the items, by labels and by the decisions of reviews. No answer may go against it."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from mapgym.apps.matching.feedback import among
from mapgym.graphs.arrays import components

NO_LABEL = -1
LINKS_PER_ITEM = 5  # an item is linked to this many later ones of its label, which keeps the pairs linear in number


class Known:
    """Items of one label are together and those of different labels apart. Single pairs are confirmed or refused.

    Items that must be together form a group. With `sides`, a cluster has at most one item of each side.
    """

    def __init__(
        self, labels: Sequence[str], confirmed: np.ndarray, refused: np.ndarray, sides: Sequence[int] | None
    ) -> None:
        self._labels = labels
        self._refused = refused
        self._sides = sides
        members: dict[str, list[int]] = defaultdict(list)
        for item, label in enumerate(labels):
            if label:
                members[label].append(item)
        links = []
        for items in members.values():
            for place, item in enumerate(items, start=1):
                links += [(item, later) for later in items[place : place + LINKS_PER_ITEM]]
        self._confirmed = np.concatenate([np.array(links, int).reshape(-1, 2), confirmed])
        self._group = components(len(labels), self._confirmed)
        self._label_of_group = np.full(len(labels), NO_LABEL)
        for number, items in enumerate(members.values()):
            self._label_of_group[self._group[items[0]]] = number

    def contradiction(self) -> tuple[int, int] | None:
        """Two items that would have to be both together and apart."""
        first_labelled: dict[int, int] = {}  # by group
        first_on_side: dict[tuple[int, int], int] = {}  # by group and side
        for item, group in enumerate(self._group.tolist()):
            if self._labels[item]:
                first = first_labelled.setdefault(group, item)
                if self._labels[first] != self._labels[item]:
                    return first, item
            if self._sides:
                first = first_on_side.setdefault((group, self._sides[item]), item)
                if first != item:
                    return first, item
        for first, second in self._refused.tolist():
            if self._group[first] == self._group[second]:
                return first, second
        return None

    def hints(self) -> list[tuple[int, int]]:
        """The pairs to compare, however unlike they look."""
        pairs = np.concatenate([self._confirmed, self._refused]).tolist()
        return [(first, second) for first, second in pairs if first != second]

    def labelled(self, pairs: np.ndarray) -> np.ndarray:
        """Which pairs have a label at both ends."""
        return (self._label_of_group[self._group[pairs]] != NO_LABEL).all(axis=1)

    def decided(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which pairs are known to be together, and which to be apart."""
        groups = np.sort(self._group[pairs], axis=1)
        together = groups[:, 0] == groups[:, 1]
        apart = self.labelled(pairs) | among(groups, self._group[self._refused])
        return together, apart & ~together

    def clusters(self, links: np.ndarray) -> np.ndarray:
        """The clusters that `links` make, taken in order, when any that would break what is known is passed over."""
        parent = self._group.tolist()  # a union-find forest. The three tables below go by its roots.
        label = self._label_of_group.tolist()
        size = Counter(parent)
        refused: dict[int, list[int]] = defaultdict(list)
        for first, second in self._group[self._refused].tolist():
            refused[first].append(second)
            refused[second].append(first)

        def root(item: int) -> int:
            while parent[item] != item:
                parent[item] = parent[parent[item]]
                item = parent[item]
            return item

        def may_merge(first: int, second: int) -> bool:
            if label[first] != NO_LABEL and label[second] != NO_LABEL:
                return False
            if self._sides is not None and size[first] + size[second] > 2:
                return False
            return all(root(other) != second for other in refused.get(first, ()))

        for link in links.tolist():
            first, second = map(root, link)
            if first != second and may_merge(first, second):
                parent[second] = first
                label[first] = max(label[first], label[second])
                size[first] += size[second]
                refused[first] += refused.pop(second, [])
        return np.array([root(item) for item in range(len(parent))])
