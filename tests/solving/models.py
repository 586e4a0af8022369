"""Small random models, and their optima by brute force."""

import itertools
import math

import numpy as np

from mapgym import FactorGraph, SignedGraph
from mapgym.apps.solve.annealing import Annealer
from mapgym.graphs.budget import UNLIMITED, Budget

# Each draws weights of a shape
WEIGHTS = {
    "whole": lambda rng, shape: rng.integers(-3, 4, shape).astype(float),
    "gaussian": lambda rng, shape: rng.normal(size=shape),
    "tiny": lambda rng, shape: rng.normal(size=shape) * 2.0**-60,
    "huge": lambda rng, shape: rng.normal(size=shape) * 1e90,
    "mixed": lambda rng, shape: rng.normal(size=shape) * rng.choice([1e-9, 1, 1e13], shape),
    "mixed-whole": lambda rng, shape: rng.integers(-3, 4, shape) * rng.choice([1, 1e12], shape),
    "mixed-digits": lambda rng, shape: rng.choice([-1e10, 1e10], shape) + rng.normal(size=shape) / 100,
}


def signed_graph(seed, kind="gaussian", size=7):
    rng = np.random.default_rng(seed)
    pairs = np.column_stack(np.triu_indices(size, 1))
    pairs = pairs[rng.random(len(pairs)) < rng.choice([0.5, 1])]
    return SignedGraph(size, pairs, WEIGHTS[kind](rng, len(pairs)))


def factor_graph(seed, kind="gaussian", size=6, arities=(0, 1, 2, 2, 2, 2, 3, 3)):
    """With zeros and evidence. Some have no valid answer."""
    rng = np.random.default_rng(seed)
    domains = rng.choice([1, 2, 2, 3, 3, 3], size)
    zeros = rng.choice([0, 0.1, 0.25])
    factors = []
    for arity in rng.choice(arities, 2 * size):
        scope = rng.choice(size, arity, replace=False)
        shape = tuple(domains[scope])
        is_zero = rng.random(shape) < zeros * (arity > 1)
        factors.append((scope, np.where(is_zero, -np.inf, WEIGHTS[kind](rng, shape))))
    return FactorGraph(domains, factors, evidence={0: int(domains[0]) - 1} if seed % 3 == 0 else None)


def pigeons(count, holes):
    """No two may share a hole."""
    apart = np.where(np.eye(holes, dtype=bool), -np.inf, 0)
    return FactorGraph([holes] * count, [(pair, apart) for pair in itertools.combinations(range(count), 2)])


def annealer():
    return Annealer(np.random.default_rng(0), Budget(UNLIMITED, math.inf), lambda: None)


def optimum(model):
    if isinstance(model, SignedGraph):
        answers = [[]]
        for _ in range(model.size):
            answers = [[*answer, cluster] for answer in answers for cluster in range(max(answer, default=-1) + 2)]
        ends = np.array(answers)[:, model.pairs]
        terms = np.where(ends[..., 0] == ends[..., 1], model.weights, 0)
    else:
        labels = [[model.evidence[k]] if k in model.evidence else range(n) for k, n in enumerate(model.domains)]
        answers = np.array(list(itertools.product(*labels)))
        selected = [table[tuple(answers[:, scope].T)] + np.zeros(len(answers)) for scope, table in model.factors]
        terms = np.column_stack(selected)
    return max(map(math.fsum, terms.tolist()))
