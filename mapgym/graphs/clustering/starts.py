"""The named states in which an episode can begin."""

import math
from typing import TYPE_CHECKING

import numpy as np

from mapgym.errors import check_choice
from mapgym.graphs.interface import Assignment

if TYPE_CHECKING:
    from mapgym.graphs.clustering.instance import ClusteringInstance

STARTS = ("singletons", "random", "greedy", "one-cluster")


def start(instance: "ClusteringInstance", name: str, rng: np.random.Generator) -> Assignment:
    match check_choice("start", name, STARTS):
        case "singletons":
            return np.arange(instance.size)
        case "random":
            return _random(instance, rng)
        case "greedy":
            return instance.greedy()
        case _:
            return np.zeros(instance.size, np.int64)


def _random(instance: "ClusteringInstance", rng: np.random.Generator) -> Assignment:
    """Clusters of 2 to 20 items on average. Each item takes one of the seats that the constraints leave."""
    members = [np.flatnonzero(instance.sides == side) for side in (0, 1)]
    needed = max(math.ceil(len(items) / limit) for items, limit in zip(members, instance.limits, strict=True))
    clusters = max(needed, math.ceil(instance.size / (2 * 10 ** rng.random())))
    assignment = np.empty(instance.size, np.int64)
    for items, limit in zip(members, instance.limits, strict=True):
        assignment[items] = rng.choice(clusters * limit, len(items), replace=False) // limit
    return assignment
