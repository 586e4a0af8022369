"""Training steps per second of `ppo` and of the CleanRL-style example, beside those of another checkout's `ppo`.

    python benchmarks/training.py OTHER_CHECKOUT [ID ...]

Each is a leaderboard's job with default hyperparameters and the same budget, which includes its resets and the
building of instances. Each runs in a process of its own, after a short job that loads the kernels and the libraries.
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
STEPS = 204_800
WARMING_STEPS = 4096


def serve(name: str, env_id: str) -> None:
    import mapgym

    agent: object = name
    if name == "example":
        sys.path.append(str(ROOT / "examples"))
        from cleanrl_ppo import MyPPO

        agent = MyPPO()
    for steps in (WARMING_STEPS, STEPS):
        (row,) = mapgym.compare([agent], env_id, split="dev", seeds=1, train_steps=steps, workers=0)
    print(row.train_steps / row.train_seconds, row.score)


def measured(checkout: Path, name: str, env_id: str) -> tuple[float, float]:
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
    command = [sys.executable, __file__, "--serve", name, env_id]
    rate, score = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout.split()
    return float(rate), float(score)


def main(other: Path, env_ids: list[str]) -> None:
    print(f"{'environment':<20}{'agent':<18}{'steps/s':>10}{'x the other':>13}{'dev score':>11}")
    for env_id in env_ids or ["CliquePartition-v0", "OntologyAlign-v0"]:
        agents = {"the other's ppo": (other, "ppo"), "ppo": (ROOT, "ppo"), "example": (ROOT, "example")}
        results = {label: measured(*agent, env_id) for label, agent in agents.items()}
        baseline = results["the other's ppo"][0]
        for label, (rate, score) in results.items():
            print(f"{env_id:<20}{label:<18}{rate:>10,.0f}{rate / baseline:>13.1f}{score:>11.3f}", flush=True)


if __name__ == "__main__":
    serve(*sys.argv[2:]) if sys.argv[1] == "--serve" else main(Path(sys.argv[1]), sys.argv[2:])
