"""The message-passing network of the `gnn` agent, in plain PyTorch."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import NamedTuple, Self

import numpy as np

from mapgym.agents.graph_batches import GraphBatch
from mapgym.agents.networks import squash
from mapgym.envs.observations.graph import Extent, view_of
from mapgym.envs.search import SearchEnv

import torch  # isort: skip
from torch import Tensor, nn  # isort: skip


class Widths(NamedTuple):
    """The numbers of columns in an observation."""

    moves: int
    state: int
    nodes: int
    edges: int
    labels: int  # 0 where the number of a group means nothing, as a cluster's does

    @classmethod
    def of_env(cls, env: SearchEnv) -> Self:
        labels = 0
        if view_of(env.instances[0]).GROUPS_ARE_LABELS:
            labels = max(Extent.of(instance).groups for instance in env.instances)
        names = (env.move_feature_names, env.state_feature_names, env.node_feature_names, env.edge_feature_names)
        moves, state, nodes, edges = map(len, names)
        return cls(moves, state, nodes, edges, labels)

    @classmethod
    def of_weights(cls, weights: Mapping[str, np.ndarray]) -> Self:
        layers = ("row", "context", "node", "layers.0.edge")
        moves, state, nodes, edges = (weights[f"{layer}.weight"].shape[1] for layer in layers)
        return cls(moves, state, nodes, edges, len(weights.get("label.weight", ())))


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """The same sums in the same order, whatever the number of cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def _sums(values: Tensor, owners: Tensor, count: int) -> Tensor:
    return values.new_zeros(count, values.shape[1]).index_add_(0, owners, values)


def _shares(owners: Tensor, count: int) -> Tensor:
    """What turns `_sums` into means."""
    return 1 / torch.bincount(owners, minlength=count).clamp(min=1)[:, None]


class MessageLayer(nn.Module):
    """A node hears from its neighbours, and from the group that it is in."""

    def __init__(self, edge_width: int, hidden: int) -> None:
        super().__init__()
        self.sender = nn.Linear(hidden, hidden, bias=False)
        self.edge = nn.Linear(edge_width, hidden)
        self.update = nn.Linear(3 * hidden, hidden)

    def forward(self, nodes: Tensor, ends: Tensor, edge_features: Tensor, of_group: Tensor) -> Tensor:
        """`ends` is the edges' first nodes, and then their second nodes."""
        sent = self.sender(nodes).index_select(0, ends.ravel()).view(2, *ends.shape[1:], nodes.shape[1])
        messages = torch.relu(sent + self.edge(edge_features)).flatten(0, 1)
        heard = torch.log1p(_sums(messages, ends.flip(0).ravel(), len(nodes)))
        return nodes + torch.relu(self.update(torch.cat([nodes, heard, of_group], dim=1)))


class GraphNetwork(nn.Module):
    """Gives each row two values: its reward, and the discounted rewards that follow.

    A row is scored from its own columns, the state, and each item that it moves, with the group that the item leaves
    and the one that it joins.
    """

    def __init__(self, widths: Widths, hidden: int, layers: int, seed: int = 0) -> None:
        super().__init__()
        self.widths = widths
        with torch.random.fork_rng(devices=[]):  # the user's own draws from PyTorch stay as they were
            torch.default_generator.manual_seed(seed)
            self._add_layers(widths, hidden, layers)

    def _add_layers(self, widths: Widths, hidden: int, layers: int) -> None:
        self.node = nn.Linear(widths.nodes, hidden)
        self.layers = nn.ModuleList(MessageLayer(widths.edges, hidden) for _ in range(layers))
        self.moved_item = nn.Linear(3 * hidden, hidden)
        self.label = nn.Embedding(widths.labels, hidden) if widths.labels else None
        self.row = nn.Linear(widths.moves, hidden, bias=False)
        self.context = nn.Linear(widths.state, hidden)
        self.moved = nn.Linear(hidden, hidden, bias=False)
        self.direct = nn.Linear(widths.moves, 2, bias=False)
        self.output = nn.Linear(hidden, 2, bias=False)
        self.baseline = nn.Linear(hidden, 1)
        for layer in (self.direct, self.output, self.moved, self.baseline):
            nn.init.zeros_(layer.weight)

    @property
    def device(self) -> torch.device:
        return self.row.weight.device

    def weights(self) -> dict[str, np.ndarray]:
        return {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}

    def adopt(self, weights: Mapping[str, np.ndarray]) -> None:
        self.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})

    def predict(self, batch: GraphBatch) -> tuple[np.ndarray, np.ndarray]:
        """`forward`, for acting."""
        with torch.inference_mode(), one_thread():
            rewards, future = self(batch.to(self.device))
        return rewards.cpu().numpy(), future.cpu().numpy()

    def forward(self, batch: GraphBatch) -> tuple[Tensor, Tensor]:
        """Both are by observation and row."""
        moves = squash(batch.moves)
        context = self.context(squash(batch.state))
        moved = self.moved(self._moved_items(batch)).view(*moves.shape[:2], -1)
        hidden = torch.relu(self.row(moves) + context[:, None] + moved)
        rewards, future = (self.direct(moves) + self.output(hidden)).unbind(-1)
        return rewards, future + self.baseline(torch.relu(context))

    def _moved_items(self, batch: GraphBatch) -> Tensor:
        """A summary for each row of the batch."""
        shares = _shares(batch.groups, batch.group_count)
        edge_features = squash(batch.edge_features)
        nodes = torch.relu(self.node(squash(batch.nodes)))
        groups = _sums(nodes, batch.groups, batch.group_count) * shares
        for layer in self.layers:
            nodes = layer(nodes, batch.edges.T, edge_features, groups.index_select(0, batch.groups))
            groups = _sums(nodes, batch.groups, batch.group_count) * shares

        left = groups.index_select(0, batch.groups[batch.moving_nodes])
        joined = groups.index_select(0, batch.joined_groups)
        items = self.moved_item(torch.cat([nodes.index_select(0, batch.moving_nodes), left, joined], dim=1))
        if self.label is not None:
            items = items + self.label(batch.destinations)
        return torch.log1p(_sums(torch.relu(items), batch.moving_rows, batch.action_mask.numel()))
