"""Telling watchers when an agent reads a search instance's model, and not just its size or its name.

While someone watches, an environment hands out stand-ins for its instances. A stand-in is of a subclass of the
instance's class, and passes every attribute on to the instance, so that any code takes it for the instance itself.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import ArrayLike

from mapgym.envs.engine import watchers
from mapgym.envs.engine.journal import Journal
from mapgym.graphs.interface import Instance

# These say nothing of which answers are good. Nor do a class's constants, or the lists that end in "_names".
NOT_THE_MODEL = frozenset(
    {"__class__", "name", "names", "family", "group", "size", "unit", "featurizer"}
    | {"score_weights", "rule_weights", "as_assignment", "repair", "check"}
)
OBJECTIVES = ("objective", "penalised_objective")


class _StandIn:
    def __getattribute__(self, name: str) -> Any:
        found = getattr(unwatched(self), name)
        if name in OBJECTIVES:
            return functools.partial(_objective, found, object.__getattribute__(self, "journal"))
        if not (name in NOT_THE_MODEL or name.isupper() or name.endswith("_names")):
            _tell_watchers()
        return found

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(unwatched(self), name, value)

    def __repr__(self) -> str:
        return repr(unwatched(self))


def _objective(method: Callable[[ArrayLike], float], journal: Journal | None, assignment: ArrayLike) -> float:
    """An agent may compare its own episodes' answers, since `info` has told it their objectives."""
    if journal is None or not journal.has_ended_or_stands_in(assignment):
        _tell_watchers()
    return method(assignment)


def _tell_watchers() -> None:
    for watcher in watchers.watching():
        watcher.read_model()


@functools.cache
def _stand_in_class(structure: type[Instance]) -> type:
    def new(_: type, *arguments: Any, **keywords: Any) -> Instance:
        """`type(instance)(...)` makes another model, which is nobody's stand-in."""
        return structure(*arguments, **keywords)

    return type(structure.__name__, (_StandIn, structure), {"__new__": new})


def is_watching() -> bool:
    return any(watcher.watches_models for watcher in watchers.watching())


def watched(instance: Instance, journal: Journal | None = None) -> Instance:
    """`journal` has the episodes that are played on it."""
    instance = unwatched(instance)
    structure: type = type(instance)
    stand_in: Any = object.__new__(_stand_in_class(structure))
    object.__setattr__(stand_in, "original", instance)
    object.__setattr__(stand_in, "journal", journal)
    return stand_in


def unwatched(instance: Any) -> Any:
    """The instance itself, for code that judges answers."""
    return object.__getattribute__(instance, "original") if isinstance(instance, _StandIn) else instance


class WatchedInstances(Sequence[Instance]):
    """A split's instances may be built only when they are asked for, so their stand-ins are too."""

    def __init__(self, instances: Sequence[Instance]) -> None:
        self._instances = instances

    def __len__(self) -> int:
        return len(self._instances)

    def __getitem__(self, index: Any) -> Any:
        found: Any = self._instances[index]
        return list(map(watched, found)) if isinstance(index, slice) else watched(found)
