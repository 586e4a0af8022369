"""A planner that learns nothing. It tries a few steps ahead, and goes back to a snapshot if they have led nowhere."""

import gymnasium as gym
import numpy as np

import mapgym


class Planner(mapgym.Agent):
    """A trial is `depth` steps, each the best move of an item that has not just moved, even if that goes downhill."""

    def __init__(self, depth: int = 40) -> None:
        self.depth = depth

    def solve(self, env: gym.Env, observation: dict[str, np.ndarray], *, seed: int = 0) -> np.ndarray:
        search = env.unwrapped
        gain, just_moved = (search.move_feature_names.index(name) for name in ("gain", "age_8"))
        best_objective, best = -np.inf, search.snapshot()
        # Steps that a restore takes back still count, so this stays within one episode's budget.
        for trial in range(search.max_steps // self.depth):
            for _ in range(self.depth):
                moves = observation["moves"]
                allowed = (observation["action_mask"] == 1) & (moves[:, just_moved] == 0)
                allowed[0] = False  # row 0 keeps
                observation, _, _, _, info = env.step(int(np.where(allowed, moves[:, gain], -np.inf).argmax()))
                if info["objective"] > best_objective:
                    best_objective, best = info["objective"], search.snapshot()
            observation = search.restore(best, seed=seed + trial)  # the seed brings other proposals than last time
        return search.answer


if __name__ == "__main__":
    print(mapgym.compare([Planner(), "climb"], "CliquePartition-v0", split="dev", seeds=1, workers=0))
