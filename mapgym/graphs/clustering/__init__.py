"""Clusterings: their state, moves, proposers, factors, constraints, metrics and exact inference."""

from mapgym.graphs.clustering.constraints import SOURCE, TARGET, Cardinality
from mapgym.graphs.clustering.features import PairFeature
from mapgym.graphs.clustering.instance import ClusteringInstance
from mapgym.graphs.clustering.metrics import ClusteringGold

__all__ = ["SOURCE", "TARGET", "Cardinality", "ClusteringGold", "ClusteringInstance", "PairFeature"]
