"""Graph observations without their padding: as PyTorch tensors, or for PyTorch Geometric."""

import importlib.util
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mapgym import registry
from mapgym.envs.observations.graph_kernels import NO_GROUP
from mapgym.errors import MissingExtra, UsageError

registry.require_extra("torch", "Converting a graph observation")

import torch  # noqa: E402
from torch import Tensor  # noqa: E402

KEYS = (
    *("moves", "state", "action_mask"),
    *("nodes", "node_mask", "edges", "edge_features", "edge_mask", "assignment", "row_items"),
)


class GraphBatch(NamedTuple):
    """Several observations as one graph with a component for each. Nodes and rows are numbered through the batch."""

    moves: Tensor  # by observation, row and column
    state: Tensor
    action_mask: Tensor
    nodes: Tensor
    edges: Tensor  # rows of two nodes, each edge once
    edge_features: Tensor
    # A *group* is the nodes of one observation that share a cluster or a label.
    groups: Tensor  # by node
    group_count: int  # the last group is empty
    # For each item that a row moves
    moving_rows: Tensor
    moving_nodes: Tensor
    joined_groups: Tensor
    destinations: Tensor  # the number of the cluster or label, as `row_items` has it

    def to(self, device: torch.device) -> "GraphBatch":
        tensors: dict[str, Any] = {name: each for name, each in self._asdict().items() if isinstance(each, Tensor)}
        return self._replace(**{name: tensor.to(device) for name, tensor in tensors.items()})


def _as_batch(observation: Any) -> tuple[dict[str, np.ndarray], bool]:
    """The arrays with a batch dimension in front, and whether they came with one."""
    if not isinstance(observation, Mapping) or any(key not in observation for key in KEYS):
        raise UsageError("Expected a graph observation. Make the environment with observation='graph'.")
    arrays = {
        key: observation[key].cpu().numpy() if isinstance(observation[key], Tensor) else np.asarray(observation[key])
        for key in KEYS
    }
    if arrays["nodes"].ndim not in (2, 3):
        raise UsageError("Expected one graph observation, or a batch of them with one dimension in front.")
    if arrays["nodes"].ndim == 3:
        return arrays, True
    return {key: array[None] for key, array in arrays.items()}, False


def join_graphs(observation: Any, edges_per_node: int | None = None) -> GraphBatch:
    """From one observation, or a vector environment's. `edges_per_node` keeps only the strongest edges."""
    arrays, _ = _as_batch(observation)
    is_node = arrays["node_mask"] != 0
    sizes = is_node.sum(axis=1)
    first_node = np.cumsum(sizes) - sizes

    edge_counts = np.count_nonzero(arrays["edge_mask"], axis=1)
    if edges_per_node is not None:
        edge_counts = np.minimum(edge_counts, edges_per_node * sizes)
    edge_owners, edge_places = np.nonzero(np.arange(edge_counts.max()) < edge_counts[:, None])

    row_items = arrays["row_items"][:, :, : sizes.max()]
    owners, rows, items = np.unravel_index(np.flatnonzero(row_items != NO_GROUP), row_items.shape)
    destinations = row_items[owners, rows, items].astype(np.int64)

    assignment = arrays["assignment"].astype(np.int64)
    stride = 1 + max(assignment.max(), destinations.max(initial=0))
    keys, groups = np.unique((assignment + stride * np.arange(len(sizes))[:, None])[is_node], return_inverse=True)
    group_of_key = np.full(stride * len(sizes), len(keys))
    group_of_key[keys] = np.arange(len(keys))

    return GraphBatch(
        moves=torch.as_tensor(arrays["moves"]),
        state=torch.as_tensor(arrays["state"]),
        action_mask=torch.as_tensor(arrays["action_mask"] != 0),
        nodes=torch.as_tensor(arrays["nodes"][is_node]),
        edges=torch.as_tensor(arrays["edges"][edge_owners, edge_places].astype(int) + first_node[edge_owners, None]),
        edge_features=torch.as_tensor(arrays["edge_features"][edge_owners, edge_places]),
        groups=torch.as_tensor(groups),
        group_count=len(keys) + 1,
        moving_rows=torch.as_tensor(owners * row_items.shape[1] + rows),
        moving_nodes=torch.as_tensor(first_node[owners] + items),
        joined_groups=torch.as_tensor(group_of_key[stride * owners + destinations]),
        destinations=torch.as_tensor(destinations),
    )


def to_pyg(observation: Any) -> Any:
    """A PyTorch Geometric `Data` for one observation, or a `Batch` for a vector environment's.

    It has `x`, `edge_index` and `edge_attr`, with each edge in both directions. `assignment` and `row_items` have an
    entry for each node, so `row_items` is nodes by rows. `moves`, `state` and `action_mask` have one for each graph.
    """
    if importlib.util.find_spec("torch_geometric") is None:
        raise MissingExtra("to_pyg needs PyTorch Geometric, which is not installed: pip install torch_geometric")
    from torch_geometric.data import Batch, Data

    arrays, is_batch = _as_batch(observation)
    graphs = []
    for index in range(len(arrays["nodes"])):
        one = {key: array[index] for key, array in arrays.items()}
        is_node, is_edge = one["node_mask"] != 0, one["edge_mask"] != 0
        edges = torch.tensor(one["edges"][is_edge], dtype=torch.long).T
        graph = Data(
            x=torch.tensor(one["nodes"][is_node]),
            edge_index=torch.cat([edges, edges.flip(0)], dim=1),
            edge_attr=torch.tensor(one["edge_features"][is_edge]).repeat(2, 1),
            assignment=torch.tensor(one["assignment"][is_node], dtype=torch.long),
            row_items=torch.tensor(one["row_items"].T[is_node], dtype=torch.long),
            moves=torch.tensor(one["moves"][None]),
            state=torch.tensor(one["state"][None]),
            action_mask=torch.tensor(one["action_mask"][None] != 0),
        )
        graphs.append(graph)
    return Batch.from_data_list(graphs) if is_batch else graphs[0]
