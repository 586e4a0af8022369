"""`align` links nothing without evidence, and writes the relation that is meant."""

import re
from pathlib import Path

import pytest

import mapgym
from mapgym.apps.align.false_friends import acronyms
from mapgym.formats.ontologies import alignments
from mapgym.formats.ontologies.entities import Entity
from mapgym.formats.tables import read_table
from tests.conftest import need_data
from tests.files.test_namesakes import predicates
from tests.formats.test_ontologies import PREFIXES

INPUTS = Path(__file__).parent / "inputs" / "align"
both_modes = pytest.mark.parametrize("many_to_one", [False, True])


def labels(source, target, **options):
    links = mapgym.align(INPUTS / source, INPUTS / target, **options).links
    return {(link.source_label, link.target_label) for link in links}


@both_modes
@pytest.mark.parametrize(("source", "target"), [("places.txt", "elements.txt"), ("tools.txt", "tea.csv")])
def test_unrelated_lists_get_no_link(source, target, many_to_one):
    assert labels(source, target, many_to_one=many_to_one) == set()


@both_modes
def test_unrelated_real_ontologies_get_no_link(samples, many_to_one):
    conference, units = need_data("oaei-conference") / "ontologies", samples / "unit-ontology" / "uo.obo"
    food = need_data("webdir-lebensmittel") / "web.Lebensmittel.v2.owl"
    for source, target in (
        (units, conference / "edas.owl"),
        (conference / "iasted.owl", units),
        (conference / "cmt.owl", food),
    ):
        assert labels(source, target, many_to_one=many_to_one) == set()


@both_modes
def test_words_that_begin_alike_stay_apart_in_related_lists_too(saved, many_to_one):
    source, target = (saved(f"Gold\nIron\nNeon\n{name}", f"{name}.txt") for name in ("France", "Francium"))
    assert labels(source, target, many_to_one=many_to_one) == {(name, name) for name in ("Gold", "Iron", "Neon")}


def test_a_source_without_a_target_is_left_for_the_review(saved, tmp_path):
    source, target = saved("Green tea\nBlack tea\nChisel", "a.txt"), saved("Tea\nCoffee", "b.txt")
    found = labels(source, target, many_to_one=True, review=tmp_path / "review.csv")
    assert found == {("Green tea", "Tea"), ("Black tea", "Tea")}
    assert "Chisel" in read_table(tmp_path / "review.csv").values("source_label")


@both_modes
def test_labels_match_within_a_language(many_to_one):
    assert labels("lang_a.ttl", "lang_b.ttl", many_to_one=many_to_one) == {("table", "table")}


@pytest.mark.parametrize(("other", "count"), [("'Gift'@de", 0), ("'Gift'", 1), ("'present'@en, 'Geschenk'@de", 1)])
def test_any_shared_language_counts_and_a_label_without_one_fits_all(saved, capsys, other, count):
    own = "'gift'@en" + ", 'Geschenk'@de" * ("Geschenk" in other)
    paths = (
        saved(f"{PREFIXES}:c1 a owl:Class ; rdfs:label {names} .", name) for name, names in (("a", own), ("b", other))
    )
    assert len(labels(*paths)) == count
    assert ("no language in common (en; de)" in capsys.readouterr().err) == (count == 0)


@both_modes
def test_synonyms_alone_make_two_lists_related(saved, many_to_one):
    source = saved("id,label,synonyms\n1,Heart attack,Myocardial infarction\n2,Flu,Influenza", "a.csv")
    target = saved("id,label\na,Myocardial infarction\nb,Influenza", "b.csv")
    expected = {("Heart attack", "Myocardial infarction"), ("Flu", "Influenza")}
    assert labels(source, target, many_to_one=many_to_one) == expected


def test_a_shared_acronym_is_no_proof(saved):
    assert labels("abbr_a.obo", "abbr_b.obo") == {("disorder", "disorder"), ("gout", "gout")}
    source = saved("id,label,synonyms\n1,MS,multiple sclerosis\n2,deoxyribonucleic acid,DNA\n3,gout,", "a.csv")
    target = saved("id,label,synonyms\n1,MS,mitral stenosis\n2,DNA,\n3,gout,", "b.csv")
    assert labels(source, target) == {("deoxyribonucleic acid", "DNA"), ("gout", "gout")}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["atrial septal defect", "ASD", "asd"], {"ASD", "asd"}),
        (["messenger ribonucleic acid", "mRNA"], {"mRNA"}),
        (["PODAGRA", "GOUT"], set()),
        (["Gout", "GOUT"], set()),
        (["DNA"], set()),
    ],
)
def test_which_names_are_acronyms(names, expected):
    assert acronyms(Entity("x", names=names)) == expected


def test_an_iri_that_is_only_pointed_to_is_no_concept():
    result = mapgym.align(INPUTS / "dangling.ttl", INPUTS / "dangling_target.csv", many_to_one=True)
    assert (result.sources, [link.source_label for link in result.links]) == (2, ["hearth"])


def test_the_root_of_a_bare_hierarchy_is_one(saved):
    path = saved(f"{PREFIXES}:Dog rdfs:subClassOf :Animal .", "a.ttl")
    assert labels(path, path) == {("Dog", "Dog"), ("Animal", "Animal")}


def test_a_crosswalk_writes_each_relation(saved, tmp_path):
    source, target = saved("Tea\nGreen tea\nJuice", "a.txt"), saved("Tea\nApple juice", "b.txt")
    for name in ("out.rdf", "out.sssom.tsv"):
        mapgym.align(source, target, tmp_path / name, many_to_one=True)
        found = {each.source.rpartition("/")[2]: each.relation for each in alignments.read_statements(tmp_path / name)}
        assert found == {"Tea": alignments.EQUAL, "Green%20tea": alignments.BROADER, "Juice": alignments.NARROWER}
    assert set(re.findall("<relation>(.*?)<", (tmp_path / "out.rdf").read_text())) == {"=", "&lt;", "&gt;"}


@both_modes
def test_a_close_match_stays_one_with_its_confidence(saved, tmp_path, many_to_one):
    known = saved("subject_id\tpredicate_id\tobject_id\tconfidence\nHut\tskos:closeMatch\tCabin\t0.7\n", "known.tsv")
    output = tmp_path / "out.sssom.tsv"
    paths = saved("Hut\nBarn", "a.txt"), saved("Cabin\nBarn", "b.txt")
    links = mapgym.align(*paths, output, many_to_one=many_to_one, train=known).links
    assert predicates(output) == {"Hut": "skos:closeMatch", "Barn": "skos:exactMatch"}
    assert {link.source: link.confidence for link in links}["Hut"] == 0.7
