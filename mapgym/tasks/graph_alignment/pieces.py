"""Cutting a small pair of graphs out of a large one."""

import numpy as np

from mapgym.tasks.graph_alignment.examples import LinkedGraphs

RESTART = 0.15
ROUNDS = 20
DIGITS = 12  # of a rank that count, so that rounding decides nothing


def piece_of(graphs: LinkedGraphs, size: int, stream: np.random.RandomState) -> LinkedGraphs:
    """About `size` entities a side, nearest a random one. Partners count as one node, so no link is cut."""
    sources, targets = len(graphs.source.names), len(graphs.target.names)
    node = np.arange(sources + targets)
    node[sources + graphs.links[:, 1]] = graphs.links[:, 0]
    ends = node[np.concatenate([graphs.source.triples[:, [0, 2]], sources + graphs.target.triples[:, [0, 2]]])]
    nearness = _nearness(ends, len(node), int(graphs.links[stream.randint(len(graphs.links)), 0]))
    order = np.argsort(-nearness.round(DIGITS), kind="stable")
    is_near = np.zeros(len(node), bool)
    is_near[order[np.cumsum(np.bincount(node, minlength=len(node))[order]) <= 2 * size]] = True
    return graphs.within(is_near[node[:sources]], is_near[node[sources:]])


def _nearness(ends: np.ndarray, nodes: int, centre: int) -> np.ndarray:
    """Personalised PageRank, over the root of the degree so that hubs do not fill every piece."""
    here, there = np.concatenate([ends, ends[:, ::-1]]).T
    degree = np.maximum(np.bincount(here, minlength=nodes), 1)
    rank: np.ndarray = np.zeros(nodes)
    for _ in range(ROUNDS):
        rank = (1 - RESTART) * np.bincount(there, (rank / degree)[here], nodes)
        rank[centre] += RESTART
    return rank / np.sqrt(degree)
