"""A clustering as a graph: an edge is a candidate pair, with its extractors' values."""

import numpy as np

from mapgym.graphs.clustering.data import ClusteringData
from mapgym.graphs.clustering.kernels import ClusteringState
from mapgym.graphs.clustering.partition import NOWHERE
from mapgym.graphs.view import Columns, View, log_cluster_sizes, recency, strongest_first


class ClusteringView(View):
    def __init__(self, instance: ClusteringData) -> None:
        self._order = strongest_first(instance.probability)
        self.edges = instance.pairs[self._order]
        self._lanes = np.array(list(instance.lanes.values()))
        self._fixed = np.column_stack([instance.sides, self.log_degrees(instance.size)])

    @staticmethod
    def node_names(instance: ClusteringData) -> tuple[str, ...]:
        return ("side", "log_degree", "log_cluster_size", "recency")

    @staticmethod
    def edge_names(instance: ClusteringData) -> tuple[str, ...]:
        return ("together", *instance.lanes)

    @staticmethod
    def edge_count(instance: ClusteringData) -> int:
        return len(instance.pairs)

    def node_columns(self, search: ClusteringState) -> Columns:
        partition = search.partition
        return self._fixed, log_cluster_sizes(partition.group), recency(partition.moves_made, partition.moved_at)

    def edge_columns(self, search: ClusteringState) -> Columns:
        partition = search.partition
        values = partition.values.take(self._order, axis=0).take(self._lanes, axis=1)
        values[np.isnan(values)] = 0  # where an extractor does not apply
        return partition.home[self._order] != NOWHERE, values
