"""What the solvers maximise: the local scores at a threshold, or a weighted sum of an instance's factors."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mapgym.errors import UsageError, check_choice, check_number
from mapgym.graphs.arrays import log_odds
from mapgym.graphs.interface import Assignment, Model
from mapgym.graphs.labeling.data import LabelingData
from mapgym.graphs.labeling.features import FACTOR_NAMES
from mapgym.graphs.labeling.interactions import Interactions, score
from mapgym.graphs.labeling.state import probabilities

LARGEST_WEIGHT = 1e12


def whole_model(threshold: float | None) -> Model:
    """The local scores and the interacting factors, each as the instance gives it."""
    return Model(threshold, {"local": 1.0, "label_pairs": 1.0, "label_sequence": 1.0})


def scores_at(instance: LabelingData, threshold: float | None) -> np.ndarray:
    """A threshold above 0.5 favours the null label by its log odds."""
    threshold = instance.checked_threshold(threshold)
    if instance.null is None or threshold == 0.5:
        return instance.scores
    is_null = np.arange(len(instance.labels)) == instance.null_number
    return instance.scores + log_odds(threshold) * is_null


def checked_weights(weights: Any) -> dict[str, float]:
    """A weight for every factor. One that is not named has 0, and None names only the local scores."""
    if weights is None:
        weights = {"local": 1.0}
    if not isinstance(weights, Mapping):
        raise UsageError(f"A Model's weights must be a dict of numbers by factor, not {weights!r:.100}.")
    checked = dict.fromkeys(FACTOR_NAMES, 0.0)
    for name, weight in weights.items():
        check_choice("factor", name, FACTOR_NAMES)
        checked[name] = check_number(f"The weight of {name!r}", weight, -LARGEST_WEIGHT, LARGEST_WEIGHT)
    return checked


def weighted_scores(instance: LabelingData, threshold: float | None, weights: Mapping[str, float]) -> np.ndarray:
    """By variable and label: the weighted sum of the factors that look at one variable."""
    possible = instance.scores > -np.inf
    labelled = np.arange(len(instance.labels)) != instance.null_number
    scores = weights["local"] * np.where(possible, scores_at(instance, threshold), 0)
    scores += weights["probability"] * probabilities(instance.scores) + weights["labelled"] * labelled
    scores[~possible] = -np.inf
    return scores


def value_of(answer: Assignment, scores: np.ndarray, factors: Interactions | None) -> float:
    local = float(scores[np.arange(len(answer)), answer].sum())
    return local if factors is None else local + score(factors, answer.astype(np.int32))
