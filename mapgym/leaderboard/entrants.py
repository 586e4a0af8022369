"""The ways to name an agent: "q-lambda", "q-lambda:gamma=0", an entry point, "module:Class", a file, or an object."""

import copy
import functools
import json
import os
import re
import secrets
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from mapgym import registry, storage
from mapgym.agent import Agent
from mapgym.agents.outside import as_agent
from mapgym.errors import UsageError
from mapgym.leaderboard import shipping
from mapgym.paths import source_digest
from mapgym.training.builtin import is_builtin
from mapgym.training.loading import agent_from_state, load_agent
from mapgym.training.making import import_agent, make_agent

_WORDS = {"none": None, "true": True, "false": False}


class Entrant(NamedTuple):
    name: str
    build: Callable[[], Agent]  # a fresh agent for each run
    fingerprint: str  # equal for two entrants only if they would give the same results
    keywords: Mapping[str, Any] = {}
    trained: bool = False
    builtin: bool = False


def parse_value(text: str) -> Any:
    """A number, None, True, False or JSON where the text is one; otherwise the text."""
    try:
        return json.loads(text)
    except ValueError:
        return float(text) if re.fullmatch(r"[-+]?(\d*\.\d+|\d+\.)", text) else _WORDS.get(text.lower(), text)


def parse_settings(settings: Iterable[str]) -> dict[str, Any]:
    parsed = {}
    for setting in settings:
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not key or not equals:
            raise UsageError(f"Expected key=value, not {setting!r}.")
        if key in parsed:
            raise UsageError(f"{key!r} is given twice.")
        parsed[key] = parse_value(value)
    return parsed


def entrants_of(agents: Any) -> list[Entrant]:
    """By default: the built-in agents that run everywhere with no extra, and those of installed packages."""
    if agents is None:
        entrants = [entrant(name) for name in registry.AGENTS if name not in registry.BY_REQUEST]
        return entrants + [_plugin(name) for name in registry.plugins()]
    if isinstance(agents, Mapping):
        entrants = [entrant(agent, str(name)) for name, agent in agents.items()]
    else:
        entrants = list(
            map(entrant, agents if isinstance(agents, Iterable) and not isinstance(agents, str) else [agents])
        )
    names = [each.name for each in entrants]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise UsageError(f"Two agents are named {repeated[0]!r}. Give each once, or pass a dict of them by name.")
    if not entrants:
        raise UsageError("There is no agent to compare.")
    return entrants


def entrant(given: Any, name: str | None = None) -> Entrant:
    """An `Agent` object is copied and fitted for each run. A file, a model or a function is taken as trained."""
    if isinstance(given, os.PathLike):
        return _from_file(os.fspath(given), name)
    if not isinstance(given, str):
        agent = as_agent(given)
        if agent is given:
            return _entrant(name or agent.name, functools.partial(copy.deepcopy, agent), agent)
        name = name or getattr(given, "__name__", type(given).__name__)
        return _entrant(str(name), functools.partial(copy.copy, agent), agent)._replace(trained=True)

    head, _, tail = given.partition(":")
    if "+" in head and tail and "=" not in tail and not os.path.isfile(given):
        raise UsageError(f"Only agents with names chain by name, not {given!r}. In Python, mapgym.Chain takes any.")
    if not all(part in registry.AGENTS or part in registry.plugins() for part in head.split("+")):
        if os.path.isfile(given):
            return _from_file(given, name)
        if tail and "=" not in tail.partition(":")[0] and all(map(str.isidentifier, head.split("."))):
            return _from_class(given, name)
        if Path(head).suffix or os.sep in head:
            return _from_file(given, name)
    keywords = _keywords(tail)
    agent = as_agent(make_agent(head, **keywords))  # any mistake shows now, before anything is trained
    kinds = [type(each) for each in getattr(agent, "agents", [agent])]
    return _entrant(name or given, functools.partial(make_agent, head, **keywords), agent, [kinds, keywords], keywords)


def _entrant(name: str, build: Any, agent: Agent, identity: Any = None, keywords: Mapping[str, Any] = {}) -> Entrant:
    """One that cannot be fingerprinted gets a new mark each time, so that no stored result stands in for it."""
    if builtin := is_builtin(agent):
        own = storage.digest([(each.name, each.hyperparameters) for each in getattr(agent, "agents", [agent])])
    else:
        own = shipping.fingerprint(agent if identity is None else identity) or secrets.token_hex(12)
    return Entrant(name, build, _with_code(own), keywords, builtin=builtin)


def _with_code(digest: str) -> str:
    return storage.digest(
        [digest, source_digest("agents", "baselines", "training", "envs", "tasks", "learning", "graphs")]
    )


def _keywords(text: str) -> dict[str, Any]:
    return parse_settings(re.split(r",(?![^\[]*\])", text) if text else [])


def _plugin(name: str) -> Entrant:
    """Nobody asked for it by name, so if it is broken that is its own failed row."""
    try:
        return entrant(name)
    except UsageError:
        return Entrant(name, functools.partial(make_agent, name), "broken")


def _from_file(path: str, name: str | None) -> Entrant:
    state = load_agent(path).to_state()
    build = functools.partial(agent_from_state, state)
    return Entrant(name or path, build, _with_code(storage.digest(state)), trained=True, builtin=True)


def _from_class(given: str, name: str | None) -> Entrant:
    module, attribute, *settings = given.split(":", 2)
    kind, keywords = import_agent(f"{module}:{attribute}"), _keywords("".join(settings))
    try:
        agent = as_agent(kind(**keywords))
    except Exception as error:
        raise UsageError(f"Cannot make the agent {given!r}: {str(error).rstrip('.')}.") from None
    return _entrant(name or given, functools.partial(kind, **keywords), agent, [kind, keywords], keywords)
