"""Labelings: their state, moves, proposers, factors, constraints, metric and exact inference."""

from mapgym.graphs.labeling.constraints import Constraint
from mapgym.graphs.labeling.factors import LabelPairs, LabelSequence, SequenceScores
from mapgym.graphs.labeling.formulas import all_of, any_of, has, total
from mapgym.graphs.labeling.instance import LabelingInstance
from mapgym.graphs.labeling.metrics import LabelingGold

__all__ = [
    "Constraint",
    "LabelPairs",
    "LabelSequence",
    "LabelingGold",
    "LabelingInstance",
    "SequenceScores",
    "all_of",
    "any_of",
    "has",
    "total",
]
