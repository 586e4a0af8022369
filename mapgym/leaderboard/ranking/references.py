"""Scoring runs whose instances have no reference values. Computed ones stand in, or else the best values found."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from mapgym.envs.objectives import BestKnown
from mapgym.leaderboard.store.objective_values import best_found
from mapgym.leaderboard.store.runs import Run


def scored(runs: Sequence[Run]) -> list[Run]:
    """The same runs, each with a score. They are on the same instances, at any budget, and must not be stored.

    A ceiling sets no reference, unless there is nothing else.
    """
    finished = [run for run in runs if not run.failure]
    unscored = {run for run in finished if run.measurements.score is None}
    if not unscored:
        return list(runs)
    if computed := [run.computed_references for run in finished if run.computed_references is not None]:
        references = np.max(computed, axis=0)  # they differ only between kinds of processor, and then slightly
    else:
        competing = [run for run in finished if not run.ceiling]
        references = best_found([run.values for run in competing or finished])
    return [_against(run, references, bool(computed)) if run in unscored else run for run in runs]


def _against(run: Run, references: np.ndarray, are_computed: bool) -> Run:
    scores = run.values.scores(references)
    tallies = np.column_stack([scores[-1], np.ones(len(references))])
    total = tallies.sum(axis=0)
    measured = dataclasses.replace(
        run.measurements,
        score=float(run.objective.pool(total)),
        figures=run.objective.figures(total),
        breakdown=BestKnown.gaps_by_family(run.values.families, scores[-1]),
        tallies=tallies,
        curve_scores=scores.mean(axis=1),
        values=dataclasses.replace(run.values, references=references, are_best_found=not are_computed),
    )
    return dataclasses.replace(run, measured=measured, computed_references=references if are_computed else None)
