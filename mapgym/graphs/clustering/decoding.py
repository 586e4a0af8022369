"""Answers read off the pair probabilities without search: best match, agglomeration and repair."""

import heapq

import numpy as np

from mapgym.graphs.arrays import canonical, components
from mapgym.graphs.clustering.data import ClusteringData
from mapgym.graphs.interface import Assignment


def best_match(instance: ClusteringData) -> Assignment:
    """Each source joins its best target. With one side, each item joins its best neighbour, if that is likely."""
    graph = instance.graph
    items = np.flatnonzero((instance.sides == 0) & (np.diff(graph.first) > 0))
    if not instance.two_sided:
        items = items[graph.affinity[graph.edge[graph.first[items]]] > 0.5]
    return components(instance.size, np.column_stack([items, graph.neighbour[graph.first[items]]]))


def greedy(instance: ClusteringData, threshold: float, start: Assignment | None) -> Assignment:
    """Merge the two clusters with the highest average probability, for as long as it is above `threshold`."""
    scores, background = instance.probability - threshold, instance.background - threshold
    return agglomerate(instance, instance.pairs, scores, background, start, average=True)


def repair(instance: ClusteringData, assignment: Assignment) -> Assignment:
    """Rebuild each cluster that breaks a constraint from its likeliest pairs. The others stay as they are."""
    labels = canonical(assignment)
    broken = np.zeros(instance.size, bool)
    for side, limit in enumerate(instance.limits):
        broken |= (np.bincount(labels[instance.sides == side], minlength=instance.size) > limit)[labels]
    if not broken.any():
        return assignment
    first, second = instance.pairs.T
    inside = broken[first] & (labels[first] == labels[second])
    start = np.where(broken, np.arange(instance.size), labels)
    return agglomerate(instance, instance.pairs[inside], instance.probability[inside], 0.0, start, average=True)


def agglomerate(
    instance: ClusteringData,
    pairs: np.ndarray,
    scores: np.ndarray,
    background: float,
    start: Assignment | None,
    *,
    average: bool,
) -> Assignment:
    """Make the best feasible merge while its score is positive.

    A merge's score is the sum, or the average, over the pairs between the two clusters. A pair outside `pairs` scores
    `background`, and only clusters with one of `pairs` between them are merged.
    """
    labels = np.arange(instance.size) if start is None else canonical(start)
    counts = np.column_stack(
        [np.bincount(labels[instance.sides == s], minlength=instance.size) for s in (0, 1)]
    ).tolist()
    limits = instance.limits.tolist()
    # between[a][b] is the sum, over the listed pairs, of how far they score above the background.
    between: list[dict[int, float]] = [{} for _ in labels]
    for (a, b), score in zip(labels[pairs].tolist(), scores.tolist(), strict=True):
        if a != b:
            between[a][b] = between[b][a] = between[a].get(b, 0.0) + score - background

    def gain(a: int, b: int) -> float:
        (sources, targets), (other_sources, other_targets) = counts[a], counts[b]
        if sources + other_sources > limits[0] or targets + other_targets > limits[1]:
            return 0.0
        count = sources * other_targets + targets * other_sources if instance.two_sided else sources * other_sources
        return between[a][b] / count + background if average else between[a][b] + background * count

    queue = [(-value, a, b) for a, others in enumerate(between) for b in others if a < b and (value := gain(a, b)) > 0]
    heapq.heapify(queue)
    merged = []
    while queue:
        priority, a, b = heapq.heappop(queue)
        if b not in between[a] or gain(a, b) != -priority:
            continue  # a later merge has outdated this entry
        merged.append((a, b))
        counts[a] = [counts[a][0] + counts[b][0], counts[a][1] + counts[b][1]]
        del between[a][b], between[b][a]
        for other, excess in between[b].items():
            del between[other][b]
            between[a][other] = between[other][a] = between[a].get(other, 0.0) + excess
        between[b] = {}
        for other in between[a]:
            low, high = min(a, other), max(a, other)
            if (value := gain(low, high)) > 0:
                heapq.heappush(queue, (-value, low, high))
    return components(instance.size, np.array(merged, np.int64).reshape(-1, 2))[labels]
