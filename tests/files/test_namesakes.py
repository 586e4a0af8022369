"""What `align` must get right without any training: equal labels, look-alikes, and the predicates of its links."""

import csv
import random
import re
from collections import Counter

import pytest

import mapgym
from mapgym.apps.align.names import namesakes
from mapgym.apps.align.names.spelling import Speller
from mapgym.errors import FileFormatError, UsageError
from mapgym.formats.ontologies.reading import read_ontology
from mapgym.formats.tables import read_table
from mapgym.tasks.ontology import benchmarks, industries
from mapgym.training.loading import load_agent
from tests.conftest import need_data
from tests.formats.test_ontologies import PREFIXES


@pytest.fixture
def faults(samples, monkeypatch):
    monkeypatch.chdir(samples / "faults" / "align")


@pytest.fixture
def linked(saved):
    """The labels that `align` links, given two outlines' lines."""

    def link(source, target, **options):
        paths = saved("\n".join(source), "a.txt"), saved("\n".join(target), "b.txt")
        return {(each.source_label, each.target_label) for each in mapgym.align(*paths, **options).links}

    return link


@pytest.mark.parametrize(("name", "count"), [("order", 8), ("signs", 10), ("numerals", 18)])
@pytest.mark.parametrize("many_to_one", [False, True])
def test_word_order_signs_and_numerals_count(faults, name, count, many_to_one):
    links = mapgym.align(f"{name}-a.csv", f"{name}-b.csv", many_to_one=many_to_one).links
    assert [link.source[1:] == link.target[1:] for link in links] == [True] * count


@pytest.mark.parametrize(
    ("source", "target", "count"), [("props-a.ttl", "props-b.ttl", 8), ("foreign-labels.ttl", "b.owl", 6)]
)
def test_bare_properties_and_the_names_in_iris_are_linked(faults, source, target, count):
    links = mapgym.align(source, target).links
    assert [link.source.split("#")[1] == link.target.split("#")[1] for link in links] == [True] * count


@pytest.mark.parametrize(
    ("name", "rewritten"),
    [
        ("10^[-3]", "10^[ minus 3]"),
        ("CD4\N{MINUS SIGN} T cell", "CD4 minus  T cell"),
        ("blood group A-", "blood group Aminus "),
        ("pre- and post-war", "pre- and post-war"),
        ("salt + pepper", "salt + pepper"),
        ("age > 65", "age  greater  65"),
        ("stage IIb", "stage 2b"),
        ("Collagen_Type_V", "Collagen_Type_5"),
        ("chromosome X", "chromosome X"),
        ("chest X-ray", "chest X-ray"),
        ("second rib", "2 rib"),
        ("metre per second", "metre per second"),
    ],
)
def test_how_a_name_is_rewritten(name, rewritten):
    assert Speller([name]).rewritten(name) == rewritten


def test_labels_that_are_equal_as_written_come_first(linked):
    labels = ["mM", "Mm", "m/s", "m s", "10^[-3]", "10^[3]", "1.5 V", "15 V", "5.1 V"]
    assert linked(labels, labels[::-1]) == {(label, label) for label in labels}


def test_a_repeated_label_is_told_apart_by_its_parent(saved):
    lines = [f"{parent} > Other" for parent in ("Fruit", "Tools", "Boats", "Music")]
    links = mapgym.align(saved("\n".join(lines), "a.txt"), saved("\n".join(lines[::-1]), "b.txt")).links
    assert [link.source == link.target for link in links] == [True] * 8


DIFFERENT = [
    ("Austria", "Australia"),
    ("Niger", "Nigeria"),
    ("Slovakia", "Slovenia"),
    ("Hypertension", "Hypotension"),
    ("Sodium nitrate", "Sodium nitrite"),
    ("Table lamp", "Lamp table"),
    ("Gram per litre", "Litre per gram"),
    ("Collagen type II", "Collagen type 3"),
    ("CD8+ T cell", "CD8- T cell"),
    ("English to French translation", "French to English translation"),
    ("Pipe 1/2 inch", "Pipe 1.2 inch"),
    ("Age 1-5", "Age 1.5"),
    ("Dose 0.5 mg", "Dose 5 mg"),
    ("Price in $", "Price in €"),
    ("Non-alcoholic beer", "Alcoholic beer"),
    ("Coffee with milk", "Coffee without milk"),
    ("Upper lip", "Lower lip"),
]
SAME = [("Colour charts", "Color chart"), ("Oesophagus", "Esophagus"), ("Teas (green)", "Green tea")]
SHARED = ["Things", *(f"  {word}" for word in ("Peru", "Chair", "Granite", "Violin", "Oxygen", "Saddle"))]


def test_look_alikes_go_to_the_review_and_variants_into_the_answer(linked, tmp_path):
    source, target = ([*SHARED, *(f"  {pair[side]}" for pair in DIFFERENT + SAME)] for side in (0, 1))
    links = linked(source, target, review=tmp_path / "review.csv")
    assert {link for link in links if link[0] != link[1]} == set(SAME)
    review = read_table(tmp_path / "review.csv")
    assert set(DIFFERENT[:7]) <= set(zip(review.values("source_label"), review.values("target_label"), strict=True))


def test_a_crosswalk_links_no_look_alikes_either(linked):
    source, target = ([*SHARED, *(f"  {pair[side]}" for pair in DIFFERENT[:3])] for side in (0, 1))
    assert not linked(source, target, many_to_one=True) & set(DIFFERENT)


def test_a_crosswalk_turns_from_an_opposite_to_the_broader_concept(linked):
    source, target = ["Unsweetened tea", "Sugar-free cola"], ["Sweetened tea", "Tea", "Sugar cola", "Cola"]
    assert linked(source, target, many_to_one=True) == {("Unsweetened tea", "Tea"), ("Sugar-free cola", "Cola")}


def test_a_crosswalk_keeps_to_numbers_and_negations_but_takes_ranges(linked):
    source = ["Non-alcoholic drinks", "Storage at -20 C", "Zinc finger protein 10", "Children aged 7"]
    target = ["Alcoholic drinks", "Storage at 20 C", "Zinc finger protein 210 gene", "Children aged 5-10"]
    assert linked(source, target, many_to_one=True) == {(source[-1], target[-1])}


def test_the_user_overrules_the_rules(linked, saved):
    known = saved("source_id,target_id\nAustria,Australia\nPeru,Chile\n", "known.csv")
    assert linked(["Austria", "Peru"], ["Australia", "Peru", "Chile"], train=known) == {
        ("Austria", "Australia"),
        ("Peru", "Chile"),
    }


def test_namesakes_under_disjoint_classes_are_left_to_the_classifier(saved):
    def ontology(parent):
        roots = ":Place owl:disjointWith :Firm ; a owl:Class . :Firm a owl:Class ."
        return f"{PREFIXES}{roots} :Bank rdfs:subClassOf :{parent} ."

    def confidence(parent):
        links = mapgym.align(saved(ontology("Place"), "a.ttl"), saved(ontology(parent), "b.ttl")).links
        return next((link.confidence for link in links if link.source_label == "Bank"), 0)

    assert confidence("Firm") < 0.88 <= confidence("Place")


@pytest.mark.parametrize("children", [20, 31, 60])
@pytest.mark.parametrize("many_to_one", [False, True])
def test_a_large_family_loses_no_concept(linked, children, many_to_one):
    rng = random.Random(0)
    words = ["".join(rng.choices("bcdfgklmnprtv", k=7)) for _ in range(3 * children)]
    source, target = ([f"family {k % 3} > {word}{ending}" for k, word in enumerate(words)] for ending in ("", "s"))
    assert linked(source, target, many_to_one=many_to_one) >= {(word, f"{word}s") for word in words}


def shuffled_copy(entities, path):
    """As Turtle, with new ids. Returns each one's old id."""
    entities = random.Random(0).sample(entities, len(entities))
    new = {entity.id: f":n{number:05}" for number, entity in enumerate(entities)}

    def literal(text):
        return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'

    lines = [PREFIXES]
    for entity in entities:
        is_class = entity.kind == "class"
        said = [("a", "owl:Class" if is_class else "owl:ObjectProperty"), ("rdfs:label", literal(entity.name))]
        said += [("skos:altLabel", literal(name)) for name in entity.names[1:]]
        above = "rdfs:subClassOf" if is_class else "rdfs:subPropertyOf"
        for predicate, ids in ((above, entity.parents), ("rdfs:domain", entity.domain), ("rdfs:range", entity.range)):
            said += [(predicate, new[each]) for each in ids if each in new]
        lines.append(f"{new[entity.id]} {' ; '.join(map(' '.join, said))} .")
    path.write_text("\n".join(lines), encoding="utf-8")
    return {f"http://x.org/o#{name[1:]}": old for old, name in new.items()}


@pytest.mark.parametrize(
    "name",
    [
        "oaei-anatomy/mouse.owl",
        pytest.param("oaei-anatomy/human.owl", marks=pytest.mark.slow),
        *(f"oaei-conference/ontologies/{name}.owl" for name in benchmarks.CONFERENCES),
        "unit-ontology/uo.owl",
        "schema-org/schemaorg-current-https.ttl",
    ],
)
def test_an_ontology_against_a_shuffled_copy_gives_the_identity(samples, tmp_path, name):
    folder, _, file = name.partition("/")
    path = (need_data(folder) if folder.startswith("oaei") else samples / folder) / file
    entities = read_ontology(path)
    old_ids = shuffled_copy(entities, tmp_path / "copy.ttl")
    uses = Counter((entity.kind, entity.name) for entity in entities)
    distinct = {entity.id for entity in entities if uses[entity.kind, entity.name] == 1}
    found = {link.source: old_ids[link.target] for link in mapgym.align(path, tmp_path / "copy.ttl").links}
    assert [source for source in distinct if found.get(source, source) != source] == []
    assert len(distinct & found.keys()) >= 0.99 * len(distinct)


def test_it_beats_equal_names_on_the_industries_dev_split():
    featurizer = load_agent(mapgym.pretrained.WEIGHTS / "many-to-one.agent").featurizer
    for problem, gold in industries.load("dev")[:4]:
        instance = featurizer.transform(problem)
        equal = namesakes.equal_names(problem) + [0, len(problem.source.items)]  # noqa: RUF005
        answer = instance.greedy()
        right = gold.matches(instance.pairs) & (answer[instance.pairs[:, 0]] == answer[instance.pairs[:, 1]])
        assert right.sum() > gold.matches(equal).sum()


def predicates(path):
    with open(path, encoding="utf-8") as file:
        rows = csv.DictReader((line for line in file if not line.startswith("#")), delimiter="\t")
        return {row["subject_label"]: row["predicate_id"] for row in rows}


def test_a_crosswalks_predicates_follow_from_the_names_or_from_the_user(faults, saved, tmp_path):
    output = tmp_path / "out.sssom.tsv"
    mapgym.align("ours.csv", "standard.csv", output, many_to_one=True)
    assert predicates(output).items() >= {"Tea": "skos:exactMatch", "Apple juice": "skos:broadMatch"}.items()
    known = saved("subject_id\tpredicate_id\tobject_id\nS3\tskos:exactMatch\tT2\n", "known.sssom.tsv")
    mapgym.align("ours.csv", "standard.csv", output, many_to_one=True, train=known)
    assert predicates(output)["Arabica coffee beans"] == "skos:exactMatch"


def test_swapping_the_sides_inverts_broad_and_narrow(faults, capsys):
    result = mapgym.align("ours.csv", "standard.csv", many_to_one=True, reference="swapped.sssom.tsv")
    assert (result.scores["recall"], result.equal_names_f1) == (1, 0.5)  # of three links, one has equal names
    assert "1 links are neither equivalences nor to a broader target" in capsys.readouterr().err


@pytest.mark.parametrize("sides", [("a.owl", "b.owl"), ("b.owl", "a.owl")])
def test_a_concept_with_no_term_found_stays_unlinked(faults, sides, capsys):
    labels = {link.source_label for link in mapgym.align(*sides, train="no-term.sssom.tsv").links}
    assert labels == {"vehicle", "bicycle", "truck", "sailboat", "tractor"}
    assert "unknown" not in capsys.readouterr().err


def test_a_link_contradicts_no_term_found(faults, saved):
    known = saved("source_id,target_id\nGlider,Glider\n", "known.csv")
    with pytest.raises(UsageError, match="both confirmed and refused"):
        mapgym.align("a.owl", "b.owl", train=["no-term.sssom.tsv", known])


def test_a_reference_without_links_says_so(faults):
    with pytest.raises(FileFormatError, match="has no links"):
        mapgym.align("a.owl", "b.owl", reference="no-links.sssom.tsv")
