"""Record the expert with Minari, reload the data set, and rank a clone. Needs `minari[create,hdf5]` and PyTorch."""

import os

import gymnasium as gym
import minari
import numpy as np
import torch

import mapgym
from mapgym.agents.networks import RowScorer


def record(env: gym.Env, steps: int, seed: int) -> str:
    """Write a data set of the expert's steps, in place of any earlier one, and return its name."""
    name = f"mapgym/{env.spec.name}/expert-v0"
    if name in minari.list_local_datasets():
        minari.delete_dataset(name)
    expert = mapgym.make_agent("expert")
    expert.attach(env)
    collector = minari.DataCollector(env, record_infos=True)
    rng = np.random.default_rng(seed)
    ended = True
    for _ in range(steps):
        if ended:  # Minari stores the seed, so that the episode can be played again
            observation, _ = collector.reset(seed=int(rng.integers(2**31)))
        observation, _, terminated, truncated, _ = collector.step(expert.act(observation))
        ended = terminated or truncated
    collector.create_dataset(name, algorithm_name="expert", description="The row with the best true reward.")
    collector.close()
    return name


class Clone(mapgym.Agent):
    """Behaviour cloning: it learns to predict the expert's row."""

    def fit(self, env: gym.Env, *, seed: int = 0) -> None:
        dataset = minari.load_dataset(record(env, env.unwrapped.steps_left or 3000, seed))
        episodes = list(dataset.iterate_episodes())
        print(f"{dataset.total_steps} steps of {dataset.recover_environment().spec.id}, with {list(episodes[0].infos)}")

        # An episode has one more observation than it has actions.
        observations = {
            key: np.concatenate([episode.observations[key][:-1] for episode in episodes])
            for key in dataset.observation_space
        }
        actions = torch.as_tensor(np.concatenate([episode.actions for episode in episodes]))
        torch.manual_seed(seed)
        torch.set_num_threads(1)  # more would only slow so small a network
        self.network = RowScorer(dataset.observation_space)
        optimizer = torch.optim.Adam(self.network.parameters(), lr=0.01)
        for chosen in np.random.default_rng(seed).integers(len(actions), size=(300, 128)):
            logits = self.network({key: values[chosen] for key, values in observations.items()})
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(logits, actions[chosen]).backward()
            optimizer.step()

    def act(self, observation: dict[str, np.ndarray]) -> int:
        return self.network.act(observation)


if __name__ == "__main__":
    os.environ["MINARI_DATASETS_PATH"] = os.path.abspath("datasets")  # Minari's default is in the home folder
    agents = [Clone(), "expert", "climb", "random"]
    print(mapgym.compare(agents, "OntologyAlign-v0", split="dev", seeds=1, train_steps=3000, workers=0))
