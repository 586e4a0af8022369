"""Train, evaluate and rank several agents on several environments."""

import contextlib
import dataclasses
import functools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from mapgym import registry
from mapgym.agent import core
from mapgym.errors import FileFormatError, UsageError, check_integer, check_number
from mapgym.leaderboard import plans, protocols
from mapgym.leaderboard.merging import merge_stores
from mapgym.leaderboard.plans import Plan
from mapgym.leaderboard.ranking.tables import Skip
from mapgym.leaderboard.reports.files import refresh_reports
from mapgym.leaderboard.reports.terminal import PrintableTables
from mapgym.leaderboard.resuming import Featurizers, resume, save
from mapgym.leaderboard.rivals import Rivals
from mapgym.leaderboard.running import schedulers
from mapgym.leaderboard.running.computed_references import computed_references
from mapgym.leaderboard.running.entrants import Entrant, default_entrants, entrants_of, members, refusal
from mapgym.leaderboard.running.environments import EnvFactory
from mapgym.leaderboard.running.jobs import Job, ProgressCallback
from mapgym.leaderboard.store import published
from mapgym.leaderboard.store.folder import Folder, Store
from mapgym.machine import available_cores
from mapgym.progress import say
from mapgym.tasks.task import Featurizer
from mapgym.training.builtin import BuiltinAgent

TIMEOUT = 3600.0

LineUp = tuple[Plan, list[Entrant]]  # tables, and the agents that will run for them
Scheduler = Callable[[Sequence[Job]], schedulers.JobResults]


def compare(
    agents: Iterable[Any] | Mapping[str, Any] | None = None,
    envs: Iterable[str] | str | None = None,
    *,
    seeds: int | None = None,
    split: str | None = None,
    out: Folder | None = None,
    options: Mapping[str, Any] | None = None,
    instances: Mapping[str, Any] | None = None,
    test_options: Mapping[str, Any] | None = None,
    train_steps: Iterable[int] | int | None = None,
    episodes: int | None = None,
    best_of: int | None = None,
    test_seconds: float | None = None,
    protocol: str | None = None,
    against: Folder | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    timeout: float = TIMEOUT,
    progress: ProgressCallback | None = None,
    reports: bool = True,
) -> PrintableTables:
    """Fit each agent on each environment's train split with seeds 0, 1, ..., and rank them by their score on `split`.

    Args:
        agents: anything that `mapgym leaderboard --agent` takes, or objects; or a dict of them by name.
            By default, those of each id's track. One that cannot run on an id's track is skipped there.
        envs: ids. By default, those that work offline.
        seeds, split: by default, 3 and "test".
        out: a folder for the results and their reports. Jobs that it already holds are not run again.
        options: for `gym.make`.
        instances: the user's, by split.
        test_options: for `gym.make` on the scored split alone, such as a larger `size`.
        train_steps: the same budget of training steps for every agent; or a list of budgets, for a table each.
        episodes: test episodes for each instance and seed, by default 1. The score is their mean.
        best_of: on the search track, each answer is the best of so many episodes.
        test_seconds: on the search track, the processor seconds for each answer. An agent starts again until they
            are spent, and its best attempt counts.
        protocol: the name of one, such as "standard-v2". It fixes the seeds, the split, and each id's budgets,
            options and episodes. To tune under those settings, add `split="dev"` and any `seeds`.
        against: "published", or a folder of results. The agents run as those did, and are ranked beside them.
            With "published", each id brings its own protocol.
        workers: the number of local processes; by default one per core. 0 runs jobs in this one, for a debugger.
        scheduler: the address of a Dask scheduler, to use in their place.
        timeout: the seconds after which a job counts as hung.
        reports: False stores the results in `out` without writing their reports.
    """
    request = plans.Request(
        envs=plans.checked_ids(envs),
        seeds=None if seeds is None else check_integer("seeds", seeds, 1),
        split=split,
        budgets=plans.checked_budgets(train_steps),
        options=plans.checked_options("options", options),
        test_options=plans.checked_options("test_options", test_options),
        instances=instances,
        episodes=None if episodes is None else check_integer("episodes", episodes, 1),
        best_of=None if best_of is None else check_integer("best_of", best_of, 1),
        test_seconds=None if test_seconds is None else check_number("test_seconds", test_seconds, 0, exclusive=True),
    )
    schedule = _scheduler(workers, scheduler, check_number("timeout", timeout, 0, exclusive=True))
    announce = progress or _ignore_progress
    if against is not None and agents is None:
        raise UsageError(
            f"--against needs agents of yours: name them with --agent. `mapgym report {against}` prints the others."
        )

    planned, rivals = _plans_and_rivals(request, protocol, against, out)
    line_ups, skipped = _line_ups(planned, agents, rivals)
    if workers == 0 or scheduler is not None:  # the code that runs is then that which this process has loaded
        line_ups = [(plan, [entrant.as_loaded() for entrant in entrants]) for plan, entrants in line_ups]
    jobs, featurizers = _jobs(line_ups, announce)
    rival_runs = [] if rivals is None else rivals.under([job.setting for job in jobs])

    store = None if out is None else Store(out, create=True)
    if store is not None and rivals is not None:
        rivals.copy_to(store, rival_runs)
    runs, pending = ([], jobs) if store is None else resume(store, jobs, featurizers)
    if runs:
        announce(f"found in {out}", len(runs), len(jobs))
    with contextlib.closing(_results(pending, schedule)) as results:
        for result in results:
            if store is not None:
                save(store, result, featurizers)
            run = result.run
            runs.append(run)
            announce(f"{run.title} failed" if run.failure else run.title, len(runs), len(jobs))
            if run.failure and progress is None:
                say(f"mapgym: {run.title} failed: {run.failure}")
    if store is not None and reports:
        report(store.folder)
    return PrintableTables([*runs, *rival_runs], skipped)


def report(folder: Folder) -> PrintableTables:
    """The leaderboard of all that a folder holds. Its report files are written afresh, unless it is read-only.

    The folder "published" stands for the results that ship with mapgym, under the current protocols.
    """
    if published.is_meant_by(folder):
        files = [(protocol.name, env_id) for protocol in protocols.CURRENT for env_id in protocol.ids]
        return PrintableTables(run for file in files for run in published.read(*file))
    runs = Store(folder).runs()
    if not runs:
        raise FileFormatError(f"None of the results in {folder} can be read. Its reports are left as they are.")
    tables = PrintableTables(runs)
    refresh_reports(tables, folder)
    return tables


def merge(folders: Iterable[Folder], out: Folder) -> PrintableTables:
    """Copy the folders' results into `out`, which may hold some already, and write its reports."""
    if isinstance(folders, str | os.PathLike):
        folders = [folders]
    sources = [Store(folder) for folder in folders]
    merge_stores(sources, Store(out, create=True))
    if not Store(out, create=True).paths():
        raise FileFormatError("None of the results in these folders can be read, so there is nothing to merge.")
    return report(out)


def _ignore_progress(what: str, done: int, total: int) -> None:
    pass


def _scheduler(workers: int | None, address: str | None, timeout: float) -> Scheduler:
    if address is None:
        workers = available_cores() if workers is None else check_integer("workers", workers, 0)
        return functools.partial(schedulers.run_locally, workers=workers, timeout=timeout)
    if workers is not None:
        raise UsageError("Give a number of local workers or a scheduler, not both.")
    registry.require_extra("dask", "A scheduler")
    return functools.partial(schedulers.run_on_cluster, address=address, timeout=timeout)


def _plans_and_rivals(
    request: plans.Request, protocol_name: str | None, against: Folder | None, out: Folder | None
) -> tuple[list[Plan], Rivals | None]:
    protocol = None if protocol_name is None else protocols.named(protocol_name)
    if isinstance(against, str) and against == published.PUBLISHED:
        planned = plans.under_protocol(request, protocol)
        return planned, Rivals.published_for(planned)
    rivals = None if against is None else Rivals.in_folder(against, out)
    if protocol is not None and request.split == plans.TUNING_SPLIT:
        return plans.for_tuning(request, protocol), rivals
    if protocol is not None:
        return plans.under_protocol(request, protocol), rivals
    if rivals is not None:
        return plans.like_runs(request, rivals.runs, rivals.name), rivals
    return plans.as_requested(request), None


def _line_ups(planned: Sequence[Plan], agents: Any, rivals: Rivals | None) -> tuple[list[LineUp], list[Skip]]:
    """An environment on which no agent can run is left out."""
    if agents is None:
        return [(plan, default_entrants(plan.factory.structure)) for plan in planned], []
    named = entrants_of(agents)
    line_ups = []
    skipped = []
    for plan in planned:
        reasons = {entrant.name: refusal(entrant, plan.factory.structure) for entrant in named}
        skipped += [Skip(plan.factory.env_id, name, reason) for name, reason in reasons.items() if reason]
        if entrants := [entrant for entrant in named if not reasons[entrant.name]]:
            line_ups.append((plan, entrants if rivals is None else list(map(rivals.told_apart, entrants))))
    if not line_ups:
        raise UsageError("There is nothing to run. " + " ".join(dict.fromkeys(skip.reason for skip in skipped)))
    return line_ups, list(dict.fromkeys(skipped))


def _jobs(line_ups: Sequence[LineUp], announce: ProgressCallback) -> tuple[list[Job], Featurizers]:
    """Every environment is tried first, so that a mistake shows before anything is trained."""
    jobs = []
    featurizers = {}
    total = sum(len(plan.budgets) * len(plan.seeds) * len(entrants) for plan, entrants in line_ups)
    for (factory, budgets, seeds, repeats, protocol), entrants in line_ups:
        announce(f"{factory.env_id}: preparing", 0, total)
        digest = None
        if (featurizer := _rehearse(factory, entrants)) is not None:
            digest = featurizer.digest
            featurizers[digest] = featurizer
        unlimited = factory.setting(None).repeated(repeats)
        if unlimited.objective_is_given:  # so that no job waits for them, or hits its time limit
            computed_references(factory.env_id, factory.testing()[0], factory.instances)
        sources = factory.sources()
        for budget in budgets:
            setting = dataclasses.replace(unlimited, train_steps=budget)
            if protocol is not None:
                protocol.check(setting)
            jobs += [Job(factory, setting, entrant, seed, digest, sources) for entrant in entrants for seed in seeds]
    return jobs, featurizers


def _results(jobs: Sequence[Job], schedule: Scheduler) -> schedulers.JobResults:
    """Each agent first runs under one budget. If that played no part in the run, the run stands for the others too."""
    alike: dict[str, list[Job]] = {}
    for job in jobs:
        alike.setdefault(job.key_across_budgets, []).append(job)
    others = {first.empty_run().key: rest for first, *rest in alike.values()}
    later = []
    if jobs:
        with contextlib.closing(schedule([first for first, *_ in alike.values()])) as results:
            for result in results:
                yield result
                for job in others[result.run.key]:
                    if result.suits_any_budget:
                        yield result._replace(run=dataclasses.replace(result.run, setting=job.setting))
                    else:
                        later.append(job)
    if later:
        yield from schedule(later)


def _rehearse(factory: EnvFactory, entrants: Sequence[Entrant]) -> Featurizer | None:
    """Begin an episode, check that trained agents fit it, and return its featurizer."""
    env = factory.training()
    env.reset(seed=0)
    if factory.test_options and factory.testing()[0].move_feature_names != core(env).move_feature_names:
        raise UsageError("The test options change the move features, so nothing that is trained could be tested.")
    for entrant in entrants:
        if entrant.trained:
            for agent in members(entrant.build()):
                if isinstance(agent, BuiltinAgent):
                    agent.check_names(core(env))
    return core(env).featurizer
