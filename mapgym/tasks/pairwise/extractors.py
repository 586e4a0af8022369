"""What most featurizers put into an instance, given the evidence and the logits."""

import numpy as np

from mapgym.graphs.clustering import PairFeature
from mapgym.learning.logistic import sigmoid
from mapgym.tasks.pairwise.evidence import Evidence


def logit_feature(logit: np.ndarray) -> PairFeature:
    """The classifier's log odds, scaled to about the range of the other extractors."""
    return PairFeature("logit", np.clip(logit, -8, 8) / 4, "sum")


def embedding_feature(evidence: Evidence, kept: np.ndarray) -> PairFeature:
    """Zero without an encoder, so that the features' names do not depend on it."""
    return PairFeature("embedding", evidence.columns.get("embedding", np.zeros(len(kept)))[kept], "sum")


def background(dropped: np.ndarray) -> float:
    """The probability of a pair that is no candidate, judged by the logits of those that just missed the cut."""
    return float(np.clip(sigmoid(dropped).mean(), 1e-3, 0.5)) if len(dropped) else 1e-3
