"""How the cost of a step grows, what the compiled training loops save, and the memory that a large model takes.

    python benchmarks/scaling.py [NAME ...]

The names are those of `MEASUREMENTS`, and the default is all. Each figure of speed is a ratio within this run.
"""

import multiprocessing
import resource
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import gymnasium as gym
import numpy as np
from steps import rate

import mapgym
from mapgym.data import downloads
from mapgym.errors import check_choice
from mapgym.formats.models import read_model
from mapgym.tasks.coreference import Bibliography
from mapgym.tasks.factors import spin_grid


def instance_size() -> None:
    envs = [gym.make("Coreference-v0", size=size) for size in (1000, 10_000)]
    rounds = [[rate(env, seed) for env in envs] for seed in range(8)][1:]
    ratio = statistics.median(small / large for small, large in rounds)
    print(f"Coreference-v0: a step with size=10_000 takes {ratio:.2f} times as long as with size=1_000")


def grid_size() -> None:
    """Resets count, but only once per episode of ten steps per variable."""
    envs = [gym.make("FactorGraph-v0", instances=[spin_grid(0, size)]) for size in (400, 6400)]
    rounds = [[rate(env, seed) for env in envs] for seed in range(8)][1:]
    ratio = statistics.median(small / large for small, large in rounds)
    print(f"A spin glass: a step on a grid of 6,400 variables takes {ratio:.2f} times as long as on one of 400")


def one_cluster() -> None:
    """Each item has three random partners. A round is the first thirty steps, while the cluster is nearly whole."""
    rng = np.random.default_rng(0)
    envs = []
    for size in (2000, 20_000):
        drawn = np.column_stack([np.repeat(np.arange(size), 3), rng.integers(size, size=3 * size)])
        pairs = np.unique(np.sort(drawn[drawn[:, 0] != drawn[:, 1]]), axis=0)
        instance = mapgym.ClusteringInstance(size, pairs, rng.random(len(pairs)))
        envs.append(gym.make("Coreference-v0", instances=[instance], start="one-cluster"))

    def seconds(env: gym.Env, seed: int) -> float:
        observation, _ = env.reset(seed=seed)
        started = time.perf_counter()
        for _ in range(30):
            observation = env.step(rng.choice(np.flatnonzero(observation["action_mask"])))[0]
        return time.perf_counter() - started

    rounds = [[seconds(env, seed) for env in envs] for seed in range(8)][1:]
    ratio = statistics.median(large / small for small, large in rounds)
    print(f"One cluster on a sparse graph: a step with 20,000 items takes {ratio:.1f} times as long as with 2,000")


def protein_memory() -> None:
    """In a fresh process, which parses the file itself and plays one whole episode."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        name, size, peak = pool.submit(play_largest_protein).result()
    print(f"{name}, of {size:,} variables: reading it and playing an episode takes {peak / 2**20:,.0f} MB at the peak")


def play_largest_protein() -> tuple[str, int, int]:
    """The last figure is the process's peak memory, in bytes."""
    model = read_model(downloads.locate("uai-protein") / "pdb1b25.uai.zip")
    env = gym.make("FactorGraph-v0", instances=[model])
    mapgym.make_agent("random").solve(env, env.reset(seed=0)[0])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return model.name, model.size, peak if sys.platform == "darwin" else 1024 * peak


def cluster_size() -> None:
    """Parts of Cora's largest cluster. Every item's move out is scored; then moves out and back in are made too."""
    whole = gym.make("Coreference-Cora-v0", split="dev").unwrapped
    (instance,), (gold,) = whole.instances, whole.golds
    members = np.flatnonzero(gold.labels == np.bincount(gold.labels).argmax())
    costs = {}
    for size in (16, 32, 64):
        part = Bibliography(instance.problem.citations[k] for k in members[:size])
        env = gym.make("Coreference-Cora-v0", instances=[part], proposer="single", num_moves="all", patience=None)
        seconds = []
        for seed in range(9):
            observation, _ = env.reset(seed=seed, options={"start": "one-cluster", "max_steps": 10**6})
            rows, spent = 0, 0.0
            for step in range(400):
                kind = env.unwrapped.move_feature_names.index("attach" if step % 2 else "detach")
                choices = np.flatnonzero(observation["moves"][:, kind])
                action, started = int(choices[(7 * step) % len(choices)]) if len(choices) else 0, time.perf_counter()
                observation = env.step(action)[0]
                spent, rows = spent + time.perf_counter() - started, rows + observation["action_mask"].sum()
            seconds.append((spent - 400 * empty_step(env)) / rows)
        costs[size] = min(seconds)
    growth = np.polyfit(np.log(list(costs)), np.log(list(costs.values())), 1)[0]
    each = ", ".join(f"{size} items {cost / costs[16]:.1f}" for size, cost in costs.items())
    print(f"Cora's largest cluster: a single-item move costs {each}: as size to the power {growth:.2f}")


def empty_step(env: gym.Env) -> float:
    """The time that clearing the spare rows takes, which is no move's."""
    shape, started = env.observation_space["moves"].shape, time.perf_counter()
    for _ in range(50):
        np.empty(shape, np.float32).fill(0)
    return (time.perf_counter() - started) / 50


def training() -> None:
    for env_id in ("OntologyAlign-v0", "SRL-v0"):
        env = gym.make(env_id)
        for name in ("q-lambda", "q-margin", "samplerank"):
            seconds = {}
            for compiled in (True, True, False):  # the first compiles
                agent, started = mapgym.make_agent(name, steps=20_000, compiled=compiled), time.perf_counter()
                agent.fit(env)
                seconds[compiled] = time.perf_counter() - started
            print(f"{env_id}: {name} trains {seconds[False] / seconds[True]:.1f} times as fast compiled")


MEASUREMENTS = {
    "protein-memory": protein_memory,  # first, since a child process's peak begins at its parent's
    "instance-size": instance_size,
    "grid-size": grid_size,
    "one-cluster": one_cluster,
    "cluster-size": cluster_size,
    "training": training,
}

if __name__ == "__main__":
    for name in [check_choice("measurement", name, MEASUREMENTS) for name in sys.argv[1:]] or MEASUREMENTS:
        MEASUREMENTS[name]()
