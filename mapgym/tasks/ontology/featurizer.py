"""From two taxonomies to a clustering instance."""

import numpy as np

import mapgym.tasks.ontology.structure as structure
from mapgym.graphs.clustering import SOURCE, TARGET, Cardinality, ClusteringInstance, PairFeature
from mapgym.graphs.interface import Settings
from mapgym.learning.logistic import sigmoid
from mapgym.learning.neighbours import ranks
from mapgym.tasks.ontology.taxonomy import TaxonomyPair
from mapgym.tasks.pairwise import Evidence, Knowledge, PairFeaturizer, background, embedding_feature, logit_feature

NEIGHBOURS = 5  # candidate targets per source
ONE_TARGET = Cardinality(1, TARGET, "at most one target per cluster")
ONE_SOURCE = Cardinality(1, SOURCE, "at most one source per cluster")


class OntologyFeaturizer(PairFeaturizer):
    """For crosswalks, where a source goes to the target that covers it."""

    NAME = "ontology"
    PROBLEM = TaxonomyPair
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
        return structure.context(problem, _by_side(problem, evidence.pairs), evidence.extra, logit)

    @staticmethod
    def _instance(problem: TaxonomyPair, evidence: Evidence, logit: np.ndarray) -> ClusteringInstance:
        from mapgym.tasks.ontology.lexical import instance_texts

        rank = ranks(evidence.pairs[:, 0], logit)
        kept = rank < NEIGHBOURS
        pairs, columns = evidence.pairs[kept], {name: values[kept] for name, values in evidence.columns.items()}
        taxonomies = (problem.source, problem.target)
        has_instances = [bool(text) for taxonomy in taxonomies for text in instance_texts(taxonomy)]
        features = [
            PairFeature("name_tfidf", columns["stems.name.name"]),
            PairFeature("instance_tfidf", columns["instances"], applies=has_instances),
            PairFeature("substring", columns["substring"], "boolean"),
            PairFeature("within_levels", columns["within_levels"], "boolean"),
            logit_feature(logit[kept]),
            PairFeature("first_choice", rank[kept] == 0, "sum"),
            PairFeature("path_tfidf", columns["runs.path"], "sum"),
            embedding_feature(evidence, kept),
            *structure.link_features(
                problem, _by_side(problem, pairs), getattr(evidence.extra, "similar", evidence.extra)
            ),
        ]
        return ClusteringInstance(
            [taxonomy.concepts[item].name for taxonomy in taxonomies for item in taxonomy.items],
            pairs,
            sigmoid(logit[kept]),
            features,
            sides=np.repeat([SOURCE, TARGET], [len(taxonomy.items) for taxonomy in taxonomies]),
            constraints=[ONE_TARGET, ONE_SOURCE] if problem.one_to_one else [ONE_TARGET],
            background=background(logit[~kept]),
            name=problem.name,
        )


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

        return equivalence.context(_by_side(problem, evidence.pairs), evidence.extra, logit)


def _by_side(problem: TaxonomyPair, pairs: np.ndarray) -> np.ndarray:
    return pairs - np.array([0, len(problem.source.items)])
