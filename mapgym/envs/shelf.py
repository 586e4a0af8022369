"""The instances that an environment has met lately, kept ready, so that a reset costs about as much as a few steps."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from mapgym.graphs.interface import Gold, Instance, Proposals, Search

MOST = 4096  # instances


@dataclass
class Entry:
    instance: Instance
    gold: Gold | None
    sweep: int  # the steps that one takes
    spares: list[Search] = field(default_factory=list)  # finished episodes, to be used again

    def take(self) -> Search | None:
        try:
            return self.spares.pop()
        except IndexError:
            return None

    def __reduce__(self) -> tuple[Any, ...]:
        return Entry, (self.instance, self.gold, self.sweep)


class Shelf:
    """The environments of a vector share one. A copy starts empty."""

    def __init__(self, instances: Sequence[Instance], golds: Sequence[Gold] | None, proposals: Proposals) -> None:
        self._sources, self._entries = (instances, golds, proposals), dict[int, Entry]()

    def __reduce__(self) -> tuple[Any, ...]:
        return Shelf, self._sources

    def __getitem__(self, index: int) -> Entry:
        if (entry := self._entries.get(index)) is None:
            instances, golds, proposals = self._sources
            instance = instances[index]
            entry = Entry(instance, None if golds is None else golds[index], instance.sweep_steps(proposals))
            if len(self._entries) >= MOST:
                self._entries.popitem()  # the newest, so that a pass over a larger split still finds the rest
            self._entries[index] = entry
        return entry
