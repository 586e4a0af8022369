"""Plain from-scratch definitions that the compiled kernels must agree with, and small random instances."""

import itertools
from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np

from mapgym import Cardinality, ClusteringInstance, PairFeature


def on_grid(value):
    return Fraction(round(float(value) * 4096), 4096)


def clusters_of(assignment):
    clusters = defaultdict(list)
    for item, cluster in enumerate(assignment):
        clusters[cluster].append(item)
    return list(clusters.values())


def partition_of(assignment):
    return frozenset(map(frozenset, clusters_of(assignment)))


def partitions(size):
    """Every partition, as an assignment."""
    if size == 0:
        yield []
        return
    for rest in partitions(size - 1):
        for cluster in range(max(rest, default=-1) + 2):
            yield [*rest, cluster]


def counted_pairs(instance, members):
    pairs = itertools.combinations(sorted(members), 2)
    return [(a, b) for a, b in pairs if not instance.two_sided or instance.sides[a] != instance.sides[b]]


def is_feasible(instance, assignment):
    return all(
        sum(instance.sides[item] == constraint.side for item in members) <= constraint.limit
        for constraint in instance.constraints
        for members in clusters_of(assignment)
    )


def pair_values(instance, feature, assignment):
    pairs = [tuple(pair) for pair in instance.pairs.tolist()]
    if feature.supports is None:
        return dict(zip(pairs, map(on_grid, feature.values), strict=True))
    values = dict.fromkeys(pairs, 0)
    for (dependent, supporter), weight in zip(feature.supports, feature.values, strict=True):
        if assignment[pairs[supporter][0]] == assignment[pairs[supporter][1]]:
            values[pairs[dependent]] += on_grid(weight)
    return values


def aggregates(feature, values):
    if feature.kind == "sum":
        return {"sum": sum(values)}
    if feature.kind == "boolean":
        true = sum(value > 0 for value in values)
        return {
            "sum": true,
            "average": true / len(values),
            "forall": true == len(values),
            "exists": true > 0,
            "majority": true > len(values) / 2,
            "minority": 0 < true < len(values) / 2,
            "bias": 1,
        }
    plain = {"average": Fraction(sum(values)) / len(values), "max": max(values), "min": min(values)}
    low, high = map(on_grid, feature.bins)
    bins = {f"{name}.{('low', 'middle', 'high')[(v > low) + (v > high)]}": 1 for name, v in plain.items()}
    return {"sum": sum(values), **plain, **bins}


def phi(instance, assignment):
    """The factors' totals, in the order of `instance.factor_names`."""
    totals = Counter()
    clusters = [(members, counted_pairs(instance, members)) for members in clusters_of(assignment)]
    for feature in (PairFeature("probability", instance.probability), *instance.features):
        table = pair_values(instance, feature, assignment)
        for _, pairs in clusters:
            values = [table.get(p, 0) for p in pairs if feature.applies is None or all(feature.applies[list(p)])]
            for name, value in aggregates(feature, values).items() if values else ():
                totals[f"{feature.name}.{name}"] += value
    for members, pairs in clusters:
        totals["clusters"] += 1
        totals["unpaired_items"] += 0 if pairs else len(members)
        totals["pairs"] += len(pairs)
        totals["candidate_pairs"] += sum(pair in table for pair in pairs)
    assert set(totals) <= set(instance.factor_names)
    return np.array([float(totals[name]) for name in instance.factor_names])


def f1(instance, assignment, gold, metric):
    labels, items = gold.labels, range(instance.size)
    if metric == "bcubed":
        own = [{b for b in items if assignment[a] == assignment[b]} for a in items]
        right = [{b for b in items if labels[a] == labels[b]} for a in items]
        precision = np.mean([len(o & r) / len(o) for o, r in zip(own, right, strict=True)])
        recall = np.mean([len(o & r) / len(r) for o, r in zip(own, right, strict=True)])
        return 2 * precision * recall / (precision + recall)
    across = metric == "matching" and instance.two_sided
    pairs = counted_pairs(instance, items) if across else list(itertools.combinations(items, 2))
    predicted = {(a, b) for a, b in pairs if assignment[a] == assignment[b]}
    expected = {(a, b) for a, b in pairs if labels[a] == labels[b]}
    if across and gold.links is not None:
        expected = set(map(tuple, gold.links.tolist()))
    return 2 * len(predicted & expected) / (len(predicted) + len(expected)) if predicted or expected else 1.0


def random_instance(seed, size, *, two_sided=False, limits=(None, None), extractors=6, density=0.6):
    """Extractors of every kind: some relational, some negative, and some that apply to part of the items."""
    rng = np.random.default_rng(seed)
    sides = rng.permutation(size) % 2 if two_sided else None
    pairs = [(a, b) for a, b in itertools.combinations(range(size), 2) if not two_sided or sides[a] != sides[b]]
    pairs = [pair for pair in pairs if rng.random() < density]
    features = []
    for number in range(extractors):
        kind, supports = ("real", "boolean", "sum")[number % 3], None
        if number % 2:
            supports = [pair for pair in itertools.permutations(range(len(pairs)), 2) if rng.random() < 4 / len(pairs)]
        count = len(pairs if supports is None else supports)
        values = rng.integers(2, size=count) if kind == "boolean" else rng.integers(-3, 9, size=count) / 8
        applies = rng.random(size) < 0.8 if rng.random() < 0.5 else None
        features.append(PairFeature(f"x{number}", values, kind, applies=applies, supports=supports))
    constraints = [Cardinality(limit, side) for side, limit in enumerate(limits) if limit]
    return ClusteringInstance(size, pairs, rng.random(len(pairs)), features, sides=sides, constraints=constraints)
