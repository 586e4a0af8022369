"""PPO in one file, in the style of CleanRL, and then its rank. Needs the `torch` extra."""

from dataclasses import dataclass

import gymnasium as gym
import numpy as np
import torch
from torch.distributions import Categorical

import mapgym
from mapgym.agents.networks import RowActorCritic
from mapgym.envs.shaping import ShapeVectorRewards


@dataclass
class MyPPO(mapgym.Agent):
    steps: int = 20_000  # unless the leaderboard sets a budget
    num_envs: int = 32
    rollout: int = 32
    gamma: float = 0.8
    lam: float = 0.8
    rate: float = 0.01
    epochs: int = 3
    batch: int = 256
    clip: float = 0.2
    entropy: float = 0.04

    def fit(self, env: gym.Env, *, seed: int = 0) -> None:
        torch.manual_seed(seed)
        torch.set_num_threads(1)  # more would only slow so small a network
        self.network = RowActorCritic(env.observation_space)
        optimizer = torch.optim.Adam(self.network.parameters(), eps=1e-5)

        # In same-step mode every step is a real one: an episode's last step returns the next one's first observation.
        envs = ShapeVectorRewards(gym.make_vec(env.spec, self.num_envs, autoreset_mode="SameStep"))
        observation, _ = envs.reset(seed=seed)
        updates = (env.unwrapped.steps_left or self.steps) // (self.num_envs * self.rollout)
        for update in range(updates):
            optimizer.param_groups[0]["lr"] = self.rate * (1 - update / updates)
            observation, experience = self.collect(envs, observation)
            for _ in range(self.epochs):
                for chosen in torch.randperm(self.num_envs * self.rollout).split(self.batch):
                    optimizer.zero_grad()
                    self.loss({key: values[chosen] for key, values in experience.items()}).backward()
                    torch.nn.utils.clip_grad_norm_(self.network.parameters(), 0.5)
                    optimizer.step()
        envs.close()

    @torch.no_grad()
    def collect(self, envs: gym.vector.VectorEnv, observation: dict) -> tuple[dict, dict[str, torch.Tensor]]:
        """The next observation, and one rollout as a batch of steps with their advantages."""
        steps = []
        for _ in range(self.rollout):
            logits, value = self.network(observation)
            policy = Categorical(logits=logits)
            action = policy.sample()
            step = {key: torch.as_tensor(array) for key, array in observation.items()}
            observation, reward, terminated, truncated, info = envs.step(action.numpy())
            for index in np.flatnonzero(truncated & ~terminated):  # cut short, so what would have followed counts
                reward[index] += self.gamma * self.network(info["final_obs"][index])[1].item()
            step["action"] = action
            step["log_prob"] = policy.log_prob(action)
            step["value"] = value
            step["reward"] = torch.as_tensor(reward, dtype=torch.float32)
            step["goes_on"] = torch.as_tensor(~(terminated | truncated))
            steps.append(step)

        _, next_value = self.network(observation)
        advantage = torch.zeros(self.num_envs)
        for step in reversed(steps):  # generalised advantage estimation
            discount = self.gamma * step["goes_on"]
            advantage = step["reward"] + discount * (next_value + self.lam * advantage) - step["value"]
            step["advantage"] = advantage
            next_value = step["value"]
        return observation, {key: torch.cat([step[key] for step in steps]) for key in steps[0]}

    def loss(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        logits, value = self.network(batch)
        policy = Categorical(logits=logits)
        ratio = (policy.log_prob(batch["action"]) - batch["log_prob"]).exp()
        advantage = (batch["advantage"] - batch["advantage"].mean()) / (batch["advantage"].std() + 1e-8)
        gain = torch.minimum(ratio * advantage, ratio.clamp(1 - self.clip, 1 + self.clip) * advantage)
        value_error = value - (batch["value"] + batch["advantage"])
        return (0.5 * value_error**2 - gain - self.entropy * policy.entropy()).mean()

    def act(self, observation: dict[str, np.ndarray]) -> int:
        return self.network.act(observation)


if __name__ == "__main__":
    agents = [MyPPO(), "climb", "random"]
    print(mapgym.compare(agents, "OntologyAlign-v0", split="dev", seeds=1, train_steps=20_480, workers=0))
