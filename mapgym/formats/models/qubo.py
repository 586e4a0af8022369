"""Quadratic unconstrained binary optimisation, as a factor graph whose objective is minus the energy."""

from collections.abc import Sequence

import numpy as np

from mapgym.errors import FileFormatError
from mapgym.formats.models.edges import summed
from mapgym.formats.models.numbers import Numbers, after_problem_line, without_comments
from mapgym.formats.text import File
from mapgym.graphs.factored import FactorGraph
from mapgym.graphs.factored.tables import MOST_FACTORS, Tables
from mapgym.graphs.walks.instance import MOST_ITEMS


def model_of(
    names: Sequence[str], pairs: np.ndarray, weights: np.ndarray, name: str, *, has_spins: bool = False
) -> FactorGraph:
    """The energy is the sum of each weight times its pair's two values. A variable paired with itself counts once."""
    size = len(names)
    values = np.array([-1, 1] if has_spins else [0, 1])
    is_linear = pairs[:, 0] == pairs[:, 1]
    linear = np.bincount(pairs[is_linear, 0], weights[is_linear], size)
    pairs, quadratic = summed(size, pairs[~is_linear], weights[~is_linear])
    tables = Tables(
        domains=np.full(size, 2),
        arities=np.repeat([1, 2], [size, len(pairs)]),
        scopes=np.append(np.arange(size), pairs),
        entries=0.0 - np.append(np.outer(linear, values), np.outer(quadratic, np.outer(values, values))),
    )
    label_names = [(-1, 1)] * size if has_spins else None
    model = FactorGraph(tables.domains, tables, names=names, label_names=label_names, name=name)
    model.objective_meaning = "minus the energy"
    return model


def parse_qbsolv(text: str, path: File, name: str) -> FactorGraph:
    """`p qubo 0 variables linear quadratic`, and then the terms, with variables from 0."""
    numbers = after_problem_line(text, path, r"qubo\s+\S+")
    size = numbers.integer("the number of variables", 1, MOST_ITEMS, is_limit=True)
    kinds = ("linear", "quadratic")
    count = sum(numbers.integer(f"the number of {kind} terms", 0, MOST_FACTORS, is_limit=True) for kind in kinds)
    pairs, weights = numbers.rest_as_edges(count, range(size), has_weights=True)
    return model_of([str(variable) for variable in range(size)], pairs, weights, name)


def parse_qpbo(text: str, path: File, name: str) -> FactorGraph:
    """toulbar2's: the numbers of variables and of terms, and then half of a symmetric matrix, with variables from 1.

    With a negative number of variables, they are 1 or -1. With a negative number of terms, the sum is maximised.
    """
    numbers = Numbers(without_comments(text), path)
    size = numbers.integer("the number of variables", -MOST_ITEMS, MOST_ITEMS)
    count = numbers.integer("the number of terms", -MOST_FACTORS, MOST_FACTORS)
    if size == 0:
        raise FileFormatError(f"{path} has no variable.")
    variables = range(1, abs(size) + 1)
    pairs, weights = numbers.rest_as_edges(abs(count), variables, has_weights=True)
    weights = np.where(pairs[:, 0] == pairs[:, 1], weights, 2 * weights)
    model = model_of(list(map(str, variables)), pairs, weights if count > 0 else -weights, name, has_spins=size < 0)
    if count < 0:
        model.objective_meaning = ""
    return model
