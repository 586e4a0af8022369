"""Every figure that follows from a run's answers and actions. A job works them out, and `verify` does so again."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from mapgym.envs.search import SearchEnv
from mapgym.graphs.capabilities import Certifiable, require
from mapgym.graphs.interface import Model
from mapgym.leaderboard.running import search_measures
from mapgym.leaderboard.running.attempts import Attempt
from mapgym.leaderboard.running.evaluation import examples, instances_of, score_answers, winners
from mapgym.leaderboard.store.repeats import Repeats
from mapgym.leaderboard.store.runs import Gap, Measurements, Trace

TOLERANCE = 1e-5  # between two values of a model, or that share of them if they are below 1
MOST_CURVE_POINTS = 40
EPISODES_PER_POINT = 10


def trace_of(attempts: Sequence[Attempt]) -> Trace:
    journals = [attempt.journal for attempt in attempts]
    return Trace(
        answers=np.concatenate([attempt.answer for attempt in attempts]),
        sizes=np.array([len(attempt.answer) for attempt in attempts]),
        openings=[list(journal.setups) for journal in journals],
        actions=np.concatenate([np.array(journal.actions, np.int16) for journal in journals]),
        steps=np.concatenate([np.diff([*journal.firsts, len(journal.actions)]) for journal in journals]),
    )


def measure(scoring_env: SearchEnv, attempts: Sequence[Attempt], model: Model | None, repeats: Repeats) -> Measurements:
    won = winners(scoring_env, attempts, repeats)
    scores = score_answers(scoring_env, [attempt.answer for attempt in won])
    tallies = np.array(scores.tallies, float)
    if scoring_env.objective.IS_GIVEN:
        values = search_measures.values_of(scoring_env, attempts, won, repeats)
        curve_proposals = search_measures.over_the_split(attempts, "proposals", repeats)
        curve_scores = np.empty(0) if values.references is None else values.scores(values.references).mean(axis=1)
        instances = itertools.cycle(instances_of(scoring_env))
        stepped = list(map(search_measures.was_reached_by_steps, instances, attempts))
    else:
        values = None
        curve_proposals, curve_scores = _search_curve(scoring_env, attempts, tallies, repeats.episodes)
        stepped = list(map(_was_reached_by_steps, attempts))
    return Measurements(
        metric=scoring_env.objective.metric,
        score=scores.score,
        figures=scores.figures,
        breakdown=scores.breakdown,
        invalid=scores.invalid,
        stepped=float(np.mean(stepped)),
        names=list(scores.names),
        groups=list(scores.groups),
        tallies=tallies,
        checksums=np.array([attempt.journal.checksum for attempt in attempts], np.int64),
        curve_proposals=curve_proposals,
        curve_scores=curve_scores,
        gap=None if model is None else gap_of(scoring_env, attempts, model),
        values=values,
    )


def _was_reached_by_steps(attempt: Attempt) -> bool:
    return len(attempt.journal.actions) > 0 and np.array_equal(attempt.answer, attempt.journal.state)


def _search_curve(
    scoring_env: SearchEnv, attempts: Sequence[Attempt], final_tallies: np.ndarray, episodes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Proposals and score, both over the split, after 0, 1, 2, 4, ... steps on each instance, and at the end."""
    objective = scoring_env.objective
    longest = max(len(attempt.journal.snapshots) for attempt in attempts)
    points = longest + 1 if longest > 1 else 1
    proposals = np.zeros(points)
    totals = np.zeros((points, final_tallies.shape[1]))
    for (instance, gold), final, attempt in zip(
        itertools.cycle(examples(scoring_env)), itertools.cycle(final_tallies), attempts
    ):
        if episodes > 1:  # that was their mean
            final = np.array(objective.tally(instance, gold, attempt.answer))
        snapshots = attempt.journal.snapshots if len(attempt.journal.actions) else []
        for point, (scored, state, _, _) in enumerate(snapshots):
            proposals[point] += scored
            totals[point] += final if (state == attempt.answer).all() else objective.tally(instance, gold, state)
        proposals[len(snapshots) :] += attempt.journal.proposals
        totals[len(snapshots) :] += final
    return proposals / episodes, objective.pool(totals)


def gap_of(scoring_env: SearchEnv, attempts: Sequence[Attempt], model: Model) -> Gap | None:
    """None if no optimum is proven, or if an answer breaks a constraint: that can score above any feasible one."""
    objective = scoring_env.objective
    proven_gaps = []
    timed_out = 0
    optimum_tallies = []
    for (instance, gold), attempt in zip(itertools.cycle(examples(scoring_env)), attempts):
        if instance.violations(attempt.answer):
            return None
        value, solution = require(instance, Certifiable, "An agent's model").certify(model, attempt.answer)
        timed_out += bool(solution.timed_out)
        tolerance = TOLERANCE * min(max(abs(value), abs(solution.objective)), 1.0)
        if solution.proven:
            shortfall = solution.bound - value
            proven_gaps.append(shortfall if shortfall > tolerance else 0.0)
        best = attempt.answer if value >= solution.objective - tolerance else solution.assignment
        optimum_tallies.append(objective.tally(instance, gold, best))
    if not proven_gaps:
        return None
    return Gap(
        mean=float(np.mean(proven_gaps)),
        optimal=proven_gaps.count(0.0) / len(proven_gaps),
        proven=len(proven_gaps) / len(attempts),
        timed_out=timed_out / len(attempts),
        optimum_score=float(objective.pool(np.sum(optimum_tallies, axis=0))),
    )


def learning_curve(endings: Sequence[tuple[int, float]]) -> np.ndarray:
    """Rows of training steps, and the mean final score of the episodes that ended since the row before."""
    if not endings:
        return np.empty((0, 2))
    points = min(MOST_CURVE_POINTS, math.ceil(len(endings) / EPISODES_PER_POINT))
    curve = []
    for part in np.array_split(np.array(endings, float), points):
        steps, scores = part.T
        curve.append((steps[-1], scores.mean()))
    return np.array(curve)
