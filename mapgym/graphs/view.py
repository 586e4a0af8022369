"""What the graph observation needs from a structure."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

Columns = Sequence[np.ndarray]  # each is one column, or a table of several


class View(ABC):
    """One instance's graph. A node is an item, and an edge joins two items that a factor holds.

    It is built once for an instance, and holds no reference to it. The features are read from a search's record.
    """

    # Whether a number in an assignment means the same for every item and instance, as a label does and a cluster's not
    GROUPS_ARE_LABELS: ClassVar[bool] = False

    edges: np.ndarray  # rows of two items, the strongest edge first

    @abstractmethod
    def __init__(self, instance: Any) -> None: ...

    @staticmethod
    @abstractmethod
    def node_names(instance: Any) -> tuple[str, ...]: ...

    @staticmethod
    @abstractmethod
    def edge_names(instance: Any) -> tuple[str, ...]: ...

    @staticmethod
    @abstractmethod
    def edge_count(instance: Any) -> int:
        """`len(edges)`, without building them."""

    @staticmethod
    def group_count(instance: Any) -> int:
        """The numbers in an assignment are below this."""
        return instance.size

    @abstractmethod
    def node_columns(self, search: Any) -> Columns:
        """In the order of `node_names`."""

    @abstractmethod
    def edge_columns(self, search: Any) -> Columns:
        """In the order of `edge_names`."""

    def log_degrees(self, size: int) -> np.ndarray:
        return np.log1p(np.bincount(self.edges.ravel(), minlength=size))


def strongest_first(strengths: np.ndarray) -> np.ndarray:
    return np.argsort(-strengths, kind="stable")


def log_cluster_sizes(cluster: np.ndarray) -> np.ndarray:
    """By item."""
    return np.log(np.bincount(cluster)[cluster])


def recency(moves_made: int, moved_at: np.ndarray) -> np.ndarray:
    """1 for the items of the last move, 1/2 for those of the move before, and next to 0 for those that never moved."""
    return 1 / (1 + moves_made - moved_at)
