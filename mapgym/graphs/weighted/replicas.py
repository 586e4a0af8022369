"""Annealing sixteen cuts of one graph at once, in single precision. A sweep costs little more than that of one cut.

As the temperature falls, the worst replica is now and then replaced by a copy of the best, as in population annealing.
"""

import math

import numpy as np

from mapgym.compiled import lanes
from mapgym.compiled.jit import inlined, kernel
from mapgym.compiled.records import Floats, Ints, LaneTable, Longs, Record
from mapgym.compiled.rng import Rng, stream_of, uniform
from mapgym.graphs.interface import Assignment
from mapgym.graphs.walks.cooling import Cooling, drawn, exponential_noise
from mapgym.graphs.weighted.adjacency import Adjacency

FALL_PER_COPY = 0.01  # of the logarithm of the temperature


class Spins(Record):
    first: Longs  # these three are those of `Adjacency`
    neighbours: Ints
    weights: LaneTable  # one row
    spins: LaneTable  # by vertex and replica: 1 or -1, for its side
    objectives: Floats  # by replica, less that of the start
    best_objective: float
    best_spins: Floats
    noise: LaneTable
    gains: LaneTable  # scratch, for the sixteen replicas


class Replicas(Cooling):
    def __init__(self, graph: Adjacency, scale: float, start: Assignment, rng: np.random.Generator) -> None:
        self.sweep = self.least_stretch = graph.size
        self._scale = scale
        self._stream = stream_of(rng)
        spins = 2.0 * start - 1
        self._state = Spins(
            first=graph.first,
            neighbours=graph.neighbours,
            weights=graph.weights[None, :] / scale,
            spins=spins.astype(np.float32)[:, None].repeat(lanes.WIDTH, axis=1),
            objectives=np.zeros(lanes.WIDTH),
            best_objective=-np.inf,
            best_spins=spins,
            noise=exponential_noise(),
            gains=np.zeros((1, lanes.WIDTH)),
        )

    def advance(self, proposals: int, hot: float, cold: float) -> None:
        _anneal(self._state, self._stream, math.ceil(proposals / self.sweep), hot / self._scale, cold / self._scale)

    def best(self) -> Assignment:
        return (self._state.best_spins > 0).astype(np.int64)


@kernel
def _anneal(state: Spins, rng: Rng, sweeps: int, hot: float, cold: float) -> None:
    objectives = state.objectives
    copying = math.log(hot / cold) / sweeps / FALL_PER_COPY  # its chance after a sweep
    for sweep in range(sweeps):
        _sweep(state, rng, hot * (cold / hot) ** (sweep / sweeps))
        leader = last = 0
        for replica in range(lanes.WIDTH):
            objectives[replica] += state.gains[0, replica]
            leader = replica if objectives[replica] > objectives[leader] else leader
            last = replica if objectives[replica] < objectives[last] else last
        if objectives[leader] > state.best_objective:
            state.best_objective = objectives[leader]
            for vertex in range(len(state.best_spins)):
                state.best_spins[vertex] = state.spins[vertex, leader]
        if uniform(rng) < copying:
            objectives[last] = objectives[leader]
            for vertex in range(len(state.best_spins)):
                state.spins[vertex, last] = state.spins[vertex, leader]


@inlined
def _sweep(state: Spins, rng: Rng, temperature: float) -> None:
    """By the Metropolis rule. What each replica has gained is left in `gains`."""
    spins = state.spins
    warmth, zero = lanes.splat(temperature), lanes.splat(0)
    total = zero
    for vertex in range(spins.shape[0]):
        field = zero
        for k in range(state.first[vertex], state.first[vertex + 1]):
            field += lanes.splat(state.weights[0, k]) * lanes.load(spins, state.neighbours[k], 0)
        own = lanes.load(spins, vertex, 0)
        gain = own * field
        flips = lanes.above(gain + warmth * drawn(state.noise, rng), zero)
        lanes.store(spins, vertex, 0, lanes.where(flips, zero - own, own))
        total += flips * gain
    lanes.store(state.gains, 0, 0, total)
