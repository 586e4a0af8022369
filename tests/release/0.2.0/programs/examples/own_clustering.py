"""A clustering problem of your own, with its own pair features: group sightings by the animal that was seen."""

import gymnasium as gym
import numpy as np

import mapgym


def sightings(seed: int, count: int = 40) -> tuple[mapgym.ClusteringInstance, mapgym.ClusteringGold]:
    rng = np.random.default_rng(seed)
    animal = rng.integers(8, size=count)
    place = rng.uniform(0, 10, (8, 2))[animal] + rng.normal(0, 0.7, (count, 2))
    coat = np.where(rng.random(count) < 0.9, animal % 4, rng.integers(4, size=count))

    distance = np.linalg.norm(place[:, None] - place, axis=2)
    pairs = np.argwhere(np.triu(distance < 3, k=1))  # the candidates
    a, b = pairs.T
    features = [mapgym.PairFeature("same_coat", coat[a] == coat[b], "boolean")]
    instance = mapgym.ClusteringInstance(count, pairs, probability=1 - distance[a, b] / 4, features=features)
    return instance, mapgym.ClusteringGold(animal)


train, dev = [sightings(seed) for seed in range(20)], [sightings(seed) for seed in range(20, 30)]
env = gym.make("Coreference-v0", instances=train)  # the id lends only its default options
print(len(env.unwrapped.move_feature_names), "columns, such as", env.unwrapped.move_feature_names[1])
splits = {"train": train, "dev": dev}
print(mapgym.compare(["q-lambda:steps=10000", "greedy"], "Coreference-v0", split="dev", seeds=1, instances=splits))
