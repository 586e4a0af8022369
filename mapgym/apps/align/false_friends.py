"""Names that are equal and yet prove nothing: one word in two languages, and one acronym for two things."""

import itertools
import re
from collections.abc import Sequence

import numpy as np
from rapidfuzz import fuzz

from mapgym.formats.ontologies.entities import Entity
from mapgym.tasks.ontology.equivalence import MOST_NAMES
from mapgym.tasks.ontology.wording import spaced

ALIKE = 80  # two names are, from this similarity in percent
AHEAD = 10  # a link rests on the names that are this much more alike than any others
LONGEST_ACRONYM = 7  # characters


def acronyms(entity: Entity) -> set[str]:
    """Those of its names that are in capitals, or are the initials of another, if it is also spelled out."""
    short = {name for name in entity.names if len(name) <= LONGEST_ACRONYM and re.fullmatch(r"\w[\w.-]+", name)}
    if not short or len(entity.names) == 1:
        return set()
    others = [name for name in entity.names if name not in short or not _is_in_capitals(name)]
    initials = {"".join(word[0] for word in spaced(name).split()) for name in others}
    is_shouted = all(name.isupper() for name in entity.names)  # then capitals say nothing
    found = {name for name in short if name.casefold() in initials or (_is_in_capitals(name) and not is_shouted)}
    return found - {name for name in found if any(name.casefold() == each.casefold() for each in set(others) - found)}


def _is_in_capitals(name: str) -> bool:
    return sum(map(str.isupper, name)) >= max(2, sum(map(str.islower, name)))


def without_acronyms(entities: Sequence[Entity], others: Sequence[Entity]) -> list[list[str]]:
    """Each entity's synonyms. An acronym stays only if it is all that one of the `others` is called."""
    bare = {name.casefold() for other in others if len(other.names) == 1 for name in other.names}
    synonyms = []
    for entity in entities:
        dropped = {name for name in acronyms(entity) if name.casefold() not in bare}
        synonyms.append([name for name in entity.names[1:] if name not in dropped])
    return synonyms


def rest_on_false_friends(entities: Sequence[Entity], pairs: np.ndarray, *, by_meaning: bool) -> np.ndarray:
    """By pair of `entities`: whether they resemble each other only by names that may not be compared.

    `by_meaning` says that an encoder compares them, which may know two languages.
    """
    return np.array([_rests_on_them(entities[a], entities[b], by_meaning) for a, b in pairs.tolist()], bool)


def _rests_on_them(source: Entity, target: Entity, by_meaning: bool) -> bool:
    short = acronyms(source), acronyms(target)
    if not all(short) and not (source.languages and target.languages):
        return False
    best = {True: -1.0, False: -1.0}  # by whether the names may be compared
    for a, b in itertools.product(source.names[:MOST_NAMES], target.names[:MOST_NAMES]):
        own, other = source.languages.get(a), target.languages.get(b)
        is_comparable = (not own or not other or bool(own & other)) and not (a in short[0] and b in short[1])
        best[is_comparable] = max(best[is_comparable], fuzz.token_sort_ratio(spaced(a), spaced(b)))
    if best[True] < 0:
        return not by_meaning
    return best[True] < ALIKE and best[False] > best[True] + AHEAD
