"""This checkout's steps per second beside those of another, such as a release, in one run.

    python benchmarks/against.py OTHER_CHECKOUT

Each checkout runs in a process of its own, and the two take turns. Actions are random and valid, and resets count.
The methods are those of `steps.py` and `vector.py`, whose rounds begin once every instance has been met.
"""

import functools
import os
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

ROUNDS = 7
IDS = ("OntologyAlign-v0", "SRL-v0", "CliquePartition-v0", "FactorGraph-v0")
CASES = [(env_id, count) for env_id in IDS for count in (1, 64)]


@functools.cache
def measurement(env_id: str, count: int) -> Callable[[int], float]:
    import gymnasium as gym
    import steps
    import vector

    if count == 1:
        return functools.partial(steps.rate, steps.warmed(gym.make(env_id)))
    envs = gym.make_vec(env_id, count)
    return functools.partial(vector.rate, envs, vector.warmed(envs))


def serve() -> None:
    for line in sys.stdin:
        env_id, count, seed = line.split()
        print(measurement(env_id, int(count))(int(seed)), flush=True)


def started(checkout: Path) -> subprocess.Popen:
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
    command = [sys.executable, __file__, "--serve"]
    return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def asked(process: subprocess.Popen, *request: object) -> float:
    assert process.stdin
    assert process.stdout
    print(*request, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def main(other: Path) -> None:
    print(f"{'environment':<24}{'steps/s':>10}{'the other':>11}   ratio: median (range) of {ROUNDS} rounds")
    with started(Path(__file__).parents[1]) as own, started(other) as theirs:
        for env_id, count in CASES:
            rounds = [[asked(process, env_id, count, seed) for process in (own, theirs)] for seed in range(ROUNDS)]
            rates = [statistics.median(each) for each in zip(*rounds, strict=True)]
            ratios = [first / second for first, second in rounds]
            print(
                f"{f'{count} of {env_id}':<24}{rates[0]:>10,.0f}{rates[1]:>11,.0f}"
                f"   {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})",
                flush=True,
            )


if __name__ == "__main__":
    serve() if sys.argv[1] == "--serve" else main(Path(sys.argv[1]))
