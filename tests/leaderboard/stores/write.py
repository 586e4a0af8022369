"""Writes a small store with an earlier mapgym: `PYTHONPATH=CHECKOUT python write.py VERSION`.

The stores beside this file were written by these commits. Never write one again with newer code.

    1: f2973e2    2: ab2c406    3: 4690861    4: 6f4b6b2

Each folder's `leaderboard.json` holds the figures that its commit reported.
"""

import sys
from pathlib import Path

import numpy as np

import mapgym


class Raises(mapgym.Agent):
    def act(self, observation):
        raise ValueError("no move")


def chains():
    """A user's instances, with factors between neighbouring labels."""
    rng = np.random.default_rng(0)
    examples = []
    for size in (4, 25):
        pairs = mapgym.LabelPairs([(v, v + 1, 0) for v in range(size - 1)], [2 * rng.normal(size=(5, 5))])
        instance = mapgym.LabelingInstance("ABCDE", rng.normal(size=(size, 5)), pairs=pairs)
        examples.append((instance, mapgym.LabelingGold([str(label) for label in rng.choice(list("ABCDE"), size)])))
    return {"train": examples, "test": examples}


def write(version):
    folder = Path(__file__).parent / f"version-{version}"

    def compare(agents, env_id, **keywords):
        mapgym.compare(agents, env_id, seeds=1, out=folder, workers=0, **keywords)

    compare(["greedy", "random", Raises()], "ClusterTrap-v0", options={"size": 8})
    compare(["ilp", "samplerank:steps=300"], "SRL-v0", instances=chains())
    if version >= 3:
        compare(["greedy", "tabu"], "CliquePartition-v0", options={"max_steps": 3}, train_steps=50)
        compare(["greedy", "random"], "FactorGraph-v0", options={"size": 9, "max_steps": 5})
    if version >= 4:
        compare(["expert", "climb"], "ClusterTrap-v0", options={"size": 8}, test_options={"size": 10})
    for suffix in ("html", "md", "csv"):
        (folder / f"leaderboard.{suffix}").unlink()


if __name__ == "__main__":
    write(int(sys.argv[1]))
