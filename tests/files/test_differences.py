"""What two ontologies teach `align` about the words in which two names differ."""

import math

import pytest

from mapgym.apps.align.evidence import of_equivalence
from mapgym.apps.align.names import lookalikes, opposites
from mapgym.apps.align.rewriting import respelled
from mapgym.tasks.ontology import Concept, Taxonomy, TaxonomyPair
from mapgym.tasks.pairwise import Knowledge


def columns_of(source, target, names):
    """Those of the pair with these names. A concept is written as its label and its synonyms, between bars."""
    sides = [[line.split("|") for line in lines] for lines in (source, target)]
    problem = TaxonomyPair(
        *(Taxonomy(Concept(label, synonyms=synonyms) for label, *synonyms in side) for side in sides), one_to_one=True
    )
    evidence = of_equivalence(respelled(problem), Knowledge())
    row = problem.by_side(evidence.pairs).tolist().index([source.index(names[0]), target.index(names[1])])
    return {name: column[row] for name, column in evidence.columns.items()}


def test_words_that_tell_two_concepts_apart_are_a_contrast():
    source = ["left door", "right door", "left wing", "right wing", "left mirror"]
    found = columns_of(source, ["right mirror"], ("left mirror", "right mirror"))
    assert found["swapped.contrasts"] == pytest.approx(math.log(3))
    assert (found["swapped.never_contrasts"], found["dropped.contrasts"], found["reworded"]) == (0, 0, 0)


def test_words_that_one_concept_has_in_turn_are_a_rewording():
    source = ["motor car door|automobile door", "motor car wing mirror"]
    found = columns_of(source, ["automobile wing mirror"], ("motor car wing mirror", "automobile wing mirror"))
    assert (found["reworded.share"], found["swapped.contrasts"], found["differing_words"]) == (0.5, 0, 3)


def test_a_word_that_one_side_always_adds_is_its_habit():
    trees = ["oak", "birch", "willow", "spruce"]
    found = columns_of(trees, [f"{name} tree" for name in trees], ("oak", "oak tree"))
    assert (found["habit"], found["dropped.one_sided"]) == pytest.approx((math.log(4), 0.8))
    assert found["dropped.never_contrasts"] == 1


@pytest.mark.parametrize(
    ("a", "b", "is_weak"),
    [
        ("administation fee", "administration fee", False),
        ("shortened route", "short route", False),
        ("campuses", "campus", False),
        ("ethanol", "methanol", True),
        ("symmetric key", "asymmetric key", True),
        ("Slovakia", "Slovenia", True),
        ("immigration", "emigration", True),
    ],
)
def test_which_differences_in_spelling_are_weak(a, b, is_weak):
    assert lookalikes.rest_on_spelling(a, b, lambda word: ()) == is_weak


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("Migraine with aura", "Migraine without aura", True),
        ("Sugar-free gum", "Sugar gum", True),
        ("Unsweetened tea", "Sweetened tea", True),
        ("Seedless grapes", "Grapes with seed", True),
        ("Nonprofit", "Profit", True),
        ("Left kidney", "Right kidney", True),
        ("Hepatitis B", "Hepatitis C", True),
        ("Sugar-free gum", "Gum without sugar", False),
        ("Non-smoker", "Nonsmoker", False),
        ("Unsweetened tea", "Tea", False),
        ("Left lung", "Left and right lung", False),
        ("Sweetened tea", "Sweetened or unsweetened tea", False),
        ("Symphony No 5", "Symphony 5", False),
    ],
)
def test_opposites(a, b, expected):
    assert opposites.are_opposites(a, b) == opposites.are_opposites(b, a) == expected
