"""The featurizer of a clustering task: how its parts work together, and how it is fitted and stored."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self
from weakref import WeakKeyDictionary

import numpy as np

from mapgym.errors import UsageError, check_choice, check_integer
from mapgym.graphs.clustering import ClusteringGold, ClusteringInstance
from mapgym.graphs.interface import Gold, Instance, Settings
from mapgym.learning.embeddings import encoder_identity, encoder_name
from mapgym.learning.logistic import adjust, logits
from mapgym.tasks.pairwise.classifier import PairClassifier, RoundWeights
from mapgym.tasks.pairwise.evidence import Evidence, Knowledge, Scored
from mapgym.tasks.task import CLASSIFIER, RAW, Dataset, Featurizer

OPTIONS = {"embeddings": False, "features": CLASSIFIER, "candidates": None}  # of `fit`, with their defaults
FOLDS = 5
PENALTY = 0.3  # on moving away from the fitted weights, for a user's labels

# A rule gets the problem and the scores so far. It replaces `unadapted`, `sure` or `refused`, and changes no array in
# place. `logit` is the classifier's own until the last rule has had its turn.
PairRule = Callable[[Any, Scored], Scored]

# What `fit` worked out, kept for the `transform` of the same problem that usually follows.
_EVIDENCE: WeakKeyDictionary[Any, dict[Any, Evidence]] = WeakKeyDictionary()


class PairFeaturizer(Featurizer):
    """A subclass names its parts, which run in this order. It needs only `_evidence` and `_instance`.

    - `_rewriting` puts the problem into the form in which it is compared.
    - `_evidence` lists the pairs that are worth scoring, with the classifier's inputs for each.
    - `_classifier` gives each pair a logit. It is the only part that is fitted.
    - `_rules` correct the logits, one after another.
    - `_instance` keeps the likely pairs as candidates, and builds the instance.

    With `features="raw"`, `_raw_instance` takes the place of them all: nothing is fitted, and the instances hold the
    evidence itself. `candidates` is the number of pairs that an item keeps, or None for the featurizer's own.

    Users' files hold fitted weights, so the parts of a released featurizer never change. Other parts get a new name.
    """

    INSTANCE = ClusteringInstance
    FEATURES: ClassVar[tuple[str, ...]] = (CLASSIFIER,)  # the values of `features` that it takes

    _classifier: ClassVar[PairClassifier] = PairClassifier()
    _rules: ClassVar[tuple[PairRule, ...]] = ()

    @staticmethod
    def _rewriting(problem: Any) -> Any:
        """What `_evidence` reads. All later parts get the problem as it was written."""
        return problem

    @staticmethod
    @abstractmethod
    def _evidence(problem: Any, knowledge: Knowledge) -> Evidence: ...

    @abstractmethod
    def _instance(self, problem: Any, evidence: Evidence, logit: np.ndarray) -> ClusteringInstance: ...

    def _raw_instance(self, problem: Any) -> ClusteringInstance:
        """For a featurizer whose `FEATURES` has "raw"."""
        raise NotImplementedError

    def __init__(
        self,
        columns: Sequence[str],
        model: RoundWeights,
        folds: Sequence[RoundWeights],
        fold_of: dict[str, int],
        embeddings: str = "",
        glossary: Sequence[Sequence[str]] = (),
        local: Mapping[str, float] | None = None,
        shift: np.ndarray | None = None,
        features: str = CLASSIFIER,
        candidates: int | None = None,
    ) -> None:
        self.features, self.candidates = self._checked(features, candidates)
        self._columns = list(columns)
        self._model = model
        self._folds = list(folds)
        self._fold_of = fold_of
        self.knowledge = Knowledge(str(embeddings), tuple((str(a), str(b)) for a, b in glossary))
        self._local = {str(name): float(weight) for name, weight in (local or {}).items()}
        self._shift = shift  # what `adapted` has added to the last round's weights

    @classmethod
    def _checked(cls, features: str, candidates: int | None) -> tuple[str, int | None]:
        check_choice("features", features, cls.FEATURES)
        if candidates is None:
            return features, None
        if RAW not in cls.FEATURES:
            raise UsageError(f"The {cls.NAME} featurizer does not take a number of candidates.")
        return features, check_integer("candidates, unless None,", candidates, 1)

    @classmethod
    def settings(cls) -> Settings:
        return {"folds": FOLDS, **cls._classifier.settings()}

    @property
    def is_raw(self) -> bool:
        return self.features == RAW

    @classmethod
    def fit(
        cls,
        examples: Sequence[tuple[Any, Gold]],
        *,
        embeddings: Any = False,
        features: str = CLASSIFIER,
        candidates: int | None = None,
    ) -> Self:
        """With `features="raw"` the examples are not read, and may be an empty list."""
        cls._checked(features, candidates)
        knowledge = Knowledge(encoder_name(embeddings))
        if features == RAW:
            return cls([], [], [], {}, knowledge.embeddings, features=RAW, candidates=candidates)
        data = []
        for example in examples:
            problem, gold = example if isinstance(example, tuple) and len(example) == 2 else (None, None)
            if not isinstance(problem, cls.PROBLEM) or not isinstance(gold, ClusteringGold):
                raise UsageError(f"{cls.__name__}.fit takes pairs of a {cls.PROBLEM.__name__} and its ClusteringGold.")
            if len(gold.labels) != problem.size:
                raise UsageError(f"A problem has {problem.size} items, but its gold has {len(gold.labels)}.")
            evidence = _EVIDENCE.setdefault(problem, {})[cls, knowledge] = cls._recalled(problem, knowledge)
            data.append((problem, evidence, gold.matches(evidence.pairs)))

        if cls._classifier.units:
            model = cls._classifier.fit(data)
            return cls(list(data[0][1].columns), model, [], {}, knowledge.embeddings, candidates=candidates)
        groups = [getattr(problem, "group", "") or problem.digest for problem, _, _ in data]
        numbers = {group: number % FOLDS for number, group in enumerate(dict.fromkeys(groups))}
        if len(numbers) < 2:
            raise UsageError("Out-of-fold scores need at least two problems, of different groups, to fit on.")
        fold_of = {problem.digest: numbers[group] for (problem, _, _), group in zip(data, groups, strict=True)}
        folds = [
            cls._classifier.fit([example for example in data if fold_of[example[0].digest] != fold])
            for fold in range(min(FOLDS, len(numbers)))
        ]
        columns = list(data[0][1].columns)
        return cls(columns, cls._classifier.fit(data), folds, fold_of, knowledge.embeddings, candidates=candidates)

    def check_options(self, options: Mapping[str, Any]) -> None:
        for name in ("features", "candidates"):
            asked = options.get(name, OPTIONS[name])
            if asked != OPTIONS[name] and asked != getattr(self, name):
                raise UsageError(
                    f"{name}={asked!r} was asked for, but the featurizer has {name}={getattr(self, name)!r}. "
                    "An agent runs only on the features that it was trained on."
                )

    @classmethod
    def outside_inputs(cls, **options: Any) -> str:
        return encoder_identity(encoder_name(options.get("embeddings")))

    @classmethod
    def _recalled(cls, problem: Any, knowledge: Knowledge) -> Evidence:
        kept = _EVIDENCE.get(problem, {}).get((cls, knowledge))
        return kept or cls._evidence(cls._rewriting(problem), knowledge)

    def _check_problem(self, problem: Any) -> None:
        if not isinstance(problem, self.PROBLEM):
            raise UsageError(
                f"The {self.NAME} featurizer reads a {self.PROBLEM.__name__}, not {type(problem).__name__}."
            )

    def scored(self, problem: Any) -> Scored:
        self._check_problem(problem)
        if self.is_raw:
            raise UsageError(
                "This needs a classifier, and the model was trained with features='raw', which has none. "
                "Train it again without that option."
            )
        evidence = self._recalled(problem, self.knowledge)
        fold = self._fold_of.get(problem.digest)
        *earlier, last = self._model if fold is None else self._folds[fold]
        rows = self._classifier.rows(problem, evidence, earlier) if list(evidence.columns) == self._columns else None
        if rows is None or rows.shape[1] + 1 != len(last):
            raise UsageError(f"This {self.NAME} featurizer was fitted on other features than this mapgym computes.")
        logit = logits(last, rows)
        scored = self.rescored(Scored(evidence, rows, logit, logit))
        for rule in self._rules:
            scored = rule(problem, scored)
        return self.rescored(scored)

    def rescored(self, scored: Scored) -> Scored:
        """With all that `adapted` has taught this featurizer."""
        local = scored.evidence.local
        local_terms = (weight * local[name] for name, weight in self._local.items() if name in local)
        shifted = scored.unadapted if self._shift is None else scored.unadapted + logits(self._shift, scored.rows)
        return scored._replace(logit=sum(local_terms, shifted))

    def instance(self, problem: Any, evidence: Evidence, logit: np.ndarray) -> ClusteringInstance:
        return self._signed(self._instance(problem, evidence, logit), problem)

    def _signed(self, instance: ClusteringInstance, problem: Any) -> ClusteringInstance:
        instance.problem, instance.featurizer = problem, self
        return instance

    def transform(self, problem: Any) -> ClusteringInstance:
        if self.is_raw:
            self._check_problem(problem)
            return self._signed(self._raw_instance(problem), problem)
        scored = self.scored(problem)
        return self.instance(problem, scored.evidence, scored.logit)

    def adapted(self, scored: Scored, targets: np.ndarray, counts: np.ndarray, offset: Any = 0.0) -> Self:
        """A featurizer whose last round has moved towards these targets. Pairs whose count is 0 are left out.

        `offset` is added to the logits while fitting, for labels that over-represent one class.
        """
        used = counts > 0
        local = scored.evidence.local
        rows = np.column_stack([scored.rows[used], *(column[used] for column in local.values())])
        change = adjust(rows, (scored.logit + offset)[used], targets[used], counts[used], PENALTY)
        shared, local_change = np.split(change[:-1], [scored.rows.shape[1]])
        weights = {name: self._local.get(name, 0.0) + weight for name, weight in zip(local, local_change, strict=True)}
        shift = np.append(shared, change[-1]) + (0 if self._shift is None else self._shift)
        return self.changed(shift=shift, local=self._local | weights)

    def changed(self, **state: Any) -> Self:
        """With parts of its state replaced, and without the models of the folds."""
        return self.from_state(self.to_state() | {"folds": [], "fold_of": {}} | state)

    def transform_cached(self, data: Dataset) -> Sequence[Instance]:
        problems = data.problems
        inputs = [self.digest, data.digest]
        states = self.cached("instances", inputs, lambda: [self.transform(problem).to_state() for problem in problems])
        instances: list[Instance] = [ClusteringInstance.from_state(state) for state in states]
        for instance, problem in zip(instances, problems, strict=True):
            instance.problem, instance.featurizer = problem, self
        return tuple(instances)

    def to_state(self) -> dict[str, Any]:
        fitted = {"columns": self._columns, "model": self._model, "folds": self._folds, "fold_of": self._fold_of}
        adapted = {"local": self._local} | ({} if self._shift is None else {"shift": self._shift})
        # Result stores know a featurizer by the digest of its state, which an option at its default must not change.
        options = {"features": self.features, "candidates": self.candidates}
        chosen = {name: value for name, value in options.items() if value != OPTIONS[name]}
        return fitted | self.knowledge._asdict() | adapted | chosen

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        if state.get("features") == RAW:
            return cls(**state)
        models = [state["model"], *state["folds"]]
        whole = all(cls._classifier.is_complete(model, len(state["columns"])) for model in models)
        if (shift := state.get("shift")) is not None:
            whole = whole and shift.shape == models[0][-1].shape and np.isfinite(shift).all()
        if not (whole and set(state["fold_of"].values()) <= set(range(len(models) - 1))):
            raise UsageError(f"The weights of the {cls.NAME} featurizer are incomplete.")
        return cls(**state)
