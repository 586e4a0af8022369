"""A linear classifier over each variable's hashed features, and the calibration of its scores."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

NULL = "O"
NO_FOLD = -1  # as an index of `Classifier.models`, the one that was trained on everything


class FeatureTable(NamedTuple):
    """Problems' variables and their hashed features. Problem p has the variables first_variable[p] to [p + 1]."""

    first_variable: np.ndarray
    first_feature: np.ndarray
    hashes: np.ndarray
    kinds: np.ndarray
    groups: list[str]

    def look_up(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The positions in the sorted `keys` of the features that are there, and where each variable's start."""
        places = np.searchsorted(keys, self.hashes).astype(np.int32)
        found = np.append(keys, np.uint32(0))[places] == self.hashes
        found &= places < len(keys)
        return places[found], np.append(0, np.cumsum(found))[self.first_feature]


class Classifier(NamedTuple):
    allowed: np.ndarray  # by kind of variable and label: 0, or -inf for a label that the kind never has
    keys: np.ndarray  # the sorted hashes of the features that have weights
    models: Sequence[Sequence[np.ndarray]]  # by fold: a sparse matrix by feature and label, as (first, label, value)
    fold_of: Mapping[str, int]  # by group: the model that left it out

    def scores(self, table: FeatureTable) -> np.ndarray:
        """By variable and label. A group that it was trained on is scored by the model that left it out."""
        from scipy import sparse  # a warm start does without SciPy

        known, first_known = table.look_up(self.keys)
        ones = np.ones(len(known), np.float32)
        active = sparse.csr_array((ones, known, first_known), (len(table.kinds), len(self.keys)))
        problem_folds = [self.fold_of.get(group, NO_FOLD) for group in table.groups]
        folds = np.repeat(problem_folds, np.diff(table.first_variable))
        scores = self.allowed[table.kinds].astype(np.float32)
        for fold in np.unique(folds).tolist():
            first, label, value = self.models[fold]
            weights = sparse.csr_array((value, label, first), (len(self.keys), scores.shape[1]))
            rows = folds == fold
            scores[rows] += (active[rows] @ weights).toarray()
        return scores

    def is_whole(self, labels: int) -> bool:
        """Whether the parts fit each other, as those of a damaged file may not."""
        if self.allowed.shape[1] != labels or not self.models:
            return False
        if not set(self.fold_of.values()) <= set(range(len(self.models) - 1)):
            return False
        for first, label, value in self.models:
            if len(first) != len(self.keys) + 1 or first[0] != 0 or (np.diff(first) < 0).any():
                return False
            if not first[-1] == len(label) == len(value):
                return False
            if ((label < 0) | (label >= labels)).any() or not np.isfinite(value).all():
                return False
        return True


class Calibration(NamedTuple):
    scale: float = 1.0
    null_bias: float = 0.0

    def log_probabilities(self, raw: np.ndarray, labels: Sequence[str]) -> np.ndarray:
        scores = raw * np.float32(self.scale)
        if NULL in labels:
            scores[:, labels.index(NULL)] += self.null_bias
        scores -= scores.max(axis=1, keepdims=True)
        return scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))
