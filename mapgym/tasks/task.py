"""What a task gives the environment: problems with their gold, and a featurizer that makes instances of them."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

from mapgym import storage
from mapgym.graphs.interface import Gold, Immutable, Instance

SPLITS = ("train", "dev", "test")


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


class Featurizer(Immutable, ABC):
    """Everything fitted that makes features. On the problems that it was fitted on, its scores are out of fold."""

    NAME: ClassVar[str]  # its row in the registry, and its name in agent files
    PROBLEM: ClassVar[type[Problem]]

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

    def transform_cached(self, problems: Sequence[Any]) -> list[Instance]:
        """`transform` for each of a data set's problems. A slow featurizer keeps the result on disk."""
        return [self.transform(problem) for problem in problems]

    @functools.cached_property
    def digest(self) -> str:
        return storage.digest([self.NAME, self.to_state()])


@dataclass(frozen=True, eq=False)
class Task:
    """`load(split, **settings)` gives a split's examples. `settings` are the task's own options, with their defaults.

    `defaults` are its values for the environment's options: `metric` and `start` at least.
    """

    load: Callable[..., Sequence[Example]]
    featurizer: type[Featurizer]
    defaults: Mapping[str, Any]
    settings: Mapping[str, Any] = field(default_factory=dict)
