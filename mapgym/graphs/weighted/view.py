"""A weighted graph in the graph observation: an edge is a pair, with its weight."""

import math
from typing import Any

import numpy as np

from mapgym.compiled.jit import compiled
from mapgym.graphs.view import View, ViewArrays, strongest_first, write_features
from mapgym.graphs.walks.kernels import Walk
from mapgym.graphs.walks.view import WALK_NAMES, all_in_units, write_walk_features

NODE_NAMES = ("log_degree", "log_cluster_size", *WALK_NAMES)  # the two sides of a cut are its clusters
EDGE_NAMES = ("together", "weight")
LOG_CLUSTER_SIZE, TOGETHER = NODE_NAMES.index("log_cluster_size"), EDGE_NAMES.index("together")


class WeightedArrays(ViewArrays):
    """Its search has a position with the `sizes` of the groups."""


class WeightedView(View):
    def __init__(self, instance: Any) -> None:
        order = strongest_first(np.abs(instance.weights))
        by_edge = {"weight": all_in_units(instance.weights[order], instance.unit)}
        self.arrays = WeightedArrays(**self.common_fields(instance, instance.pairs[order], {}, by_edge))

    @staticmethod
    def node_names(instance: Any) -> tuple[str, ...]:
        return NODE_NAMES

    @staticmethod
    def edge_names(instance: Any) -> tuple[str, ...]:
        return EDGE_NAMES

    @staticmethod
    def edge_count(instance: Any) -> int:
        return len(instance.pairs)


@write_features.register(WeightedArrays)
@compiled
def _write(view: WeightedArrays, walk: Walk, nodes: np.ndarray, edges: np.ndarray, assignment: np.ndarray) -> None:
    write_walk_features(walk, nodes, assignment)
    for item in range(view.size):
        nodes[item, LOG_CLUSTER_SIZE] = math.log(walk.position.sizes[assignment[item]])
    for edge in range(len(view.edges)):
        edges[edge, TOGETHER] = assignment[view.edges[edge, 0]] == assignment[view.edges[edge, 1]]
