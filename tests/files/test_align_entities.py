"""`mapgym align --entities`."""

import csv
import gzip
from pathlib import Path

import pyoxigraph
import pytest

import mapgym
from mapgym.apps.align.entity_links import read_stated
from mapgym.formats.ontologies import knowledge_graphs
from mapgym.pretrained import shipped_path
from tests.alignment.test_pairs import named

A, B = "http://a.example/", "http://b.example/"
LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"
TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
ALIGN = ("align", "a.nt", "b.nt", "--entities", "-o", "out.csv")


def n_triples(base, triples):
    return "".join(f"<{base}{head}> <{base}{relation}> <{base}{tail}> .\n" for head, relation, tail in triples)


def labels(base, **by_name):
    return "".join(f'<{base}{name}> {LABEL} "{text}" .\n' for name, text in by_name.items())


def table(links):
    return "source_id,target_id\n" + "".join(f"{A}{source},{B}{target}\n" for source, target in links)


def written():
    with open("out.csv", encoding="utf-8-sig") as file:
        return {(row["source_id"][len(A) :], row["target_id"][len(B) :]): row for row in csv.DictReader(file)}


@pytest.fixture
def graphs(run):
    """Writes two graphs, the known links and the reference. Returns the last two."""
    source, target, known, links = named(size=150, known=0.2, noise=0.2)
    Path("a.nt").write_text(n_triples(A, source))
    Path("b.nt").write_text(n_triples(B, target))
    Path("known.csv").write_text(table(known))
    Path("gold.csv").write_text(table(links))
    return set(known), set(links)


def test_links_spread_from_the_given_ones(run, graphs):
    known, gold = graphs
    status, out, progress = run(*ALIGN, "--train", "known.csv", "--reference", "gold.csv")
    found = written()
    assert (status, f"Found {len(found)} links" in out, "[10/10] searching" in progress) == (0, True, True)
    assert {found[link]["confidence"] for link in known} == {"1"}
    assert len({source for source, _ in found}) == len({target for _, target in found}) == len(found)
    right = len(found.keys() & gold - known)
    assert right > 0.9 * (len(found) - len(known))
    assert right > 0.7 * len(gold - known)
    assert f"recall {right / len(gold - known):.4f}" in " ".join(out.split())


def test_labels_that_are_equal_and_unique_start_it(run, graphs):
    (a, b), (c, d), *others = known = sorted(graphs[0])
    mapgym.align("a.nt", "b.nt", "out.csv", entities=True, train="known.csv")
    by_training = written().keys()
    with open("a.nt", "a") as source, open("b.nt", "a") as target:
        source.write(labels(A, **{s: f"Thing {k}" for k, (s, _) in enumerate(known)}, alone="=Solo", twin="Twin"))
        target.write(
            labels(B, **{t: f"thing  {k}" for k, (_, t) in enumerate(known)}, lone="=Solo", x="Twin", y="Twin")
        )
    assert run(*ALIGN)[0] == 0
    assert {link for link, row in written().items() if row["source_label"]} == {*known, ("alone", "lone")}
    assert len(written().keys() ^ by_training) < 5
    assert written()["alone", "lone"]["source_label"] == "'=Solo"

    Path("known.csv").write_text(table([(a, d)]))  # a given link overrules the labels of both its ends
    run(*ALIGN, "--train", "known.csv")
    assert {(a, d), *others} <= written().keys()
    assert not {(a, b), (c, d)} & written().keys()


def test_the_syntax_the_order_and_the_schema_change_nothing(run, graphs):
    run(*ALIGN, "--train", "known.csv")
    plain = written()
    text = Path("a.nt").read_text()
    schema = "".join(f"{line.split()[0]} {TYPE} <{A}Thing> .\n" for line in text.splitlines())
    schema += f"<{A}Thing> <{A}seeAlso> <{A}r1> .\n" + labels(A, Thing="thing")
    same_as = "".join(f"<{A}{s}> <http://www.w3.org/2002/07/owl#sameAs> <{B}{t}> .\n" for s, t in graphs[0])
    Path("known.nt").write_text(same_as)
    triples = list(pyoxigraph.parse(schema + text + text, pyoxigraph.RdfFormat.N_TRIPLES))[::-1]
    for syntax in (pyoxigraph.RdfFormat.TURTLE, pyoxigraph.RdfFormat.RDF_XML, pyoxigraph.RdfFormat.JSON_LD):
        Path("a.nt").write_bytes(gzip.compress(pyoxigraph.serialize(triples, format=syntax)))
        assert run(*ALIGN, "--train", "known.nt")[0] == 0
        assert written() == plain


def test_blank_nodes_carry_evidence_and_are_not_written(run):
    for name, base in (("a.nt", A), ("b.nt", B)):
        people = (f":p{k} :married [ :spouse :q{k} ] . :p{k} {LABEL} 'P{k}' .\n" for k in range(12))
        Path(name).write_text(f"@prefix : <{base}> .\n" + "".join(people))
    run(*ALIGN)
    assert written().keys() == {(f"{side}{k}", f"{side}{k}") for side in "pq" for k in range(12)}


def test_graphs_that_have_little_in_common_get_few_links(run, graphs):
    _, other, _, links = named(seed=1, size=150)
    Path("b.nt").write_text(n_triples(B, other))
    starts = list(zip(sorted(dict(graphs[1]))[:20], [target for _, target in links], strict=False))
    Path("known.csv").write_text(table(starts))
    assert run(*ALIGN, "--train", "known.csv")[0] == 0
    assert len(written()) < len(starts) + 15


def books(base, titles):
    """Ten authors with a label, and two books each that the structure cannot tell apart."""
    wrote = n_triples(base, [(f"author{k}", "wrote", f"{title}{k}") for k in range(10) for title in ("p", "q")])
    return wrote + "".join(labels(base, **{f"author{k}": f"Author {k}"}, **titles(k)) for k in range(10))


def test_a_guess_between_twins_is_left_out_unless_a_repeated_label_decides_it(run):
    for titles, kinds in (
        (lambda k: {}, ["author"]),
        (lambda k: {f"p{k}": "Poems", f"q{k}": "Letters"}, ["author", "p", "q"]),
    ):
        Path("a.nt").write_text(books(A, titles))
        Path("b.nt").write_text(books(B, titles))
        run(*ALIGN)
        assert written().keys() == {(f"{kind}{k}", f"{kind}{k}") for kind in kinds for k in range(10)}


def test_wikidatas_pages_and_classes_are_no_individuals(saved):
    page = "<https://en.wikipedia.org/wiki/Paris>"
    text = n_triples(B, [("Q90", "P17", "Q142")]) + f'<{B}Q90> {LABEL} "Parigi"@it, "Paris"@en .\n'
    text += f'{page} <http://schema.org/about> <{B}Q90> ; <http://schema.org/name> "Paris" .\n'
    text += f"<{B}Q90> <http://www.wikidata.org/prop/direct/P31> <{B}Q515> .\n"
    graph = knowledge_graphs.read_knowledge_graph(saved(text, "b.ttl"))
    assert graph.labels == {f"{B}Q142": [], f"{B}Q90": ["Paris", "Parigi"]}
    assert graph.triples == [(f"{B}Q90", f"{B}P17", f"{B}Q142")]


@pytest.mark.parametrize(
    "text",
    [
        "source_id,target_id\nBesançon,1\n",
        "source_id,target_id\na:Besançon,b:1\n",
        f"source_id,target_id\n<{A}Besan%C3%A7on>,<{B}1>\n",
        f"source_id,target_id\n{B}1,{A}Besançon\n",
        f"@prefix owl: <http://www.w3.org/2002/07/owl#> .\n<{B}1> owl:sameAs <{A}Besançon> .\n"
        f"<{A}Besançon> owl:sameAs <{B}1>, <http://viaf.example/7> .",
    ],
    ids=["short", "prefixed", "escaped", "swapped", "same-as"],
)
def test_links_are_read_as_people_write_them(saved, text):
    paths = saved(n_triples(A, [("Besançon", "r", "y")]), "a.nt"), saved(n_triples(B, ["1s2"]), "b.nt")
    stated = read_stated([saved(text, "known.txt")], tuple(map(knowledge_graphs.read_knowledge_graph, paths)))
    assert stated.linked == {f"{A}Besançon": f"{B}1"}


@pytest.mark.parametrize(
    ("files", "options", "cause"),
    [
        ({"known.csv": table([("x", "1"), ("z", "2")])}, (), f"dangles, since {A}z names no one individual of a.nt"),
        ({"known.csv": table([("y", "2")]) + f"{B}1,{A}x\n"}, (), "put the source first"),
        ({"known.csv": table([("x", "1"), ("x", "1")])}, (), f"the link from {A}x to {B}1 is repeated"),
        ({"known.csv": table([("x", "1"), ("y", "1")])}, (), f"{B}1 is repeated, with a link to {A}x and one to {A}y"),
        ({"known.csv": table([])}, (), "known.csv holds none, and no label is equal and unique in both"),
        ({"b.nt": labels(B, one="x")}, (), "b.nt has no triples between individuals"),
        ({"b.nt": ""}, (), "b.nt is empty"),
        ({"b.nt": "id,label\n1,x\n"}, (), "b.nt is not RDF"),
        ({"b.nt": n_triples(B, [(1, "s", 2)]) * 11}, (), "b.nt has more statements than the limit of 10"),
        ({"b.nt": f"<{B}1> <{B}s> " + f"<{B}2>, " * 11 + f"<{B}2> ."}, (), "more statements than the limit of 10"),
        ({}, ("--many-to-one",), "--many-to-one is for concepts"),
        ({}, ("--reference", "known.csv"), "nothing to score against"),
        ({}, ("--model", shipped_path("SRL-v0", "q-lambda")), "a model for another job"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_cause(run, monkeypatch, files, options, cause):
    monkeypatch.setattr(knowledge_graphs, "MOST_STATEMENTS", 10)
    good = {"a.nt": n_triples(A, ["xry"]), "b.nt": n_triples(B, ["1s2"]), "known.csv": table([("x", "1")])}
    for name, text in (good | files).items():
        Path(name).write_text(text)
    status, _, error = run(*ALIGN, "--train", "known.csv", *options)
    assert (status, Path("out.csv").exists()) == (2, False)
    assert cause in " ".join(error.split())


def test_a_close_match_is_a_known_link(run):
    for name, base in (("a.nt", A), ("b.nt", B)):
        Path(name).write_text(n_triples(base, [("ann", "knows", "bo")]))
    Path("known.tsv").write_text(f"subject_id\tpredicate_id\tobject_id\n{A}ann\tskos:closeMatch\t{B}ann\n")
    assert run(*ALIGN, "--train", "known.tsv")[0] == 0
    assert ("ann", "ann") in written()
