"""One step of many episodes, which several threads may share. Each takes whatever episode is still to be stepped."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import NamedTuple

import numpy as np

from mapgym.compiled import atomic
from mapgym.compiled.jit import kernel, specialise
from mapgym.compiled.records import RecordList, entry
from mapgym.envs import transition
from mapgym.envs.observations import Observation
from mapgym.envs.workers import Workers

REWARDS, VALUES, BESTS, SCORES = range(4)  # rows of `Outcomes.numbers`
TERMINATED, TRUNCATED, INVALID = range(3)  # rows of `Outcomes.flags`
SPACING = 8  # words between two claims, so that each has a cache line of its own
PATIENCE = 20_000  # looks at whether the other threads have finished, before the caller's goes to sleep instead


class Outcomes(NamedTuple):
    """What `transition.step` returns, with a column for each episode."""

    numbers: np.ndarray
    flags: np.ndarray

    @classmethod
    def zeros(cls, count: int) -> "Outcomes":
        return cls(np.zeros((4, count)), np.zeros((3, count), bool))


@kernel
def step_unclaimed(
    episodes: RecordList,
    chosen: np.ndarray,
    actions: np.ndarray,
    moves: np.ndarray,
    state: np.ndarray,
    mask: np.ndarray,
    numbers: np.ndarray,
    flags: np.ndarray,
    claims: np.ndarray,
    first: int,
    patience: int,
) -> bool:
    """Step the `chosen` episodes that no other thread has claimed, from place `first` round. True if all are done.

    `claims` begins as zeros. It has an entry for each place, and then the count of the episodes that are done.
    """
    count = len(chosen)
    stepped = 0
    for turn in range(count):
        place = (first + turn) % count
        if atomic.add(claims, SPACING * place, 1):
            continue
        index = chosen[place]
        reward, value, best, score, terminated, truncated, invalid = transition.step(
            entry(episodes, index), actions[index], moves[index], state[index], mask[index]
        )
        numbers[REWARDS, index] = reward
        numbers[VALUES, index] = value
        numbers[BESTS, index] = best
        numbers[SCORES, index] = score
        flags[TERMINATED, index] = terminated
        flags[TRUNCATED, index] = truncated
        flags[INVALID, index] = invalid
        stepped += 1
    done = atomic.add(claims, SPACING * count, stepped) + stepped
    while done < count and patience > 0:
        done = atomic.add(claims, SPACING * count, 0)
        patience -= 1
    return done == count


class BatchStepper:
    """Waking a thread takes as long as several steps. So the caller's never waits for one that has found no work."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.workers = Workers()
        self._kernel: Callable[..., bool] | None = None

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return BatchStepper, (self.threads,)

    def step(
        self,
        episodes: RecordList,
        chosen: np.ndarray,
        actions: np.ndarray,
        observations: Observation,
        outcomes: Outcomes,
        meanwhile: Callable[[], None],
    ) -> None:
        """`meanwhile` is the caller's own work on the other episodes, which it does while any further threads begin."""
        claims = np.zeros(SPACING * len(chosen) + 1, np.int64)
        arrays = (observations["moves"], observations["state"], observations["action_mask"], *outcomes, claims)
        if self._kernel is None:
            self._kernel = specialise(step_unclaimed, episodes, chosen, actions, *arrays, 0, 0)
        threads = min(self.threads, len(chosen))
        helpers: list[Future[bool]] = []
        try:
            for thread in range(1, threads):
                first = thread * len(chosen) // threads
                helpers.append(
                    self.workers.submit(self.threads - 1, self._kernel, episodes, chosen, actions, *arrays, first, 0)
                )
            meanwhile()
            if not self._kernel(episodes, chosen, actions, *arrays, 0, PATIENCE):
                for helper in helpers:
                    helper.result()
        except BaseException:
            wait(helpers)  # no kernel may still be at work when the caller goes on
            raise
