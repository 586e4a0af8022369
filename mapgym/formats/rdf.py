"""OWL, RDFS and SKOS, in RDF/XML, Turtle or N-Triples. Imports are never fetched."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import Any
from xml.sax.saxutils import escape, quoteattr

import pyoxigraph

from mapgym.errors import FileFormatError
from mapgym.formats.entities import CLASS, PROPERTY, Entity, local_name
from mapgym.formats.text import File
from mapgym.formats.xml import DEEPEST, parse_xml

RDF, RDFS = "http://www.w3.org/1999/02/22-rdf-syntax-ns#", "http://www.w3.org/2000/01/rdf-schema#"
OWL, SKOS = "http://www.w3.org/2002/07/owl#", "http://www.w3.org/2004/02/skos/core#"
NO_BASE = "urn:mapgym:local"  # for a file that states none
_OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
_VOCABULARIES = (
    RDF,
    RDFS,
    OWL,
    SKOS,
    _OBO_IN_OWL,
    "http://www.w3.org/2001/XMLSchema#",
    "http://www.w3.org/2008/05/skos-xl#",
)
_PROPERTIES = ("Object", "Datatype", "Functional", "InverseFunctional", "Transitive", "Symmetric")
_KINDS = dict.fromkeys((f"{OWL}Class", f"{RDFS}Class", f"{SKOS}Concept"), CLASS)
_KINDS |= dict.fromkeys((f"{RDF}Property", *(f"{OWL}{kind}Property" for kind in _PROPERTIES)), PROPERTY)
# Annotations, by the last part of their IRI. The labels are in order of preference.
_LABELS = ("preflabel", "label", "preferred_name", "title", "name")
_SYNONYMS = r"altlabel|hiddenlabel|iao_0000118|p90|full_syn|(has(exact|related)?)?synonym"
_COMMENTS = r"comment|(has)?definition|description|scopenote|iao_0000115|p97"
_PART_OF = r".*part_?of|bfo_0000050"


def _plain_xml(text: str, path: File) -> tuple[bytes, str]:
    """The same document without what the parser refuses: entities, other encodings, and ids that are no names."""
    parts: list[str] = []
    base = NO_BASE

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal base
        if not parts:
            if name == "Ontology" and attributes.get("xmlns") == OWL:
                raise FileFormatError(f"{path} is OWL/XML. Save it as RDF/XML or Turtle.")
            if RDF not in attributes.values():
                raise FileFormatError(f"{path} is XML, but not RDF/XML: its root is <{name}>.")
            base = attributes.get("xmlns", "").rstrip("#") or base
        parts.append(f"<{name}")
        for key, value in attributes.items():
            if key.endswith(":ID"):  # on a property it names a statement, which nothing here reads
                key, value = (f"{key[:-2]}about", f"#{value}") if nodes[-1] else ("", "")
            parts.append(f" {key}={quoteattr(value)}" if key else "")
        parts.append(">")
        listing = {value for key, value in attributes.items() if key.endswith(":parseType")}
        nodes.append(name.endswith("RDF") if len(nodes) == 1 else not nodes[-1] and "Resource" not in listing)

    def end(name: str) -> None:
        parts.append(f"</{name}>")
        nodes.pop()

    nodes = [True]  # for each open element, whether its children are nodes and not properties
    parse_xml(text, path, start, end, lambda characters: parts.append(escape(characters)))
    return "".join(parts).encode(errors="replace"), base if re.fullmatch(r"\w+:[!-~]+", base) else NO_BASE


class _Graph:
    """Nodes are IRIs, or blank ones that begin with "_:". Literals are kept apart, with their language."""

    def __init__(self, data: bytes, syntax: Any, base: str, path: File) -> None:
        self.links: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))  # by predicate
        self.texts: dict[str, list[tuple[str, str, str]]] = defaultdict(list)  # by subject
        self.annotated: dict[str, list[tuple[str, str]]] = defaultdict(list)  # texts that sit behind a second node
        names: dict[str, str] = {}
        try:
            for quad in pyoxigraph.parse(data, syntax, base_iri=base, lenient=True):
                subject, predicate, value = _node(quad.subject), quad.predicate.value, quad.object
                name = names.get(predicate) or names.setdefault(predicate, local_name(predicate).lower() or "-")
                if isinstance(value, pyoxigraph.Literal):
                    if text := " ".join(value.value.split()):
                        self.texts[subject].append((name, text, (value.language or "").partition("-")[0].lower()))
                else:
                    self.links[predicate][subject].append(_node(value))
        except (SyntaxError, ValueError, OSError) as error:
            raise FileFormatError(f"{path} is not valid {syntax.name}: {str(error).rstrip('.')[:300]}.") from None
        for predicate, objects in self.links.items():
            if re.fullmatch("|".join((*_LABELS, _SYNONYMS, _COMMENTS)), names[predicate]):
                for subject, nodes in objects.items():
                    self.annotated[subject] += [(names[predicate], node) for node in nodes]

    def objects(self, subject: str, predicate: str) -> list[str]:
        return self.links[predicate].get(subject, [])

    def annotations(self, subject: str) -> list[tuple[str, str, str]]:
        behind = self.annotated.get(subject, ())
        forms = ("label", "literalform")
        found = [
            (name, text, tag) for name, node in behind for own, text, tag in self.texts.get(node, ()) if own in forms
        ]
        return self.texts.get(subject, []) + found

    def members(self, node: str) -> list[str]:
        """Those of an RDF list."""
        found, seen = [], set()
        while node not in seen:
            seen.add(node)
            found += self.objects(node, f"{RDF}first")
            node = next(iter(self.objects(node, f"{RDF}rest")), node)
        return found

    def operands(self, nodes: list[str], operator: str) -> Iterator[str]:
        """The nodes, each with the operands of any union or intersection that it is."""
        for node in nodes:
            yield node
            for head in self.objects(node, OWL + operator) if node.startswith("_:") else ():
                yield from self.members(head)


def _node(term: Any) -> str:
    return term.value if isinstance(term, pyoxigraph.NamedNode) else f"_:{getattr(term, 'value', '')}"


def is_turtle(text: str) -> bool:
    return (
        re.search(
            r"^\s*(@?(prefix|base)\s+(\S*:\s*)?<|(<[^<>\s]*>|_:\S+)\s+(<[^<>\s]*>|a)\s)", text[:100_000], re.I | re.M
        )
        is not None
    )


def read_rdf(text: str, path: File, *, xml: bool) -> list[Entity]:
    if xml:
        data, base = _plain_xml(text, path)
    elif (
        text.count("<<") > DEEPEST and max(accumulate(1 - 2 * (m == ">>") for m in re.findall("<<|>>", text))) > DEEPEST
    ):
        raise FileFormatError(f"{path}: its quoted triples nest deeper than the limit of {DEEPEST}.")
    else:
        data, base = text.encode(errors="replace"), NO_BASE
    graph = _Graph(data, pyoxigraph.RdfFormat.RDF_XML if xml else pyoxigraph.RdfFormat.TURTLE, base, path)
    entities = _declared(graph)
    languages = Counter(tag for own in graph.texts.values() for name, _, tag in own if name in _LABELS)
    order = sorted(languages, key=lambda tag: (tag != "en", tag != "", -languages[tag], tag))
    for entity in entities.values():
        _describe(graph, entity, order)
        _relate(graph, entity)
    for broader, narrower in graph.links[f"{SKOS}narrower"].items():
        for each in (entities[node] for node in narrower if node in entities):
            each.parents.append(broader)
    for node, kinds in graph.links[f"{RDF}type"].items():
        if f"{OWL}AllDisjointClasses" in kinds:
            members = [each for head in graph.objects(node, f"{OWL}members") for each in graph.members(head)][:200]
            for each in (entities[member] for member in members if member in entities):
                each.disjoint += [other for other in members if other != each.id]
        for holder in (entities[kind] for kind in kinds if kind in entities and node not in entities):
            said = [text for _, text, _ in sorted(graph.annotations(node)) if not re.match(r"\w+://", text)]
            holder.instances += [" ".join(said) or local_name(node)] if said or not node.startswith("_:") else []
    return list(entities.values())


def _declared(graph: _Graph) -> dict[str, Entity]:
    """What has a type, or stands in a hierarchy. Deprecated terms, and those of the vocabularies, are left out."""
    kinds: dict[str, str] = {}
    hierarchies = {f"{RDFS}subClassOf": CLASS, f"{SKOS}broader": CLASS, f"{SKOS}narrower": CLASS}
    for predicate, kind in hierarchies.items():
        for subject, objects in graph.links[predicate].items():
            kinds |= dict.fromkeys((subject, *objects), kind)
    for subject, types in graph.links[f"{RDF}type"].items():
        if f"{OWL}AnnotationProperty" not in types and (
            found := sorted(_KINDS[each] for each in types if each in _KINDS)
        ):
            kinds[subject] = found[0]

    def wanted(node: str) -> bool:
        retired = any(name == "deprecated" and text in ("true", "1") for name, text, _ in graph.texts.get(node, ()))
        return not node.startswith(("_:", *_VOCABULARIES)) and not retired

    return {node: Entity(node, kind) for node, kind in kinds.items() if wanted(node)}


def _describe(graph: _Graph, entity: Entity, languages: list[str]) -> None:
    def preference(annotation: tuple[str, str, str]) -> tuple[Any, ...]:
        name, text, tag = annotation
        rank = _LABELS.index(name) if name in _LABELS else len(_LABELS)
        return name not in _LABELS, languages.index(tag) if tag in languages else len(languages), rank, text

    annotations = sorted(graph.annotations(entity.id), key=preference)
    entity.names = [text for name, text, _ in annotations if name in _LABELS] or [local_name(entity.id)]
    entity.names += [text for name, text, _ in annotations if re.fullmatch(_SYNONYMS, name)]
    entity.comments = [text for name, text, _ in annotations if re.fullmatch(_COMMENTS, name)]


def _relate(graph: _Graph, entity: Entity) -> None:
    def objects(*predicates: str) -> list[str]:
        return [node for predicate in predicates for node in graph.objects(entity.id, predicate)]

    defined = [node for node in objects(f"{OWL}equivalentClass") if node.startswith("_:")]
    stated = objects(f"{RDFS}subClassOf", f"{RDFS}subPropertyOf", f"{SKOS}broader")
    above = list(graph.operands(stated + defined, "intersectionOf"))
    wholes = [
        whole
        for node in above
        if any(re.fullmatch(_PART_OF, local_name(each).lower()) for each in graph.objects(node, f"{OWL}onProperty"))
        for whole in graph.objects(node, f"{OWL}someValuesFrom")
    ]
    entity.parents += sorted(above) + sorted(wholes)
    entity.disjoint += objects(f"{OWL}disjointWith")
    entity.domain = list(graph.operands(objects(f"{RDFS}domain"), "unionOf"))
    entity.range = list(graph.operands(objects(f"{RDFS}range"), "unionOf"))
