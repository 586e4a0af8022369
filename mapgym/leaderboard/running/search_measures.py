"""What is measured on the search track alone: objectives from scratch, and whether steps reached an answer."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from mapgym.envs.engine.journal import Checkpoint
from mapgym.envs.search import SearchEnv
from mapgym.graphs.walks.instance import WalkInstance
from mapgym.leaderboard.running.attempts import Attempt, worth
from mapgym.leaderboard.running.evaluation import instances_of
from mapgym.leaderboard.store.objective_values import ObjectiveValues
from mapgym.leaderboard.store.repeats import Repeats


def checkpoints(attempts: Sequence[Attempt]) -> list[list[Checkpoint]]:
    """For each attempt, its answer after 0, 1, 2, 4, ... steps, and at the end. One that ends early stays there."""
    journals = [attempt.journal for attempt in attempts]
    snapshots = [journal.snapshots if len(journal.actions) else [] for journal in journals]
    points = 1 + max(map(len, snapshots))
    padded = []
    for attempt, journal, taken in zip(attempts, journals, snapshots, strict=True):
        end = Checkpoint(journal.proposals, attempt.answer, len(journal.actions), attempt.seconds)
        padded.append([*taken, *[end] * (points - len(taken))])
    return padded


def over_the_split(attempts: Sequence[Attempt], field: str, repeats: Repeats) -> np.ndarray:
    """A field of the checkpoints at each point, added up over all that one answer to each instance has taken."""
    total = np.sum([[getattr(point, field) for point in points] for points in checkpoints(attempts)], axis=0)
    return total if repeats.episodes == 1 else total / repeats.episodes


def values_of(
    scoring_env: SearchEnv, attempts: Sequence[Attempt], won: Sequence[Attempt], repeats: Repeats
) -> ObjectiveValues:
    """An answer's curve is that of the attempt that won."""
    instances = instances_of(scoring_env)
    references: Any = scoring_env.golds
    points_of = dict(zip(map(id, attempts), checkpoints(attempts), strict=True))
    worths = np.array(list(map(_curve, itertools.cycle(instances), [points_of[id(each)] for each in won])), float)
    is_valid, penalised = worths.T
    return ObjectiveValues(
        penalised=penalised,
        is_valid=is_valid.astype(bool),
        units=np.array([instance.unit for instance in instances]),
        families=[instance.family for instance in instances],
        references=None if references is None else np.array([reference.value for reference in references]),
        steps=over_the_split(attempts, "steps", repeats),
        steps_allowed=sum(attempt.steps_allowed for attempt in attempts),
    )


def _curve(instance: WalkInstance, points: Sequence[Checkpoint]) -> list[tuple[bool, float]]:
    """The best so far, which a restart does not lose; and at last the answer, whatever it is."""
    curve: list[tuple[bool, float]] = []
    answer = worth(instance, points[-1].state)
    for point in points:
        if point is points[-1]:
            curve.append(answer)
        else:
            curve.append(max([worth(instance, point.state), *curve[-1:]]))
    return curve


def was_reached_by_steps(instance: Any, attempt: Attempt) -> bool:
    """Whether the answer is an episode's own, with no more steps in all than one episode allows.

    An agent may restart as the first episode began, or go on from where an earlier one led. States count as the same
    if their objectives are, since clusters can be numbered in many ways.
    """
    journal = attempt.journal
    first = journal.setups[0]
    if not 0 < len(journal.actions) <= attempt.steps_allowed:
        return False
    reached = set()
    for setup, (answer, last_state) in zip(journal.setups, journal.ends, strict=True):
        if setup.instance != first.instance:
            return False
        is_given = setup.start != first.start
        if is_given and (isinstance(setup.start, str) or worth(instance, np.array(setup.start)) not in reached):
            return False
        reached |= {worth(instance, answer), worth(instance, last_state)}
    return worth(instance, attempt.answer) in reached
