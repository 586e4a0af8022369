"""Links between two ontologies: the Alignment format, SSSOM, and plain tables."""

import csv
import hashlib
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote
from xml.sax.saxutils import quoteattr

import yaml

from mapgym.errors import FileFormatError, UsageError
from mapgym.formats import tables
from mapgym.formats.compression import read_unpacked
from mapgym.formats.ontologies import xml
from mapgym.formats.ontologies.entities import OBO, is_iri, split_iri
from mapgym.formats.tables import reviews, workbooks
from mapgym.formats.text import File, decode, lines_of

SOURCES = ("source id", "subject id", "source", "entity1", "src", "srcentity", "from", "id1", "left")
TARGETS = ("target id", "object id", "target", "entity2", "tgt", "tgtentity", "to", "id2", "right")
# How a link's target stands to its source
EQUAL, CLOSE, BROADER, NARROWER, OTHER = "equal", "close", "broader", "narrower", "other"
INVERSES = {BROADER: NARROWER, NARROWER: BROADER}
_RELATIONS = {
    **dict.fromkeys(("=", "equivalent", "equivalence", "exactmatch", "sameas"), EQUAL),
    "closematch": CLOSE,
    **dict.fromkeys(("equivalentclass", "equivalentproperty"), EQUAL),
    **dict.fromkeys(("<", "<=", "broadmatch", "subclassof", "subpropertyof"), BROADER),
    **dict.fromkeys((">", ">=", "narrowmatch"), NARROWER),
}
_PREDICATES = {EQUAL: "exactMatch", CLOSE: "closeMatch", BROADER: "broadMatch", NARROWER: "narrowMatch"}
_SYMBOLS = {EQUAL: "=", CLOSE: "=", BROADER: "&lt;", NARROWER: "&gt;"}  # the Alignment format has none for a close one
_SSSOM = "https://w3id.org/sssom/"
NO_TERM = f"{_SSSOM}NoTermFound"  # in place of an id: the other concept has no counterpart
_ALIGNMENT = "http://knowledgeweb.semanticweb.org/heterogeneity/alignment#"
MINTED = "https://example.org/{}/"  # the namespace of a side's ids that are no IRIs


class Link(NamedTuple):
    source: str
    target: str
    confidence: float = 1.0
    source_label: str = ""
    target_label: str = ""


class Links(NamedTuple):
    """What a file says of pairs of ids."""

    linked: list[tuple[str, str]]
    refused: list[tuple[str, str]]
    others: int = 0  # links of another relation than equivalence


class Statement(NamedTuple):
    """One row or cell of a file of links."""

    source: str
    target: str
    relation: str  # EQUAL, CLOSE, BROADER, NARROWER or OTHER; empty where the file states none
    negated: bool = False
    confidence: float | None = None


def usable_relations(*, crosswalk: bool = False) -> tuple[str, ...]:
    """Those that make a statement a link, as none at all does. In a `crosswalk`, a broader target counts too."""
    return ("", EQUAL, CLOSE, BROADER) if crosswalk else ("", EQUAL, CLOSE)


def read_links(path: File, *, crosswalk: bool = False) -> Links:
    relations = usable_relations(crosswalk=crosswalk)
    statements = [each for each in read_statements(path) if NO_TERM not in each[:2]]
    usable = [each for each in statements if each.relation in relations]
    linked = [each[:2] for each in usable if not each.negated]
    refused = [each[:2] for each in usable if each.negated]
    return Links(linked, refused, len(statements) - len(usable))


def read_statements(path: File) -> list[Statement]:
    data = read_unpacked(path).data
    text = "" if workbooks.is_workbook(data, path) else decode(data, path).text
    if xml.is_xml(text):
        return _cells(text, path)
    table = tables.table_from(data, path, known={*SOURCES, *TARGETS})
    if table.find(*SOURCES) is None or table.find(*TARGETS) is None:
        raise FileFormatError(
            f"{path} is not an alignment. It should be in the Alignment format, or SSSOM, or a table whose header has "
            "source_id and target_id."
        )
    prefixes = _prefixes(text, path) | {"sssom": _SSSOM}

    def ids(*names: str) -> list[str]:
        parts = (tables.unguarded(cell).partition(":") for cell in table.values(*names))
        return [prefixes[a] + c if b and a in prefixes else a + b + c for a, b, c in parts]

    sources, targets = ids(*SOURCES), ids(*TARGETS)
    if table.find(reviews.DECISION) is not None:
        confirmed, refused = reviews.decided(table, sources, targets, ids("runner up id"))
        return [Statement(*pair, "") for pair in confirmed] + [Statement(*pair, "", negated=True) for pair in refused]
    columns = (("predicate id", "relation"), ("predicate modifier",), ("confidence",))
    rows = zip(sources, targets, *(table.values(*names) for names in columns), strict=True)
    return [
        Statement(source, target, _relation(predicate), modifier.lower() == "not", _confidence(confidence))
        for source, target, predicate, modifier, confidence in rows
        if source and target
    ]


def _confidence(written: str) -> float | None:
    try:
        value = float(written.replace(",", "."))
    except ValueError:
        return None
    return value if 0 <= value <= 1 else None


def _relation(written: str) -> str:
    name = re.sub("^.*[:#]", "", tables.unguarded(written)).lower()
    return _RELATIONS.get(name, OTHER) if written else ""


def _prefixes(text: str, path: File) -> dict[str, str]:
    """SSSOM's `curie_map`, from the YAML in the comments above the header."""
    block = "\n".join(line[1:].rstrip("\t") for line in lines_of(text[:1_000_000]) if line.startswith("#"))
    if "curie_map" not in block:
        return {}
    try:
        return {str(prefix): iri for prefix, iri in yaml.safe_load(block)["curie_map"].items() if isinstance(iri, str)}
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError, RecursionError):
        raise FileFormatError(f"{path}: the curie_map above its header is not valid YAML.") from None


def _cells(text: str, path: File) -> list[Statement]:
    cells: list[dict[str, str]] = []
    names, seen = [""], set()

    def start(name: str, attributes: dict[str, str]) -> None:
        names.append(name.rpartition(":")[2])
        seen.add(names[-1])
        own = {key.rpartition(":")[2]: value for key, value in attributes.items()}
        if names[-1] == "Cell":
            cells.append({})
        for holder in (each for each in names[-2:] if each in ("entity1", "entity2") and cells):
            cells[-1][holder] = own.get("resource") or own.get("about") or ""

    def characters(found: str) -> None:
        if cells and names[-1] in ("relation", "measure", "entity1", "entity2"):
            cells[-1][names[-1]] = cells[-1].get(names[-1], "") + found.strip()

    xml.parse_xml(text, path, start, lambda _: names.__delitem__(-1), characters)
    if "Alignment" not in seen:
        raise FileFormatError(f"{path} is XML, but not in the Alignment format: it has no <Alignment>.")
    return [
        Statement(
            cell.get("entity1", ""),
            cell.get("entity2", ""),
            _relation(cell.get("relation", "=")),
            confidence=_confidence(cell.get("measure", "")),
        )
        for cell in cells
    ]


def check_name(path: File) -> None:
    if Path(path).suffix.lower() not in (".rdf", ".xml", *tables.SUFFIXES):
        raise UsageError(f"The name {path} must end in .rdf, .sssom.tsv, .csv, .tsv or .xlsx, which picks the format.")


def links_bytes(
    path: File, links: Sequence[Link], *, one_to_one: bool, tool: str, relations: Sequence[str] = ()
) -> bytes:
    """`relations` has one for each link. By default they are all equivalences."""
    relations = relations or [EQUAL] * len(links)
    check_name(path)
    name = Path(path).name.lower()
    if name.endswith((".rdf", ".xml")):
        return _alignment(links, relations, one_to_one).encode(errors="replace")
    if name.endswith(".sssom.tsv"):
        return _sssom(links, relations, tool).encode(errors="replace")
    rows = [(k.source, k.source_label, k.target, k.target_label, round(k.confidence, 4)) for k in links]
    return tables.report_bytes(path, [("source_id", "source_label", "target_id", "target_label", "confidence"), *rows])


def _iri(identifier: str, side: str) -> str:
    if is_iri(identifier):
        return re.sub(r'[\x00-\x20"<>\\^`{|}\ufffe\uffff]', lambda match: quote(match[0]), identifier)
    return MINTED.format(side) + quote(identifier, safe="", errors="replace")


def _alignment(links: Sequence[Link], relations: Sequence[str], one_to_one: bool) -> str:
    lines = [
        '<?xml version="1.0" encoding="utf-8"?>',
        f'<rdf:RDF xmlns="{_ALIGNMENT}" xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">',
        f"<Alignment>\n  <xml>yes</xml>\n  <level>0</level>\n  <type>{'??' if one_to_one else '?*'}</type>",
    ]
    pairs = [(_iri(link.source, "source"), _iri(link.target, "target")) for link in links]
    for number, iri in enumerate(pairs[0] if pairs else (), start=1):
        about = quoteattr(split_iri(iri)[0].rstrip("#"))
        lines.append(f"  <onto{number}><Ontology rdf:about={about}/></onto{number}>")
    for (source, target), link, relation in zip(pairs, links, relations, strict=True):
        lines += [
            "  <map><Cell>",
            f"    <entity1 rdf:resource={quoteattr(source)}/>\n    <entity2 rdf:resource={quoteattr(target)}/>",
            f'    <measure rdf:datatype="http://www.w3.org/2001/XMLSchema#float">{link.confidence:.4f}</measure>',
            f"    <relation>{_SYMBOLS[relation]}</relation>\n  </Cell></map>",
        ]
    return "\n".join([*lines, "</Alignment>\n</rdf:RDF>\n"])


def _sssom(links: Sequence[Link], relations: Sequence[str], tool: str) -> str:
    prefixes = {"http://www.w3.org/2004/02/skos/core#": "skos", "https://w3id.org/semapv/vocab/": "semapv"}

    def curie(identifier: str, side: str) -> str:
        namespace, rest = split_iri(_iri(identifier, side))
        prefix = side
        if namespace == OBO and (known := re.fullmatch(r"([A-Za-z][A-Za-z0-9]*)_(.+)", rest)):
            namespace, prefix, rest = f"{OBO}{known[1]}_", known[1], known[2]
        taken = prefix in prefixes.values()
        return f"{prefixes.setdefault(namespace, f'{prefix}{len(prefixes)}' if taken else prefix)}:{rest}"

    written = io.StringIO()
    writer = csv.writer(written, delimiter="\t", lineterminator="\n")
    sides = ("subject_id", "subject_label", "predicate_id", "object_id", "object_label")
    writer.writerow([*sides, "mapping_justification", "confidence"])
    for link, relation in zip(links, relations, strict=True):
        predicate = f"skos:{_PREDICATES[relation]}"
        labels = [tables.guarded(" ".join(label.split())) for label in (link.source_label, link.target_label)]
        subject, target = (curie(link.source, "source"), labels[0]), (curie(link.target, "target"), labels[1])
        writer.writerow([*subject, predicate, *target, "semapv:CompositeMatching", f"{link.confidence:.4f}"])
    body = written.getvalue()
    metadata = {
        "curie_map": {prefix: namespace for namespace, prefix in prefixes.items()},
        "license": "https://w3id.org/sssom/license/unspecified",
        "mapping_set_id": f"https://w3id.org/sssom/mappings/{hashlib.sha256(body.encode(errors='replace')).hexdigest()[:32]}",
        "mapping_tool": tool,
    }
    return "".join(f"#{line}\n" for line in yaml.safe_dump(metadata, width=10**6).splitlines()) + body
