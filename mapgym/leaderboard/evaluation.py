"""Scoring an agent: blind episodes first, and the gold only afterwards."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from mapgym import registry
from mapgym.agent import Agent, core
from mapgym.agents.outside import as_agent
from mapgym.envs.meter import Meter
from mapgym.envs.replay import Journal
from mapgym.envs.search import SearchEnv
from mapgym.errors import UsageError, check_integer
from mapgym.graphs.interface import Assignment, Counts, Gold, Instance


@dataclass(frozen=True)
class Result:
    """An agent's scores on one split. `f1`, `precision` and `recall` run from 0 to 1 and are pooled over it."""

    env: str
    split: str
    metric: str
    f1: float
    precision: float
    recall: float
    invalid: int  # the answers that break a constraint; they are scored as they are
    seconds: float
    extra: dict[str, float]  # the task's further scores, and the agent's own figures averaged over the instances
    # One entry per instance
    names: tuple[str, ...] = field(repr=False)
    groups: tuple[str, ...] = field(repr=False)
    counts: tuple[Counts, ...] = field(repr=False)
    answers: tuple[Assignment, ...] = field(repr=False, compare=False)


class Attempt(NamedTuple):
    """What an agent did with one instance."""

    answer: Assignment
    journal: Journal
    report: Mapping[str, float]
    seconds: float


class Marks(NamedTuple):
    """What the gold says of a split's answers."""

    names: tuple[str, ...]
    groups: tuple[str, ...]
    counts: tuple[Counts, ...]
    invalid: int
    scores: dict[str, float]


def evaluate(agent: Any, env_id: str, split: str = "test", seed: int = 0, **options: Any) -> Result:
    """Run the agent once on every instance of a split. Further keywords go to `gym.make`."""
    solver, env_id = as_agent(agent), registry.environment_id(env_id)
    judge, env = judge_and_blind(env_id, {"featurizer": solver.featurizer, **options, "split": split})
    attempts = attempt_all(solver, env, check_integer("seed", seed, 0))
    answers = tuple(attempt.answer for attempt in attempts)
    marks = mark(judge, answers)
    total = Counts.pooled(marks.counts)
    return Result(
        env=env_id,
        split=split,
        metric=judge.metric,
        f1=total.f1,
        precision=total.precision,
        recall=total.recall,
        invalid=marks.invalid,
        seconds=sum(attempt.seconds for attempt in attempts),
        extra=means(attempt.report for attempt in attempts) | marks.scores,
        names=marks.names,
        groups=marks.groups,
        counts=marks.counts,
        answers=answers,
    )


def judge_and_blind(env_id: str, options: Mapping[str, Any]) -> tuple[SearchEnv, gym.Env]:
    """An environment with the gold, and a metered one of the same instances without it."""
    if "blind" in options:
        raise UsageError("evaluate takes no `blind` option: the agent's episodes always are.")
    judge = core(gym.make(env_id, **options))
    if judge.blind:
        raise UsageError("evaluate needs gold to score against. Pass each of `instances` paired with its gold.")
    if options.get("instances") is not None:  # without their gold, and with any constraints already applied
        options = {**options, "instances": judge.instances, "constraints": None, "relax": ()}
    env = gym.make(env_id, **options, blind=True)
    core(env).meter = Meter()
    return judge, env


def attempt_all(agent: Agent, env: gym.Env, seed: int) -> list[Attempt]:
    seeds = np.random.default_rng(seed).integers(2**31, size=(len(core(env).instances), 2)).tolist()
    return [attempt(agent, env, index, *pair) for index, pair in enumerate(seeds)]


def attempt(agent: Agent, env: gym.Env, index: int, env_seed: int, agent_seed: int) -> Attempt:
    search, started = core(env), time.perf_counter()
    search.journal = journal = Journal(search.meter or Meter())
    observation, _ = env.reset(seed=env_seed, options={"instance": index})
    instance = search.instance
    answer = instance.as_assignment(agent.solve(env, observation, seed=agent_seed))
    search.journal, report = None, agent.report()
    if not isinstance(report, Mapping) or not all(
        isinstance(name, str) and isinstance(value, Real) for name, value in report.items()
    ):
        raise UsageError(f"{agent.name}.report must return a dict of numbers by name, not {report!r:.200}.")
    finite = {name: value for name, value in report.items() if math.isfinite(value)}
    return Attempt(answer, journal.closed(), finite, time.perf_counter() - started)


def examples(judge: SearchEnv) -> Iterator[tuple[Instance, Gold]]:
    return zip(judge.instances, judge.golds or (), strict=True)


def mark(judge: SearchEnv, answers: Sequence[Assignment]) -> Marks:
    each = [
        (
            instance.name,
            instance.group,
            gold.counts(instance, answer, judge.metric),
            bool(instance.violations(answer)),
            gold.breakdown(instance, answer),
        )
        for (instance, gold), answer in zip(examples(judge), answers, strict=True)
    ]
    names, groups, counts, invalid, breakdowns = zip(*each, strict=True)
    return Marks(names, groups, counts, sum(invalid), further_scores(breakdowns))


def means(figures: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """Each name's mean, over the dicts that have it."""
    values = defaultdict(list)
    for each in figures:
        for name, value in each.items():
            values[name].append(value)
    return {name: float(np.mean(own)) for name, own in values.items()}


def further_scores(breakdowns: Iterable[dict[str, Counts]]) -> dict[str, float]:
    """`group_f1` for each group of `Gold.breakdown`, and `group_macro_f1`, the mean over its labels, if it has them."""
    groups: dict[str, dict[str, list[Counts]]] = defaultdict(lambda: defaultdict(list))
    for breakdown in breakdowns:
        for name, counts in breakdown.items():
            groups[name.partition("/")[0]][name].append(counts)
    scores = {}
    for group, by_label in sorted(groups.items()):
        pooled = [Counts.pooled(each) for each in by_label.values()]
        scores[f"{group}_f1"] = Counts.pooled(pooled).f1
        if group not in by_label:
            scores[f"{group}_macro_f1"] = float(np.mean([each.f1 for each in pooled]))
    return scores
