"""An ontology in any of its formats, which is told from the content and not from the extension."""

import re
from collections import Counter
from pathlib import Path

from mapgym.errors import FileFormatError
from mapgym.formats import obo, rdf, workbooks, xml
from mapgym.formats.entities import Entity
from mapgym.formats.tables import Table, key, read_table
from mapgym.formats.text import File, lines_of, read_bytes
from mapgym.progress import say

IDS = ("id", "code", "iri", "uri", "identifier", "concept id", "class id", "term id", "category id")
LABELS = ("label", "name", "preferred label", "preflabel", "title", "term", "category", "concept", "description")
PARENTS = ("parent", "parent id", "parentid", "parent code", "parents", "broader", "subclass of", "is a")
_KNOWN = {*IDS, *LABELS, *PARENTS}
MOST_ENTITIES, DEEPEST = 1_000_000, 500


def read_ontology(path: File, sheet: str | None = None) -> list[Entity]:
    """Sorted by id, so that nothing depends on the file's order."""
    entities = _entities(read_bytes(path), path, sheet)
    if not entities:
        raise FileFormatError(f"{path} holds no class, concept or property.")
    if len(entities) > MOST_ENTITIES:
        raise FileFormatError(f"{path} has {len(entities):,} concepts, and the limit is {MOST_ENTITIES:,}.")
    return sorted(entities, key=lambda entity: entity.id)


def _entities(data: bytes, path: File, sheet: str | None) -> list[Entity]:
    if workbooks.is_workbook(data, path):
        return _from_table(read_table(path, sheet=sheet, known=_KNOWN))
    text = xml.decode_xml(data, path)
    if xml.is_xml(text) or rdf.is_turtle(text):
        return rdf.read_rdf(text, path, xml=xml.is_xml(text))
    if obo.is_obo(text):
        return obo.read_obo(text, path)
    if re.match(r"\s*(\{\s*\"|\[\s*\{|(Prefix|Ontology)\s*(\(|:\s*(\S*:\s*)?<))", text):
        raise FileFormatError(
            f"{path} is JSON, or OWL's functional or Manchester syntax. Save it as RDF/XML or Turtle."
        )
    cut = (re.split("[,;|\t]", line) for line in lines_of(text[:100_000])[:60])
    suffix = Path(path).suffix.lower()
    if any(sum(key(cell) in _KNOWN for cell in row) > 1 for row in cut) or suffix in (".csv", ".tsv"):
        table = read_table(path, known=_KNOWN)
        if table.width > 1 or table.find(*LABELS) is not None:
            return _from_table(table)
    if suffix in (".owl", ".rdf", ".ttl", ".nt", ".obo", ".xml") and not re.search(
        r"[\r\n][ \t]+[\w*+\u2022-]|\w > \w", text
    ):
        raise FileFormatError(f"{path} is not RDF, OBO, a table or an indented outline. It begins {text[:60]!r}.")
    return _from_outline(text, path)


def _from_table(table: Table) -> list[Entity]:
    """A repeated id adds a parent or a name. A parent is given by its id, or by a label that only one concept has."""
    if table.find(*LABELS) is None:
        found = ", ".join(filter(None, table.names))
        raise FileFormatError(f"{table.path} needs the columns id, label and parent. Its header has: {found:.200}.")
    if table.find(*IDS) is None and table.find(*PARENTS) is None and sum(map(bool, table.names)) > 1:
        raise FileFormatError(f"{table.path} needs the columns id, label and parent, and has neither id nor parent.")
    labels = [" ".join(label.split()) for label in table.values(*LABELS)]
    ids = labels if table.find(*IDS) is None else table.values(*IDS)
    entities: dict[str, Entity] = {}
    columns = (
        table.values(*PARENTS),
        table.values("synonyms", "synonym", "altlabel"),
        table.values("definition", "comment", "description"),
    )
    for number, identifier, label, parent, synonyms, comment in zip(table.records, ids, labels, *columns, strict=True):
        if not identifier:
            if label:
                raise FileFormatError(f"{table.path}: row {number + 1} ({label!r:.60}) has no id.")
            continue
        entity = entities.setdefault(identifier, Entity(identifier))
        if label and entity.names and label != entity.names[0] and parent in (*entity.parents, ""):
            say(f"mapgym: {table.path}: row {number + 1} repeats the id {identifier!r}, so its label is a synonym.")
        entity.names += filter(None, map(str.strip, [label, *re.split("[|;]", synonyms)]))
        entity.comments += [comment] * (comment not in ("", label))
        entity.parents += [parent] * bool(parent)

    uses = Counter(entity.name for entity in entities.values())
    known = {entity.name: entity.id for entity in entities.values() if uses[entity.name] == 1} | {
        i: i for i in entities
    }
    strangers = []
    for entity in entities.values():
        cells = [re.sub(r"^(\d+)\.0$", r"\1", cell) if cell not in known else cell for cell in entity.parents]
        parts = [p.strip() for cell in cells for p in ([cell] if cell in known else re.split("[|;,]", cell))]
        entity.parents = [known[part] for part in parts if part in known]
        strangers += [
            part for part in parts if part not in known and key(part) not in ("", "-", "0", "null", "none", "n a", "na")
        ]
    if strangers:
        say(f"mapgym: {table.path}: {len(strangers)} parents, such as {strangers[0]!r}, are unknown and are left out.")
    return list(entities.values())


def _from_outline(text: str, path: File) -> list[Entity]:
    """A line's parent is the nearest one above it that is less indented. Its id is its path, as in "A > B"."""
    entities: dict[str, Entity] = {}
    open_lines: list[tuple[int, str]] = []
    for number, line in enumerate(lines_of(text), start=1):
        if name := " ".join(re.sub(r"^\s*[-*+\u2022]\s+", "", line).split()):
            indent = len(line[: len(line) - len(line.lstrip())].expandtabs(4))
            while open_lines and open_lines[-1][0] >= indent:
                open_lines.pop()
            if len(open_lines) > DEEPEST:
                raise FileFormatError(f"{path}:{number}: the outline is deeper than the limit of {DEEPEST}.")
            parents = [identifier for _, identifier in open_lines[-1:]]
            for part in re.split(r" > (?!\d)", name, maxsplit=DEEPEST):  # a line may be a whole path
                identifier = " > ".join([*parents, part])
                entities.setdefault(identifier, Entity(identifier, names=[part], parents=parents))
                parents = [identifier]
            open_lines.append((indent, parents[0]))
    return list(entities.values())
