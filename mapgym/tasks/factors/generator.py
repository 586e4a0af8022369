"""Random factor graphs. Their log potentials are rounded, so that every machine has the same."""

import numpy as np

from mapgym.errors import check_integer
from mapgym.graphs.factored import FactorGraph
from mapgym.graphs.factored.tables import Tables
from mapgym.tasks.search_track import LARGEST, grid_pairs, random_pairs, seeded_stream

FAMILIES = ("spin-grid", "spin-graph", "label-grid", "mixed-domains", "three-way", "forbidden")
DIGITS = 3
FORBIDDEN_SHARE = 0.08  # of the entries of a pair's table, in that family


def factor_graph(seed: int, size: int = 200) -> FactorGraph:
    """One of six kinds, which the seeds take in turn."""
    size = check_integer("size", size, 2, LARGEST)
    stream = seeded_stream("factor graph", seed)
    family = FAMILIES[seed % len(FAMILIES)]
    if family.endswith("grid"):
        pairs = grid_pairs(size, wrapped=stream.random_sample() < 0.5)
    else:
        pairs = random_pairs(stream, size, 2 if family == "three-way" else stream.uniform(4, 7))

    if family.startswith("spin"):
        tables = _spin_glass(size, pairs, stream)
    elif family == "label-grid":
        tables = _gaussian_tables(np.full(size, stream.randint(3, 6)), [pairs], stream)
    elif family == "three-way":
        tables = _gaussian_tables(stream.randint(2, 4, size), [pairs, _random_triples(size, stream)], stream)
    elif family == "mixed-domains":
        tables = _gaussian_tables(stream.randint(2, 9, size), [pairs], stream)
    else:
        tables = _with_zeros(_gaussian_tables(stream.randint(3, 7, size), [pairs], stream), stream)
    return FactorGraph(tables.domains, tables, name=f"{family}-{seed}", family=family)


def spin_grid(seed: int, size: int = 400) -> FactorGraph:
    """A spin glass on a square grid. Every other one wraps around at its edges."""
    size = check_integer("size", size, 2, LARGEST)
    tables = _spin_glass(size, grid_pairs(size, wrapped=seed % 2 == 1), seeded_stream("spin grid", seed))
    return FactorGraph(tables.domains, tables, name=f"spin-grid-{seed}", family="spin-grid")


def _random_triples(size: int, stream: np.random.RandomState) -> np.ndarray:
    triples = stream.randint(size, size=(size, 3), dtype=np.int64)
    return triples[np.diff(np.sort(triples, axis=1), axis=1).all(axis=1)]


def _spin_glass(size: int, pairs: np.ndarray, stream: np.random.RandomState) -> Tables:
    """Binary variables. Each has a weak preference, and each pair a stronger one to agree or to differ."""
    strength = stream.uniform(2, 15)
    fields = np.outer(stream.uniform(-1, 1, size), [1, -1])
    couplings = np.outer(stream.uniform(-strength, strength, len(pairs)), [1, -1, -1, 1])
    return Tables(
        domains=np.full(size, 2),
        arities=np.repeat([1, 2], [size, len(pairs)]),
        scopes=np.append(np.arange(size), pairs),
        entries=np.append(fields, couplings).round(DIGITS),
    )


def _gaussian_tables(domains: np.ndarray, scope_lists: list[np.ndarray], stream: np.random.RandomState) -> Tables:
    """A table for each row of each array of scopes, and a weaker one for each variable."""
    singles = np.arange(len(domains))[:, None]
    scope_lists = [singles, *scope_lists]
    entries = [
        stream.normal(0, 0.5 if scopes is singles else 1, domains[scopes].prod(axis=1).sum()) for scopes in scope_lists
    ]
    return Tables(
        domains=domains,
        arities=np.concatenate([np.full(len(scopes), scopes.shape[1]) for scopes in scope_lists]),
        scopes=np.concatenate([scopes.ravel() for scopes in scope_lists]),
        entries=np.concatenate(entries).round(DIGITS),
    )


def _with_zeros(tables: Tables, stream: np.random.RandomState) -> Tables:
    """Some combinations of two labels are forbidden, but none of one random answer, so that a valid one exists."""
    is_pairwise = np.repeat(tables.arities == 2, np.diff(tables.table_first))
    forbidden = is_pairwise & (stream.random_sample(len(tables.entries)) < FORBIDDEN_SHARE)
    forbidden[tables.selected((stream.random_sample(len(tables.domains)) * tables.domains).astype(np.int64))] = False
    return Tables(tables.domains, tables.arities, tables.scopes, np.where(forbidden, -np.inf, tables.entries))
