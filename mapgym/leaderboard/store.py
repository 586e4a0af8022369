"""A folder of results: a file for each finished job, and the featurizers that replaying them needs."""

import functools
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mapgym import storage
from mapgym.errors import FileFormatError
from mapgym.leaderboard.runs import Run
from mapgym.progress import say

RESULT_KIND, FEATURIZER_KIND, VERSION = "mapgym result", "mapgym featurizer", 1
Folder = str | os.PathLike[str]


class Store:
    """Files are named after their job and written atomically, so a killed run leaves only whole ones."""

    def __init__(self, folder: Folder, *, create: bool = False) -> None:
        self.folder = Path(folder)
        self._results, self._featurizers = self.folder / "results", self.folder / "featurizers"
        if create:
            try:
                for each in (self._results, self._featurizers):
                    each.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise FileFormatError(f"Cannot make the folder {folder}: {error.strerror}.") from None
            storage.check_writable(self._results / "new")
        elif not self.paths():
            raise FileFormatError(f"{folder} holds no results. `mapgym leaderboard --out DIR` stores them.")

    def paths(self) -> list[Path]:
        return sorted(self._results.glob("[!.]*.zip"))

    def path(self, key: str) -> Path:
        return self._results / f"{key}.zip"

    @staticmethod
    def read(path: Path) -> Run:
        state = storage.load(path, RESULT_KIND, VERSION)
        try:
            return Run.from_state(state)
        except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
            raise FileFormatError(f"{path} does not hold a usable result ({error}).") from None

    def runs(self) -> list[Run]:
        """One that cannot be read is left out, with a message."""
        runs = {}
        for path in self.paths():
            try:
                run = self.read(path)
                runs[run.key] = run
            except FileFormatError as error:
                say(f"mapgym: left out: {error}")
        return list(runs.values())

    def finished(self, key: str) -> Run | None:
        """The stored run, unless it failed or is damaged."""
        try:
            run = self.read(self.path(key))
        except FileFormatError:
            return None
        return None if run.failure else run

    def add(self, run: Run) -> None:
        storage.save(self.path(run.key), RESULT_KIND, VERSION, run.to_state(), compress=True)

    def _featurizer_path(self, digest: str) -> Path:
        if not re.fullmatch("[0-9a-f]+", digest):
            raise FileFormatError(f"{digest!r} is not the digest of a featurizer.")
        return self._featurizers / f"{digest}.zip"

    def add_featurizer(self, digest: str, state: Callable[[], Any]) -> None:
        if not (path := self._featurizer_path(digest)).exists():
            storage.save(path, FEATURIZER_KIND, VERSION, state(), compress=True)

    def featurizer(self, digest: str) -> dict[str, Any]:
        return storage.load(self._featurizer_path(digest), FEATURIZER_KIND, VERSION)

    def absorb(self, other: "Store") -> list[str]:
        """Copy the other's runs. Where both finished the same job, this one's stays; a note says if they differ."""
        notes = []
        for run in [other.read(path) for path in other.paths()]:
            if (own := self.finished(run.key)) is None:
                if run.featurizer is not None:
                    self.add_featurizer(run.featurizer, functools.partial(other.featurizer, run.featurizer))
                self.add(run)
            elif not run.failure and own.measured["f1"] != run.measured["f1"]:
                notes.append(
                    f"{run.agent} on {run.setting.title}, seed {run.seed}: kept F1 {own.measured['f1']:.4f}, and "
                    f"{other.folder} has {run.measured['f1']:.4f}."
                )
        return notes
