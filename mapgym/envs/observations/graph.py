"""The observation that also shows the instance as a graph, the current answer, and what each row moves."""

import weakref
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from gymnasium import spaces

from mapgym.compiled.interpreted import INTERPRETED
from mapgym.compiled.records import RecordList
from mapgym.envs.observations.graph_kernels import KEYS, NO_GROUP, write_graph, write_graphs
from mapgym.envs.observations.rows import Observation, RowObserver
from mapgym.errors import UsageError
from mapgym.graphs.capabilities import Viewable, require
from mapgym.graphs.interface import BOUND, Instance, Search
from mapgym.graphs.view import View, ViewArrays

MOST_BYTES = 2**30  # of one observation

_views: weakref.WeakKeyDictionary[Instance, ViewArrays] = weakref.WeakKeyDictionary()


def view_of(instance: Instance) -> type[View]:
    return require(instance, Viewable, "observation='graph'").VIEW


class Extent(NamedTuple):
    """What the arrays have room for."""

    nodes: int
    edges: int
    groups: int

    @classmethod
    def of(cls, instance: Instance) -> Self:
        view = view_of(instance)
        return cls(instance.size, view.edge_count(instance), view.group_count(instance))

    @classmethod
    def covering(cls, extents: Iterable[Iterable[int]]) -> Self:
        return cls(*map(max, zip(*extents, strict=True)))


class GraphObserver(RowObserver):
    """The keys of `RowObserver`, and those of the graph. Each array has its real entries first, and then padding."""

    EXTENDS = True
    EXTENDS_BATCHES = not INTERPRETED

    def __init__(self, rows: int, columns: int, state_size: int, example: Instance, extent: Extent) -> None:
        super().__init__(rows, columns, state_size)
        view = view_of(example)
        self.node_feature_names = view.node_names(example)
        self.edge_feature_names = view.edge_names(example)
        self.extent = extent._replace(edges=max(extent.edges, 1))  # libraries refuse an empty array
        nodes, edges, _ = self.extent
        size = 4 * (nodes * (len(self.node_feature_names) + rows) + edges * (len(self.edge_feature_names) + 2))
        if size > MOST_BYTES:
            raise UsageError(
                f"With {nodes:,} nodes, {edges:,} edges and {rows:,} rows, one graph observation would take "
                f"{size / 2**30:.1f} GB, and the limit is {MOST_BYTES // 2**30}. Use fewer rows, or observation='rows'."
            )

    def space(self) -> spaces.Dict:
        nodes, edges, groups = self.extent
        graph_spaces: dict[str, spaces.Space] = {
            "nodes": spaces.Box(-BOUND, BOUND, (nodes, len(self.node_feature_names)), np.float32),
            "node_mask": spaces.MultiBinary(nodes),
            "edges": spaces.Box(0, nodes, (edges, 2), np.int32),
            "edge_features": spaces.Box(-BOUND, BOUND, (edges, len(self.edge_feature_names)), np.float32),
            "edge_mask": spaces.MultiBinary(edges),
            "assignment": spaces.Box(NO_GROUP, groups, (nodes,), np.int32),
            "row_items": spaces.Box(NO_GROUP, groups, (self.rows, nodes), np.int32),
        }
        return spaces.Dict(dict(super().space().spaces) | graph_spaces)

    def empty(self) -> Observation:
        nodes, edges, _ = self.extent
        return super().empty() | {
            "nodes": np.empty((nodes, len(self.node_feature_names)), np.float32),
            "node_mask": np.empty(nodes, np.int8),
            "edges": np.empty((edges, 2), np.int32),
            "edge_features": np.empty((edges, len(self.edge_feature_names)), np.float32),
            "edge_mask": np.empty(edges, np.int8),
            "assignment": np.empty(nodes, np.int32),
            "row_items": np.empty((self.rows, nodes), np.int32),
        }

    def view_for(self, instance: Instance) -> ViewArrays:
        arrays = _views.get(instance)
        if arrays is None:
            arrays = _views[instance] = view_of(instance)(instance).arrays
        nodes, edges, _ = self.extent
        if arrays.size > nodes or len(arrays.edges) > edges:
            raise UsageError(
                f"{instance.name!r} has {arrays.size:,} nodes and {len(arrays.edges):,} edges, and the observation has "
                f"room for {nodes:,} and {edges:,}. Give pad_to=(nodes, edges) for the largest instance."
            )
        if arrays.node_features.shape[1] != len(self.node_feature_names):
            raise UsageError(f"{instance.name!r} has other labels than the first instance. All must share theirs.")
        return arrays

    def extend(self, observation: Observation, instance: Instance, search: Search) -> None:
        write_graph(self.view_for(instance), search.record, *(observation[key] for key in KEYS))

    def extend_batch(self, observations: Observation, view: Any, episodes: RecordList, skipped: np.ndarray) -> None:
        write_graphs(view, episodes, skipped, *(observations[key] for key in KEYS))
