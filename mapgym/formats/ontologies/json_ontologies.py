"""Ontologies in JSON: JSON-LD, and OBO Graphs."""

import json
import re
from typing import Any

from pyoxigraph import RdfFormat

from mapgym.errors import FileFormatError
from mapgym.formats.ontologies import rdf
from mapgym.formats.ontologies.entities import check_count, check_declarations, obo_iri
from mapgym.formats.ontologies.triples import OBO_IN_OWL, OWL, RDFS, SUBCLASS_OF, TYPE, Triples
from mapgym.formats.ontologies.xml import DEEPEST
from mapgym.formats.text import File

_NODE_TYPES = {"CLASS": f"{OWL}Class", "PROPERTY": f"{OWL}ObjectProperty"}
_DECLARED = r'"@id"\s*:\s*"[^_][^"]*"\s*,\s*"@type"\s*:[\s\[]*"[^"]*[:#](?:Class|Concept)"'
_EDGES = {"is_a": SUBCLASS_OF, "subPropertyOf": f"{RDFS}subPropertyOf", "type": TYPE}


def is_json(text: str) -> bool:
    return re.match(r'\s*(\{\s*"|\[\s*\{)', text) is not None


def read_json(text: str, path: File) -> Triples:
    check_declarations(_DECLARED, text, path)
    try:
        document = json.loads(text)
    except RecursionError:
        raise _too_deep(path) from None
    except ValueError as error:
        raise FileFormatError(f"{path} is not valid JSON: {error}.") from None
    if isinstance(document, dict) and "graphs" in document:
        try:
            return _from_obo_graphs(document["graphs"], path)
        except (AttributeError, KeyError, TypeError) as error:
            cause = f"an entry lacks {error}" if isinstance(error, KeyError) else "an entry has the wrong type"
            raise FileFormatError(f"{path} is not valid OBO Graphs JSON: {cause}.") from None
    if not re.search(r'"@(context|id|graph)"', text):
        raise FileFormatError(f"{path} is JSON, but neither JSON-LD nor OBO Graphs.")
    _check_json_ld(document, path)
    return rdf.parsed(text, RdfFormat.JSON_LD, path)


def _too_deep(path: File) -> FileFormatError:
    return FileFormatError(f"{path}: its JSON nests deeper than the limit of {DEEPEST}.")


def _check_json_ld(document: Any, path: File) -> None:
    level = [document]
    for _ in range(DEEPEST):
        below = []
        for container in level:
            if isinstance(container, dict):
                _refuse_remote_context(container, path)
            values = container.values() if isinstance(container, dict) else container
            below += [value for value in values if isinstance(value, dict | list)]
        level = below
    if level:
        raise _too_deep(path)


def _refuse_remote_context(node: dict[str, Any], path: File) -> None:
    contexts = node.get("@context", node.get("@import"))
    for context in contexts if isinstance(contexts, list) else [contexts]:
        if isinstance(context, str):
            raise FileFormatError(
                f"{path} takes its JSON-LD context from {context!r:.200}, and mapgym fetches nothing. "
                "Paste that context into the file, or save the ontology as Turtle."
            )


def _from_obo_graphs(graphs: Any, path: File) -> Triples:
    check_count(sum(node.get("type") == "CLASS" for graph in graphs for node in graph.get("nodes", ())), path)
    triples = Triples(path)
    for graph in graphs:
        for node in graph.get("nodes", ()):
            _add_node(triples, node)
        for edge in graph.get("edges", ()):
            subject, other = obo_iri(edge["sub"]), obo_iri(edge["obj"])
            if edge["pred"] in _EDGES:
                triples.link(subject, _EDGES[edge["pred"]], other)
            elif edge["pred"] != "inverseOf":
                triples.link(subject, SUBCLASS_OF, triples.restriction(obo_iri(edge["pred"]), other))
        for axiom in graph.get("logicalDefinitionAxioms", ()):
            above = [obo_iri(genus) for genus in axiom.get("genusIds", ())]
            for restriction in filter(None, axiom.get("restrictions", ())):
                above.append(triples.restriction(obo_iri(restriction["propertyId"]), obo_iri(restriction["fillerId"])))
            for node in above:
                triples.link(obo_iri(axiom["definedClassId"]), SUBCLASS_OF, node)
        for axiom in graph.get("domainRangeAxioms", ()):
            for end in ("domain", "range"):
                for node in axiom.get(f"{end}ClassIds", ()):
                    triples.link(obo_iri(axiom["predicateId"]), RDFS + end, obo_iri(node))
    return triples


def _add_node(triples: Triples, node: Any) -> None:
    iri = obo_iri(node["id"])
    meta = node.get("meta") or {}
    if node.get("type") in _NODE_TYPES and node.get("propertyType") != "ANNOTATION":
        triples.link(iri, TYPE, _NODE_TYPES[node["type"]])
    triples.say(iri, f"{RDFS}label", node.get("lbl") or "")
    triples.say(iri, f"{OBO_IN_OWL}hasDefinition", (meta.get("definition") or {}).get("val") or "")
    for comment in meta.get("comments", ()):
        triples.say(iri, f"{RDFS}comment", comment)
    for synonym in meta.get("synonyms", ()):
        triples.say(iri, OBO_IN_OWL + synonym["pred"], synonym["val"])
    for value in meta.get("basicPropertyValues", ()):
        triples.say(iri, obo_iri(value["pred"]), value.get("val") or "")
    if meta.get("deprecated"):
        triples.say(iri, f"{OWL}deprecated", "true")
