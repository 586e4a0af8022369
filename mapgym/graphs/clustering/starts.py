"""The named states in which an episode can begin."""

import math

import numpy as np

from mapgym.errors import check_choice
from mapgym.graphs.clustering.data import ClusteringData
from mapgym.graphs.interface import Assignment

STARTS = ("singletons", "random", "greedy", "one-cluster")


def named_start(instance: ClusteringData, name: str, rng: np.random.Generator) -> Assignment:
    """Any of `STARTS` but "greedy", which is a decoder's answer."""
    match check_choice("start", name, STARTS):
        case "singletons":
            return np.arange(instance.size)
        case "random":
            return _random(instance, rng)
        case _:
            return np.zeros(instance.size, np.int64)


def _random(instance: ClusteringData, rng: np.random.Generator) -> Assignment:
    """Clusters of 2 to 20 items on average. Each item takes one of the seats that the constraints leave."""
    members = [np.flatnonzero(instance.sides == side) for side in (0, 1)]
    needed = max(math.ceil(len(items) / limit) for items, limit in zip(members, instance.limits, strict=True))
    clusters = max(needed, math.ceil(instance.size / (2 * 10 ** rng.random())))
    assignment = np.empty(instance.size, np.int64)
    for items, limit in zip(members, instance.limits, strict=True):
        assignment[items] = rng.choice(clusters * limit, len(items), replace=False) // limit
    return assignment
