"""The featurizer of a labeling task: a linear classifier over each variable's features, and interacting factors."""

import functools
import zlib
from abc import abstractmethod
from array import array
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from mapgym.errors import UsageError, check_choice
from mapgym.graphs.interface import Gold, Instance, Settings
from mapgym.graphs.labeling import LabelingGold, LabelingInstance, LabelPairs, SequenceScores
from mapgym.progress import track
from mapgym.tasks.labelwise.classifier import NULL, Calibration, Classifier, FeatureTable
from mapgym.tasks.task import Dataset, Featurizer, LazyList

INTERACTION_SAMPLE = 12_000  # problems to fit the interacting factors on

# What `fit` last extracted, kept for the scoring of the same data that usually follows.
_LAST_TABLE: dict[tuple[Dataset, str], FeatureTable] = {}


class LabelFeaturizer(Featurizer):
    """Scores are log probabilities: the classifier's, with a scale and a bias for null fitted out of fold."""

    INSTANCE = LabelingInstance
    FEATURE_SETS: ClassVar[tuple[str, ...]] = ("rich",)
    PAIR_TABLES: ClassVar[int]
    THICKNESS: ClassVar[float]
    EPOCHS: ClassVar[int]

    def __init__(self, state: dict[str, Any]) -> None:
        self.state = state
        self.labels: tuple[str, ...] = tuple(state["labels"])
        self.null = NULL if NULL in self.labels else None
        self.options: dict[str, str] = state["options"]  # features, learner and paradigm
        self.updates: int = state["updates"]
        self.pair_tables = LabelPairs([], state["tables"])  # checked once; instances share them by `with_pairs`
        sequences = map(SequenceScores.decode, state["sequence_keys"].tolist())
        self.sequences = SequenceScores(dict(zip(sequences, state["sequence_scores"], strict=True)))

    @classmethod
    def settings(cls) -> Settings:
        return {"pair_tables": cls.PAIR_TABLES, "thickness": cls.THICKNESS, "epochs": cls.EPOCHS}

    @staticmethod
    @abstractmethod
    def features(problem: Any, feature_set: str) -> list[list[str]]:
        """The active features of each variable."""

    @staticmethod
    def kinds(problem: Any) -> list[int]:
        """Each variable's kind. A kind can have the labels that it has in training."""
        return [0] * problem.size

    @staticmethod
    def notes(examples: Dataset) -> Any:
        """Whatever else the task keeps from training, as plain values: `state["notes"]`."""

    @abstractmethod
    def build(self, problem: Any, scores: np.ndarray) -> LabelingInstance: ...

    def check(self, problem: Any) -> None:
        if not isinstance(problem, self.PROBLEM):
            raise UsageError(
                f"The {self.NAME} featurizer reads a {self.PROBLEM.__name__}, not {type(problem).__name__}."
            )

    @classmethod
    def fit(
        cls,
        examples: Sequence[tuple[Any, Gold]],
        *,
        features: str = "rich",
        learner: str = "perceptron",
        paradigm: str = "constraint",
    ) -> Self:
        """`learner` and `paradigm` are among those of `mapgym.learning.classifiers`."""
        # These need SciPy, which a warm start does without.
        from threadpoolctl import threadpool_limits

        import mapgym.tasks.labelwise.training as training
        from mapgym.learning.classifiers import LEARNERS, PARADIGMS

        options = {
            "features": check_choice("features", features, cls.FEATURE_SETS),
            "learner": check_choice("learner", learner, LEARNERS),
            "paradigm": check_choice("paradigm", paradigm, PARADIGMS),
        }
        data = Dataset.of(examples)
        labels, gold = np.unique(np.array(cls._gold_labels(data)), return_inverse=True)
        table = cls.tabulate(data.problems, features)
        _LAST_TABLE.clear()
        _LAST_TABLE[data, features] = table
        allowed = np.full((table.kinds.max() + 1, len(labels)), -np.inf)
        allowed[table.kinds, gold] = 0
        untrained = cls._untrained(options, labels.tolist(), allowed, cls.notes(data))

        def build(index: int, scores: np.ndarray) -> LabelingInstance:
            return untrained.build(data.problems[index], scores)

        training_set = training.TrainingSet(table, untrained.labels, gold, allowed, build)
        classifier, updates = training.train(
            training_set, learner=learner, paradigm=paradigm, thickness=cls.THICKNESS, epochs=cls.EPOCHS
        )
        raw = classifier.scores(table)
        with threadpool_limits(1):  # the same sums in the same order, whatever the number of cores
            calibration = training.calibrate(training_set, raw)
            local = cls(untrained.state | classifier._asdict() | calibration._asdict() | {"updates": updates})
            return local._with_interactions(data, table.first_variable, local.calibrated(raw))

    @classmethod
    def _gold_labels(cls, data: Dataset) -> list[str]:
        """Those of all variables, in order."""
        names: list[str] = []
        for problem, gold in data:
            if not isinstance(problem, cls.PROBLEM) or not isinstance(gold, LabelingGold):
                raise UsageError(f"{cls.__name__}.fit takes pairs of a {cls.PROBLEM.__name__} and its gold.")
            if len(gold.labels) != problem.size:
                raise UsageError(f"A problem has {problem.size} items, but its gold has {len(gold.labels)}.")
            names += gold.labels
        if not set(names) - {NULL}:
            raise UsageError("There is nothing to learn: the training data has no labels.")
        return names

    @classmethod
    def _untrained(cls, options: dict[str, str], labels: list[str], allowed: np.ndarray, notes: Any) -> Self:
        """It can `build` instances, whose constraints training needs. The order of the keys is part of the digest."""
        state = {
            "options": options,
            "labels": labels,
            "allowed": allowed,
            "notes": notes,
            "updates": 0,
            "scale": 1.0,
            "null_bias": 0.0,
            "tables": np.zeros((cls.PAIR_TABLES, len(labels), len(labels))),
            "sequence_keys": np.empty(0, np.int64),
            "sequence_scores": np.empty(0),
            "keys": np.empty(0, np.uint32),
            "models": [],
            "fold_of": {},
        }
        return cls(state)

    def _with_interactions(self, data: Dataset, first_variable: np.ndarray, scores: np.ndarray) -> Self:
        """With the interacting factors fitted on a sample of the data, whose `scores` are out of fold."""
        from mapgym.learning.reranking import fit_interactions

        chosen = np.sort(np.random.default_rng(0).permutation(len(data))[:INTERACTION_SAMPLE]).tolist()
        sample = (
            (_instance(self, data.problems, first_variable, scores, index), data.golds[index])
            for index in track(chosen, "Fitting the interacting factors")
        )
        tables, keys, sequence_scores = fit_interactions(sample, self.PAIR_TABLES, len(self.labels))
        return type(self)(self.state | {"tables": tables, "sequence_keys": keys, "sequence_scores": sequence_scores})

    @classmethod
    def tabulate(cls, problems: Sequence[Any], feature_set: str) -> FeatureTable:
        """A feature is known by its CRC-32. The few that collide share their weights."""
        hashes = array("I")
        sizes = [0]
        counts = [0]
        kinds = []
        groups = []
        for problem in track(problems, "Extracting features"):
            for active in cls.features(problem, feature_set):
                hashes.extend([zlib.crc32(feature.encode(errors="replace")) for feature in active])
                counts.append(len(active))
            sizes.append(problem.size)
            kinds += cls.kinds(problem)
            groups.append(problem.group)
        return FeatureTable(
            first_variable=np.cumsum(sizes),
            first_feature=np.cumsum(counts),
            hashes=np.array(hashes, np.uint32),
            kinds=np.array(kinds, int),
            groups=groups,
        )

    def raw_scores(self, table: FeatureTable) -> np.ndarray:
        return _classifier(self.state).scores(table)

    def calibrated(self, raw: np.ndarray) -> np.ndarray:
        return Calibration(self.state["scale"], self.state["null_bias"]).log_probabilities(raw, self.labels)

    def _scored(self, problems: Sequence[Any], table: FeatureTable | None = None) -> dict[str, np.ndarray]:
        if table is None:
            for problem in problems:
                self.check(problem)
            table = self.tabulate(problems, self.options["features"])
        return {"first": table.first_variable, "scores": self.calibrated(self.raw_scores(table))}

    def lazily(self, problems: Sequence[Any], scored: dict[str, np.ndarray]) -> Sequence[Instance]:
        make: Callable[[int], Instance] = functools.partial(
            _instance, self, problems, scored["first"], scored["scores"]
        )
        return LazyList(len(problems), make)

    def transform(self, problem: Any) -> Instance:
        return self.transform_all([problem])[0]

    def transform_all(self, problems: Sequence[Any]) -> Sequence[Instance]:
        return self.lazily(problems, self._scored(problems))

    def transform_cached(self, data: Dataset) -> Sequence[Instance]:
        table = _LAST_TABLE.pop((data, self.options["features"]), None)
        scored = self.cached("scores", [self.digest, data.digest], lambda: self._scored(data.problems, table))
        return self.lazily(data.problems, scored)

    def to_state(self) -> dict[str, Any]:
        return self.state

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        labels = len(state["labels"])
        whole = state["tables"].shape == (cls.PAIR_TABLES, labels, labels) and _classifier(state).is_whole(labels)
        if not whole or state["options"]["features"] not in cls.FEATURE_SETS:
            raise UsageError(f"The weights of the {cls.NAME} featurizer are incomplete.")
        return cls(state)


def _classifier(state: dict[str, Any]) -> Classifier:
    return Classifier(state["allowed"], state["keys"], state["models"], state["fold_of"])


def _instance(
    featurizer: LabelFeaturizer, problems: Sequence[Any], first: np.ndarray, scores: np.ndarray, index: int
) -> LabelingInstance:
    problem = problems[index]
    instance = featurizer.build(problem, scores[first[index] : first[index + 1]])
    instance.problem, instance.featurizer = problem, featurizer
    return instance
