import importlib.util
import re
import runpy
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest

from tests.conftest import missing
from tests.release.programs import ROOT, distinct_examples

EXAMPLES = ROOT / "examples"
# The agent that each example is about, and one that it must beat or a score that it must reach
CLAIMS = {
    "stable_baselines.py": ("my-ppo", 0.5),
    "cleanrl_ppo.py": ("MyPPO", 0.6),
    "tianshou_dqn.py": ("MyDQN", 0.6),
    "skrl_ppo.py": ("SkrlPPO", 0.6),
    "torchrl_ppo.py": ("TorchRLPPO", 0.6),
    "record_expert.py": ("Clone", 0.6),
    "planner.py": ("Planner", "climb"),
    "own_agent.py": ("Regression", "random"),
    "tune_with_optuna.py": ("tuned", 0.65),
    "own_clustering.py": ("q-lambda:steps=10000", "greedy"),
    "own_task.py": ("q-lambda:steps=5000", "random"),
    "own_structure.py": ("q-lambda:steps=5000", "climb"),
    "own_labeling.py": ("ilp", "best-match"),
}
# The libraries that only `make test-all` installs
NEEDS = {
    "tianshou_dqn.py": "tianshou",
    "record_expert.py": "minari",
    "skrl_ppo.py": "skrl",
    "torchrl_ppo.py": "torchrl",
}
# Today's examples, and every release's
PATHS = [
    pytest.param(path, id=name, marks=[pytest.mark.slow] if path.name in NEEDS else [])
    for name, path in distinct_examples().items()
]


def need_library(example):
    if example in NEEDS and importlib.util.find_spec(NEEDS[example]) is None:
        missing(f"needs {NEEDS[example]}, of the extra `examples`")


@pytest.mark.parametrize("path", PATHS)
def test_the_example_runs_and_shows_what_it_says(path, tmp_path):
    need_library(path.name)
    done = subprocess.run([sys.executable, path], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    rows = re.findall(r"^ *\d+(?:-\d+)? +(\S+)(?: \(flagged\))? +(\d+\.\d+)(%?)", done.stdout, re.M)
    scores = {name: 1 - float(value) / 100 if is_gap else float(value) for name, value, is_gap in rows}
    agent, rival = CLAIMS[path.name]
    assert scores[agent] > (scores[rival] if isinstance(rival, str) else rival)


@pytest.mark.slow
@pytest.mark.parametrize("observation", ["rows", "graph"])
@pytest.mark.parametrize("name", ["SRL-v0", "CliquePartition-v0"])
def test_a_recording_plays_again_in_the_environment_that_minari_recovers(name, observation, tmp_path, monkeypatch):
    need_library("record_expert.py")
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    record = runpy.run_path(str(EXAMPLES / "record_expert.py"))["record"]
    dataset = minari.load_dataset(record(gym.make(name, max_steps=6, observation=observation), 15, seed=0))
    assert dataset.total_steps == 15

    env = dataset.recover_environment()
    for episode, metadata in zip(dataset, dataset.storage.get_episode_metadata(dataset.episode_indices), strict=True):
        played = [env.reset(seed=int(metadata["seed"])), *map(env.step, episode.actions)]
        for recorded, position in ((episode.observations, 0), (episode.infos, -1)):
            expected = {key: np.array([step[position][key] for step in played]) for key in played[-1][position]}
            np.testing.assert_equal(recorded, expected)
