"""Answers that meet the constraints: any, a random one, or a greedy one. The ILP backs up the compiled solver."""

import numpy as np

import mapgym.graphs.labeling.exact as exact
import mapgym.graphs.labeling.interactions as interactions
from mapgym.errors import ConstraintError, MapgymError
from mapgym.graphs.budget import UNLIMITED, Budget
from mapgym.graphs.interface import Assignment
from mapgym.graphs.labeling.constraints import pack
from mapgym.graphs.labeling.data import LabelingData
from mapgym.graphs.labeling.rows import Rows

RESTARTS = 20


def ample() -> Budget:
    """For answers that there is no doing without."""
    return Budget(UNLIMITED, 600.0)


def compiled_solver(
    instance: LabelingData,
    rows: Rows,
    scores: np.ndarray,
    keep: int = 1,
    factors: interactions.Interactions | None = None,
) -> exact.Solver:
    spans = np.array([[0, len(rows.limit)]], np.int32)
    return exact.new_solver(rows, spans, scores, factors or interactions.none(len(instance.labels)), keep)


def any_feasible(instance: LabelingData, rows: Rows, scores: np.ndarray) -> Assignment | None:
    """A labeling that the scores lean to, or None if there is none."""
    solver = compiled_solver(instance, rows, scores)
    solver.takes_any = True
    if exact.solve(solver):
        return solver.answers[0].astype(np.int64) if solver.values[0] > -np.inf else None
    import mapgym.graphs.labeling.ilp as ilp  # PuLP is slow to import

    flat = np.where(scores > -np.inf, 0.0, -np.inf)
    answer, _, finished = ilp.solve(rows, flat, ample())
    if answer is None and not finished:
        raise MapgymError(f"No labeling of {instance.name!r} that meets its constraints was found in time.")
    return answer


def feasible(instance: LabelingData, scores: np.ndarray) -> Assignment:
    if (answer := any_feasible(instance, instance.rows, scores)) is None:
        raise conflict(instance)
    return answer


def random(instance: LabelingData, rng: np.random.Generator) -> Assignment:
    """The first feasible labeling under random scores. Where that is slow to find, other scores usually do better."""
    for _ in range(RESTARTS):
        scores = np.where(instance.scores > -np.inf, rng.random(instance.scores.shape), -np.inf)
        solver = compiled_solver(instance, instance.rows, scores)
        solver.takes_any = True
        solver.node_limit = 50 + 5 * instance.size
        if exact.solve(solver) and solver.values[0] > -np.inf:
            return solver.answers[0].astype(np.int64)
    return feasible(instance, scores)


def conflict(instance: LabelingData) -> ConstraintError:
    """The error that names a set of constraints which cannot all hold, but could without any one of them."""
    needed = instance.named_rows()
    for spared in dict.fromkeys(name for name, _ in needed):
        rest = [(name, block) for name, block in needed if name != spared]
        rows, _ = pack([block for _, block in rest])
        if any_feasible(instance, rows, instance.scores) is None:
            needed = rest
    names = list(dict.fromkeys(repr(name) for name, _ in needed))
    cause = f"the constraint {names[0]}" if len(names) == 1 else f"the constraints {' and '.join(names)} together"
    return ConstraintError(f"No labeling of {instance.name!r} meets {cause}.")


def greedy(instance: LabelingData, scores: np.ndarray) -> Assignment:
    """Take (variable, label) pairs from the highest score down, if the rest can still be labelled feasibly."""
    witness = feasible(instance, scores)  # a feasible labeling that has all the labels taken so far
    scores = scores.copy()
    waiting = scores.max(axis=1)
    while (waiting > -np.inf).any():
        variable = int(waiting.argmax())
        label = int(scores[variable].argmax())
        before = scores[variable].copy()
        scores[variable] = -np.inf
        scores[variable, label] = before[label]
        found = witness if witness[variable] == label else _feasible_near(instance, witness, scores)
        if found is None:
            scores[variable] = before
            scores[variable, label] = -np.inf
            waiting[variable] = scores[variable].max()
        else:
            witness = found
            waiting[variable] = -np.inf
    return witness


def _feasible_near(instance: LabelingData, witness: Assignment, scores: np.ndarray) -> Assignment | None:
    """Any labeling that the scores allow. Starting from a feasible one, the search has few broken rows to mend."""
    leaning = np.where(scores > -np.inf, 0.0, -np.inf)
    leaning[np.arange(instance.size), witness] += 1
    return any_feasible(instance, instance.rows, leaning)
