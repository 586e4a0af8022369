"""A signed graph in the graph observation: an edge is a pair, with its weight."""

from typing import Any

import numpy as np

from mapgym.graphs.view import Columns, View, log_cluster_sizes, strongest_first
from mapgym.graphs.walks.kernels import Walk
from mapgym.graphs.walks.view import WALK_NAMES, in_units, walk_columns


class SignedGraphView(View):
    def __init__(self, instance: Any) -> None:
        order = strongest_first(np.abs(instance.weights))
        self.edges = instance.pairs[order]
        self._ends = np.ascontiguousarray(self.edges.T)
        self._weights = in_units(instance.weights[order], instance.unit).astype(np.float32)
        self._log_degrees = self.log_degrees(instance.size)

    @staticmethod
    def node_names(instance: Any) -> tuple[str, ...]:
        return ("log_degree", "log_cluster_size", *WALK_NAMES)

    @staticmethod
    def edge_names(instance: Any) -> tuple[str, ...]:
        return ("together", "weight")

    @staticmethod
    def edge_count(instance: Any) -> int:
        return len(instance.pairs)

    def node_columns(self, search: Walk) -> Columns:
        return self._log_degrees, log_cluster_sizes(search.position.group), *walk_columns(search)

    def edge_columns(self, search: Walk) -> Columns:
        first, second = search.position.group.take(self._ends)
        return first == second, self._weights
