"""Joining the parts of a cluster that is too large for all its rows to have been compared."""

import numpy as np

from mapgym.graphs.arrays import components
from mapgym.learning.neighbours import joint_key, ranks

LIKELY = 0.6  # the least mean probability of the compared pairs between two parts
FEWEST_ITEMS = 3  # of the larger part, that those pairs must touch
REACHED = 0.5  # the least share of the smaller part's items that those pairs must touch


def joined(cluster: np.ndarray, pairs: np.ndarray, chance: np.ndarray) -> np.ndarray:
    """Average linkage counts a pair that was never compared against a merge. This goes by the compared ones alone."""
    while True:
        cluster = np.unique(cluster, return_inverse=True)[1]
        apart = cluster[pairs[:, 0]] != cluster[pairs[:, 1]]
        pairs, chance = pairs[apart], chance[apart]
        has_likely_pair = np.isin(cluster, cluster[pairs[chance >= LIKELY]])  # by item. Few clusters have one.
        near = has_likely_pair[pairs].all(axis=1)
        merges = _merges(cluster, pairs[near], chance[near])
        if not len(merges):
            return cluster
        cluster = components(cluster.max() + 1, merges)[cluster]


def _merges(cluster: np.ndarray, pairs: np.ndarray, chance: np.ndarray) -> np.ndarray:
    """Pairs of clusters. A cluster joins only its likeliest larger one, so that it cannot be a bridge between two."""
    sizes = np.bincount(cluster)
    order = joint_key(sizes, np.arange(len(sizes)))[cluster[pairs]]
    pairs = np.where((order[:, 0] < order[:, 1])[:, None], pairs, pairs[:, ::-1])  # the smaller cluster's item first
    ends = cluster[pairs]
    _, first, border, counts = np.unique(joint_key(*ends.T), return_index=True, return_inverse=True, return_counts=True)
    means = np.bincount(border, chance) / counts
    in_smaller, in_larger = (np.bincount(np.unique(joint_key(border, items)) >> 32) for items in pairs.T)
    merges = ends[first]
    is_likely = (means >= LIKELY) & (in_larger >= FEWEST_ITEMS) & (in_smaller >= REACHED * sizes[merges[:, 0]])
    merges, means = merges[is_likely], means[is_likely]
    return merges[ranks(merges[:, 0], means) == 0]
