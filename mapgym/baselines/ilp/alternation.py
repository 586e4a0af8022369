"""`ilp` where the evidence follows the answer: it alternates an exact assignment with updating the evidence.

A link's gain is its probability, less a threshold. That probability is a logistic model of the same columns that the
other agents see.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from mapgym.graphs.interface import Assignment
from mapgym.learning.logistic import fit_logistic, logits, sigmoid

ROUNDS = 40
THRESHOLD = 0.05  # that of the last round
FIRST_THRESHOLD = 0.2  # a wrong link does most harm early, so the threshold falls from here
UNFITTED_SLOPE = 3.0  # of the logit, in the structure's rule
PASSES = 3  # of fitting. Each adds the states that the last one's model leads to
PASS_INSTANCES = 10
PASS_ROWS = 100_000
STRENGTH = 1.0


class AssignmentRound(NamedTuple):
    links: np.ndarray  # the candidates
    columns: np.ndarray
    assignment: Assignment  # that was chosen among them


def unfitted_weights(instance: Any) -> np.ndarray:
    """Those of the hand-written rule, with the bias last."""
    rule = instance.rule_weights()
    return UNFITTED_SLOPE * np.array([*(rule.get(name, 0.0) for name in instance.factor_names), -0.5])


def alternate(
    instance: Any, weights: np.ndarray, start: Assignment, threshold: float, rounds: int
) -> Iterator[AssignmentRound]:
    assignment = start
    for least in np.linspace(threshold, max(FIRST_THRESHOLD, threshold), rounds)[::-1]:
        links, columns = instance.candidate_links(assignment)
        assignment = instance.best_assignment(links, sigmoid(logits(weights, columns)) - least)
        yield AssignmentRound(links, columns, assignment)


def fitted_weights(
    instances: Sequence[Any], golds: Sequence[Any], threshold: float, rounds: int, rng: np.random.Generator
) -> np.ndarray:
    """Fitted on the candidates that the alternation itself meets. Those that the gold is silent on are left out."""
    weights = unfitted_weights(instances[0])
    rows, labels = [], []
    for _ in range(PASSES):
        chosen = rng.permutation(len(instances))[:PASS_INSTANCES].tolist()
        for index in chosen:
            instance = instances[index]
            for met in alternate(instance, weights, instance.start("given", rng), threshold, rounds):
                is_right, is_judged = golds[index].verdicts(instance, met.links)
                drawn = rng.permutation(np.flatnonzero(is_judged))[: PASS_ROWS // (rounds * len(chosen)) + 1]
                rows.append(met.columns[drawn])
                labels.append(is_right[drawn])
        if len(np.unique(np.concatenate(labels))) == 2:
            weights = fit_logistic(np.concatenate(rows), np.concatenate(labels), STRENGTH)
    return weights
