"""Annealing a dense signed graph, sixteen items at a time and in single precision.

Each item takes the cluster whose pull is highest once Gumbel noise is added, which is Gibbs sampling. Most items stay
where they are, so the kernel looks for the first of sixteen that moves.

Left alone, a warm graph falls apart into many small clusters, from which large ones form too late to be good. So until
it is cold, a run has only about as many clusters as hold most of the items at a local optimum.
"""

import numpy as np

from mapgym.compiled import lanes
from mapgym.compiled.jit import inlined, kernel
from mapgym.compiled.records import Fixed, Ints, LaneTable, Record, zero_table
from mapgym.compiled.rng import Rng, below, stream_of
from mapgym.graphs.interface import Assignment
from mapgym.graphs.walks.cooling import COLD, Cooling, drawn, exponential_noise

NEW = -1  # in place of a cluster's number
SETTLING_SWEEPS = 10  # that lead to that local optimum
HELD_SHARE = 0.95  # of the items
MOST_SPARE_CLUSTERS = 2  # each run draws its own number


class DenseClusters(Record):
    """Clusters are numbered from 0 without a gap. A row has a column for each item, and then sixteen spare ones."""

    size: Fixed
    weights: LaneTable  # by item
    pulls: LaneTable  # by cluster
    group: LaneTable  # one row
    sizes: Ints  # by cluster
    clusters: int
    most_clusters: int
    objective: float  # less that of the start
    best_objective: float
    best_group: LaneTable
    noise: LaneTable
    choices: LaneTable  # scratch, for sixteen items


def weight_rows(size: int, pairs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    rows = zero_table((size, (size // lanes.WIDTH + 2) * lanes.WIDTH))
    rows[pairs[:, 0], pairs[:, 1]] = rows[pairs[:, 1], pairs[:, 0]] = weights
    return rows


class DenseCooling(Cooling):
    def __init__(
        self, rows: np.ndarray, scale: float, unit: float, start: Assignment, rng: np.random.Generator
    ) -> None:
        """`rows` are the `weight_rows` of the weights over `scale`."""
        self.sweep = len(rows)
        self._scale = scale
        self._cold = COLD * unit
        self._stream = stream_of(rng)
        self._state = _clusters_at(rows, start)
        self._warm_clusters = self.sweep
        self.advance(SETTLING_SWEEPS * self.sweep, self._cold / 2, self._cold / 10)

        settled = self.best()
        sizes = np.bincount(settled)
        by_size = np.argsort(-sizes)
        needed = 1 + int(np.searchsorted(np.cumsum(sizes[by_size]), HELD_SHARE * self.sweep))
        self._warm_clusters = needed + int(rng.integers(MOST_SPARE_CLUSTERS + 1))
        self._state = _clusters_at(rows, np.minimum(np.argsort(by_size)[settled], self._warm_clusters - 1))

    def advance(self, proposals: int, hot: float, cold: float) -> None:
        self._state.most_clusters = self._warm_clusters if hot + cold > 2 * self._cold else self.sweep
        _sum_pulls(self._state)  # afresh, so that rounding cannot build up
        _anneal(self._state, self._stream, proposals, hot / self._scale, cold / self._scale)

    def best(self) -> Assignment:
        return self._state.best_group[0, : self.sweep].astype(np.int64)


def _clusters_at(rows: np.ndarray, start: Assignment) -> DenseClusters:
    size, width = rows.shape
    numbers, start = np.unique(start, return_inverse=True)
    group = np.append(start, np.zeros(width - size))[None, :]
    return DenseClusters(
        size=size,
        weights=rows,
        pulls=zero_table((size, width)),
        group=group,
        sizes=np.bincount(start, minlength=size),
        clusters=len(numbers),
        most_clusters=size,
        objective=0.0,
        best_objective=-np.inf,
        best_group=group,
        noise=-np.log(exponential_noise()),
        choices=np.zeros((1, lanes.WIDTH)),
    )


@kernel
def _sum_pulls(state: DenseClusters) -> None:
    pulls, width = state.pulls, state.weights.shape[1]
    for cluster in range(state.clusters):
        for column in range(0, width, lanes.WIDTH):
            lanes.store(pulls, cluster, column, lanes.splat(0))
    for item in range(state.size):
        cluster = int(state.group[0, item])
        for column in range(0, width, lanes.WIDTH):
            total = lanes.load(pulls, cluster, column) + lanes.load(state.weights, item, column)
            lanes.store(pulls, cluster, column, total)


@kernel
def _anneal(state: DenseClusters, rng: Rng, proposals: int, hot: float, cold: float) -> None:
    item = below(rng, state.size)
    temperature = hot
    done = 0
    while done < proposals:
        count = min(lanes.WIDTH, state.size - item)
        if _choose(state, item, temperature, rng):
            for lane in range(count):
                if state.choices[0, lane] != state.group[0, item + lane]:
                    _move(state, item + lane, int(state.choices[0, lane]))
                    count = lane + 1
                    break
        done += count
        item += count
        if item == state.size:
            item = 0
            temperature = hot * (cold / hot) ** (done / proposals)


@inlined
def _choose(state: DenseClusters, first: int, temperature: float, rng: Rng) -> bool:
    """Write the `choices` of sixteen items, and tell whether any would move."""
    warmth = lanes.splat(temperature)
    highest = warmth * drawn(state.noise, rng) if state.clusters < state.most_clusters else lanes.splat(-np.inf)
    choices = lanes.splat(NEW)
    for cluster in range(state.clusters):
        pull = lanes.load(state.pulls, cluster, first) + warmth * drawn(state.noise, rng)
        choices = lanes.where(lanes.above(pull, highest), lanes.splat(cluster), choices)
        highest = lanes.maximum(highest, pull)
    lanes.store(state.choices, 0, 0, choices)
    return lanes.anywhere(lanes.splat(1) - lanes.equal(choices, lanes.load(state.group, 0, first)))


@inlined
def _move(state: DenseClusters, item: int, joined: int) -> None:
    pulls, width = state.pulls, state.weights.shape[1]
    left = int(state.group[0, item])
    if joined == NEW:
        if state.sizes[left] == 1:
            return
        joined = state.clusters
        state.clusters += 1
        for column in range(0, width, lanes.WIDTH):
            lanes.store(pulls, joined, column, lanes.splat(0))
    state.objective += pulls[joined, item] - pulls[left, item]
    for column in range(0, width, lanes.WIDTH):
        weights = lanes.load(state.weights, item, column)
        lanes.store(pulls, left, column, lanes.load(pulls, left, column) - weights)
        lanes.store(pulls, joined, column, lanes.load(pulls, joined, column) + weights)
    state.group[0, item] = joined
    state.sizes[joined] += 1
    state.sizes[left] -= 1
    if state.sizes[left] == 0:
        _close(state, left)
    if state.objective > state.best_objective:
        state.best_objective = state.objective
        for column in range(0, width, lanes.WIDTH):
            lanes.store(state.best_group, 0, column, lanes.load(state.group, 0, column))


@inlined
def _close(state: DenseClusters, empty: int) -> None:
    """The last cluster takes the number of the empty one."""
    state.clusters -= 1
    last = state.clusters
    state.sizes[empty], state.sizes[last] = state.sizes[last], 0
    for column in range(0, state.weights.shape[1], lanes.WIDTH):
        lanes.store(state.pulls, empty, column, lanes.load(state.pulls, last, column))
    for item in range(state.size):
        if state.group[0, item] == last:
            state.group[0, item] = empty
