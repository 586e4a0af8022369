"""The featurizer of a clustering task: a piecewise logistic regression over candidate pairs."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np

from mapgym.errors import UsageError, check_choice, check_integer
from mapgym.graphs.clustering import ClusteringGold, ClusteringInstance, PairFeature
from mapgym.graphs.interface import Gold, Instance, Settings
from mapgym.learning.embeddings import encoder_identity, encoder_name
from mapgym.learning.logistic import adjust, fit_logistic, fit_networks, logits, sigmoid, widened
from mapgym.tasks.task import RAW, Dataset, Featurizer

CLASSIFIER = "classifier"  # the default of the option `features`
OPTIONS = {"embeddings": False, "features": CLASSIFIER, "candidates": None}  # of `fit`, with their defaults
FOLDS = 5
PENALTY = 0.3  # on moving away from the fitted weights, for a user's labels
RoundWeights = list[np.ndarray]  # the weights of each round; and before the last, any hidden layer


class Evidence(NamedTuple):
    """A problem's shortlisted pairs of items, and what can be said of each before anything is fitted."""

    pairs: np.ndarray
    columns: dict[str, np.ndarray]
    extra: Any = None  # whatever else the task wants to keep between its steps
    local: Mapping[str, np.ndarray] = {}  # columns that only this problem has. Only `adapted` gives them weights.


class Knowledge(NamedTuple):
    """What evidence draws on, beside the problem."""

    embeddings: str = ""  # the encoder's name
    glossary: tuple[tuple[str, str], ...] = ()  # pairs of names that mean the same


class Scored(NamedTuple):
    evidence: Evidence
    rows: np.ndarray  # the last round's input
    unadapted: np.ndarray  # the logit before anything that a user's labels taught
    logit: np.ndarray
    # By pair, where a featurizer has rules: those that it links whatever an agent thinks, and those that it does not
    sure: np.ndarray | None = None
    refused: np.ndarray | None = None


# What `fit` worked out, kept for the `transform` of the same problem that usually follows.
_EVIDENCE: WeakKeyDictionary[Any, dict[Any, Evidence]] = WeakKeyDictionary()


class PairFeaturizer(Featurizer):
    """A first round scores each pair alone. An optional second one also sees the first's scores of related pairs.

    With `features="raw"` there is no round and nothing is fitted: the instances hold the evidence itself.
    `candidates` is the number of pairs that an item keeps, or None for the featurizer's own.
    """

    INSTANCE = ClusteringInstance
    FEATURES: ClassVar[tuple[str, ...]] = (CLASSIFIER,)  # the values of `features` that it takes
    STRENGTH: ClassVar[float] = 1.0
    ROUNDS: ClassVar[int] = 1
    UNITS: ClassVar[int] = 0  # of a hidden layer before the last round. Such a featurizer is fitted without folds.
    NETWORKS: ClassVar[int] = 1  # that each have such a layer, and whose logits are averaged
    BALANCE: ClassVar[float] = 0.0  # from 0, where all pairs count the same, to 1, where all problems do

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
        return {
            "folds": FOLDS,
            "strength": cls.STRENGTH,
            "rounds": cls.ROUNDS,
            "units": cls.UNITS,
            "balance": cls.BALANCE,
        }

    @staticmethod
    @abstractmethod
    def _evidence(problem: Any, knowledge: Knowledge) -> Evidence: ...

    @staticmethod
    def _context(problem: Any, evidence: Evidence, logit: np.ndarray) -> list[np.ndarray]:
        """The columns that the second round adds."""
        return []

    @staticmethod
    def _corrected(problem: Any, evidence: Evidence, logit: np.ndarray) -> np.ndarray:
        """The last round's logits, after whatever the problem teaches about itself without labels."""
        return logit

    @abstractmethod
    def _instance(self, problem: Any, evidence: Evidence, logit: np.ndarray) -> ClusteringInstance: ...

    def _raw_instance(self, problem: Any) -> ClusteringInstance:
        """For a featurizer whose `FEATURES` has "raw"."""
        raise NotImplementedError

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

        if cls.UNITS:
            return cls(
                list(data[0][1].columns), cls._fit_model(data), [], {}, knowledge.embeddings, candidates=candidates
            )
        groups = [getattr(problem, "group", "") or problem.digest for problem, _, _ in data]
        numbers = {group: number % FOLDS for number, group in enumerate(dict.fromkeys(groups))}
        if len(numbers) < 2:
            raise UsageError("Out-of-fold scores need at least two problems, of different groups, to fit on.")
        fold_of = {problem.digest: numbers[group] for (problem, _, _), group in zip(data, groups, strict=True)}
        folds = [
            cls._fit_model([example for example in data if fold_of[example[0].digest] != fold])
            for fold in range(min(FOLDS, len(numbers)))
        ]
        columns = list(data[0][1].columns)
        return cls(columns, cls._fit_model(data), folds, fold_of, knowledge.embeddings, candidates=candidates)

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
        return _EVIDENCE.get(problem, {}).get((cls, knowledge)) or cls._evidence(problem, knowledge)

    @classmethod
    def _fit_model(cls, data: Sequence[tuple[Any, Evidence, np.ndarray]]) -> RoundWeights:
        labels = np.concatenate([matches for _, _, matches in data])
        if labels.all() or not labels.any():
            raise UsageError("Too little to fit on: every fold needs candidate pairs that match, and some that do not.")
        model: RoundWeights = []
        sizes = np.array([len(matches) for _, _, matches in data])
        counts = np.repeat(np.maximum(sizes, 1) ** -cls.BALANCE, sizes)
        for turn in range(1, cls.ROUNDS + 1):
            rows = np.concatenate([cls._rows(problem, evidence, model) for problem, evidence, _ in data])
            if cls.UNITS and turn == cls.ROUNDS:
                model += fit_networks(rows, labels, counts, cls.STRENGTH, cls.UNITS, cls.NETWORKS)
            else:
                model.append(fit_logistic(rows, labels, cls.STRENGTH, counts / counts.mean()))
        return model

    @classmethod
    def _rows(cls, problem: Any, evidence: Evidence, earlier: RoundWeights) -> np.ndarray:
        """The input of the round that follows the `earlier` ones."""
        columns = list(evidence.columns.values())
        rows = np.column_stack(columns)
        for weights in earlier:
            if weights.ndim == 2:
                return widened(rows, weights)
            logit = logits(weights, rows)
            del rows  # frees the memory before the next are made
            rows = np.column_stack([*columns, *cls._context(problem, evidence, logit)])
        return rows

    def _check_problem(self, problem: Any) -> None:
        if not isinstance(problem, self.PROBLEM):
            raise UsageError(
                f"The {self.NAME} featurizer reads a {self.PROBLEM.__name__}, not {type(problem).__name__}."
            )

    def scored(self, problem: Any) -> Scored:
        self._check_problem(problem)
        if self.features == RAW:
            raise UsageError(
                "This needs a classifier, and the model was trained with features='raw', which has none. "
                "Train it again without that option."
            )
        evidence = self._recalled(problem, self.knowledge)
        fold = self._fold_of.get(problem.digest)
        *earlier, last = self._model if fold is None else self._folds[fold]
        rows = self._rows(problem, evidence, earlier) if list(evidence.columns) == self._columns else None
        if rows is None or rows.shape[1] + 1 != len(last):
            raise UsageError(f"This {self.NAME} featurizer was fitted on other features than this mapgym computes.")
        logit = self._corrected(problem, evidence, logits(last, rows))
        return self.rescored(Scored(evidence, rows, logit, logit))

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
        if self.features == RAW:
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
        options = {"features": self.features, "candidates": self.candidates}
        chosen = {name: value for name, value in options.items() if value != OPTIONS[name]}  # keeps earlier digests
        return fitted | self.knowledge._asdict() | adapted | chosen

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        if state.get("features") == RAW:
            return cls(**state)
        models = [state["model"], *state["folds"]]
        whole = all(
            len(model) == cls.ROUNDS + bool(cls.UNITS) and len(model[0]) == len(state["columns"]) + 1
            for model in models
        )
        finite = all(np.isfinite(weights).all() for model in models for weights in model)
        if (shift := state.get("shift")) is not None:
            whole = whole and shift.shape == models[0][-1].shape and np.isfinite(shift).all()
        if not (whole and finite and set(state["fold_of"].values()) <= set(range(len(models) - 1))):
            raise UsageError(f"The weights of the {cls.NAME} featurizer are incomplete.")
        return cls(**state)


def logit_feature(logit: np.ndarray) -> PairFeature:
    """The classifier's log odds, scaled to about the range of the other extractors."""
    return PairFeature("logit", np.clip(logit, -8, 8) / 4, "sum")


def embedding_feature(evidence: Evidence, kept: np.ndarray) -> PairFeature:
    """Zero without an encoder, so that the features' names do not depend on it."""
    return PairFeature("embedding", evidence.columns.get("embedding", np.zeros(len(kept)))[kept], "sum")


def background(dropped: np.ndarray) -> float:
    """The probability of a pair that is no candidate, judged by the logits of those that just missed the cut."""
    return float(np.clip(sigmoid(dropped).mean(), 1e-3, 0.5)) if len(dropped) else 1e-3


def gain_of_few_rivals(sizes: np.ndarray, links: float) -> float:
    """What this many one-to-one links between two sides of these `sizes` add to the logit of a further one.

    An item that is linked is no longer a rival, so the odds grow by the inverse of each side's share of free items.
    """
    return np.log((sizes + 5) / (sizes - links + 5)).sum()
