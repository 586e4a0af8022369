"""What a task gives the environment: problems with their gold, and a featurizer that makes instances of them."""

import functools
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

from mapgym import storage
from mapgym.data.cache import cached
from mapgym.errors import UsageError, check_flag
from mapgym.graphs.interface import Gold, Immutable, Instance, Settings

SPLITS = ("train", "dev", "test")
CLASSIFIER = "classifier"  # the default of a clustering's option `features`
RAW = "raw"  # as that option: nothing is fitted, and the rows hold the evidence
BASIC, NEIGHBOURS = SEARCH_FEATURES = ("basic", "neighbours")  # that option on the search track
FRESH_NUMBERS = range(2**24, 2**32)  # of the instances that are made at a reset. The splits' seeds lie below them.
Item = TypeVar("Item")


class Problem(Immutable, ABC):
    """A domain's raw input, such as two taxonomies. It holds no gold."""

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of items."""

    @property
    @abstractmethod
    def digest(self) -> str:
        """A hash of all that a featurizer reads."""


class Example(NamedTuple):
    problem: Any
    gold: Any


class LazyList(Immutable, Sequence[Item]):
    """A sequence whose entries are made when they are asked for."""

    def __init__(self, length: int, make: Callable[[int], Item]) -> None:
        self._indices, self._make = range(length), make

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: Any) -> Any:
        chosen = self._indices[index]
        return [self._make(position) for position in chosen] if isinstance(chosen, range) else self._make(chosen)


class Dataset(LazyList[Example]):
    """Problems and their golds, kept apart so that a blind environment can hold the one without the other.

    Caches know it by its `digest`: a `name` that fixes its content, or else a hash of that content.
    """

    def __init__(self, problems: Sequence[Any], golds: Sequence[Any], name: str | None = None) -> None:
        super().__init__(len(problems), self._example)
        self.problems, self.golds, self._name = problems, golds, name

    def _example(self, index: int) -> Example:
        return Example(self.problems[index], self.golds[index])

    @classmethod
    def of(cls, examples: Sequence[tuple[Any, Any]], name: str | None = None) -> "Dataset":
        if isinstance(examples, Dataset):
            return examples
        if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in examples):
            raise UsageError("Expected a list of (problem, gold) pairs.")
        return cls(tuple(problem for problem, _ in examples), tuple(gold for _, gold in examples), name)

    @property
    def has_gold(self) -> bool:
        """Not if its golds are None, as the reference values of a generated size that ships none."""
        return len(self) > 0 and self.golds[0] is not None

    @functools.cached_property
    def digest(self) -> str:
        return storage.digest(self._name) if self._name else self._hashed()

    @functools.cached_property
    def content_digest(self) -> str:
        """Always a hash of the content, which results record."""
        return cached("content", self.digest, self._hashed) if self._name else self.digest

    def _hashed(self) -> str:
        return storage.digest([(problem.digest, None if gold is None else gold.to_state()) for problem, gold in self])


def lazy_split(count: int, make: Callable[[int], Example], name: str | None = None) -> Dataset:
    """Each example is made when it is first asked for. A `name` must fix the content."""
    made = _Made(make)
    return Dataset(LazyList(count, made.problem), LazyList(count, made.gold), name)


class _Made:
    """Keeps the examples that it has made. A copy in another process makes them again."""

    def __init__(self, make: Callable[[int], Example]) -> None:
        self._make = make
        self._example = functools.cache(make)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Made, (self._make,)

    def problem(self, index: int) -> Any:
        return self._example(index).problem

    def gold(self, index: int) -> Any:
        return self._example(index).gold


def fresh_number(drawn: int) -> int:
    """From a large random integer."""
    return FRESH_NUMBERS[drawn % len(FRESH_NUMBERS)]


class Featurizer(Immutable, ABC):
    """Everything fitted that makes features. On the problems that it was fitted on, its scores are out of fold."""

    NAME: ClassVar[str]  # its row in the registry, and its name in agent files
    PROBLEM: ClassVar[type[Problem]]  # what it reads
    INSTANCE: ClassVar[type[Instance]]  # what it makes

    @classmethod
    def settings(cls) -> Settings:
        """The constants that decide its candidates and features. They are part of an id's spec."""
        return {}

    @classmethod
    @abstractmethod
    def fit(cls, examples: Sequence[tuple[Any, Gold]]) -> Self:
        """Fit on (problem, gold) pairs, deterministically."""

    @abstractmethod
    def transform(self, problem: Any) -> Instance: ...

    @abstractmethod
    def to_state(self) -> dict[str, Any]:
        """All that was fitted, as plain values and arrays."""

    @classmethod
    @abstractmethod
    def from_state(cls, state: dict[str, Any]) -> Self: ...

    @classmethod
    def outside_inputs(cls, **options: Any) -> str:
        """Names what `fit` would read beside its examples, such as an encoder. It is asked before any cache is."""
        return ""

    @property
    def is_raw(self) -> bool:
        """Whether it was made with `features="raw"`, and so has seen no label."""
        return False

    def check_options(self, options: Mapping[str, Any]) -> None:
        """Raise if a task's options ask for features that it does not make."""

    @classmethod
    def cached(cls, name: str, inputs: object, build: Callable[[], Any]) -> Any:
        """What `build` returns, kept on disk. Only for a class in `tasks`, whose edits the cache notices."""
        return cached(name, inputs, build) if cls.__module__.startswith("mapgym.tasks.") else build()

    def transform_all(self, problems: Sequence[Any]) -> Sequence[Instance]:
        return [self.transform(problem) for problem in problems]

    def transform_cached(self, data: Dataset) -> Sequence[Instance]:
        """`transform_all` for a data set. A slow featurizer keeps the result on disk."""
        return self.transform_all(data.problems)

    @functools.cached_property
    def digest(self) -> str:
        return storage.digest([self.NAME, self.to_state()])


@dataclass(frozen=True, eq=False)
class Task:
    """`load(split, **settings)` gives a split's examples. `settings` are the task's own options, with their defaults.

    `defaults` are its values for the environment's options: `metric` and `start` at least. The settings named in
    `fitting` go to the featurizer's `fit` instead. Those in `selecting` choose among the examples, after it is fitted.
    Those in `training_only` change no other split.
    `auxiliary` gives examples that are in no split, which the featurizer also learns from if that setting is on.

    A task may have no featurizer, as on the search track. Its problems are then instances, of the class `structure`.
    Such a task may have `fresh(seed, **settings)`, which makes a new example for each episode on the training split.
    """

    load: Callable[..., Sequence[Example]]
    featurizer: type[Featurizer] | None
    defaults: Mapping[str, Any]
    settings: Mapping[str, Any] = field(default_factory=dict)
    fitting: tuple[str, ...] = ()
    selecting: tuple[str, ...] = ()
    auxiliary: Callable[[], Dataset] | None = None
    objective: str = "gold-f1"  # a key of `envs.objectives.OBJECTIVES`
    structure: type[Instance] | None = None
    fresh: Callable[..., Example] | None = None
    training_only: tuple[str, ...] = ()

    @property
    def instance_class(self) -> type[Instance]:
        if self.featurizer is not None:
            return self.featurizer.INSTANCE
        if self.structure is None:
            raise UsageError("A task needs a featurizer or a structure.")
        return self.structure

    def further_examples(self, settings: Mapping[str, Any]) -> Dataset | None:
        return _once(self.auxiliary) if self.auxiliary and check_flag("auxiliary", settings["auxiliary"]) else None

    def loading(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The settings that `load` and `fresh` take."""
        return {name: value for name, value in settings.items() if name not in (*self.fitting, "auxiliary")}

    def dataset(self, split: str, settings: Mapping[str, Any]) -> Dataset:
        loading = self.loading(settings)
        if unusable := [name for name, value in loading.items() if not isinstance(value, Hashable)]:
            raise UsageError(f"{unusable[0]} must be a number or a word, not {loading[unusable[0]]!r}.")
        return _loaded(self, split, os.environ.get("MAPGYM_DATA"), **loading)


@functools.cache
def _once(load: Callable[[], Dataset]) -> Dataset:
    return load()


@functools.lru_cache(maxsize=24, typed=True)
def _loaded(task: Task, split: str, data_folder: str | None, **settings: Any) -> Dataset:
    return Dataset.of(task.load(split, **settings))
