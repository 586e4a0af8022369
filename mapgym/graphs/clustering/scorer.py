"""Matching, pairwise and B-cubed F1, kept up to date from the clusters that a move resizes."""

import numpy as np

from mapgym.compiled.jit import compiled, inlined
from mapgym.compiled.records import Floats, FloatTable, Ints, Record
from mapgym.compiled.rings import head
from mapgym.graphs.clustering.change import Change, count_after
from mapgym.graphs.clustering.constraints import SOURCE, TARGET
from mapgym.graphs.clustering.graph import offsets
from mapgym.graphs.clustering.metrics import ClusteringGold, effective_metric
from mapgym.graphs.moves import Moves

BLIND, MATCHING, PAIRWISE, BCUBED = range(4)
PRECISE, PREDICTED, RECALLED = range(3)
END = -1


class Scorer(Record):
    metric: int
    label: Ints  # by item: its gold cluster
    label_size: Ints
    first_partner: Ints  # item i's gold links are partner[first_partner[i] : first_partner[i + 1]]
    partner: Ints
    expected: float
    shares: FloatTable  # by cluster: what it adds to PRECISE, PREDICTED and RECALLED
    totals: Floats
    score: float
    # Scratch
    first_joining: Ints  # by cluster: a chain of the items that join it, through `next_joining`
    next_joining: Ints
    gathered: Ints
    tally: Ints  # by gold cluster


def singleton_scorer(gold: ClusteringGold | None, metric: str, sides: np.ndarray, two_sided: bool) -> Scorer:
    """The scorer of the state in which every item is alone."""
    labels, links, code = np.empty(0, np.int64), np.empty((0, 2), np.int64), BLIND
    if gold is not None:
        labels = gold.labels
        code = {"matching": MATCHING, "pairwise": PAIRWISE, "bcubed": BCUBED}[effective_metric(metric, two_sided)]
    size, sizes = len(labels), np.bincount(labels)
    shares, expected = np.zeros((size, 3)), float(sizes @ (sizes - 1)) / 2
    if code == BCUBED:
        shares[:], expected = 1, size
        shares[:, RECALLED] /= sizes[labels]
    elif code == MATCHING and gold is not None:
        links = gold.cross_links(sides)
        expected = len(links)
    return Scorer(
        metric=code,
        label=labels.copy(),
        label_size=sizes,
        first_partner=offsets(links[:, 0], size),
        partner=links[:, 1],
        expected=expected,
        shares=shares,
        totals=shares.sum(axis=0),
        score=0.0,
        first_joining=np.full(size, END, np.int32),
        next_joining=np.zeros(size, np.int32),
        gathered=np.zeros(size, np.int32),
        tally=np.zeros(size, np.int32),
    )


@compiled
def score_after(scorer: Scorer, change: Change, moves: Moves, row: int, lasting: bool) -> float:
    """The F1 once the staged items have moved. A `lasting` change updates the scorer."""
    if scorer.metric == BLIND:
        return 0.0
    for k in range(moves.first[row], moves.first[row + 1]):
        item, cluster = moves.items[k], moves.groups[k]
        scorer.next_joining[item], scorer.first_joining[cluster] = scorer.first_joining[cluster], item
    shares, totals = scorer.shares, scorer.totals
    precise, predicted, recalled = totals[PRECISE], totals[PREDICTED], totals[RECALLED]
    for k in range(change.resized_count):
        cluster = change.touched[k]
        share = _share(scorer, change, cluster, _gather(scorer, change, cluster))
        precise += share[PRECISE] - shares[cluster, PRECISE]
        predicted += share[PREDICTED] - shares[cluster, PREDICTED]
        recalled += share[RECALLED] - shares[cluster, RECALLED]
        if lasting:
            shares[cluster, PRECISE], shares[cluster, PREDICTED], shares[cluster, RECALLED] = share
    score = _f1(precise, predicted, recalled, scorer.expected)
    if lasting:
        totals[PRECISE], totals[PREDICTED], totals[RECALLED], scorer.score = precise, predicted, recalled, score
    return score


@inlined
def _f1(precise: float, predicted: float, recalled: float, expected: float) -> float:
    if precise == 0:
        return 1.0 if predicted == 0 and expected == 0 else 0.0
    precision, recall = precise / predicted, recalled / expected
    score = 2 * precision * recall / (precision + recall)
    return 1.0 if score > 1 - 1e-11 else score  # B-cubed's running sums are fractions, and pick up rounding


@inlined
def _gather(scorer: Scorer, change: Change, cluster: int) -> int:
    """List the cluster's members after the move in `gathered`, and return their number."""
    members, count = change.partition.members, 0
    item = head(members, cluster)
    while item < members.nodes:
        if change.after[item] == cluster:
            scorer.gathered[count] = item
            count += 1
        item = members.following[item]
    item, scorer.first_joining[cluster] = scorer.first_joining[cluster], END
    while item != END:
        scorer.gathered[count] = item
        count += 1
        item = scorer.next_joining[item]
    return count


@inlined
def _share(scorer: Scorer, change: Change, cluster: int, count: int) -> tuple[float, float, float]:
    if scorer.metric == MATCHING:
        found = 0.0
        for k in range(count):
            item = scorer.gathered[k]
            for entry in range(scorer.first_partner[item], scorer.first_partner[item + 1]):
                found += change.after[scorer.partner[entry]] == cluster
        return found, float(count_after(change, cluster, SOURCE) * count_after(change, cluster, TARGET)), found

    for k in range(count):
        scorer.tally[scorer.label[scorer.gathered[k]]] += 1
    squares = recalled = 0.0
    for k in range(count):
        label = scorer.label[scorer.gathered[k]]
        square = float(scorer.tally[label]) ** 2
        scorer.tally[label] = 0
        squares += square
        recalled += square / scorer.label_size[label]
    if scorer.metric == BCUBED:
        return squares / max(count, 1), float(count), recalled
    return (squares - count) / 2, count * (count - 1) / 2, (squares - count) / 2
