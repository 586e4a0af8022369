"""Two knowledge graphs as one graph with two components. A link shows as a cluster of two."""

import numpy as np

from mapgym.compiled.jit import compiled
from mapgym.compiled.records import Longs
from mapgym.graphs.alignment.data import AlignmentData
from mapgym.graphs.alignment.graph import NO_EDGE, NOBODY, WEIGHT, cell_of, edge_between
from mapgym.graphs.alignment.kernels import AlignmentState
from mapgym.graphs.view import View, ViewArrays, recency, strongest_first, write_features

NODE_NAMES = ("side", "log_degree", "given", "linked", "linked_neighbours", "agreeing_neighbours", "recency")
EDGE_NAMES = ("weight", "both_linked", "shared", "strength")
LINKED, LINKED_NEIGHBOURS, AGREEING_NEIGHBOURS, RECENCY = range(NODE_NAMES.index("linked"), len(NODE_NAMES))
BOTH_LINKED, SHARED, SHARED_STRENGTH = range(EDGE_NAMES.index("both_linked"), len(EDGE_NAMES))


class AlignmentArrays(ViewArrays):
    indices: Longs  # by edge: its place in the graph's lists


class AlignmentView(View):
    def __init__(self, instance: AlignmentData) -> None:
        graph = instance.graph
        entity = np.repeat(np.arange(graph.size), np.diff(graph.first))
        once = np.flatnonzero(entity < graph.neighbour)
        weight = np.abs(graph.edge[once, WEIGHT])
        order = strongest_first(weight)
        indices = once[order]
        edges = np.column_stack([entity[indices], graph.neighbour[indices]])
        by_node = {
            "side": np.arange(graph.size) >= graph.sources,
            "log_degree": graph.log_degree,
            "given": graph.given != NOBODY,
        }
        fields = self.common_fields(instance, edges, by_node, {"weight": weight[order]})
        self.arrays = AlignmentArrays(**fields, indices=indices)

    @staticmethod
    def node_names(instance: AlignmentData) -> tuple[str, ...]:
        return NODE_NAMES

    @staticmethod
    def edge_names(instance: AlignmentData) -> tuple[str, ...]:
        return EDGE_NAMES

    @staticmethod
    def edge_count(instance: AlignmentData) -> int:
        return len(instance.graph.neighbour) // 2


@write_features.register(AlignmentArrays)
@compiled
def _write(
    view: AlignmentArrays, search: AlignmentState, nodes: np.ndarray, edges: np.ndarray, assignment: np.ndarray
) -> None:
    matching = search.known.matching
    graph, partner = matching.graph, matching.partner
    for entity in range(view.size):
        is_linked = partner[entity] != NOBODY
        assignment[entity] = partner[entity] if is_linked and entity < graph.sources else entity
        nodes[entity, LINKED] = is_linked
        nodes[entity, LINKED_NEIGHBOURS] = matching.linked_neighbours[entity]
        nodes[entity, AGREEING_NEIGHBOURS] = matching.support[entity]
        nodes[entity, RECENCY] = recency(matching.moves_made, matching.moved_at[entity])
    for edge in range(len(view.edges)):
        one, other = partner[view.edges[edge, 0]], partner[view.edges[edge, 1]]
        if one == NOBODY or other == NOBODY:
            continue
        edges[edge, BOTH_LINKED] = 1
        twin = edge_between(graph, one, other)
        if twin != NO_EDGE:
            cell = cell_of(graph, view.indices[edge]) + cell_of(graph, twin)
            edges[edge, SHARED] = 1
            edges[edge, SHARED_STRENGTH] = search.known.agreement.strength[cell]
