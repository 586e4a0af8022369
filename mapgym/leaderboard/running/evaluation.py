"""Scoring an agent: blind episodes first, and the gold only afterwards."""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from mapgym import registry
from mapgym.agent import Agent, core
from mapgym.agents.outside import as_agent
from mapgym.envs.engine.meter import Meter
from mapgym.envs.objectives import GoldF1, Objective
from mapgym.envs.search import SearchEnv
from mapgym.envs.spec import spec_of
from mapgym.errors import UsageError, check_integer
from mapgym.graphs.capabilities import Reference
from mapgym.graphs.interface import Assignment, Counts, Gold, Instance
from mapgym.leaderboard.running.attempts import Attempt, PlannedAttempt, attempt, worth
from mapgym.leaderboard.running.batched import acts_in_batches, attempts_in_batches
from mapgym.leaderboard.running.computed_references import computed_references
from mapgym.leaderboard.running.timed import timed_attempts
from mapgym.leaderboard.store.repeats import Repeats
from mapgym.tracks import SEARCH

Tally = tuple[float, ...]  # see `Objective.tally`
OBSERVING_OPTIONS = ("observation", "pad_to", "render_mode")  # they change what an agent is shown, and not the dynamics


@dataclass(frozen=True)
class Result:
    """An agent's scores on one split, pooled over its instances.

    Where the id's objective is F1, `f1` equals `score` and `counts` holds `Counts`. Under another objective `f1`,
    `precision` and `recall` are None, and `counts` holds that objective's tallies.

    On the search track, `objectives` has each answer's, from scratch. It is minus infinity for an answer that holds a
    forbidden combination. If the user's instances have no reference values, `score` is None and the tallies are empty.

    With several `episodes`, `counts` and `objectives` are their means, and `answers` are those of the first.
    """

    env: str
    split: str
    objective: str
    metric: str
    score: float | None
    f1: float | None
    precision: float | None
    recall: float | None
    invalid: int  # the answers that break a constraint or hold a forbidden combination; they are scored as they are
    seconds: float  # the agent's, without loading instances or compiling kernels
    extra: dict[str, float]  # the task's further scores, and the agent's own figures averaged over the instances
    figures: dict[str, float] = field(repr=False)  # those that the objective sets beside the score
    env_fingerprint: str = field(repr=False)
    # One entry per instance
    names: tuple[str, ...] = field(repr=False)
    groups: tuple[str, ...] = field(repr=False)
    counts: tuple[Tally, ...] = field(repr=False)
    objectives: tuple[float, ...] = field(repr=False)
    answers: tuple[Assignment, ...] = field(repr=False, compare=False)


class SplitScores(NamedTuple):
    """What the objective says of a split's answers."""

    score: float | None  # None without reference values
    figures: dict[str, float]
    breakdown: dict[str, float]
    invalid: int
    # One entry per instance
    names: tuple[str, ...]
    groups: tuple[str, ...]
    tallies: tuple[Tally, ...]
    objectives: tuple[float, ...]  # empty on the learning track


def evaluate(
    agent: Any,
    env_id: str,
    split: str = "test",
    seed: int = 0,
    *,
    episodes: int = 1,
    best_of: int = 1,
    test_seconds: float | None = None,
    **options: Any,
) -> Result:
    """Run the agent on every instance of a split. Further keywords go to `gym.make`.

    An instance's score is the mean over `episodes` answers. On the search track, each is the best of `best_of`
    episodes, or of as many as fit in `test_seconds` of the processor.
    """
    solver = as_agent(agent)
    env_id = registry.environment_id(env_id)
    repeats = Repeats.checked(episodes, best_of, test_seconds, registry.track_of(env_id) == SEARCH)
    options = {"featurizer": solver.featurizer, **options, "split": split}
    scoring_env, agents_env = scoring_and_blind(env_id, options, solver)
    attempts = attempt_all(solver, agents_env, check_integer("seed", seed, 0), repeats)
    answers = tuple(attempt.answer for attempt in winners(scoring_env, attempts, repeats))
    references = computed_references(env_id, scoring_env, options.get("instances"))
    scores = score_answers(scoring_env, answers, None if references is None else list(map(Reference, references)))
    objective = scoring_env.objective
    return Result(
        env=env_id,
        split=split,
        metric=objective.metric,
        f1=scores.score if is_f1(objective) else None,
        precision=scores.figures.get("precision"),
        recall=scores.figures.get("recall"),
        invalid=scores.invalid,
        seconds=sum(attempt.seconds for attempt in attempts),
        extra=means(attempt.report for attempt in attempts) | scores.breakdown,
        names=scores.names,
        groups=scores.groups,
        counts=scores.tallies,
        answers=answers[: len(scores.names)],
        score=scores.score,
        objective=objective.NAME,
        figures=scores.figures,
        env_fingerprint=spec_of(env_id).fingerprint,
        objectives=scores.objectives,
    )


def is_f1(objective: Objective) -> bool:
    """Whether scores also go by the name `f1` in results and rows."""
    return isinstance(objective, GoldF1)


def env_options_of(agent: Agent | None) -> dict[str, Any]:
    """The agent's `env_options`, checked. They take precedence over the options of a comparison."""
    if agent is None:
        return {}
    if not isinstance(agent.env_options, Mapping):
        raise UsageError(f"{agent.name}.env_options must be a dict of options, not {agent.env_options!r:.200}.")
    for name in agent.env_options:
        if name not in OBSERVING_OPTIONS:
            raise UsageError(
                f"{agent.name}.env_options cannot set {name!r}. An agent may choose what it is shown "
                f"({', '.join(OBSERVING_OPTIONS)}), but any other option must be the same for all: give it as --option."
            )
    return dict(agent.env_options)


def scoring_and_blind(env_id: str, options: Mapping[str, Any], agent: Agent | None = None) -> tuple[SearchEnv, gym.Env]:
    """An environment with the gold or any reference values, and a metered one of the same instances for the agent.

    The agent's has its `env_options`, and is blind unless the agent `reads_gold`.
    """
    if "blind" in options:
        raise UsageError("evaluate takes no `blind` option: the agent's episodes always are.")
    scoring_env = core(gym.make(env_id, **options))
    if scoring_env.blind and not scoring_env.objective.IS_GIVEN:
        raise UsageError(
            "evaluate needs gold to score against. Pass each of `instances` paired with its gold, or give a GraphPair "
            "its `links`."
        )
    blind = agent is None or not agent.reads_gold
    options = {**options, **env_options_of(agent)}
    if options.get("instances") is not None:  # with any constraints already applied
        instances = scoring_env.instances if blind or scoring_env.blind else list(examples(scoring_env))
        options |= {"instances": instances, "constraints": None, "relax": ()}
    agents_env = gym.make(env_id, **options, blind=blind)
    core(agents_env).meter = Meter()
    return scoring_env, agents_env


def attempt_all(agent: Agent, env: gym.Env, seed: int, repeats: Repeats) -> list[Attempt]:
    """In the order that `Repeats` describes. The first pass is the same however many follow it."""
    play = functools.partial(_played, agent, env)
    if repeats.seconds is not None:
        return timed_attempts(play, core(env), repeats.episodes, repeats.seconds, seed)
    count = len(core(env).instances)
    seeds = np.random.default_rng(seed).integers(2**31, size=(repeats.passes * count, 2)).tolist()
    return play([PlannedAttempt(number % count, *pair) for number, pair in enumerate(seeds)])


def _played(agent: Agent, env: gym.Env, planned: Sequence[PlannedAttempt]) -> list[Attempt]:
    if acts_in_batches(agent):
        return attempts_in_batches(agent, env, planned)
    return [attempt(agent, env, one) for one in planned]


def winners(scoring_env: SearchEnv, attempts: Sequence[Attempt], repeats: Repeats) -> list[Attempt]:
    """For each episode and instance, the attempt that counts. The objective decides, and no reference value."""
    if repeats.best_of == 1:
        return list(attempts)
    pairs = zip(itertools.cycle(instances_of(scoring_env)), repeats.rivals(attempts))
    return [max(rivals, key=functools.partial(_worth_of_attempt, instance)) for instance, rivals in pairs]


def _worth_of_attempt(instance: Any, tried: Attempt) -> tuple[bool, float]:
    return worth(instance, tried.answer)


def instances_of(scoring_env: SearchEnv) -> list[Any]:
    """From the environment's cache, since some splits build theirs anew whenever they are asked for."""
    return [scoring_env.instance_at(index) for index in range(len(scoring_env.instances))]


def examples(scoring_env: SearchEnv) -> Iterator[tuple[Instance, Gold]]:
    return zip(instances_of(scoring_env), scoring_env.scoring_golds or (), strict=True)


def score_answers(
    scoring_env: SearchEnv, answers: Sequence[Assignment], golds: Sequence[Gold] | None = None
) -> SplitScores:
    """`answers` may go through the split several times. An instance's figures are then the means of its answers'.

    `golds` stand in for the environment's own.
    """
    golds = scoring_env.scoring_golds if golds is None else golds
    instances = instances_of(scoring_env)
    episodes = len(answers) // len(instances)
    pairs = list(zip(instances * episodes, answers, strict=True))
    if scoring_env.objective.IS_GIVEN:
        each = [instance.objective(answer) for instance, answer in pairs]
        objectives = tuple(np.reshape(each, (episodes, -1)).mean(axis=0).tolist())
        invalid = each.count(-math.inf)
    else:
        objectives = ()
        invalid = sum(bool(instance.violations(answer)) for instance, answer in pairs)
    unscored = SplitScores(
        score=None,
        figures={},
        breakdown={},
        invalid=invalid,
        names=tuple(instance.name for instance in instances),
        groups=tuple(instance.group for instance in instances),
        tallies=((),) * len(instances),
        objectives=objectives,
    )
    if golds is None:
        return unscored
    objective = scoring_env.objective
    answered = list(zip(instances * episodes, list(golds) * episodes, answers, strict=True))
    tallies = [objective.tally(instance, gold, answer) for instance, gold, answer in answered]
    if episodes > 1:
        averaged = np.reshape(tallies, (episodes, len(instances), -1)).mean(axis=0).tolist()
        tallies = [Counts(*tally) if is_f1(objective) else tuple(tally) for tally in averaged]
    total = np.sum(tallies, axis=0)
    return unscored._replace(
        score=float(objective.pool(total)),
        figures=objective.figures(total),
        breakdown=objective.breakdown(answered),
        tallies=tuple(tallies),
    )


def means(records: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """Each name's mean, over the records that have it."""
    by_name = defaultdict(list)
    for record in records:
        for name, value in record.items():
            by_name[name].append(value)
    return {name: float(np.mean(values)) for name, values in by_name.items()}
