"""Telling watchers when an agent reads a search instance's model, and not just its size or its name.

While someone watches, an environment hands out stand-ins for its instances. A stand-in is of a subclass of the
instance's class, and passes every attribute on to the instance, so that any code takes it for the instance itself.
"""

import functools
from collections.abc import Sequence
from typing import Any

from mapgym.envs.engine import watchers
from mapgym.graphs.interface import Instance

# These say nothing of which answers are good. Nor do a class's constants, or the lists that end in "_names".
NOT_THE_MODEL = frozenset(
    {"__class__", "name", "names", "family", "group", "size", "unit", "featurizer"}
    | {"score_weights", "rule_weights", "as_assignment", "repair", "check"}
)


class _StandIn:
    def __getattribute__(self, name: str) -> Any:
        if not (name in NOT_THE_MODEL or name.isupper() or name.endswith("_names")):
            for watcher in watchers.watching():
                watcher.read_model()
        return getattr(unwatched(self), name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(unwatched(self), name, value)


@functools.cache
def _stand_in_class(structure: type[Instance]) -> type:
    return type(structure.__name__, (_StandIn, structure), {})


def is_watching() -> bool:
    return any(watcher.watches_models for watcher in watchers.watching())


def watched(instance: Instance) -> Instance:
    instance = unwatched(instance)
    stand_in: Any = object.__new__(_stand_in_class(type(instance)))
    object.__setattr__(stand_in, "original", instance)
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
