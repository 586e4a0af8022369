"""What an id promises: its featurizer, proposers, objective and limits, and a fingerprint of them.

Results carry the fingerprint, so runs under different dynamics never share a table. It is made from the settings that
the code itself reads. A change that no setting shows is caught by the recorded episodes in `tests/release`.
A task's own options are left out, so that a released id can gain one; results hash their data separately.
"""

import dataclasses
import functools
from collections.abc import Mapping
from dataclasses import dataclass

from mapgym import registry, storage
from mapgym.envs.options import DEFAULT_PROPOSER, DEFAULT_ROWS
from mapgym.graphs.interface import Settings
from mapgym.tasks.task import Task


@dataclass(frozen=True)
class Spec:
    env_id: str
    featurizer: str  # empty on the search track
    featurizer_settings: Settings
    structure: str
    proposer_settings: Settings
    objective: str
    steps_per_item: int  # `max_steps="auto"` is this many steps per item,
    sweeps: int  # and this many sweeps
    defaults: Mapping[str, object]  # of the proposer, the rows, the metric and the start

    @property
    def fingerprint(self) -> str:
        content = {}
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            content[field.name] = sorted(value.items()) if isinstance(value, Mapping) else value
        return storage.digest(content)[:12]


@functools.cache
def spec_of(env_id: str) -> Spec:
    env_id = registry.environment_id(env_id)
    task: Task = registry.task_of(env_id)
    featurizer = task.featurizer
    structure = task.instance_class
    return Spec(
        env_id=env_id,
        featurizer="" if featurizer is None else featurizer.NAME,
        featurizer_settings={} if featurizer is None else featurizer.settings(),
        structure=structure.STRUCTURE,
        proposer_settings=structure.proposer_settings(),
        objective=task.objective,
        steps_per_item=structure.STEPS_PER_ITEM,
        sweeps=structure.SWEEPS,
        defaults={"proposer": DEFAULT_PROPOSER, "num_moves": DEFAULT_ROWS, **task.defaults},
    )
