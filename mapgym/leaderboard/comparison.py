"""Train, evaluate and rank several agents on several environments."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from mapgym import registry
from mapgym.agent import core
from mapgym.errors import UsageError, check_integer, check_number
from mapgym.leaderboard import schedulers
from mapgym.leaderboard.entrants import Entrant, entrants_of
from mapgym.leaderboard.jobs import Job
from mapgym.leaderboard.reports import write as write_reports
from mapgym.leaderboard.settings import Protocol
from mapgym.leaderboard.standings import Leaderboard
from mapgym.leaderboard.store import Folder, Store
from mapgym.machine import available_cores
from mapgym.progress import say
from mapgym.training.builtin import BuiltinAgent
from mapgym.training.featurizers import featurizer_state

SEEDS, TIMEOUT = 3, 3600.0

Progress = Callable[[str, int, int], None]  # what has just happened, the jobs done, and the jobs in all


def compare(
    agents: Iterable[Any] | Mapping[str, Any] | None = None,
    envs: Iterable[str] | str | None = None,
    *,
    seeds: int = SEEDS,
    split: str = "test",
    out: Folder | None = None,
    options: Mapping[str, Any] | None = None,
    instances: Mapping[str, Any] | None = None,
    train_steps: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    timeout: float = TIMEOUT,
    progress: Progress | None = None,
    reports: bool = True,
) -> Leaderboard:
    """Fit each agent on each environment's train split with seeds 0, 1, ..., and rank them by F1 on `split`.

    Args:
        agents: anything that `mapgym leaderboard --agent` takes, or objects; or a dict of them by name.
        envs: ids. By default, those that work offline.
        out: a folder for the results and their reports. Jobs that it already holds are not run again.
        options: for `gym.make`.
        instances: the user's, by split.
        train_steps: the same budget of training steps for every agent.
        workers: the number of local processes; by default one per core. 0 runs jobs in this one, for a debugger.
        scheduler: the address of a Dask scheduler, to use in their place.
        timeout: the seconds after which a job counts as hung.
        reports: False stores the results in `out` without writing their reports.
    """
    check_integer("seeds", seeds, 1)
    check_number("timeout", timeout, 0, exclusive=True)
    budget = None if train_steps is None else check_integer("train_steps", train_steps, 1)
    if scheduler is not None and workers is not None:
        raise UsageError("Give a number of local workers or a scheduler, not both.")
    if scheduler is not None:
        registry.require_extra("dask", "A scheduler")
    workers = available_cores() if workers is None else check_integer("workers", workers, 0)
    protocols = [Protocol(env, split, dict(options or {}), instances) for env in _ids(envs)]
    entrants, tell = entrants_of(agents), progress or (lambda *_: None)
    total, jobs, featurizers = len(protocols) * len(entrants) * seeds, list[Job](), {}
    for protocol in protocols:  # so that a mistake shows before anything is trained
        tell(f"{protocol.env}: preparing", 0, total)
        featurizer, setting = _rehearse(protocol, entrants), protocol.setting(budget)
        featurizers[digest := featurizer and featurizer.digest] = featurizer
        jobs += [Job(protocol, setting, each, seed, digest) for each in entrants for seed in range(seeds)]

    store = None if out is None else Store(out, create=True)
    stored = [store and store.finished(job.blank().key) for job in jobs]
    runs, pending = [run for run in stored if run], [job for job, run in zip(jobs, stored, strict=True) if not run]
    if runs:
        tell(f"found in {out}", len(runs), total)
    if scheduler is None or not pending:
        outcomes = schedulers.run_locally(pending, workers, timeout)
    else:
        outcomes = schedulers.run_on_cluster(pending, scheduler, timeout)
    with contextlib.closing(outcomes):
        for run, state in outcomes:
            if store is not None:
                if run.featurizer is not None:
                    own = featurizers.get(run.featurizer)
                    store.add_featurizer(
                        run.featurizer, state.copy if state else functools.partial(featurizer_state, own)
                    )
                store.add(run)
            runs.append(run)
            what = f"{run.setting.title}: {run.agent}, seed {run.seed}"
            tell(what + (" failed" if run.failure else ""), len(runs), total)
            if run.failure and progress is None:
                say(f"mapgym: {what} failed: {run.failure}")
    if store is not None and reports:
        report(store.folder)
    return Leaderboard(runs)


def report(folder: Folder) -> Leaderboard:
    """The leaderboard of all that a folder holds. Its report files are written afresh."""
    leaderboard = Leaderboard(Store(folder).runs())
    write_reports(leaderboard, folder)
    return leaderboard


def merge(folders: Iterable[Folder], out: Folder) -> Leaderboard:
    """Copy the folders' results into `out`, which may hold some already, and write its reports."""
    sources = [Store(folder) for folder in ([folders] if isinstance(folders, str) else folders)]
    target = Store(out, create=True)
    for source in sources:
        for note in target.absorb(source):
            say(f"mapgym: {note}")
    return report(out)


def _ids(envs: Iterable[str] | str | None) -> list[str]:
    names = registry.offline_ids() if envs is None else [envs] if isinstance(envs, str) else envs
    if not isinstance(names, Iterable):
        raise UsageError(f"envs must be ids, such as 'OntologyAlign-v0', not a {type(envs).__name__}.")
    if ids := list(dict.fromkeys(map(registry.environment_id, names))):
        return ids
    raise UsageError("There is no environment to compare on.")


def _rehearse(protocol: Protocol, entrants: Sequence[Entrant]) -> Any:
    """Begin an episode, check that trained agents fit it, and return its featurizer."""
    env = protocol.training()
    env.reset(seed=0)
    for agent in (each.build() for each in entrants if each.trained):
        for part in getattr(agent, "agents", [agent]):
            if isinstance(part, BuiltinAgent):
                part.check_names(core(env))
    return core(env).featurizer
