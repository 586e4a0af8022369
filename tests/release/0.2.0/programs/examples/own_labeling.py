"""A labeling problem of your own, with its own constraints: name the fields of an address."""

import gymnasium as gym
import numpy as np

import mapgym
from mapgym import Constraint, any_of, has, total

FIELDS = ["number", "street", "city", "postcode"]


def address(seed: int) -> tuple[mapgym.LabelingInstance, mapgym.LabelingGold]:
    rng = np.random.default_rng(seed)
    gold = np.repeat(range(4), [rng.integers(2), rng.integers(1, 4), rng.integers(1, 3), 1])
    scores = 1.5 * np.eye(4)[gold] + rng.normal(size=(len(gold), 4))  # in place of your classifier's
    words = range(len(gold))
    constraints = [
        Constraint("one postcode", total(has(w, "postcode") for w in words) == 1),
        Constraint("a street", any_of(has(w, "street") for w in words)),
        Constraint("city, then postcode", [has(w, "city") >> has(w + 1, "city", "postcode") for w in words[:-1]]),
    ]
    return mapgym.LabelingInstance(FIELDS, scores, constraints), mapgym.LabelingGold(FIELDS[k] for k in gold)


train, dev = [address(seed) for seed in range(200)], [address(seed) for seed in range(200, 300)]
env = gym.make("SRL-v0", instances=train, render_mode="ansi")  # the id lends only its default options
env.reset(seed=0)
print(env.render())
splits = {"train": train, "dev": dev}
print(mapgym.compare(["ilp", "best-match"], "SRL-v0", split="dev", seeds=1, instances=splits))
