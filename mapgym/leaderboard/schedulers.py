"""Where jobs run: in this process, in local ones, or on a Dask cluster. Each gives the outcomes as they finish."""

import contextlib
from collections.abc import Generator, Sequence
from concurrent import futures
from typing import Any

from mapgym import registry
from mapgym.errors import MapgymError, UsageError
from mapgym.leaderboard import processes, shipping
from mapgym.leaderboard.jobs import Job, Outcome
from mapgym.leaderboard.processes import Lost, Parcel, Processes
from mapgym.progress import say

CONNECT_SECONDS = 10
Outcomes = Generator[Outcome, None, None]


def _parcel(job: Job, seconds: float, *, remote: bool) -> Parcel | str:
    """The job, ready to send; or why it cannot be."""
    try:
        return Parcel(shipping.pack(job, remote), seconds, job.entrant.builtin and not job.setting.objects)
    except Exception as error:
        return f"{job.entrant.name} cannot be sent to another process ({type(error).__name__}: {error})"


def _outcome(job: Job, reply: Outcome | Lost) -> Outcome:
    return Outcome(job.blank(failure=reply.reason, timed_out=reply.timed_out)) if isinstance(reply, Lost) else reply


def run_locally(jobs: Sequence[Job], workers: int, seconds: float) -> Outcomes:
    """With no workers, and for a job that cannot be pickled, there is no protection from a crash or a hang."""
    parcels = [_parcel(job, seconds, remote=False) if workers else "" for job in jobs]
    for cause in dict.fromkeys(each for each in parcels if each and isinstance(each, str)):
        say(f"mapgym: {cause}, so it runs in this one, with no time limit.")
    with futures.ThreadPoolExecutor(max(workers, 1)) as threads, contextlib.closing(Processes()) as pool:
        sent = {threads.submit(pool.run, p): job for job, p in zip(jobs, parcels, strict=True) if isinstance(p, Parcel)}
        for future in futures.as_completed(sent):
            yield _outcome(sent[future], future.result())
    yield from (job.run() for job, parcel in zip(jobs, parcels, strict=True) if isinstance(parcel, str))


def run_on_cluster(jobs: Sequence[Job], address: str, seconds: float) -> Outcomes:
    """If a worker dies, Dask gives its jobs to another."""
    registry.require_extra("dask", "--scheduler")
    import distributed

    parcels = [_parcel(job, seconds, remote=True) for job in jobs]
    if unsendable := [each for each in parcels if isinstance(each, str)]:
        raise UsageError(f"{unsendable[0]}.")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, AssertionError) as error:
        raise UsageError(f"Cannot reach a Dask scheduler at {address!r}: {error}.") from None
    with contextlib.closing(client):
        if not client.nthreads():
            say(f"mapgym: the scheduler at {address} has no worker yet. Waiting for one.")
        sent: dict[Any, Job] = {
            client.submit(processes.run_on_worker, parcel, pure=False): job
            for job, parcel in zip(jobs, parcels, strict=True)
        }
        waiting = distributed.as_completed(sent, loop=client.loop)
        for future in waiting:
            try:
                reply = future.result()
            except futures.CancelledError:
                if client.status == "running":  # its worker died before the outcome was fetched
                    again = client.submit(processes.run_on_worker, parcels[jobs.index(sent[future])], pure=False)
                    sent[again] = sent[future]
                    waiting.add(again)
                    continue
                raise MapgymError(f"The scheduler at {address} was lost. Run the command again to resume.") from None
            except Exception as error:
                reply = Lost(f"The cluster could not run it. {type(error).__name__}: {error}")
            yield _outcome(sent.pop(future), reply)
