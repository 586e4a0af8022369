"""The readers of ontologies and of links, on files as people save them, and on damaged ones."""

import contextlib
import random

import pytest

from mapgym.errors import FileFormatError, UsageError
from mapgym.formats import tables
from mapgym.formats.ontologies.alignments import Link, links_bytes, read_links
from mapgym.formats.ontologies.reading import read_ontology
from mapgym.tasks.ontology.parsed_ontology import Ontology

HEAD = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE rdf:RDF [<!ENTITY host 'http://x.org'> <!ENTITY x "&host;/o#">]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:owl="http://www.w3.org/2002/07/owl#"
  xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#" xmlns="&x;">"""
XML = f"""{HEAD}
  <owl:Ontology rdf:about=""><owl:imports rdf:resource="http://127.0.0.1:1/dead"/></owl:Ontology>
  <owl:Class rdf:ID="b"><rdfs:label>Café noir</rdfs:label>
    <rdfs:subClassOf><owl:Class rdf:about="&x;a"><rdfs:label>Drink</rdfs:label></owl:Class></rdfs:subClassOf>
  </owl:Class>
  <owl:Class rdf:about="#c"><rdfs:label>Tea, green</rdfs:label><rdfs:subClassOf rdf:resource="#a"/></owl:Class>
</rdf:RDF>"""
PREFIXES = """@prefix : <http://x.org/o#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix obo: <http://www.geneontology.org/formats/oboInOwl#> .
"""
LABEL, BELOW = "<http://www.w3.org/2000/01/rdf-schema#label>", "<http://www.w3.org/2000/01/rdf-schema#subClassOf>"
FORMS = {
    "a.owl": XML,
    "a.ttl": PREFIXES + ':a a rdfs:Class ; rdfs:label "Drink" .\n:b rdfs:label "Café noir" ; rdfs:subClassOf :a .\n'
    ':c rdfs:label "Tea, green" ; rdfs:subClassOf :a .',
    "skos.ttl": PREFIXES + ':a a skos:Concept ; skos:prefLabel "Getränk"@de, "Drink"@en-GB ; skos:narrower :b .\n'
    ':b skos:prefLabel "Café noir"@en .\n:c skos:prefLabel "Tea, green"@en ; skos:broader :a .',
    "a.nt": f'<urn:a> {LABEL} "Drink" .\n<urn:b> {LABEL} "Café noir" .\n<urn:c> {LABEL} "Tea, green" .\n'
    f"<urn:b> {BELOW} <urn:a> .\n<urn:c> {BELOW} <urn:a> .\n",
    "a.obo": "format-version: 1.2\n\n[Term]\nid: X:1\nname: Drink\n\n[Term]\nid: X:2\nname: Café noir ! strong\n"
    "is_a: X:1 ! Drink\n\n[Term]\nid: X:3\nname: Tea\\, green\nrelationship: part_of X:1\n\n"
    "[Term]\nid: X:4\nname: Old\nis_obsolete: true\n",
    "a.csv": 'id,label,parent\n1,Drink,\n2,Café noir,1\n3,"Tea, green",1\n',
    "titled.csv": "Our drinks\n\n;ID;;Name;Parent_ID\n;1;;Drink;\n;;;;\n;2;;Café noir;1.0\n;3;;Tea, green;Drink\n",
    "a.tsv": "Code\tTitle\tParent\n1\tDrink\t\n2\tCafé noir\t1\n3\tTea, green\t1\n",
    "a.nq": f'<urn:a> {LABEL} "Drink" <urn:g> .\n<urn:b> {LABEL} "Café noir" .\n<urn:c> {LABEL} "Tea, green" _:g .\n'
    f"<urn:b> {BELOW} <urn:a> <urn:g> .\n<urn:c> {BELOW} <urn:a> <urn:h> .\n",
    "a.trig": PREFIXES + ':g {\n:a rdfs:label "Drink" . :b rdfs:label "Café noir" ; rdfs:subClassOf :a .\n'
    ':c rdfs:label "Tea, green" ; rdfs:subClassOf :a . :a a owl:Class }',
    "a.jsonld": '{"@context": {"@vocab": "http://www.w3.org/2000/01/rdf-schema#"},\n"@graph": ['
    '{"@id": "urn:b", "label": "Café noir", "subClassOf": {"@id": "urn:a", "label": "Drink"}},\n'
    '{"@id": "urn:c", "label": "Tea, green", "subClassOf": {"@id": "urn:a"}}]}',
    "a.json": '{"graphs": [{"nodes": [{"id": "X:1", "lbl": "Drink", "type": "CLASS"},\n'
    '{"id": "X:2", "lbl": "Café noir", "type": "CLASS"}, {"id": "X:3", "lbl": "Tea, green", "type": "CLASS"}],\n'
    '"edges": [{"sub": "X:2", "pred": "is_a", "obj": "X:1"}, {"sub": "X:3", "pred": "BFO:0000050", "obj": "X:1"}]}]}',
    "a.ofn": "# (drinks\nPrefix(:=<http://x.org/o#>)\nOntology(Import(<http://127.0.0.1:1/dead>)\n"
    'SubClassOf(:b :a) SubClassOf(:c :a) AnnotationAssertion(rdfs:label :a "Drink")\n'
    'AnnotationAssertion(rdfs:label :b "Café noir") AnnotationAssertion(rdfs:label :c "Tea, green"@en))',
    "a.owx": '<!DOCTYPE Ontology [<!ENTITY x "http://x.org/o#">]>\n<Ontology xmlns="http://www.w3.org/2002/07/owl#">\n'
    + "".join(f'<SubClassOf><Class IRI="&x;{below}"/><Class IRI="&x;a"/></SubClassOf>\n' for below in "bc")
    + "".join(
        f'<AnnotationAssertion><AnnotationProperty abbreviatedIRI="rdfs:label"/><IRI>&x;{name}</IRI>'
        f"<Literal>{label}</Literal></AnnotationAssertion>\n"
        for name, label in (("a", "Drink"), ("b", "Café noir"), ("c", "Tea, green"))
    )
    + "</Ontology>",
    "levels.csv": 'Level 1,Level 2\nDrink,Café noir\n,"Tea, green"\n',
    "paths.txt": "Drink > Café noir\nDrink > Tea, green\n",
    "a.txt": "Drink\n  - Café noir\n\n  - Tea, green\n",
}
TREE = {"Drink": None, "Café noir": "Drink", "Tea, green": "Drink"}


def tree(path):
    concepts = Ontology(read_ontology(path)).taxonomy.concepts
    return {each.name: None if each.parent is None else concepts[each.parent].name for each in concepts}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", FORMS)
def test_every_format_reads_the_same_however_it_is_saved_or_named(tmp_path, name, encoding):
    for path, newline in ((tmp_path / name, "\n"), (tmp_path / "wrong.owl", "\r\n")):
        path.write_bytes(FORMS[name].replace("\n", newline).encode(encoding))
        assert tree(path) == TREE


def test_a_workbook(tmp_path):
    rows = [["Drinks"], [], ["id", "label", "parent"], [1, "Drink"], [2.0, "Café noir", 1], [3, "Tea, green", "1"]]
    (tmp_path / "a.xlsx").write_bytes(tables.table_bytes("a.xlsx", rows))
    assert tree(tmp_path / "a.xlsx") == TREE


def test_all_that_an_ontology_says_of_a_concept(tmp_path):
    (tmp_path / "a").write_text(
        PREFIXES
        + """:PaperAuthor a owl:Class ; rdfs:subClassOf :A, :B, owl:Thing ;
            owl:disjointWith :C ; rdfs:comment "Writes" ;
            obo:hasRelatedSynonym [ rdfs:label "writer" ] ; obo:hasBroadSynonym "anyone" ;
            rdfs:subClassOf [ owl:onProperty :part_of ; owl:someValuesFrom :C ] .
        :A rdfs:subClassOf :PaperAuthor . :C a owl:Class . :Gone a owl:Class ; owl:deprecated true .
        :ann a :PaperAuthor ; rdfs:label "Ann" .
        :writes a owl:ObjectProperty ; rdfs:domain [ owl:unionOf (:A :B) ] ; rdfs:range :C ."""
    )
    taxonomy = Ontology(read_ontology(tmp_path / "a")).taxonomy
    *_, author, writes = taxonomy.concepts
    assert [each.name for each in taxonomy.concepts] == ["A", "B", "C", "PaperAuthor", "writes"]
    assert (author.synonyms, author.comment, author.instances, author.disjoint) == (
        ("writer",),
        "Writes",
        ("Ann",),
        (2,),
    )
    assert (sorted(author.parents), taxonomy.concepts[0].parents) == ([0, 1, 2], (3,))
    assert (writes.kind, writes.item, writes.domain, writes.range) == ("property", False, (0, 1), (2,))


BOMB = "".join(f'<!ENTITY e{k} "{f"&e{k - 1};" * 10}">' for k in range(1, 12))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("<!DOCTYPE html><html><body>404</body></html>", "web page"),
        (XML[:-40], "truncated or damaged"),
        (XML.replace("]>", f'<!ENTITY e0 "ha">{BOMB}]>').replace("Drink", "&e11;"), "expands past the limit"),
        (XML.replace("]>", f'<!ENTITY e "{"a" * 9000}">]>').replace("Drink", "&e;" * 9000), "50 times its size"),
        (XML.replace("]>", '<!ENTITY e SYSTEM "other.txt">]>'), "never reads"),
        (HEAD + "<a>" * 600, "deeper than the limit"),
        ("<catalog><book/></catalog>", "not RDF/XML"),
        ('<Ontology xmlns="http://www.w3.org/2002/07/owl#"><Declaration/></Ontology>', "not valid OWL/XML"),
        ("Prefix: : <http://x.org/>\nOntology: <http://x.org/o>", "Manchester"),
        ("Prefix(:=<http://x.org/>) Ontology(" + "ObjectComplementOf(" * 600, "deeper than the limit"),
        ('{"@graph": ' + "[" * 600 + "]" * 600 + "}", "deeper than the limit"),
        ('{"@graph": ' + "[" * 600_000, "deeper than the limit"),
        ('{"name": "x"}', "neither JSON-LD nor OBO Graphs"),
        ('{"graphs": [{"nodes": [{"lbl": "x"}]}]}', "an entry lacks 'id'"),
        ("Prefix(:=<http://x.org/>)", "functional"),
        (PREFIXES + ":a :b", "not valid Turtle"),
        (PREFIXES + ":a :b " + "<< " * 600, "deeper than the limit"),
        (PREFIXES + ":a :b " + "[ :c " * 50_000, "not valid Turtle"),
        (PREFIXES, "no class"),
        ("[Term]\nname: x\n", "has no id"),
        ("id,parent\n1,2\n", "needs the columns"),
        ("id,label,parent\n" + "".join(f"{k},x,{k + 1}\n" for k in range(600)), "deeper than the limit"),
        ("Not Found", "not RDF, OBO"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "a.owl").write_text(text, "utf-8")
    with pytest.raises(FileFormatError, match=cause):
        tree(tmp_path / "a.owl")


def mutations(data, count):
    rng = random.Random(0)
    for _ in range(count):
        changed = bytearray(data)
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(changed) + 1)
            piece = rng.choice([b"", bytes([rng.randrange(256)]), data[rng.randrange(len(data)) :][:30]])
            changed[start : start + rng.choice([0, 1, 20])] = rng.choice(
                [piece, rng.choice(b'"<>&\n\t,;:#[\\').to_bytes()]
            )
        yield bytes(changed)


LINKS = [Link("http://x.org/o#a", "=b c", 0.5, "@x", "y")]
SAMPLES = {name: (text.encode(), tree) for name, text in FORMS.items()}
for name in ("l.rdf", "l.sssom.tsv", "l.csv", "l.xlsx"):
    SAMPLES[name] = (links_bytes(name, LINKS, one_to_one=True, tool="test"), read_links)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path, name):
    (data, read), survived = SAMPLES[name], 0
    for changed in mutations(data, 60 if name.endswith("xlsx") else 400):
        (tmp_path / name).write_bytes(changed)
        with contextlib.suppress(UsageError):
            read(tmp_path / name)
            survived += 1
    assert survived < (60 if name.endswith("xlsx") else 400)
