"""Fitting a `LabelFeaturizer`: the classifier and its folds, then the calibration, then the interacting factors."""

from typing import Any, TypeVar

import numpy as np
from scipy import optimize
from threadpoolctl import threadpool_limits

from mapgym.errors import UsageError, check_choice
from mapgym.graphs.labeling import LabelingGold, exact, inference, interactions
from mapgym.graphs.labeling.constraints import Constraint, pack
from mapgym.learning import classifiers, reranking
from mapgym.progress import track
from mapgym.tasks.labelwise import LAST_TABLE, NULL, LabelFeaturizer, Table, look_up
from mapgym.tasks.task import Dataset

Kind = TypeVar("Kind", bound=LabelFeaturizer)
MANY = 200_000  # variables. Past this, a feature must occur twice to be kept, which bounds the memory.
SAMPLE = 12_000  # problems for the interacting factors, and ten times as many variables for the calibration


def fit(kind: type[Kind], data: Dataset, options: dict[str, str]) -> Kind:
    check_choice("features", options["features"], kind.FEATURE_SETS)
    check_choice("learner", options["learner"], classifiers.LEARNERS)
    check_choice("paradigm", options["paradigm"], classifiers.PARADIGMS)
    names: list[str] = []
    for problem, gold in data:
        if not isinstance(problem, kind.PROBLEM) or not isinstance(gold, LabelingGold):
            raise UsageError(f"{kind.__name__}.fit takes pairs of a {kind.PROBLEM.__name__} and its gold.")
        if len(gold.labels) != problem.size:
            raise UsageError(f"A problem has {problem.size} items, but its gold has {len(gold.labels)}.")
        names += gold.labels
    if not set(names) - {NULL}:
        raise UsageError("There is nothing to learn: the training data has no labels.")

    table = kind.tabulate(data.problems, options["features"])
    LAST_TABLE.clear()
    LAST_TABLE[data, options["features"]] = table
    labels, gold_numbers = np.unique(np.array(names), return_inverse=True)
    allowed = np.full((table.kinds.max() + 1, len(labels)), -np.inf)
    allowed[table.kinds, gold_numbers] = 0
    state: dict[str, Any] = {
        **{"options": options, "labels": labels.tolist(), "allowed": allowed, "notes": kind.notes(data)},
        **{"updates": 0, "scale": 1.0, "null_bias": 0.0, "tables": np.zeros((kind.PAIR_TABLES, *[len(labels)] * 2))},
        **{"sequence_keys": np.empty(0, np.int64), "sequence_scores": np.empty(0)},
    }
    state |= _train(kind(state), data, table, gold_numbers)
    raw = kind(state).raw_scores(table)
    with threadpool_limits(1):  # the same sums in the same order, whatever the number of cores
        state |= _calibrate(raw, gold_numbers, state["labels"].index(NULL) if NULL in state["labels"] else None)
        featurizer = kind(state)
        instances = featurizer.lazily(
            data.problems, {"first": table.first_variable, "scores": featurizer.calibrated(raw)}
        )
        chosen = np.sort(np.random.default_rng(0).permutation(len(data))[:SAMPLE]).tolist()
        sample: Any = ((instances[k], data.golds[k]) for k in track(chosen, "Fitting the interacting factors"))
        fitted = reranking.fit_interactions(sample, kind.PAIR_TABLES, len(labels))
    return kind(state | dict(zip(("tables", "sequence_keys", "sequence_scores"), fitted, strict=True)))


def _train(blank: LabelFeaturizer, data: Dataset, table: Table, gold: np.ndarray) -> dict[str, Any]:
    keys, counts = np.unique(table.hashes, return_counts=True)
    keys = keys[counts > (len(gold) > MANY)]
    feature, first_feature = look_up(keys, table)
    solver, first_span = _solver(blank, data, table)
    examples = classifiers.Examples(
        first_variable=table.first_variable,
        first_span=first_span,
        first_feature=first_feature,
        feature=feature,
        kind=table.kinds,
        allowed=blank.state["allowed"],
        gold=gold,
    )

    def hand_over(example: int, scores: np.ndarray) -> np.ndarray:
        return inference.optimise(blank.build(data.problems[example], scores), scores, inference.ample()).assignment

    groups = list(dict.fromkeys(table.groups))
    count = min(5 if len(gold) < MANY / 4 else 3, len(groups))
    fold_of = {group: number % count for number, group in enumerate(groups)} if count > 1 else {}
    folds, models, updates = np.array([fold_of.get(group, 0) for group in table.groups]), [], 0
    for left_out in track([*sorted(set(fold_of.values())), -1], "Training the classifiers", least=0):
        weights, updates = classifiers.train(
            examples,
            solver,
            np.flatnonzero(folds != left_out),
            features=len(keys),
            learner=blank.options["learner"],
            paradigm=blank.options["paradigm"],
            thickness=blank.THICKNESS,
            epochs=blank.EPOCHS,
            hand_over=hand_over,
        )
        models.append(weights)
    used = np.any([np.diff(model.first) > 0 for model in models], axis=0)
    kept = [[model.first[np.append(used, True)], model.label, model.value] for model in models]
    return {"keys": keys[used], "models": kept, "fold_of": fold_of, "updates": updates}  # the last model saw everything


def _solver(blank: LabelFeaturizer, data: Dataset, table: Table) -> tuple[exact.Solver, np.ndarray]:
    """One solver for all problems. They share most of their constraints, and each is stored once."""
    number: dict[Constraint, int] = {}
    used, counts, labels = [], np.zeros(len(data) + 1, np.int64), len(blank.labels)
    if classifiers.PARADIGMS.index(blank.options["paradigm"]) >= classifiers.FEEDBACK:
        for index, problem in enumerate(track(data.problems, "Compiling the constraints")):
            constraints = blank.build(problem, np.zeros((problem.size, labels))).constraints
            used += [number.setdefault(constraint, len(number)) for constraint in constraints]
            counts[index + 1] = len(constraints)
    rows, starts = pack([constraint.block(blank.labels) for constraint in number])
    spans = starts[np.array(used, int)[:, None] + [0, 1]]
    scores = np.zeros((np.diff(table.first_variable).max(), labels))
    return exact.new_solver(rows, spans, scores, interactions.none(labels)), counts.cumsum()


def _calibrate(raw: np.ndarray, gold: np.ndarray, null: int | None) -> dict[str, float]:
    """The scale that makes the gold likeliest, and then the bias for null that gives the best F1."""
    rows = np.random.default_rng(0).permutation(len(gold))[: 10 * SAMPLE]
    scores, gold = raw[rows] - raw[rows].max(axis=1, keepdims=True), gold[rows]
    own = scores[np.arange(len(gold)), gold]

    def loss(log_scale: float) -> float:
        scale = np.float32(np.exp(log_scale))
        return float((np.log(np.exp(scale * scores).sum(axis=1)) - scale * own).mean())

    scale = float(np.exp(optimize.minimize_scalar(loss, bounds=(-9, 1), options={"xatol": 0.01}).x))
    if null is None:
        return {"scale": scale}
    others = np.where(np.arange(raw.shape[1]) == null, -np.inf, scores)
    lead, right = scale * (others.max(axis=1) - scores[:, null]), others.argmax(axis=1) == gold
    open_to_null = np.isfinite(scores[:, null])
    expected = (open_to_null & (gold != null)).sum()

    def f1(bias: float) -> float:
        taken = open_to_null & (lead > bias)
        return 2 * (taken & right).sum() / max(taken.sum() + expected, 1)

    return {"scale": scale, "null_bias": max(sorted(np.arange(-2, 2.1, 0.25).tolist(), key=abs), key=f1)}
