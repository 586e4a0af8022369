"""Which jobs a store has finished already, and storing the results of the others."""

import functools
from collections.abc import Mapping, Sequence

from mapgym.leaderboard.running.inputs import UNKNOWN, file_digest
from mapgym.leaderboard.running.jobs import Job, JobResult
from mapgym.leaderboard.store.folder import Store
from mapgym.leaderboard.store.runs import Run, as_another_version, by_row, inputs_of
from mapgym.progress import say
from mapgym.tasks.task import Featurizer
from mapgym.training.featurizers import featurizer_state

Featurizers = Mapping[str, Featurizer]  # the ids' own, by digest


def resume(store: Store, jobs: Sequence[Job], featurizers: Featurizers) -> tuple[list[Run], list[Job]]:
    """The runs that the store holds, and the jobs left. A job runs again if only it can rebuild a lost featurizer."""
    _set_outdated_runs_apart(store, jobs)
    runs = []
    pending = []
    for job in jobs:
        run = store.finished(job.empty_run().key)
        if run is not None and _secure_featurizer(store, JobResult(run), featurizers):
            runs.append(run)
        else:
            pending.append(job)
    return runs, pending


def _set_outdated_runs_apart(store: Store, jobs: Sequence[Job]) -> None:
    """A row that read a file which has changed since is kept, but as another version of its agent.

    All of an agent's tables are checked, or a mean over them could mix its versions.
    """
    agents = {(job.entrant.name, job.entrant.fingerprint) for job in jobs if job.runs_users_code}
    if not agents:
        return
    digest_now = functools.cache(file_digest)
    runs, _ = store.read_all()
    for row in by_row(run for run in runs.values() if (run.agent, run.fingerprint) in agents):
        changed = [path for path, digest in inputs_of(row) if digest == UNKNOWN or digest != digest_now(path)]
        if changed:
            say(f"mapgym: {row[0].setting.title}: {row[0].agent} read {changed[0]}, which has changed since.")
            for run in as_another_version(row):
                store.add(run)
            for run in row:
                store.remove(run)


def save(store: Store, result: JobResult, featurizers: Featurizers) -> None:
    _secure_featurizer(store, result, featurizers)
    store.add(result.run)


def _secure_featurizer(store: Store, result: JobResult, featurizers: Featurizers) -> bool:
    """Write the run's featurizer unless the store has a sound copy. False if it needs one and none is at hand."""
    digest = result.run.featurizer
    if digest is None or store.has_featurizer(digest):
        return True
    state = result.featurizer or featurizer_state(featurizers.get(digest))
    if state is None:
        return False
    store.add_featurizer(digest, state)
    return True
