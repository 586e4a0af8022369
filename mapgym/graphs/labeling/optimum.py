"""The best labeling. The compiled solver tries first, and the ILP takes over what it cannot prove."""

from typing import NamedTuple

import numpy as np

import mapgym.graphs.labeling.bounds as bounds
import mapgym.graphs.labeling.exact as exact
from mapgym.graphs import precision
from mapgym.graphs.budget import Budget
from mapgym.graphs.interface import Assignment, Solution
from mapgym.graphs.labeling.data import LabelingData
from mapgym.graphs.labeling.inference import ample, compiled_solver, conflict, feasible
from mapgym.graphs.labeling.interactions import Interactions
from mapgym.graphs.labeling.objective import value_of
from mapgym.graphs.labeling.regrets import Regrets

SOLVERS = ("compiled", "pulp")
ROUNDING = 2.0**-46  # of the largest regret: what the compiled solver's bounds may be wrong by
COMPILED_RANGE = 1e11  # of the regrets in one of its proofs. The ILP's is `precision.WIDEST_RANGE`.
SHARPENING = 1e4  # if capping makes the largest regret so many times smaller, the problem is solved again


class _Found(NamedTuple):
    answer: Assignment
    floor: float  # no answer has a lower loss, as far as the solver can tell
    is_finished: bool
    widest_range: float  # of the regrets that this solver tells apart
    nodes: int  # of the compiled solver


def repair(instance: LabelingData, assignment: Assignment) -> Assignment:
    """Change as few labels as possible, and those to the best that are left."""
    if not instance.violations(assignment):
        return assignment
    finite = instance.scores[instance.scores > -np.inf]
    scores = (instance.scores - finite.min()) / (2 * np.ptp(finite) or 1) / instance.size
    scores[np.arange(instance.size), assignment] += 1
    return optimise(instance, scores, ample()).assignment


def optimise(
    instance: LabelingData,
    scores: np.ndarray,
    budget: Budget,
    *,
    factors: Interactions | None = None,
    staged: bool = False,
    compiled: bool = True,
) -> Solution:
    """The compiled solver has a node limit of its own, and `budget` is the ILP's."""
    regrets = Regrets.of(scores, factors)
    stages = instance.stages if staged and len(np.unique(instance.stages)) > 1 else None
    nodes = 0
    answer = None
    while True:
        sizes = regrets.sizes()
        largest = float(sizes.max(initial=0))
        if compiled and stages is None:
            outcome = _by_both(instance, regrets, largest, budget, answer)
        else:
            outcome = _by_ilp(instance, regrets, regrets.scores, budget, answer, stages)
        nodes += outcome.nodes
        answer = outcome.answer
        loss = regrets.loss(answer)
        if stages is not None or not outcome.is_finished or loss == 0 or 2 * loss * SHARPENING > largest:
            break
        regrets = regrets.capped(2 * loss)

    # No better answer has a regret above the loss, unless an earlier stage is worth any loss in the later ones.
    telling = sizes if stages is not None else sizes[sizes <= loss]
    is_sharp = precision.is_narrow(np.append(telling, largest), outcome.widest_range)
    proven = loss == 0 or (outcome.is_finished and is_sharp)
    value = value_of(answer, scores, factors)
    slack = min(max(loss - outcome.floor, 0.0) + precision.PRECISION * largest, loss)
    return Solution(answer, value, value if proven else value + slack, proven, nodes + budget.spent, budget.timed_out)


def _by_both(
    instance: LabelingData, regrets: Regrets, largest: float, budget: Budget, known: Assignment | None
) -> _Found:
    solver = compiled_solver(instance, instance.rows, regrets.scores, factors=regrets.factors)
    solver.gap = ROUNDING * largest
    is_finished = exact.solve(solver)
    if solver.values[0] > -np.inf:
        known = _best(regrets, known, solver.answers[0].astype(np.int64))
    elif is_finished:
        raise conflict(instance)
    if is_finished and known is not None:
        return _Found(known, regrets.loss(known), True, COMPILED_RANGE, solver.nodes)

    hopes = bounds.root_hopes(solver.bounds, regrets.scores, regrets.factors)
    best = hopes.max(axis=1, keepdims=True)
    floor = -float(best.sum())
    scores = regrets.scores
    if known is not None:  # no better labeling can afford a label that gives up more hope than this
        room = regrets.loss(known) - floor + precision.PRECISION * largest * instance.size
        scores = np.where(best - hopes <= room, scores, -np.inf)
    outcome = _by_ilp(instance, regrets, scores, budget, known, None)
    return outcome._replace(floor=max(outcome.floor, floor), nodes=solver.nodes)


def _by_ilp(
    instance: LabelingData,
    regrets: Regrets,
    scores: np.ndarray,
    budget: Budget,
    known: Assignment | None,
    stages: np.ndarray | None,
) -> _Found:
    """`scores` are those of `regrets`, perhaps with more labels ruled out."""
    import mapgym.graphs.labeling.ilp as ilp  # PuLP is slow to import

    floor = 0.0
    is_finished = False
    if budget.allows_more():
        factors = regrets.factors if regrets.interacts else None
        found = ilp.solve(instance.rows, scores, budget, factors, instance.forbidden, stages)
        if found.answer is not None:  # without one, it has proved nothing of an answer from elsewhere
            known = _best(regrets, known, found.answer)
            floor = max(regrets.ceiling - found.bound, 0.0)
            is_finished = found.finished
    answer = feasible(instance, scores) if known is None else known
    return _Found(answer, floor, is_finished, precision.WIDEST_RANGE, 0)


def _best(regrets: Regrets, known: Assignment | None, found: Assignment) -> Assignment:
    return found if known is None else min(known, found, key=regrets.loss)
