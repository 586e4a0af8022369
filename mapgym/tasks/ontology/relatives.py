"""How the items of one taxonomy stand to each other, as sparse matrices with a row and a column for each."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from mapgym.tasks.ontology.structure import LARGEST_FAMILY
from mapgym.tasks.ontology.taxonomy import Taxonomy

DECAY, LEVELS, ALL_LEVELS = 0.6, 3, 12


class Relatives(NamedTuple):
    above: sparse.csr_array  # ancestors by every parent, the nearer weighing more
    below: sparse.csr_array
    siblings: sparse.csr_array
    lineage: sparse.csr_array  # an item and its ancestors
    excluded: sparse.csr_array  # what any of those is disjoint with
    domain: sparse.csr_array  # a property's, and less so their neighbours in the hierarchy
    range: sparse.csr_array
    properties: sparse.csr_array  # those that a class is the domain or range of


def relatives(taxonomy: Taxonomy) -> Relatives:
    count = len(taxonomy.concepts)

    def matrix(lists: list[tuple[int, ...]]) -> sparse.csr_array:
        entries = np.array([(own, other) for own, others in enumerate(lists) for other in others], int).reshape(-1, 2)
        return sparse.csr_array((np.ones(len(entries)), tuple(entries.T)), (count, count)).minimum(1)

    parents = matrix([concept.parents for concept in taxonomy.concepts])
    own = sparse.eye_array(count, format="csr")
    above, lineage, level = 0 * own, own, own
    for height in range(ALL_LEVELS):
        level = (level @ parents).minimum(1)
        above, lineage = above.maximum(level * DECAY**height) if height < LEVELS else above, lineage.maximum(level)
    above = _without_own(above)
    few = parents @ sparse.diags_array(1.0 * (parents.sum(axis=0) <= LARGEST_FAMILY))
    disjoint, domain, reach = (
        matrix([tuple(getattr(concept, name)) for concept in taxonomy.concepts])
        for name in ("disjoint", "domain", "range")
    )
    near = own + 0.5 * (parents + few.T)
    found = (
        *(above, above.T, _without_own((few @ few.T).minimum(1)) / 2, lineage, lineage @ (disjoint + disjoint.T)),
        *(domain @ near, reach @ near, (domain + reach).T),
    )
    return Relatives(*(sparse.csr_array(each)[taxonomy.items][:, taxonomy.items] for each in found))


def _without_own(matrix: sparse.csr_array) -> sparse.csr_array:
    return matrix - sparse.diags_array(matrix.diagonal())
