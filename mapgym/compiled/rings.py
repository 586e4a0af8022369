"""Circular linked lists over numbered nodes, with constant-time insertion and removal."""

import numpy as np

from mapgym.compiled.jit import inlined
from mapgym.compiled.records import Fixed, Ints, Record


class Rings(Record):
    """Each node is in at most one ring. Ring `r` is closed by an extra node, `nodes + r`."""

    nodes: Fixed
    following: Ints
    preceding: Ints


def empty_rings(nodes: int, rings: int) -> Rings:
    loops = np.arange(nodes + rings, dtype=np.int32)
    return Rings(nodes=nodes, following=loops, preceding=loops.copy())


@inlined
def head(rings: Rings, ring: int) -> int:
    """The ring's first node. Walk on through `following` while the node is below `nodes`."""
    return rings.following[rings.nodes + ring]


@inlined
def insert(rings: Rings, ring: int, node: int) -> None:
    end = rings.nodes + ring
    first = rings.following[end]
    rings.following[node], rings.preceding[node] = first, end
    rings.following[end] = rings.preceding[first] = node


@inlined
def remove(rings: Rings, node: int) -> None:
    before, after = rings.preceding[node], rings.following[node]
    rings.following[before], rings.preceding[after] = after, before
