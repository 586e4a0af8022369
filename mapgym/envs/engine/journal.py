"""The record of an agent's episodes, from which they can be replayed."""

import zlib
from array import array
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from mapgym.compiled import clock
from mapgym.envs.engine.meter import Meter
from mapgym.envs.options import Start
from mapgym.graphs.interface import Assignment, Search


class EpisodeSetup(NamedTuple):
    """All that decides how an episode begins, and what it will propose."""

    instance: int
    sweep_seed: int
    start_seed: int
    start: Start  # in a journal, a name or a list of integers
    patience: int | str | None
    max_steps: int | str
    # Where a planner went on from `restore(snapshot, seed)`: pairs of the episode's steps until then, and the seed
    reseeds: Sequence[Sequence[int]] = ()


class Checkpoint(NamedTuple):
    proposals: int  # those scored until then
    state: Assignment  # the episode's answer
    steps: int
    seconds: float  # since the first episode began


class EpisodeEnd(NamedTuple):
    answer: Assignment
    last_state: Assignment  # the same, except on the search track


class JournalMark(NamedTuple):
    """What a journal held at one moment."""

    journal: "Journal | None"  # None in a pickled copy
    setups: list[EpisodeSetup]
    firsts: list[int]
    actions: "array[int]"
    snapshots: list[Checkpoint]
    ends: list[EpisodeEnd]


class Journal:
    """The episodes run on one problem. It also keeps the answer after 1, 2, 4, ... steps, to be scored later."""

    def __init__(self, meter: Meter, now: Callable[[], float] = clock.now) -> None:
        self._clock = now
        self._meter = meter
        self._proposals_before = meter.proposals
        self.setups: list[EpisodeSetup] = []
        self.firsts: list[int] = []  # where each episode's actions begin
        self.actions = array("h")
        self.snapshots: list[Checkpoint] = []
        self.ends: list[EpisodeEnd] = []  # of the episodes that have been left; once closed, of all
        self._started = 0.0
        self._search: Search | None = None  # the current episode's
        self._last: Checkpoint | None = None  # once closed, where it stopped

    def __deepcopy__(self, memo: dict[int, Any]) -> None:
        """A copy of the environment is for looking ahead. Its steps count, but are not the episode's."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()

    def _now(self) -> Checkpoint:
        if self._last is not None:
            return self._last
        if self._search is None:
            raise RuntimeError("The journal holds no episode yet.")
        proposals = self._meter.proposals - self._proposals_before
        return Checkpoint(proposals, self._search.answer, len(self.actions), self._clock() - self._started)

    @property
    def seconds(self) -> float:
        """They begin when the instance is loaded and ready to be searched, and leave out the compiling of kernels."""
        return self._now().seconds

    @property
    def seconds_left(self) -> float | None:
        """A subclass may set a limit."""
        return None

    @property
    def proposals(self) -> int:
        return self._now().proposals

    @property
    def state(self) -> Assignment:
        return self._now().state

    @property
    def checksum(self) -> int:
        """Of a closed journal: of the answer with which each episode was left, and of its state if that differs."""
        checksum = 0
        for answer, last_state in self.ends:
            checksum = zlib.crc32(answer.astype("<i8").tobytes(), checksum)
            if not np.array_equal(answer, last_state):
                checksum = zlib.crc32(last_state.astype("<i8").tobytes(), checksum)
        return checksum

    def has_ended_or_stands_in(self, state: ArrayLike) -> bool:
        """Whether it is the answer or the last state of an episode, the current one included."""
        current = [] if self._search is None else [EpisodeEnd(self._search.answer, self._search.assignment)]
        return any(np.array_equal(state, known) for end in [*self.ends, *current] for known in end)

    def _leave_episode(self) -> None:
        if self._search is not None:
            self.ends.append(EpisodeEnd(self._search.answer, self._search.assignment))
            self._search = None

    def open(self, setup: EpisodeSetup, search: Search) -> None:
        if not self.setups:
            self._started = self._clock()
            self.snapshots.append(Checkpoint(0, search.answer, 0, 0.0))
        self._leave_episode()
        self._search = search
        start = setup.start if isinstance(setup.start, str) else np.asarray(setup.start).tolist()
        self.setups.append(setup._replace(start=start))
        self.firsts.append(len(self.actions))

    def closed(self) -> Self:
        """Let go of the episode's memory."""
        self._last = self._now()
        self._leave_episode()
        return self

    def step(self, row: int) -> None:
        self.actions.append(row)
        if len(self.actions).bit_count() == 1:
            self.snapshots.append(self._now())

    def mark(self) -> JournalMark:
        return JournalMark(self, self.setups[:], self.firsts[:], self.actions[:], self.snapshots[:], self.ends[:])

    def return_to(self, mark: JournalMark, search: Search, seed: int | None) -> None:
        """Steps that a planner takes back are counted by the meter, but are not the episode's."""
        self.setups = mark.setups[:]
        self.firsts = mark.firsts[:]
        self.actions = mark.actions[:]
        self.snapshots = mark.snapshots[:]
        self.ends = mark.ends[:]
        self._search = search
        if seed is not None:
            setup = self.setups[-1]
            steps = len(self.actions) - self.firsts[-1]
            self.setups[-1] = setup._replace(reseeds=(*setup.reseeds, (steps, seed)))
