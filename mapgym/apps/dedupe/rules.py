"""The second version of the featurizer for tables, which `mapgym dedupe` ships.

It tells a table's columns apart by what they hold. The first version's evidence then sees the short texts, tidied, and
compares quantities by their distance. Codes and long texts get columns of their own.
"""

import numpy as np

from mapgym.apps.dedupe.featurizers import RecordFeaturizer
from mapgym.apps.dedupe.records import Records
from mapgym.graphs.interface import Settings
from mapgym.learning.logistic import sigmoid
from mapgym.learning.neighbours import is_mutual_best
from mapgym.tasks.pairwise import Evidence, Knowledge, gain_of_few_rivals

FAR_APART = -1.0  # the most logit of two places that are, whatever their names
MOST_GAIN = 4.0


class RecordFeaturizerV2(RecordFeaturizer):
    NAME = "records-2"
    VERSION = 2
    UNITS = 24
    NETWORKS = 4

    @classmethod
    def settings(cls) -> Settings:
        return {**super().settings(), "networks": cls.NETWORKS}

    @staticmethod
    def _evidence(problem: Records, knowledge: Knowledge) -> Evidence:
        import mapgym.apps.dedupe.evidence.by_type as kinds  # needs scikit-learn

        return kinds.evidence(problem, knowledge)

    @staticmethod
    def _corrected(problem: Records, evidence: Evidence, logit: np.ndarray) -> np.ndarray:
        import mapgym.apps.dedupe.evidence.by_type as kinds

        logit = RecordFeaturizer._corrected(problem, evidence, logit)
        if problem.sides is not None:
            logit = logit + _gain_of_linking(np.asarray(problem.sides), evidence.pairs, logit)
        return np.where(evidence.local[kinds.FAR_APART], np.minimum(logit, FAR_APART), logit)


def _gain_of_linking(sides: np.ndarray, pairs: np.ndarray, logit: np.ndarray) -> float:
    """What linking two tables one to one adds to each logit. The gain makes more links, which raise it in turn."""
    by_side = np.where(sides[pairs[:, :1]] == 0, pairs, pairs[:, ::-1])
    leading = logit[is_mutual_best(by_side, logit)]
    sizes = np.bincount(sides, minlength=2)
    gain = 0.0
    for _ in range(10):
        linked = sigmoid(leading + gain).sum()
        gain = min(gain_of_few_rivals(sizes, linked), MOST_GAIN)
    return gain
