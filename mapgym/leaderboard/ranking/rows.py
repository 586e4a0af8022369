"""The rows of a table: what is said of one agent's runs under one setting."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from mapgym.envs.engine.meter import SUPERVISION
from mapgym.envs.objectives import OBJECTIVES
from mapgym.leaderboard import protocols
from mapgym.leaderboard.ranking import statistics
from mapgym.leaderboard.ranking.placing import first_of, placing
from mapgym.leaderboard.ranking.statistics import Estimate
from mapgym.leaderboard.running.evaluation import is_f1, means
from mapgym.leaderboard.store.objective_values import scores_against
from mapgym.leaderboard.store.runs import UNCOUNTED_STEPS, Run

BEST_KNOWN = "best known"  # the references are the instances' own
COMPUTED = "computed"  # they are generated at another size, and annealing gave each a reference
BEST_FOUND = "best found"  # they have none, so the best value among the table's answers stands in for each


@dataclass(frozen=True)
class ScoreRow:
    """One agent on one environment. Figures are means over the seeds. If any seed failed, they are None.

    `f1`, `f1_by_seed` and `optimum_f1` repeat `score`, `score_by_seed` and `optimum_score` where the score is F1.
    On the search track `gap` is 1 less the score, and `proven` is what the agent itself reports.
    """

    env: str
    agent: str
    status: str = "ok"  # or "failed"
    reason: str = ""
    rank: int | None = None  # by the score alone. None if it read the gold, or took more than its seconds
    f1: float | None = None
    precision: float | None = None
    recall: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    covers: str = ""  # what the interval is over: "instances and seeds", "instances", "seeds" or "nothing"
    behind: float | None = None  # the score less that of the first, with its paired interval
    behind_low: float | None = None
    behind_high: float | None = None
    beats: dict[str, float] = field(default_factory=dict)  # for each other agent, the confidence that this is better
    gap: float | None = None  # per instance, from the answer's value to the proven optimum of the agent's model
    optimal: float | None = None  # the share of answers that reach that optimum
    proven: float | None = None  # the share of instances on which it is proven, and which those two cover
    optimum_f1: float | None = None
    supervision: str = ""
    train_steps: float | None = None  # None also where they could not be counted
    proposals: float | None = None  # scored at test time
    train_seconds: float | None = None
    test_seconds: float | None = None
    timed_out: bool = False
    pretrained: bool = False
    invalid: float | None = None  # answers per run that break a constraint or hold a forbidden combination
    metric: str = ""
    split: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    instances: int | None = None
    groups: int | None = None
    seeds: list[int] = field(default_factory=list)
    f1_by_seed: list[float] = field(default_factory=list)
    extra: dict[str, float] = field(default_factory=dict)
    score: float | None = None
    score_by_seed: list[float] = field(default_factory=list)
    optimum_score: float | None = None  # that of the ILP's solutions
    figures: dict[str, float] = field(default_factory=dict)  # those that the objective sets beside the score
    objective: str = ""
    env_fingerprint: str = ""
    track: str = ""
    test_steps: float | None = None
    # On the search track
    solver: bool | None = None  # whether it read the model, or any answer was not reached by steps within the budget
    reference: str = ""  # what the score is against: BEST_KNOWN, COMPUTED or BEST_FOUND
    bound: float | None = None  # how far the agent's upper bounds lie above the references, in the manner of a gap
    objectives_by_seed: list[list[float]] = field(default_factory=list)  # and by instance
    # On both tracks
    rank_low: int | None = None  # the best rank that the paired test allows
    rank_high: int | None = None  # and the worst
    flags: list[str] = field(default_factory=list)  # why its score may not compare with the others'
    ceiling: bool = False  # it read the gold on the learning track, and no ranked agent is above it
    budget: int | None = None  # of training steps. Without one, each agent takes its default
    test_options: dict[str, Any] = field(default_factory=dict)
    episodes: int = 1
    best_of: int = 1
    seconds_per_answer: float | None = None
    reads_gold: bool = False  # at test time, so it is not ranked
    published: bool = False  # it ships with mapgym, so its seconds are another machine's
    protocol: str = ""  # whose setting and seeds it has

    @property
    def has_interval(self) -> bool:
        return self.score is not None and self.covers != "nothing"

    @property
    def shows_gap(self) -> bool:
        """Whether reports show the score as a gap to reference values."""
        return OBJECTIVES[self.objective].IS_GIVEN


@dataclass(frozen=True)
class OverallRow:
    """An agent's mean over the tables of one objective. Of tables that differ only in their budget, one counts."""

    agent: str
    rank: int
    f1: float | None
    ci_low: float
    ci_high: float
    behind: float
    behind_low: float
    behind_high: float
    beats: dict[str, float]
    mean_rank: float
    score: float
    objective: str
    track: str = ""
    test_seconds: float | None = None  # the mean over the tables
    solver: bool | None = None  # on the search track: whether it is one in any table
    rank_low: int | None = None
    rank_high: int | None = None
    flags: list[str] = field(default_factory=list)  # those of its rows
    has_interval: bool = True

    @property
    def shows_gap(self) -> bool:
        return OBJECTIVES[self.objective].IS_GIVEN


def row_of(agent: str, runs: Sequence[Run], estimate: Estimate | None, ranked: Mapping[str, Estimate]) -> ScoreRow:
    """`estimate` is None if a run failed. `ranked` has those of the table's agents that are ranked."""
    setting = runs[0].setting
    protocol = protocols.followed_by(setting, (run.seed for run in runs))
    row = ScoreRow(
        env=setting.env,
        agent=agent,
        timed_out=any(run.timed_out for run in runs),
        pretrained=runs[0].pretrained,
        split=setting.split,
        options=setting.options,
        seeds=[run.seed for run in runs],
        objective=setting.objective,
        env_fingerprint=setting.env_fingerprint,
        track=setting.track,
        flags=sorted({flag for run in runs for flag in run.flags}),
        budget=setting.train_steps,
        test_options=setting.test_options,
        episodes=setting.episodes,
        best_of=setting.best_of,
        seconds_per_answer=setting.seconds_per_answer,
        reads_gold=any(run.ceiling for run in runs),
        published=all(run.published for run in runs),
        protocol="" if protocol is None else protocol.name,
    )
    if estimate is None:
        failed = next(run for run in runs if run.failure)
        return dataclasses.replace(row, status="failed", reason=f"seed {failed.seed}: {failed.failure}")
    row = dataclasses.replace(row, **placing(agent, ranked)) if agent in ranked else _unranked(row, estimate, ranked)
    row = _with_scores(row, runs)
    row = _with_objectives(row, runs) if setting.objective_is_given else _with_gap(row, runs)
    row = _with_costs(row, runs)
    if is_f1(runs[0].objective):
        row = dataclasses.replace(row, f1=row.score, f1_by_seed=list(row.score_by_seed), optimum_f1=row.optimum_score)
    return row


def _unranked(row: ScoreRow, estimate: Estimate, ranked: Mapping[str, Estimate]) -> ScoreRow:
    """A ceiling's lead over the first says how much room is left."""
    ci_low, ci_high = estimate.interval()
    is_beaten = any(other.value > estimate.value + statistics.TIE for other in ranked.values())
    ceiling = row.reads_gold and not (is_beaten or row.shows_gap)
    row = dataclasses.replace(row, score=estimate.value, ci_low=ci_low, ci_high=ci_high, ceiling=ceiling)
    if not ranked:
        return row
    lead = estimate.minus(first_of(ranked))
    low, high = lead.interval()
    return dataclasses.replace(row, behind=lead.value, behind_low=low, behind_high=high)


def _with_scores(row: ScoreRow, runs: Sequence[Run]) -> ScoreRow:
    first = runs[0].measurements
    figures = means(run.measurements.figures for run in runs)
    group_count = int(statistics.group_numbers(first.groups).max()) + 1
    covered = []
    if group_count >= statistics.FEWEST_GROUPS:
        covered.append("instances")
    if len(runs) > 1:
        covered.append("seeds")
    return dataclasses.replace(
        row,
        metric=first.metric,
        score_by_seed=[run.measurements.score for run in runs if run.measurements.score is not None],
        figures=figures,
        precision=figures.get("precision"),
        recall=figures.get("recall"),
        invalid=fmean(run.measurements.invalid for run in runs),
        extra=means(run.reported | run.measurements.breakdown for run in runs),
        instances=len(first.groups),
        groups=group_count,
        covers=" and ".join(covered) or "nothing",
    )


def _with_gap(row: ScoreRow, runs: Sequence[Run]) -> ScoreRow:
    gaps = [run.measurements.gap for run in runs if run.measurements.gap is not None]
    if len(gaps) < len(runs):
        return row
    mean = means(vars(gap) for gap in gaps)
    return dataclasses.replace(
        row, gap=mean["mean"], optimal=mean["optimal"], proven=mean["proven"], optimum_score=mean["optimum_score"]
    )


def _with_objectives(row: ScoreRow, runs: Sequence[Run]) -> ScoreRow:
    bounds = [
        float(scores_against(run.values.references, run.bounds, True, run.values.units).mean()) - 1
        for run in runs
        if run.bounds is not None
    ]
    return dataclasses.replace(
        row,
        gap=row.figures["gap"],
        proven=row.extra.get("proven"),
        solver=any(map(_is_solver, runs)),
        reference=_kind_of_reference(runs[0]),
        bound=fmean(bounds) if len(bounds) == len(runs) else None,
        objectives_by_seed=[run.values.objectives.tolist() for run in runs],
    )


def _kind_of_reference(run: Run) -> str:
    if run.values.are_best_found:
        return BEST_FOUND
    return BEST_KNOWN if run.computed_references is None else COMPUTED


def _is_solver(run: Run) -> bool:
    """Steps on copies of the environment count against the budget too. At equal time, every agent starts again."""
    took_more_steps = run.test_steps > run.values.steps_allowed and run.setting.seconds_per_answer is None
    return run.read_model or run.measurements.stepped < 1 or took_more_steps


def _train_steps(row: ScoreRow, runs: Sequence[Run]) -> float | None:
    """A count that missed steps is no count. What an agent that was trained elsewhere says of itself is kept."""
    steps = [run.train_steps for run in runs if run.train_steps is not None]
    is_claimed = row.pretrained and any(steps)
    if not steps or (UNCOUNTED_STEPS in row.flags and not is_claimed):
        return None
    return fmean(steps)


def _with_costs(row: ScoreRow, runs: Sequence[Run]) -> ScoreRow:
    supervisions = [run.supervision for run in runs if run.supervision in SUPERVISION]
    return dataclasses.replace(
        row,
        supervision=max(supervisions, key=SUPERVISION.index, default="unknown"),
        train_steps=_train_steps(row, runs),
        proposals=fmean(run.test_proposals for run in runs),
        train_seconds=fmean(run.train_seconds for run in runs),
        test_seconds=fmean(run.test_seconds for run in runs),
        test_steps=fmean(run.test_steps for run in runs),
    )
