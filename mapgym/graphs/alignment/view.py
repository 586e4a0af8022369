"""Two knowledge graphs as one graph with two components. A link shows as a cluster of two."""

import numpy as np

from mapgym.compiled.jit import kernel
from mapgym.graphs.alignment.agreement import STRENGTH
from mapgym.graphs.alignment.data import AlignmentData
from mapgym.graphs.alignment.evidence import LinkEvidence
from mapgym.graphs.alignment.graph import NO_EDGE, NOBODY, WEIGHT, cell_of, edge_between
from mapgym.graphs.alignment.kernels import AlignmentState
from mapgym.graphs.view import Columns, View, recency, strongest_first


class AlignmentView(View):
    def __init__(self, instance: AlignmentData) -> None:
        graph = instance.graph
        entity = np.repeat(np.arange(graph.size), np.diff(graph.first))
        once = np.flatnonzero(entity < graph.neighbour)
        weight = np.abs(graph.edge[once, WEIGHT])
        order = strongest_first(weight)
        self._indices = once[order]
        self._weights = weight[order]
        self.edges = np.column_stack([entity[self._indices], graph.neighbour[self._indices]])
        self._fixed = np.column_stack([np.arange(graph.size) >= graph.sources, graph.log_degree, graph.given != NOBODY])

    @staticmethod
    def node_names(instance: AlignmentData) -> tuple[str, ...]:
        return ("side", "log_degree", "given", "linked", "linked_neighbours", "agreeing_neighbours", "recency")

    @staticmethod
    def edge_names(instance: AlignmentData) -> tuple[str, ...]:
        return ("weight", "both_linked", "shared", "strength")

    @staticmethod
    def edge_count(instance: AlignmentData) -> int:
        return len(instance.graph.neighbour) // 2

    def node_columns(self, search: AlignmentState) -> Columns:
        matching = search.known.matching
        counts = (matching.partner != NOBODY, matching.linked_neighbours, matching.support)
        return self._fixed, *counts, recency(matching.moves_made, matching.moved_at)

    def edge_columns(self, search: AlignmentState) -> Columns:
        columns = np.zeros((len(self.edges), 3), np.float32)
        _write_edges(search.known, self.edges, self._indices, columns)
        return self._weights, columns


@kernel
def _write_edges(known: LinkEvidence, edges: np.ndarray, indices: np.ndarray, columns: np.ndarray) -> None:
    graph, partner = known.matching.graph, known.matching.partner
    for row in range(len(edges)):
        one, other = partner[edges[row, 0]], partner[edges[row, 1]]
        if one == NOBODY or other == NOBODY:
            continue
        columns[row, 0] = 1
        twin = edge_between(graph, one, other)
        if twin != NO_EDGE:
            columns[row, 1] = 1
            columns[row, 2] = known.agreement.table[cell_of(graph, indices[row]) + cell_of(graph, twin), STRENGTH]
