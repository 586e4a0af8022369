"""What the graph observation needs from a structure."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from mapgym.compiled.generic import generic
from mapgym.compiled.jit import inlined
from mapgym.compiled.records import Fixed, IntTable, LaneTable, Record


class ViewArrays(Record):
    """One instance's graph, as the kernels read it. A structure adds what its `write_features` needs."""

    size: Fixed
    edges: IntTable  # rows of two items, the strongest edge first
    # The features, in the order of their names. Those that depend on the answer are left at 0.
    node_features: LaneTable
    edge_features: LaneTable


@generic
def write_features(view: ViewArrays, search: Any, nodes: np.ndarray, edges: np.ndarray, assignment: np.ndarray) -> None:
    """Write the answer, and the features of the nodes and edges that depend on it."""


class View(ABC):
    """One instance's graph. A node is an item, and an edge joins two items that a factor holds.

    It is built once for an instance, and holds no reference to it. The kernels read its `arrays`.
    """

    # Whether a number in an assignment means the same for every item and instance, as a label does and a cluster's not
    GROUPS_ARE_LABELS: ClassVar[bool] = False

    arrays: ViewArrays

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

    def common_fields(
        self, instance: Any, edges: np.ndarray, by_node: dict[str, Any], by_edge: dict[str, Any]
    ) -> dict[str, Any]:
        """Those of `ViewArrays`, given the features that never change. `log_degree` is worked out unless given."""
        by_node = {"log_degree": np.log1p(np.bincount(edges.ravel(), minlength=instance.size)), **by_node}
        return {
            "size": instance.size,
            "edges": edges,
            "node_features": _table(instance.size, self.node_names(instance), by_node),
            "edge_features": _table(len(edges), self.edge_names(instance), by_edge),
        }


def _table(count: int, names: tuple[str, ...], columns: dict[str, Any]) -> np.ndarray:
    table = np.zeros((count, len(names)), np.float32)
    for name, values in columns.items():
        table[:, names.index(name)] = values
    return table


def strongest_first(strengths: np.ndarray) -> np.ndarray:
    return np.argsort(-strengths, kind="stable")


@inlined
def recency(moves_made: int, moved_at: int) -> float:
    """1 for the items of the last move, 1/2 for those of the move before, and next to 0 for those that never moved."""
    return 1 / (1 + moves_made - moved_at)
