"""One step of many episodes, which several threads may share. Each takes whatever episode is still to be stepped.

Waking a thread takes as long as a dozen steps. So while batches follow each other closely, a helper does not sleep
between them. It stays in its kernel and watches a board, on which the caller posts each batch's arrays by address.
"""

import functools
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mapgym.compiled import atomic
from mapgym.compiled.addresses import array_at
from mapgym.compiled.interpreted import INTERPRETED
from mapgym.compiled.jit import inlined, kernel, specialise
from mapgym.compiled.records import RecordList, entry
from mapgym.envs.engine import transition
from mapgym.envs.engine.threads import Workers
from mapgym.envs.observations import Observation

REWARDS, VALUES, BESTS, SCORES = range(4)  # rows of `StepResults.numbers`
TERMINATED, TRUNCATED, INVALID = range(3)  # rows of `StepResults.flags`
SKIP = -1  # as an action: the episode takes no step

# The entries of the board
POSTED = 0  # the number of the latest batch, from 1
LINGER = 1  # how often a helper looks for the next batch before it leaves
ACTIONS, MOVES, STATE, MASK, NUMBERS, FLAGS = range(2, 8)  # the addresses of that batch's arrays
SPACING = 16  # words from one of the following to the next, so that each has a cache line of its own
DONE = 2 * SPACING  # the episodes of that batch that have been dealt with
CLAIMS = 3 * SPACING  # for each episode: the latest batch in which a thread has claimed it

LOOKS = 1_000_000  # that a thread takes while it waits for another, before it sleeps instead: about 0.3 ms
CLOSELY = 200e-6  # seconds between batches. An agent that takes longer may well have a use for the other cores.


class StepResults(NamedTuple):
    """What `transition.step` returns, with a column for each episode."""

    numbers: np.ndarray
    flags: np.ndarray

    @classmethod
    def zeros(cls, count: int) -> "StepResults":
        return cls(np.zeros((4, count)), np.zeros((3, count), bool))


@kernel
def find_ended(episodes: RecordList, time_limit: int, ended: np.ndarray) -> None:
    """A `time_limit` below 0 is none."""
    for index in range(len(ended)):
        episode = entry(episodes, index)
        ended[index] = episode.terminated or episode.truncated or 0 <= time_limit <= episode.steps


@kernel
def skip_ended(actions: np.ndarray, ended: np.ndarray, rows: int) -> int:
    """Replace the actions of ended episodes by SKIP. Returns the first episode whose action is no row, or -1."""
    for index in range(len(actions)):
        if not 0 <= actions[index] < rows:
            return index
        if ended[index]:
            actions[index] = SKIP
    return -1


@kernel
def post(
    board: np.ndarray,
    actions: np.ndarray,
    moves: np.ndarray,
    state: np.ndarray,
    mask: np.ndarray,
    numbers: np.ndarray,
    flags: np.ndarray,
) -> None:
    """The batch before must be done."""
    board[ACTIONS] = actions.ctypes.data
    board[MOVES] = moves.ctypes.data
    board[STATE] = state.ctypes.data
    board[MASK] = mask.ctypes.data
    board[NUMBERS] = numbers.ctypes.data
    board[FLAGS] = flags.ctypes.data
    board[DONE] = 0
    atomic.add(board, POSTED, 1)


@inlined
def _write(result: transition.StepResult, numbers: np.ndarray, flags: np.ndarray, index: int) -> None:
    reward, value, best, score, terminated, truncated, invalid = result
    numbers[REWARDS, index] = reward
    numbers[VALUES, index] = value
    numbers[BESTS, index] = best
    numbers[SCORES, index] = score
    if terminated or truncated or invalid:  # all the threads' flags share a cache line, so writing one is slow
        flags[TERMINATED, index] = terminated
        flags[TRUNCATED, index] = truncated
        flags[INVALID, index] = invalid


@kernel
def work(
    board: np.ndarray,
    actions: np.ndarray,
    moves: np.ndarray,
    state: np.ndarray,
    mask: np.ndarray,
    numbers: np.ndarray,
    flags: np.ndarray,
    episodes: RecordList,
    thread: int,
    threads: int,
) -> bool:
    """Step the episodes that no other thread has claimed. The arrays only give the shapes of those on the board.

    Thread 0 is the caller's, which then waits a little, and says whether the batch is done. The others go on to
    further batches. Each goes up through its own share, whose episodes its core has in its cache, and then down through
    the other shares. Where it meets an episode that is claimed, whoever claimed it sees to the rest of that share.
    """
    count = len(actions)
    while True:
        batch = atomic.read(board, POSTED)
        claimed = 0
        for turn in range(threads):
            share = (thread + turn) % threads
            first, end = share * count // threads, (share + 1) * count // threads
            for place in range(end - first):
                index = first + place if share == thread else end - 1 - place
                if atomic.raise_to(board, CLAIMS + SPACING * index, batch) >= batch:
                    break
                claimed += 1  # the batch cannot end without this episode, so until then the addresses hold
                action = array_at(actions, board[ACTIONS])[index]
                if action != SKIP:
                    result = transition.step(
                        entry(episodes, index),
                        action,
                        array_at(moves, board[MOVES])[index],
                        array_at(state, board[STATE])[index],
                        array_at(mask, board[MASK])[index],
                    )
                    _write(result, array_at(numbers, board[NUMBERS]), array_at(flags, board[FLAGS]), index)
        if claimed:
            atomic.add(board, DONE, claimed)

        looks = 0
        if thread == 0:
            while atomic.read(board, DONE) < count and looks < LOOKS:
                looks += 1
            return atomic.read(board, DONE) == count
        while atomic.read(board, POSTED) == batch:
            looks += 1
            if looks > atomic.read(board, LINGER):
                return True


class BatchStepper:
    """For one list of episodes. The caller's thread never waits for a helper that has found no work."""

    def __init__(self, episodes: RecordList, observations: Observation, threads: int, workers: Workers) -> None:
        """`observations` is a batch of the right shapes."""
        count = len(episodes.addresses)
        self._threads = 1 if INTERPRETED else threads
        self._workers = workers
        self._board = np.zeros(CLAIMS + SPACING * count, np.int64)
        shapes = _arrays(np.zeros(count, np.int64), observations, StepResults.zeros(count))
        self._post: Callable[..., None] = specialise(post, self._board, *shapes)
        machine_code: Callable[..., bool] = specialise(work, self._board, *shapes, episodes, 0, 0)
        self._kernel = functools.partial(machine_code, self._board, *shapes, episodes)
        self.find_ended = functools.partial(specialise(find_ended, episodes, 0, np.zeros(count, bool)), episodes)
        self._posted: tuple[np.ndarray, ...] = ()  # keeps the arrays alive for as long as a helper may write to them
        self._finished_at = 0.0

    def _work(self, thread: int) -> bool:
        return self._kernel(thread, self._threads)

    def step(
        self, actions: np.ndarray, observations: Observation, results: StepResults, meanwhile: Callable[[], None]
    ) -> None:
        """`meanwhile` is the caller's own work on the episodes that are skipped, which it does while helpers begin."""
        self._posted = _arrays(actions, observations, results)
        self._board[LINGER] = LOOKS if time.perf_counter() - self._finished_at < CLOSELY else 0
        is_done = False
        try:
            self._post(self._board, *self._posted)
            self._workers.keep_busy(self._work, range(1, self._threads))
            try:
                meanwhile()
            finally:
                is_done = self._work(0)
        finally:
            if not is_done:  # no kernel may still be at work on the batch when the caller goes on
                self._board[LINGER] = 0
                self._workers.wait()
        self._posted = ()
        self._finished_at = time.perf_counter()


def _arrays(actions: np.ndarray, observations: Observation, results: StepResults) -> tuple[np.ndarray, ...]:
    return actions, observations["moves"], observations["state"], observations["action_mask"], *results
