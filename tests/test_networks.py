"""The PyTorch modules that score rows."""

import gymnasium as gym
import numpy as np
import pytest
import torch

import mapgym
from mapgym.agents.networks import MASKED, RowActorCritic, RowScorer, log_probability_and_entropy, sample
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


def test_sampled_rows_and_their_figures_are_those_of_a_categorical():
    torch.manual_seed(0)
    logits = torch.tensor([0.5, -1e9, 2.0, 0.0]).expand(20_000, 4)
    reference = torch.distributions.Categorical(logits=logits)
    rows, log_probabilities = sample(logits)
    assert torch.bincount(rows) / len(rows) == pytest.approx(reference.probs[0], abs=0.01)
    assert not (rows == 1).any()
    for own, expected in zip(
        (log_probabilities, *log_probability_and_entropy(logits, rows)),
        (reference.log_prob(rows), reference.log_prob(rows), reference.entropy()),
        strict=True,
    ):
        assert torch.allclose(own, expected, atol=1e-6)


@pytest.mark.parametrize("name", ["ppo", "gnn"])
@pytest.mark.parametrize("device", ["gpu", "cuda:99", "meta"])
def test_a_device_that_cannot_compute_is_named_before_training(name, device):
    agent = mapgym.make_agent(name, steps=64, device=device)
    with pytest.raises(UsageError, match=f"cannot use device='{device}'"):
        agent.fit(gym.make("MaxCut-v0", size=12, **agent.env_options))
    assert "device" not in agent.hyperparameters


@pytest.mark.parametrize("name", ["ppo", "gnn"])
@pytest.mark.parametrize("env_id", ["MaxCut-v0", "Coreference-v0"])
def test_a_networks_batch_of_actions_is_that_of_single_observations(name, env_id):
    agent = mapgym.make_agent(name, steps=256, **({"temperature": 0} if name == "ppo" else {}))
    options = {"max_steps": 12, **agent.env_options}
    agent.fit(gym.make(env_id, **options))
    envs = gym.make_vec(env_id, 4, **options)
    observations, _ = envs.reset(seed=0)
    for _ in range(10):
        actions = agent.act_batch(observations)
        assert actions.tolist() == [agent.act({key: each[k] for key, each in observations.items()}) for k in range(4)]
        observations = envs.step(actions)[0]
