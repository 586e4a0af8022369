"""A user's own two graphs, by the names of their entities and relations."""

from collections.abc import Hashable, Iterable, Mapping, Sized
from typing import Any

import numpy as np

from mapgym.errors import UsageError
from mapgym.graphs.alignment.canonical import in_structural_order
from mapgym.graphs.alignment.gold import AlignmentGold
from mapgym.graphs.alignment.instance import AlignmentInstance
from mapgym.graphs.alignment.numbering import NumberedGraph, shuffled
from mapgym.graphs.interface import InstanceWithGold

MOST_TRIPLES = 2_000_000  # in each graph
SHUFFLE_SEED = 0
SIDES = ("source", "target")

NamedTriples = Iterable[tuple[Hashable, Hashable, Hashable]]
NamedLinks = Iterable[tuple[Hashable, Hashable]] | Mapping[Any, Any]


class GraphPair(InstanceWithGold):
    """Two knowledge graphs, for the option `instances` of the graph alignment ids.

    Args:
        source_triples, target_triples: each graph's (head, relation, tail). Any hashable names will do, and they are
            never compared between the graphs.
        known: the given links, as pairs of a source and a target, or as a dict. There must be at least one.
        links: the gold links, if there are any. Those that are also given do not count in the score.
        name: for messages and results.
    """

    instance: AlignmentInstance

    def __init__(
        self,
        source_triples: NamedTriples,
        target_triples: NamedTriples,
        known: NamedLinks = (),
        links: NamedLinks | None = None,
        name: str = "graphs",
    ) -> None:
        graphs = _numbered(source_triples, "source"), _numbered(target_triples, "target")
        numbers = _numbers_of(graphs)
        given = _partners(known, "known", numbers)
        if not given:
            raise UsageError("There is no link to start from. Give at least one in `known`.")
        graphs = in_structural_order(graphs, _as_numbers(given, numbers))
        numbers = _numbers_of(graphs)
        pair = shuffled(*graphs, np.random.RandomState(SHUFFLE_SEED))
        self.instance = AlignmentInstance(pair.triples, pair.names, pair.links(_as_numbers(given, numbers)), name)
        self.gold = None
        if links is not None:
            gold = _partners(links, "links", numbers)
            _partners({*given.items(), *gold.items()}, "known and links together", numbers)
            if gold.keys() <= given.keys():
                raise UsageError("links holds no link that is not also known, so there is nothing to score.")
            self.gold = AlignmentGold(pair.links(_as_numbers(gold, numbers)))

    def __repr__(self) -> str:
        return repr(self.instance).replace(type(self.instance).__name__, "GraphPair", 1)

    def named_links(self, answer: np.ndarray) -> list[tuple[Any, Any]]:
        """The links of an answer, such as one of `Result.answers`, the given ones included."""
        return self.instance.named_links(answer)


def _rows(rows: Any, what: str, form: tuple[str, ...]) -> Iterable[tuple[Any, ...]]:
    expected = f"{what} must be a list of ({', '.join(form)})"
    if not isinstance(rows, Iterable) or isinstance(rows, str | bytes):
        raise UsageError(f"{expected}, not a {type(rows).__name__}.")
    if hasattr(rows, "to_numpy"):  # a data frame, which would yield its columns' names
        rows = rows.to_numpy(object)
    for row in rows.tolist() if isinstance(rows, np.ndarray) else rows:
        if isinstance(row, str | bytes) or not isinstance(row, Iterable) or len(names := tuple(row)) != len(form):
            raise UsageError(f"{expected}, but it holds {row!r:.100}.")
        try:
            hash(names)
        except TypeError:
            raise UsageError(f"The names in {what} must be hashable, but it holds {row!r:.100}.") from None
        if any(name is None or (isinstance(name, float) and name != name) for name in names):
            raise UsageError(f"A name is missing in {what}: it holds {row!r:.100}.")
        yield names


def _numbered(triples: NamedTriples, side: str) -> NumberedGraph:
    """Names are numbered in sorted order, so that the order of the triples changes nothing."""
    too_many = UsageError(f"The {side} graph has more than the limit of {MOST_TRIPLES:,} triples.")
    if isinstance(triples, Sized) and len(triples) > MOST_TRIPLES:
        raise too_many
    entities: dict[Hashable, int] = {}
    relations: dict[Hashable, int] = {}
    numbers: list[int] = []
    for head, relation, tail in _rows(triples, f"{side}_triples", ("head", "relation", "tail")):
        numbers.append(entities.setdefault(head, len(entities)))
        numbers.append(relations.setdefault(relation, len(relations)))
        numbers.append(entities.setdefault(tail, len(entities)))
        if len(numbers) > 3 * MOST_TRIPLES:
            raise too_many
    if not numbers:
        raise UsageError(f"The {side} graph has no triples.")
    table = np.array(numbers, np.int64).reshape(-1, 3)
    names = sorted(entities, key=repr)
    table[:, [0, 2]] = np.argsort([entities[name] for name in names])[table[:, [0, 2]]]
    table[:, 1] = np.argsort([relations[name] for name in sorted(relations, key=repr)])[table[:, 1]]
    return NumberedGraph(table, names)


def _numbers_of(graphs: Iterable[NumberedGraph]) -> list[dict[Hashable, int]]:
    return [{entity: number for number, entity in enumerate(graph.names)} for graph in graphs]


def _partners(links: NamedLinks, what: str, numbers: list[dict[Hashable, int]]) -> dict[Hashable, Hashable]:
    """Each source's target. No link may dangle, and no entity may be in two."""
    seen: tuple[dict[Hashable, Hashable], ...] = ({}, {})
    for link in _rows(links.items() if isinstance(links, Mapping) else links, what, SIDES):
        for side, entity in enumerate(link):
            if entity not in numbers[side]:
                advice = " A link has its source first." if entity in numbers[1 - side] else ""
                raise UsageError(
                    f"The link {link!r:.200} in {what} dangles: {entity!r:.100} is in no triple of the {SIDES[side]} "
                    f"graph.{advice}"
                )
            if entity in seen[side]:
                partners = (seen[side][entity], link[1 - side])
                if partners[0] == partners[1]:
                    raise UsageError(f"The link {link!r:.200} is repeated in {what}.")
                raise UsageError(
                    f"The {SIDES[side]} {entity!r:.100} is repeated in {what}: it is linked to {partners[0]!r:.100} "
                    f"and to {partners[1]!r:.100}. Links are one to one."
                )
            seen[side][entity] = link[1 - side]
    return seen[0]


def _as_numbers(partners: dict[Hashable, Hashable], numbers: list[dict[Hashable, int]]) -> np.ndarray:
    return np.array([(numbers[0][source], numbers[1][target]) for source, target in partners.items()], np.int64)
