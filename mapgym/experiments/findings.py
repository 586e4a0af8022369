"""What an experiment gives, and what it is given. Both papers report F1, and the search track has gaps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from mapgym.envs.objectives import BestKnown, GoldF1
from mapgym.errors import MapgymError
from mapgym.graphs.interface import Counts
from mapgym.leaderboard.comparison import compare
from mapgym.leaderboard.ranking import statistics
from mapgym.leaderboard.ranking.statistics import Estimate
from mapgym.leaderboard.running.evaluation import Result
from mapgym.leaderboard.running.jobs import ProgressCallback
from mapgym.leaderboard.store.runs import Run
from mapgym.progress import counted

F1 = GoldF1(metric="any")  # `Counts` pool in the same way under every metric
SCORE = BestKnown(metric="objective")
QUICK_TRAIN_STEPS = 100


class SeedCounts(NamedTuple):
    """`Counts`, or the search track's tallies, by seed and instance; and the instances' groups."""

    counts: np.ndarray
    groups: Sequence[str]

    @classmethod
    def of_results(cls, results: Sequence[Result]) -> Self:
        return cls(np.array([result.counts for result in results]), results[0].groups)

    @classmethod
    def of_runs(cls, runs: Sequence[Run]) -> Self:
        return cls(np.array([run.measurements.tallies for run in runs]), runs[0].measurements.groups)

    @property
    def pooled(self) -> Counts:
        return Counts(*self.counts.sum(axis=(0, 1)).tolist())


class Line(NamedTuple):
    """One row of a table. Lines of one `series` are joined in a plot, over their `setting`."""

    setting: str
    series: str
    estimate: Estimate
    found: SeedCounts  # what the estimate is made from
    more: Mapping[str, float] = {}  # further columns


@dataclass
class Finding:
    name: str  # of its files
    title: str
    setting: str  # what the settings are
    quantity: str = "F1"
    lines: list[Line] = field(default_factory=list)
    against: str | None = None  # the series that the others are paired with
    ordered: bool = False  # the settings lie on a scale
    series: str = "system"  # what the series are
    seeds: int = 0
    quick: bool = False

    @property
    def caption(self) -> str:
        caption = f"test split, {counted(self.seeds, 'seed')}"
        return f"{caption}; quick run: the figures mean nothing" if self.quick else caption

    def add(self, setting: str | int, series: str, found: SeedCounts, **more: float) -> None:
        self.seeds = max(self.seeds, len(found.counts))
        estimate = statistics.estimate(F1, found.counts, found.groups)
        self.lines.append(Line(str(setting), series, estimate, found, more))

    def add_gap(self, setting: str, series: str, found: SeedCounts, **more: float) -> None:
        """`add` for the search track, in percent."""
        self.seeds = max(self.seeds, len(found.counts))
        score = statistics.estimate(SCORE, found.counts, found.groups)
        gap = statistics.exactly(1).minus(score).times(100)
        self.lines.append(Line(setting, series, gap, found, more))

    def add_scores(self, setting: str | int, series: str, found: SeedCounts, **more: float) -> None:
        """`add`, with columns for precision and recall."""
        pooled = found.pooled
        self.add(setting, series, found, precision=pooled.precision, recall=pooled.recall, **more)


@dataclass(frozen=True)
class ExperimentRunner:
    """With `quick`, experiments take generated data and tiny budgets, which only shows that they run."""

    out: Path
    seeds: int
    quick: bool = False
    workers: int | None = None
    progress: ProgressCallback | None = None

    def run(self, agents: Mapping[str, str], env_id: str, **options: Any) -> dict[str, SeedCounts]:
        """Through the leaderboard, so jobs run in parallel, are stored, and resume. `agents` are by their label."""
        leaderboard = compare(
            {agent: agent for agent in agents.values()},
            env_id,
            seeds=self.seeds,
            out=self.out / "jobs",
            options=options,
            train_steps=QUICK_TRAIN_STEPS if self.quick else None,
            workers=self.workers,
            progress=self.progress,
            reports=False,
        )
        if leaderboard.failed:
            row = leaderboard.failed[0]
            raise MapgymError(f"{row.agent} failed on {env_id}, {row.reason}")
        (table,) = leaderboard.tables
        return {label: SeedCounts.of_runs(table.runs[agent]) for label, agent in agents.items()}

    def say(self, what: str, done: int, total: int) -> None:
        if self.progress:
            self.progress(what, done, total)
