"""Answers from the scores: exact, greedy, random or repaired. The ILP takes over from the compiled solver."""

import math
from collections.abc import Sequence

import numpy as np

import mapgym.graphs.labeling.exact as exact
import mapgym.graphs.labeling.interactions as interactions
from mapgym.errors import ConstraintError, MapgymError
from mapgym.graphs.budget import UNLIMITED, Budget
from mapgym.graphs.interface import Assignment, Solution
from mapgym.graphs.labeling.constraints import Constraint, pack
from mapgym.graphs.labeling.data import LabelingData
from mapgym.graphs.labeling.rows import Rows

RESTARTS = 20


def ample() -> Budget:
    """For answers that there is no doing without."""
    return Budget(UNLIMITED, 600.0)


def compiled_solver(instance: LabelingData, rows: Rows, scores: np.ndarray, keep: int = 1) -> exact.Solver:
    spans = np.array([[0, len(rows.limit)]], np.int32)
    return exact.new_solver(rows, spans, scores, interactions.none(len(instance.labels)), keep)


def any_feasible(instance: LabelingData, rows: Rows, scores: np.ndarray) -> Assignment | None:
    """A labeling that the scores lean to, or None if there is none."""
    solver = compiled_solver(instance, rows, scores)
    solver.ceiling = exact.ANY_ANSWER
    if exact.solve(solver):
        return solver.answers[0].astype(np.int64) if solver.values[0] > -np.inf else None
    import mapgym.graphs.labeling.ilp as ilp  # PuLP is slow to import

    flat = np.where(scores > -np.inf, 0.0, -np.inf)
    answer, _, finished = ilp.solve(rows, flat, None, None, ample())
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
        solver.ceiling, solver.node_limit = exact.ANY_ANSWER, 50 + 5 * instance.size
        if exact.solve(solver) and solver.values[0] > -np.inf:
            return solver.answers[0].astype(np.int64)
    return feasible(instance, scores)


def conflict(instance: LabelingData) -> ConstraintError:
    """The error that names a set of constraints which cannot all hold, but could without any one of them."""
    needed: Sequence[Constraint] = instance.constraints
    for name in dict.fromkeys(constraint.name for constraint in instance.constraints):
        rest = [constraint for constraint in needed if constraint.name != name]
        if any_feasible(instance, pack([each.block(instance.labels) for each in rest])[0], instance.scores) is None:
            needed = rest
    names = list(dict.fromkeys(repr(constraint.name) for constraint in needed))
    cause = f"the constraint {names[0]}" if len(names) == 1 else f"the constraints {' and '.join(names)} together"
    return ConstraintError(f"No labeling of {instance.name!r} meets {cause}.")


def greedy(instance: LabelingData, scores: np.ndarray) -> Assignment:
    """Take (variable, label) pairs from the highest score down, if the rest can still be labelled feasibly."""
    scores, witness = scores.copy(), feasible(instance, scores)
    waiting = scores.max(axis=1)
    while (waiting > -np.inf).any():
        variable = int(waiting.argmax())
        label, others = int(scores[variable].argmax()), scores[variable].copy()
        scores[variable], scores[variable, label] = -np.inf, others[label]
        if (found := witness if witness[variable] == label else any_feasible(instance, instance.rows, scores)) is None:
            scores[variable], scores[variable, label] = others, -np.inf
            waiting[variable] = scores[variable].max()
        else:
            witness, waiting[variable] = found, -np.inf
    return witness


def repair(instance: LabelingData, assignment: Assignment) -> Assignment:
    """Change as few labels as possible, and those to the best that are left."""
    if not instance.violations(assignment):
        return assignment
    scores, finite = instance.scores.copy(), instance.scores[instance.scores > -np.inf]
    scores = (scores - finite.min()) / (np.ptp(finite) + 1) / instance.size
    scores[np.arange(instance.size), assignment] += 1
    return optimise(instance, scores, ample()).assignment


def optimise(
    instance: LabelingData,
    scores: np.ndarray,
    budget: Budget,
    *,
    factors: interactions.Interactions | None = None,
    staged: bool = False,
    compiled: bool = True,
) -> Solution:
    """The compiled solver has a node limit of its own, and `budget` is the ILP's."""
    rows, interacting, nodes = instance.rows, factors is not None, 0
    factors = factors or interactions.none(len(instance.labels))
    staged = staged and len(np.unique(instance.stages)) > 1
    ceiling = interactions.ceiling(factors) if interacting else 0.0
    answers = []
    if compiled and not staged:
        solver = exact.new_solver(rows, np.array([[0, len(rows.limit)]], np.int32), scores, factors)
        solver.ceiling = max(ceiling, 0.0)
        proven, value, nodes = exact.solve(solver), float(solver.values[0]), solver.nodes
        if proven and value == -np.inf:
            raise conflict(instance)
        if proven:
            return Solution(solver.answers[0].astype(np.int64), value, value, True, nodes)
        if value > -np.inf:  # no better labeling can afford a label that loses more than the gap
            answers.append(solver.answers[0].astype(np.int64))
            best = scores.max(axis=1, keepdims=True)
            scores = np.where(best - scores <= best.sum() + ceiling - value + 1e-6, scores, -np.inf)

    import mapgym.graphs.labeling.ilp as ilp  # PuLP is slow to import

    bound, finished = math.inf, False
    if budget.allows_more():
        stages = instance.stages if staged else None
        answer, bound, finished = ilp.solve(rows, scores, factors if interacting else None, stages, budget)
        answers += [] if answer is None else [answer]
    valued = [(objective(scores, factors, each), each) for each in answers or [feasible(instance, scores)]]
    value, answer = max(valued, key=lambda each: each[0])
    bound = value if finished else max(min(bound, float(scores.max(axis=1).sum()) + ceiling), value)
    return Solution(answer, value, bound, finished, nodes + budget.spent, budget.timed_out)


def objective(scores: np.ndarray, factors: interactions.Interactions, answer: Assignment) -> float:
    return float(scores[np.arange(len(answer)), answer].sum()) + interactions.score(factors, answer.astype(np.int32))
