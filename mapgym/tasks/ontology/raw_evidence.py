"""The evidence of `features="raw"`: all that the classifier would read, with a fixed similarity as its first round."""

import numpy as np

import mapgym.tasks.ontology.equivalence as equivalence
import mapgym.tasks.ontology.lexical as lexical
import mapgym.tasks.ontology.structure as structure
from mapgym.learning.neighbours import ranks
from mapgym.tasks.ontology.taxonomy import TaxonomyPair
from mapgym.tasks.pairwise import Knowledge
from mapgym.tasks.pairwise.raw_features import RawEvidence

CROSSWALK_CUTOFF = 0.1  # a source of a crosswalk nearly always has a target
EQUIVALENCE_CUTOFF = 0.65  # most concepts have no equal
TEMPERATURE = 0.06  # a lead in similarity of this much multiplies a pair's odds by e
MEANING = 0.7  # the embeddings' share of a crosswalk's similarity


def crosswalk(problem: TaxonomyPair, knowledge: Knowledge) -> RawEvidence:
    """The similarity is the mean cosine of the two paths, averaged with that of the instances if there are any."""
    evidence = lexical.evidence(problem, knowledge, lineages=True)
    columns = evidence.columns
    similarity = (columns["stems.path"] + columns["runs.path"]) / 2
    if knowledge.embeddings:
        meaning = np.maximum((columns["embedding.path"] + columns["embedding.path.name"]) / 2, 0)
        similarity = (1 - MEANING) * similarity + MEANING * meaning
    if columns["instances"].any():
        similarity = (similarity + columns["instances"]) / 2

    pairs = problem.by_side(evidence.pairs)
    context = structure.context(problem, pairs, evidence.extra, (similarity - CROSSWALK_CUTOFF) / TEMPERATURE)
    for name in ("share.log", "behind_target_best"):
        context[name] *= TEMPERATURE  # back on the scale of a cosine
    context["first_choice"] = 1.0 * (ranks(pairs[:, 0], similarity) == 0)
    return RawEvidence(evidence._replace(columns=columns | context), similarity, CROSSWALK_CUTOFF, relative=True)


def equivalences(problem: TaxonomyPair, knowledge: Knowledge) -> RawEvidence:
    """The similarity is that of the two closest names."""
    evidence = equivalence.evidence(problem, knowledge)
    columns = evidence.columns
    similarity = np.maximum((columns["runs.name"] + columns["cover.least"]) / 2, columns["equal"])
    logit = (similarity - EQUIVALENCE_CUTOFF) / TEMPERATURE
    context = equivalence.context(problem.by_side(evidence.pairs), evidence.extra, logit)
    context["lead"] /= 4  # from -1 to 1
    return RawEvidence(evidence._replace(columns=columns | context), similarity, EQUIVALENCE_CUTOFF, relative=False)
