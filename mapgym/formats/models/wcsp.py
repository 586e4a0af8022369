"""toulbar2's WCSP files, with cost functions that are given as tables."""

import re
from collections.abc import Iterator

import numpy as np

from mapgym.errors import FileFormatError, UsageError
from mapgym.formats.models import uai
from mapgym.formats.models.costs import network_of
from mapgym.formats.models.numbers import Numbers, line_at, without_comments
from mapgym.formats.text import File
from mapgym.graphs.factored import FactorGraph
from mapgym.graphs.factored.tables import MOST_ARITY, MOST_ENTRIES, MOST_FACTORS
from mapgym.graphs.walks.instance import MOST_ITEMS

_KEYWORD = re.compile(r"-1\s+([A-Za-z<>=]\S*)")  # in place of a default cost and a table


def parse_network(text: str, path: File, name: str) -> FactorGraph:
    """A name, four numbers, the domains, and then each function's variables, default cost and other costs."""
    text = without_comments(text)
    title = re.search(r"\S+", text)
    if title is None:
        raise FileFormatError(f"{path} is empty but for comments.")
    if keyword := _KEYWORD.search(text, title.end()):
        raise FileFormatError(
            f"{path}, line {line_at(text, keyword.start())}: {keyword[1]!r:.40} is an arithmetic or global cost "
            "function. Only those that are given as tables are read."
        )
    numbers = Numbers(text, path, title.end())
    size = numbers.integer("the number of variables", 1, MOST_ITEMS, is_limit=True)
    numbers.number("the size of the largest domain")
    count = numbers.integer("the number of cost functions", 0, MOST_FACTORS, is_limit=True)
    upper_bound = numbers.number("the upper bound")
    domains = uai.read_domains(numbers, size)
    try:
        model = network_of(domains, _functions(numbers, domains, count), upper_bound, name)
    except FileFormatError:
        raise
    except UsageError as error:  # for a limit
        raise numbers.error(str(error)) from None
    numbers.check_end(f"the {count:,} cost functions that it declares")
    return model


def _functions(numbers: Numbers, domains: list[int], count: int) -> Iterator[tuple[list[int], np.ndarray]]:
    """A negative arity marks a table that others may use, and a negative number of tuples is that of such a table."""
    shared: list[np.ndarray] = []
    for factor in range(count):
        arity = numbers.integer(f"the number of variables of factor {factor}", -MOST_ARITY, MOST_ARITY)
        scope, _ = uai.read_scope(numbers, domains, factor, abs(arity))
        shape = tuple(domains[variable] for variable in scope)
        default = numbers.number(f"the default cost of factor {factor}")
        tuples = numbers.integer(f"the number of tuples of factor {factor}", -len(shared), MOST_ENTRIES)
        table = shared[-tuples - 1] if tuples < 0 else _table(numbers, shape, default, tuples, factor)
        if table.shape != shape:
            raise numbers.error(
                f"factor {factor} has the shape {shape}, but the table that it shares has {table.shape}."
            )
        if arity < 0:
            shared.append(table)
        yield scope, table


def _table(numbers: Numbers, shape: tuple[int, ...], default: float, tuples: int, factor: int) -> np.ndarray:
    table = np.full(shape, default)
    if tuples:
        labels, costs = numbers.rows(tuples, [range(size) for size in shape], True, f"tuples of factor {factor}")
        table[tuple(labels.T)] = costs if shape else costs[-1]
    return table
