"""An ontology in any of its formats, which is told from the content and not from the extension."""

import re
from pathlib import Path

from mapgym.errors import FileFormatError
from mapgym.formats.compression import Unpacked, read_unpacked
from mapgym.formats.ontologies import json_ontologies, obo, owl, rdf, xml
from mapgym.formats.ontologies.concept_tables import HEADINGS, LABELS, read_concepts
from mapgym.formats.ontologies.entities import Entity, check_count
from mapgym.formats.ontologies.outlines import read_outline
from mapgym.formats.ontologies.triples import Triples
from mapgym.formats.ontologies.vocabularies import entities_of
from mapgym.formats.tables import key, table_from, workbooks
from mapgym.formats.text import File, decode, lines_of

_NOT_OUTLINES = (".owl", ".rdf", ".ttl", ".nt", ".nq", ".obo", ".xml", ".ofn", ".owx", ".json", ".jsonld")


def read_ontology(path: File, sheet: str | None = None) -> list[Entity]:
    """Sorted by id, so that nothing depends on the file's order."""
    entities = _entities(read_unpacked(path), path, sheet)
    if not entities:
        raise FileFormatError(f"{path} holds no class, concept or property. To link individuals, use --entities.")
    check_count(len(entities), path)
    return sorted(entities, key=lambda entity: entity.id)


def _entities(file: Unpacked, path: File, sheet: str | None) -> list[Entity]:
    if workbooks.is_workbook(file.data, path):
        return read_concepts(table_from(file.data, path, sheet=sheet, known=HEADINGS))
    text = decode(file.data, path).text
    if (triples := triples_in(text, path)) is not None:
        return entities_of(triples)
    first_rows = (re.split("[,;|\t]", line) for line in lines_of(text[:100_000])[:60])
    suffix = Path(file.name).suffix.lower()
    if suffix in (".csv", ".tsv") or any(sum(key(cell) in HEADINGS for cell in row) > 1 for row in first_rows):
        table = table_from(file.data, path, known=HEADINGS)
        if table.width > 1 or table.find(*LABELS) is not None:
            return read_concepts(table)
    if suffix in _NOT_OUTLINES and not re.search(r"[\r\n][ \t]+[\w*+\u2022-]|\w > \w", text):
        raise FileFormatError(f"{path} is not RDF, OBO, OWL, a table or an indented outline. It begins {text[:60]!r}.")
    return read_outline(text, path)


def triples_in(text: str, path: File) -> Triples | None:
    """None for a table or an outline."""
    if xml.is_xml(text):
        return owl.read_xml(text, path) if owl.is_owl_xml(text) else rdf.read_xml(text, path)
    if json_ontologies.is_json(text):
        return json_ontologies.read_json(text, path)
    if owl.is_functional(text):
        return owl.read_functional(text, path)
    if owl.is_manchester(text):
        raise FileFormatError(f"{path} is in OWL's Manchester syntax. Save it in any other, such as RDF/XML.")
    if rdf.is_turtle(text):
        return rdf.read_turtle(text, path)
    if obo.is_obo(text):
        return obo.read_obo(text, path)
    return None
