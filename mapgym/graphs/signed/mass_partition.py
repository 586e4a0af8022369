"""A partition of a graph whose absent pairs have a weight. Only annealing and descent use it."""

from mapgym.compiled.jit import compiled, inlined
from mapgym.compiled.records import Floats
from mapgym.graphs.signed import partition as listed
from mapgym.graphs.signed.partition import SignedPartition
from mapgym.graphs.walks import position as walks


class MassPartition(SignedPartition):
    """Its graph has the listed pairs' excess over `absent`. Its objective is right but for a constant."""

    absent: float
    masses: Floats  # by item
    cluster_masses: Floats


@inlined
def _absent_gain(partition: MassPartition, item: int, cluster: int) -> float:
    mass = partition.masses[item]
    company = partition.cluster_masses[partition.group[item]] - mass
    return partition.absent * mass * (partition.cluster_masses[cluster] - company)


@walks.relocate.register(MassPartition)
@compiled
def relocate(partition: MassPartition, item: int, cluster: int) -> None:
    if partition.sums_exactly:
        walks.add_exactly(partition, _absent_gain(partition, item, cluster))
    else:
        partition.objective += _absent_gain(partition, item, cluster)
    partition.cluster_masses[partition.group[item]] -= partition.masses[item]
    partition.cluster_masses[cluster] += partition.masses[item]
    listed.relocate(partition, item, cluster)


@walks.list_options.register(MassPartition)
@inlined
def list_options(partition: MassPartition, item: int) -> int:
    count = listed.list_options(partition, item) if partition.absent < 0 else _list_all(partition, item)
    for k in range(count):
        partition.option_gains[k] += _absent_gain(partition, item, partition.option_groups[k])
    return count


@compiled
def _list_all(partition: MassPartition, item: int) -> int:
    """Where absent pairs attract, a cluster without a neighbour of the item is an option too."""
    own = partition.group[item]
    count = 0
    for place in range(partition.clusters + (partition.sizes[own] > 1)):
        cluster = partition.order[place]
        if cluster != own:
            partition.option_groups[count] = cluster
            partition.option_gains[count] = listed.gain_of(partition, item, cluster)
            count += 1
    return count
