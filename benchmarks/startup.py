"""The time from a new process to its first step, beside the same for CartPole-v1.

    python benchmarks/startup.py [ID ...]

The cache is a fresh temporary one. The first run fills it, and the later ones are warm.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

REPEATS = 7
PROGRAM = "import gymnasium, mapgym; env = gymnasium.make({!r}); env.reset(seed=0); env.step(0)"


def seconds(env_id: str, cache: str) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", PROGRAM.format(env_id)], env=os.environ | {"MAPGYM_CACHE": cache}, check=True)
    return time.perf_counter() - started


def main() -> None:
    print(f"{'environment':<20}{'cold s':>8}{'warm s':>8}{'warm / CartPole-v1':>20}   (medians of {REPEATS} warm runs)")
    for env_id in sys.argv[1:] or ["OntologyAlign-v0"]:
        with tempfile.TemporaryDirectory() as cache:
            cold = seconds(env_id, cache)
            runs = [(seconds(env_id, cache), seconds("CartPole-v1", cache)) for _ in range(REPEATS)]
        warm, ratio = statistics.median(own for own, _ in runs), statistics.median(own / other for own, other in runs)
        print(f"{env_id:<20}{cold:>8.1f}{warm:>8.2f}{ratio:>20.1f}")


if __name__ == "__main__":
    main()
