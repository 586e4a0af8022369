"""The links between individuals that are known before any search: the user's, and those of equal labels."""

import functools
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

from mapgym.errors import FileFormatError
from mapgym.formats.ontologies.alignments import EQUAL, NO_TERM, Statement, read_statements, usable_relations
from mapgym.formats.ontologies.entities import local_name, split_iri
from mapgym.formats.ontologies.knowledge_graphs import KnowledgeGraph, read_same_as
from mapgym.formats.text import File
from mapgym.progress import counted, say

Graphs = tuple[KnowledgeGraph, KnowledgeGraph]
SharedLabels = dict[str, tuple[set[str], set[str]]]  # by label that both graphs use: its sources, and its targets
IriPair = tuple[str, str]  # a source and a target; NO_TERM for one says that the other has no partner


class StatedLinks(NamedTuple):
    linked: dict[str, str]  # each source's target
    refused: set[IriPair]

    def rules_out(self, source: str, target: str) -> bool:
        return not self.refused.isdisjoint([(source, target), (source, NO_TERM), (NO_TERM, target)])


class _Individuals:
    """Finds a graph's individuals as people write them: whole, or without the namespace if that leaves no doubt."""

    def __init__(self, graph: KnowledgeGraph) -> None:
        self.path = graph.path
        self.iris = graph.labels

    @functools.cached_property
    def namespaces(self) -> set[str]:
        return {split_iri(iri)[0] for iri in self.iris}

    @functools.cached_property
    def _by_spelling(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for iri in self.iris:
            found[unquote(iri)].add(iri)
            found[local_name(iri)].add(iri)
        return found

    def find(self, written: str) -> str | None:
        name = written.removeprefix("<").removesuffix(">")
        if name in self.iris or name == NO_TERM:
            return name
        found = self._by_spelling.get(unquote(name)) or self._by_spelling.get(unquote(name.partition(":")[2]), set())
        return next(iter(found)) if len(found) == 1 else None


_BothIndividuals = tuple[_Individuals, _Individuals]


def read_stated(paths: Sequence[File], graphs: Graphs) -> StatedLinks:
    """No link may dangle, and no individual may be in two."""
    sides = _Individuals(graphs[0]), _Individuals(graphs[1])
    partners: tuple[dict[str, str], dict[str, str]] = ({}, {})
    refused = set()
    for path in paths:
        statements = _equivalences(path, sides)
        for statement, link in zip(statements, _resolved(statements, sides, path), strict=True):
            if statement.negated != (NO_TERM in link):
                refused.add(link)
            elif not statement.negated:
                _add(link, partners, path)
    stated = StatedLinks(partners[0], refused)
    for source, target in stated.linked.items():
        if stated.rules_out(source, target):
            raise FileFormatError(f"The link from {source} to {target} is both given and refused. Take one back.")
    return stated


def _equivalences(path: File, sides: _BothIndividuals) -> list[Statement]:
    """`owl:sameAs` has no direction, and often also leads to other collections."""
    if (pairs := read_same_as(path)) is None:
        statements = read_statements(path)
        usable = [each for each in statements if each.relation in usable_relations()]
        others, cause = len(statements) - len(usable), "of another relation than equivalence"
    else:
        pairs = {pair[::-1] if pair[1] in sides[0].iris and pair[0] not in sides[0].iris else pair for pair in pairs}
        namespaces = sides[0].namespaces | sides[1].namespaces
        usable = [
            Statement(*pair, EQUAL) for pair in sorted(pairs) if {split_iri(iri)[0] for iri in pair} <= namespaces
        ]
        others, cause = len(pairs) - len(usable), "to other collections"
    if others:
        say(f"mapgym: {path}: leaving out {counted(others, 'link')} {cause}.")
    return usable


def _resolved(statements: Sequence[Statement], sides: _BothIndividuals, path: File) -> list[IriPair]:
    def found(source: str, target: str) -> Any:
        return sides[0].find(source), sides[1].find(target)

    links = [found(each.source, each.target) for each in statements]
    dangling = [(each, link.index(None)) for each, link in zip(statements, links, strict=True) if None in link]
    if not dangling:
        return links
    turned = [found(each.target, each.source) for each in statements]
    if all(None not in link for link in turned):
        say(f"mapgym: {path}: its sides are swapped, so it is read the other way round.")
        return turned
    (first, side), others = dangling[0], len(dangling) - 1
    name = first.target if side else first.source
    advice = f" It is one of {sides[1 - side].path}: put the source first." if sides[1 - side].find(name) else ""
    if others:
        advice += f" {counted(others, 'other link')} dangled too."
    raise FileFormatError(
        f"{path}: the link from {first.source:.200} to {first.target:.200} dangles, since {name:.200} names no one "
        f"individual of {sides[side].path}.{advice}"
    )


def _add(link: IriPair, partners: tuple[dict[str, str], dict[str, str]], path: File) -> None:
    for side, iri in enumerate(link):
        earlier = partners[side].get(iri)
        if earlier == link[1 - side]:
            raise FileFormatError(f"{path}: the link from {link[0]} to {link[1]} is repeated. Give it once.")
        if earlier is not None:
            raise FileFormatError(
                f"{path}: {iri} is repeated, with a link to {earlier} and one to {link[1 - side]}. Links between "
                "individuals are one to one."
            )
        partners[side][iri] = link[1 - side]


def shared_labels(graphs: Graphs) -> SharedLabels:
    sources, targets = map(_by_label, graphs)
    return {label: (sources[label], targets[label]) for label in sorted(sources.keys() & targets.keys())}


def equal_labels(shared: SharedLabels) -> dict[str, str]:
    """Each source's target, where they have a label that no other individual has. Labels that disagree give none."""
    links = {(min(sources), min(targets)) for sources, targets in shared.values() if len(sources) == len(targets) == 1}
    of_source, of_target = Counter(link[0] for link in links), Counter(link[1] for link in links)
    return {source: target for source, target in sorted(links) if of_source[source] == of_target[target] == 1}


def _by_label(graph: KnowledgeGraph) -> dict[str, set[str]]:
    individuals = defaultdict(set)
    for iri, labels in graph.labels.items():
        for label in labels:
            individuals[unicodedata.normalize("NFC", label).casefold()].add(iri)
    return individuals
