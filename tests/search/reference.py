"""Small models of every awkward kind, and plain definitions of what the kernels keep up to date."""

import itertools
import math

import gymnasium as gym
import numpy as np

from mapgym import FactorGraph, MaxCut, Move, SignedGraph
from mapgym.graphs.weighted import adjacency


def signed_graph(size, density, seed=0, whole=False):
    rng = np.random.default_rng(seed)
    pairs = [rng.permutation(pair) for pair in itertools.combinations(range(size), 2) if rng.random() < density]
    return SignedGraph(size, pairs, rng.integers(-2, 3, len(pairs)) if whole else rng.normal(size=len(pairs)))


def cut(size, density, seed=0, whole=False):
    graph = signed_graph(size, density, seed, whole)
    return MaxCut(size, graph.pairs, graph.weights)


def untabled(graph):
    """The same graph, in the form that otherwise only a large and sparse one has."""
    limits = adjacency.SMALL_TABLE, adjacency.CELLS_PER_PAIR
    adjacency.SMALL_TABLE = adjacency.CELLS_PER_PAIR = 0
    try:
        assert not graph.position(np.arange(graph.size)).graph.tabled
    finally:
        adjacency.SMALL_TABLE, adjacency.CELLS_PER_PAIR = limits
    return graph


def factor_graph(domains, arities, seed=0, zeros=0.0, evidence=None):
    rng = np.random.default_rng(seed)
    factors = []
    for arity in arities:
        scope = rng.permutation(len(domains))[:arity].tolist()
        shape = [domains[variable] for variable in scope]
        factors.append((scope, np.where(rng.random(shape) < zeros, -np.inf, rng.normal(size=shape))))
    return FactorGraph(domains, factors, evidence=evidence)


MIXED = [3, 1, 2, 4, 2, 3, 1, 5, 2]
ARITIES = [0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 4]
MODELS = {
    "dense": lambda: signed_graph(11, 1),
    "ties": lambda: signed_graph(11, 0.7, whole=True),
    "sparse": lambda: signed_graph(16, 0.15),
    "untabled dense": lambda: untabled(signed_graph(11, 0.9)),
    "untabled sparse": lambda: untabled(signed_graph(16, 0.15)),
    "cut": lambda: cut(13, 0.5),
    "cut with ties": lambda: cut(16, 0.2, whole=True),
    "pairwise": lambda: factor_graph([2] * 12, [1] * 4 + [2] * 18),
    "any arity": lambda: factor_graph(MIXED, ARITIES),
    "zeros": lambda: factor_graph(MIXED, ARITIES[1:], seed=2, zeros=0.15),
    "evidence": lambda: factor_graph(MIXED, ARITIES[1:], seed=3, zeros=0.1, evidence={0: 2, 4: 0}),
}
DEGENERATE = {
    "one item": lambda: SignedGraph(1, [], []),
    "one pair": lambda: SignedGraph(2, [(0, 1)], [-1]),
    "no pair": lambda: SignedGraph(4, [], []),
    "zero weights": lambda: SignedGraph(3, [(0, 1), (1, 2)], [0, 0]),
    "one vertex": lambda: MaxCut(1, [], []),
    "no edge": lambda: MaxCut(3, [], []),
    "nothing to cut": lambda: MaxCut(3, [(0, 1), (1, 2)], [-1, 0]),
    "one label": lambda: FactorGraph([1], [([0], [2.0])]),
    "one variable": lambda: FactorGraph([3], [([0], [1.0, -np.inf, 2.0])]),
    "no factor": lambda: FactorGraph([2, 3], []),
    "constant": lambda: FactorGraph([2, 2], [([], 1.5), ([0, 1], np.ones((2, 2)))]),
    "all observed": lambda: factor_graph([2, 3], [2], evidence={0: 1, 1: 2}),
    "all forbidden": lambda: factor_graph([2, 3], [1, 2], zeros=1),
    "only zeros": lambda: FactorGraph([2] * 3, [([k, k + 1], [[-np.inf, 0], [0, -np.inf]]) for k in range(2)]),
}


def domains_of(model):
    return np.full(model.size, 2) if isinstance(model, MaxCut) else model.domains


class Scatter:
    """A user's proposer. Its moves take several items anywhere, also to where they are and against the evidence."""

    def __str__(self):
        return "scatter"

    def propose(self, instance, assignment, rng, k):
        moves = []
        for _ in range(min(k, 6)):
            items = rng.permutation(instance.size)[: rng.integers(1, 5)]
            limits = instance.size + 2 if isinstance(instance, SignedGraph) else domains_of(instance)[items]
            moves.append(Move(items, rng.integers(limits, size=len(items))))
        return moves


PROPOSERS = {
    "split-merge": {},
    "uniform": {"proposer": "uniform", "num_moves": 8},
    "single": {"proposer": "single", "num_moves": 12},
    "all": {"proposer": "single", "num_moves": "all"},
    "user's": {"proposer": Scatter(), "num_moves": 8},
}


def environment(model, reference=None, **options):
    env_id = "CliquePartition-v0" if isinstance(model, SignedGraph) else "FactorGraph-v0"  # for a cut, too
    instances = [model if reference is None else (model, reference)]
    return gym.make(env_id, instances=instances, **{"max_steps": 10**6, **options})


class Definitions:
    """From the model's own pairs or tables, with no cache."""

    def __init__(self, model):
        self.model = model
        self.is_signed = isinstance(model, SignedGraph)
        self.evidence = getattr(model, "evidence", {})
        if isinstance(model, FactorGraph):
            self._factors = model.factors
        else:
            self._edges = list(zip(model.pairs.tolist(), model.weights.tolist(), strict=True))
            self._factors = [(pair, weight * (1 - np.eye(2))) for pair, weight in self._edges]  # those of a cut

    def terms(self, state):
        if self.is_signed:
            return [weight for (a, b), weight in self._edges if state[a] == state[b]]
        return [table.item(*(state[variable] for variable in scope)) for scope, table in self._factors]

    def objective(self, state):
        return math.fsum(self.terms(state))

    def forbidden(self, state):
        return self.terms(state).count(-math.inf)

    def value(self, state):
        """What a search climbs. The penalty's size is the model's to choose, so it gives that of an invalid state."""
        objective = self.objective(state)
        return objective if objective > -math.inf else self.model.penalised_objective(state)

    def other_groups(self, state, item):
        """A partition's item may join a neighbour, or leave its company. No other cluster gains more than those."""
        if not self.is_signed:
            return [] if item in self.evidence else [k for k in range(domains_of(self.model)[item]) if k != state[item]]
        joined = {state[a + b - item] for (a, b), weight in self._edges if item in (a, b) and weight}
        return [*(joined - {state[item]}), *([-1] if state.count(state[item]) > 1 else [])]

    def best_gain(self, state, item):
        values = [self.value([*state[:item], group, *state[item + 1 :]]) for group in self.other_groups(state, item)]
        return max(values, default=-math.inf) - self.value(state)

    def neighbours(self, items):
        """The other items that can move, and share a weighted pair or a factor with one of these."""
        if isinstance(self.model, FactorGraph):
            scopes = [scope for scope, _ in self._factors]
        else:
            scopes = [pair for pair, weight in self._edges if weight]
        met = {other for scope in scopes if set(scope) & set(items) for other in scope} - set(items)
        return sorted(other for other in met if self.is_signed or self.other_groups([0] * self.model.size, other))

    def states(self):
        """All of them, as `canonical` writes them."""
        model = self.model
        if self.is_signed:
            return sorted({self.canonical(state) for state in itertools.product(range(model.size), repeat=model.size)})
        labels = [[self.evidence[k]] if k in self.evidence else range(n) for k, n in enumerate(domains_of(model))]
        return list(itertools.product(*labels))

    def canonical(self, state):
        state = list(state)
        return tuple(map(state.index, state) if self.is_signed else state)


def random_row(observation, rng):
    return int(rng.choice(np.flatnonzero(observation["action_mask"])))


def column(env, observation, name):
    return observation["moves"][:, env.move_feature_names.index(name)]
