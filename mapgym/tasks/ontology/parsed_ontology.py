"""From what a reader found to a taxonomy, and from the ids in a file of links to its concepts."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from mapgym.errors import FileFormatError
from mapgym.formats.ontologies.entities import CLASS, DEEPEST, Entity, is_iri, local_name, obo_iri
from mapgym.tasks.ontology.taxonomy import Concept, Taxonomy


class Ontology:
    """Concept k is entity k. Those whose kind is not in `kinds` are context, and without `foreign` so are those
    that belong to another file.

    With `id_names`, the last part of a concept's IRI is one more synonym, if it is made of words.
    `synonyms` has those of each entity, if they are not all its further names.
    """

    def __init__(
        self,
        entities: Sequence[Entity],
        kinds: Collection[str] = (CLASS,),
        name: str = "",
        *,
        id_names: bool = False,
        foreign: bool = True,
        synonyms: Sequence[Sequence[str]] | None = None,
    ) -> None:
        self.entities, self.name = entities, name
        self._index = {entity.id: number for number, entity in enumerate(entities)}
        parents = [self._numbers(entity.parents, own) for own, entity in enumerate(entities)]
        first = self._forest(parents)
        synonyms = synonyms or [entity.names[1:] for entity in entities]
        self.taxonomy = Taxonomy(
            Concept(
                entity.name,
                first[own],
                tuple(sorted(entity.instances)),
                entity.kind in kinds and (foreign or not entity.is_foreign),
                synonyms=(*synonyms[own], *(_id_names(entity) if id_names else ())),
                comment=" ".join(entity.comments),
                other_parents=tuple(each for each in parents[own] if each != first[own]),
                disjoint=tuple(sorted(self._numbers(entity.disjoint, own))),
                kind=entity.kind,
                domain=tuple(sorted(self._numbers(entity.domain, own))),
                range=tuple(sorted(self._numbers(entity.range, own))),
            )
            for own, entity in enumerate(entities)
        )

    def _numbers(self, ids: Iterable[str], own: int) -> list[int]:
        return [number for number in dict.fromkeys(self._index.get(each, own) for each in ids) if number != own]

    def _forest(self, parents: list[list[int]]) -> list[int | None]:
        """Each concept's first parent. The concepts of a cycle have none, since none of them is above the others."""
        first = [own[0] if own else None for own in parents]
        depth: dict[int | None, int] = {None: -1}
        for start in range(len(first)):
            path: dict[int, None] = {}
            node: int | None = start
            while node is not None and node not in depth:
                path[node] = None
                node = first[node]
                if node in path:
                    for member in itertools.dropwhile(node.__ne__, path):
                        first[member] = None
                    break
            for each in reversed(path):
                depth[each] = depth[first[each]] + 1
            if depth[start] > DEEPEST:
                raise FileFormatError(f"The hierarchy of {self.name} is deeper than the limit of {DEEPEST}.")
        return first

    @functools.cached_property
    def _aliases(self) -> dict[str, int]:
        names = [_tail(entity.id) for entity in self.entities]
        uses = Counter(names)
        return {name: number for number, name in enumerate(names) if uses[name] == 1}

    def find(self, identifier: str) -> tuple[int | None, bool]:
        """The concept, and whether by its whole id. Otherwise the namespace is ignored, as files disagree on it."""
        for form in (identifier, unquote(identifier), obo_iri(identifier)):
            if form in self._index:
                return self._index[form], True
        forms = (local_name(identifier), _tail(identifier), identifier.replace(":", "_"), identifier.rpartition(":")[2])
        found = (self._index.get(form, self._aliases.get(form)) for form in forms)
        return next((number for number in found if number is not None), None), False


def _id_names(entity: Entity) -> list[str]:
    name = local_name(entity.id)
    is_wordy = is_iri(entity.id) and re.fullmatch(r"[^\W\d_]{3}[^\d:]*", name) is not None
    return [name] if is_wordy and _letters(name) not in map(_letters, entity.names) else []


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _tail(identifier: str) -> str:
    return re.sub("^.*[#/]", "", local_name(identifier)) or identifier


class Placed(NamedTuple):
    """The two concepts of a link."""

    source: int
    target: int
    is_turned: bool  # whether the file has the target first


class Resolved(NamedTuple):
    pairs: list[tuple[int, int]]
    swapped: bool
    unknown: list[str]  # an id of each link that names a concept which is not there
    placed: list[Placed | None]  # by link


def resolve(
    links: Sequence[tuple[str, str]], source: Ontology, target: Ontology, swapped: bool | None = None
) -> Resolved:
    """A file's sides are swapped if its ids fit better that way. So is a single link whose whole ids say so."""

    def reading(a: str, b: str) -> tuple[int, tuple[int | None, int | None]]:
        (left, left_whole), (right, right_whole) = source.find(a), target.find(b)
        return (left is not None and right is not None) * (1 + left_whole + right_whole), (left, right)

    readings = [(reading(a, b), reading(b, a)) for a, b in links]
    if swapped is None:
        swapped = sum(back[0] - forth[0] for forth, back in readings) > 0
    placed: list[Placed | None] = []
    unknown = []
    for link, both in zip(links, readings, strict=True):
        usual, other = both[::-1] if swapped else both
        is_exception = other[0] == 3 > usual[0]
        left, right = other[1] if is_exception else usual[1]
        if left is None or right is None:
            unknown.append(link[(left is not None) != swapped])
            placed.append(None)
        else:
            placed.append(Placed(left, right, swapped != is_exception))
    return Resolved(list(dict.fromkeys(each[:2] for each in placed if each)), swapped, unknown, placed)
