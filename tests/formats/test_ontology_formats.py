"""What each format's specification says, and that all the formats of one ontology give the same concepts."""

import bz2
import gzip
import json

import pytest

from mapgym.errors import FileFormatError
from mapgym.formats.ontologies import entities, outlines
from mapgym.formats.ontologies.alignments import read_links
from mapgym.formats.ontologies.entities import OBO
from mapgym.formats.ontologies.reading import read_ontology
from mapgym.tasks.ontology.parsed_ontology import Ontology
from tests.formats.test_ontologies import FORMS, PREFIXES, TREE, tree


@pytest.fixture
def faults(samples):
    return samples / "faults" / "align"


def concepts(path, kinds=("class", "property")):
    found = [entity for entity in read_ontology(path) if entity.kind in kinds]
    return dict(zip((entity.id for entity in found), Ontology(found).taxonomy.concepts, strict=True))


def test_the_formats_of_real_ontologies_agree(samples):
    units = samples / "unit-ontology"
    assert concepts(units / "uo.json") == concepts(units / "uo.owl")
    assert concepts(units / "uo.obo") == concepts(units / "uo.owl", ["class"])  # it declares no relation
    edited, released = (concepts(units / name) for name in ("uo-edit.owl", "uo.owl"))  # a reasoner has changed parents
    assert {key: (each.name, each.synonyms, each.comment) for key, each in edited.items()} == {
        key: (each.name, each.synonyms, each.comment) for key, each in released.items()
    }
    turtle, json_ld = (concepts(samples / f"schema-org/schemaorg-current-https.{end}") for end in ("ttl", "jsonld"))
    assert turtle == json_ld
    assert turtle["https://schema.org/birthDate"].domain


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("a.owl.gz", 6),
        ("a.jsonld", 1),
        ("owl-xml.owl", 6),
        ("functional.ofn", 6),
        ("commented.ofn", 1),
        ("long-cycle.csv", 2000),
    ],
)
def test_samples_that_are_read(faults, name, count):
    assert len(concepts(faults / name)) == count


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress])
@pytest.mark.parametrize("name", ["a.owl", "a.csv", "a.txt"])
def test_a_compressed_file(saved, pack, name):
    assert tree(saved(pack(FORMS[name].encode()), f"{name}.gz")) == TREE


def test_a_path_that_is_too_deep_is_refused(faults):
    with pytest.raises(FileFormatError, match="deeper than the limit"):
        read_ontology(faults / "deep-path.txt")


def test_obo_follows_its_specification(faults, saved):
    efo = "http://www.ebi.ac.uk/efo/EFO_000000"
    found = {entity.id: entity for entity in read_ontology(faults / "idspace.obo")}
    assert found.keys() == {
        f"{efo}1",
        f"{efo}2",
        f"{efo}3",
        f"{OBO}NCBITaxon_9606",
        f"{OBO}NCIT_C#_12_3",
        f"{OBO}BFO_0000050",
    }
    assert found[f"{efo}3"].parents == [f"{efo}1"]
    assert found[f"{efo}1"].names == ["heart disease", "cardiopathy"]

    text = "ontology: x\n[Term]\nid: leaf\nintersection_of: X:1\nintersection_of: within X:2\nrelationship: near X:3\n"
    text += "[Typedef]\nid: within\nxref: BFO:0000050\n[Term]\nid: X:2\n[Term]\nid: X:3\n"
    text += "[Instance]\nid: i\nname: Oak\ninstance_of: leaf\n"
    read = concepts(saved(text, "a.obo"))
    leaf = read[f"{OBO}x#leaf"]
    assert ([list(read)[parent] for parent in leaf.parents], leaf.instances) == ([f"{OBO}X_1", f"{OBO}X_2"], ("Oak",))


def test_a_thesaurus_may_have_its_own_type_of_concept(faults):
    assert tree(faults / "skos-subclass.ttl") == {"Tea": None, "Coffee": None}


def test_parts_deprecations_and_disjoint_unions(faults):
    assert tree(faults / "part-of.ttl") == {"A": None, "B": "A", "C": "A", "Left": None, "Right": None, "p": None}
    assert concepts(faults / "part-of.ttl")["http://e.org/B"].disjoint == (2,)


@pytest.mark.parametrize("lines", [0, 70, 300])
def test_sssom_with_any_length_of_metadata(saved, lines):
    metadata = "#curie_map:\n#  A: http://a.org/\n" + "".join(f"#  P{k}: http://p.org/{k}, x\n" for k in range(lines))
    path = saved(f"{metadata}subject_id\tpredicate_id\tobject_id\nA:1\tskos:exactMatch\tA:2\n", "a.sssom.tsv")
    assert read_links(path).linked == [("http://a.org/1", "http://a.org/2")]


@pytest.mark.parametrize(
    "text",
    [
        'Level 1,Level 2\nDrink,Café noir\nDrink,"Tea, green"\n',
        "Subcategory;Category\nCafé noir;Drink\nTea, green;Drink\n",
        "Our list\n\nL1\tL2\nDrink\t\n\tCafé noir\n\tTea, green\n",
        "id;Tier 1;Tier 2;description\n1;Drink;;\n2;Drink;Café noir;Strong\n3;Drink;Tea, green;Mild\n",
        "Segment;Segment title;Family;Family title\n10;Drink;11;Café noir\n10;Drink;12;Tea, green\n",
        "Warengruppe;Artikel\nDrink;Café noir\nDrink;Tea, green\n",
        "level 1;level 2\nDrink;Café noir\nDRINK.;Tea, green\n",
        "Section;Division;Description\nA;;Drink\nA;01;Café noir\nA;02;Tea, green\n",
        "Section;Division;Title\nA;;Drink\nA;01;Café noir\nA;02;Tea, green\n",
        "Level 1 EN;Level 1 FR;Level 2 EN;Level 2 FR\nDrink;Boisson;Café noir;Café\nDrink;Boisson;Tea, green;Thé\n",
        "Drink;Café noir\nDrink;Tea, green\n",
        "category;name\nDrink;Café noir\nDrink;Tea, green\n",
    ],
)
def test_a_column_for_each_level(saved, text, capsys):
    assert tree(saved(text, "levels.csv")) == TREE
    assert "a column for each level" in capsys.readouterr().err


def test_a_levels_codes_are_its_ids(saved):
    path = saved("level 1 code,level 1,level 2 code,level 2\nA,Drink,A1,Tea\nB,Food,,Tea\n", "levels.csv")
    assert list(concepts(path)) == ["A", "A1", "B", "Food > Tea"]


def test_paths_with_a_number_in_front(saved):
    path = saved("# Version: 1\n1 - Drink\n7 - Drink > Café noir\n3 - Drink > Tea, green\n", "a.txt")
    assert (tree(path), list(concepts(path))) == (TREE, ["1", "3", "7"])


def test_columns_that_do_not_nest_are_no_levels(saved):
    with pytest.raises(FileFormatError, match="or a column for each level"):
        read_ontology(saved("colour,shape\nred,round\nred,flat\nblue,round\nblue,flat\n", "a.csv"))


@pytest.mark.parametrize("context", ["http://127.0.0.1:1/c", [{"a": "urn:a"}, "c.jsonld"], {"@import": "c.jsonld"}])
def test_a_remote_context_is_never_fetched(saved, context):
    with pytest.raises(FileFormatError, match="fetches nothing"):
        read_ontology(saved(json.dumps({"@graph": [{"@context": context, "@id": "urn:a"}]}), "a.jsonld"))


@pytest.mark.parametrize("name", FORMS)
def test_every_format_has_the_limit_on_concepts(saved, monkeypatch, name):
    for module in (entities, outlines):
        monkeypatch.setattr(module, "MOST_ENTITIES", 2)
    with pytest.raises(FileFormatError, match="more concepts than the limit"):
        read_ontology(saved(FORMS[name], name))


def test_only_wordy_iris_are_names(saved):
    path = saved(
        f"{PREFIXES}:SailBoat a owl:Class ; rdfs:label 'Segelboot' . :C_001 a owl:Class ; rdfs:label 'Rad' .", "a.ttl"
    )
    assert [each.synonyms for each in Ontology(read_ontology(path), id_names=True).taxonomy.concepts] == [
        (),
        ("SailBoat",),
    ]
