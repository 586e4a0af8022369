"""Plain draws, with the exact proposal ratio that Metropolis-Hastings needs.

Given the swept item i, a draw picks a partner j from a distribution that does not depend on the state, and then:

- a single move takes i to j's cluster, or to a new one if they are together;
- a split/merge move merges their clusters, or, if they are together, splits theirs between them. Each other member
  goes with i with a probability that depends on i alone.

The ratio sums over every partner, and over both routes, that lead to the same clustering.
"""

import math

import numpy as np

from mapgym.compiled.jit import compiled, inlined
from mapgym.compiled.records import Floats, Record
from mapgym.compiled.rings import head
from mapgym.compiled.rng import Rng, below, uniform
from mapgym.graphs.clustering.partition import Partition, cluster_size, free_number
from mapgym.graphs.moves import Moves, close, open_length, put

# For each proposer: near_share, single_share, follow_base and follow_gain.
SHARES = {"split-merge": (0.9, 0.5, 0.05, 0.9), "uniform": (0.0, 0.0, 0.5, 0.0), "single": (0.9, 1.0, 0.5, 0.0)}
NO_NEIGHBOUR = -1.0


class Sampler(Record):
    """The distribution of a proposer's plain draws, and its random state."""

    rng: Rng
    near_share: float  # of partners taken from the neighbours; the rest are any other item, so all is reversible
    single_share: float
    follow_base: float  # in a split, a member goes with i with probability base + gain * its affinity to i
    follow_gain: float
    affinity: Floats  # scratch, by item: its affinity to i, or NO_NEIGHBOUR


def new_sampler(proposer: str, size: int) -> Sampler:
    near, single, base, gain = SHARES[proposer]
    return Sampler(
        rng=Rng(state=0),
        near_share=near,
        single_share=single,
        follow_base=base,
        follow_gain=gain,
        affinity=np.full(size, NO_NEIGHBOUR),
    )


@inlined
def mark_neighbours(sampler: Sampler, partition: Partition, item: int, marked: bool) -> None:
    graph = partition.graph
    for entry in range(graph.first[item], graph.first[item + 1]):
        sampler.affinity[graph.neighbour[entry]] = graph.affinity[graph.edge[entry]] if marked else NO_NEIGHBOUR


@inlined
def put_cluster(moves: Moves, partition: Partition, cluster: int, group: int) -> None:
    member = head(partition.members, cluster)
    while member < partition.members.nodes:
        put(moves, member, group)
        member = partition.members.following[member]


@compiled
def draw(sampler: Sampler, partition: Partition, moves: Moves, item: int) -> None:
    """Fill the next row. An instance of one item has no move, and the row stays empty."""
    graph = partition.graph
    if graph.size == 1:
        close(moves, 0.0)
        return
    degree = graph.first[item + 1] - graph.first[item]
    near = sampler.near_share if degree else 0.0
    if uniform(sampler.rng) < near:
        partner = graph.neighbour[graph.first[item] + below(sampler.rng, degree)]
    else:
        partner = (item + 1 + below(sampler.rng, graph.size - 1)) % graph.size
    chances = ((1 - near) / (graph.size - 1), near / max(degree, 1))

    current, other = partition.group[item], partition.group[partner]
    single = uniform(sampler.rng) < sampler.single_share
    mark_neighbours(sampler, partition, item, True)
    if current == other:
        _put_split(sampler, partition, moves, item, partner, single)
        log_ratio = -_log_split_over_merge(sampler, partition, moves, item, other, chances)
    elif single and cluster_size(partition, current) > 1:
        put(moves, item, other)
        log_ratio = math.log(
            _chance(sampler, partition, item, current, chances) / _chance(sampler, partition, item, other, chances)
        )
    else:
        put_cluster(moves, partition, current, other)
        log_ratio = _log_split_over_merge(sampler, partition, moves, item, other, chances)
    mark_neighbours(sampler, partition, item, False)
    close(moves, log_ratio)


@inlined
def _follow_chance(sampler: Sampler, member: int) -> float:
    return sampler.follow_base + sampler.follow_gain * max(sampler.affinity[member], 0.0)


@inlined
def _partner_chance(sampler: Sampler, member: int, chances: tuple[float, float]) -> float:
    """`chances` holds what any item has, and what a neighbour has on top."""
    return chances[0] + chances[1] * (sampler.affinity[member] != NO_NEIGHBOUR)


@inlined
def _chance(sampler: Sampler, partition: Partition, item: int, cluster: int, chances: tuple[float, float]) -> float:
    """The probability that the partner is in `cluster`."""
    total, member = 0.0, head(partition.members, cluster)
    while member < partition.members.nodes:
        if member != item:
            total += _partner_chance(sampler, member, chances)
        member = partition.members.following[member]
    return total


@inlined
def _put_split(sampler: Sampler, partition: Partition, moves: Moves, item: int, partner: int, alone: bool) -> None:
    member = head(partition.members, partition.group[item])
    while member < partition.members.nodes:
        if member == item or (
            not alone and member != partner and uniform(sampler.rng) < _follow_chance(sampler, member)
        ):
            put(moves, member, free_number(partition))
        member = partition.members.following[member]


@compiled
def _log_split_over_merge(
    sampler: Sampler, partition: Partition, moves: Moves, item: int, cluster: int, chances: tuple[float, float]
) -> float:
    """log q(split into A and B) - log q(merge A and B), where A is the open row and B is the rest of `cluster`."""
    log_sides = 0.0  # that every member but i takes the side that it does
    entry = moves.first[moves.rows]
    for k in range(entry, moves.entries):
        if moves.items[k] != item:
            log_sides += math.log(_follow_chance(sampler, moves.items[k]))
    merge = anchored = 0.0
    member = head(partition.members, cluster)
    while member < partition.members.nodes:
        if entry < moves.entries and moves.items[entry] == member:  # A is listed in the members' order
            entry += 1
        else:
            stays, chance = 1 - _follow_chance(sampler, member), _partner_chance(sampler, member, chances)
            log_sides += math.log(stays)
            merge += chance
            anchored += chance / stays  # the partner stays without a draw
        member = partition.members.following[member]
    log_ratio = log_sides + math.log(anchored / merge)
    if open_length(moves) == 1 and sampler.single_share > 0:  # a single move makes the same split, and the same merge
        return math.log(sampler.single_share + (1 - sampler.single_share) * math.exp(log_ratio))
    return log_ratio
