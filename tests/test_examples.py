import re
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"
# The agent that each example is about, and one that it must beat or an F1 that it must reach
CLAIMS = {
    "stable_baselines.py": ("my-ppo", 0.5),
    "own_agent.py": ("Regression", "random"),
    "tune_with_optuna.py": ("tuned", 0.65),
    "own_clustering.py": ("q-lambda:steps=10000", "greedy"),
    "own_task.py": ("q-lambda:steps=5000", "random"),
    "own_labeling.py": ("ilp", "best-match"),
}


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.name)
def test_the_example_runs_and_shows_what_it_says(path, tmp_path):
    done = subprocess.run([sys.executable, path], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    f1 = {name: float(value) for name, value in re.findall(r"^\d +(\S+) +(\d\.\d+)", done.stdout, re.M)}
    agent, rival = CLAIMS[path.name]
    assert f1[agent] > (f1[rival] if isinstance(rival, str) else rival)
