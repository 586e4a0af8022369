"""TorchRL's PPO over mapgym's row network, and then its rank. Needs `pip install torchrl`."""

from dataclasses import dataclass

import gymnasium as gym
import numpy as np
import torch
from tensordict.nn import TensorDictModule
from torch.distributions import Categorical
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper
from torchrl.modules import ProbabilisticActor
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import mapgym
from mapgym.agents.networks import RowActorCritic
from mapgym.envs.shaping import ShapeVectorRewards

KEYS = ["moves", "observation", "action_mask"]  # TorchRL gives `state` the name `observation`


class Head(torch.nn.Module):
    """The policy's logits, or the critic's value."""

    def __init__(self, network: RowActorCritic, is_critic: bool) -> None:
        super().__init__()
        self.network = network
        self.is_critic = is_critic

    def forward(self, moves, state, action_mask):
        logits, values = self.network({"moves": moves, "state": state, "action_mask": action_mask})
        return values[..., None] if self.is_critic else logits


@dataclass
class TorchRLPPO(mapgym.Agent):
    steps: int = 20_480  # unless the leaderboard sets a budget
    num_envs: int = 32
    rollout: int = 16

    def fit(self, env: gym.Env, *, seed: int = 0) -> None:
        torch.manual_seed(seed)
        torch.set_num_threads(1)  # more would only slow so small a network
        # TorchRL resets ended episodes itself. In same-step mode it cannot read a Dict observation from `final_obs`.
        shaped = ShapeVectorRewards(gym.make_vec(env.spec, self.num_envs, autoreset_mode="Disabled"))
        envs = GymWrapper(shaped, categorical_action_encoding=True)
        envs.set_seed(seed)

        self.network = RowActorCritic(env.observation_space)
        logits = TensorDictModule(Head(self.network, is_critic=False), KEYS, ["logits"])
        actor = ProbabilisticActor(logits, ["logits"], distribution_class=Categorical, return_log_prob=True)
        critic = TensorDictModule(Head(self.network, is_critic=True), KEYS, ["state_value"])
        advantages = GAE(gamma=0.8, lmbda=0.8, value_network=critic, deactivate_vmap=True)
        loss = ClipPPOLoss(actor, critic, entropy_coeff=0.04, normalize_advantage=True, functional=False)
        optimizer = torch.optim.Adam(self.network.parameters(), 0.005)

        size = self.num_envs * self.rollout
        steps = (env.unwrapped.steps_left or self.steps) // size * size
        for experience in Collector(
            envs, actor, frames_per_batch=size, total_frames=steps, auto_register_policy_transforms=False
        ):
            with torch.no_grad():
                experience = advantages(experience).reshape(-1)
            for chosen in torch.randperm(size).chunk(4):
                parts = loss(experience[chosen])
                optimizer.zero_grad()
                (parts["loss_objective"] + parts["loss_critic"] + parts["loss_entropy"]).backward()
                optimizer.step()

    def act(self, observation: dict[str, np.ndarray]) -> int:
        return self.network.act(observation)


if __name__ == "__main__":
    agents = [TorchRLPPO(), "climb", "random"]
    print(mapgym.compare(agents, "OntologyAlign-v0", split="dev", seeds=1, train_steps=20_480, workers=0))
