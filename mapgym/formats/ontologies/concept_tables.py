"""A hierarchy as a table: a row for each concept, or a column for each level."""

import dataclasses
import re
from collections import Counter

from mapgym.errors import FileFormatError
from mapgym.formats.ontologies import level_tables
from mapgym.formats.ontologies.entities import Entity, check_count
from mapgym.formats.ontologies.outlines import STEP
from mapgym.formats.tables import Table, key
from mapgym.progress import say

IDS = ("id", "code", "iri", "uri", "identifier", "concept id", "class id", "term id", "category id")
LABELS = ("label", "name", "preferred label", "preflabel", "title", "term", "category", "concept", "description")
PARENTS = ("parent", "parent id", "parentid", "parent code", "parents", "broader", "subclass of", "is a")
COMMENTS = ("definition", "comment", "description")


class Headings(frozenset[str]):
    """The names by which a header is known: those above, and any that names a level."""

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or (isinstance(name, str) and level_tables.is_level(name))


HEADINGS = Headings({*IDS, *LABELS, *PARENTS})


def read_concepts(table: Table) -> list[Entity]:
    if not any(key(name) in HEADINGS for name in table.names) and _has_no_header(table):
        table = dataclasses.replace(table, grid=table.grid[table.header :], header=-1)
    if levels := _levels(table):
        return _from_levels(table, levels)
    if table.find(*LABELS) is None:
        found = ", ".join(filter(None, table.names))
        raise FileFormatError(
            f"{table.path} needs the columns id, label and parent, or a column for each level, named level 1, level 2 "
            f"and so on. Its header has: {found:.200}."
        )
    if table.find(*IDS) is None and table.find(*PARENTS) is None and sum(map(bool, table.names)) > 1:
        raise FileFormatError(
            f"{table.path} needs the columns id, label and parent, and has neither id nor parent. If it has a column "
            "for each level, name them level 1, level 2 and so on."
        )
    return _from_rows(table)


def _from_levels(table: Table, levels: list[level_tables.Level]) -> list[Entity]:
    def unless_a_level(names: tuple[str, ...]) -> list[str]:
        return blank if any(table.find(*names) in level for level in levels) else table.values(*names)

    blank = [""] * len(table.records)
    headings = STEP.join(table.names[level.names] or f"column {level.names + 1}" for level in levels)
    say(f"mapgym: {table.path} is read with a column for each level: {headings:.300}.")
    ids = unless_a_level(IDS)
    if not level_tables.hold_codes(table, levels):
        return level_tables.read_levels(table, levels, ids, blank, unless_a_level(COMMENTS))
    coded = [level._replace(codes=level.names) for level in levels]
    return level_tables.read_levels(table, coded, ids, unless_a_level(LABELS), blank)


def _has_no_header(table: Table) -> bool:
    """Whether what stands as the heading of a column of words comes again below it, as a top level's name does."""
    first = next((index for index, name in enumerate(table.names) if re.search(r"[^\W\d_]", name)), None)
    return first is not None and table.names[first] in table.column(first)


def _levels(table: Table) -> list[level_tables.Level]:
    """None, unless there are two or more and the table is not one of concepts by id."""
    if table.find(*PARENTS) is not None:
        return []
    levels = level_tables.levels_by_heading(table)
    label = table.find(*(name for name in LABELS if name not in COMMENTS))
    has_own_label = label is not None and label not in (level.names for level in levels)
    if has_own_label and table.find(*IDS) is not None and len(levels) < 2:
        return []
    if len(levels) > 1 and level_tables.hold_codes(table, levels):
        return levels
    if label is not None and has_own_label and levels:  # the concepts, with their ancestors beside them
        return [*levels, level_tables.Level(label)]
    if len(levels) < 2 and (table.find(*IDS) is None or table.find(*LABELS) is None):
        levels = level_tables.levels_by_content(table, without={table.find(*IDS), table.find(*COMMENTS)})
    return levels if len(levels) > 1 else []


def _from_rows(table: Table) -> list[Entity]:
    """A repeated id adds a parent or a name. A parent is given by its id, or by a label that only one concept has."""
    ids = table.values(*IDS, *LABELS)
    check_count(len(set(ids) - {""}), table.path)
    labels = [" ".join(label.split()) for label in table.values(*LABELS)]
    if table.find(*IDS) is None:
        ids = labels
    entities: dict[str, Entity] = {}
    columns = (
        table.values(*PARENTS),
        table.values("synonyms", "synonym", "altlabel"),
        table.values(*COMMENTS),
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
