"""The featurizer of a labeling task: a linear classifier over each variable's features, and interacting factors."""

import functools
import zlib
from abc import abstractmethod
from array import array
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from mapgym.data.cache import cached
from mapgym.errors import UsageError
from mapgym.graphs.interface import Gold, Instance, Settings
from mapgym.graphs.labeling import LabelingInstance, SequenceScores
from mapgym.progress import track
from mapgym.tasks.task import Dataset, Featurizer, LazyList

NULL = "O"


class Table(NamedTuple):
    """Problems' variables and their hashed features. Problem p has the variables first_variable[p] to [p + 1]."""

    first_variable: np.ndarray
    first_feature: np.ndarray
    hashes: np.ndarray
    kinds: np.ndarray
    groups: list[str]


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
        self.tables: np.ndarray = state["tables"]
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
        from mapgym.tasks.labelwise_fitting import fit  # needs SciPy, which a warm start does without

        return fit(cls, Dataset.of(examples), {"features": features, "learner": learner, "paradigm": paradigm})

    @classmethod
    def tabulate(cls, problems: Sequence[Any], feature_set: str) -> Table:
        """A feature is known by its CRC-32. The few that collide share their weights."""
        sizes, counts, hashes, kinds, groups = [0], [0], array("I"), [], []
        for problem in track(problems, "Extracting features"):
            for active in cls.features(problem, feature_set):
                hashes.extend([zlib.crc32(feature.encode(errors="replace")) for feature in active])
                counts.append(len(active))
            sizes.append(problem.size)
            kinds += cls.kinds(problem)
            groups.append(problem.group)
        return Table(np.cumsum(sizes), np.cumsum(counts), np.array(hashes, np.uint32), np.array(kinds, int), groups)

    def raw_scores(self, table: Table) -> np.ndarray:
        """The classifier's scores. A group that it was fitted on is scored by the model that left it out."""
        from scipy import sparse

        keys, models = self.state["keys"], self.state["models"]
        known, first = look_up(keys, table)
        active = sparse.csr_array((np.ones(len(known), np.float32), known, first), (len(table.kinds), len(keys)))
        folds = np.repeat(
            [self.state["fold_of"].get(group, -1) for group in table.groups], np.diff(table.first_variable)
        )
        scores = self.state["allowed"][table.kinds].astype(np.float32)
        for fold in np.unique(folds).tolist():
            first, label, value = models[fold]
            weights, rows = sparse.csr_array((value, label, first), (len(keys), len(self.labels))), folds == fold
            scores[rows] += (active[rows] @ weights).toarray()
        return scores

    def calibrated(self, raw: np.ndarray) -> np.ndarray:
        scores = raw * np.float32(self.state["scale"])
        if self.null is not None:
            scores[:, self.labels.index(self.null)] += self.state["null_bias"]
        scores -= scores.max(axis=1, keepdims=True)
        return scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))

    def _scored(self, problems: Sequence[Any], table: Table | None = None) -> dict[str, np.ndarray]:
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
        table = LAST_TABLE.pop((data, self.options["features"]), None)
        scored = cached("scores", [self.digest, data.digest], lambda: self._scored(data.problems, table))
        return self.lazily(data.problems, scored)

    def to_state(self) -> dict[str, Any]:
        return self.state

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        labels, keys = len(state["labels"]), len(state["keys"])
        whole = state["allowed"].shape[1] == labels and state["tables"].shape == (cls.PAIR_TABLES, labels, labels)
        whole &= set(state["fold_of"].values()) <= set(range(len(state["models"]) - 1)) and bool(state["models"])
        for first, label, value in state["models"]:
            whole &= len(first) == keys + 1 and first[0] == 0 and first[-1] == len(label) == len(value)
            whole &= (
                (np.diff(first) >= 0).all() and ((label >= 0) & (label < labels)).all() and np.isfinite(value).all()
            )
        if not whole or state["options"]["features"] not in cls.FEATURE_SETS:
            raise UsageError(f"The weights of the {cls.NAME} featurizer are incomplete.")
        return cls(state)


# What `fit` last extracted, kept for the scoring of the same data that usually follows.
LAST_TABLE: dict[tuple[Dataset, str], Table] = {}


def look_up(keys: np.ndarray, table: Table) -> tuple[np.ndarray, np.ndarray]:
    """The positions in the sorted `keys` of the table's features that are there, and where each variable's start."""
    places = np.searchsorted(keys, table.hashes).astype(np.int32)
    found = np.append(keys, np.uint32(0))[places] == table.hashes
    found &= places < len(keys)
    return places[found], np.append(0, np.cumsum(found))[table.first_feature]


def _instance(
    featurizer: LabelFeaturizer, problems: Sequence[Any], first: np.ndarray, scores: np.ndarray, index: int
) -> Instance:
    problem = problems[index]
    instance = featurizer.build(problem, scores[first[index] : first[index + 1]])
    instance.problem, instance.featurizer = problem, featurizer
    return instance
