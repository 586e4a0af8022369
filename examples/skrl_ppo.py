"""skrl's PPO over mapgym's row network, and then its rank. Needs `pip install "skrl>=2"`."""

from dataclasses import dataclass

import gymnasium as gym
import numpy as np
import torch
from skrl.agents.torch.ppo import PPO, PPO_CFG
from skrl.envs.wrappers.torch import wrap_env
from skrl.memories.torch import RandomMemory
from skrl.models.torch import CategoricalMixin, DeterministicMixin, Model
from skrl.trainers.torch import SequentialTrainer
from skrl.utils import set_seed
from skrl.utils.spaces.torch import unflatten_tensorized_space

import mapgym
from mapgym.agents.networks import RowActorCritic
from mapgym.envs.box_masks import BoxVectorMasks
from mapgym.envs.shaping import ShapeVectorRewards


class Shared(CategoricalMixin, DeterministicMixin, Model):
    """The policy and the critic."""

    def __init__(self, **spaces_and_device):
        Model.__init__(self, **spaces_and_device)
        CategoricalMixin.__init__(self, role="policy")
        DeterministicMixin.__init__(self, role="value")
        self.network = RowActorCritic(self.observation_space)

    def act(self, inputs, *, role=""):
        return (CategoricalMixin if role == "policy" else DeterministicMixin).act(self, inputs, role=role)

    def compute(self, inputs, role=""):
        logits, values = self.network(unflatten_tensorized_space(self.observation_space, inputs["observations"]))
        return (logits if role == "policy" else values[:, None]), {}


@dataclass
class SkrlPPO(mapgym.Agent):
    steps: int = 20_480  # unless the leaderboard sets a budget
    num_envs: int = 32
    rollout: int = 16

    def fit(self, env: gym.Env, *, seed: int = 0) -> None:
        set_seed(seed)
        torch.set_num_threads(1)  # more would only slow so small a network
        # skrl knows no MultiBinary space, and takes every step for a real one.
        native = gym.make_vec(env.spec, self.num_envs, autoreset_mode="SameStep")
        envs = wrap_env(BoxVectorMasks(ShapeVectorRewards(native)), verbose=False)

        spaces = {"observation_space": envs.observation_space, "action_space": envs.action_space, "device": envs.device}
        model = Shared(**spaces)
        settings = PPO_CFG(
            rollouts=self.rollout,
            learning_epochs=2,
            discount_factor=0.8,
            gae_lambda=0.8,
            learning_rate=0.005,
            entropy_loss_scale=0.04,
            value_loss_scale=0.5,
        )
        settings.experiment.write_interval = settings.experiment.checkpoint_interval = 0
        memory = RandomMemory(memory_size=self.rollout, num_envs=self.num_envs, device=envs.device)
        ppo = PPO(models={"policy": model, "value": model}, memory=memory, cfg=settings, **spaces)
        timesteps = (env.unwrapped.steps_left or self.steps) // self.num_envs
        trainer_settings = {"timesteps": timesteps, "headless": True, "disable_progressbar": True}
        SequentialTrainer(env=envs, agents=ppo, cfg=trainer_settings).train()
        self.network = model.network

    def act(self, observation: dict[str, np.ndarray]) -> int:
        return self.network.act(observation)


if __name__ == "__main__":
    agents = [SkrlPPO(), "climb", "random"]
    print(mapgym.compare(agents, "OntologyAlign-v0", split="dev", seeds=1, train_steps=20_480, workers=0))
