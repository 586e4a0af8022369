"""OWL's own syntaxes, OWL/XML and the functional one, which horned-owl turns into RDF. Imports are never fetched."""

import re
from itertools import accumulate
from typing import Literal
from xml.sax.saxutils import escape, quoteattr

from pyoxigraph import RdfFormat

from mapgym.errors import FileFormatError
from mapgym.formats.ontologies import rdf
from mapgym.formats.ontologies.entities import check_declarations
from mapgym.formats.ontologies.triples import OWL, RDF, RDFS, XSD, Triples
from mapgym.formats.ontologies.xml import DEEPEST, parse_xml
from mapgym.formats.text import File

STANDARD_PREFIXES = {"rdf": RDF, "rdfs": RDFS, "xsd": XSD, "owl": OWL}  # a file need not declare these
_COMMENTS = r"(?:\s|#[^\r\n]*+)*+"
_ROOT = re.compile(r"<(?![?!])(?:[\w.-]+:)?([\w.-]+)(\s[^>]*)?>")
_TOKENS = re.compile(r'"(?:[^"\\]|\\.)*+"|<[^<>\s]*+>|#[^\r\n]*+|([()])', re.DOTALL)


def is_functional(text: str) -> bool:
    return re.match(rf"{_COMMENTS}(Prefix\s*\(\s*\S*:\s*=|Ontology\s*\(\s*(<|\w+\s*\())", text) is not None


def is_manchester(text: str) -> bool:
    return re.match(rf"{_COMMENTS}(Prefix|Ontology):\s*(\S*:\s*)?<", text) is not None


def is_owl_xml(text: str) -> bool:
    root = _ROOT.search(re.sub(r"<!--.*?-->", "", text[:100_000], flags=re.DOTALL))
    return root is not None and root[1] == "Ontology" and not re.search(r":about\s*=", root[2] or "")


def read_functional(text: str, path: File) -> Triples:
    check_declarations(r"Declaration\s*\(\s*Class\s*\([^()]*", text, path)
    depths = accumulate(1 if bracket == "(" else -1 for bracket in _TOKENS.findall(text) if bracket)
    if max(depths, default=0) > DEEPEST:
        raise FileFormatError(f"{path}: its brackets nest deeper than the limit of {DEEPEST}.")
    declared = re.findall(r"Prefix\s*\(\s*(\w+):", text)
    missing = "".join(f"Prefix({name}:=<{iri}>)" for name, iri in STANDARD_PREFIXES.items() if name not in declared)
    return _converted(missing + text, "ofn", "OWL in the functional syntax", path)


def read_xml(text: str, path: File) -> Triples:
    """The document is written again first, so that its entities and its depth are within the limits of all XML."""
    check_declarations(r'<Class\s+\w*IRI="[^"]*"', text, path)
    parts: list[str] = []

    def start(name: str, attributes: dict[str, str]) -> None:
        is_root = not parts
        parts.append(f"<{name}{''.join(f' {key}={quoteattr(value)}' for key, value in attributes.items())}>")
        if is_root:
            element = name.removesuffix("Ontology") + "Prefix"
            parts.extend(f'<{element} name="{prefix}" IRI="{iri}"/>' for prefix, iri in STANDARD_PREFIXES.items())

    def end(name: str) -> None:
        if parts[-1].startswith(f"<{name}") and not parts[-1].endswith("/>"):
            parts[-1] = f"{parts[-1][:-1]}/>"  # horned-owl tells an empty element from one that is closed at once
        else:
            parts.append(f"</{name}>")

    parse_xml(text, path, start, end, lambda characters: parts.append(escape(characters)))
    return _converted("".join(parts), "owx", "OWL/XML", path)


def _converted(text: str, syntax: Literal["ofn", "owx"], name: str, path: File) -> Triples:
    import pyhornedowl

    try:
        as_rdf = pyhornedowl.open_ontology_from_string(text, syntax).save_to_string("rdf")
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in the library is no Exception
        raise FileFormatError(f"{path} is not valid {name}{_cause(str(error), text)}.") from None
    return rdf.parsed(as_rdf, RdfFormat.RDF_XML, path)


def _cause(message: str, text: str) -> str:
    """The library's message is a dump of its error, in which only a quoted reason and a position are of use."""
    reason = re.search(r'\w+\("([^"]{1,200})', message)
    position = re.search(r"Byte(?:Position|Span)\((\d+)", message)
    cause = f": {reason[1]}" if reason else ""
    if position:
        before = text.encode(errors="replace")[: int(position[1])]
        cause += f", near line {1 + before.count(10)}"
    return cause
