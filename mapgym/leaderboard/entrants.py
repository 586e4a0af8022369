"""The ways to name an agent: "q-lambda", "q-lambda:gamma=0", "module:Class", a file, or an object."""

import copy
import importlib
import json
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from mapgym import registry
from mapgym.agent import Agent
from mapgym.builtin import load_agent, make_agent
from mapgym.errors import UsageError
from mapgym.leaderboard.evaluation import as_agent

_WORDS = {"none": None, "true": True, "false": False}


class Entrant(NamedTuple):
    name: str
    build: Callable[[], Agent]  # a fresh agent for each run
    trained: bool = False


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


def entrant(given: Any, name: str | None = None) -> Entrant:
    """An `Agent` object is copied and fitted for each run. A file, a model or a function is taken as trained."""
    if isinstance(given, os.PathLike):
        return _from_file(os.fspath(given), name)
    if not isinstance(given, str):
        agent = as_agent(given)
        if agent is given:
            return Entrant(name or agent.name, lambda: copy.deepcopy(agent))
        return Entrant(name or getattr(given, "__name__", type(given).__name__), lambda: agent, trained=True)

    head, _, tail = given.partition(":")
    if "+" in head and tail and "=" not in tail and not os.path.isfile(given):
        raise UsageError(f"Only built-in agents chain by name, not {given!r}. In Python, mapgym.Chain takes any.")
    if not all(part in registry.AGENTS for part in head.split("+")):
        if os.path.isfile(given):
            return _from_file(given, name)
        if tail and "=" not in tail.partition(":")[0] and all(map(str.isidentifier, head.split("."))):
            return _from_class(given, name)
        if Path(head).suffix or os.sep in head:
            return _from_file(given, name)
    hyperparameters = _keywords(tail)
    make_agent(head, **hyperparameters)  # any mistake shows now, before anything is trained
    return Entrant(name or given, lambda: make_agent(head, **hyperparameters))


def _keywords(text: str) -> dict[str, Any]:
    return parse_settings(re.split(r",(?![^\[]*\])", text) if text else [])


def _from_file(path: str, name: str | None) -> Entrant:
    agent = load_agent(path)
    return Entrant(name or path, lambda: agent, trained=True)


def _from_class(given: str, name: str | None) -> Entrant:
    module, attribute, *settings = given.split(":", 2)
    try:
        kind = getattr(importlib.import_module(module), attribute, None)
    except ImportError as error:
        raise UsageError(f"Cannot import the agent {given!r}: {error}.") from None
    if not (isinstance(kind, type) and issubclass(kind, Agent)):
        raise UsageError(f"The module {module!r} has no subclass of mapgym.Agent named {attribute!r}.")
    keywords = _keywords("".join(settings))
    try:
        as_agent(kind(**keywords))
    except TypeError as error:
        raise UsageError(f"Cannot make the agent {given!r}: {error}.") from None
    return Entrant(name or given, lambda: kind(**keywords))
