"""What the labeling tasks share: a featurizer, its linear classifier, and the training of that."""

from mapgym.tasks.labelwise.classifier import NULL
from mapgym.tasks.labelwise.featurizer import LabelFeaturizer

__all__ = ["NULL", "LabelFeaturizer"]
