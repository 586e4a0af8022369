"""Stored runs that a comparison ranks its own beside, without running them again."""

import dataclasses
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from mapgym import storage
from mapgym.errors import UsageError
from mapgym.leaderboard.merging import gather_featurizers
from mapgym.leaderboard.protocols import PUBLISHED, PUBLISHED_FOLDER
from mapgym.leaderboard.running.entrants import Entrant
from mapgym.leaderboard.store.folder import Folder, Store
from mapgym.leaderboard.store.runs import Run, Setting


class Rivals:
    """The finished rows of a folder, or of the published results."""

    def __init__(self, source: Folder) -> None:
        if not isinstance(source, str | os.PathLike):
            raise UsageError(f"against must be {PUBLISHED!r} or a folder of results, not {source!r:.200}.")
        self.are_published = source == PUBLISHED
        self.name = "The published store" if self.are_published else str(source)
        self._store = Store(PUBLISHED_FOLDER if self.are_published else source)
        runs = self._store.runs()
        failed = {run.row_key for run in runs if run.failure}
        self.runs = [run for run in runs if run.row_key not in failed]
        if self.are_published:
            self.runs = with_one_version_each(self.runs)

    def check_apart_from(self, out: Folder) -> None:
        if Path(out).resolve() == self._store.folder.resolve():
            raise UsageError(f"{out} cannot be both --against and --out. To add to it, give it as --out alone.")

    def told_apart(self, entrant: Entrant) -> Entrant:
        """One that has a rival's name gets another."""
        names = {run.agent for run in self.runs}
        while entrant.name in names:
            entrant = entrant._replace(name=f"{entrant.name} (yours)")
        return entrant

    def under(self, settings: Collection[Setting]) -> list[Run]:
        """The runs that share a table with one of these settings. Every one of them must have some."""
        wanted = {setting.key: setting for setting in settings}
        runs = [run for run in self.runs if run.setting.key in wanted]
        found = {run.setting.key for run in runs}
        for key, setting in wanted.items():
            if key not in found:
                same_title = any(run.setting.title == setting.title for run in self.runs)
                cause = "was made on other data or dynamics than those here" if same_title else "is not there"
                raise UsageError(f"{self.name} has nothing to compare with: its table of {setting.title} {cause}.")
        return runs

    def copy_to(self, target: Store, runs: Sequence[Run]) -> None:
        """With their featurizers, so that the target verifies on its own."""
        gather_featurizers(runs, [self._store], target)
        for run in runs:
            if target.finished(run.key) is None:
                target.add(run)


def with_one_version_each(runs: Iterable[Run]) -> list[Run]:
    """Published rows are rebuilt a few at a time, so an agent's fingerprint may vary. It is still one agent."""
    runs = list(runs)
    fingerprints = defaultdict(set)
    for run in runs:
        fingerprints[run.agent].add(run.fingerprint)
    joint = {agent: storage.digest(sorted(versions)) for agent, versions in fingerprints.items()}
    return [dataclasses.replace(run, fingerprint=joint[run.agent]) for run in runs]
