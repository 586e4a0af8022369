"""Whether two ontologies are about the same things at all, and whether anything speaks for a given link.

The classifiers judge a pair beside its rivals. So they find a best target for every source, however poor that is.
"""

import numpy as np

from mapgym.learning import text
from mapgym.tasks.ontology.taxonomy import Concept, TaxonomyPair
from mapgym.tasks.ontology.wording import spaced, words_of
from mapgym.tasks.pairwise import Evidence

RELATED = 0.15  # the least mean likeness of a concept and its likest partner. Unrelated real ontologies reach 0.13.
SAME_WORDS = 0.99  # the likeness that it takes to link two concepts of unrelated ontologies
TRACE = 0.05  # the least cosine, of names with their ancestors or of instances, for a link of a crosswalk
TRACE_OF_MEANING = 0.15  # the same of their embeddings
MEANING_BY_CHANCE, SAME_MEANING = 0.45, 0.85  # cosines of embeddings, which count as a likeness of 0 and of 1


def unfounded(problem: TaxonomyPair, evidence: Evidence) -> np.ndarray:
    """By pair: whether the ontologies are unrelated, and the two concepts do not even have the same name."""
    likeness = _likeness(problem, evidence)
    best = np.zeros(problem.size)
    np.maximum.at(best, evidence.pairs.T.ravel(), np.tile(likeness, 2))
    sources, targets = np.split(best, [len(problem.source.items)])
    is_related = (sources.mean() + targets.mean()) / 2 >= RELATED
    return ~(is_related | (likeness >= SAME_WORDS))


def without_a_trace(evidence: Evidence) -> np.ndarray:
    """By pair of a crosswalk: whether neither the two concepts nor their ancestors have anything in common."""
    columns = evidence.columns
    has_trace = np.max([columns[name] for name in ("stems.path", "runs.path", "instances")], axis=0) >= TRACE
    for name in ("embedding", "embedding.parent.name", "embedding.parents") if "embedding" in columns else ():
        has_trace |= columns[name] >= TRACE_OF_MEANING
    return ~has_trace


def _likeness(problem: TaxonomyPair, evidence: Evidence) -> np.ndarray:
    """By pair, from 0 to 1: by the whole words of their names, by their instances, or by their meaning."""
    sides, columns = (problem.source, problem.target), evidence.columns
    by_item = [_names(side.concepts[item]) for side in sides for item in side.items]
    vectors = text.tfidf([names[0] for names in by_item], str.split)
    found = [text.dots(vectors, vectors, evidence.pairs)]
    names = text.tfidf(["|".join(names) for names in by_item], lambda joined: list(filter(None, joined.split("|"))))
    found.append(text.dots(names, names, evidence.pairs) > 0)  # any synonym will do
    if all(any(concept.instances for concept in side.concepts) for side in sides):
        found.append(columns["instances"])
    if "embedding" in columns:
        found.append(np.interp(columns["embedding"], (MEANING_BY_CHANCE, SAME_MEANING), (0, 1)))
    return np.max(found, axis=0)


def _names(concept: Concept) -> list[str]:
    """Each as its sorted words, with the label first."""
    return [" ".join(sorted(words_of(spaced(name)))) for name in (concept.name, *concept.synonyms)]
