"""Perceptron and Winnow with a thick separator, trained in the four ways of Punyakanok, Roth, Yih and Zimak.

Winnow's weights start at 1 and its threshold is the number of active features. They are stored less that 1, so that
both learners start from zeros, have their threshold at 0, and stay sparse. Both are averaged over training.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mapgym.compiled.jit import compiled, inlined, kernel
from mapgym.compiled.lanes import WIDTH, load, splat, store
from mapgym.compiled.records import FloatTable, Ints, LaneTable, Longs, Record
from mapgym.compiled.rng import Rng, below
from mapgym.graphs.labeling.exact import Solver, search

LEARNERS = ("perceptron", "winnow")
PARADIGMS = ("one-vs-all", "constraint", "feedback", "conservative")
ONE_VS_ALL, CONSTRAINT, FEEDBACK, CONSERVATIVE = range(4)
WINNOW_RATE = 0.1  # a promotion multiplies by 1 + this


class Examples(Record):
    """Example e has the variables first_variable[e] to first_variable[e + 1], and likewise below."""

    first_variable: Longs
    first_span: Longs  # its runs of rows in the solver
    first_feature: Longs  # by variable
    feature: Ints
    kind: Ints  # by variable: its row of `allowed`
    allowed: FloatTable  # 0, or -inf for a label that a kind of variable cannot have
    gold: Ints


class Trainer(Record):
    examples: Examples
    solver: Solver
    paradigm: int
    winnow: int
    thickness: float  # the margin, in steps of one update
    weights: LaneTable  # by feature and label
    lagged: LaneTable  # each change times the time at which it was made, for the average
    time: int
    updates: int  # promotions and demotions of a classifier
    rng: Rng
    # Scratch, for one example
    sums: LaneTable
    predicted: Ints
    pending: Ints


class Weights(NamedTuple):
    """A sparse matrix by feature and label."""

    first: np.ndarray
    label: np.ndarray
    value: np.ndarray


def train(
    examples: Examples,
    solver: Solver,
    chosen: np.ndarray,
    *,
    features: int,
    learner: str,
    paradigm: str,
    thickness: float,
    epochs: int,
    hand_over: Callable[[int, np.ndarray], np.ndarray],
) -> tuple[Weights, int]:
    """The averaged weights from the `chosen` examples, and the number of updates.

    `hand_over(example, scores)` must return the best labeling where the compiled solver cannot prove its own.
    """
    largest, labels = solver.scores.shape
    shape = (features, -(-labels // WIDTH) * WIDTH)
    trainer = Trainer(
        examples=examples,
        solver=solver,
        paradigm=PARADIGMS.index(paradigm),
        winnow=learner == "winnow",
        thickness=thickness,
        weights=np.zeros(shape, np.float32),
        lagged=np.zeros(shape, np.float32),
        time=0,
        updates=0,
        rng=Rng(state=0),
        sums=np.zeros((1, shape[1]), np.float32),
        predicted=np.zeros(largest, np.int32),
        pending=np.zeros(largest, np.int32),
    )
    rng = np.random.default_rng(0)
    for _ in range(epochs):
        order, position, solved = rng.permutation(chosen), 0, False
        while (position := _run(trainer, order, position, solved)) < len(order):
            trainer.predicted[: solver.size] = hand_over(int(order[position]), solver.scores[: solver.size].copy())
            solved = True

    mean = trainer.lagged
    mean *= np.float32(-1 / max(trainer.time, 1))
    mean += trainer.weights
    feature, label = np.nonzero(mean)
    first = np.concatenate([[0], np.cumsum(np.bincount(feature, minlength=features))]).astype(np.int32)
    return Weights(first, label.astype(np.int16), mean[feature, label]), trainer.updates


@kernel
def _run(trainer: Trainer, order: np.ndarray, start: int, solved: bool) -> int:
    """Learn from `order[start:]`. Stops at an example that needs the ILP; if `solved`, the first has had it."""
    examples, solver = trainer.examples, trainer.solver
    for position in range(start, len(order)):
        example = order[position]
        first = examples.first_variable[example]
        solver.size = examples.first_variable[example + 1] - first
        for k in range(solver.size):
            _score(trainer, first + k, k)
            if trainer.paradigm < FEEDBACK:
                _learn_locally(trainer, first + k, k)
        if trainer.paradigm >= FEEDBACK:
            solver.first_span, solver.last_span = examples.first_span[example], examples.first_span[example + 1]
            if not (solved and position == start):
                if not search(solver) or solver.values[0] == -np.inf:
                    return position
                for k in range(solver.size):
                    trainer.predicted[k] = solver.answers[0, k]
            _learn_from_inference(trainer, first)
        trainer.time += 1
    return len(order)


@inlined
def _margin(trainer: Trainer, variable: int) -> float:
    active = trainer.examples.first_feature[variable + 1] - trainer.examples.first_feature[variable]
    return trainer.thickness * active * (WINNOW_RATE if trainer.winnow else 1.0)


@inlined
def _score(trainer: Trainer, variable: int, k: int) -> None:
    """Write row k of the solver's scores. The gold label's is lowered by the margin that it has to win by."""
    examples, scores = trainer.examples, trainer.solver.scores
    for lane in range(0, trainer.weights.shape[1], WIDTH):
        total = splat(0)
        for entry in range(examples.first_feature[variable], examples.first_feature[variable + 1]):
            total += load(trainer.weights, examples.feature[entry], lane)
        store(trainer.sums, 0, lane, total)
    for label in range(scores.shape[1]):
        scores[k, label] = trainer.sums[0, label] + examples.allowed[examples.kind[variable], label]
    scores[k, examples.gold[variable]] -= _margin(trainer, variable)


@compiled
def _update(trainer: Trainer, variable: int, label: int, sign: float) -> None:
    """Promote (1) or demote (-1) a label's classifier on a variable."""
    examples, gain = trainer.examples, (1 + WINNOW_RATE) ** sign - 1
    for entry in range(examples.first_feature[variable], examples.first_feature[variable + 1]):
        feature = examples.feature[entry]
        change = (trainer.weights[feature, label] + 1) * gain if trainer.winnow else sign
        trainer.weights[feature, label] += change
        trainer.lagged[feature, label] += change * trainer.time
    trainer.updates += 1


@inlined
def _learn_locally(trainer: Trainer, variable: int, k: int) -> None:
    """One-versus-all keeps each label on its side of the threshold. Constraint classification only ranks them."""
    scores, gold = trainer.solver.scores, np.int64(trainer.examples.gold[variable])
    rival, best = -1, -np.inf
    for label in range(scores.shape[1]):
        if label != gold and scores[k, label] > best:
            rival, best = label, scores[k, label]
        if label != gold and trainer.paradigm == ONE_VS_ALL and scores[k, label] >= -_margin(trainer, variable):
            _update(trainer, variable, label, -1.0)
    if scores[k, gold] <= (0.0 if trainer.paradigm == ONE_VS_ALL else best):
        _update(trainer, variable, gold, 1.0)  # type: ignore[arg-type]
        if trainer.paradigm == CONSTRAINT:
            _update(trainer, variable, rival, -1.0)


@inlined
def _learn_from_inference(trainer: Trainer, first: int) -> None:
    """Section 3.2 updates every wrong variable. Section 3.3 skips those that fixing the others would change."""
    solver, gold, pending = trainer.solver, trainer.examples.gold, trainer.pending
    count, conservative = 0, trainer.paradigm == CONSERVATIVE
    for k in range(solver.size):
        if trainer.predicted[k] != gold[first + k]:
            pending[count] = k
            count += 1
        elif conservative:
            _fix(solver, k, gold[first + k])
    while count:
        drawn = below(trainer.rng, count)
        k, count = pending[drawn], count - 1
        pending[drawn] = pending[count]
        _update(trainer, first + k, np.int64(gold[first + k]), 1.0)  # type: ignore[arg-type]
        _update(trainer, first + k, np.int64(trainer.predicted[k]), -1.0)  # type: ignore[arg-type]
        if conservative and count:
            _fix(solver, k, gold[first + k])
            if search(solver) and solver.values[0] > -np.inf:  # without a proven answer, nothing is skipped
                kept = 0
                for other in range(count):
                    pending[kept] = pending[other]
                    kept += solver.answers[0, pending[other]] == trainer.predicted[pending[other]]
                count = kept


@inlined
def _fix(solver: Solver, variable: int, label: int) -> None:
    for each in range(solver.scores.shape[1]):
        solver.scores[variable, each] = 0.0 if each == label else -np.inf
