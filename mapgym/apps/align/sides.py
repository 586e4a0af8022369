"""The two ontologies that are to be aligned, and what a user's files of links say about them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from mapgym.apps.align.false_friends import without_acronyms
from mapgym.errors import FileFormatError, UsageError
from mapgym.formats.ontologies import alignments
from mapgym.formats.ontologies.alignments import BROADER, INVERSES, NO_TERM, Statement
from mapgym.formats.ontologies.reading import read_ontology
from mapgym.formats.text import File
from mapgym.progress import say
from mapgym.tasks.ontology.parsed_ontology import Ontology, resolve

ItemPair = tuple[int, int]  # a source and a target


@dataclass
class Said:
    """What one or more files say, of items."""

    linked: dict[ItemPair, Statement] = field(default_factory=dict)  # each as seen from its source
    refused: set[ItemPair] = field(default_factory=set)
    unmatched: set[int] = field(default_factory=set)  # items that have no counterpart

    def __bool__(self) -> bool:
        return bool(self.linked or self.refused or self.unmatched)


class Sides:
    """Items are numbered as the problem's are: the source's, and then the target's."""

    def __init__(
        self, paths: Sequence[File], sheet: str | None, kinds: Sequence[str], *, crosswalk: bool, id_names: bool
    ) -> None:
        self._relations = alignments.usable_relations(crosswalk=crosswalk)
        read = [read_ontology(path, sheet) for path in paths]
        self.source, self.target = (
            Ontology(own, kinds, str(path), id_names=id_names, foreign=False, synonyms=without_acronyms(own, other))
            for path, own, other in zip(paths, read, read[::-1], strict=True)
        )
        own, other = ({tag for entity in side for tags in entity.languages.values() for tag in tags} for side in read)
        if own and other and own.isdisjoint(other):
            say(
                f"mapgym: the files' labels have no language in common ({', '.join(sorted(own))}; "
                f"{', '.join(sorted(other))}), so only a multilingual --encoder can compare them."
            )
        both = (self.source, self.target)
        for side in both:
            if not side.taxonomy.items:
                raise FileFormatError(f"{side.name} has properties but no class, so there is nothing to align.")
        self.count = len(self.source.taxonomy.items)
        self.entities = [side.entities[concept] for side in both for concept in side.taxonomy.items]
        self._sources = {concept: item for item, concept in enumerate(self.source.taxonomy.items)}
        self._targets = {concept: item for item, concept in enumerate(self.target.taxonomy.items, self.count)}

    def read(self, path: File) -> Said:
        """Whatever in the file cannot be used is reported."""
        statements = alignments.read_statements(path)
        links = [each for each in statements if NO_TERM not in each[:2]]
        resolved = resolve([link[:2] for link in links], self.source, self.target)
        if resolved.unknown and not resolved.pairs:
            raise FileFormatError(
                f"No link in {path} joins a concept of {self.source.name} to one of {self.target.name}. "
                f"The first unknown id is {resolved.unknown[0]!r}."
            )
        said = Said()
        others = 0
        for link, placed in zip(links, resolved.placed, strict=True):
            if placed is None:
                continue
            relation = INVERSES.get(link.relation, link.relation) if placed.is_turned else link.relation
            if relation not in self._relations:
                others += 1
            elif placed.source in self._sources and placed.target in self._targets:
                pair = self._sources[placed.source], self._targets[placed.target]
                if link.negated:
                    said.refused.add(pair)
                else:
                    said.linked[pair] = link._replace(relation=relation)
        unknown = list(resolved.unknown)
        for statement in statements:
            if NO_TERM in statement[:2] and not statement.negated:
                unknown += self._note_unmatched(said, statement, resolved.swapped)

        if resolved.swapped:
            say(f"mapgym: {path}: its sides are swapped, so it is read the other way round.")
        if unknown:
            say(
                f"mapgym: {path}: {len(unknown)} links name unknown concepts, such as {unknown[0]!r}, and are left out."
            )
        if others:
            wanted = (
                "neither equivalences nor to a broader target" if BROADER in self._relations else "not equivalences"
            )
            say(f"mapgym: {path}: {others} links are {wanted}, and are left out.")
        return said

    def _note_unmatched(self, said: Said, statement: Statement, swapped: bool) -> list[str]:
        """Returns the concept's id if it is unknown."""
        identifier = statement.target if statement.source == NO_TERM else statement.source
        is_usually_source = (statement.target == NO_TERM) != swapped
        found = []
        for is_source, side, items in ((True, self.source, self._sources), (False, self.target, self._targets)):
            concept, is_whole = side.find(identifier)
            if concept is not None:
                found.append((is_whole, is_source == is_usually_source, is_source, items.get(concept, -1)))
        if not found:
            return [identifier]
        _, _, is_source, item = max(found)
        is_turned = is_source != (statement.target == NO_TERM)
        relation = INVERSES.get(statement.relation, statement.relation) if is_turned else statement.relation
        if item >= 0 and relation in self._relations:
            said.unmatched.add(item)
        return []

    def read_reference(self, path: File) -> set[ItemPair]:
        if not (linked := self.read(path).linked):
            raise FileFormatError(f"{path} has no links between these concepts, so there is nothing to score against.")
        return set(linked)

    def read_known(self, paths: Sequence[File]) -> Said:
        known = Said()
        for said in map(self.read, paths):
            known.linked |= said.linked
            known.refused |= said.refused
            known.unmatched |= said.unmatched
        for pair in sorted(known.linked):
            if pair in known.refused or known.unmatched.intersection(pair):
                source, target = (self.entities[item].id for item in pair)
                raise UsageError(
                    f"The link from {source} to {target} is both confirmed and refused. Take one of the two back."
                )
        if paths and not known:
            say(f"mapgym: {paths[0]} holds no link and no decision, so there is nothing to learn from.")
        return known
