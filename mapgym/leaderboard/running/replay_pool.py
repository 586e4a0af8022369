"""Replaying many runs at once, each worker in a process of its own."""

import contextlib
import functools
import math
import pickle
from collections.abc import Generator, Mapping, Sequence
from concurrent import futures
from pathlib import Path
from typing import Any, NamedTuple

from mapgym.errors import MapgymError
from mapgym.leaderboard.running import pickling
from mapgym.leaderboard.running.pool import PackedJob, Pool
from mapgym.leaderboard.running.replaying import Replayer
from mapgym.leaderboard.store.folder import Store
from mapgym.leaderboard.store.runs import Run
from mapgym.machine import available_cores

STEPS_PER_ANSWER = 200  # setting an instance up and scoring its answer take about as long as this many steps
STEPS_PER_WORKER = 200_000  # fewer would be replayed before a process has started


def workers_for(runs: Sequence[Run]) -> int:
    """One per core, as far as there is work for them."""
    traces = [run.trace for run in runs if run.trace is not None]
    steps = sum(len(trace.actions) + STEPS_PER_ANSWER * len(trace.sizes) for trace in traces)
    return min(available_cores(), steps // STEPS_PER_WORKER)


@functools.lru_cache(1)
def _replayer(folder: Path, objects: bytes) -> Replayer:
    """A worker keeps its own from one run to the next."""
    return Replayer(Store(folder), *pickle.loads(objects))


class _Replay(NamedTuple):
    """What a worker is sent."""

    folder: Path
    objects: bytes  # the user's options and instances
    stored: Run

    def run(self) -> bool:
        return not _replayer(self.folder, self.objects).faults(self.stored)


def confirmations(
    store: Store, runs: Sequence[Run], options: Mapping[str, Any], instances: Mapping[str, Any] | None, workers: int
) -> Generator[tuple[int, bool], None, None]:
    """As they finish: each run's index, and whether a worker found it sound.

    A run that is not confirmed may be faulty, or its worker may have died or lacked something that only this process
    has. So the caller replays it again, and what is reported never depends on the number of workers.
    """
    workers = min(workers, len(runs))
    objects = _packed(options, instances) if workers > 1 else None
    if objects is None:
        yield from ((index, False) for index in range(len(runs)))
        return
    folder = store.folder.resolve()

    def is_confirmed(run: Run) -> bool:
        job = PackedJob(pickle.dumps(_Replay(folder, objects, run)), math.inf, trusted=True)
        reply: object = False
        with contextlib.suppress(MapgymError):  # no process can be started
            reply = pool.run(job)
        return reply is True

    # The pool closes first, which ends the replays that the threads wait for.
    with futures.ThreadPoolExecutor(workers) as threads, contextlib.closing(Pool()) as pool:
        sent = {threads.submit(is_confirmed, run): index for index, run in enumerate(runs)}
        for future in futures.as_completed(sent):
            yield sent[future], future.result()


def _packed(options: Mapping[str, Any], instances: Mapping[str, Any] | None) -> bytes | None:
    """None if they cannot be sent to another process."""
    try:
        return pickling.pack((options, instances), remote=False)
    except Exception:  # a user's object can raise anything as it is pickled
        return None
