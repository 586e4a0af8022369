"""A hierarchy as an indented outline, or as a path on each line."""

import re
from collections.abc import Iterable

from mapgym.errors import FileFormatError
from mapgym.formats.ontologies.entities import DEEPEST, MOST_ENTITIES, Entity, check_count
from mapgym.formats.text import File, lines_of

STEP = " > "  # between the names of a path
_NUMBERED = re.compile(r"(\d+) - (?!\d+ - )(.+)")


def _add_path(entities: dict[str, Entity], parent: str | None, names: Iterable[str]) -> str | None:
    """Add each name below the one before it, with its whole path as its id. Returns the last one's."""
    for name in names:
        identifier = name if parent is None else parent + STEP + name
        if identifier not in entities:
            entities[identifier] = Entity(identifier, names=[name], parents=[] if parent is None else [parent])
        parent = identifier
    return parent


def _numbered_paths(lines: list[str], path: File) -> list[Entity]:
    """Lines such as "2 - Food > Bread", as in Google's product taxonomy, where the number is the last concept's id."""
    paths = {match[1]: " ".join(match[2].split()) for line in lines if (match := _NUMBERED.match(line))}
    ids = {whole: number for number, whole in paths.items()}
    entities = read_outline("\n".join(ids), path)
    for entity in entities:
        entity.id = ids.get(entity.id, entity.id)
        entity.parents = [ids.get(parent, parent) for parent in entity.parents]
    return entities


def read_outline(text: str, path: File) -> list[Entity]:
    """A line's parent is the nearest one above it that is less indented."""
    lines = lines_of(text)
    if len(lines) > MOST_ENTITIES:
        check_count(len({line.strip() for line in lines} - {""}), path)
    if STEP in text and all(_NUMBERED.match(line) for line in lines if line.strip() and not line.startswith("#")):
        return _numbered_paths(lines, path)
    entities: dict[str, Entity] = {}
    open_lines: list[tuple[int, str | None, int]] = [(-1, None, 0)]  # the indent, id and depth of each
    for number, line in enumerate(lines, start=1):
        if name := " ".join(re.sub(r"^\s*[-*+\u2022]\s+", "", line).split()):
            indent = len(line[: len(line) - len(line.lstrip())].expandtabs(4))
            while open_lines[-1][0] >= indent:
                open_lines.pop()
            _, parent, depth = open_lines[-1]
            names = re.split(rf"{STEP}(?!\d)", name)  # "age > 65" is one name
            if depth + len(names) - 1 > DEEPEST:
                raise FileFormatError(f"{path}:{number}: the outline is deeper than the limit of {DEEPEST}.")
            open_lines.append((indent, _add_path(entities, parent, names), depth + len(names)))
            check_count(len(entities), path)
    return list(entities.values())
