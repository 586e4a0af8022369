"""Ids for tasks from outside the package."""

import re

from mapgym.envs.objectives import OBJECTIVES
from mapgym.errors import UsageError, check_choice
from mapgym.graphs.capabilities import GivenObjective, track_of
from mapgym.registry import ENVIRONMENTS, Entry, register_environments, resolve
from mapgym.tasks.task import Task


def register(env_id: str, task: str, summary: str = "") -> None:
    """Give a task of your own an id, for `gym.make`, `evaluate`, `compare` and `verify` in this process.

    `task` is "module:attribute". The processes of a leaderboard's jobs import that module, so it cannot be `__main__`.
    """
    if not isinstance(env_id, str) or not re.fullmatch(r"[\w.-]+-v\d+", env_id):
        raise UsageError(f"An id is a name and a version, such as 'Spellings-v0', not {env_id!r:.100}.")
    if not isinstance(task, str) or not re.fullmatch(r"(?!__main__:)[\w.]+:\w+", task):
        raise UsageError(f"task must be 'module:TASK', in a module that can be imported, not {task!r:.100}.")
    if env_id in ENVIRONMENTS:
        if ENVIRONMENTS[env_id].target != task:
            raise UsageError(f"{env_id} is already the id of {ENVIRONMENTS[env_id].target}. Choose another.")
        return
    try:
        found = resolve(task)
    except (ImportError, AttributeError) as error:
        raise UsageError(f"{task} cannot be imported: {error}.") from None
    if not isinstance(found, Task):
        raise UsageError(f"{task} is a {type(found).__name__}, not a mapgym.tasks.task.Task.")
    structure = found.instance_class
    objective = OBJECTIVES[check_choice("objective", found.objective, OBJECTIVES)]
    if issubclass(structure, GivenObjective) != objective.IS_GIVEN:
        raise UsageError(f"{task} must have objective='best-known' if, and only if, its structure is a GivenObjective.")
    ENVIRONMENTS[env_id] = Entry(task, summary, tracks=(track_of(structure),), is_outside=True)
    register_environments()
