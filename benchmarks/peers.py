"""`mapgym.solve` at equal time beside pycombo (CP-Lib), dwave-samplers (Gset) and toulbar2 (grids and proteins).

    python benchmarks/peers.py [--data NAME ...] [--split test] [--seconds 10] [--solvers NAME ...] [--match TEXT]

Each solver has two cores, and its clock starts once it holds the model. A peer runs twice at once, with two seeds or,
for toulbar2, two searches, and its better answer counts. Every answer is scored by mapgym's own objective, as a gap to
the best known value. A peer that is not installed is left out: `pip install pycombo dwave-samplers`.
"""

import argparse
import functools
import importlib.util
import itertools
import math
import multiprocessing
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

import mapgym
from mapgym import FactorGraph, MaxCut, SignedGraph

IDS = {
    "cp-lib": "CliquePartition-CPLib-v0",
    "gset": "MaxCut-Gset-v0",
    "grids": "FactorGraph-Grids-v0",
    "proteins": "FactorGraph-Protein-v0",
}
SOLVERS = {
    "cp-lib": ("mapgym", "pycombo"),
    "gset": ("mapgym", "dwave-anneal", "dwave-tabu"),
    "grids": ("mapgym", "toulbar2"),
    "proteins": ("mapgym", "toulbar2"),
}
PACKAGES = {
    "mapgym": "mapgym",
    "pycombo": "pycombo",
    "dwave-anneal": "dwave",
    "dwave-tabu": "dwave",
    "toulbar2": "pytoulbar2",
}
TIE = 1e-7  # as a share of the best known value
TRIAL_SWEEPS = 1000
MOST_SEPARATE = 300  # items
PATIENCE = 60  # seconds past its limit, after which a peer is taken to have no answer


class Run(NamedTuple):
    answer: np.ndarray | None
    proven: bool
    seconds: float


class Row(NamedTuple):
    family: str
    gaps: dict[str, float]
    runs: dict[str, Run]


def run_mapgym(model: SignedGraph | MaxCut | FactorGraph, seconds: float, seed: int) -> Run:
    result = mapgym.solve(model, seconds, seed=seed)
    return Run(result.assignment, result.proven, result.seconds)


def run_pycombo(graph: SignedGraph, seconds: float, seed: int) -> Run:
    """Restarts with new seeds. It cannot be stopped, so the run that passes the limit is finished and counted."""
    import pycombo

    matrix = np.zeros((graph.size, graph.size))
    matrix[graph.pairs[:, 0], graph.pairs[:, 1]] = graph.weights
    rows = (matrix + matrix.T).tolist()
    best = np.arange(graph.size)
    started = time.monotonic()
    for restart in itertools.count(1):
        # The restarts take turns with its fixed splits, and with its start from singletons. Both are off by default.
        # Without the second it finds nothing on some bipartite graphs; with it, a run on a large one takes too long.
        partition, _ = pycombo.execute(
            rows,
            treat_as_modularity=True,
            random_seed=seed * 10**6 + restart,
            fixed_split_step=restart % 2 * 2,
            start_separate=restart % 4 >= 2 and graph.size <= MOST_SEPARATE,
        )
        best = max(best, np.array([partition[item] for item in range(graph.size)]), key=graph.objective)
        if time.monotonic() - started >= seconds:
            break
    return Run(best, False, time.monotonic() - started)


def run_dwave(graph: MaxCut, seconds: float, seed: int, tabu: bool = False) -> Run:
    """Its annealer gets one schedule that fills the time, as a short run measures it."""
    import dimod
    from dwave.samplers import SimulatedAnnealingSampler, TabuSampler

    model = dimod.BQM.from_numpy_vectors(np.zeros(graph.size), (*graph.pairs.T, graph.weights), 0, "SPIN")
    started = time.monotonic()
    if tabu:
        samples = TabuSampler().sample(model, timeout=round(1000 * seconds), seed=seed)
    else:
        annealer = SimulatedAnnealingSampler()
        trial = annealer.sample(model, num_sweeps=TRIAL_SWEEPS, seed=seed)
        per_sweep = trial.info["timing"]["sampling_ns"] / 1e9 / TRIAL_SWEEPS
        started = time.monotonic()
        samples = annealer.sample(model, num_sweeps=math.ceil(seconds / per_sweep), seed=seed)
    spins = samples.first.sample
    return Run(np.array([int(spins[vertex] > 0) for vertex in range(graph.size)]), False, time.monotonic() - started)


def run_toulbar2(model: FactorGraph, seconds: float, seed: int) -> Run:
    """With an odd seed, variable neighbourhood search; otherwise branch and bound with virtual arc consistency."""
    import pytoulbar2

    options = {"vns": 0} if seed % 2 else {"vac": 1}
    network = pytoulbar2.CFN(resolution=6, seed=seed + 1, **options)
    for variable, labels in enumerate(model.domains.tolist()):
        network.AddVariable(f"x{variable}", range(labels))
    for scope, table in model.factors:
        costs = np.where(np.isfinite(table), table.max() - table, network.Top)
        network.AddFunction(list(scope), costs.ravel().tolist())
    for variable, label in model.evidence.items():
        network.Assign(variable, label)
    started = time.monotonic()
    processor_started = time.process_time()
    found = network.Solve(timeLimit=math.ceil(seconds))
    has_finished = time.process_time() - processor_started < 0.9 * math.ceil(seconds)  # it does not say so itself
    spent = time.monotonic() - started
    return Run(np.array(found[0]) if found else None, has_finished, spent)


RUNNERS: dict[str, Callable[..., Run]] = {
    "mapgym": run_mapgym,
    "pycombo": run_pycombo,
    "dwave-anneal": run_dwave,
    "dwave-tabu": functools.partial(run_dwave, tabu=True),
    "toulbar2": run_toulbar2,
}


def on_two_cores(peer: str, model: Any, seconds: float, seed: int) -> list[Run]:
    """In fresh processes, since toulbar2 keeps its options and its timer in global state."""
    with multiprocessing.get_context("spawn").Pool(2, maxtasksperchild=1) as pool:
        jobs = [pool.apply_async(RUNNERS[peer], (model, seconds, 2 * seed + core)) for core in (0, 1)]
        deadline = time.monotonic() + seconds + PATIENCE
        for job in jobs:
            job.wait(deadline - time.monotonic())
        return [job.get() if job.ready() else Run(None, False, seconds + PATIENCE) for job in jobs]


def best_run(solver: str, model: Any, seconds: float, seed: int) -> Run:
    if solver == "mapgym":
        return run_mapgym(model, seconds, seed)
    runs = on_two_cores(solver, model, seconds, seed)
    return max(runs, key=lambda run: (-math.inf if run.answer is None else model.objective(run.answer), run.proven))


def compare(data: str, solvers: list[str], options: argparse.Namespace) -> None:
    env = gym.make(IDS[data], split=options.split).unwrapped
    print(f"\n{data}, {options.split} split, {options.seconds:g} s: gap in %, seconds taken, and * for a proof")
    print(f"{'instance':<22}{'items':>6}" + "".join(f"{solver:>20}" for solver in solvers))
    rows = []
    for model, reference in zip(env.instances, env.golds, strict=True):
        if options.match and not any(text in model.name for text in options.match):
            continue
        runs = {solver: best_run(solver, model, options.seconds, options.seed) for solver in solvers}
        gaps = {
            solver: math.inf if run.answer is None else 1 - model.score(run.answer, reference.value)
            for solver, run in runs.items()
        }
        cells = [
            f"{100 * gaps[name]:.3f} {run.seconds:5.1f} s{'*' if run.proven else ' '}" for name, run in runs.items()
        ]
        print(f"{model.name:<22}{model.size:>6}" + "".join(f"{cell:>20}" for cell in cells), flush=True)
        rows.append(Row(f"{model.size} variables" if data == "grids" else model.family, gaps, runs))
    if rows:
        summarise(rows, solvers)


def summarise(rows: list[Row], solvers: list[str]) -> None:
    families = defaultdict(list)
    for row in rows:
        families[row.family].append(row)
    print(f"\n{'mean gap in %':<22}{'count':>6}" + "".join(f"{solver:>20}" for solver in solvers))
    for family, members in [*sorted(families.items()), ("all", rows)]:
        means = [100 * statistics.fmean(row.gaps[solver] for row in members) for solver in solvers]
        print(f"{family:<22}{len(members):>6}" + "".join(f"{mean:>20.3f}" for mean in means))
    print(f"{'proofs':<28}" + "".join(f"{sum(row.runs[solver].proven for row in rows):>20}" for solver in solvers))
    for one, other in itertools.combinations(solvers, 2):
        ahead = sum(row.gaps[one] < row.gaps[other] - TIE for row in rows)
        behind = sum(row.gaps[other] < row.gaps[one] - TIE for row in rows)
        print(f"{one} is ahead on {ahead}, {other} on {behind}, and they tie on {len(rows) - ahead - behind}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", nargs="+", choices=list(IDS), default=list(IDS))
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--seconds", type=float, default=10, help="for each solver. toulbar2 rounds it up.")
    parser.add_argument("--solvers", nargs="+", choices=list(RUNNERS), default=list(RUNNERS))
    parser.add_argument("--match", nargs="+", metavar="TEXT", help="only instances with one of these in their name")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    installed = [solver for solver in options.solvers if importlib.util.find_spec(PACKAGES[solver])]
    for solver in set(options.solvers) - set(installed):
        print(f"{solver} is left out, since {PACKAGES[solver]} is not installed.")
    for data in options.data:
        if solvers := [solver for solver in SOLVERS[data] if solver in installed]:
            compare(data, solvers, options)


if __name__ == "__main__":
    main()
