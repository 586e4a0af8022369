"""The PyTorch modules that score rows."""

import gymnasium as gym
import numpy as np
import pytest
import torch

import mapgym
from mapgym.agents.networks import MASKED, RowActorCritic, RowScorer
from mapgym.errors import UsageError


@pytest.fixture
def envs():
    return gym.make_vec("SRL-v0", 3)


def with_random_weights(network):
    torch.manual_seed(0)
    for weights in network.parameters():
        torch.nn.init.normal_(weights, std=0.1)
    return network.requires_grad_(False)


def test_single_and_batched_arrays_and_tensors_agree(envs):
    network = with_random_weights(RowActorCritic(envs.single_observation_space))
    batch, _ = envs.reset(seed=0)
    logits, values = network(batch)
    assert (logits.shape, values.shape) == ((3, 32), (3,))
    torch.testing.assert_close(network({key: array[1] for key, array in batch.items()}), (logits[1], values[1]))
    nested = {key: torch.as_tensor(array).double()[None] for key, array in batch.items()}
    torch.testing.assert_close(network(nested), (logits[None], values[None]))


def test_rows_share_weights_and_masked_ones_count_for_nothing(envs):
    network = with_random_weights(RowActorCritic(envs.single_observation_space))
    observation = {key: array[0] for key, array in envs.reset(seed=0)[0].items()}
    best = network.act(observation)
    observation["action_mask"][best] = 0
    logits, value = network(observation)
    assert logits[best] == MASKED
    assert best != network.act(observation) == logits.argmax()

    rows = np.flatnonzero(observation["action_mask"])[::-1].copy()
    fewer = observation | {key: observation[key][rows] for key in ("moves", "action_mask")}
    torch.testing.assert_close(network(fewer), (logits[rows], value))


def test_the_first_policy_is_uniform_over_the_valid_rows(envs):
    batch, _ = envs.reset(seed=0)
    batch["action_mask"][:, 5:] = 0
    chances = RowScorer(envs.single_observation_space)(batch).softmax(-1).detach().numpy()
    assert chances == pytest.approx(batch["action_mask"] / batch["action_mask"].sum(1, keepdims=True))


def test_bad_input_is_named(envs):
    network = RowScorer(envs.single_observation_space)
    batch, _ = envs.reset(seed=0)
    with pytest.raises(UsageError, match="not flattened"):
        RowScorer(mapgym.FlatVectorObservation(envs).single_observation_space)
    with pytest.raises(UsageError, match="same id"):
        network(gym.make("ClusterTrap-v0").reset(seed=0)[0])
    with pytest.raises(UsageError, match="normalised it"):
        network(batch | {"action_mask": batch["action_mask"] - 0.5})
    with pytest.raises(UsageError, match="one observation"):
        network.act(batch)
