"""An agent of your own. From this folder, `mapgym leaderboard --agent own_agent:Regression` also ranks it."""

import gymnasium as gym
import numpy as np

import mapgym


class Regression(mapgym.Agent):
    """Fits the rewards of random moves by ridge regression, and then takes the row that promises most."""

    def __init__(self, steps: int = 5000, penalty: float = 1.0) -> None:
        self.steps, self.penalty = steps, penalty

    def fit(self, env: gym.Env, *, seed: int = 0) -> None:
        rng, rows, rewards = np.random.default_rng(seed), [], []
        observation, _ = env.reset(seed=seed)
        for _ in range(env.unwrapped.steps_left or self.steps):  # the budget of --train-steps, if there is one
            action = rng.choice(np.flatnonzero(observation["action_mask"]))
            rows.append(observation["moves"][action])
            observation, reward, terminated, truncated, _ = env.step(action)
            rewards.append(reward * env.unwrapped.instance.size)
            if terminated or truncated:
                observation, _ = env.reset()
        design = np.array(rows, float)
        self.weights = np.linalg.solve(design.T @ design + self.penalty * np.eye(design.shape[1]), design.T @ rewards)

    def act(self, observation: dict[str, np.ndarray]) -> int:
        return int(np.where(observation["action_mask"], observation["moves"] @ self.weights, -np.inf).argmax())


if __name__ == "__main__":
    print(mapgym.compare([Regression(), "random"], "SRL-v0", split="dev", seeds=1, train_steps=5000))
