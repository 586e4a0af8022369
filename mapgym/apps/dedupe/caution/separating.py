"""Splitting the clusters in which rows with a clear conflict have met by way of others."""

from collections import defaultdict

import numpy as np

WEIGHT = 2  # a pair with a conflict offsets this many links
AS_LIKELY = 1.0  # two links are, if their logits differ by less


def separated(cluster: np.ndarray, links: np.ndarray, logit: np.ndarray, conflicts: np.ndarray) -> np.ndarray:
    """A row without a first name resembles both twins. It must not bring them together, nor join either.

    `links`, which have the `logit`, and `conflicts` are pairs within clusters.
    """
    is_torn = np.isin(cluster, cluster[conflicts[:, 0]])  # by item
    order = np.argsort(-logit, kind="stable")
    order = order[is_torn[links[order, 0]]]
    part = _parts(np.flatnonzero(is_torn).tolist(), links[order].tolist(), conflicts.tolist())
    alone = _between_parts(part, links[order].tolist(), logit[order].tolist(), conflicts.tolist())
    cluster, unused = cluster.copy(), cluster.max() + 1
    cluster[list(part)] = unused + np.array(list(part.values()), int)
    cluster[alone] = unused + len(cluster) + np.array(alone, int)
    return cluster


def _parts(items: list[int], links: list[list[int]], conflicts: list[list[int]]) -> dict[int, int]:
    """Each item's part. The links are made in their order, but none between parts that have too many conflicts."""
    balance: dict[int, dict[int, int]] = defaultdict(lambda: defaultdict(int))  # between two parts
    for pairs, weight in ((links, 1), (conflicts, -WEIGHT)):
        for first, second in pairs:
            balance[first][second] = balance[second][first] = weight
    part = {item: item for item in items}
    members = {item: [item] for item in items}
    for link in links * 2:  # a link that was passed over may be made once its parts have grown
        smaller, larger = sorted((part[item] for item in link), key=lambda each: len(members[each]))
        if smaller == larger or balance[smaller][larger] <= 0:
            continue
        for other, weight in balance.pop(smaller).items():
            del balance[other][smaller]
            if other != larger:
                balance[other][larger] = balance[larger][other] = balance[larger][other] + weight
        part |= dict.fromkeys(members[smaller], larger)
        members[larger] += members.pop(smaller)
    return part


def _between_parts(
    part: dict[int, int], links: list[list[int]], logit: list[float], conflicts: list[list[int]]
) -> list[int]:
    """The items that would fit another part as well as their own. The links come with the likeliest first."""
    barred = {(item, part[other]) for pair in conflicts for item, other in (pair, pair[::-1])}
    best: dict[int, float] = {}
    found = set()
    for pair, value in zip(links, logit, strict=True):
        for item, other in (pair, pair[::-1]):
            is_as_likely = best.setdefault(item, value) - value < AS_LIKELY
            if is_as_likely and part[item] != part[other] and (item, part[other]) not in barred:
                found.add(item)
    return sorted(found)
