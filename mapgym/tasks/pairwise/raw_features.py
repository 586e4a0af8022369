"""What the tasks' raw features share. No label is read here: a fixed similarity stands where the classifier stood."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from mapgym.graphs.clustering import PairFeature
from mapgym.learning.neighbours import group_sum
from mapgym.tasks.pairwise.evidence import Evidence

RAW_BACKGROUND = 0.01  # the probability of a pair that is no candidate


class RawEvidence(NamedTuple):
    evidence: Evidence
    similarity: np.ndarray  # of each pair, from 0 to 1. It ranks the candidates.
    cutoff: float  # the similarity above which the decoders link a pair
    relative: bool  # see `summed_features`


def raw_probability(similarity: np.ndarray, cutoff: float) -> np.ndarray:
    """The similarity, stretched so that `cutoff` lies at the decoders' threshold of 0.5."""
    return np.interp(similarity, (0, cutoff, 1), (0, 0.5, 1))


def summed_features(
    evidence: Evidence, kept: np.ndarray, without: Collection[str], *, relative: bool = False
) -> list[PairFeature]:
    """An extractor of the kind "sum" for each column of the evidence.

    If `relative`, a value is less the mean over the candidates of the pair's first item. What all rivals share says
    nothing about which is right, and a learner by gradient steps is slow to find that out.
    """
    owners = evidence.pairs[kept, 0]
    rivals = np.bincount(owners)[owners]
    features = []
    for name, column in evidence.columns.items():
        if name not in without:
            values = column[kept]
            if relative:
                values = values - group_sum(values, owners) / rivals
            features.append(PairFeature(name, values, "sum"))
    return features
