"""The record of an agent's episodes, from which they can be replayed."""

import zlib
from array import array
from typing import Any, NamedTuple, Self

import numpy as np

from mapgym.envs.meter import Meter
from mapgym.graphs.interface import Assignment


class Opening(NamedTuple):
    """All that decides how an episode begins, and what it will propose."""

    instance: int
    sweep_seed: int
    start_seed: int
    start: Any  # a name, or a list of integers
    patience: int | str | None
    max_steps: int | str


class Journal:
    """The episodes run on one problem. It also keeps the state after 1, 2, 4, ... steps, to be scored later."""

    def __init__(self, meter: Meter) -> None:
        self._meter, self._before = meter, meter.proposals
        self.openings: list[Opening] = []
        self.firsts: list[int] = []  # where each opening's actions begin
        self.actions = array("h")
        self.snapshots: list[tuple[int, Assignment]] = []  # with the proposals scored until then
        self._search: Any = None
        self._checksum = 0
        self._last: tuple[int, Assignment] | None = None

    def __deepcopy__(self, memo: dict[int, Any]) -> None:
        """A copy of the environment is for looking ahead. Its steps count, but are not the episode's."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()

    @property
    def proposals(self) -> int:
        return self._last[0] if self._last else self._meter.proposals - self._before

    @property
    def state(self) -> Assignment:
        return self._last[1] if self._last else self._search.assignment

    @property
    def checksum(self) -> int:
        """Of the state in which each episode was left."""
        return zlib.crc32(self.state.astype("<i8").tobytes(), self._checksum)

    def open(self, opening: Opening, search: Any) -> None:
        if self._search is None:
            self.snapshots.append((0, search.assignment))
        else:
            self._checksum = self.checksum
        self._search = search
        start = opening.start if isinstance(opening.start, str) else np.asarray(opening.start).tolist()
        self.openings.append(opening._replace(start=start))
        self.firsts.append(len(self.actions))

    def closed(self) -> Self:
        """Let go of the episode's memory."""
        self._last, self._search = (self.proposals, self.state), None
        return self

    def step(self, row: int) -> None:
        self.actions.append(row)
        if len(self.actions).bit_count() == 1:
            self.snapshots.append((self.proposals, self.state))
