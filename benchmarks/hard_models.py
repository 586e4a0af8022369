"""`mapgym.solve` on hard constraints, a large Potts grid and dense random graphs, each beside a reference.

    python benchmarks/hard_models.py [--parts constraints potts dense] [--seconds 10] [--seeds 1]

The references are toulbar2's two searches on a core each, alpha-expansion (`pip install PyMaxflow`), and the best of
all runs of `solve` itself, one of them six times as long. The real models are in `samples/hard-models`, beside
MAPGYM_DATA.
"""

import argparse
import math
import resource
import time
from pathlib import Path

import numpy as np
from peers import on_two_cores

import mapgym
from mapgym import FactorGraph, SignedGraph
from mapgym.data import downloads
from mapgym.tasks.search_track import grid_pairs

LADDER = Path(__file__).parents[1] / "tests" / "files" / "inputs" / "solve" / "ladder_120.uai"
LABELS = 16
COUPLING = 2.0
LONGER = 6


def objectives(model: FactorGraph | SignedGraph, options: argparse.Namespace) -> list[float]:
    return [mapgym.solve(model, options.seconds, seed=seed).objective for seed in range(options.seeds)]


def constraints(options: argparse.Namespace) -> None:
    folder = downloads.data_folder().parent / "samples" / "hard-models"
    for path in [*sorted(folder.glob("*.uai.xz")), LADDER]:
        model = mapgym.read_model(path)
        runs = on_two_cores("toulbar2", model, options.seconds, 0)
        theirs = [-math.inf if run.answer is None else model.objective(run.answer) for run in runs]
        print(f"{model.name}: mapgym {objectives(model, options)}, toulbar2's two searches {theirs}", flush=True)


def potts(options: argparse.Namespace, side: int = 300) -> None:
    """A noisy picture of 40 regions."""
    from maxflow.fastmin import aexpansion_grid

    rng = np.random.default_rng(0)
    size = side * side
    centres = rng.random((40, 2)) * side
    region = np.linalg.norm(np.indices((side, side)).reshape(2, -1).T[:, None] - centres, axis=2).argmin(axis=1)
    costs = rng.integers(1, 7, (size, LABELS)).astype(float)
    costs[np.arange(size), rng.integers(LABELS, size=40)[region]] -= 1
    unequal = COUPLING * (1 - np.eye(LABELS))
    unary = [([variable], -row) for variable, row in enumerate(costs)]
    table = -unequal
    model = FactorGraph([LABELS] * size, unary + [(pair, table) for pair in grid_pairs(size, wrapped=False)])

    ours = objectives(model, options)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    started = time.monotonic()
    theirs = model.objective(aexpansion_grid(costs.reshape(side, side, LABELS), unequal).ravel())
    seconds = time.monotonic() - started
    print(f"Potts: mapgym {ours} in {megabytes} MB, alpha-expansion {theirs} in {seconds:.1f} s", flush=True)


def dense(options: argparse.Namespace) -> None:
    """Whole weights from -100 to 100 on every pair, as CP-Lib's largest random graphs have."""
    for size in (500, 1000):
        pairs = np.column_stack(np.triu_indices(size, 1))
        graph = SignedGraph(size, pairs, np.random.default_rng(1).integers(-100, 101, len(pairs)))
        ours = objectives(graph, options)
        best = max(*ours, mapgym.solve(graph, LONGER * options.seconds, seed=options.seeds).objective)
        gaps = ", ".join(f"{1 - objective / best:.2%}" for objective in ours)
        print(f"{size} items: {gaps} short of {best:.0f}", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (potts, constraints, dense)}  # the first, for its peak of memory
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=list(parts), default=list(parts))
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--seeds", type=int, default=1)
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options)


if __name__ == "__main__":
    main()
