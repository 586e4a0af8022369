"""The observation that also shows the instance as a graph, the current answer, and what each row moves."""

import weakref
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from gymnasium import spaces

from mapgym.envs.observations.rows import Observation, RowObserver
from mapgym.errors import UsageError
from mapgym.graphs.capabilities import Viewable, require
from mapgym.graphs.interface import BOUND, Instance, Search
from mapgym.graphs.view import Columns, View

NO_GROUP = -1  # in `assignment`, for padding; in `row_items`, for an item that stays where it is
MOST_BYTES = 2**30  # of one observation

_views: weakref.WeakKeyDictionary[Instance, View] = weakref.WeakKeyDictionary()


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

    def extend(self, observation: Observation, instance: Instance, search: Search) -> None:
        view = _views.get(instance)
        if view is None:
            view = _views[instance] = view_of(instance)(instance)
        assignment = search.assignment
        _write_table(observation["nodes"], view.node_columns(search.record))
        _write_table(observation["edges"], [view.edges])
        _write_table(observation["edge_features"], view.edge_columns(search.record))
        _write_padded(observation["node_mask"], len(assignment), 1, 0)
        _write_padded(observation["edge_mask"], len(view.edges), 1, 0)
        _write_padded(observation["assignment"], len(assignment), assignment, NO_GROUP)
        _write_row_items(observation["row_items"], search.record.moves, observation["action_mask"], assignment)


def _write_table(table: np.ndarray, columns: Columns) -> None:
    count = len(columns[0])
    first = 0
    for column in columns:
        block = column[:, None] if column.ndim == 1 else column
        table[:count, first : first + block.shape[1]] = block
        first += block.shape[1]
    table[count:] = 0


def _write_padded(array: np.ndarray, count: int, values: np.ndarray | int, padding: int) -> None:
    array[:count] = values
    array[count:] = padding


def _write_row_items(row_items: np.ndarray, moves: Any, mask: np.ndarray, assignment: np.ndarray) -> None:
    """A masked row counts as a keep, so it moves nothing."""
    first = moves.first[: moves.rows + 1]
    rows = np.repeat(np.arange(len(first) - 1), first[1:] - first[:-1])
    items, groups = moves.items[: len(rows)], moves.groups[: len(rows)]
    row_items.fill(NO_GROUP)
    row_items[rows, items] = np.where((mask[rows] != 0) & (groups != assignment[items]), groups, NO_GROUP)
