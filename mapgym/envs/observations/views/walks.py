"""The search track's models as graphs. As in the rows, gains and weights are divided by the instance's unit."""

import itertools

import numpy as np

from mapgym.envs.observations.rows import BOUND
from mapgym.envs.observations.views.view import Columns, View, log_cluster_sizes, strongest_first
from mapgym.graphs.factored import FactorGraph
from mapgym.graphs.signed import SignedGraph
from mapgym.graphs.walks.kernels import Walk
from mapgym.graphs.walks.sweeps import write_best_gains

WALK_NAMES = ("best_gain", "log_age", "log_times_moved")


def _in_units(values: np.ndarray, unit: float) -> np.ndarray:
    return np.clip(values / unit, -BOUND / 2, BOUND / 2)


def _walk_columns(walk: Walk) -> Columns:
    """Those of `WALK_NAMES`. An item that cannot move has a best gain of 0."""
    memory = walk.memory
    gains = np.empty(len(memory.moved_at))
    write_best_gains(walk.position, gains)
    gains[gains == -np.inf] = 0
    return _in_units(gains, walk.unit), np.log1p(memory.clock - memory.moved_at), np.log1p(memory.times_moved)


class SignedGraphView(View):
    def __init__(self, instance: SignedGraph) -> None:
        order = strongest_first(np.abs(instance.weights))
        self.edges = instance.pairs[order]
        self._ends = np.ascontiguousarray(self.edges.T)
        self._weights = _in_units(instance.weights[order], instance.unit).astype(np.float32)
        self._log_degrees = self.log_degrees(instance.size)

    @staticmethod
    def node_names(instance: SignedGraph) -> tuple[str, ...]:
        return ("log_degree", "log_cluster_size", *WALK_NAMES)

    @staticmethod
    def edge_names(instance: SignedGraph) -> tuple[str, ...]:
        return ("together", "weight")

    @staticmethod
    def edge_count(instance: SignedGraph) -> int:
        return len(instance.pairs)

    def node_columns(self, search: Walk) -> Columns:
        return self._log_degrees, log_cluster_sizes(search.position.group), *_walk_columns(search)

    def edge_columns(self, search: Walk) -> Columns:
        first, second = search.position.group.take(self._ends)
        return first == second, self._weights


class FactorGraphView(View):
    """Every two variables of a factor have an edge. Tables differ in shape, so an edge has only a summary of its own.

    A factor's *shortfall* is how far the entry that the labels select lies below its highest.
    """

    def __init__(self, instance: FactorGraph) -> None:
        graph = instance.incidence
        arities = instance.tables.arities
        starts = graph.table_first[:-1]
        self._highest = np.maximum.reduceat(graph.entries, starts)
        spreads = _in_units(self._highest - np.minimum.reduceat(graph.entries, starts), instance.unit)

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
    def node_names(instance: FactorGraph) -> tuple[str, ...]:
        return ("log_degree", "log_labels", "movable", "unary_shortfall", "as_in_best", *WALK_NAMES)

    @staticmethod
    def edge_names(instance: FactorGraph) -> tuple[str, ...]:
        return ("arity", "spread", "shortfall", "forbidden")

    @staticmethod
    def edge_count(instance: FactorGraph) -> int:
        arities = instance.tables.arities
        return int((arities * (arities - 1) // 2).sum())

    @staticmethod
    def group_count(instance: FactorGraph) -> int:
        return int(instance.domains.max())

    def _shortfalls(self, search: Walk, factors: np.ndarray) -> np.ndarray:
        labels = search.position
        return self._highest[factors] - labels.graph.entries[labels.selected[factors]]

    def node_columns(self, search: Walk) -> Columns:
        labels = search.position.group
        unary = np.bincount(self._unary_variables, self._shortfalls(search, self._unary), len(labels))
        return self._fixed_by_node, _in_units(unary, search.unit), labels == search.best.group, *_walk_columns(search)

    def edge_columns(self, search: Walk) -> Columns:
        graph = search.position.graph
        forbidden = np.zeros(len(self.edges))
        if graph.has_zeros:
            forbidden = graph.is_zero[search.position.selected[self._factors]]
        return self._fixed_by_edge, _in_units(self._shortfalls(search, self._factors), search.unit), forbidden
