"""From two taxonomies to a clustering instance: the featurizers of the ids.

The modules that compare names need SciPy, which a warm start does without. So they are imported where they are used.
"""

from abc import abstractmethod

import numpy as np

import mapgym.tasks.ontology.structure as structure
from mapgym.graphs.clustering import SOURCE, TARGET, Cardinality, ClusteringInstance, PairFeature
from mapgym.graphs.interface import Settings
from mapgym.learning.logistic import sigmoid
from mapgym.learning.neighbours import ranks
from mapgym.tasks.ontology.taxonomy import TaxonomyPair
from mapgym.tasks.pairwise import (
    Evidence,
    Knowledge,
    PairClassifier,
    PairFeaturizer,
    background,
    embedding_feature,
    logit_feature,
)
from mapgym.tasks.pairwise.raw_features import RAW_BACKGROUND, RawEvidence, raw_probability, summed_features
from mapgym.tasks.task import CLASSIFIER, RAW

NEIGHBOURS = 5  # candidate targets per source
RAW_NEIGHBOURS = 12  # more, since a plain similarity ranks them less well than the classifier
STRENGTH = 0.03  # of the classifier
PAPER_COLUMNS = ("stems.name.name", "instances", "substring", "within_levels")  # these get every aggregation
ONE_TARGET = Cardinality(1, TARGET, "at most one target per cluster")
ONE_SOURCE = Cardinality(1, SOURCE, "at most one source per cluster")


def crosswalk_context(problem: TaxonomyPair, evidence: Evidence, logit: np.ndarray) -> list[np.ndarray]:
    return list(structure.context(problem, problem.by_side(evidence.pairs), evidence.extra, logit).values())


def equivalence_context(problem: TaxonomyPair, evidence: Evidence, logit: np.ndarray) -> list[np.ndarray]:
    import mapgym.tasks.ontology.equivalence as equivalence

    return list(equivalence.context(problem.by_side(evidence.pairs), evidence.extra, logit).values())


class TaxonomyFeaturizer(PairFeaturizer):
    """What the two below share. Their instances have the same features, so an agent runs on either."""

    PROBLEM = TaxonomyPair
    FEATURES = (CLASSIFIER, RAW)

    @classmethod
    def settings(cls) -> Settings:
        import mapgym.tasks.ontology.lexical as lexical

        return {
            **super().settings(),
            "neighbours": NEIGHBOURS,
            "shortlist": lexical.SHORTLIST,
            "similar": lexical.SIMILAR,
            "levels": lexical.LEVELS,
            "largest_family": structure.LARGEST_FAMILY,
            "count_bins": structure.COUNT_BINS,
        }

    def _instance(self, problem: TaxonomyPair, evidence: Evidence, logit: np.ndarray) -> ClusteringInstance:
        return scored_alignment(problem, evidence, logit, self.candidates or NEIGHBOURS)

    @abstractmethod
    def _raw_evidence(self, problem: TaxonomyPair) -> RawEvidence: ...

    def _raw_instance(self, problem: TaxonomyPair) -> ClusteringInstance:
        evidence, similarity, cutoff, relative = self._raw_evidence(problem)
        kept = ranks(evidence.pairs[:, 0], similarity) < (self.candidates or RAW_NEIGHBOURS)
        features = summed_features(evidence, kept, without=PAPER_COLUMNS, relative=relative)
        return _alignment(problem, evidence, kept, raw_probability(similarity[kept], cutoff), features, RAW_BACKGROUND)


class OntologyFeaturizer(TaxonomyFeaturizer):
    """For crosswalks, where a source goes to the target that covers it."""

    NAME = "ontology"

    _classifier = PairClassifier(strength=STRENGTH, context=crosswalk_context)

    @staticmethod
    def _evidence(problem: TaxonomyPair, knowledge: Knowledge) -> Evidence:
        import mapgym.tasks.ontology.lexical as lexical

        return lexical.evidence(problem, knowledge)

    def _raw_evidence(self, problem: TaxonomyPair) -> RawEvidence:
        import mapgym.tasks.ontology.raw_evidence as raw_evidence

        return raw_evidence.crosswalk(problem, self.knowledge)


class EquivalenceFeaturizer(TaxonomyFeaturizer):
    """For links between concepts that are the same, which most concepts lack."""

    NAME = "equivalence"

    _classifier = PairClassifier(strength=STRENGTH, context=equivalence_context)

    @classmethod
    def settings(cls) -> Settings:
        import mapgym.tasks.ontology.equivalence as equivalence
        import mapgym.tasks.ontology.relatives as relatives

        return {
            **super().settings(),
            "shortlist": equivalence.SHORTLIST,
            "names": equivalence.MOST_NAMES,
            "relatives": (relatives.DECAY, relatives.LEVELS, relatives.ALL_LEVELS),
        }

    @staticmethod
    def _evidence(problem: TaxonomyPair, knowledge: Knowledge) -> Evidence:
        import mapgym.tasks.ontology.equivalence as equivalence

        return equivalence.evidence(problem, knowledge)

    def _raw_evidence(self, problem: TaxonomyPair) -> RawEvidence:
        import mapgym.tasks.ontology.raw_evidence as raw_evidence

        return raw_evidence.equivalences(problem, self.knowledge)


def scored_alignment(
    problem: TaxonomyPair, evidence: Evidence, logit: np.ndarray, candidates: int = NEIGHBOURS
) -> ClusteringInstance:
    """Each source keeps its likeliest targets."""
    rank = ranks(evidence.pairs[:, 0], logit)
    kept = rank < candidates
    features = [
        logit_feature(logit[kept]),
        PairFeature("first_choice", rank[kept] == 0, "sum"),
        PairFeature("path_tfidf", evidence.columns["runs.path"][kept], "sum"),
        embedding_feature(evidence, kept),
    ]
    return _alignment(problem, evidence, kept, sigmoid(logit[kept]), features, background(logit[~kept]))


def _alignment(
    problem: TaxonomyPair,
    evidence: Evidence,
    kept: np.ndarray,
    probability: np.ndarray,
    further: list[PairFeature],
    background: float,
) -> ClusteringInstance:
    """The `kept` pairs as candidates, with the extractors of the first paper's Table 1 and `further` ones."""
    from mapgym.tasks.ontology.lexical import instance_texts

    pairs = evidence.pairs[kept]
    names, instances, substring, within_levels = (evidence.columns[name][kept] for name in PAPER_COLUMNS)
    taxonomies = (problem.source, problem.target)
    has_instances = [bool(text) for taxonomy in taxonomies for text in instance_texts(taxonomy)]
    similar = evidence.extra if isinstance(evidence.extra, structure.Similar) else evidence.extra.similar
    features = [
        PairFeature("name_tfidf", names),
        PairFeature("instance_tfidf", instances, applies=has_instances),
        PairFeature("substring", substring, "boolean"),
        PairFeature("within_levels", within_levels, "boolean"),
        *further,
        *structure.link_features(problem, problem.by_side(pairs), similar),
    ]
    return ClusteringInstance(
        [taxonomy.concepts[item].name for taxonomy in taxonomies for item in taxonomy.items],
        pairs,
        probability,
        features,
        sides=np.repeat([SOURCE, TARGET], [len(taxonomy.items) for taxonomy in taxonomies]),
        constraints=[ONE_TARGET, ONE_SOURCE] if problem.one_to_one else [ONE_TARGET],
        background=background,
        name=problem.name,
    )
