"""Correlation clustering as an integer linear program.

The objective is the sum, over the pairs that share a cluster, of their log odds less those of the threshold. No
optimal cluster needs to span two components of the positive pairs, so each component is solved alone. There is a
variable for each candidate pair, and the triangle inequalities, with any further pairs that they need, are added only
once a solution breaks them.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from mapgym.graphs import precision, solver
from mapgym.graphs.arrays import canonical, components
from mapgym.graphs.budget import Budget
from mapgym.graphs.clustering.data import ClusteringData
from mapgym.graphs.clustering.decoding import agglomerate, repair
from mapgym.graphs.interface import Assignment, Solution

TRIANGLES_PER_ROUND = 5000
Pair = tuple[int, int]


def _log_odds(probability: np.ndarray | float) -> np.ndarray:
    probability = np.clip(probability, 1e-9, 1 - 1e-9)
    return np.log(probability) - np.log1p(-probability)


def pair_weights(instance: ClusteringData, threshold: float) -> tuple[np.ndarray, float]:
    """The weight of each candidate, and that of any other pair, which is never positive."""
    offset = _log_odds(threshold)
    return _log_odds(instance.probability) - offset, min(float(_log_odds(instance.background) - offset), 0.0)


def objective(instance: ClusteringData, assignment: Assignment, threshold: float) -> float:
    weights, background = pair_weights(instance, threshold)
    labels = canonical(assignment)
    sources, targets = (np.bincount(labels[instance.sides == side], minlength=instance.size) for side in (0, 1))
    pairs = sources @ targets if instance.two_sided else sources @ (sources - 1) // 2
    linked = labels[instance.pairs[:, 0]] == labels[instance.pairs[:, 1]]
    return float(weights[linked].sum() + background * (pairs - linked.sum()))


def optimise(instance: ClusteringData, threshold: float, budget: Budget, start: Assignment | None) -> Solution:
    """With nothing to spend, the answer is that of greedy contraction, or `start` where it is better."""
    weights, background = pair_weights(instance, threshold)
    guesses = [agglomerate(instance, instance.pairs, weights, background, None, average=False)]
    if start is not None:
        guesses.append(start)
    answer = np.arange(instance.size)
    total = bound = 0.0
    parts = list(_parts(instance, weights))
    all_nodes = budget.nodes
    for number, (items, part) in enumerate(parts, start=1):
        reserved = (all_nodes - budget.spent) // 2 if number < len(parts) else 0  # only the last may take them all
        budget.nodes = all_nodes - reserved
        solution = _solve_part(part, threshold, [guess[items] for guess in guesses], budget)
        answer[items] = items[canonical(solution.assignment)]
        total += solution.objective
        bound += solution.bound
    return Solution(answer, total, bound, bound == total, budget.spent, budget.timed_out)


def _parts(instance: ClusteringData, weights: np.ndarray) -> Iterator[tuple[np.ndarray, ClusteringData]]:
    """Each component of the positive pairs, smallest first: its items, and an instance of just those."""
    component = components(instance.size, instance.pairs[weights > 0])
    ends = component[instance.pairs]
    inside = np.flatnonzero(ends[:, 0] == ends[:, 1])
    inside = inside[np.argsort(ends[inside, 0], kind="stable")]
    for edges in sorted(np.split(inside, np.flatnonzero(np.diff(ends[inside, 0])) + 1), key=len):
        if len(edges):
            items, pairs = np.unique(instance.pairs[edges], return_inverse=True)
            part = ClusteringData(
                len(items),
                pairs.reshape(-1, 2),
                instance.probability[edges],
                sides=instance.sides[items] if instance.two_sided else None,
                constraints=instance.constraints,
                background=instance.background,
            )
            yield items, part


def _solve_part(part: ClusteringData, threshold: float, guesses: list[Assignment], budget: Budget) -> Solution:
    weights, background = pair_weights(part, threshold)
    weight: dict[Pair, float] = {(a, b): w for (a, b), w in zip(part.pairs.tolist(), weights.tolist(), strict=True)}
    triangles: list[tuple[Pair, Pair, Pair]] = []
    bound = float(weights[weights > 0].sum())
    # An answer with a pair below this is worse than none at all. Such weights would only blunt the solver's sight.
    lowest = -2 * bound
    sizes = np.abs(np.maximum(np.append(weights, background), lowest))
    tightened = True
    while True:
        values = [objective(part, guess, threshold) for guess in guesses]
        value = max(values)
        best = guesses[values.index(value)]
        if precision.meets(-value, -bound, part.size * sizes.max()):
            if value == -lowest / 2 or precision.is_narrow(sizes[sizes > precision.NOISE]):
                return Solution(best, value, value, True)
            return Solution(best, value, bound + precision.PRECISION * part.size * sizes.max(), False)
        if not tightened or not budget.allows_more():
            return Solution(best, value, bound, False)

        chosen, relaxed_bound = _solve_relaxation(part, weight, triangles, lowest, budget)
        bound = min(bound, relaxed_bound)
        closure = components(part.size, np.array(chosen, np.int64).reshape(-1, 2))
        guesses = [best, agglomerate(part, part.pairs, weights, background, repair(part, closure), average=False)]
        broken = list(itertools.islice(_open_triangles(chosen), TRIANGLES_PER_ROUND))
        tightened = bool(broken)  # or else a further round would solve the same program
        for _, _, (a, b) in broken:
            weight.setdefault((a, b), 0.0 if part.two_sided and part.sides[a] == part.sides[b] else background)
        triangles += broken


def _solve_relaxation(
    part: ClusteringData,
    weight: dict[Pair, float],
    triangles: list[tuple[Pair, Pair, Pair]],
    lowest: float,
    budget: Budget,
) -> tuple[list[Pair], float]:
    """The pairs chosen under the cardinalities and the triangles so far, and a bound on the true optimum."""
    number = {pair: index for index, pair in enumerate(weight)}
    rows = solver.RowList()
    for ab, bc, ac in triangles:
        rows.at_most({number[ab]: 1, number[bc]: 1, number[ac]: -1}, 1)
    sides = part.sides.tolist()
    partners: dict[tuple[int, int], dict[int, float]] = defaultdict(dict)  # by item and the partners' side
    for (a, b), index in number.items():
        partners[a, sides[b]][index] = partners[b, sides[a]][index] = 1
    for (item, side), terms in partners.items():
        if len(terms) > (seats := int(part.limits[side]) - (sides[item] == side)):
            rows.at_most(terms, seats)
    costs = -np.maximum(list(weight.values()), lowest)
    result = solver.minimise(rows.binary_program(costs), budget)
    chosen = [] if result.values is None else list(itertools.compress(weight, result.values > 0.5))
    return chosen, -result.floor


def _open_triangles(chosen: list[Pair]) -> Iterator[tuple[Pair, Pair, Pair]]:
    """(ab, bc, ac) where the first two pairs are chosen and the third is not, from every middle item in turn."""
    partners = defaultdict(list)
    for a, b in chosen:
        partners[a].append(b)
        partners[b].append(a)
    present = set(chosen)

    def around(b: int) -> Iterator[tuple[Pair, Pair, Pair]]:
        for a, c in itertools.combinations(sorted(partners[b]), 2):
            if (a, c) not in present:
                yield (min(a, b), max(a, b)), (min(b, c), max(b, c)), (a, c)

    for turn in itertools.zip_longest(*map(around, partners)):
        yield from filter(None, turn)
