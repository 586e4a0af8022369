"""The options of `gym.make` and `reset`, checked."""

import dataclasses
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mapgym.errors import UsageError, check_choice, check_flag, check_integer, unknown
from mapgym.graphs.interface import PROPOSERS, Instance, Proposer
from mapgym.graphs.walks import neighbour_columns
from mapgym.tasks.task import FRESH_NUMBERS, SPLITS, Task

AUTO = "auto"
ALL = "all"
DEFAULT_PROPOSER = "split-merge"
DEFAULT_ROWS = 32
MOST_ROWS = 20_000
RENDER_MODES = ("ansi", "rgb_array")
ROWS = "rows"
GRAPH = "graph"
OWN_INSTANCES = "instances"  # as `pad_to`

Start = str | ArrayLike  # a name, or an assignment
Constraints = Iterable[object] | Callable[[Instance], object] | None


@dataclass(frozen=True)
class Options:
    """How episodes run. The environment's docstring describes each option."""

    metric: str
    start: Start
    split: str = "train"
    proposer: str | Proposer = DEFAULT_PROPOSER
    num_moves: int | str = DEFAULT_ROWS
    patience: int | str | None = AUTO
    max_steps: int | str = AUTO
    reward: str | Sequence[float] | Mapping[str, float] = "delta"
    blind: bool = False
    constraints: Constraints = None
    relax: str | Iterable[str] = ()
    render_mode: str | None = None
    observation: str = ROWS
    pad_to: str | Sequence[int] | None = None
    columns: Sequence[str] | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)  # the task's own options


class ResetOptions(NamedTuple):
    """Those of one episode."""

    instance: int | None  # None draws one
    start: Start
    patience: int | str | None
    max_steps: int | str


def parse_options(task: Task, keywords: Mapping[str, Any]) -> Options:
    """The keywords of `gym.make`, over the task's defaults."""
    common = [option.name for option in dataclasses.fields(Options) if option.name != "settings"]
    values = dict(task.defaults)
    settings = dict(task.settings)
    for name, value in keywords.items():
        if name in common:
            values[name] = value
        elif name in settings:
            settings[name] = value
        else:
            raise unknown("option", name, [*common, "instances", "featurizer", *settings])
    if "num_moves" not in keywords and values.get("proposer") != "single":
        values["num_moves"] = DEFAULT_ROWS  # a task's default of "all" suits only that proposer
    options = Options(**values, settings=settings)

    check_choice("split", options.split, SPLITS)
    check_flag("blind", options.blind)
    _check_proposals(options.proposer, options.num_moves)
    if options.render_mode is not None:
        check_choice("render_mode", options.render_mode, RENDER_MODES)
    _check_limits(options.patience, options.max_steps)
    _check_observation(options.observation, options.pad_to)
    return options


def parse_reset_options(keywords: object, options: Options, instances: int, *, has_fresh: bool) -> ResetOptions:
    """What `reset` was given, over the environment's options."""
    defaults = ResetOptions(None, options.start, options.patience, options.max_steps)
    if keywords is None:
        return defaults
    if not isinstance(keywords, Mapping):
        raise UsageError(f"reset's options must be a dict, not {keywords!r}.")
    values = dict(keywords)
    for name in values:
        check_choice("reset option", name, ResetOptions._fields)
    if "instance" in values:
        is_fresh = has_fresh and isinstance(values["instance"], Integral) and int(values["instance"]) in FRESH_NUMBERS
        values["instance"] = check_integer(
            "instance", values["instance"], 0, FRESH_NUMBERS[-1] if is_fresh else instances - 1
        )
    parsed = defaults._replace(**values)
    _check_limits(parsed.patience, parsed.max_steps)
    return parsed


def _check_proposals(proposer: object, num_moves: object) -> None:
    if isinstance(proposer, str):
        check_choice("proposer", proposer, PROPOSERS)
    elif isinstance(proposer, type) or not isinstance(proposer, Proposer):
        raise UsageError(
            f"proposer must be one of {', '.join(PROPOSERS)}, or an object with a method "
            f"propose(instance, assignment, rng, k), not {proposer!r}."
        )
    if not is_word(num_moves, ALL):
        check_integer("num_moves, unless 'all',", num_moves, 2, MOST_ROWS)
    elif proposer != "single":
        raise UsageError("num_moves='all' lists every single move, so it needs proposer='single'.")


def _check_observation(observation: object, pad_to: object) -> None:
    check_choice("observation", observation, (ROWS, GRAPH))
    if pad_to is None:
        return
    if observation != GRAPH:
        raise UsageError("pad_to sets the size of the graph's arrays, so it needs observation='graph'.")
    if isinstance(pad_to, tuple | list) and len(pad_to) == 2:
        check_integer("The nodes of pad_to", pad_to[0], 1)
        check_integer("The edges of pad_to", pad_to[1], 0)
    elif not is_word(pad_to, OWN_INSTANCES):
        raise UsageError(f"pad_to must be None, 'instances' or a pair (nodes, edges), not {pad_to!r:.100}.")


def _check_limits(patience: object, max_steps: object) -> None:
    if patience is not None and not is_word(patience, AUTO):
        check_integer("patience, unless None or 'auto',", patience, 1)
    if not is_word(max_steps, AUTO):
        check_integer("max_steps, unless 'auto',", max_steps, 1)


def shown_columns(columns: object, names: Sequence[str]) -> tuple[str, ...]:
    """The option `columns`, given the names of all that a row could show."""
    if columns is None:
        return tuple(names)
    if isinstance(columns, str):
        columns = re.split("[/,] *", columns)
    if not isinstance(columns, list | tuple | np.ndarray) or not len(columns):
        raise UsageError(f"columns must be a list of one or more of `move_feature_names`, not {columns!r:.100}.")
    if absent := [name for name in neighbour_columns.NAMES if name in list(columns) and name not in names]:
        raise UsageError(f"The column {absent[0]!r} needs features='neighbours', on the search track.")
    shown = tuple(str(check_choice("column", name, names)) for name in columns)
    if repeated := [name for name in shown if shown.count(name) > 1]:
        raise UsageError(f"columns names {repeated[0]!r} twice.")
    return shown


def is_word(value: object, word: str) -> bool:
    """`value == word`, for a value that may be an array."""
    return isinstance(value, str) and value == word
