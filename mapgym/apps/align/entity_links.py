"""The links between individuals that are known before any search: the user's, and those of equal labels."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from mapgym.errors import FileFormatError
from mapgym.formats.ontologies.alignments import EQUAL, NO_TERM
from mapgym.formats.ontologies.knowledge_graphs import KnowledgeGraph, read_entity_links
from mapgym.formats.text import File
from mapgym.progress import counted, say

Graphs = tuple[KnowledgeGraph, KnowledgeGraph]
IriPair = tuple[str, str]  # a source and a target; NO_TERM for one says that the other has no partner


class StatedLinks(NamedTuple):
    linked: dict[str, str]  # each source's target
    refused: set[IriPair]

    def rules_out(self, source: str, target: str) -> bool:
        return not self.refused.isdisjoint([(source, target), (source, NO_TERM), (NO_TERM, target)])


def read_stated(paths: Sequence[File], graphs: Graphs) -> StatedLinks:
    """No link may dangle, and no individual may be in two."""
    partners: tuple[dict[str, str], dict[str, str]] = ({}, {})
    refused = set()
    for path in paths:
        statements = read_entity_links(path)
        usable = [each for each in statements if each.relation in ("", EQUAL)]
        if others := len(statements) - len(usable):
            say(f"mapgym: {path}: {counted(others, 'link')} of another relation than equivalence left out.")
        for statement in usable:
            link = statement.source, statement.target
            _check_ends(link, graphs, path)
            if statement.negated != (NO_TERM in link):
                refused.add(link)
            elif not statement.negated:
                _add(link, partners, path)
    stated = StatedLinks(partners[0], refused)
    for source, target in stated.linked.items():
        if stated.rules_out(source, target):
            raise FileFormatError(f"The link from {source} to {target} is both given and refused. Take one back.")
    return stated


def _check_ends(link: IriPair, graphs: Graphs, path: File) -> None:
    for side, iri in enumerate(link):
        if iri != NO_TERM and iri not in graphs[side].labels:
            is_turned = iri in graphs[1 - side].labels
            advice = f" It is one of {graphs[1 - side].path}: put the source first." if is_turned else ""
            raise FileFormatError(
                f"{path}: the link from {link[0]:.200} to {link[1]:.200} dangles, since {iri:.200} is no individual of "
                f"{graphs[side].path}.{advice}"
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


def equal_labels(graphs: Graphs) -> dict[str, str]:
    """Each source's target, where they have a label that no other individual has. Labels that disagree give none."""
    sources, targets = map(_by_label, graphs)
    links = {
        (*sources[label], *targets[label])
        for label in sources.keys() & targets.keys()
        if len(sources[label]) == len(targets[label]) == 1
    }
    of_source, of_target = Counter(link[0] for link in links), Counter(link[1] for link in links)
    return {source: target for source, target in sorted(links) if of_source[source] == of_target[target] == 1}


def _by_label(graph: KnowledgeGraph) -> dict[str, set[str]]:
    individuals = defaultdict(set)
    for iri, labels in graph.labels.items():
        for label in labels:
            individuals[unicodedata.normalize("NFC", label).casefold()].add(iri)
    return individuals
