"""A factor graph in the graph observation."""

import itertools
from typing import Any

import numpy as np

from mapgym.graphs.view import Columns, View, strongest_first
from mapgym.graphs.walks.kernels import Walk
from mapgym.graphs.walks.view import WALK_NAMES, in_units, walk_columns


class FactorGraphView(View):
    """Every two variables of a factor have an edge. Tables differ in shape, so an edge has only a summary of its own.

    A factor's *shortfall* is how far the entry that the labels select lies below its highest.
    """

    def __init__(self, instance: Any) -> None:
        graph = instance.incidence
        arities = instance.tables.arities
        starts = graph.table_first[:-1]
        self._highest = np.maximum.reduceat(graph.entries, starts)
        spreads = in_units(self._highest - np.minimum.reduceat(graph.entries, starts), instance.unit)

        factors = [np.empty(0, np.int64)]
        edges = [np.empty((0, 2), np.int64)]
        for arity in np.unique(arities).tolist():
            alike = np.flatnonzero(arities == arity)
            for places in itertools.combinations(range(arity), 2):
                factors.append(alike)
                edges.append(graph.scopes[graph.scope_first[alike, None] + np.array(places)])
        order = strongest_first(spreads[np.concatenate(factors)])
        self.edges = np.concatenate(edges)[order]
        self._factors = np.concatenate(factors)[order]  # by edge
        self._fixed_by_edge = np.column_stack([arities[self._factors], spreads[self._factors]])

        self._unary = np.flatnonzero(arities == 1)
        self._unary_variables = graph.scopes[graph.scope_first[self._unary]]
        log_degrees = self.log_degrees(instance.size)
        self._fixed_by_node = np.column_stack([log_degrees, np.log(instance.domains), graph.is_movable])

    @staticmethod
    def node_names(instance: Any) -> tuple[str, ...]:
        return ("log_degree", "log_labels", "movable", "unary_shortfall", "as_in_best", *WALK_NAMES)

    @staticmethod
    def edge_names(instance: Any) -> tuple[str, ...]:
        return ("arity", "spread", "shortfall", "forbidden")

    @staticmethod
    def edge_count(instance: Any) -> int:
        arities = instance.tables.arities
        return int((arities * (arities - 1) // 2).sum())

    @staticmethod
    def group_count(instance: Any) -> int:
        return int(instance.domains.max())

    def _shortfalls(self, search: Walk, factors: np.ndarray) -> np.ndarray:
        labels = search.position
        return self._highest[factors] - labels.graph.entries[labels.selected[factors]]

    def node_columns(self, search: Walk) -> Columns:
        labels = search.position.group
        unary = np.bincount(self._unary_variables, self._shortfalls(search, self._unary), len(labels))
        return self._fixed_by_node, in_units(unary, search.unit), labels == search.best.group, *walk_columns(search)

    def edge_columns(self, search: Walk) -> Columns:
        graph = search.position.graph
        forbidden = np.zeros(len(self.edges))
        if graph.has_zeros:
            forbidden = graph.is_zero[search.position.selected[self._factors]]
        return self._fixed_by_edge, in_units(self._shortfalls(search, self._factors), search.unit), forbidden
