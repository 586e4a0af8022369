"""The probability that a link between two individuals is right.

The ids' score passes over links between entities that have no partner, and their graphs overlap almost wholly. A user's
graphs may have little in common, and such links are then most of the errors. So this model also reads how much of the
two graphs an answer explains, and `scripts/build_weights.py` fits it on pairs of any overlap.
"""

import itertools
from collections import Counter
from collections.abc import Iterable

import numpy as np

from mapgym import storage
from mapgym.graphs.alignment import AlignmentGold, AlignmentInstance
from mapgym.graphs.alignment.candidates import evidence_at
from mapgym.graphs.alignment.graph import KIND, NOBODY
from mapgym.graphs.interface import Assignment
from mapgym.learning.logistic import fit_logistic, logits, sigmoid
from mapgym.pretrained import WEIGHTS

PATH = WEIGHTS / "entity-confidence.zip"
FILE_KIND, FILE_VERSION = "mapgym confidence model", 1
STRENGTH = 1.0
PRIOR_EDGES = 6


def _described(instance: AlignmentInstance, answer: Assignment) -> tuple[np.ndarray, np.ndarray]:
    """The answer's links that were not given. Each has its own columns, and those of the whole answer."""
    links, columns = instance.candidate_links(answer)
    is_held = answer[links[:, 0]] == links[:, 1]
    whole = np.broadcast_to(_of_whole(instance, answer), (is_held.sum(), 4))
    return links[is_held], np.column_stack([columns[is_held], whole])


def _of_whole(instance: AlignmentInstance, answer: Assignment) -> list[float]:
    graph = instance.graph
    found = evidence_at(graph, instance.partners(answer)).matching
    given = evidence_at(graph, graph.given).matching
    agreeing = 2 * found.shared_edges / max(found.linked_edges, 1)
    return [
        2
        * found.linked_edges
        / max(np.diff(graph.first)[found.partner != NOBODY].sum(), 1),  # how closed the region is
        agreeing,
        2 * found.shared_edges / max(min(graph.first[graph.sources], graph.first[-1] - graph.first[graph.sources]), 1),
        # A search makes edges agree even between unrelated graphs, but not those between given links.
        (2 * given.shared_edges + PRIOR_EDGES * agreeing) / (given.linked_edges + PRIOR_EDGES) - agreeing,
    ]


def _twins(instance: AlignmentInstance) -> np.ndarray:
    """By entity: how many without a given link have the same edges to the same neighbours, itself included."""
    graph = instance.graph
    edges = np.column_stack([graph.neighbour, graph.edge[:, KIND].astype(np.int32)])
    keys = [edges[first:last].tobytes() for first, last in itertools.pairwise(graph.first.tolist())]
    counts = Counter(key for key, given in zip(keys, graph.given.tolist(), strict=True) if given == NOBODY)
    return np.array([counts[key] for key in keys])


def confidences(instance: AlignmentInstance, answer: Assignment) -> tuple[np.ndarray, np.ndarray]:
    """The answer's links that were not given, and the probability of each. Among twins it is at most a guess's."""
    links, rows = _described(instance, answer)
    chances = sigmoid(logits(storage.load(PATH, FILE_KIND, FILE_VERSION)["weights"], rows))
    return links, np.minimum(chances, 1 / _twins(instance)[links].max(axis=1))


def fit_and_save(answered: Iterable[tuple[AlignmentInstance, AlignmentGold, Assignment]]) -> None:
    """Each gold must hold every right link."""
    rows, labels = [], []
    for instance, gold, answer in answered:
        links, described = _described(instance, answer)
        rows.append(described)
        labels.append(gold.verdicts(instance, links)[0])
    weights = fit_logistic(np.concatenate(rows), np.concatenate(labels), STRENGTH)
    storage.save(PATH, FILE_KIND, FILE_VERSION, {"weights": weights})
