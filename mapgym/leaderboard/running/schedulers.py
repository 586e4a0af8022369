"""Where jobs run: in this process, in local ones, or on a Dask cluster. Each gives the results as they finish."""

import contextlib
import dataclasses
import os
import pickle
from collections.abc import Callable, Generator, Sequence
from concurrent import futures

from mapgym import registry
from mapgym.errors import MapgymError, UsageError
from mapgym.leaderboard.running import pickling
from mapgym.leaderboard.running.jobs import Job, JobResult
from mapgym.leaderboard.running.pool import PackedJob, Pool
from mapgym.leaderboard.running.worker import JobFailure
from mapgym.progress import say

CONNECT_SECONDS = 10
JobResults = Generator[JobResult, None, None]


class _Unsendable(UsageError):
    """A job that cannot be pickled."""


def _pack(job: Job, timeout: float, *, remote: bool) -> PackedJob:
    try:
        pickled = pickling.pack(job, remote)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise _Unsendable(f"{job.entrant.name} cannot be sent to another process ({cause}).") from None
    return PackedJob(pickled, timeout, trusted=not job.runs_users_code)


def _result(job: Job, reply: JobResult | JobFailure) -> JobResult:
    return job.failed(reply.reason, timed_out=reply.timed_out) if isinstance(reply, JobFailure) else reply


def run_locally(jobs: Sequence[Job], workers: int, timeout: float) -> JobResults:
    """With no workers, and for a job that cannot be pickled, there is no protection from a crash or a hang."""
    if workers == 0:
        yield from (job.run() for job in jobs)
        return
    sendable = []
    unsendable = []
    causes = []
    for job in jobs:
        try:
            sendable.append((job, _pack(job, timeout, remote=False)))
        except _Unsendable as error:
            unsendable.append(job)
            causes.append(str(error))
    for cause in dict.fromkeys(causes):
        say(f"mapgym: {cause} So it runs in this one, with no time limit.")
    # The pool closes first, which ends the jobs that the threads wait for.
    with futures.ThreadPoolExecutor(workers) as threads, contextlib.closing(Pool()) as pool:
        sent = {threads.submit(pool.run, packed): job for job, packed in sendable}
        for future in futures.as_completed(sent):
            yield _result(sent[future], future.result())
    yield from (job.run() for job in unsendable)


def _dask_task() -> Callable[[bytes], bytes]:
    """A Dask scheduler unpickles every task. A nested function is sent whole, so the scheduler needs no mapgym."""

    def mapgym_job(packed: bytes) -> bytes:
        from mapgym.leaderboard.running.pool import ON_DASK_WORKER

        return pickle.dumps(ON_DASK_WORKER.run(pickle.loads(packed)))

    return mapgym_job


def run_on_cluster(jobs: Sequence[Job], address: str, timeout: float) -> JobResults:
    """If a worker dies, Dask gives its jobs to another."""
    registry.require_extra("dask", "--scheduler")
    import distributed

    messages = [pickle.dumps(_pack(job, timeout, remote=True)) for job in jobs]
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, AssertionError) as error:
        raise UsageError(f"Cannot reach a Dask scheduler at {address!r}: {error}.") from None
    with contextlib.closing(client):
        if not client.nthreads():
            say(f"mapgym: the scheduler at {address} has no worker yet. Waiting for one.")
        task = _dask_task()
        sent = {client.submit(task, message, pure=False): index for index, message in enumerate(messages)}
        waiting = distributed.as_completed(sent, loop=client.loop)
        for future in waiting:
            index = sent.pop(future)
            try:
                reply = pickle.loads(future.result())
            except futures.CancelledError:
                if client.status != "running":
                    lost = f"The scheduler at {address} was lost. Run the command again to resume."
                    raise MapgymError(lost) from None
                again = client.submit(task, messages[index], pure=False)  # its worker died with the result
                sent[again] = index
                waiting.add(again)
                continue
            except ImportError as error:
                reply = JobFailure(f"The Dask worker cannot import this mapgym ({error}). Install it on every worker.")
            except Exception as error:
                reply = JobFailure(f"The cluster could not run it. {type(error).__name__}: {error}")
            yield _with_local_inputs(_result(jobs[index], reply))


def _with_local_inputs(result: JobResult) -> JobResult:
    """A file that only a worker has cannot be checked from here."""
    inputs = {path: digest for path, digest in result.run.inputs.items() if os.path.exists(os.path.expanduser(path))}
    return result._replace(run=dataclasses.replace(result.run, inputs=inputs))
