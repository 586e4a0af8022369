"""Each entity's best candidates. They follow the state: a candidate is a neighbour of a neighbour's partner."""

import numpy as np

from mapgym.compiled.jit import compiled, inlined, wide
from mapgym.compiled.records import Floats, Ints, IntTable, LaneTable, Record, zero_table
from mapgym.graphs.alignment.agreement import KindAgreement
from mapgym.graphs.alignment.graph import BACK_CELL, NEIGHBOUR, NOBODY, WEIGHT, TwoGraphs, cell_of, closeness, kind_of
from mapgym.graphs.alignment.matching import Matching

LISTED = 6
EVIDENCE, SHARED = range(2)  # the columns of `Shortlists.sums`


class Shortlists(Record):
    """A list is made when it is needed, and holds until a neighbour's link or the agreement changes.

    The *evidence* for a link is a sum over the neighbours that agree, where both edges from them are telling: the two
    edges' weights, times the strength of their kinds. That sum is multiplied by the `closeness` of the two degrees.
    Entities with a given link are nobody's candidates.
    """

    # By entity
    length: Ints
    candidate: IntTable  # the best first
    evidence: LaneTable
    shared: IntTable  # the neighbours that the evidence comes from
    mass: Floats  # the sum of the squared evidence of all its candidates, listed or not
    expected: Floats  # how many of its linked neighbours would agree with a right link
    # Scratch
    sums: LaneTable  # by entity, its evidence and its shared neighbours; all 0 between uses
    met: Ints


def no_shortlists(size: int) -> Shortlists:
    return Shortlists(
        length=np.zeros(size, np.int32),
        candidate=np.zeros((size, LISTED), np.int32),
        evidence=zero_table((size, LISTED)),
        shared=np.zeros((size, LISTED), np.int32),
        mass=np.zeros(size),
        expected=np.zeros(size),
        sums=zero_table((size, 2)),
        met=np.zeros(size + 1, np.int32),
    )


@inlined
def update(lists: Shortlists, matching: Matching, agreement: KindAgreement, entity: int) -> None:
    if not matching.is_listed[entity]:
        _make_list(lists, matching, agreement, wide(entity))
        matching.is_listed[entity] = True


@compiled
def _make_list(lists: Shortlists, matching: Matching, agreement: KindAgreement, entity: int) -> None:
    """This is most of a step's time. Arrays are named before the loops, or each use would read the record again."""
    graph = matching.graph
    sums, met, strength = lists.sums, lists.met, agreement.strength
    telling, telling_weight = graph.telling, graph.telling_weight
    count = 0
    expected = 0.0
    for edge in range(graph.first[entity], graph.first[entity + 1]):
        partner = matching.partner[graph.neighbour[edge]]
        if partner == NOBODY:
            continue
        expected += agreement.survival[kind_of(graph, edge)]
        cell, weight = cell_of(graph, edge), float(graph.edge[edge, WEIGHT])
        if weight > 0:
            for twin in range(graph.first_telling[partner], graph.first_telling[partner + 1]):
                candidate = telling[twin, NEIGHBOUR]
                met[count] = candidate
                count += int(sums[candidate, SHARED] == 0)
                sums[candidate, EVIDENCE] += weight * telling_weight[twin] * strength[cell + telling[twin, BACK_CELL]]
                sums[candidate, SHARED] += 1
    lists.expected[entity] = expected
    _keep_best(lists, graph, entity, count)


@inlined
def _keep_best(lists: Shortlists, graph: TwoGraphs, entity: int, count: int) -> None:
    """From the first `count` of `met`. It clears their sums."""
    sums, met, given, root_degree = lists.sums, lists.met, graph.given, graph.root_degree
    candidates, evidences, shares = lists.candidate, lists.evidence, lists.shared
    length = 0
    mass = 0.0
    least = 0.0
    for k in range(count):
        candidate = met[k]
        evidence = sums[candidate, EVIDENCE] * closeness(root_degree[entity], root_degree[candidate])
        evidence *= given[candidate] == NOBODY
        mass += evidence * evidence
        if evidence > least:
            length = min(length + 1, LISTED)
            place = length - 1
            while place > 0 and evidence > evidences[entity, place - 1]:
                candidates[entity, place] = candidates[entity, place - 1]
                evidences[entity, place] = evidences[entity, place - 1]
                shares[entity, place] = shares[entity, place - 1]
                place -= 1
            candidates[entity, place] = candidate
            evidences[entity, place] = evidence
            shares[entity, place] = int(sums[candidate, SHARED])
            if length == LISTED:
                least = float(evidences[entity, LISTED - 1])
        sums[candidate, EVIDENCE] = sums[candidate, SHARED] = 0
    lists.length[entity] = length
    lists.mass[entity] = mass
