"""From citations to a clustering instance."""

import numpy as np

from mapgym.graphs.clustering import ClusteringInstance, PairFeature
from mapgym.graphs.interface import Settings
from mapgym.learning.logistic import sigmoid
from mapgym.learning.neighbours import best_rank
from mapgym.tasks.coreference.citations import Bibliography
from mapgym.tasks.pairwise import Evidence, Knowledge, PairFeaturizer, background, embedding_feature, logit_feature
from mapgym.tasks.pairwise.raw_features import RAW_BACKGROUND, raw_probability, summed_features
from mapgym.tasks.task import CLASSIFIER, RAW

NEIGHBOURS = 5  # each citation keeps this many of its shortlist,
LIKELY = 0.1  # and any other with at least this probability
AGGREGATED_COLUMNS = ("title.runs", "authors.runs", "substring", "year.equal", "volume.equal", "pages.equal")

# With raw features
RAW_SIMILARITY = ("whole", "title.runs", "authors.runs")  # their mean ranks the pairs
RAW_CUTOFF = 0.4  # the similarity above which the decoders join a pair
RAW_LIKELY = 0.35  # in place of `LIKELY`


class CitationFeaturizer(PairFeaturizer):
    NAME = "citations"
    PROBLEM = Bibliography
    FEATURES = (CLASSIFIER, RAW)

    @classmethod
    def settings(cls) -> Settings:
        import mapgym.tasks.coreference.comparison as comparison

        return {
            **super().settings(),
            "neighbours": NEIGHBOURS,
            "likely": LIKELY,
            "shortlist": comparison.SHORTLIST,
            "close": comparison.CLOSE,
        }

    @staticmethod
    def _evidence(problem: Bibliography, knowledge: Knowledge) -> Evidence:
        import mapgym.tasks.coreference.comparison as comparison  # needs SciPy, which a warm start does without

        return comparison.evidence(problem, knowledge)

    def _instance(self, problem: Bibliography, evidence: Evidence, logit: np.ndarray) -> ClusteringInstance:
        kept = (best_rank(evidence.pairs, logit) < (self.candidates or NEIGHBOURS)) | (sigmoid(logit) >= LIKELY)
        features = [
            logit_feature(logit[kept]),
            embedding_feature(evidence, kept),
            PairFeature("venue_tfidf", evidence.columns["venue.runs"][kept], "sum"),
            PairFeature("whole_tfidf", evidence.columns["whole"][kept], "sum"),
        ]
        return _clustering(problem, evidence, kept, sigmoid(logit[kept]), features, background(logit[~kept]))

    def _raw_instance(self, problem: Bibliography) -> ClusteringInstance:
        evidence = self._evidence(problem, self.knowledge)
        similarity = np.mean([evidence.columns[name] for name in RAW_SIMILARITY], axis=0)
        probability = raw_probability(similarity, RAW_CUTOFF)
        kept = (best_rank(evidence.pairs, similarity) < (self.candidates or NEIGHBOURS)) | (probability >= RAW_LIKELY)
        features = summed_features(evidence, kept, without=AGGREGATED_COLUMNS)
        return _clustering(problem, evidence, kept, probability[kept], features, RAW_BACKGROUND)


def _clustering(
    problem: Bibliography,
    evidence: Evidence,
    kept: np.ndarray,
    probability: np.ndarray,
    further: list[PairFeature],
    background: float,
) -> ClusteringInstance:
    """The `kept` pairs as candidates, with the extractors of the fields and `further` ones."""
    columns = {name: evidence.columns[name][kept] for name in AGGREGATED_COLUMNS}
    given = evidence.extra
    features = [
        PairFeature("title_tfidf", columns["title.runs"], applies=given["title"], bins=(0.5, 0.75)),
        PairFeature("authors_tfidf", columns["authors.runs"], applies=given["authors"], bins=(0.5, 0.75)),
        PairFeature("substring", columns["substring"], "boolean", applies=given["title"]),
        *(
            PairFeature(f"same_{name}", columns[f"{name}.equal"], "boolean", applies=given[name])
            for name in ("year", "volume", "pages")
        ),
        *further,
    ]
    return ClusteringInstance(
        [str(citation) for citation in problem.citations],
        evidence.pairs[kept],
        probability,
        features,
        background=background,
        name=problem.name,
    )
