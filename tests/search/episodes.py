"""A little of every kernel of the search track. As a script it prints its results as JSON."""

import json
import sys

import numpy as np

from mapgym.compiled.rng import Rng
from mapgym.graphs.walks import sweeps
from mapgym.graphs.walks.best import best_at

from .reference import DEGENERATE, MODELS, PROPOSERS, environment, random_row


def walk(model, options, steps):
    env, rng = environment(model, 1.0, reward="best", **options), np.random.default_rng(0)
    observation, info = env.reset(seed=0)
    numbers = []
    for _ in range(steps):
        numbers += [env.move_rewards().sum(), info["score"], *observation["state"], *observation["moves"].sum(axis=0)]
        observation, reward, _, _, info = env.step(random_row(observation, rng))
        numbers += [reward, *env.assignment, *env.answer]
    return numbers


def annealed(model, steps):
    position = model.position(model.best_match())
    best = best_at(position)
    sweeps.anneal(position, best, Rng(state=1), 10 * steps, model.unit, model.unit / 10)
    return [*best.group, best.objective]


def summarise(steps):
    results = {}
    for kind, build in {**MODELS, **DEGENERATE}.items():
        model = build()
        results[f"{kind} annealed"] = annealed(model, steps)
        for proposer, options in PROPOSERS.items():
            results[f"{kind} {proposer}"] = walk(model, options | {"features": "neighbours"}, steps)
    return {name: [float(number) for number in numbers] for name, numbers in results.items()}


if __name__ == "__main__":
    print(json.dumps(summarise(int(sys.argv[1]))))
