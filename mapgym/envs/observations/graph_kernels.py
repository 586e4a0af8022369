"""Writing graph observations: one, or all those of a batch."""

from typing import Any

import numpy as np

from mapgym.compiled.jit import inlined, kernel
from mapgym.compiled.record_types import record_at
from mapgym.compiled.records import RecordList, entry
from mapgym.graphs.view import ViewArrays, write_features

NO_GROUP = -1  # in `assignment`, for padding; in `row_items`, for an item that stays where it is
KEYS = ("action_mask", "nodes", "node_mask", "edges", "edge_features", "edge_mask", "assignment", "row_items")


@inlined
def _copy_padded(source: np.ndarray, target: np.ndarray) -> None:
    cells, room = source.flat, target.flat
    for cell in range(source.size):
        room[cell] = cells[cell]
    for cell in range(source.size, target.size):
        room[cell] = 0


@kernel
def write_graph(
    view: ViewArrays,
    search: Any,
    mask: np.ndarray,
    nodes: np.ndarray,
    node_mask: np.ndarray,
    edges: np.ndarray,
    edge_features: np.ndarray,
    edge_mask: np.ndarray,
    assignment: np.ndarray,
    row_items: np.ndarray,
) -> None:
    """The arrays are those of `KEYS`, and must have room for the instance."""
    _copy_padded(view.node_features, nodes)
    _copy_padded(view.edge_features, edge_features)
    _copy_padded(view.edges, edges)
    for edge in range(len(edge_mask)):
        edge_mask[edge] = edge < len(view.edges)
    for node in range(len(node_mask)):
        node_mask[node] = node < view.size
        assignment[node] = NO_GROUP
    write_features(view, search, nodes, edge_features, assignment)

    moves = search.moves
    for row in range(len(row_items)):
        for node in range(len(node_mask)):
            row_items[row, node] = NO_GROUP
        if row < moves.rows and mask[row]:  # a masked row counts as a keep, so it moves nothing
            for k in range(moves.first[row], moves.first[row + 1]):
                if moves.groups[k] != assignment[moves.items[k]]:
                    row_items[row, moves.items[k]] = moves.groups[k]


@kernel
def write_graphs(
    like: ViewArrays,
    episodes: RecordList,
    skipped: np.ndarray,
    mask: np.ndarray,
    nodes: np.ndarray,
    node_mask: np.ndarray,
    edges: np.ndarray,
    edge_features: np.ndarray,
    edge_mask: np.ndarray,
    assignment: np.ndarray,
    row_items: np.ndarray,
) -> None:
    """`like` is any view of the episodes' structure."""
    for k in range(len(skipped)):
        if not skipped[k]:
            episode = entry(episodes, k)
            view = record_at(like, episode.view_address)
            write_graph(
                view,
                episode.search,
                mask[k],
                nodes[k],
                node_mask[k],
                edges[k],
                edge_features[k],
                edge_mask[k],
                assignment[k],
                row_items[k],
            )
