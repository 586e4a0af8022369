"""A networkx graph's nodes and edges. networkx itself is not imported."""

import contextlib
import math
from collections.abc import Hashable
from decimal import Decimal
from numbers import Real
from typing import Any

from mapgym.errors import UsageError
from mapgym.graphs.walks.instance import LARGEST_WEIGHT


def networkx_edges(
    graph: Any, weight: str | None, unweighted: float | None
) -> tuple[list[Hashable], list[tuple[int, int]], list[float]]:
    """The nodes, the pairs of their numbers, and the weights. Any kind of graph will do, if no pair has two edges."""
    if not all(hasattr(graph, name) for name in ("nodes", "edges", "is_multigraph")):
        raise UsageError(f"from_networkx takes a networkx graph, not a {type(graph).__name__}.")
    if not isinstance(weight, str) and (weight is not None or unweighted is None):
        raise UsageError(f"weight must be the name of the edges' attribute that holds their weight, not {weight!r}.")
    numbers = {node: number for number, node in enumerate(graph.nodes)}
    if not numbers:
        raise UsageError("The graph has no node, so there is nothing to solve.")
    if weight is not None and any(attributes for _, _, attributes in graph.edges(data=True)):
        unweighted = None
    weights: dict[tuple[int, int], float] = {}
    for a, b, attributes in graph.edges(data=True):
        first, second = sorted([numbers[a], numbers[b]])
        if first == second:
            continue  # a self-loop's weight is the same for every answer
        if (first, second) in weights:
            kind = "parallel edges" if graph.is_multigraph() else "an edge in each direction"
            raise UsageError(
                f"{a!r} and {b!r} have {kind}, and it is ambiguous whether their weights add up. Make an undirected "
                "Graph with one weight for each pair."
            )
        weights[first, second] = unweighted or _weight_of(a, b, attributes, str(weight))
    return list(numbers), list(weights), list(weights.values())


def _weight_of(a: Hashable, b: Hashable, attributes: dict[str, Any], weight: str) -> float:
    if weight not in attributes:
        others = f" It has {', '.join(map(repr, attributes))}: name one as `weight`." if attributes else ""
        raise UsageError(f"The edge of {a!r} and {b!r} has no attribute {weight!r}.{others}")
    value = attributes[weight]
    number = math.nan
    if isinstance(value, Real | Decimal) and not isinstance(value, bool):
        with contextlib.suppress(OverflowError, ValueError):
            number = float(value)
    if not abs(number) <= LARGEST_WEIGHT:
        raise UsageError(
            f"The {weight!r} of the edge of {a!r} and {b!r} must be a finite number of size at most "
            f"{LARGEST_WEIGHT:g}, not {value!r:.80}."
        )
    return number
