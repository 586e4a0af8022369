"""PPO in one file, in the style of CleanRL, and then its rank. Needs the `torch` extra."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import torch

import mapgym
from mapgym.agents.networks import Inputs, RowActorCritic, log_probability_and_entropy, sample
from mapgym.envs.shaping import ShapeVectorRewards


class Step(NamedTuple):
    """One step of all the environments, which is also one minibatch."""

    inputs: Inputs
    action: torch.Tensor
    log_probability: torch.Tensor
    value: torch.Tensor
    reward: torch.Tensor
    goes_on: torch.Tensor


@dataclass
class MyPPO(mapgym.Agent):
    steps: int = 100_000  # unless the leaderboard sets a budget
    num_envs: int = 256
    rollout: int = 8
    hidden: int = 16
    gamma: float = 0.8  # on the search track, try 0.99, with lam=0.95, rollout=16 and rate=0.01
    lam: float = 0.8
    rate: float = 0.02
    clip: float = 0.2
    entropy: float = 0.04

    def fit(self, env: gym.Env, *, seed: int = 0) -> None:
        torch.manual_seed(seed)
        torch.set_num_threads(1)  # more would only slow so small a network
        self.network = RowActorCritic(env.observation_space, self.hidden)
        optimizer = torch.optim.Adam(self.network.parameters(), eps=1e-5, fused=True)

        # In same-step mode every step is a real one: an episode's last step returns the next one's first observation.
        # `network.inputs` makes tensors of its own, so the environments may overwrite their arrays.
        envs = ShapeVectorRewards(gym.make_vec(env.spec, self.num_envs, autoreset_mode="SameStep", copy=False))
        inputs = self.network.inputs(envs.reset(seed=seed)[0])
        updates = (env.unwrapped.steps_left or self.steps) // (self.num_envs * self.rollout)
        for update in range(updates):
            optimizer.param_groups[0]["lr"] = self.rate * (1 - update / updates)
            inputs, steps = self.collect(envs, inputs)
            advantages = self.advantages(steps, inputs)
            for index in torch.randperm(self.rollout).tolist():
                optimizer.zero_grad()
                self.loss(steps[index], advantages[index]).backward()
                torch.nn.utils.clip_grad_norm_(self.network.parameters(), 0.5, foreach=True)
                optimizer.step()
        envs.close()

    @torch.no_grad()
    def collect(self, envs: gym.vector.VectorEnv, inputs: Inputs) -> tuple[Inputs, list[Step]]:
        """The next inputs, and one rollout."""
        steps = []
        for _ in range(self.rollout):
            logits, value = self.network(inputs)
            action, log_probability = sample(logits)
            observation, reward, terminated, truncated, info = envs.step(action.numpy())
            reward = torch.as_tensor(reward, dtype=torch.float32)
            if (cut_short := truncated & ~terminated).any():  # so what would have followed counts
                last = list(itertools.compress(info["final_obs"], cut_short))
                stacked = {key: np.stack([each[key] for each in last]) for key in observation}
                reward[cut_short] += self.gamma * self.network(stacked)[1]
            steps.append(Step(inputs, action, log_probability, value, reward, torch.tensor(~(terminated | truncated))))
            inputs = self.network.inputs(observation)
        return inputs, steps

    @torch.no_grad()
    def advantages(self, steps: list[Step], next_inputs: Inputs) -> torch.Tensor:
        """Generalised advantage estimation."""
        advantages = torch.zeros(len(steps) + 1, self.num_envs)
        next_value = self.network(next_inputs)[1]
        for index, step in reversed(list(enumerate(steps))):
            future = self.gamma * step.goes_on * (next_value + self.lam * advantages[index + 1])
            advantages[index] = step.reward + future - step.value
            next_value = step.value
        return advantages

    def loss(self, step: Step, advantage: torch.Tensor) -> torch.Tensor:
        logits, value = self.network(step.inputs)
        log_probability, entropy = log_probability_and_entropy(logits, step.action)
        ratio = (log_probability - step.log_probability).exp()
        value_error = value - (step.value + advantage)
        advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        gain = torch.minimum(ratio * advantage, ratio.clamp(1 - self.clip, 1 + self.clip) * advantage)
        return (0.5 * value_error**2 - gain - self.entropy * entropy).mean()

    def act(self, observation: dict[str, np.ndarray]) -> int:
        return self.network.act(observation)

    def act_batch(self, observations: dict[str, np.ndarray]) -> np.ndarray:
        """With this, its test episodes run side by side."""
        return self.network.act_batch(observations)


if __name__ == "__main__":
    agents = [MyPPO(), "climb", "random"]
    print(mapgym.compare(agents, "OntologyAlign-v0", split="dev", seeds=1, train_steps=102_400, workers=0))
