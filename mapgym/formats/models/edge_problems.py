"""The model that a list of edges is meant as. Where it can mean two things, the error names the option that decides."""

import re
from pathlib import PurePath

import numpy as np

from mapgym.errors import FileFormatError
from mapgym.formats.models import qubo
from mapgym.formats.models.edge_items import are_numbers, in_order_of_numbers
from mapgym.formats.models.edge_names import DISTANCE, LIKELY_WEIGHTS, SIMILARITY, WEIGHTS
from mapgym.formats.models.edges import EdgeList, is_symmetric, summed
from mapgym.formats.models.question import CLUSTER, MAX_CUT, QUBO, Question
from mapgym.formats.tables import key
from mapgym.graphs.connectivity import component_numbers
from mapgym.graphs.cut import MaxCut
from mapgym.graphs.factored import FactorGraph
from mapgym.graphs.signed import SignedGraph
from mapgym.graphs.signed.completed import with_absent
from mapgym.graphs.walks.instance import LARGEST_WEIGHT
from mapgym.progress import counted, say

_PROBLEM_BY_SUFFIX = {".mc": MAX_CUT, ".rudy": MAX_CUT, ".gset": MAX_CUT, ".maxcut": MAX_CUT, ".qubo": QUBO}
_GSET_ITEMS = 800  # of its smallest graphs
_BENCHMARK_ITEMS = 50  # from which a counted list of unit weights is as likely a benchmark of max-cut


def model_of(edges: EdgeList, question: Question, file_name: str) -> SignedGraph | MaxCut | FactorGraph:
    problem = question.problem or (CLUSTER if question.implies_clustering else _own_problem(edges, file_name))
    name = PurePath(file_name).stem
    if edges.is_unweighted and problem != MAX_CUT and (problem == QUBO or question.absent is None):
        raise edges.table.error(
            edges.line(0),
            "an edge needs two items and a weight, and these have none. For edges of weight 1, give --problem max-cut; "
            "or, to cluster, a weight for the other pairs, such as --absent -1.",
        )
    column = edges.layout.weight_name
    if question.weights is None and key(column) not in ("", *WEIGHTS, *LIKELY_WEIGHTS):
        say(f"mapgym: {edges.table.path}: no column is named weight, so {column[:40]!r} is taken for it.")
    if problem != CLUSTER:
        names, pairs = in_order_of_numbers(edges.names, edges.pairs)
        edges = edges._replace(names=names, pairs=pairs)
    if problem == QUBO:
        return qubo.model_of(edges.names, edges.pairs, edges.weights, name, has_spins=_vartype(edges) == "SPIN")
    if problem == MAX_CUT:
        return MaxCut(len(edges.names), *_distinct(edges, edges.weights), names=edges.names, name=name)
    graph = SignedGraph(
        len(edges.names), *_distinct(edges, _attractions(edges, question)), names=edges.names, name=name
    )
    if question.absent is not None:
        return with_absent(graph, question.absent)
    if question.problem is None and question.threshold is None and len(graph.pairs) and graph.weights.min() >= 0:
        _check_all_attract(edges, graph)
    return graph


def _vartype(edges: EdgeList) -> str:
    """As dimod names it in a comment."""
    comments = " ".join(str(cell) for row in edges.table.comments[:5] for cell in row.cells)
    found = re.search(r"vartype\s*[=:]\s*(SPIN|BINARY)", comments)
    return found[1] if found else ""


def _own_problem(edges: EdgeList, file_name: str) -> str:
    """That which the file shows itself. A table is clustered unless it looks like a file of another problem."""
    path, size, file = edges.table.path, len(edges.names), PurePath(file_name.lower())
    if file.suffix in _PROBLEM_BY_SUFFIX:
        return _PROBLEM_BY_SUFFIX[file.suffix]
    if _vartype(edges):
        return QUBO
    if edges.is_multicut or not are_numbers(edges.names):
        return CLUSTER
    is_counted = edges.layout.declared_items is not None
    diagonal = np.unique(np.abs(edges.weights[edges.is_loop & (edges.weights != 0)]))
    if len(diagonal) > (0 if is_counted else 1):
        raise FileFormatError(
            f"{path} is ambiguous: it pairs items with themselves, as the linear terms of a QUBO do. Give --problem "
            "qubo; or --problem cluster or max-cut, which leave those weights out."
        )
    has_unit_weights = bool((np.abs(edges.weights) == 1).all())
    if is_counted and has_unit_weights and size >= _GSET_ITEMS and re.fullmatch(r"g\d+", file.stem):
        say(f"mapgym: {path} is read as a Gset graph, for max-cut. To cluster it, give --problem cluster.")
        return MAX_CUT
    is_named_so = re.search(r"max.?cut|qubo|(?<![a-z])ising", file.name) and "cluster" not in file.name
    if is_named_so or (is_counted and has_unit_weights and size >= _BENCHMARK_ITEMS):
        raise FileFormatError(
            f"{path} is ambiguous: its name or its layout suggests another problem than clustering. Give --problem "
            "max-cut, --problem qubo or --problem cluster."
        )
    return CLUSTER


def _attractions(edges: EdgeList, question: Question) -> np.ndarray:
    """Each row's weight, where a positive one draws its items together."""
    path, name = edges.table.path, edges.layout.weight_name
    weights = edges.weights
    is_unknown = name and key(name) not in (*WEIGHTS, *LIKELY_WEIGHTS) and not SIMILARITY.search(key(name))
    if question.weights is None and (DISTANCE.search(key(name)) or (is_unknown and weights.min() >= 0)):
        raise FileFormatError(
            f"{path} is ambiguous: a high {name[:40]!r} may draw two items together, or keep them apart. Give "
            "--weights similarity or --weights distance, with the --threshold at which it does neither."
        )
    if not question.has_distances:
        return weights - (question.threshold or 0)
    if question.threshold is None and not (weights < 0).any():
        raise FileFormatError(f"{path} has no negative distance, so give a --threshold below which items attract.")
    return (question.threshold or 0) - weights


def _distinct(edges: EdgeList, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of two different items, each with the sum of its weights."""
    table, size, is_loop = edges.table, len(edges.names), edges.is_loop
    if is_loop.any():
        say(
            f"mapgym: {table.path}: left out {counted(int(is_loop.sum()), 'edge')} from an item to itself, as in "
            f"{table.place(edges.line(int(is_loop.argmax())))}. Such a weight is the same for every answer."
        )
    rows, weights = edges.pairs[~is_loop], weights[~is_loop]
    pairs, sums = summed(size, rows, weights)
    if 2 * len(pairs) == len(rows) and is_symmetric(size, rows, weights):
        say(f"mapgym: {table.path} has every pair in both directions, with one weight. It counts once.")
        return pairs, sums / 2
    if len(pairs) < len(rows):
        say(f"mapgym: {table.path}: {counted(len(rows) - len(pairs), 'repeat')} of a pair. Their weights add up.")
    if np.abs(sums).max(initial=0) > LARGEST_WEIGHT:
        raise FileFormatError(f"{table.path}: a pair's weights add up to more than the limit of {LARGEST_WEIGHT:g}.")
    return pairs, sums


def _check_all_attract(edges: EdgeList, graph: SignedGraph) -> None:
    """All connected items then belong together. That is taken as meant only of a plain list of links with no cycle."""
    layout, path = edges.layout, edges.table.path
    if (edges.weights < 0).any() or layout.sign is not None or edges.is_multicut:
        return
    is_plain = key(layout.weight_name) in ("", "score", *WEIGHTS) and not layout.has_more_columns
    components = component_numbers(graph.size, graph.pairs).max() + 1
    if is_plain and len(graph.pairs) == graph.size - components:
        say(f"mapgym: {path} has no negative weight, so all connected items belong together.")
        return
    raise FileFormatError(
        f"{path} is ambiguous: it has no negative weight, so nothing would keep connected items apart. Give the "
        "--threshold above which a weight attracts (with --weights distance, below), or a negative weight for the "
        "unlisted pairs with --absent, or --problem max-cut. To take it as it is, give --problem cluster."
    )
