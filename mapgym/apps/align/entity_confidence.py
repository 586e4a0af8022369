"""The probability that a link between two individuals is right.

The ids' score passes over links between entities that have no partner, and their graphs overlap almost wholly. A user's
graphs may have little in common, and such links are then most of the errors. So this model also reads how much of the
two graphs an answer explains, and `scripts/build_weights.py` fits it on pairs of any overlap.
"""

from collections.abc import Iterable

import numpy as np

from mapgym import storage
from mapgym.graphs.alignment import AlignmentGold, AlignmentInstance
from mapgym.graphs.alignment.candidates import evidence_at
from mapgym.graphs.interface import Assignment
from mapgym.learning.logistic import fit_logistic, logits, sigmoid
from mapgym.pretrained import WEIGHTS

PATH = WEIGHTS / "entity-confidence.zip"
FILE_KIND, FILE_VERSION = "mapgym confidence model", 1
STRENGTH = 1.0


def _described(instance: AlignmentInstance, answer: Assignment) -> tuple[np.ndarray, np.ndarray]:
    """The answer's links that were not given. Each has its own columns, and those of the whole answer."""
    links, columns = instance.candidate_links(answer)
    is_held = answer[links[:, 0]] == links[:, 1]
    matching = evidence_at(instance.graph, instance.partners(answer)).matching
    linked_ends = np.diff(instance.graph.first)[matching.partner >= 0].sum()
    # Of the edges at linked entities, the share that lead to another; and of those, the share that both graphs have
    closed, agreeing = (
        2 * matching.linked_edges / max(linked_ends, 1),
        2 * matching.shared_edges / max(matching.linked_edges, 1),
    )
    whole = np.broadcast_to([closed, agreeing], (is_held.sum(), 2))
    return links[is_held], np.column_stack([columns[is_held], whole])


def confidences(instance: AlignmentInstance, answer: Assignment) -> tuple[np.ndarray, np.ndarray]:
    """The answer's links that were not given, and the probability of each."""
    links, rows = _described(instance, answer)
    return links, sigmoid(logits(storage.load(PATH, FILE_KIND, FILE_VERSION)["weights"], rows))


def fit_and_save(answered: Iterable[tuple[AlignmentInstance, AlignmentGold, Assignment]]) -> None:
    """Each gold must hold every right link."""
    rows, labels = [], []
    for instance, gold, answer in answered:
        links, described = _described(instance, answer)
        rows.append(described)
        labels.append(gold.verdicts(instance, links)[0])
    weights = fit_logistic(np.concatenate(rows), np.concatenate(labels), STRENGTH)
    storage.save(PATH, FILE_KIND, FILE_VERSION, {"weights": weights})
