"""The featurizers of the models that `mapgym align` ships: the ids' evidence on respelled names, and then rules."""

from mapgym.apps.align import evidence, rewriting, rules
from mapgym.tasks.ontology.featurizer import STRENGTH, scored_alignment
from mapgym.tasks.ontology.taxonomy import TaxonomyPair
from mapgym.tasks.pairwise import PairClassifier, PairFeaturizer


class CrosswalkWithRules(PairFeaturizer):
    """For crosswalks, where a source goes to the target that covers it."""

    NAME = "crosswalk-with-rules"
    PROBLEM = TaxonomyPair

    _rewriting = staticmethod(rewriting.respelled)
    _evidence = staticmethod(evidence.of_crosswalk)
    _classifier = PairClassifier(strength=STRENGTH, context=evidence.context_of_crosswalk)
    _rules = (
        rules.favour_kinds,
        rules.link_namesakes,
        rules.doubt_lookalike_labels,
        rules.doubt_unrelated_ontologies,
        rules.doubt_targets_by_default,
        rules.insist_on_sure_links,
    )
    _instance = staticmethod(scored_alignment)


class EquivalenceWithRules(PairFeaturizer):
    """For links between concepts that are the same."""

    NAME = "equivalence-with-rules"
    PROBLEM = TaxonomyPair

    _rewriting = staticmethod(rewriting.respelled)
    _evidence = staticmethod(evidence.of_equivalence)
    _classifier = PairClassifier(strength=STRENGTH, context=evidence.context_of_equivalence)
    _rules = (
        rules.link_uncontradicted_namesakes,
        rules.doubt_lookalike_names,
        rules.doubt_unrelated_ontologies,
        rules.insist_on_sure_links,
    )
    _instance = staticmethod(scored_alignment)
