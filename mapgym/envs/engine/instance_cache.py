"""The instances that an environment has met lately, kept ready, so that a reset costs about as much as a few steps."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from mapgym.errors import UsageError
from mapgym.graphs.interface import Gold, Instance, Proposals, Search

MOST_INSTANCES = 4096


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

    def __init__(self, instances: Sequence[Instance], golds: Sequence[Gold] | None, proposals: Proposals) -> None:
        self._instances = instances
        self._golds = golds
        self._proposals = proposals
        self._prepared: dict[int, PreparedInstance] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return InstanceCache, (self._instances, self._golds, self._proposals)

    def __getitem__(self, index: int) -> PreparedInstance:
        prepared = self._prepared.get(index)
        if prepared is None:
            instance = self._instances[index]
            if not instance.size:
                raise UsageError(f"{instance.name!r} has no item, so there is no episode to run.")
            gold = None if self._golds is None else self._golds[index]
            limits = instance.sweep_steps(self._proposals), instance.auto_steps(self._proposals)
            prepared = PreparedInstance(instance, gold, *limits)
            if len(self._prepared) >= MOST_INSTANCES:
                self._prepared.popitem()  # the newest, so that a pass over a larger split still finds the rest
            self._prepared[index] = prepared
        return prepared
