"""The featurizers of `mapgym dedupe`. No weight belongs to a column of the table, so one fit serves every table."""

import numpy as np

from mapgym.apps.dedupe import rewriting
from mapgym.apps.dedupe.evidence import agreement, by_type, comparison
from mapgym.apps.dedupe.records import Records
from mapgym.graphs.clustering import Cardinality, ClusteringInstance, PairFeature
from mapgym.learning.logistic import sigmoid
from mapgym.learning.neighbours import best_rank
from mapgym.tasks.pairwise import Evidence, PairClassifier, PairFeaturizer, Scored, embedding_feature, logit_feature

LIKELY, NEIGHBOURS = 0.01, 2  # a pair is kept if it has this probability, or is among a row's likeliest
BACKGROUND = 0.05  # inside a cluster, a pair that was never compared says little against it


def _learn_from_the_table(problem: Records, scored: Scored) -> Scored:
    """The table's likely duplicates show which of its columns to trust."""
    return scored._replace(unadapted=agreement.self_taught(problem.size, scored.evidence.extra, scored.unadapted))


def _clustering(problem: Records, evidence: Evidence, logit: np.ndarray) -> ClusteringInstance:
    kept = (best_rank(evidence.pairs, logit) < NEIGHBOURS) | (sigmoid(logit) >= LIKELY)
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


class TypedColumnsFeaturizer(PairFeaturizer):
    """Tells short texts, long texts, codes and quantities apart, and compares each in its own way. It is shipped."""

    NAME = "typed-columns"
    PROBLEM = Records

    _rewriting = staticmethod(rewriting.typed_columns)
    _evidence = staticmethod(by_type.evidence)
    _classifier = PairClassifier(strength=0.01, context=agreement.context, units=24, networks=4, balance=0.6)
    _rules = (_learn_from_the_table,)
    _instance = staticmethod(_clustering)


class TextColumnsFeaturizer(PairFeaturizer):
    """Compares every column as a short text. Models that users saved with mapgym 0.1.0 hold its weights."""

    NAME = "text-columns"
    PROBLEM = Records

    _evidence = staticmethod(comparison.evidence)
    _classifier = PairClassifier(strength=0.01, context=agreement.context, units=48, balance=0.6)
    _rules = (_learn_from_the_table,)
    _instance = staticmethod(_clustering)
