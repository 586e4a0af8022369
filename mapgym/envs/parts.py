"""From a task and the options of `gym.make` to the parts that an environment is made of."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import Any

from mapgym.envs import fresh, supply
from mapgym.envs.engine.environment_parts import Parts
from mapgym.envs.engine.rewards import ends_at_gold, parse_reward
from mapgym.envs.engine.transition import EPISODE_FEATURES
from mapgym.envs.objectives import OBJECTIVES
from mapgym.envs.observations import GraphObserver, RowObserver, padding
from mapgym.envs.options import ALL, AUTO, GRAPH, MOST_ROWS, Options, is_word, parse_options, shown_columns
from mapgym.errors import UsageError, check_choice
from mapgym.graphs.capabilities import Constrained
from mapgym.graphs.interface import Instance, Proposals
from mapgym.tasks.task import BASIC, NEIGHBOURS, SEARCH_FEATURES, Example, Featurizer, Task


def assemble(
    task: Task,
    /,
    *,
    instances: supply.UserInstances | supply.InstanceFunction | None = None,
    featurizer: Featurizer | None = None,
    **keywords: Any,
) -> Parts:
    """The parts of a task's environment. The keywords are the options of `gym.make`."""
    options = parse_options(task, keywords)
    make: Callable[[int], Example] | None = None
    if instances is None:
        examples = supply.from_split(task, options.split, options.settings, featurizer)
        if task.fresh is not None and options.split == "train":
            make = functools.partial(task.fresh, **task.loading(options.settings))
    elif callable(instances):
        if ignored := [name for name in task.loading(options.settings) if name in keywords and not task.featurizer]:
            raise UsageError(
                f"{ignored[0]} is for the id's own instances. Pass it to your function, as in "
                "instances=lambda rng: generators.max_cut(rng, size=100)."
            )
        make = fresh.FromFunction(instances, options.split, task, options.settings, featurizer)
        examples = make.sample()
    else:
        examples = supply.from_user(task, instances, options.settings, featurizer)
    constrained = supply.constrained(examples.instances, options.constraints, options.relax)
    golds = None if options.blind else examples.golds

    first = constrained[0]
    if instances is not None:
        options = _with_suitable_defaults(options, keywords, first)
    check_choice("metric", options.metric, first.METRICS)
    if isinstance(options.start, str):
        check_choice("start", options.start, first.STARTS)
    objective = OBJECTIVES[task.objective](options.metric)
    features = options.settings.get("features", BASIC) if objective.IS_GIVEN and "features" in task.fitting else BASIC
    neighbours = check_choice("features", features, SEARCH_FEATURES) == NEIGHBOURS
    all_columns = first.column_names(neighbours)
    columns = shown_columns(options.columns, all_columns)
    reward = parse_reward(options.reward, columns, objective.IS_GIVEN)
    if ends_at_gold(options.reward) and golds is None:
        raise UsageError(f"reward={options.reward!r} ends at the gold state: it cannot be blind, and is for training.")
    check_patience(options.patience, options.reward)

    exhaustive = is_word(options.num_moves, ALL)
    if not exhaustive:
        rows = int(options.num_moves)
    elif instances is None:
        rows = _checked_rows(supply.most_rows(task, options.settings, featurizer))
    else:
        rows = _checked_rows(max(map(supply.exhaustive_rows, constrained)))

    shape = (rows, len(columns), len(EPISODE_FEATURES) + len(first.state_names))
    if options.observation != GRAPH:
        observer = RowObserver(*shape)
    elif instances is None:
        observer = GraphObserver(*shape, first, padding.extent_for_split(task, options, featurizer))
    else:
        observer = GraphObserver(*shape, first, padding.extent_for_instances(constrained, options, make is not None))

    proposer = options.proposer if isinstance(options.proposer, str) else None
    return Parts(
        options=options,
        instances=constrained,
        golds=golds,
        auxiliary=task.further_examples(options.settings) if golds is not None and instances is None else None,
        fresh=None if make is None else fresh.source(make, examples, options),
        proposals=Proposals(proposer, rows, exhaustive, neighbours),
        all_columns=all_columns,
        columns=columns,
        objective=objective,
        observer=observer,
        reward=reward,
    )


def check_patience(patience: object, reward: object) -> None:
    if ends_at_gold(reward) and patience is not None and not is_word(patience, AUTO):
        raise UsageError(f"reward={reward!r} is never positive, so it takes no patience.")


def _with_suitable_defaults(options: Options, keywords: Mapping[str, object], instance: Instance) -> Options:
    """An id only lends its defaults to a user's instances. Those that do not suit them give way to the structure's."""
    if "metric" not in keywords and options.metric not in instance.METRICS:
        options = dataclasses.replace(options, metric=instance.METRICS[0])
    is_constrained = isinstance(instance, Constrained) and bool(instance.constraints)
    if "start" not in keywords and (options.start not in instance.STARTS or is_constrained):
        options = dataclasses.replace(options, start=instance.STARTS[0])
    return options


def _checked_rows(rows: int) -> int:
    if rows > MOST_ROWS:
        raise UsageError(f"num_moves='all' would need {rows:,} rows, and the limit is {MOST_ROWS:,}. Give a number.")
    return max(rows, 2)
