"""From citations to a clustering instance."""

import numpy as np

from mapgym.graphs.clustering import ClusteringInstance, PairFeature
from mapgym.graphs.interface import Settings
from mapgym.learning.logistic import sigmoid
from mapgym.learning.neighbours import ranks
from mapgym.tasks.coreference.citations import Bibliography
from mapgym.tasks.pairwise import Evidence, Knowledge, PairFeaturizer, background, embedding_feature, logit_feature

NEIGHBOURS = 5  # each citation keeps this many of its shortlist,
LIKELY = 0.1  # and any other with at least this probability


class CitationFeaturizer(PairFeaturizer):
    NAME = "citations"
    PROBLEM = Bibliography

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

    @staticmethod
    def _instance(problem: Bibliography, evidence: Evidence, logit: np.ndarray) -> ClusteringInstance:
        rank = ranks(evidence.pairs.T.ravel(), np.tile(logit, 2)).reshape(2, -1).min(axis=0)
        kept = (rank < NEIGHBOURS) | (sigmoid(logit) >= LIKELY)
        columns, given = {name: values[kept] for name, values in evidence.columns.items()}, evidence.extra
        features = [
            PairFeature("title_tfidf", columns["title.runs"], applies=given["title"], bins=(0.5, 0.75)),
            PairFeature("authors_tfidf", columns["authors.runs"], applies=given["authors"], bins=(0.5, 0.75)),
            PairFeature("substring", columns["substring"], "boolean", applies=given["title"]),
            *(
                PairFeature(f"same_{name}", columns[f"{name}.equal"], "boolean", applies=given[name])
                for name in ("year", "volume", "pages")
            ),
            logit_feature(logit[kept]),
            embedding_feature(evidence, kept),
            PairFeature("venue_tfidf", columns["venue.runs"], "sum"),
            PairFeature("whole_tfidf", columns["whole"], "sum"),
        ]
        return ClusteringInstance(
            [str(citation) for citation in problem.citations],
            evidence.pairs[kept],
            sigmoid(logit[kept]),
            features,
            background=background(logit[~kept]),
            name=problem.name,
        )
