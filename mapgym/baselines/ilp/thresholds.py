"""Choosing the probability at which a pair of a clustering weighs zero."""

from collections.abc import Sequence
from typing import Any

from mapgym.graphs.interface import Counts, Gold

THRESHOLDS = (0.5, 0.45, 0.55, 0.4, 0.6, 0.35, 0.3, 0.7, 0.25, 0.2, 0.15, 0.1)  # the first of equals wins


def best_threshold(instances: Sequence[Any], golds: Sequence[Gold], metric: str) -> float:
    """The one of `THRESHOLDS` with the highest F1 on these instances."""
    examples = list(zip(instances, golds, strict=True))

    def f1(threshold: float) -> float:
        counts = []
        for instance, gold in examples:
            # Given no nodes, the solver returns its first incumbent, which is near enough to compare thresholds.
            answer = instance.optimise(threshold, node_limit=0).assignment
            counts.append(gold.counts(instance, answer, metric))
        return Counts.pooled(counts).f1

    return max(THRESHOLDS, key=f1)
