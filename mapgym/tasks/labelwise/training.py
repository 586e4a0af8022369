"""Training a labeling task's classifier and its folds, and then calibrating it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import optimize

from mapgym.graphs.labeling import LabelingInstance, exact, inference, interactions, optimum
from mapgym.graphs.labeling.constraints import Constraint, pack
from mapgym.learning import classifiers
from mapgym.progress import track
from mapgym.tasks.labelwise.classifier import NO_FOLD, NULL, Calibration, Classifier, FeatureTable

MANY = 200_000  # variables. Past this, a feature must occur twice to be kept, which bounds the memory.
CALIBRATION_SAMPLE = 120_000  # variables


class TrainingSet(NamedTuple):
    table: FeatureTable
    labels: tuple[str, ...]
    gold: np.ndarray  # by variable: an index into `labels`
    allowed: np.ndarray  # see `Classifier`
    build: Callable[[int, np.ndarray], LabelingInstance]  # the instance of a problem, by its index, under these scores


def train(data: TrainingSet, *, learner: str, paradigm: str, thickness: float, epochs: int) -> tuple[Classifier, int]:
    """The classifier, and the number of updates of the model that saw everything."""
    table = data.table
    keys, counts = np.unique(table.hashes, return_counts=True)
    if len(data.gold) > MANY:
        keys = keys[counts > 1]
    feature, first_feature = table.look_up(keys)
    solver, first_span = _solver(data, paradigm)
    examples = classifiers.Examples(
        first_variable=table.first_variable,
        first_span=first_span,
        first_feature=first_feature,
        feature=feature,
        kind=table.kinds,
        allowed=data.allowed,
        gold=data.gold,
    )

    def hand_over(example: int, scores: np.ndarray) -> np.ndarray:
        return optimum.optimise(data.build(example, scores), scores, inference.ample()).assignment

    fold_of = _folds(table.groups, most=5 if len(data.gold) < MANY / 4 else 3)
    folds = np.array([fold_of.get(group, 0) for group in table.groups])
    models = []
    for left_out in track([*sorted(set(fold_of.values())), NO_FOLD], "Training the classifiers", least=0):
        weights, updates = classifiers.train(
            examples,
            solver,
            np.flatnonzero(folds != left_out),
            features=len(keys),
            learner=learner,
            paradigm=paradigm,
            thickness=thickness,
            epochs=epochs,
            hand_over=hand_over,
        )
        models.append(weights)
    used = np.any([np.diff(model.first) > 0 for model in models], axis=0)
    kept = [[model.first[np.append(used, True)], model.label, model.value] for model in models]
    return Classifier(data.allowed, keys[used], kept, fold_of), updates


def _folds(groups: list[str], most: int) -> dict[str, int]:
    """Each group's fold. A single group cannot be left out, so it has none."""
    distinct = list(dict.fromkeys(groups))
    if len(distinct) < 2:
        return {}
    return {group: number % most for number, group in enumerate(distinct)}


def _solver(data: TrainingSet, paradigm: str) -> tuple[exact.Solver, np.ndarray]:
    """One solver for all problems, and each one's first span. The many constraints that they share are stored once."""
    sizes = np.diff(data.table.first_variable).tolist()
    labels = len(data.labels)
    number: dict[Constraint, int] = {}
    used = []
    counts = np.zeros(len(sizes) + 1, np.int64)
    if classifiers.PARADIGMS.index(paradigm) >= classifiers.FEEDBACK:
        for index, size in enumerate(track(sizes, "Compiling the constraints")):
            constraints = data.build(index, np.zeros((size, labels))).constraints
            used += [number.setdefault(constraint, len(number)) for constraint in constraints]
            counts[index + 1] = len(constraints)
    rows, starts = pack([constraint.block(data.labels) for constraint in number])
    spans = starts[np.array(used, int)[:, None] + [0, 1]]
    scores = np.zeros((max(sizes), labels))
    return exact.new_solver(rows, spans, scores, interactions.none(labels)), counts.cumsum()


def calibrate(data: TrainingSet, raw: np.ndarray) -> Calibration:
    """The scale that makes the gold likeliest, and then the bias for null that gives the best F1."""
    rows = np.random.default_rng(0).permutation(len(data.gold))[:CALIBRATION_SAMPLE]
    scores = raw[rows] - raw[rows].max(axis=1, keepdims=True)
    gold = data.gold[rows]
    gold_scores = scores[np.arange(len(gold)), gold]

    def loss(log_scale: float) -> float:
        scale = np.float32(np.exp(log_scale))
        return float((np.log(np.exp(scale * scores).sum(axis=1)) - scale * gold_scores).mean())

    scale = float(np.exp(optimize.minimize_scalar(loss, bounds=(-9, 1), options={"xatol": 0.01}).x))
    if NULL not in data.labels:
        return Calibration(scale)
    null = data.labels.index(NULL)
    others = np.where(np.arange(raw.shape[1]) == null, -np.inf, scores)
    lead = scale * (others.max(axis=1) - scores[:, null])
    right = others.argmax(axis=1) == gold
    open_to_null = np.isfinite(scores[:, null])
    expected = (open_to_null & (gold != null)).sum()

    def f1(bias: float) -> float:
        taken = open_to_null & (lead > bias)
        return 2 * (taken & right).sum() / max(taken.sum() + expected, 1)

    biases = sorted(np.arange(-2, 2.1, 0.25).tolist(), key=abs)  # of equals, the smallest wins
    return Calibration(scale, max(biases, key=f1))
