"""The compiled solver against PuLP with HiGHS, on PropBank's test predicates.

    python benchmarks/solver.py [ID ...]

Both get an instance whose constraints are already compiled to rows. "kernel" is the search alone, as a training loop
calls it. "from Python" adds setting the solver up, and PuLP's time includes building its model.
"""

import sys
import time

import gymnasium as gym

import mapgym  # noqa: F401
from mapgym.graphs.labeling import exact, inference


def main() -> None:
    for env_id in sys.argv[1:] or ["SRL-PropBank-v0"]:
        instances = gym.make(env_id, split="test").unwrapped.instances[:500]
        for solver in ("compiled", "pulp"):
            instances[0].optimise(solver=solver)  # compile and import
        seconds, unproven = dict.fromkeys(["kernel", "from Python", "PuLP"], 0.0), 0
        for instance in instances:
            prepared = inference.compiled_solver(
                instance, instance.rows, instance.scores, factors=instance.interactions
            )
            times = [time.perf_counter()]
            unproven += not exact.solve(prepared)
            times.append(time.perf_counter())
            compiled = instance.optimise()
            times.append(time.perf_counter())
            reference = instance.optimise(solver="pulp")
            times.append(time.perf_counter())
            for name, start, end in zip(seconds, times, times[1:], strict=False):
                seconds[name] += end - start
            if not (compiled.proven and reference.proven and abs(compiled.objective - reference.objective) < 1e-6):
                sys.exit(f"The optima differ on {instance.name}: {compiled} and {reference}")
        print(f"{env_id}: equal optima on the first {len(instances)} instances; the kernel handed over {unproven}")
        for name, total in seconds.items():
            print(f"  {name:<12}{total / len(instances) * 1e6:>9.1f} us{seconds['PuLP'] / total:>8.0f} x PuLP's speed")


if __name__ == "__main__":
    main()
