"""A hierarchy as a table with a column for each level, such as Category, Subcategory and Product type."""

import itertools
import re
import unicodedata
from collections import Counter
from typing import NamedTuple

from mapgym.errors import FileFormatError
from mapgym.formats.ontologies.entities import DEEPEST, Entity, check_count
from mapgym.formats.ontologies.outlines import STEP
from mapgym.formats.tables import Table, key

NESTED = 0.9  # the share of a level's names that must have only one parent, where no heading says that it is a level
_RANKS = (
    "category|cat|sector|segment|section|division|group|family|class|commodity|industry|department|chapter|heading|"
    "topic|theme|domain|kingdom|phylum|order|genus|species"
)
_LEVEL = re.compile(rf"(level|lvl|l|tier|rank|depth|({_RANKS})( level)?) ?\d+|(main |top |(sub ?)*)({_RANKS})")
_CODE = re.compile(r"(.+?) ?(code|id|number|no)|(?:code|id) (.+)")
# Of several languages, as in "Level 1 EN" and "Level 1 FR", the first counts.
_NAME = re.compile(r"(.+?) ?(name|title|label|description|(?<= )[a-z]{2})|(?:name|title|label) (.+)")


class Level(NamedTuple):
    """The columns of one level."""

    names: int
    codes: int | None = None


def _stem(pattern: re.Pattern[str], heading: str) -> str | None:
    match = pattern.fullmatch(heading)
    return match and (match[1] or match[3])


def is_level(heading: str) -> bool:
    heading = key(heading)
    stems = (heading, _stem(_CODE, heading), _stem(_NAME, heading))
    return any(stem and _LEVEL.fullmatch(stem) for stem in stems)


def levels_by_heading(table: Table) -> list[Level]:
    """Top first. A level may have a column of codes beside that of its names."""
    columns: dict[str, dict[str, int]] = {}  # by level, and then by what they hold
    for index, heading in enumerate(map(key, table.names)):
        for role, stem in (("bare", heading), ("codes", _stem(_CODE, heading)), ("names", _stem(_NAME, heading))):
            if stem and _LEVEL.fullmatch(stem):
                columns.setdefault(stem, {}).setdefault(role, index)
                break
    levels = []
    for _, roles in sorted(columns.items(), key=lambda item: _depth(item[0], list(columns))):
        if "names" in roles:
            levels.append(Level(roles["names"], roles.get("codes", roles.get("bare"))))
        elif "bare" in roles:
            levels.append(Level(roles["bare"], roles.get("codes")))
    return levels


def _depth(stem: str, stems: list[str]) -> int:
    """Numbered levels, or a category and its subcategories, may stand in any order. Others run from left to right."""
    if all(each[-1].isdigit() for each in stems):
        return int(re.findall(r"\d+", stem)[-1])
    if len({re.sub("^(sub ?)*", "", each) for each in stems}) == 1:
        return stem.count("sub")
    return stems.index(stem)


def levels_by_content(table: Table, without: set[int | None]) -> list[Level]:
    """The columns of words, if each plainly subdivides the one before it. Otherwise none."""
    wordy = [
        index
        for index in range(table.width)
        if index not in without and any(re.search(r"[^\W\d_]", cell) for cell in table.column(index))
    ]
    paths = list(_filled_down(list(zip(*map(table.column, wordy), strict=True))))
    for upper in range(len(wordy) - 1):
        pairs = {path[upper : upper + 2] for path in paths if len(path) > upper + 1}
        parents, children = ({pair[side] for pair in pairs} for side in (0, 1))
        if len(children) <= len(parents) or len(children) < NESTED * len(pairs):
            return []
    return [Level(index) for index in wordy]


def _filled_down(rows: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Each row's path. Empty cells on the left, as below merged ones, repeat the row above."""
    paths: list[tuple[str, ...]] = []
    above: tuple[str, ...] = ()
    for row in rows:
        blanks = len(list(itertools.takewhile(lambda cell: not cell, row)))
        if blanks == len(row):
            paths.append(())
            continue
        above = (*above[:blanks], *[""] * (blanks - len(above)), *row[blanks:])
        paths.append(above[: max(place for place, cell in enumerate(above) if cell) + 1])
    return paths


def _in_one_spelling(names: list[str]) -> list[str]:
    """A parent is typed again in every row, and not always alike. Its commonest spelling counts."""
    folded = {name: unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in set(names)}
    usual = {folded[name]: name for name, _ in reversed(Counter(names).most_common())}
    return [usual[folded[name]] for name in names]


def hold_codes(table: Table, levels: list[Level]) -> bool:
    """Whether the levels' columns hold codes such as A and 01, and no names."""
    return all(
        re.fullmatch(r"[A-Z]{0,2}[\d.-]*[A-Za-z]?", cell) for level in levels for cell in table.column(level.names)
    )


def read_levels(
    table: Table, levels: list[Level], ids: list[str], labels: list[str], comments: list[str]
) -> list[Entity]:
    """A row's id, label and comment are those of its deepest concept. One that has no id or code has its path."""
    if len(levels) - 1 > DEEPEST:
        raise FileFormatError(f"{table.path} has more levels than the limit of {DEEPEST}.")
    columns = [table.column(level.names) for level in levels]
    check_count(sum(map(any, set(zip(*columns, strict=True)))), table.path)
    *upper, lowest = ([" ".join(cell.split()) for cell in column] for column in columns)
    paths = _filled_down(list(zip(*map(_in_one_spelling, upper), lowest, strict=True)))
    codes = [None if level.codes is None else table.column(level.codes) for level in levels]

    stated: dict[tuple[str, ...], str] = {}  # ids, by path
    for row, path in enumerate(paths):
        for depth, column in enumerate(codes[: len(path)]):
            if column and column[row] and path[depth]:
                stated.setdefault(path[: depth + 1], column[row])
        if path and ids[row]:
            stated.setdefault(path, ids[row])
    if len(set(stated.values())) < len(stated):  # such as codes that begin again under each parent
        stated = {path: ids[row] for row, path in enumerate(paths) if path and ids[row]}
        if len(set(stated.values())) < len(stated):
            raise FileFormatError(f"{table.path} has a column for each level, and gives two concepts the same id.")

    entities: dict[tuple[str, ...], Entity] = {}
    for path, label, comment in zip(paths, labels, comments, strict=True):
        parents: list[str] = []
        for depth in (depth for depth, name in enumerate(path) if name):
            own = path[: depth + 1]
            if own not in entities:
                identifier = stated.get(own) or STEP.join(filter(None, own))
                entities[own] = Entity(identifier, names=[own[-1]], parents=parents)
            parents = [entities[own].id]
        if path and label:
            entities[path].names = [" ".join(label.split())]
        if path and comment and comment not in entities[path].comments:
            entities[path].comments.append(comment)
        check_count(len(entities), table.path)
    return list({entity.id: entity for entity in entities.values()}.values())
