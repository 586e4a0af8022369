"""RDF in its syntaxes: RDF/XML, Turtle, TriG, N-Triples, N-Quads and JSON-LD. Nothing is ever fetched."""

import re
from itertools import accumulate
from typing import Any
from xml.sax.saxutils import escape, quoteattr

import pyoxigraph
from pyoxigraph import RdfFormat

from mapgym.errors import FileFormatError
from mapgym.formats.ontologies.entities import check_declarations
from mapgym.formats.ontologies.triples import BLANK, RDF, Triples
from mapgym.formats.ontologies.xml import DEEPEST, parse_xml
from mapgym.formats.text import File

NO_BASE = "urn:mapgym:local"  # for a file that states none
_TURTLE = re.compile(r"^\s*(@?(prefix|base)\s+(\S*:\s*)?<|(<[^<>\s]*>|_:\S+)\s+(<[^<>\s]*>|a)\s)", re.I | re.M)
_NODE = r"(?:<[^<>\s]*>|_:\S+)"
_LITERAL = r'"(?:[^"\\\n]|\\.)*+"(?:@[\w-]+|\^\^<[^<>\s]*>)?'
_QUAD = re.compile(rf"^{_NODE}[ \t]+<[^<>\s]*>[ \t]+(?:{_NODE}|{_LITERAL})[ \t]+{_NODE}[ \t]*\.", re.M)
_GRAPH_BLOCK = re.compile(r"^(?:GRAPH[ \t]+)?(?:<[^<>\s]*>|[\w-]*:[\w-]*)\s*\{", re.I | re.M)
_DECLARED_IN_TURTLE = r"\n[^\s_]\S*+\s++(?:a|\S*[:#]type>?)\s++\S*[:#](?:Class|Concept)\b"
_DECLARED_IN_XML = r'<(?:\w+:)?(?:Class|Concept)\s+\w+:(?:about|ID)="[^"]*"'


def is_turtle(text: str) -> bool:
    """Or one of its relatives."""
    return _TURTLE.search(text[:100_000]) is not None


def read_turtle(text: str, path: File) -> Triples:
    check_declarations(_DECLARED_IN_TURTLE, text, path)
    if text.count("<<") > DEEPEST:
        depths = accumulate(1 if mark == "<<" else -1 for mark in re.findall("<<|>>", text))
        if max(depths) > DEEPEST:
            raise FileFormatError(f"{path}: its quoted triples nest deeper than the limit of {DEEPEST}.")
    if _QUAD.search(text):
        return parsed(text, RdfFormat.N_QUADS, path)
    return parsed(text, RdfFormat.TRIG if _GRAPH_BLOCK.search(text) else RdfFormat.TURTLE, path)


def read_xml(text: str, path: File) -> Triples:
    check_declarations(_DECLARED_IN_XML, text, path)
    plain, base = _plain_xml(text, path)
    return parsed(plain, RdfFormat.RDF_XML, path, base)


def parsed(text: str, syntax: RdfFormat, path: File, base: str = NO_BASE) -> Triples:
    """The statements of all the file's graphs. One that several graphs make counts once."""
    triples = Triples(path)
    seen = set()
    try:
        for quad in pyoxigraph.parse(text.encode(errors="replace"), syntax, base_iri=base, lenient=True):
            if syntax.supports_datasets:
                if quad.triple in seen:
                    continue
                seen.add(quad.triple)
            value = quad.object
            if isinstance(value, pyoxigraph.Literal):
                triples.say(_node(quad.subject), quad.predicate.value, value.value, value.language or "")
            else:
                triples.link(_node(quad.subject), quad.predicate.value, _node(value))
    except FileFormatError:
        raise
    except (SyntaxError, ValueError, OSError) as error:
        raise FileFormatError(f"{path} is not valid {syntax.name}: {str(error).rstrip('.')[:300]}.") from None
    return triples


def _node(term: Any) -> str:
    return term.value if isinstance(term, pyoxigraph.NamedNode) else BLANK + getattr(term, "value", "")


def _plain_xml(text: str, path: File) -> tuple[str, str]:
    """The same document without what the parser refuses: entities, other encodings, and ids that are no names.

    Also the base that its relative IRIs are meant to have.
    """
    parts: list[str] = []
    base = NO_BASE

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal base
        if not parts:
            if RDF not in attributes.values():
                raise FileFormatError(f"{path} is XML, but not RDF/XML or OWL/XML: its root is <{name}>.")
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
    return "".join(parts), base if re.fullmatch(r"\w+:[!-~]+", base) else NO_BASE
