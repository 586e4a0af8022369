"""The episodes of a vector environment, which one call steps together."""

import functools
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mapgym.compiled.interpreted import INTERPRETED
from mapgym.compiled.jit import specialise
from mapgym.compiled.records import RecordList
from mapgym.envs.engine import batch_kernels
from mapgym.envs.engine.batch_kernels import AWAKE, CLAIMS, FAILED, LINGER, SPACING
from mapgym.envs.engine.threads import Pace, Workers
from mapgym.envs.engine.transition import Episode
from mapgym.envs.observations import Observation

LOOKS = 1_000_000  # that a helper takes for the next batch, before it sleeps instead: about 0.3 ms
CLOSELY = 200e-6  # seconds between batches. An agent that takes longer may well have a use for the other cores.


class StepResults(NamedTuple):
    """What `transition.step` returns, with a column for each episode."""

    numbers: np.ndarray
    flags: np.ndarray

    @classmethod
    def zeros(cls, count: int) -> "StepResults":
        return cls(np.zeros((4, count)), np.zeros((3, count), bool))


class Threading(NamedTuple):
    threads: int  # the caller's included
    workers: Workers
    pace: Pace | None  # None always uses the helpers


class Batch:
    """The caller's thread never waits for a helper that has found no work."""

    def __init__(self, episodes: Sequence[Episode], like: Observation, time_limit: int, threading: Threading) -> None:
        """`like` is a batch of observations of the right shapes."""
        count = len(episodes)
        self.episodes = RecordList(episodes)
        # Written by `survey`
        self.ended = np.zeros(count, bool)
        self.offered = np.zeros(count, np.int64)  # the proposals of each episode that goes on
        self.sizes = np.zeros(count, np.int64)

        self._threading = threading._replace(threads=1) if INTERPRETED else threading
        self._board = np.zeros(CLAIMS + SPACING * count, np.int64)
        surveyed = (self.episodes, time_limit, self.ended, self.offered, self.sizes)
        self.survey: Callable[[], int] = functools.partial(specialise(batch_kernels.survey, *surveyed), *surveyed)
        shapes = _arrays(np.zeros(count, np.int64), like, StepResults.zeros(count))
        fixed = (self._board, self.episodes, time_limit, self._threading.threads)
        machine_code: Callable[..., None] = specialise(batch_kernels.work, *fixed, True, *shapes)
        self._work = functools.partial(machine_code, *fixed, True)
        self._errors: list[Exception] = []
        self._help = functools.partial(
            _help, functools.partial(machine_code, *fixed, False, *shapes), self._board, self._errors
        )
        self._posted: tuple[np.ndarray, ...] = ()  # after an error, helpers may still be writing to these
        self._finished_at = 0.0

    def masks(self, rows: int) -> np.ndarray:
        masks = np.empty((len(self.ended), rows), np.int8)
        batch_kernels.write_masks(self.episodes, masks)
        return masks

    def step(self, actions: np.ndarray, observations: Observation, results: StepResults) -> None:
        threads, workers, pace = self._threading
        started = time.perf_counter()
        uses_helpers = threads > 1 and (pace is None or pace.uses_helpers)
        self._board[LINGER] = LOOKS if uses_helpers and started - self._finished_at < CLOSELY else 0
        if uses_helpers:
            workers.offer(self._help, threads - 1, self._board.item(AWAKE))
        self._posted = _arrays(actions, observations, results)
        self._work(*self._posted)
        if self._errors:
            raise self._errors[0]
        self._posted = ()
        self._finished_at = time.perf_counter()
        if pace is not None:
            pace.note(self._finished_at - started)


def _help(work: Callable[[], None], board: np.ndarray, errors: list[Exception]) -> None:
    try:
        work()
    except Exception as error:  # from a user's structure, or from a check of bounds
        errors.append(error)
        board[FAILED] = 1


def _arrays(actions: np.ndarray, observations: Observation, results: StepResults) -> tuple[np.ndarray, ...]:
    return actions, observations["moves"], observations["state"], observations["action_mask"], *results
