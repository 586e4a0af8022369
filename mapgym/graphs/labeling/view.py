"""A labeling as a graph: an edge is a factor on two variables, or joins a span to the one that holds it."""

import numpy as np

from mapgym.graphs.labeling.data import NO_PARENT, LabelingData
from mapgym.graphs.labeling.interactions import FIRST, SECOND, TABLE
from mapgym.graphs.labeling.kernels import LabelingState
from mapgym.graphs.labeling.state import probabilities
from mapgym.graphs.view import Columns, View, recency

HOLDS = "is."  # followed by a label: whether the variable has it


class LabelingView(View):
    GROUPS_ARE_LABELS = True

    def __init__(self, instance: LabelingData) -> None:
        size, labels = instance.scores.shape
        factors = instance.interactions
        self._pairs = factors.pairs
        self._tables = factors.tables.reshape(-1, labels, labels)
        children = np.flatnonzero(instance.parents != NO_PARENT)
        nestings = np.column_stack([instance.parents[children], children])
        self.edges = np.concatenate([self._pairs[:, :TABLE], nestings])
        self._is_nesting = np.arange(len(self.edges)) >= len(self._pairs)
        self._variables = np.arange(size)
        self._one_hot = np.eye(labels, dtype=np.float32)
        self._probabilities = probabilities(instance.scores)
        self._fixed = np.column_stack([self._variables / size, instance.stages, self.log_degrees(size)])

    @staticmethod
    def node_names(instance: LabelingData) -> tuple[str, ...]:
        return (
            *("position", "stage", "log_degree", "local", "probability", "labelled", "recency"),
            *(f"probability.{label}" for label in instance.labels),
            *(f"{HOLDS}{label}" for label in instance.labels),
        )

    @staticmethod
    def edge_names(instance: LabelingData) -> tuple[str, ...]:
        return ("nesting", "label_pairs")

    @staticmethod
    def edge_count(instance: LabelingData) -> int:
        return len(instance.interactions.pairs) + int((instance.parents != NO_PARENT).sum())

    @staticmethod
    def group_count(instance: LabelingData) -> int:
        return len(instance.labels)

    def node_columns(self, search: LabelingState) -> Columns:
        labeling = search.labeling
        labels = labeling.labels
        return (
            self._fixed,
            labeling.scores[self._variables, labels],
            self._probabilities[self._variables, labels],
            labels != labeling.null,
            recency(search.moves_made, search.moved_at),
            self._probabilities,
            self._one_hot[labels],
        )

    def edge_columns(self, search: LabelingState) -> Columns:
        labels, pairs = search.labeling.labels, self._pairs
        scores = np.zeros(len(self.edges))
        scores[: len(pairs)] = self._tables[pairs[:, TABLE], labels[pairs[:, FIRST]], labels[pairs[:, SECOND]]]
        return self._is_nesting, scores
