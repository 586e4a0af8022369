"""The options of `gym.make` and `reset`, checked."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from mapgym.errors import UsageError, check_choice, check_flag, check_integer, unknown
from mapgym.graphs.interface import PROPOSERS, Proposer
from mapgym.tasks.task import SPLITS, Task

AUTO = "auto"
ALL = "all"
DEFAULT_PROPOSER = "split-merge"
DEFAULT_ROWS = 32
MOST_ROWS = 20_000
STEPS_PER_ITEM = 5  # `max_steps="auto"` allows this many steps per item,
SWEEPS = 10  # and this many sweeps on top
RENDER_MODES = ("ansi", "rgb_array")
RESET_OPTIONS = ("instance", "start", "patience", "max_steps")


@dataclass(frozen=True)
class Options:
    """How episodes run. The environment's docstring describes each option."""

    metric: str
    start: Any
    split: str = "train"
    proposer: str | Proposer = DEFAULT_PROPOSER
    num_moves: int | str = DEFAULT_ROWS
    patience: int | str | None = AUTO
    max_steps: int | str = AUTO
    reward: Any = "delta"
    blind: bool = False
    constraints: Any = None
    relax: Any = ()
    render_mode: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)  # the task's own


def parse(task: Task, given: Mapping[str, Any]) -> Options:
    own = [each.name for each in dataclasses.fields(Options) if each.name != "settings"]
    for name in given:
        if name not in own and name not in task.settings:
            raise unknown("option", name, [*own, "instances", "featurizer", *task.settings])
    values = {**task.defaults, **{name: value for name, value in given.items() if name in own}}
    if "num_moves" not in given and values.get("proposer") != "single":
        values["num_moves"] = DEFAULT_ROWS
    options = Options(**values, settings={name: given.get(name, value) for name, value in task.settings.items()})

    check_choice("split", options.split, SPLITS)
    check_flag("blind", options.blind)
    if isinstance(options.proposer, str):
        check_choice("proposer", options.proposer, PROPOSERS)
    elif isinstance(options.proposer, type) or not isinstance(options.proposer, Proposer):
        raise UsageError(
            f"proposer must be one of {', '.join(PROPOSERS)}, or an object with a method "
            f"propose(instance, assignment, rng, k), not {options.proposer!r}."
        )
    if not is_word(options.num_moves, ALL):
        check_integer("num_moves, unless 'all',", options.num_moves, 2, MOST_ROWS)
    elif options.proposer != "single":
        raise UsageError("num_moves='all' lists every single move, so it needs proposer='single'.")
    if options.render_mode is not None:
        check_choice("render_mode", options.render_mode, RENDER_MODES)
    check_limits(options.patience, options.max_steps)
    return options


def check_limits(patience: Any, max_steps: Any) -> None:
    if patience is not None and not is_word(patience, AUTO):
        check_integer("patience, unless None or 'auto',", patience, 1)
    if not is_word(max_steps, AUTO):
        check_integer("max_steps, unless 'auto',", max_steps, 1)


def is_word(value: Any, word: str) -> bool:
    return isinstance(value, str) and value == word
