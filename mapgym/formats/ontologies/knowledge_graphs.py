"""The individuals of an RDF graph: the triples between them, and their labels."""

from typing import NamedTuple

from mapgym.errors import FileFormatError
from mapgym.formats.compression import read_unpacked
from mapgym.formats.ontologies import rdf
from mapgym.formats.ontologies.reading import triples_in
from mapgym.formats.ontologies.triples import BLANK, KINDS, OWL, RDF, RDFS, SKOS, TYPE, Triples
from mapgym.formats.tables import workbooks
from mapgym.formats.text import File, decode

MOST_STATEMENTS = 2_000_000
LABELS = ("preflabel", "label", "name", "title")  # see `triples.short_name`
_TYPES = (TYPE, "http://www.wikidata.org/prop/direct/P31")
_ABOUT = "http://schema.org/about"
_SAME = (f"{OWL}sameAs", f"{SKOS}exactMatch")
_SCHEMA_TYPES = {*KINDS, f"{OWL}Ontology", f"{OWL}AnnotationProperty", f"{OWL}Restriction"} - {f"{SKOS}Concept"}


class KnowledgeGraph(NamedTuple):
    path: File
    triples: list[tuple[str, str, str]]  # blank nodes take part, since they may join individuals
    labels: dict[str, list[str]]  # of every individual that has an IRI, with or without triples


def read_knowledge_graph(path: File) -> KnowledgeGraph:
    """Classes and properties are left out, and so are the predicates of RDF, RDFS and OWL, such as `rdf:type`."""
    statements = _read_rdf(path)
    schema = _schema_of(statements)
    blanks: dict[str, str] = {}

    def named(node: str) -> str:
        """The parser makes up the names of blank nodes afresh on each reading."""
        return blanks.setdefault(node, f"{BLANK}{len(blanks)}") if node.startswith(BLANK) else node

    triples = [
        (named(subject), predicate, named(node))
        for predicate, by_subject in statements.links.items()
        if not predicate.startswith((RDF, RDFS, OWL))
        for subject, nodes in by_subject.items()
        for node in nodes
        if subject not in schema and node not in schema
    ]
    if not triples:
        raise FileFormatError(
            f"{path} has no triples between individuals, so there is no structure to align. For classes and "
            "properties, leave out --entities."
        )
    nodes = {*statements.texts, *statements.links[TYPE], *(node for triple in triples for node in triple[::2])}
    individuals = sorted(node for node in nodes - schema if not node.startswith(BLANK))
    return KnowledgeGraph(path, triples, {node: _labels(statements, node) for node in individuals})


def _read_rdf(path: File) -> Triples:
    data = read_unpacked(path).data
    _check_size(data.count(b".\n") + data.count(b".\r"), path)  # in N-Triples this is exact, and needs no parsing
    statements = triples_in(decode(data, path).text, path)
    if statements is None:
        raise FileFormatError(f"{path} is not RDF. --entities reads N-Triples, N-Quads, Turtle, RDF/XML and JSON-LD.")
    links = sum(len(nodes) for by_subject in statements.links.values() for nodes in by_subject.values())
    _check_size(links + sum(map(len, statements.texts.values())), path)
    return statements


def _check_size(statements: int, path: File) -> None:
    if statements > MOST_STATEMENTS:
        raise FileFormatError(f"{path} has more statements than the limit of {MOST_STATEMENTS:,}.")


def _schema_of(statements: Triples) -> set[str]:
    """Whatever is declared or used as a class or a property; and the wiki pages that Wikidata lists for its items."""
    schema = set(statements.links)
    for predicate in _TYPES:
        for subject, types in statements.links[predicate].items():
            schema.update(types)
            if not _SCHEMA_TYPES.isdisjoint(types):
                schema.add(subject)
    return schema | {page for page in statements.links[_ABOUT] if "/wiki/" in page}


def _labels(statements: Triples, node: str) -> list[str]:
    """English ones first."""
    texts = (text for text in statements.texts_of(node) if text.predicate in LABELS)
    ranked = sorted((text.language not in ("", "en"), LABELS.index(text.predicate), text.text) for text in texts)
    return list(dict.fromkeys(label for *_, label in ranked))


def read_same_as(path: File) -> set[tuple[str, str]] | None:
    """The pairs that `owl:sameAs` or `skos:exactMatch` joins. None unless the file is Turtle or N-Triples."""
    data = read_unpacked(path).data
    text = "" if workbooks.is_workbook(data, path) else decode(data, path).text
    if not rdf.is_turtle(text):
        return None
    links = rdf.read_turtle(text, path).links
    return {(one, other) for same in _SAME for one, others in links[same].items() for other in others}
