"""Running an experiment, and keeping the tallies of each of its seeds and instances."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import mapgym
from findings import comparisons
from mapgym import storage
from mapgym.experiments import constraints, search
from mapgym.experiments.findings import F1, SCORE, ExperimentRunner, Finding
from mapgym.leaderboard.plans import SEEDS
from mapgym.progress import say

JOBS = Path(__file__).parents[2] / "reproduced"  # the whole runs, with their actions. Git ignores it
FOLDER = Path(__file__).parent / "runs"
KIND = "mapgym kept findings"
VERSION = 1
EXPERIMENTS: dict[str, Callable[[ExperimentRunner], list[Finding]]] = {
    "dbp15k": comparisons.dbp15k,
    "gset": comparisons.gset,
    "options": comparisons.options,
    "alignment": search.alignment,
    "graph-alignment": search.graph_alignment,
    "rewards": search.rewards,
    "inference": constraints.inference,
    "feedback": constraints.feedback,
}


class KeptLine(NamedTuple):
    """A `Line` of a finding. Its scores are means over the seeds."""

    tallies: np.ndarray  # by seed and instance
    more: dict[str, float]

    @property
    def f1(self) -> float:
        return float(F1.pool(self.tallies.sum(axis=1)).mean())

    @property
    def gap(self) -> float:
        return 1 - float(SCORE.pool(self.tallies.sum(axis=1)).mean())


KeptFinding = dict[tuple[str, str], KeptLine]  # by setting and series


def path_of(experiment: str) -> Path:
    return FOLDER / f"{experiment}.zip"


def run(experiment: str, workers: int | None) -> list[Finding]:
    runner = ExperimentRunner(
        JOBS, SEEDS, workers=workers, progress=lambda what, done, total: say(f"{done}/{total} {what}")
    )
    return EXPERIMENTS[experiment](runner)


def keep(experiment: str, findings: list[Finding]) -> None:
    lines = {
        finding.name: [[line.setting, line.series, line.found.counts, dict(line.more)] for line in finding.lines]
        for finding in findings
    }
    FOLDER.mkdir(exist_ok=True)
    storage.save(path_of(experiment), KIND, VERSION, {"mapgym": mapgym.__version__, "lines": lines}, compress=True)


def read(experiment: str) -> dict[str, KeptFinding]:
    """By the findings' names."""
    kept = storage.load(path_of(experiment), KIND, VERSION)
    return {
        name: {(setting, series): KeptLine(tallies, more) for setting, series, tallies, more in lines}
        for name, lines in kept["lines"].items()
    }
