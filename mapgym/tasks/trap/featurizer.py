"""From similarities to a clustering instance."""

import numpy as np

from mapgym.graphs.clustering import ClusteringInstance, PairFeature
from mapgym.learning.logistic import sigmoid
from mapgym.tasks.pairwise import Evidence, Knowledge, PairFeaturizer
from mapgym.tasks.trap.generator import Similarities


class SimilarityFeaturizer(PairFeaturizer):
    NAME = "similarities"
    PROBLEM = Similarities

    @staticmethod
    def _evidence(problem: Similarities, knowledge: Knowledge) -> Evidence:
        return Evidence(problem.pairs, {"similarity": problem.values})

    @staticmethod
    def _instance(problem: Similarities, evidence: Evidence, logit: np.ndarray) -> ClusteringInstance:
        features = [PairFeature("similarity", problem.values, bins=(0.375, 0.625))]
        # Pairs are compared without regard to their clusters, so one that was not compared is an even bet.
        return ClusteringInstance(
            problem.size, problem.pairs, sigmoid(logit), features, background=0.5, name=problem.name
        )
