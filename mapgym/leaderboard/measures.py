"""Every figure that follows from a run's answers and actions. A job works them out, and `verify` does so again."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mapgym.envs.search import SearchEnv
from mapgym.graphs.interface import Counts, Model
from mapgym.leaderboard.evaluation import Attempt, examples, mark, means

TOLERANCE = 1e-5  # between objectives
CURVE_POINTS = 40


def measure(judge: SearchEnv, attempts: Sequence[Attempt], model: Model | None) -> dict[str, Any]:
    marks = mark(judge, [attempt.answer for attempt in attempts])
    total = Counts.pooled(marks.counts)
    stepped = [bool(len(each.journal.actions)) and np.array_equal(each.answer, each.journal.state) for each in attempts]
    return {
        **{"metric": judge.metric, "f1": total.f1, "precision": total.precision, "recall": total.recall},
        **{"invalid": marks.invalid, "scores": marks.scores, "names": list(marks.names), "groups": list(marks.groups)},
        "counts": np.array(marks.counts, float),
        "stepped": float(np.mean(stepped)),  # the share of answers that are where the actions led
        "checksums": np.array([attempt.journal.checksum for attempt in attempts], np.int64),
        **_search_curve(judge, attempts, marks.counts),
        "gap": None if model is None else _gap(judge, attempts, model),
    }


def _search_curve(judge: SearchEnv, attempts: Sequence[Attempt], final: Sequence[Counts]) -> dict[str, np.ndarray]:
    """Proposals scored and F1, both over the split, after 0, 1, 2, 4, ... steps on each instance, and at the end."""
    longest = max(len(attempt.journal.snapshots) for attempt in attempts)
    points = longest + 1 if longest > 1 else 1
    proposals, counts = np.zeros(points), np.zeros((points, len(Counts())))
    for (instance, gold), attempt, last in zip(examples(judge), attempts, final, strict=True):
        snapshots = attempt.journal.snapshots if len(attempt.journal.actions) else []
        for point, (scored, state) in enumerate(snapshots):
            proposals[point] += scored
            counts[point] += last if (state == attempt.answer).all() else gold.counts(instance, state, judge.metric)
        proposals[len(snapshots) :] += attempt.journal.proposals
        counts[len(snapshots) :] += last
    return {"curve_proposals": proposals, "curve_f1": np.array([Counts(*each).f1 for each in counts])}


def _gap(judge: SearchEnv, attempts: Sequence[Attempt], model: Model) -> dict[str, float] | None:
    """Against the optimum of the agent's own model, on the instances where that is proven."""
    figures, counts = list[dict[str, float]](), []
    for (instance, gold), attempt in zip(examples(judge), attempts, strict=True):
        if instance.violations(attempt.answer):  # it can score above any feasible one
            return None
        value, solution = instance.certify(model, attempt.answer)
        gap = solution.bound - value
        figures.append({"proven": solution.proven, "timed_out": solution.timed_out})
        figures[-1] |= {"gap": gap * (gap > TOLERANCE), "optimal": gap <= TOLERANCE} if solution.proven else {}
        best = attempt.answer if value >= solution.objective - TOLERANCE else solution.assignment
        counts.append(gold.counts(instance, best, judge.metric))
    found = means(figures)
    return found | {"optimum_f1": Counts.pooled(counts).f1} if found["proven"] else None


def learning_curve(endings: Sequence[tuple[int, float]]) -> np.ndarray:
    """Rows of training steps, and the mean final score of the episodes that ended since the row before."""
    if not endings:
        return np.empty((0, 2))
    parts = np.array_split(np.array(endings, float), min(CURVE_POINTS, -(-len(endings) // 10)))
    return np.array([(part[-1, 0], part[:, 1].mean()) for part in parts])
