"""From the rows of a table to a clustering instance."""

import numpy as np

from mapgym.apps.dedupe.records import Records
from mapgym.graphs.clustering import Cardinality, ClusteringInstance, PairFeature
from mapgym.learning.logistic import sigmoid
from mapgym.learning.neighbours import ranks
from mapgym.tasks.pairwise import Evidence, Knowledge, PairFeaturizer, embedding_feature, logit_feature

LIKELY, NEIGHBOURS = 0.01, 2  # a pair is kept if it has this probability, or is among a row's likeliest
BACKGROUND = 0.05  # inside a cluster, a pair that was never compared says little against it


class RecordFeaturizer(PairFeaturizer):
    """No weight belongs to a column of the table, so one fit serves every table."""

    NAME = "records"
    PROBLEM = Records
    STRENGTH = 0.01
    ROUNDS = 2
    UNITS = 48
    BALANCE = 0.6

    @staticmethod
    def _evidence(problem: Records, knowledge: Knowledge) -> Evidence:
        import mapgym.apps.dedupe.evidence.comparison as comparison  # needs scikit-learn

        return comparison.evidence(problem, knowledge)

    @staticmethod
    def _context(problem: Records, evidence: Evidence, logit: np.ndarray) -> list[np.ndarray]:
        import mapgym.apps.dedupe.evidence.agreement as agreement

        return agreement.context(problem.size, evidence.pairs, evidence.extra, logit)

    @staticmethod
    def _corrected(problem: Records, evidence: Evidence, logit: np.ndarray) -> np.ndarray:
        import mapgym.apps.dedupe.evidence.agreement as agreement

        return agreement.self_taught(problem.size, evidence.extra, logit)

    @staticmethod
    def _instance(problem: Records, evidence: Evidence, logit: np.ndarray) -> ClusteringInstance:
        rank = ranks(evidence.pairs.T.ravel(), np.tile(logit, 2)).reshape(2, -1).min(axis=0)
        kept = (rank < NEIGHBOURS) | (sigmoid(logit) >= LIKELY)
        features = [
            logit_feature(logit[kept]),
            embedding_feature(evidence, kept),
            *(PairFeature(name, evidence.columns[name][kept], "sum") for name in ("words", "runs", "agreement")),
        ]
        limits = [Cardinality(1, side, "at most one row of each table per cluster") for side in (0, 1)]
        return ClusteringInstance(
            problem.texts(),
            evidence.pairs[kept],
            sigmoid(logit[kept]),
            features,
            sides=problem.sides,
            constraints=() if problem.sides is None else limits,
            background=BACKGROUND,
            name=problem.name,
        )
