"""Tianshou's DQN over mapgym's row scorer, and then its rank. Needs `pip install "tianshou>=2"`."""

from dataclasses import dataclass

import gymnasium as gym
import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams

import mapgym
from mapgym.agents.networks import RowScorer
from mapgym.envs.shaping import ShapeRewards


class QNetwork(RowScorer):
    """Tianshou also passes a recurrent state and the infos, and expects the state back."""

    def forward(self, observation, state=None, info=None):
        return super().forward(observation), state


@dataclass
class MyDQN(mapgym.Agent):
    steps: int = 5120  # unless the leaderboard sets a budget
    num_envs: int = 16
    rollout: int = 64  # Tianshou scans its whole buffer after each collection, so short ones are slow
    gamma: float = 0.5
    rate: float = 0.003
    epsilon: float = 0.3

    def fit(self, env: gym.Env, *, seed: int = 0) -> None:
        torch.manual_seed(seed)
        torch.set_num_threads(1)  # more would only slow so small a network
        np.random.seed(seed)  # noqa: NPY002 (Tianshou explores with NumPy's global generator)
        self.network = QNetwork(env.observation_space)
        policy = DiscreteQLearningPolicy(model=self.network, action_space=env.action_space, eps_training=self.epsilon)
        dqn = DQN(policy=policy, optim=AdamOptimizerFactory(lr=self.rate), gamma=self.gamma, target_update_freq=64)

        steps = env.unwrapped.steps_left or self.steps
        envs = DummyVectorEnv([lambda: ShapeRewards(gym.make(env.spec))] * self.num_envs)
        envs.seed(seed)
        collector = Collector(dqn, envs, VectorReplayBuffer(steps, self.num_envs), exploration_noise=True)
        dqn.run_training(
            OffPolicyTrainerParams(
                training_collector=collector,
                max_epochs=1,
                epoch_num_steps=steps - steps % (self.num_envs * self.rollout),
                collection_step_num_env_steps=self.num_envs * self.rollout,
                update_step_num_gradient_steps_per_sample=1 / 16,
                batch_size=128,
                verbose=False,
                show_progress=False,
            )
        )

    def act(self, observation: dict[str, np.ndarray]) -> int:
        return self.network.act(observation)


if __name__ == "__main__":
    agents = [MyDQN(), "climb", "random"]
    print(mapgym.compare(agents, "OntologyAlign-v0", split="dev", seeds=1, train_steps=5120, workers=0))
