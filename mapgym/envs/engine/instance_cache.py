"""The instances that an environment has met lately, kept ready, so that a reset costs about as much as a few steps."""

import functools
from dataclasses import dataclass, field
from typing import Any

from mapgym.envs.engine.environment_parts import Parts
from mapgym.errors import UsageError
from mapgym.graphs.interface import Gold, Instance, Search
from mapgym.tasks.task import FRESH_NUMBERS

MOST_INSTANCES = 4096
MOST_FRESH = 2  # a learner may play one several times in a row


@dataclass
class PreparedInstance:
    instance: Instance
    gold: Gold | None
    sweep_steps: int
    auto_steps: int
    spares: list[Search] = field(default_factory=list)  # the searches of finished episodes, to be used again

    def take_spare(self) -> Search | None:
        try:
            return self.spares.pop()  # with no test before it, since environments in other threads share the list
        except IndexError:
            return None

    def __reduce__(self) -> tuple[Any, ...]:
        return PreparedInstance, (self.instance, self.gold, self.sweep_steps, self.auto_steps)


class InstanceCache:
    """The environments of a vector share one. A copy starts empty."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._prepared: dict[int, PreparedInstance] = {}
        self._fresh = functools.lru_cache(MOST_FRESH)(functools.partial(_fresh_instance, parts))

    def __reduce__(self) -> tuple[Any, ...]:
        return InstanceCache, (self._parts,)

    def has(self, index: int) -> bool:
        return index < len(self._parts.instances) or (self._parts.fresh is not None and index in FRESH_NUMBERS)

    def __getitem__(self, index: int) -> PreparedInstance:
        prepared = self._prepared.get(index)
        if prepared is None:
            parts = self._parts
            if parts.fresh is not None and index in FRESH_NUMBERS:
                return self._fresh(index)
            prepared = _prepared(parts, parts.instances[index], None if parts.golds is None else parts.golds[index])
            if len(self._prepared) >= MOST_INSTANCES:
                self._prepared.popitem()  # the newest, so that a pass over a larger split still finds the rest
            self._prepared[index] = prepared
        return prepared


def _fresh_instance(parts: Parts, number: int) -> PreparedInstance:
    assert parts.fresh is not None
    return _prepared(parts, *parts.fresh(number))


def _prepared(parts: Parts, instance: Instance, gold: Gold | None) -> PreparedInstance:
    if not instance.size:
        raise UsageError(f"{instance.name!r} has no item, so there is no episode to run.")
    sweep_steps, auto_steps = instance.sweep_steps(parts.proposals), instance.auto_steps(parts.proposals)
    return PreparedInstance(instance, gold, sweep_steps, auto_steps)
