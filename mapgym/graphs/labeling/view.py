"""A labeling as a graph: an edge is a factor on two variables, or joins a span to the one that holds it."""

import numpy as np

from mapgym.compiled.jit import compiled
from mapgym.compiled.records import Floats, Ints
from mapgym.graphs.labeling.data import NO_PARENT, LabelingData
from mapgym.graphs.labeling.interactions import TABLE
from mapgym.graphs.labeling.kernels import LabelingState
from mapgym.graphs.labeling.state import probabilities
from mapgym.graphs.view import View, ViewArrays, recency, write_features

HOLDS = "is."  # followed by a label: whether the variable has it
NODE_NAMES = ("position", "stage", "log_degree", "local", "probability", "labelled", "recency")  # then two by label
EDGE_NAMES = ("nesting", "label_pairs")
LOCAL, PROBABILITY, LABELLED, RECENCY = map(NODE_NAMES.index, ("local", "probability", "labelled", "recency"))
LABEL_PAIRS = EDGE_NAMES.index("label_pairs")


class LabelingArrays(ViewArrays):
    table_of: Ints  # by edge, for those that are factors. They come first.
    entries: Floats  # of all the tables


class LabelingView(View):
    GROUPS_ARE_LABELS = True

    def __init__(self, instance: LabelingData) -> None:
        pairs = instance.interactions.pairs
        children = np.flatnonzero(instance.parents != NO_PARENT)
        edges = np.concatenate([pairs[:, :TABLE], np.column_stack([instance.parents[children], children])])
        by_node = {"position": np.arange(instance.size) / instance.size, "stage": instance.stages}
        for label, column in zip(instance.labels, probabilities(instance.scores).T, strict=True):
            by_node[f"probability.{label}"] = column
        self.arrays = LabelingArrays(
            **self.common_fields(instance, edges, by_node, {"nesting": np.arange(len(edges)) >= len(pairs)}),
            table_of=pairs[:, TABLE],
            entries=instance.interactions.tables.ravel(),
        )

    @staticmethod
    def node_names(instance: LabelingData) -> tuple[str, ...]:
        return (
            *NODE_NAMES,
            *(f"probability.{label}" for label in instance.labels),
            *(f"{HOLDS}{label}" for label in instance.labels),
        )

    @staticmethod
    def edge_names(instance: LabelingData) -> tuple[str, ...]:
        return EDGE_NAMES

    @staticmethod
    def edge_count(instance: LabelingData) -> int:
        return len(instance.interactions.pairs) + int((instance.parents != NO_PARENT).sum())

    @staticmethod
    def group_count(instance: LabelingData) -> int:
        return len(instance.labels)


@write_features.register(LabelingArrays)
@compiled
def _write(
    view: LabelingArrays, search: LabelingState, nodes: np.ndarray, edges: np.ndarray, assignment: np.ndarray
) -> None:
    labeling = search.labeling
    labels = labeling.scores.shape[1]
    for variable in range(view.size):
        label = labeling.labels[variable]
        assignment[variable] = label
        nodes[variable, LOCAL] = labeling.scores[variable, label]
        nodes[variable, PROBABILITY] = nodes[variable, len(NODE_NAMES) + label]
        nodes[variable, LABELLED] = label != labeling.null
        nodes[variable, RECENCY] = recency(search.moves_made, search.moved_at[variable])
        nodes[variable, len(NODE_NAMES) + labels + label] = 1
    for edge in range(len(view.table_of)):
        first, second = assignment[view.edges[edge, 0]], assignment[view.edges[edge, 1]]
        edges[edge, LABEL_PAIRS] = view.entries[(view.table_of[edge] * labels + first) * labels + second]
