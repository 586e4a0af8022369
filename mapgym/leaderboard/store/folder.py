"""A folder of results: a file for each finished job, and the featurizers that replaying them needs."""

import os
import re
from collections.abc import Container
from pathlib import Path
from typing import Any

from mapgym import storage
from mapgym.errors import FileFormatError
from mapgym.leaderboard.store import migration
from mapgym.leaderboard.store.runs import Run
from mapgym.progress import say

RESULT_KIND = "mapgym result"
RESULT_VERSION = 5
FEATURIZER_KIND = "mapgym featurizer"
FEATURIZER_VERSION = 2  # `training/migration.py` reads the earlier ones

Folder = str | os.PathLike[str]
FeaturizerState = dict[str, Any]  # see `training.featurizers.featurizer_state`


class Store:
    """Files are named after their job and written atomically, so a killed run leaves only whole ones."""

    def __init__(self, folder: Folder, *, create: bool = False) -> None:
        self.folder = Path(folder)
        self._results = self.folder / "results"
        self._featurizers = self.folder / "featurizers"
        self._sound_featurizers: set[str] = set()
        if create:
            try:
                self._results.mkdir(parents=True, exist_ok=True)
                self._featurizers.mkdir(exist_ok=True)
            except OSError as error:
                raise FileFormatError(f"Cannot make the folder {folder}: {error.strerror}.") from None
            storage.check_writable(self._results / "new")
        elif not self.paths():
            raise FileFormatError(
                f"{folder} holds no results. `mapgym leaderboard --out DIR` stores them, "
                "and those that ship with mapgym are called `published`."
            )

    def paths(self) -> list[Path]:
        return sorted(self._results.glob("[!.]*.zip"))

    def path(self, key: str) -> Path:
        return self._results / f"{key}.zip"

    @staticmethod
    def read(path: Path) -> Run:
        state = storage.load(path, RESULT_KIND, RESULT_VERSION)
        try:
            return Run.from_state(migration.upgraded(state))
        except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
            raise FileFormatError(f"{path} does not hold a usable result ({error}).") from None

    def read_all(self) -> tuple[dict[Path, Run], dict[Path, FileFormatError]]:
        """The runs, and why each of the other files cannot be read."""
        runs = {}
        errors = {}
        for path in self.paths():
            try:
                runs[path] = self.read(path)
            except FileFormatError as error:
                errors[path] = error
        return runs, errors

    def runs(self) -> list[Run]:
        """One that cannot be read is left out, with a message."""
        runs, errors = self.read_all()
        for error in errors.values():
            say(f"mapgym: left out: {error}")
        return list({run.key: run for run in runs.values()}.values())

    def finished(self, key: str) -> Run | None:
        """The stored run, unless it failed, or its file is damaged or holds another."""
        try:
            run = self.read(self.path(key))
        except FileFormatError:
            return None
        return run if run.key == key and not run.failure else None

    def add(self, run: Run) -> None:
        storage.save(self.path(run.key), RESULT_KIND, RESULT_VERSION, run.to_state(), compress=True)

    def remove(self, run: Run) -> None:
        self.path(run.key).unlink(missing_ok=True)

    def featurizer(self, digest: str) -> FeaturizerState:
        """Raises `FileFormatError` if its file is missing or damaged, or holds another."""
        path = self._featurizer_path(digest)
        state = storage.load(path, FEATURIZER_KIND, FEATURIZER_VERSION)
        if not isinstance(state, dict) or storage.digest([state.get("name"), state.get("state")]) != digest:
            raise FileFormatError(f"{path} was changed: it is not the featurizer that its name stands for.")
        return state

    def has_featurizer(self, digest: str) -> bool:
        """Whether its file is there and sound."""
        if digest not in self._sound_featurizers:
            try:
                self.featurizer(digest)
            except FileFormatError:
                return False
            self._sound_featurizers.add(digest)
        return True

    def add_featurizer(self, digest: str, state: FeaturizerState) -> None:
        path = self._featurizer_path(digest)
        if path.exists():
            say(f"mapgym: {path} is damaged, so it is written again.")
        storage.save(path, FEATURIZER_KIND, FEATURIZER_VERSION, state, compress=True)
        self._sound_featurizers.add(digest)

    def keep_featurizers(self, digests: Container[str | None]) -> None:
        """Remove all the others."""
        for path in self._featurizers.glob("[!.]*.zip"):
            if path.stem not in digests:
                path.unlink()
                self._sound_featurizers.discard(path.stem)

    def _featurizer_path(self, digest: str) -> Path:
        if not re.fullmatch("[0-9a-f]+", digest):
            raise FileFormatError(f"{digest!r} is not the digest of a featurizer.")
        return self._featurizers / f"{digest}.zip"
