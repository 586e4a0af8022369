"""The problem of Figures 2 and 3 of Rohanimanesh et al. (2008): two equal clusters that start as one."""

import functools
from dataclasses import dataclass

import numpy as np

from mapgym import storage
from mapgym.graphs.clustering import ClusteringGold
from mapgym.tasks.generating import checked, seeded
from mapgym.tasks.task import Example, Problem

WITHIN, ACROSS = 0.8, 0.2
REACH = 20  # each item is compared with this many on either side of it in a ring: all others, up to 41 items


@dataclass(frozen=True, eq=False)
class Similarities(Problem):
    """Items that are known only by the similarities of some of their pairs."""

    count: int
    pairs: np.ndarray
    values: np.ndarray
    name: str = "similarities"

    @property
    def size(self) -> int:
        return self.count

    @functools.cached_property
    def digest(self) -> str:
        return storage.digest([self.count, self.pairs, self.values, self.name])


def generate(seed: int, *, size: int = 40, noise: float = 0.1) -> Example:
    """`Similarities` with Gaussian `noise`, and their gold."""
    size, noise = checked(size, noise)
    rng = np.random.default_rng(seeded("trap", seed).getrandbits(64))
    labels = rng.permutation(size) % 2
    items, steps = np.indices((size, min(REACH, size // 2))).reshape(2, -1)
    pairs = np.unique(np.sort(np.column_stack([items, (items + steps + 1) % size]), axis=1), axis=0)
    values = np.where(labels[pairs[:, 0]] == labels[pairs[:, 1]], WITHIN, ACROSS) + rng.normal(0, noise, len(pairs))
    return Example(Similarities(size, pairs, values, f"trap-{seed}"), ClusteringGold(labels))
