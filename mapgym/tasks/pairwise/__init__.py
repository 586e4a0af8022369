"""The featurizer of a clustering task, which scores pairs of items. `PairFeaturizer` says what one consists of."""

from mapgym.tasks.pairwise.classifier import PairClassifier
from mapgym.tasks.pairwise.evidence import Evidence, Knowledge, Scored
from mapgym.tasks.pairwise.extractors import background, embedding_feature, logit_feature
from mapgym.tasks.pairwise.featurizer import OPTIONS, PairFeaturizer

__all__ = [
    "OPTIONS",
    "Evidence",
    "Knowledge",
    "PairClassifier",
    "PairFeaturizer",
    "Scored",
    "background",
    "embedding_feature",
    "logit_feature",
]
