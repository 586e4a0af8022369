"""The second version of the featurizer for tables, which `mapgym dedupe` ships.

It tells a table's columns apart by what they hold. The first version's evidence then sees the short texts, tidied, and
compares quantities by their distance. Codes and long texts get columns of their own.
"""

import numpy as np

from mapgym.tasks.pairwise import Evidence, Knowledge
from mapgym.tasks.tables.featurizer import RecordFeaturizer
from mapgym.tasks.tables.records import Records

FAR_APART = -1.0  # the most logit of two places that are, whatever their names


class RecordFeaturizerV2(RecordFeaturizer):
    NAME = "records-2"
    VERSION = 2

    @staticmethod
    def _evidence(problem: Records, knowledge: Knowledge) -> Evidence:
        import mapgym.tasks.tables.kinds as kinds  # needs scikit-learn

        return kinds.evidence(problem, knowledge)

    @staticmethod
    def _corrected(problem: Records, evidence: Evidence, logit: np.ndarray) -> np.ndarray:
        import mapgym.tasks.tables.kinds as kinds

        logit = RecordFeaturizer._corrected(problem, evidence, logit)
        return np.where(evidence.local[kinds.FAR_APART], np.minimum(logit, FAR_APART), logit)
