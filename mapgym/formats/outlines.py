"""A hierarchy as an indented outline, or as a path on each line."""

import re
from collections.abc import Iterable

from mapgym.errors import FileFormatError
from mapgym.formats.entities import DEEPEST, MOST_ENTITIES, Entity, check_count
from mapgym.formats.text import File, lines_of

STEP = " > "  # between the names of a path


def _add_path(entities: dict[str, Entity], parent: str | None, names: Iterable[str]) -> str | None:
    """Add each name below the one before it, with its whole path as its id. Returns the last one's."""
    for name in names:
        identifier = name if parent is None else parent + STEP + name
        if identifier not in entities:
            entities[identifier] = Entity(identifier, names=[name], parents=[] if parent is None else [parent])
        parent = identifier
    return parent


def read_outline(text: str, path: File) -> list[Entity]:
    """A line's parent is the nearest one above it that is less indented."""
    lines = lines_of(text)
    if len(lines) > MOST_ENTITIES:
        check_count(len({line.strip() for line in lines} - {""}), path)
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
