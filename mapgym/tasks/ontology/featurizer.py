"""From two taxonomies to a clustering instance."""

from typing import ClassVar

import numpy as np

import mapgym.tasks.ontology.structure as structure
from mapgym.graphs.clustering import SOURCE, TARGET, Cardinality, ClusteringInstance, PairFeature
from mapgym.graphs.interface import Settings
from mapgym.learning.logistic import sigmoid
from mapgym.learning.neighbours import ranks
from mapgym.tasks.ontology.taxonomy import TaxonomyPair
from mapgym.tasks.pairwise import (
    CLASSIFIER,
    Evidence,
    Knowledge,
    PairFeaturizer,
    background,
    embedding_feature,
    logit_feature,
)
from mapgym.tasks.pairwise.raw_features import RAW_BACKGROUND, RawEvidence, raw_probability, summed_features
from mapgym.tasks.task import RAW

NEIGHBOURS = 5  # candidate targets per source
RAW_NEIGHBOURS = 12  # more, since a plain similarity ranks them less well than the classifier
PAPER_COLUMNS = ("stems.name.name", "instances", "substring", "within_levels")  # these get every aggregation
ONE_TARGET = Cardinality(1, TARGET, "at most one target per cluster")
ONE_SOURCE = Cardinality(1, SOURCE, "at most one source per cluster")


class OntologyFeaturizer(PairFeaturizer):
    """For crosswalks, where a source goes to the target that covers it."""

    NAME = "ontology"
    PROBLEM = TaxonomyPair
    FEATURES: ClassVar[tuple[str, ...]] = (CLASSIFIER, RAW)
    STRENGTH = 0.03
    ROUNDS = 2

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

    @staticmethod
    def _evidence(problem: TaxonomyPair, knowledge: Knowledge) -> Evidence:
        import mapgym.tasks.ontology.lexical as lexical  # needs SciPy, which a warm start does without

        return lexical.evidence(problem, knowledge)

    @staticmethod
    def _context(problem: TaxonomyPair, evidence: Evidence, logit: np.ndarray) -> list[np.ndarray]:
        return list(structure.context(problem, problem.by_side(evidence.pairs), evidence.extra, logit).values())

    def _instance(self, problem: TaxonomyPair, evidence: Evidence, logit: np.ndarray) -> ClusteringInstance:
        rank = ranks(evidence.pairs[:, 0], logit)
        kept = rank < (self.candidates or NEIGHBOURS)
        features = [
            logit_feature(logit[kept]),
            PairFeature("first_choice", rank[kept] == 0, "sum"),
            PairFeature("path_tfidf", evidence.columns["runs.path"][kept], "sum"),
            embedding_feature(evidence, kept),
        ]
        return _alignment(problem, evidence, kept, sigmoid(logit[kept]), features, background(logit[~kept]))

    def _raw_evidence(self, problem: TaxonomyPair) -> RawEvidence:
        import mapgym.tasks.ontology.raw_evidence as raw

        return raw.crosswalk(problem, self.knowledge)

    def _raw_instance(self, problem: TaxonomyPair) -> ClusteringInstance:
        evidence, similarity, cutoff, relative = self._raw_evidence(problem)
        kept = ranks(evidence.pairs[:, 0], similarity) < (self.candidates or RAW_NEIGHBOURS)
        features = summed_features(evidence, kept, without=PAPER_COLUMNS, relative=relative)
        return _alignment(problem, evidence, kept, raw_probability(similarity[kept], cutoff), features, RAW_BACKGROUND)


class EquivalenceFeaturizer(OntologyFeaturizer):
    """For links between concepts that are the same, which most concepts lack. Its instances have the same features."""

    NAME = "equivalence"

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

    @staticmethod
    def _context(problem: TaxonomyPair, evidence: Evidence, logit: np.ndarray) -> list[np.ndarray]:
        import mapgym.tasks.ontology.equivalence as equivalence

        return list(equivalence.context(problem.by_side(evidence.pairs), evidence.extra, logit).values())

    def _raw_evidence(self, problem: TaxonomyPair) -> RawEvidence:
        import mapgym.tasks.ontology.raw_evidence as raw

        return raw.equivalences(problem, self.knowledge)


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
    features = [
        PairFeature("name_tfidf", names),
        PairFeature("instance_tfidf", instances, applies=has_instances),
        PairFeature("substring", substring, "boolean"),
        PairFeature("within_levels", within_levels, "boolean"),
        *further,
        *structure.link_features(problem, problem.by_side(pairs), getattr(evidence.extra, "similar", evidence.extra)),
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
