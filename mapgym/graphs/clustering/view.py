"""A clustering as a graph: an edge is a candidate pair, with its extractors' values."""

import math

import numpy as np

from mapgym.compiled.jit import compiled
from mapgym.compiled.records import Ints
from mapgym.graphs.clustering.data import ClusteringData
from mapgym.graphs.clustering.kernels import ClusteringState
from mapgym.graphs.clustering.partition import NOWHERE
from mapgym.graphs.view import View, ViewArrays, recency, strongest_first, write_features

NODE_NAMES = ("side", "log_degree", "log_cluster_size", "recency")
LOG_CLUSTER_SIZE, RECENCY = map(NODE_NAMES.index, ("log_cluster_size", "recency"))


class ClusteringArrays(ViewArrays):
    pairs: Ints  # by edge: its number among the instance's
    lanes: Ints  # by extractor


class ClusteringView(View):
    def __init__(self, instance: ClusteringData) -> None:
        order = strongest_first(instance.probability)
        self.arrays = ClusteringArrays(
            **self.common_fields(instance, instance.pairs[order], {"side": instance.sides}, {}),
            pairs=order,
            lanes=np.array(list(instance.lanes.values())),
        )

    @staticmethod
    def node_names(instance: ClusteringData) -> tuple[str, ...]:
        return NODE_NAMES

    @staticmethod
    def edge_names(instance: ClusteringData) -> tuple[str, ...]:
        return ("together", *instance.lanes)

    @staticmethod
    def edge_count(instance: ClusteringData) -> int:
        return len(instance.pairs)


@write_features.register(ClusteringArrays)
@compiled
def _write(
    view: ClusteringArrays, search: ClusteringState, nodes: np.ndarray, edges: np.ndarray, assignment: np.ndarray
) -> None:
    partition = search.partition
    for item in range(view.size):
        cluster = partition.group[item]
        assignment[item] = cluster
        nodes[item, LOG_CLUSTER_SIZE] = math.log(partition.counts[cluster, 0] + partition.counts[cluster, 1])
        nodes[item, RECENCY] = recency(partition.moves_made, partition.moved_at[item])
    for edge in range(len(view.edges)):
        pair = view.pairs[edge]
        edges[edge, 0] = partition.home[pair] != NOWHERE
        for k in range(len(view.lanes)):
            value = partition.values[pair, view.lanes[k]]
            edges[edge, 1 + k] = 0 if np.isnan(value) else value  # where an extractor does not apply
