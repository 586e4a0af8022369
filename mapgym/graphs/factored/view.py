"""A factor graph in the graph observation."""

import itertools
from typing import Any

import numpy as np

from mapgym.compiled.jit import compiled, inlined
from mapgym.compiled.records import Floats, Ints
from mapgym.graphs.view import View, ViewArrays, strongest_first, write_features
from mapgym.graphs.walks.kernels import Walk
from mapgym.graphs.walks.view import WALK_NAMES, all_in_units, in_units, write_walk_features

NODE_NAMES = ("log_degree", "log_labels", "movable", "unary_shortfall", "as_in_best", *WALK_NAMES)
EDGE_NAMES = ("arity", "spread", "shortfall", "forbidden")
UNARY_SHORTFALL, AS_IN_BEST = map(NODE_NAMES.index, ("unary_shortfall", "as_in_best"))
SHORTFALL, FORBIDDEN = map(EDGE_NAMES.index, ("shortfall", "forbidden"))


class FactorArrays(ViewArrays):
    highest: Floats  # by factor: its highest entry
    factors: Ints  # by edge


class FactorGraphView(View):
    """Every two variables of a factor have an edge. Tables differ in shape, so an edge has only a summary of its own.

    A factor's *shortfall* is how far the entry that the labels select lies below its highest.
    """

    def __init__(self, instance: Any) -> None:
        graph = instance.incidence
        arities = instance.tables.arities
        highest = instance.tables.highest(graph.entries)
        spreads = all_in_units(highest + instance.tables.highest(-graph.entries), instance.unit)

        factors = [np.empty(0, np.int64)]
        edges = [np.empty((0, 2), np.int64)]
        for arity in np.unique(arities).tolist():
            alike = np.flatnonzero(arities == arity)
            for places in itertools.combinations(range(arity), 2):
                factors.append(alike)
                edges.append(graph.scopes[graph.scope_first[alike, None] + np.array(places)])
        order = strongest_first(spreads[np.concatenate(factors)])
        of_edge = np.concatenate(factors)[order]
        by_node = {"log_labels": np.log(instance.domains), "movable": graph.is_movable}
        by_edge = {"arity": arities[of_edge], "spread": spreads[of_edge]}
        self.arrays = FactorArrays(
            **self.common_fields(instance, np.concatenate(edges)[order], by_node, by_edge),
            highest=highest,
            factors=of_edge,
        )

    @staticmethod
    def node_names(instance: Any) -> tuple[str, ...]:
        return NODE_NAMES

    @staticmethod
    def edge_names(instance: Any) -> tuple[str, ...]:
        return EDGE_NAMES

    @staticmethod
    def edge_count(instance: Any) -> int:
        arities = instance.tables.arities
        return int((arities * (arities - 1) // 2).sum())

    @staticmethod
    def group_count(instance: Any) -> int:
        return int(instance.domains.max())


@inlined
def _shortfall(view: FactorArrays, walk: Walk, factor: int) -> float:
    return view.highest[factor] - walk.position.graph.entries[walk.position.selected[factor]]


@write_features.register(FactorArrays)
@compiled
def _write(view: FactorArrays, walk: Walk, nodes: np.ndarray, edges: np.ndarray, assignment: np.ndarray) -> None:
    graph = walk.position.graph
    write_walk_features(walk, nodes, assignment)
    for variable in range(view.size):
        unary = 0.0
        for k in range(graph.place_first[variable], graph.place_first[variable + 1]):
            factor = graph.owners[graph.places[k]]
            if graph.scope_first[factor + 1] - graph.scope_first[factor] == 1:
                unary += _shortfall(view, walk, factor)
        nodes[variable, UNARY_SHORTFALL] = in_units(unary, walk.unit)
        nodes[variable, AS_IN_BEST] = assignment[variable] == walk.best.group[variable]
    for edge in range(len(view.edges)):
        edges[edge, SHORTFALL] = in_units(_shortfall(view, walk, view.factors[edge]), walk.unit)
        if graph.has_zeros:
            edges[edge, FORBIDDEN] = graph.is_zero[walk.position.selected[view.factors[edge]]]
