"""After the classifier, rules have the last word on the plain cases: namesakes are linked, and look-alikes are not."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from mapgym.apps.align import relatedness
from mapgym.apps.align.names import lookalikes, opposites
from mapgym.learning import text
from mapgym.learning.logistic import sigmoid
from mapgym.learning.neighbours import ranks
from mapgym.tasks.ontology.equivalence import Surroundings, clashes
from mapgym.tasks.ontology.taxonomy import TaxonomyPair
from mapgym.tasks.pairwise import Evidence, Scored

SURE = 2.0  # the least logit of two namesakes. From here on, an agent may not drop a pair that leads its rivals.
LIKELY = 0.5  # the least for a source's first choice in a crosswalk, if its name says that it is a kind of that
DOUBTFUL = -0.64  # the most for look-alikes: just below the shipped threshold of 0.35, so a review has them early
RULED_OUT = -3.0  # the most for a namesake's rival, or where numbers or signs differ; such a pair is not checked again
TELLING_INSTANCES = 0.5  # with this cosine of their instances, look-alikes are left to the classifier

# The most that the logit of the evidence's pair in this row may be, or None if its names do not speak against a link
Ceiling = Callable[[TaxonomyPair, Evidence, int], float | None]


def favour_kinds(problem: TaxonomyPair, scored: Scored) -> Scored:
    """A source's first choice is likely if its label says that it is a kind of that, as green tea is tea."""
    evidence, logit = scored.evidence, scored.unadapted.copy()
    sources, eligible = evidence.pairs[:, 0], logit.copy()
    for row in np.flatnonzero(ranks(sources, logit) == 0).tolist():
        if _labels_conflict(problem, evidence, row):  # then the second choice has its turn
            eligible[row] = -np.inf
    for row in np.flatnonzero((ranks(sources, eligible) == 0) & (eligible < LIKELY)).tolist():
        if lookalikes.is_a_kind_of(*_labels(evidence.for_rules.respelled, evidence.pairs[row])):
            logit[row] = LIKELY
    return scored._replace(unadapted=logit)


def link_namesakes(problem: TaxonomyPair, scored: Scored) -> Scored:
    """Two namesakes are sure, and their rivals are ruled out."""
    return _linked(problem, scored, scored.evidence.for_rules.is_namesake)


def link_uncontradicted_namesakes(problem: TaxonomyPair, scored: Scored) -> Scored:
    """As `link_namesakes`, but for those that the structure clearly says are different things."""
    evidence = scored.evidence
    is_namesake = evidence.for_rules.is_namesake
    is_contradicted = _contradicted(problem.by_side(evidence.pairs), evidence.extra, is_namesake)
    return _linked(problem, scored, is_namesake & ~is_contradicted)


def doubt_lookalike_labels(problem: TaxonomyPair, scored: Scored) -> Scored:
    """For a crosswalk: labels that conflict are ruled out, and those that share only their spelling are doubtful."""
    return _capped(problem, scored, _ceiling_by_labels)


def doubt_lookalike_names(problem: TaxonomyPair, scored: Scored) -> Scored:
    """For equivalences: the same, by stricter tests of the two closest labels or synonyms."""
    return _capped(problem, scored, _ceiling_by_closest_names)


def doubt_unrelated_ontologies(problem: TaxonomyPair, scored: Scored) -> Scored:
    """If the two are not about the same things, only concepts of the same name are linked."""
    names = scored.evidence.for_rules
    return doubted(scored, relatedness.unfounded(names.respelled, scored.evidence) & ~names.is_namesake)


def doubt_targets_by_default(problem: TaxonomyPair, scored: Scored) -> Scored:
    """For a crosswalk: a source stays unlinked if its best target is merely the least bad one."""
    is_baseless = relatedness.without_a_trace(scored.evidence)
    return doubted(scored, is_baseless & ~scored.evidence.for_rules.is_namesake)


def doubted(scored: Scored, chosen: np.ndarray) -> Scored:
    """These pairs are refused, and their logits fall below `DOUBTFUL`. They keep their order, for the review."""
    chance = np.maximum(sigmoid(scored.unadapted) * sigmoid(np.array(DOUBTFUL)), 1e-9)
    logit = np.where(chosen & ~_refused(scored), np.log(chance / (1 - chance)), scored.unadapted)
    return scored._replace(unadapted=logit, refused=_refused(scored) | chosen)


def insist_on_sure_links(problem: TaxonomyPair, scored: Scored) -> Scored:
    """Whether a rule or the classifier has made a pair sure, the agent has no say in it."""
    return scored._replace(sure=scored.unadapted >= SURE)


def _linked(problem: TaxonomyPair, scored: Scored, chosen: np.ndarray) -> Scored:
    pairs, logit = scored.evidence.pairs, scored.unadapted.copy()
    logit[chosen] = np.maximum(logit[chosen], SURE)
    is_rival = ~chosen & np.isin(problem.exclusive_ends(pairs), pairs[chosen]).any(axis=1)
    logit[is_rival] = np.minimum(logit[is_rival], RULED_OUT)
    return scored._replace(unadapted=logit, refused=_refused(scored) | is_rival)


def _capped(problem: TaxonomyPair, scored: Scored, ceiling_of: Ceiling) -> Scored:
    """Namesakes are left alone. So are pairs that have no chance anyway, even with what a user's labels taught."""
    evidence, logit, refused = scored.evidence, scored.unadapted.copy(), _refused(scored)
    is_open = ~evidence.for_rules.is_namesake & ~refused & (np.maximum(logit, scored.logit) > RULED_OUT)
    for row in np.flatnonzero(is_open).tolist():
        if (ceiling := ceiling_of(problem, evidence, row)) is not None:
            logit[row] = min(logit[row], ceiling)
            refused[row] = True
    return scored._replace(unadapted=logit, refused=refused)


def _refused(scored: Scored) -> np.ndarray:
    """By pair, in an array of its own: whether an earlier rule has refused it."""
    return np.zeros(len(scored.logit), bool) if scored.refused is None else scored.refused.copy()


def _ceiling_by_labels(problem: TaxonomyPair, evidence: Evidence, row: int) -> float | None:
    if _labels_conflict(problem, evidence, row):
        return RULED_OUT
    if evidence.columns["instances.of_best"][row] >= TELLING_INSTANCES:  # beside the source's other targets
        return None
    labels = _labels(evidence.for_rules.respelled, evidence.pairs[row])
    return DOUBTFUL if lookalikes.share_only_spelling(*labels) else None


def _labels_conflict(problem: TaxonomyPair, evidence: Evidence, row: int) -> bool:
    """Whether a crosswalk's two labels have other numbers or signs, or are opposites. It is worked out only once."""
    known = evidence.for_rules.labels_conflict
    if row not in known:
        a, b = _labels(evidence.for_rules.respelled, evidence.pairs[row])
        known[row] = (
            (lookalikes.differ_in_numbers(a, b) and not lookalikes.is_range(b))
            or lookalikes.differ_in_signs_alone(*_labels(problem, evidence.pairs[row]))
            or opposites.are_opposites(a, b)
        )
    return known[row]


def _ceiling_by_closest_names(problem: TaxonomyPair, evidence: Evidence, row: int) -> float | None:
    written, respelled = (_names(each, evidence.pairs[row]) for each in (problem, evidence.for_rules.respelled))
    first, second = lookalikes.closest(*respelled)
    a, b = respelled[0][first], respelled[1][second]
    if lookalikes.differ_in_numbers(a, b) or lookalikes.differ_in_signs(written[0][first], written[1][second]):
        return RULED_OUT
    if lookalikes.differ_in_numbers_alone(respelled[0][0], respelled[1][0]) or opposites.are_opposites(a, b):
        return RULED_OUT
    if evidence.columns["instances"][row] >= TELLING_INSTANCES:
        return None
    is_weak = lookalikes.rest_on_spelling(a, b, evidence.extra.wording.synonyms)
    return DOUBTFUL if is_weak or lookalikes.differ_in_head(a, b) else None


def _names(problem: TaxonomyPair, pair: np.ndarray) -> list[tuple[str, ...]]:
    """The source's and the target's, each with its label first."""
    source, target = problem.by_side(pair).tolist()
    return [(each.name, *each.synonyms) for each in (problem.source.item(source), problem.target.item(target))]


def _labels(problem: TaxonomyPair, pair: np.ndarray) -> tuple[str, str]:
    source, target = _names(problem, pair)
    return source[0], target[0]


def _contradicted(pairs: np.ndarray, around: Surroundings, is_namesake: np.ndarray) -> np.ndarray:
    """By pair: whether the links between namesakes speak clearly against it.

    They do if its classes fall under disjoint ones. For properties, they do if both have a domain, and neither the two
    domains nor their neighbours in the hierarchy are linked, though one of them is linked elsewhere; and so for ranges.
    """
    source, target = around.source, around.target
    shape = (source.above.shape[0], target.above.shape[0])
    links = sparse.csr_array((np.ones(is_namesake.sum()), tuple(pairs[is_namesake].T)), shape)
    found = np.zeros(len(pairs), bool)
    pairs = pairs[is_namesake]
    speaks_against = clashes(pairs, around, links) > 0
    for own, other in ((source.domain, target.domain), (source.range, target.range)):
        stated = (own.sum(axis=1)[pairs[:, 0]] > 0) & (other.sum(axis=1)[pairs[:, 1]] > 0)
        linked = (own @ links.sum(axis=1))[pairs[:, 0]] + (other @ links.sum(axis=0))[pairs[:, 1]] > 0
        speaks_against |= stated & linked & (text.dots(own @ links, other, pairs) == 0)
    found[is_namesake] = speaks_against
    return found
