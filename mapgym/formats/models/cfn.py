"""toulbar2's CFN files, with cost functions that are given as tables.

They look like JSON, but quotes, commas, colons and the names of the fixed fields are optional, and either kind of
bracket may stand for the other. So a file is read as nested lists of words.
"""

import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from mapgym.errors import FileFormatError, UsageError
from mapgym.formats.models.costs import network_of
from mapgym.formats.models.numbers import is_number
from mapgym.formats.text import File
from mapgym.graphs.factored import FactorGraph
from mapgym.graphs.factored.tables import check_domains, check_entry_count

_TOKEN = re.compile(r'"([^"\n]*)"|([\[\]{}]|[^\s\[\]{},:"]+)')
_COMMENT = re.compile(r"(?<![^\r\n])#[^\r\n]*")
_TAGS = ("scope", "defaultcost", "costs")
_LAYOUT = "a CFN file has a problem with its name and mustbe, then variables, and then functions."


class _Variables(NamedTuple):
    numbers: dict[str, int]  # by name
    domains: list[int]
    labels: list[dict[str, int]]  # by variable and name


class _CostFunction(NamedTuple):
    name: str
    scope: list[int]
    default: float | None
    costs: list[Any] | str  # or the name of the function whose table it shares


def parse_network(text: str, path: File, name: str) -> FactorGraph:
    try:
        return _network(_nested(text), name)
    except UsageError as error:
        raise FileFormatError(f"{path}: {error}") from None


def _nested(text: str) -> list[Any]:
    open_lists: list[list[Any]] = [[]]
    for quoted, bare in _TOKEN.findall(_COMMENT.sub("", text)):
        if bare in ("[", "{"):
            open_lists.append([])
        elif bare in ("]", "}"):
            if len(open_lists) == 1:
                raise UsageError("it closes a bracket that is not open.")
            closed = open_lists.pop()
            open_lists[-1].append(closed)
        else:
            open_lists[-1].append(quoted or bare)
    if len(open_lists) > 1:
        raise UsageError("it ends inside a bracket. It may be truncated.")
    return open_lists[0]


def _lists(content: list[Any]) -> list[list[Any]]:
    return [part for part in content if isinstance(part, list)]


def _network(document: list[Any], name: str) -> FactorGraph:
    parts = _lists(document[0]) if len(document) == 1 and _lists(document) else []
    if len(parts) != 3 or not parts[0] or _lists(parts[0]):
        raise UsageError(_LAYOUT)
    mustbe = parts[0][-1]
    if not mustbe.startswith(("<", ">")):
        raise UsageError(f"mustbe must be < or > and a number, not {mustbe!r:.40}.")
    sign = 1 if mustbe[0] == "<" else -1
    variables = _variables(parts[1])
    functions = [_function(*named, variables) for named in _named(parts[2])]
    by_name = {function.name: function for function in functions}
    tables = ((function.scope, _signed(_table(function, by_name, variables), sign)) for function in functions)
    label_names = None
    if any(variables.labels):
        sized = zip(variables.labels, variables.domains, strict=True)
        label_names = [list(labels or map(str, range(size))) for labels, size in sized]
    names = list(variables.numbers) if len(variables.numbers) == len(variables.domains) else None
    model = network_of(variables.domains, tables, sign * _cost(mustbe[1:]), name, names, label_names)
    if sign < 0:
        model.objective_meaning = ""
    return model


def _signed(table: np.ndarray, sign: int) -> np.ndarray:
    """An infinite cost forbids its tuple, also where the sum is maximised."""
    return np.where(np.isinf(table), np.inf, sign * table)


def _named(content: list[Any]) -> Iterator[tuple[str, Any]]:
    """Each list or number, with the word before it if that is its name."""
    name = ""
    for part in content:
        if isinstance(part, str) and not name and not re.match(r"[-+.\d]", part):
            name = part
        else:
            yield name, part
            name = ""
    if name:
        raise UsageError(f"nothing follows the name {name!r:.40}.")


def _variables(content: list[Any]) -> _Variables:
    variables = _Variables({}, [], [])
    for number, (name, domain) in enumerate(_named(content)):
        if name and variables.numbers.setdefault(name, number) != number:
            raise UsageError(f"two variables are named {name!r:.40}.")
        if isinstance(domain, list) and not _lists(domain) and len(set(domain)) == len(domain):
            variables.labels.append({label: place for place, label in enumerate(domain)})
            variables.domains.append(len(domain))
        elif isinstance(domain, str) and re.fullmatch(r"[0-9]{1,9}", domain):
            variables.labels.append({})
            variables.domains.append(int(domain))
        else:
            raise UsageError(f"variable {name or number} needs a positive number of labels, or their distinct names.")
    check_domains(np.array(variables.domains, np.int64))
    return variables


def _function(name: str, content: Any, variables: _Variables) -> _CostFunction:
    what = f"the function {name!r:.40}" if name else "a function"
    if "type" in content[:-1] and isinstance(content, list):
        raise UsageError(
            f"{what} has the type {content[content.index('type') + 1]!r:.40}. Only those that are given as tables are "
            "read, and no arithmetic or global ones."
        )
    fields = [part for part in content if part not in _TAGS] if isinstance(content, list) else []
    if len(fields) not in (2, 3) or not isinstance(fields[0], list):
        raise UsageError(f"{what} needs a scope, perhaps a defaultcost, and then costs.")
    scope = [_place(word, variables.numbers, len(variables.domains), f"a variable of {what}") for word in fields[0]]
    check_entry_count(math.prod(variables.domains[variable] for variable in scope))
    return _CostFunction(name, scope, _cost(fields[1]) if len(fields) == 3 else None, fields[-1])


def _table(function: _CostFunction, by_name: dict[str, _CostFunction], variables: _Variables) -> np.ndarray:
    what = f"the function {function.name!r:.40}"
    shape = tuple(variables.domains[variable] for variable in function.scope)
    if isinstance(function.costs, str):
        other = by_name.get(function.costs)
        if other is None or isinstance(other.costs, str):
            raise UsageError(f"{what} shares the costs of {function.costs!r:.40}, but no such function has a table.")
        return _table(other, by_name, variables)
    if function.default is None:
        if len(function.costs) != math.prod(shape):
            raise UsageError(f"{what} has {len(function.costs):,} costs, but its variables make {math.prod(shape):,}.")
        return np.array([_cost(word) for word in function.costs]).reshape(shape)
    width = len(shape) + 1
    if len(function.costs) % width:
        raise UsageError(f"each tuple of {what} needs {len(shape)} labels and a cost.")
    table = np.full(shape, function.default)
    for first in range(0, len(function.costs), width):
        *words, cost = function.costs[first : first + width]
        labelled = zip(words, function.scope, shape, strict=True)
        labels = (_place(word, variables.labels[k], size, f"a label in {what}") for word, k, size in labelled)
        table[tuple(labels)] = _cost(cost)
    return table


def _place(word: Any, names: dict[str, int], count: int, what: str) -> int:
    if isinstance(word, str) and re.fullmatch(r"[0-9]{1,9}", word) and int(word) < count and word not in names:
        return int(word)
    if isinstance(word, list) or word not in names:
        raise UsageError(f"{what} is {_shown(word)}, which is not one of the {count:,} that there are.")
    return names[word]


def _cost(word: Any) -> float:
    if isinstance(word, list) or not is_number(word) or math.isnan(float(word)):
        raise UsageError(f"a cost must be a number, not {_shown(word)}.")
    return float(word)


def _shown(word: Any) -> str:
    return "a list" if isinstance(word, list) else f"{word!r:.40}"
