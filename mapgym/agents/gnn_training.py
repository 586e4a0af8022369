"""How the `gnn` agent learns: from the true reward of every row, and from what follows the row that it takes."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from mapgym.agents.gnn_network import GraphNetwork, Widths, one_thread
from mapgym.agents.graph_batches import GraphBatch, join_graphs
from mapgym.agents.networks import checked_device
from mapgym.envs.engine.transition import KEEP
from mapgym.envs.vector import SearchVectorEnv
from mapgym.errors import DivergenceError
from mapgym.training.reporting import Learned, Reporter

import torch  # isort: skip
from torch import Tensor  # isort: skip
from torch.nn import functional  # isort: skip

MOST_WEIGHT = 5.0  # of one row in the ranking loss, so that a few large merges do not outweigh all the other rows
LONGEST_GRADIENT = 1.0


class TrainingSettings(Protocol):
    """The agent's hyperparameters that training reads."""

    rollout: int
    hidden: int
    layers: int
    edges_per_node: int
    rate: float
    decay: float
    epsilon: float
    gamma: float
    lam: float
    device: str
    reporter: Reporter


class Step(NamedTuple):
    """One step of every environment. Rewards are multiplied by `reward_scale`."""

    reward_loss: Tensor
    future: Tensor  # predicted for the row that was taken
    best_value: Tensor  # among the rows that were offered
    reward: Tensor
    goes_on: Tensor
    scores: list[float]  # of the episodes that it ended


def train(settings: TrainingSettings, envs: SearchVectorEnv, steps: int, rng: np.random.Generator) -> Learned:
    rollout = max(min(settings.rollout, steps // envs.num_envs), 1)
    size = rollout * envs.num_envs
    updates = steps // size
    network = GraphNetwork(Widths.of_env(envs.envs[0]), settings.hidden, settings.layers, int(rng.integers(2**31)))
    network.to(checked_device(settings.device))
    optimizer = torch.optim.AdamW(network.parameters(), settings.rate, weight_decay=settings.decay, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, total_iters=updates)
    player = _Player(settings, network, envs, rng)
    settings.reporter.plan(updates * size)
    for _ in range(updates):
        with one_thread():
            played = [player.step() for _ in range(rollout)]
            loss = torch.stack([step.reward_loss for step in played]).mean()
            if settings.gamma:
                loss = loss + _future_loss(played, player.best_values(), settings.gamma, settings.lam)
            optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), LONGEST_GRADIENT)
            optimizer.step()
            schedule.step()
        if not loss.isfinite():
            raise DivergenceError(f"gnn diverged: its loss is not finite. Lower rate (now {settings.rate:g}).")
        settings.reporter.advance(size, [score for step in played for score in step.scores], network.weights)
    return network.weights()


class _Player:
    """Plays the environments with the network as it stands."""

    def __init__(
        self, settings: TrainingSettings, network: GraphNetwork, envs: SearchVectorEnv, rng: np.random.Generator
    ) -> None:
        self._settings = settings
        self._network = network
        self._envs = envs
        self._rng = rng
        self._batch = self._joined(envs.reset(seed=int(rng.integers(2**31)))[0])

    def _joined(self, observations: Any) -> GraphBatch:
        return join_graphs(observations, self._settings.edges_per_node).to(self._network.device)

    def _tensor(self, values: np.ndarray, dtype: torch.dtype = torch.float32) -> Tensor:
        return torch.tensor(values, dtype=dtype, device=self._network.device)

    def _masked_values(self, rewards: Tensor, future: Tensor) -> Tensor:
        values = rewards + future if self._settings.gamma else rewards
        return values.detach().masked_fill(~self._batch.action_mask, -torch.inf)

    def best_values(self) -> Tensor:
        """Of the observations that the next step will act on."""
        with torch.no_grad():
            return self._masked_values(*self._network(self._batch)).amax(dim=1)

    def step(self) -> Step:
        envs, mask = self._envs, self._batch.action_mask
        scales = envs.reward_scales
        true_rewards = self._tensor(np.array(envs.call("move_rewards")) * scales[:, None])
        rewards, future = self._network(self._batch)
        if self._settings.gamma:  # they will be added to the future, so their sizes must be right
            reward_loss = functional.smooth_l1_loss(rewards[mask], true_rewards[mask])
        else:
            reward_loss = _ranking_loss(rewards, true_rewards, mask)

        values = self._masked_values(rewards, future)
        at_random = (self._rng.random(mask.shape) * mask.cpu().numpy()).argmax(axis=1)
        explores = self._rng.random(envs.num_envs) < self._settings.epsilon
        rows = np.where(explores, at_random, values.argmax(dim=1).cpu().numpy())

        observations, reward, terminated, truncated, info = envs.step(rows)
        self._batch = self._joined(observations)
        ended = terminated | truncated
        final_scores = info.get("final_info", {}).get(envs.envs[0].objective.INFO_KEY)
        return Step(
            reward_loss=reward_loss,
            future=future[np.arange(envs.num_envs), rows],
            best_value=values.amax(dim=1),
            reward=self._tensor(reward * scales),
            goes_on=self._tensor(~ended, torch.bool),
            scores=[] if final_scores is None else final_scores[ended].tolist(),
        )


def _ranking_loss(predicted: Tensor, true: Tensor, mask: Tensor) -> Tensor:
    """Each row should lie on the right side of keeping. A mistake costs as much as the reward at stake."""
    lead = predicted - predicted[:, KEEP, None]
    advantage = true - true[:, KEEP, None]
    return (functional.softplus(-lead * advantage.sign()) * advantage.abs().clamp(max=MOST_WEIGHT))[mask].mean()


def _future_loss(played: list[Step], last_values: Tensor, gamma: float, lam: float) -> Tensor:
    """Against the lambda-returns, which are built from the last step backwards."""
    losses = []
    following = last_values
    for step in reversed(played):
        target = gamma * following * step.goes_on
        losses.append(functional.smooth_l1_loss(step.future, target))
        following = (1 - lam) * step.best_value + lam * (step.reward + target)
    return torch.stack(losses).mean()
