"""Matching F1, kept up to date move by move."""

import numpy as np

from mapgym.compiled.jit import inlined
from mapgym.compiled.records import Fixed, Ints, Record
from mapgym.graphs.alignment.graph import NOBODY, TwoGraphs, partners_in


class LinkScorer(Record):
    """Given links count on neither side. Without gold the score is 0."""

    gold: Ints  # by entity, its partner; empty when blind
    expected: Fixed
    right: int
    predicted: int


def new_scorer(graph: TwoGraphs, gold_links: np.ndarray | None) -> LinkScorer:
    if gold_links is None:
        return LinkScorer(gold=np.empty(0, np.int32), expected=0, right=0, predicted=0)
    hidden = gold_links[graph.given[gold_links[:, 0]] == NOBODY]
    return LinkScorer(gold=partners_in(hidden, graph.size), expected=len(hidden), right=0, predicted=0)


@inlined
def count_link(scorer: LinkScorer, source: int, target: int, sign: int) -> None:
    if len(scorer.gold):
        scorer.right += sign * (scorer.gold[source] == target)
        scorer.predicted += sign * (scorer.gold[source] != NOBODY or scorer.gold[target] != NOBODY)


@inlined
def f1(scorer: LinkScorer) -> float:
    if not len(scorer.gold):
        return 0.0
    total = scorer.predicted + scorer.expected
    return 2 * scorer.right / total if total else 1.0
