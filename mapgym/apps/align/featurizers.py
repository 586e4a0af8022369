"""The second version of both featurizers, which `mapgym align` ships. The ids keep the first.

It shows the first version's evidence names that are rewritten, so that signs and numerals count. After the classifier,
rules have the last word on the plain cases: namesakes are linked, and mere look-alikes are not.
"""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from mapgym.learning.neighbours import find_pairs, ranks
from mapgym.tasks.ontology.featurizer import EquivalenceFeaturizer, OntologyFeaturizer
from mapgym.tasks.ontology.taxonomy import TaxonomyPair
from mapgym.tasks.pairwise import CLASSIFIER, Evidence, Knowledge, Scored

SURE = 2.0  # the least logit of two namesakes. From here on, an agent may not drop a pair that leads its rivals.
LIKELY = 0.5  # the least for a source's first choice in a crosswalk, if its name says that it is a kind of that
DOUBTFUL = -0.64  # the most for look-alikes: just below the shipped threshold of 0.35, so a review has them early
RULED_OUT = -3.0  # the most for a namesake's rival, or where numbers or signs differ; such a pair is not checked again
SHORTLIST = 44  # targets for each source of a crosswalk. Memory grows with it.
TELLING_INSTANCES = 0.5  # with this cosine of their instances, look-alikes are left to the classifier


class Reading(NamedTuple):
    """What the second version keeps of a problem between its steps."""

    problem: TaxonomyPair  # rewritten
    is_namesake: np.ndarray  # by pair
    first_version: Any  # the `extra` of its evidence


def _as_first_version(evidence: Evidence) -> Evidence:
    return evidence._replace(extra=evidence.extra.first_version)


def _names(problem: TaxonomyPair, pair: np.ndarray) -> list[tuple[str, ...]]:
    """The source's and the target's, each with its label first."""
    source, target = problem.by_side(pair).tolist()
    return [(each.name, *each.synonyms) for each in (problem.source.item(source), problem.target.item(target))]


class _Rules(OntologyFeaturizer):
    """Stands before a first version's class among the bases."""

    VERSION = 2
    FEATURES = (CLASSIFIER,)

    @classmethod
    def _evidence(cls, problem: TaxonomyPair, knowledge: Knowledge) -> Evidence:
        from mapgym.apps.align.names import namesakes, spelling  # they need SciPy, which a warm start does without

        speller = spelling.Speller.of(problem)
        rewritten = spelling.rewritten(problem, speller)
        equal = namesakes.namesakes(problem, rewritten)
        glossary = tuple((speller.rewritten(a), speller.rewritten(b)) for a, b in knowledge.glossary)
        rewritten = dataclasses.replace(rewritten, hints=[*problem.hints, *equal.tolist()])
        evidence = cls._first_evidence(rewritten, knowledge._replace(glossary=glossary))
        for name, column in evidence.columns.items():  # halves the memory of a large crosswalk
            evidence.columns[name] = column.astype(np.float32)
        is_namesake = find_pairs(equal, *problem.by_side(evidence.pairs).T) >= 0
        return evidence._replace(extra=Reading(rewritten, is_namesake, evidence.extra))

    @classmethod
    def _first_evidence(cls, rewritten: TaxonomyPair, knowledge: Knowledge) -> Evidence:
        return super()._evidence(rewritten, knowledge)

    @classmethod
    def _context(cls, problem: TaxonomyPair, evidence: Evidence, logit: np.ndarray) -> list[np.ndarray]:
        columns = super()._context(problem, _as_first_version(evidence), logit)
        return [column.astype(np.float32) for column in columns]

    def _instance(self, problem: TaxonomyPair, evidence: Evidence, logit: np.ndarray) -> Any:
        return super()._instance(problem, _as_first_version(evidence), logit)

    def scored(self, problem: Any) -> Scored:
        scored = super().scored(problem)
        evidence, logit = scored.evidence, scored.unadapted.copy()
        logit[self._likely(problem, evidence, logit)] = LIKELY
        sure = evidence.extra.is_namesake & ~self._contradicted(problem, evidence)
        logit[sure] = np.maximum(logit[sure], SURE)
        ends = problem.exclusive_ends(evidence.pairs)
        refused = ~sure & np.isin(ends, evidence.pairs[sure]).any(axis=1)
        logit[refused] = np.minimum(logit[refused], RULED_OUT)
        is_open = ~evidence.extra.is_namesake & ~refused & (np.maximum(logit, scored.logit) > RULED_OUT)
        for row in np.flatnonzero(is_open).tolist():
            if (ceiling := self._ceiling(problem, evidence, row)) is not None:
                logit[row] = min(logit[row], ceiling)
                refused[row] = True
        return self.rescored(scored._replace(unadapted=logit, sure=logit >= SURE, refused=refused))

    def _likely(self, problem: TaxonomyPair, evidence: Evidence, logit: np.ndarray) -> list[int]:
        """The rows whose names speak for a link."""
        return []

    def _contradicted(self, problem: TaxonomyPair, evidence: Evidence) -> np.ndarray:
        """By pair: whether the structure clearly says that two namesakes differ."""
        return np.zeros(len(evidence.pairs), bool)

    def _ceiling(self, problem: TaxonomyPair, evidence: Evidence, row: int) -> float | None:
        """The most that a pair's logit may be, if its names speak against a link."""
        raise NotImplementedError


class OntologyFeaturizerV2(_Rules):
    """For crosswalks."""

    NAME = "ontology-2"

    @classmethod
    def _first_evidence(cls, rewritten: TaxonomyPair, knowledge: Knowledge) -> Evidence:
        from mapgym.tasks.ontology import lexical

        return lexical.evidence(rewritten, knowledge, shortlist=SHORTLIST)

    def _likely(self, problem: TaxonomyPair, evidence: Evidence, logit: np.ndarray) -> list[int]:
        from mapgym.apps.align.names import lookalikes

        sources, logit = evidence.pairs[:, 0], logit.copy()
        for row in np.flatnonzero(ranks(sources, logit) == 0).tolist():
            if self._ceiling(problem, evidence, row) == RULED_OUT:  # then the second choice has its turn
                logit[row] = -np.inf
        firsts = np.flatnonzero((ranks(sources, logit) == 0) & (logit < LIKELY))
        names = (_names(evidence.extra.problem, pair) for pair in evidence.pairs[firsts])
        return [row for row, (a, b) in zip(firsts.tolist(), names, strict=True) if lookalikes.is_a_kind_of(a[0], b[0])]

    def _ceiling(self, problem: TaxonomyPair, evidence: Evidence, row: int) -> float | None:
        from mapgym.apps.align.names import lookalikes, opposites

        a, b = (names[0] for names in _names(evidence.extra.problem, evidence.pairs[row]))
        written = (names[0] for names in _names(problem, evidence.pairs[row]))
        has_other_numbers = lookalikes.differ_in_numbers(a, b) and not lookalikes.is_range(b)
        if has_other_numbers or lookalikes.differ_in_signs_alone(*written) or opposites.are_opposites(a, b):
            return RULED_OUT
        if evidence.columns["instances.of_best"][row] >= TELLING_INSTANCES:  # beside the source's other targets
            return None
        return DOUBTFUL if lookalikes.share_only_spelling(a, b) else None


class EquivalenceFeaturizerV2(_Rules, EquivalenceFeaturizer):
    """For links between concepts that are the same."""

    NAME = "equivalence-2"

    @classmethod
    def _evidence(cls, problem: TaxonomyPair, knowledge: Knowledge) -> Evidence:
        from mapgym.apps.align import differences

        evidence = super()._evidence(problem, knowledge)
        columns = evidence.columns
        # The first version expects a property's domain and range to agree. Where none is stated, only its name counts.
        source, target = (
            np.array([bool(side.item(item).domain or side.item(item).range) for item in range(len(side.items))], bool)
            for side in (problem.source, problem.target)
        )
        i, j = problem.by_side(evidence.pairs).T
        for name in ("property", "property.equal"):
            columns[name] *= source[i] & target[j]
        columns |= differences.compared(evidence.extra.first_version, columns)
        return evidence

    @classmethod
    def _context(cls, problem: TaxonomyPair, evidence: Evidence, logit: np.ndarray) -> list[np.ndarray]:
        from mapgym.apps.align import differences

        return [*super()._context(problem, evidence, logit), *differences.prevalence(problem, evidence, logit)]

    def _contradicted(self, problem: TaxonomyPair, evidence: Evidence) -> np.ndarray:
        from mapgym.tasks.ontology import equivalence

        reading = evidence.extra
        return equivalence.contradicted(problem.by_side(evidence.pairs), reading.first_version, reading.is_namesake)

    def _ceiling(self, problem: TaxonomyPair, evidence: Evidence, row: int) -> float | None:
        from mapgym.apps.align.names import lookalikes, opposites

        reading = evidence.extra
        written, rewritten = (_names(each, evidence.pairs[row]) for each in (problem, reading.problem))
        first, second = lookalikes.closest(*rewritten)
        a, b = rewritten[0][first], rewritten[1][second]
        if lookalikes.differ_in_numbers(a, b) or lookalikes.differ_in_signs(written[0][first], written[1][second]):
            return RULED_OUT
        if lookalikes.differ_in_numbers_alone(rewritten[0][0], rewritten[1][0]) or opposites.are_opposites(a, b):
            return RULED_OUT
        if evidence.columns["instances"][row] >= TELLING_INSTANCES:
            return None
        is_weak = lookalikes.rest_on_spelling(a, b, reading.first_version.wording.synonyms)
        return DOUBTFUL if is_weak or lookalikes.differ_in_head(a, b) else None
