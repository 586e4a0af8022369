"""A little of every kernel, small enough to run without the compiler. As a script it prints its results as JSON."""

import json

import gymnasium as gym
import numpy as np

import mapgym
from mapgym.tasks import ontology, srl


class Swaps:
    def __str__(self):
        return "swaps"

    def propose(self, instance, assignment, rng, k):
        pairs = (rng.permutation(instance.size)[:2] for _ in range(k))
        return [mapgym.Move(pair, assignment[pair[::-1]]) for pair in pairs]


def walk(env, steps=12):
    rng = np.random.default_rng(0)
    observation, info = env.reset(seed=0)
    numbers = []
    for _ in range(steps):
        action = rng.choice(np.flatnonzero(observation["action_mask"]))
        numbers += [env.move_rewards().sum(), info["score"], *observation["state"], *observation["moves"].sum(axis=0)]
        observation, reward, _, _, info = env.step(action)
        numbers += [reward, *env.assignment]
    return numbers


def learn(env, name):
    agent = mapgym.make_agent(name, steps=20, scale=False)
    agent.fit(env)
    return agent.learned["weights"]


def summarise():
    pairs = [ontology.generate(seed, size=8) for seed in range(2)]
    predicates = list(srl.GENERATED_SPANS.dataset("dev", srl.GENERATED_SPANS.settings)[:6])
    options = {
        "trap": {"id": "ClusterTrap-v0", "size": 14},  # has witnesses, and more rows than an int8 can count
        "ontology": {
            "id": "OntologyAlign-v0",
            "instances": pairs,
            "featurizer": ontology.OntologyFeaturizer.fit(pairs),
        },
        "roles": {"id": "SRLSpan-v0", "instances": predicates, "featurizer": srl.RoleFeaturizer.fit(predicates)},
    }
    results = {}
    for name, keywords in options.items():
        env = gym.make(**keywords)
        results[f"{name} walk"] = walk(env, 4 if name == "trap" else 12)
        for proposer in ("single", "uniform", Swaps()):
            other = gym.make(**keywords, proposer=proposer, num_moves=6, start="random")
            results[f"{name} {proposer}"] = walk(other)
        results[f"{name} optimum"] = env.instance.optimise().assignment
        if name != "trap":
            results[f"{name} q-margin"] = learn(env, "q-margin")
            results[f"{name} samplerank"] = learn(env, "samplerank")
            envs = gym.make_vec(**keywords, num_envs=2)
            envs.reset(seed=0)
            results[f"{name} vector"] = envs.step([1, 2])[0]["moves"].sum(axis=1).ravel()
    for proposer in ("split-merge", "uniform"):
        env = gym.make("GraphAlign-v0", size=30, known=0.3, proposer=proposer, observation="graph", pad_to="instances")
        results[f"graphs {proposer}"] = walk(env, 30)
    results["graphs greedy"] = env.instance.greedy()
    return {name: [float(number) for number in numbers] for name, numbers in results.items()}


if __name__ == "__main__":
    print(json.dumps(summarise()))
