"""PyTorch modules that score each row of an observation with shared weights. They belong to no RL library."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from mapgym import registry
from mapgym.errors import UsageError, check_integer

registry.require_extra("torch", "mapgym.agents.networks")

import torch  # noqa: E402
from torch import Tensor, nn  # noqa: E402

MASKED = -1e9  # the score of a masked row. Minus infinity would make an entropy NaN.
CRITIC_WIDTH = 64


def load_optimizers() -> None:
    """PyTorch imports much of itself only when the first optimizer is made, which takes seconds."""
    torch.optim.SGD([torch.zeros(1, requires_grad=True)])


def squash(values: Tensor) -> Tensor:
    """Columns run from fractions to sums over large clusters. This needs no running statistics, and keeps the sign."""
    if values.requires_grad:
        return torch.log1p(values.abs()).copysign(values)
    return values.abs().log1p_().copysign_(values)


def sample(logits: Tensor) -> tuple[Tensor, Tensor]:
    """A row for each observation, and its log probability. `Categorical` does the same several times more slowly."""
    log_probabilities = logits.log_softmax(-1)
    noise = torch.rand_like(logits).clamp_(min=1e-20).log_().neg_().log_()  # less this, the highest is a draw
    rows = (log_probabilities - noise).argmax(-1)
    return rows, log_probabilities.gather(-1, rows[..., None])[..., 0]


def log_probability_and_entropy(logits: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
    """Of these rows, and of the policy, for each observation."""
    log_probabilities = logits.log_softmax(-1)
    entropy = -(log_probabilities.exp() * log_probabilities).sum(-1)
    return log_probabilities.gather(-1, rows[..., None])[..., 0], entropy


def checked_device(device: object) -> torch.device:
    """Raises unless this PyTorch can compute there."""
    try:
        return torch.zeros(1, device=device).cpu().new_zeros(1, device=device).device
    except (AssertionError, ImportError, RuntimeError, TypeError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise UsageError(f"PyTorch cannot use device={device!r}: {cause:.200}.") from None


class Inputs(NamedTuple):
    """An observation as the layers take it: squashed, and on their device."""

    moves: Tensor
    state: Tensor
    mask: Tensor


Observed = Mapping[str, Any] | Inputs


class RowScorer(nn.Module):
    """From an observation to a score for each row, for use as logits or as Q values. Masked rows get `MASKED`.

    `space` is a single environment's observation space. An observation may hold arrays or tensors, and may have batch
    dimensions in front. A row's score is linear in the row, plus one hidden layer over the row and the state, so no
    weight depends on the number of rows.
    """

    def __init__(self, space: gym.Space, hidden: int = 32) -> None:
        super().__init__()
        if not isinstance(space, gym.spaces.Dict) or not {"moves", "state"} <= space.spaces.keys():
            raise UsageError(
                f"{type(self).__name__} takes the observation space of a mapgym environment that is not flattened, "
                f"not {space!r:.200}."
            )
        hidden = check_integer("hidden", hidden, 1)
        boxes: Any = space
        self.columns = boxes["moves"].shape[-1]
        self.state_size = boxes["state"].shape[-1]
        self.row = nn.Linear(self.columns, hidden, bias=False)
        self.context = nn.Linear(self.state_size, hidden)
        self.direct = nn.Linear(self.columns, 1, bias=False)
        self.output = nn.Linear(hidden, 1, bias=False)
        for layer in (self.direct, self.output):  # the first policy is uniform
            nn.init.zeros_(layer.weight)

    def forward(self, observation: Observed) -> Any:
        return self._scores(*self.inputs(observation))

    @torch.no_grad()
    def act(self, observation: Observed) -> int:
        """The valid row with the highest score, for one observation."""
        scores = self._scores(*self.inputs(observation))
        if scores.ndim != 1:
            raise UsageError("act takes one observation. For a batch, call act_batch.")
        return int(scores.argmax())

    @torch.no_grad()
    def act_batch(self, observations: Observed) -> np.ndarray:
        """`act`, for each of a batch."""
        return self._scores(*self.inputs(observations)).argmax(-1).cpu().numpy()

    def inputs(self, observation: Observed) -> Inputs:
        """The module takes these in place of the observation. Store them, and training need not make them again."""
        if isinstance(observation, Inputs):
            return observation
        weight = self.row.weight
        moves, state, mask = (
            torch.as_tensor(observation[key], dtype=weight.dtype, device=weight.device)
            for key in ("moves", "state", "action_mask")
        )
        if (moves.shape[-1], state.shape[-1]) != (self.columns, self.state_size):
            raise UsageError(
                f"The network was built for rows of {self.columns} columns and a state of {self.state_size}, and this "
                f"observation has {moves.shape[-1]} and {state.shape[-1]}. Use the same id and features as in training."
            )
        if not torch.equal(mask * mask, mask):
            raise UsageError(
                "action_mask holds values other than 0 and 1, so a wrapper has normalised it. "
                "Use the wrappers of mapgym.envs.normalize, which leave masks alone."
            )
        return Inputs(squash(moves), squash(state), mask)

    def _scores(self, moves: Tensor, state: Tensor, mask: Tensor) -> Tensor:
        hidden = self.row(moves).add_(self.context(state)[..., None, :]).relu_()
        return (moves @ self.direct.weight[0] + hidden @ self.output.weight[0]).masked_fill(mask == 0, MASKED)


class RowActorCritic(RowScorer):
    """From an observation to the rows' masked logits and the state's value.

    The critic reads the state and the row that the policy expects to take. It shares no weights with the policy.
    """

    def __init__(self, space: gym.Space, hidden: int = 32) -> None:
        super().__init__(space, hidden)
        self.critic = nn.Sequential(
            nn.Linear(self.columns + self.state_size, CRITIC_WIDTH),
            nn.Tanh(),
            nn.Linear(CRITIC_WIDTH, CRITIC_WIDTH),
            nn.Tanh(),
        )
        self.value = nn.Linear(CRITIC_WIDTH, 1)

    def forward(self, observation: Observed) -> tuple[Tensor, Tensor]:
        logits, features = self.logits_and_features(observation)
        return logits, self.value(features)[..., 0]

    def logits_and_features(self, observation: Observed) -> tuple[Tensor, Tensor]:
        """The logits, and the critic's last hidden layer, for a library that adds a value head of its own."""
        moves, state, mask = self.inputs(observation)
        logits = self._scores(moves, state, mask)
        expected = (logits.detach().softmax(-1)[..., None, :] @ moves)[..., 0, :]
        return logits, self.critic(torch.cat([expected, state], -1))
