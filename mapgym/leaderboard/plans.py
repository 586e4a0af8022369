"""Which tables a comparison fills: those that its arguments describe, those of a protocol, or those of a folder."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from mapgym import registry
from mapgym.envs.spec import spec_of
from mapgym.errors import UsageError, check_integer
from mapgym.leaderboard import protocols
from mapgym.leaderboard.protocols import Protocol, TableTerms, Terms
from mapgym.leaderboard.running.environments import EnvFactory, described
from mapgym.leaderboard.store.repeats import Repeats
from mapgym.leaderboard.store.runs import Run, Setting
from mapgym.tracks import SEARCH

SEEDS = 3
SPLIT = "test"
TUNING_SPLIT = "dev"


class Request(NamedTuple):
    """The arguments of `compare` that describe its tables. Those that were not given are None or empty."""

    envs: list[str] | None
    seeds: int | None
    split: str | None
    budgets: list[int]
    options: dict[str, Any]
    test_options: dict[str, Any]
    instances: Mapping[str, Any] | None
    episodes: int | None = None
    best_of: int | None = None
    test_seconds: float | None = None


class Plan(NamedTuple):
    """A table for each budget."""

    factory: EnvFactory
    budgets: Sequence[int | None]
    seeds: Sequence[int]
    repeats: Repeats = Repeats()
    protocol: Protocol | None = None


def checked_ids(envs: Iterable[str] | str | None) -> list[str] | None:
    if envs is None:
        return None
    if isinstance(envs, str):
        envs = [envs]
    if not isinstance(envs, Iterable):
        raise UsageError(f"envs must be ids, such as 'OntologyAlign-v0', not a {type(envs).__name__}.")
    ids = list(dict.fromkeys(map(registry.environment_id, envs)))
    if not ids:
        raise UsageError("There is no environment to compare on.")
    return ids


def checked_budgets(train_steps: Iterable[int] | int | None) -> list[int]:
    if train_steps is None:
        return []
    several = isinstance(train_steps, Iterable) and not isinstance(train_steps, str)
    listed: Any = train_steps if several else [train_steps]
    budgets = sorted({check_integer("train_steps", budget, 1) for budget in listed})
    if not budgets:
        raise UsageError("train_steps is empty. Give a budget, a list of them, or None for each agent's own.")
    return budgets


def checked_options(name: str, options: Mapping[str, Any] | None) -> dict[str, Any]:
    if not isinstance(options, Mapping | None):
        raise UsageError(f"{name} must be a dict, such as {{'size': 100}}, not {options!r:.200}.")
    return dict(options or {})


def as_requested(request: Request) -> list[Plan]:
    split = SPLIT if request.split is None else request.split
    return [
        Plan(
            EnvFactory(env_id, split, request.options, request.instances, request.test_options),
            request.budgets or [None],
            range(request.seeds or SEEDS),
            Repeats.checked(
                request.episodes or 1, request.best_of or 1, request.test_seconds, registry.track_of(env_id) == SEARCH
            ),
        )
        for env_id in request.envs or _default_ids(request)
    ]


def _default_ids(request: Request) -> list[str]:
    needs_objective = (request.best_of or 1) > 1 or request.test_seconds is not None
    return [env_id for env_id in registry.offline_ids() if not needs_objective or registry.track_of(env_id) == SEARCH]


def under_protocol(request: Request, protocol: Protocol | None) -> list[Plan]:
    """The request may choose among a protocol's ids and tables, and may repeat what it fixes.

    Without a protocol, each id brings its own. Without ids, it takes all that have the tables which are asked for.
    """
    envs = request.envs
    if envs is None:
        protocol = protocol or protocols.STANDARD
        envs = [env_id for env_id, terms in protocol.ids.items() if _tables(request, terms)] or list(protocol.ids)
    return [_plan_under(request, protocol or protocols.of_id(env_id), env_id) for env_id in envs]


def for_tuning(request: Request, protocol: Protocol) -> list[Plan]:
    """A protocol's ids, options, budgets and episodes on the dev split, with any number of seeds."""
    plans = []
    for plan in under_protocol(request._replace(split=None, seeds=None), protocol):
        env_id = plan.factory.env_id
        factory = EnvFactory(env_id, TUNING_SPLIT, protocol.ids[env_id].options)
        plans.append(Plan(factory, plan.budgets, range(request.seeds or protocol.seeds), plan.repeats))
    return plans


def _plan_under(request: Request, protocol: Protocol, env_id: str) -> Plan:
    if env_id not in protocol.ids:
        owner = protocols.of_id(env_id).name
        raise UsageError(f"Under {protocol.name}, --env cannot be {env_id}. That id belongs to --protocol {owner}.")
    if request.split == TUNING_SPLIT:
        raise UsageError(
            f"The protocol {protocol.name} fixes --split at {protocol.split}. To tune under its other settings, give "
            f"--protocol {protocol.name} --split {TUNING_SPLIT}, without --against published."
        )
    if contradiction := _contradiction(request, protocol, env_id):
        raise UsageError(
            f"The protocol {protocol.name} {contradiction}. Leave that argument out, or compare without "
            "--protocol and --against published."
        )
    terms = protocol.ids[env_id]
    tables = _tables(request, terms)
    factory = EnvFactory(env_id, protocol.split, terms.options)
    return Plan(factory, [table.train_steps for table in tables], range(protocol.seeds), tables[0].repeats, protocol)


def _tables(request: Request, terms: Terms) -> list[TableTerms]:
    """Those that the request picks: none, unless there is one for each of its budgets."""
    by_budget = {table.train_steps: table for table in terms.tables if table.repeats.seconds == request.test_seconds}
    budgets = request.budgets or [terms.train_steps]
    return [by_budget[budget] for budget in budgets] if by_budget.keys() >= set(budgets) else []


def _contradiction(request: Request, protocol: Protocol, env_id: str) -> str | None:
    terms = protocol.ids[env_id]
    tables = _tables(request, terms)
    if not tables:
        return _missing_table(request, protocol, env_id)
    if request.seeds not in (None, protocol.seeds):
        return f"fixes --seeds at {protocol.seeds}"
    if request.split not in (None, protocol.split):
        return f"fixes --split at {protocol.split}"
    if request.episodes not in (None, tables[0].repeats.episodes) or request.best_of not in (None, 1):
        return f"fixes --episodes at {tables[0].repeats.episodes} and --best-of at 1 on {env_id}"
    if "observation" in request.options:
        return "takes no --option (an agent chooses what it observes in its `env_options`)"
    if any(name not in terms.options or terms.options[name] != value for name, value in request.options.items()):
        return "takes no --option"
    if request.test_options:
        return "takes no --test-option"
    if request.instances is not None:
        return "takes no instances"
    return None


def _missing_table(request: Request, protocol: Protocol, env_id: str) -> str:
    tables = protocol.ids[env_id].tables
    if budgets := [table.train_steps for table in tables if table.repeats.seconds == request.test_seconds]:
        return f"fixes --train-steps at {' or '.join(f'{budget:,}' for budget in budgets)} on {env_id}"
    if timed := [other for other, terms in protocol.ids.items() if terms.has_timed_table]:
        return f"takes only --test-seconds {protocols.AT_EQUAL_TIME.seconds:g}, on {', '.join(timed)}"
    return "takes no --test-seconds"


def like_runs(request: Request, runs: Sequence[Run], source: str) -> list[Plan]:
    """The tables of these runs that agree with all that the request gives, each with the seeds that they used."""
    settings = {run.setting.key: run.setting for run in runs}
    fitting = [setting for setting in settings.values() if _agrees(setting, request)]
    missing = [env_id for env_id in request.envs or () if all(setting.env != env_id for setting in fitting)]
    if missing or not fitting:
        titles = "; ".join(sorted({setting.title for setting in settings.values()}))
        raise UsageError(
            f"{source} has no table{f' of {missing[0]}' if missing else ''} with these arguments, under the dynamics "
            f"of this mapgym. It has: {titles:.1000}."
        )
    plans = []
    for setting in fitting:
        options = setting.options | request.options
        factory = EnvFactory(setting.env, setting.split, options, request.instances, setting.test_options)
        seeds = sorted({run.seed for run in runs if run.setting == setting})
        plans.append(
            Plan(factory, [setting.train_steps], range(request.seeds) if request.seeds else seeds, setting.repeats)
        )
    return plans


def _agrees(setting: Setting, request: Request) -> bool:
    if setting.env not in (request.envs or registry.ENVIRONMENTS):
        return False
    options, objects = described(request.options, request.instances)
    return (
        setting.env_fingerprint == spec_of(setting.env).fingerprint
        and request.split in (None, setting.split)
        and (not request.budgets or setting.train_steps in request.budgets)
        and request.episodes in (None, setting.episodes)
        and request.best_of in (None, setting.best_of)
        and request.test_seconds in (None, setting.seconds_per_answer)
        and options.items() <= setting.options.items()
        and described(request.test_options, None)[0].items() <= setting.test_options.items()
        and request.test_options.keys() <= setting.test_options.keys()  # an object is in no table's
        and objects == setting.passed_objects
    )
