"""The results that ship with mapgym: a file of scores for each id of each protocol.

Actions and answers would make the package many times larger, so a published run keeps only what tables and plots need.
"""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from mapgym import storage
from mapgym.leaderboard.store import migration
from mapgym.leaderboard.store.runs import Run

PUBLISHED = "published"  # in place of a folder of results
FOLDER = Path(__file__).parents[2] / "published"
KIND = "mapgym published scores"
VERSION = 1
FINGERPRINT = "published"  # rows are built a few at a time, and an agent stays one agent across them
_LIST = "$list"


def is_meant_by(folder: object) -> bool:
    """A folder of that name comes first."""
    return str(folder) == PUBLISHED and not Path(PUBLISHED).exists()


def path_of(protocol: str, env_id: str) -> Path:
    return FOLDER / protocol / f"{env_id}.zip"


def read(protocol: str, env_id: str) -> list[Run]:
    path = path_of(protocol, env_id)
    states = storage.load(path, KIND, VERSION) if path.exists() else []
    return [Run.from_state(migration.upgraded(_with_arrays(state))) for state in states]


def write(protocol: str, env_id: str, runs: list[Run]) -> None:
    path = path_of(protocol, env_id)
    path.parent.mkdir(parents=True, exist_ok=True)
    ordered = sorted(runs, key=lambda run: (run.setting.title, run.agent, run.seed))
    storage.save(path, KIND, VERSION, [_with_lists(run.to_state()) for run in ordered], compress=True)


def scores_of(run: Run) -> Run:
    """A finished run as it is published. Instances and groups are numbered, since their names may be outside data."""
    measured = run.measurements
    numbers = {group: str(number) for number, group in enumerate(dict.fromkeys(measured.groups)) if group}
    if (values := measured.values) is not None:
        values = dataclasses.replace(values, penalised=values.penalised[-1:], is_valid=values.is_valid[-1:])
    measured = dataclasses.replace(
        measured,
        names=[],
        groups=[numbers.get(group, "") for group in measured.groups],
        checksums=measured.checksums[:0],
        values=values,
    )
    return dataclasses.replace(
        run,
        fingerprint=FINGERPRINT,
        published=True,
        featurizer=None,
        trace=None,
        measured=measured,
        learning_curve=run.learning_curve[:0],
        training_values=run.training_values[:0],
    )


def _with_lists(state: Any) -> Any:
    """Thousands of small arrays would each take a member of the archive, which is larger than their numbers."""
    if isinstance(state, np.ndarray):
        return {_LIST: state.ravel().tolist(), "shape": state.shape, "dtype": state.dtype.name}
    return {name: _with_lists(value) for name, value in state.items()} if isinstance(state, dict) else state


def _with_arrays(state: Any) -> Any:
    if not isinstance(state, dict):
        return state
    if _LIST in state:
        return np.array(state[_LIST], state["dtype"]).reshape(state["shape"])
    return {name: _with_arrays(value) for name, value in state.items()}
