"""Checking a store: that each run replays to its record."""

import contextlib
import functools
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mapgym import registry
from mapgym.data import downloads
from mapgym.envs.spec import spec_of
from mapgym.errors import check_integer
from mapgym.leaderboard import protocols, published_checks
from mapgym.leaderboard.running import replay_pool
from mapgym.leaderboard.running.environments import object_fingerprint
from mapgym.leaderboard.running.jobs import ProgressCallback
from mapgym.leaderboard.running.replaying import Replayer, environment_key
from mapgym.leaderboard.store import published
from mapgym.leaderboard.store.folder import Folder, Store
from mapgym.leaderboard.store.runs import Run, Setting
from mapgym.progress import counted, say


@dataclass
class Verdict:
    """True if every finished run was replayed and nothing is wrong."""

    verified: int = 0
    skipped: int = 0  # runs that used other objects than those given, and do not replay with these
    failed: int = 0  # jobs that were stored as failed, and have no score to check
    problems: list[str] = field(default_factory=list)
    other_dynamics: int = 0  # runs that this mapgym cannot replay, because its id has another fingerprint
    published: int = 0  # runs that ship with mapgym, and have scores but no actions

    def __bool__(self) -> bool:
        return not self.problems


def verify(
    folder: Folder,
    *,
    options: Mapping[str, Any] | None = None,
    instances: Mapping[str, Any] | None = None,
    progress: ProgressCallback | None = None,
    workers: int | None = None,
) -> Verdict:
    """No agent is needed. Instances and options that were Python objects are not stored, so give them again.

    `workers` is the number of runs that are replayed at once; 0 or 1 replays them in this process. By default it is one
    per core, unless the store is small. The folder "published" stands for the results that ship with mapgym.
    """
    if workers is not None:
        workers = check_integer("workers", workers, 0)
    if published.is_meant_by(folder):
        return _verify_published(progress)
    options = options or {}
    store = Store(folder)
    verdict = Verdict()
    runs, unreadable = store.read_all()
    faults: dict[Path, list[str]] = {}
    replayable: dict[Path, Run] = {}
    other_dynamics: Counter[tuple[str, str]] = Counter()
    shipped_digests = functools.cache(published_checks.shipped_digests)
    for path, run in runs.items():
        is_misnamed = path != store.path(run.key)
        faults[path] = ["its agent, seed or setting is not that of its file's name"] if is_misnamed else []
        if run.failure:
            verdict.failed += 1
        elif run.published and run.trace is None:
            if published_checks.digest_of(run) not in shipped_digests(run.setting.env):
                faults[path].append("it has no actions, and is not one of the runs that this mapgym publishes")
            verdict.published += not faults[path]
        elif not _has_other_dynamics(run.setting):
            replayable[path] = run
        elif not is_misnamed:
            other_dynamics[run.setting.env, run.setting.env_fingerprint] += 1

    given = {name: object_fingerprint(value) for name, value in options.items()}
    for path, found in _replayed(store, replayable, options, instances, workers, progress).items():
        if found and not faults[path] and _used_other_objects(runs[path].setting, given):
            verdict.skipped += 1
        else:
            faults[path] += found
            verdict.verified += not faults[path]
    for path in sorted([*runs, *unreadable]):
        if path in unreadable:
            verdict.problems.append(str(unreadable[path]))
        else:
            verdict.problems += [f"{runs[path].title} ({path.name}): {fault}." for fault in faults[path]]

    if verdict.skipped:
        say(f"mapgym: {verdict.skipped} runs used other objects as options than those given, and are not checked.")
        if not (verdict.verified or verdict.problems or other_dynamics):
            verdict.problems.append("No run used the objects that were given.")
    for (env_id, fingerprint), count in other_dynamics.items():
        verdict.other_dynamics += count
        verdict.problems.append(
            f"{env_id}: {counted(count, 'run')} made under other dynamics (fingerprint {fingerprint}) than this "
            f"mapgym's ({spec_of(env_id).fingerprint}) cannot be replayed here. Verify with the mapgym that was used."
        )
    return verdict


def _verify_published(progress: ProgressCallback | None) -> Verdict:
    """It downloads nothing, so an id's data is checked only where it is at hand."""
    verdict = Verdict()
    files = [(protocol, env_id) for protocol in protocols.CURRENT for env_id in protocol.ids]
    for done, (protocol, env_id) in enumerate(files, start=1):
        runs = published.read(protocol.name, env_id)
        verdict.published += len(runs)
        verdict.problems += published_checks.faults_of_rows(protocol, runs)
        if not runs:
            verdict.problems.append(f"{env_id} has no published runs.")
        elif (data := registry.ENVIRONMENTS[env_id].data) is None or downloads.find(data):
            verdict.problems += published_checks.faults_of_data(protocol, env_id, runs)
        else:
            say(f"mapgym: {env_id} is not checked against its data. `mapgym data download {data}` fetches that.")
        if progress:
            progress(env_id, done, len(files))
    return verdict


def _replayed(
    store: Store,
    runs: Mapping[Path, Run],
    options: Mapping[str, Any],
    instances: Mapping[str, Any] | None,
    workers: int | None,
    progress: ProgressCallback | None,
) -> dict[Path, list[str]]:
    """Each run's faults."""
    paths = sorted(runs, key=lambda path: (runs[path].setting.env, environment_key(runs[path]), runs[path].agent))
    ordered = [runs[path] for path in paths]
    if workers is None:
        workers = replay_pool.workers_for(ordered)
    replayer = Replayer(store, options, instances)
    faults = {}
    with contextlib.closing(replay_pool.confirmations(store, ordered, options, instances, workers)) as confirmations:
        for index, is_confirmed in confirmations:
            faults[paths[index]] = [] if is_confirmed else replayer.faults(ordered[index])
            if progress:
                progress(ordered[index].title, len(faults), len(runs))
    return faults


def _used_other_objects(setting: Setting, given: Mapping[str, str | None]) -> bool:
    """A fingerprint also changes with edits that make no difference, so such a run is replayed all the same."""
    return any(given.get(name) not in (None, fingerprint) for name, fingerprint in setting.objects.items())


def _has_other_dynamics(setting: Setting) -> bool:
    return setting.env in registry.ENVIRONMENTS and spec_of(setting.env).fingerprint != setting.env_fingerprint
