"""From runs to ranked rows: means, intervals, paired differences, and the aggregate across environments."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

from mapgym import registry
from mapgym.envs.meter import SUPERVISION
from mapgym.leaderboard import statistics
from mapgym.leaderboard.evaluation import means
from mapgym.leaderboard.runs import Run, Setting
from mapgym.leaderboard.statistics import Estimate

TIE = 1e-12


@dataclass(frozen=True)
class Row:
    """One agent on one environment. Figures are means over the seeds. If any seed failed, they are None."""

    env: str
    agent: str
    status: str = "ok"  # or "failed"
    reason: str = ""
    rank: int | None = None
    f1: float | None = None
    precision: float | None = None
    recall: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    covers: str = ""  # what the interval is over: "instances and seeds", "instances", "seeds" or "nothing"
    behind: float | None = None  # F1 less that of the first, with its paired interval
    behind_low: float | None = None
    behind_high: float | None = None
    beats: dict[str, float] = field(default_factory=dict)  # the probability, for each other agent
    gap: float | None = None  # per instance, from the answer's score to the proven optimum of the agent's model
    optimal: float | None = None  # the share of answers that reach that optimum
    proven: float | None = None  # the share of instances on which it is proven, and which those two cover
    optimum_f1: float | None = None  # that of the ILP's solutions
    supervision: str = ""
    train_steps: float | None = None
    proposals: float | None = None  # scored at test time
    train_seconds: float | None = None
    test_seconds: float | None = None
    timed_out: bool = False
    pretrained: bool = False
    invalid: float | None = None  # answers per run that break a constraint
    metric: str = ""
    split: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    instances: int | None = None
    groups: int | None = None
    seeds: list[int] = field(default_factory=list)
    f1_by_seed: list[float] = field(default_factory=list)
    extra: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Overall:
    """An agent's mean over the tables."""

    agent: str
    rank: int
    f1: float
    ci_low: float
    ci_high: float
    behind: float
    behind_low: float
    behind_high: float
    beats: dict[str, float]
    mean_rank: float


class Board(NamedTuple):
    """One table."""

    title: str
    setting: Setting
    rows: list[Row]
    runs: dict[str, list[Run]]  # by agent
    estimates: dict[str, Estimate]


class Leaderboard(list[Row]):
    """The rows, by environment and then best first. `overall` ranks the agents that finished on every one of them."""

    def __init__(self, runs: Iterable[Run] = ()) -> None:
        runs, order = list(runs), {name: place for place, name in enumerate(registry.ENVIRONMENTS)}
        names = _distinct({(run.agent, run.fingerprint): (run.agent, run.fingerprint) for run in runs})
        settings = {run.setting.key: run.setting for run in runs}
        titles = _distinct({key: (setting.title, key) for key, setting in settings.items()})
        grouped: dict[str, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
        for run in sorted(runs, key=lambda run: (run.agent, run.fingerprint, run.seed)):
            grouped[run.setting.key][names[run.agent, run.fingerprint]].append(run)
        keys = sorted(settings, key=lambda key: (order.get(settings[key].env, len(order)), titles[key]))
        self.boards = [_board(titles[key], settings[key], dict(grouped[key])) for key in keys]
        self.overall = _overall(self.boards)
        super().__init__(row for board in self.boards for row in board.rows)

    @property
    def failed(self) -> list[Row]:
        return [row for row in self if row.status != "ok"]

    def __str__(self) -> str:
        from mapgym.leaderboard.reports.terminal import text

        return text(self)


def _distinct(named: dict[Any, tuple[str, str]]) -> dict[Any, str]:
    """Each key's name, with the start of its hash where two share a name."""
    uses = Counter(name for name, _ in named.values())
    return {key: name if uses[name] == 1 else f"{name} [{digest[:6]}]" for key, (name, digest) in named.items()}


def _standing(name: str, estimates: dict[str, Estimate]) -> dict[str, Any]:
    own, first = estimates[name], max(estimates.values(), key=lambda each: round(each.value, 12))
    behind = own.minus(first)
    return {
        "rank": 1 + sum(other.value > own.value + TIE for other in estimates.values()),
        **dict(zip(("f1", "ci_low", "ci_high"), (own.value, *own.interval()), strict=True)),
        **dict(zip(("behind", "behind_low", "behind_high"), (behind.value, *behind.interval(-1)), strict=True)),
        "beats": {other: own.beats(each) for other, each in estimates.items() if other != name},
    }


def _board(title: str, setting: Setting, runs: dict[str, list[Run]]) -> Board:
    finished = {name: own for name, own in runs.items() if not any(run.failure for run in own)}
    estimates = {
        name: statistics.estimate([run.measured["counts"] for run in own], own[0].measured["groups"], title + name)
        for name, own in finished.items()
    }
    rows = [_row(name, own) for name, own in runs.items()]
    rows = [dataclasses.replace(r, **_standing(r.agent, estimates)) if r.agent in estimates else r for r in rows]
    return Board(title, setting, sorted(rows, key=lambda row: row.rank or len(rows) + 1), runs, estimates)


def _row(name: str, runs: Sequence[Run]) -> Row:
    setting, measured = runs[0].setting, [run.measured for run in runs]
    row = Row(
        setting.env,
        name,
        timed_out=any(run.timed_out for run in runs),
        pretrained=runs[0].pretrained,
        split=setting.split,
        options=setting.options,
        seeds=[run.seed for run in runs],
    )
    if failed := [run for run in runs if run.failure]:
        return dataclasses.replace(row, status="failed", reason=f"seed {failed[0].seed}: {failed[0].failure}")
    groups = int(statistics.units(measured[0]["groups"]).max()) + 1
    gap = means(each["gap"] for each in measured) if all(each["gap"] for each in measured) else {}
    steps = [run.train_steps for run in runs if run.train_steps is not None]
    known = [each for each in SUPERVISION if any(run.supervision == each for run in runs)]
    figures: dict[str, Any] = {name: fmean(m[name] for m in measured) for name in ("precision", "recall", "invalid")}
    figures |= {name: gap.get(name) for name in ("gap", "optimal", "proven", "optimum_f1")}
    return dataclasses.replace(
        row,
        **figures,
        covers=" and ".join(["instances"] * (groups > 1) + ["seeds"] * (len(runs) > 1)) or "nothing",
        supervision=known[-1] if known else "unknown",
        train_steps=fmean(steps) if steps else None,
        proposals=fmean(run.test_proposals for run in runs),
        train_seconds=fmean(run.train_seconds for run in runs),
        test_seconds=fmean(run.test_seconds for run in runs),
        metric=measured[0]["metric"],
        instances=len(measured[0]["groups"]),
        groups=groups,
        f1_by_seed=[each["f1"] for each in measured],
        extra=means(run.reported | run.measured["scores"] for run in runs),
    )


def _overall(boards: Sequence[Board]) -> list[Overall]:
    if len(boards) < 2:
        return []
    names = [name for name in boards[0].estimates if all(name in board.estimates for board in boards)]
    estimates = {name: statistics.mean([board.estimates[name] for board in boards]) for name in names}

    def mean_rank(name: str) -> float:
        """Among these agents. Equals share the mean of their places."""
        gaps = [board.estimates[other].value - board.estimates[name].value for board in boards for other in names]
        return 0.5 + sum(0.5 if abs(gap) <= TIE else gap > 0 for gap in gaps) / len(boards)

    rows = [Overall(name, mean_rank=mean_rank(name), **_standing(name, estimates)) for name in names]
    return sorted(rows, key=lambda row: row.rank)
