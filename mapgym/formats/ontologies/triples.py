"""An ontology as RDF statements. Every format but tables and outlines is read into these, so all mean the same."""

import functools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from mapgym.formats.ontologies.entities import CLASS, PROPERTY, check_count, local_name
from mapgym.formats.text import File

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
TYPE = f"{RDF}type"
SUBCLASS_OF = f"{RDFS}subClassOf"
BLANK = "_:"  # how the name of a blank node begins

_OWL_PROPERTIES = (
    *("Object", "Datatype", "Functional", "InverseFunctional"),
    *("Transitive", "Symmetric", "Asymmetric", "Reflexive", "Irreflexive"),
)
KINDS = {  # by the type that declares one
    **dict.fromkeys((f"{OWL}Class", f"{RDFS}Class", f"{SKOS}Concept"), CLASS),
    **dict.fromkeys((f"{RDF}Property", *(f"{OWL}{kind}Property" for kind in _OWL_PROPERTIES)), PROPERTY),
}


class Text(NamedTuple):
    """A literal that is said of a node."""

    predicate: str  # see `short_name`
    text: str
    language: str  # without any region; empty if it has none


@functools.lru_cache(maxsize=4096)
def short_name(predicate: str) -> str:
    """Vocabularies agree on the last part of an annotation's IRI more often than on the whole."""
    return local_name(predicate).lower() or "-"


class Triples:
    """Nodes are IRIs, or blank ones. Literals are kept apart from links."""

    def __init__(self, path: File) -> None:
        self.links: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))  # by predicate first
        self.texts: dict[str, list[Text]] = defaultdict(list)  # by subject
        self._path = path
        self._declared: set[str] = set()
        self._blanks = 0

    def link(self, subject: str, predicate: str, node: str) -> None:
        self.links[predicate][subject].append(node)
        if (predicate == SUBCLASS_OF or node in KINDS) and not subject.startswith(BLANK):
            self._declared.add(subject)
            check_count(len(self._declared), self._path)

    def say(self, subject: str, predicate: str, text: str, language: str = "") -> None:
        if text := " ".join(text.split()):
            self.texts[subject].append(Text(short_name(predicate), text, language.partition("-")[0].lower()))

    def restriction(self, relation: str, node: str) -> str:
        """A new blank node for the class of whatever has this relation to some of that node."""
        self._blanks += 1
        blank = f"{BLANK}restriction{self._blanks}"
        self.link(blank, f"{OWL}onProperty", relation)
        self.link(blank, f"{OWL}someValuesFrom", node)
        return blank

    def objects(self, subject: str, predicate: str) -> list[str]:
        return self.links[predicate].get(subject, [])

    def texts_of(self, subject: str) -> list[Text]:
        return self.texts.get(subject, [])

    def members(self, node: str) -> list[str]:
        """Those of an RDF list."""
        found, seen = [], set()
        while node not in seen:
            seen.add(node)
            found += self.objects(node, f"{RDF}first")
            node = next(iter(self.objects(node, f"{RDF}rest")), node)
        return found

    def listed(self, subject: str, predicate: str) -> list[str]:
        """The members of the lists that are the objects."""
        return [member for head in self.objects(subject, predicate) for member in self.members(head)]

    def operands(self, nodes: list[str], operator: str) -> Iterator[str]:
        """The nodes, each with the operands of any union or intersection that it is."""
        for node in nodes:
            yield node
            if node.startswith(BLANK):
                yield from self.listed(node, OWL + operator)
