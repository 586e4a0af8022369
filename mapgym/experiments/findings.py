"""What an experiment gives, and what it is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mapgym.errors import MapgymError
from mapgym.graphs.interface import Counts
from mapgym.leaderboard import statistics
from mapgym.leaderboard.comparison import Progress, compare
from mapgym.leaderboard.evaluation import Result
from mapgym.leaderboard.statistics import Estimate
from mapgym.progress import counted


class Measure(NamedTuple):
    """`Counts` by seed and instance, and the instances' groups."""

    counts: np.ndarray
    groups: Sequence[str]

    @classmethod
    def of(cls, results: Sequence[Result]) -> "Measure":
        return cls(np.array([result.counts for result in results]), results[0].groups)

    @property
    def pooled(self) -> Counts:
        return Counts(*self.counts.sum(axis=(0, 1)).tolist())


class Line(NamedTuple):
    """One row of a table. Lines of one `series` are joined in a plot, over their `setting`."""

    setting: str
    series: str
    estimate: Estimate
    more: Mapping[str, float] = {}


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
        warning = "; quick run: the figures mean nothing" * self.quick
        return f"test split, {counted(self.seeds, 'seed')}{warning}"

    def add(self, setting: Any, series: str, measure: Measure, **more: float) -> None:
        self.seeds = max(self.seeds, len(measure.counts))
        estimate = statistics.estimate(measure.counts, measure.groups, f"{setting}{series}")
        self.lines.append(Line(str(setting), series, estimate, more))

    def add_scores(self, setting: Any, series: str, measure: Measure, **more: float) -> None:
        pooled = measure.pooled
        self.add(setting, series, measure, precision=pooled.precision, recall=pooled.recall, **more)


@dataclass(frozen=True)
class Lab:
    """With `quick`, experiments take generated data and tiny budgets, which only shows that they run."""

    out: Path
    seeds: int
    quick: bool = False
    workers: int | None = None
    progress: Progress | None = None

    def run(self, agents: Mapping[str, str], env_id: str, **options: Any) -> dict[str, Measure]:
        """Through the leaderboard, so jobs run in parallel, are stored, and resume."""
        rows = compare(
            {specification: specification for specification in agents.values()},
            env_id,
            seeds=self.seeds,
            out=self.out / "jobs",
            options=options,
            train_steps=100 if self.quick else None,
            workers=self.workers,
            progress=self.progress,
            reports=False,
        )
        for row in rows.failed:
            raise MapgymError(f"{row.agent} failed on {env_id}, {row.reason}")
        measured = {name: [run.measured for run in rows.boards[0].runs[agent]] for name, agent in agents.items()}
        return {n: Measure(np.array([each["counts"] for each in own]), own[0]["groups"]) for n, own in measured.items()}

    def say(self, what: str, done: int, total: int) -> None:
        if self.progress:
            self.progress(what, done, total)
