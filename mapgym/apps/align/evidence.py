"""What the classifiers of `align` read: the evidence of the ids, and for equivalences some more columns.

All of it is kept in single precision, which halves the memory of a large crosswalk.
"""

from typing import NamedTuple

import numpy as np

from mapgym.apps.align import differences
from mapgym.apps.align.rewriting import Respelled
from mapgym.learning.neighbours import find_pairs
from mapgym.tasks.ontology import equivalence, lexical
from mapgym.tasks.ontology.featurizer import crosswalk_context, equivalence_context
from mapgym.tasks.ontology.taxonomy import TaxonomyPair
from mapgym.tasks.pairwise import Evidence, Knowledge

SHORTLIST = 44  # targets for each source of a crosswalk. Memory grows with it.


class NameEvidence(NamedTuple):
    """What the rules read, as the evidence's `for_rules`."""

    respelled: TaxonomyPair
    is_namesake: np.ndarray  # by pair
    labels_conflict: dict[int, bool]  # by pair, for those that a rule has asked about


def of_crosswalk(problem: Respelled, knowledge: Knowledge) -> Evidence:
    return _completed(lexical.evidence(problem.problem, problem.knowledge(knowledge), shortlist=SHORTLIST), problem)


def of_equivalence(problem: Respelled, knowledge: Knowledge) -> Evidence:
    evidence = _completed(equivalence.evidence(problem.problem, problem.knowledge(knowledge)), problem)
    columns = evidence.columns
    # These two columns expect a property's domain and range to agree. Where none is stated, only its name counts.
    have_ends = _have_domain_or_range(problem.problem, evidence.pairs)
    for name in ("property", "property.equal"):
        columns[name] *= have_ends
    columns |= differences.compared(evidence.extra, columns)
    return evidence


def context_of_crosswalk(problem: TaxonomyPair, evidence: Evidence, logit: np.ndarray) -> list[np.ndarray]:
    return [column.astype(np.float32) for column in crosswalk_context(problem, evidence, logit)]


def context_of_equivalence(problem: TaxonomyPair, evidence: Evidence, logit: np.ndarray) -> list[np.ndarray]:
    columns = [column.astype(np.float32) for column in equivalence_context(problem, evidence, logit)]
    return [*columns, *differences.prevalence(problem, evidence, logit)]


def _completed(evidence: Evidence, problem: Respelled) -> Evidence:
    """In single precision, and with what the rules read."""
    for name, column in evidence.columns.items():  # one at a time, so that no second copy of them all is held
        evidence.columns[name] = column.astype(np.float32)
    is_namesake = find_pairs(problem.namesakes, *problem.problem.by_side(evidence.pairs).T) >= 0
    return evidence._replace(for_rules=NameEvidence(problem.problem, is_namesake, {}))


def _have_domain_or_range(problem: TaxonomyPair, pairs: np.ndarray) -> np.ndarray:
    """By pair: whether both its concepts state one."""
    source, target = (
        np.array([bool(side.item(item).domain or side.item(item).range) for item in range(len(side.items))], bool)
        for side in (problem.source, problem.target)
    )
    i, j = problem.by_side(pairs).T
    return source[i] & target[j]
