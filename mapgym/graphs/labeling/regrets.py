"""A labeling's scores in the form that solvers can trust, whatever their scale.

A *regret* is how far a score lies below the best of its variable or its table, so a common offset costs no digits. An
answer's *loss* is the sum of its regrets. No better answer has a regret above that loss, so larger ones can be capped,
and then no longer round the small ones away.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from mapgym.graphs.interface import Assignment
from mapgym.graphs.labeling.interactions import FIRST, SECOND, TABLE, Interactions, none, sequence_score_of
from mapgym.graphs.precision import NOISE


class Regrets(NamedTuple):
    """They are kept as scores, so none of `scores` or of the pair tables is above 0."""

    scores: np.ndarray
    factors: Interactions
    ceiling: float  # the best score of a sequence. One that is not listed scores 0, so these keep their place.

    @classmethod
    def of(cls, scores: np.ndarray, factors: Interactions | None) -> Self:
        if factors is None:
            return cls(_below_best(scores), none(scores.shape[1]), 0.0)
        tables = _below_best(factors.tables.reshape(-1, scores.shape[1] ** 2)).reshape(factors.tables.shape)
        return cls(_below_best(scores), factors.replaced(tables=tables), float(factors.values.max(initial=0)))

    @property
    def interacts(self) -> bool:
        return bool(len(self.factors.pairs) or len(self.factors.keys))

    def sizes(self) -> np.ndarray:
        """All the regrets that an answer can have, but for those of 0."""
        factors, labels = self.factors, self.scores.shape[1]
        sizes = [-self.scores[self.scores > -np.inf]]
        if len(factors.pairs):
            sizes.append(-factors.tables.reshape(-1, labels * labels)[np.unique(factors.pairs[:, TABLE])].ravel())
        if len(factors.keys):
            sizes.append(self.ceiling - np.append(factors.values, 0))
        joined = np.concatenate(sizes)
        return joined[joined > 0]

    def loss(self, answer: Assignment) -> float:
        factors, labels = self.factors, self.scores.shape[1]
        terms = self.scores[np.arange(len(answer)), answer].tolist()
        if self.interacts:
            pairs = factors.pairs
            rows = pairs[:, TABLE] * labels + answer[pairs[:, FIRST]]
            terms += factors.tables[rows, answer[pairs[:, SECOND]]].tolist()
            terms += [sequence_score_of(factors, answer.astype(np.int32)), -self.ceiling]
        return -math.fsum(terms)

    def capped(self, most: float) -> Self:
        """With no regret above `most`."""
        scores = np.where(self.scores > -np.inf, np.maximum(self.scores, -most), -np.inf)
        ceiling = min(self.ceiling, most)
        values = np.maximum(self.factors.values - self.ceiling, -most) + ceiling
        factors = self.factors.replaced(tables=np.maximum(self.factors.tables, -most), values=values)
        return self._replace(scores=scores, factors=factors, ceiling=ceiling)


def _below_best(rows: np.ndarray) -> np.ndarray:
    """Each row less its highest. Two scores that differ only by rounding come out equal."""
    best = rows.max(axis=1, keepdims=True)
    differences = rows - best
    return np.where(differences >= -NOISE / 2 * np.abs(best), 0.0, differences)
