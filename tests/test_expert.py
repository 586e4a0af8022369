"""The agent that reads the true rewards."""

import gymnasium as gym
import numpy as np
import pytest

import mapgym
from mapgym.errors import UsageError


@pytest.mark.parametrize("env_id", ["OntologyAlign-v0", "SRL-v0", "CliquePartition-v0"])
def test_each_of_its_steps_earns_the_best_reward_on_offer(env_id):
    env = gym.make(env_id, split="dev", max_steps=60)
    expert = mapgym.make_agent("expert")
    expert.attach(env)
    observation, _ = env.reset(seed=0)
    total, done = 0.0, False
    while not done:
        best = env.move_rewards()[observation["action_mask"] == 1].max()
        action = expert.act(observation)
        observation, reward, terminated, truncated, _ = env.step(action)
        assert reward == pytest.approx(best, abs=1e-9)
        assert (action == 0) == (reward < 1e-12)
        total += reward
        done = terminated or truncated
    assert total > 0


def test_it_says_what_it_lacks():
    expert = mapgym.make_agent("expert")
    with pytest.raises(UsageError, match="attach"):
        expert.act({"moves": np.zeros((2, 2))})
    with pytest.raises(UsageError, match="blind"):
        expert.attach(gym.make("SRL-v0", blind=True))
    with pytest.raises(UsageError, match="nothing to choose by"):
        expert.attach(gym.make("SRL-v0", reward="goal"))
