"""Stored runs that a comparison ranks its own beside, without running them again."""

import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Self

from mapgym.errors import UsageError
from mapgym.leaderboard.merging import gather_featurizers
from mapgym.leaderboard.plans import Plan
from mapgym.leaderboard.running.entrants import Entrant
from mapgym.leaderboard.store import published
from mapgym.leaderboard.store.folder import Folder, Store
from mapgym.leaderboard.store.runs import Run, Setting


class Rivals:
    """The finished rows of a folder, or of the published results."""

    def __init__(self, name: str, runs: Sequence[Run], stores: Sequence[Store] = ()) -> None:
        """`stores` hold any featurizers that the runs need."""
        self.name = name
        self._stores = stores
        failed = {run.row_key for run in runs if run.failure}
        self.runs = [run for run in runs if run.row_key not in failed]

    @classmethod
    def in_folder(cls, folder: Folder, out: Folder | None) -> Self:
        if not isinstance(folder, str | os.PathLike):
            raise UsageError(f"against must be {published.PUBLISHED!r} or a folder of results, not {folder!r:.200}.")
        store = Store(folder)
        if out is not None and Path(out).resolve() == store.folder.resolve():
            raise UsageError(f"{out} cannot be both --against and --out. To add to it, give it as --out alone.")
        return cls(str(folder), store.runs(), [store])

    @classmethod
    def published_for(cls, plans: Iterable[Plan]) -> Self:
        files = [(plan.protocol.name, plan.factory.env_id) for plan in plans if plan.protocol is not None]
        return cls("The published store", [run for file in files for run in published.read(*file)])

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
        gather_featurizers(runs, self._stores, target)
        for run in runs:
            if target.finished(run.key) is None:
                target.add(run)
