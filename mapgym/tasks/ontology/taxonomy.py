"""Taxonomies, and the problem of aligning two."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Integral

import numpy as np

from mapgym import storage
from mapgym.errors import UsageError
from mapgym.graphs.clustering import ClusteringGold
from mapgym.learning.neighbours import distinct_pairs
from mapgym.tasks.task import Problem


@dataclass(frozen=True)
class Concept:
    """`parent` is an index into the same taxonomy. A concept that is no `item` is context: it is never aligned.

    The tree follows `parent`, and `other_parents` may form cycles. Only concepts of one `kind` are linked. A property
    has the kind "property", and classes as its `domain` and `range`.
    """

    name: str
    parent: int | None = None
    instances: Sequence[str] = ()
    item: bool = True
    _: KW_ONLY
    synonyms: Sequence[str] = ()
    comment: str = ""
    other_parents: Sequence[int] = ()
    disjoint: Sequence[int] = ()
    kind: str = "class"
    domain: Sequence[int] = ()
    range: Sequence[int] = ()

    @property
    def parents(self) -> tuple[int, ...]:
        return (*([] if self.parent is None else [self.parent]), *self.other_parents)


class Taxonomy:
    """A forest of concepts."""

    def __init__(self, concepts: Iterable[Concept]) -> None:
        self.concepts = tuple(concepts)
        for concept in self.concepts:
            _check(concept, len(self.concepts))
        self.items = [index for index, concept in enumerate(self.concepts) if concept.item]
        self.ancestors = [self._ancestors(index) for index in range(len(self.concepts))]  # nearest first

    def item(self, place: int) -> Concept:
        """By its place among the items."""
        return self.concepts[self.items[place]]

    def _ancestors(self, index: int) -> list[int]:
        chain: list[int] = []
        parent = self.concepts[index].parent
        while parent is not None:
            if len(chain) == len(self.concepts):
                raise UsageError(f"Concept {self.concepts[parent].name!r} is its own ancestor.")
            chain.append(parent)
            parent = self.concepts[parent].parent
        return chain


def _check(concept: Concept, count: int) -> None:
    if not isinstance(concept, Concept) or not isinstance(concept.name, str):
        raise UsageError(f"A taxonomy is made of Concept objects with text for names, not {concept!r}.")
    if concept.parent is not None and not (isinstance(concept.parent, Integral) and 0 <= concept.parent < count):
        raise UsageError(
            f"The parent of {concept.name!r} must be None or from 0 to {count - 1}, not {concept.parent!r}."
        )
    for what, texts in (("instances", concept.instances), ("synonyms", concept.synonyms)):
        if isinstance(texts, str) or not all(isinstance(text, str) for text in texts):
            raise UsageError(f"The {what} of {concept.name!r} must be a list of texts.")
    for other in (*concept.other_parents, *concept.disjoint, *concept.domain, *concept.range):
        if not (isinstance(other, Integral) and 0 <= other < count):
            raise UsageError(f"{concept.name!r} can refer only to the concepts 0 to {count - 1}, not to {other!r}.")


@dataclass(frozen=True, eq=False)
class TaxonomyPair(Problem):
    """Two taxonomies to align. The items are the source's and then the target's, each in their own order.

    A cluster holds at most one target and, if `one_to_one`, at most one source. Pairs of the same `group` share
    concepts, and stay in one fold when a featurizer is fitted. `hints` are pairs of a source's and a target's place
    among their side's items, which are compared whatever their names are.
    """

    source: Taxonomy
    target: Taxonomy
    name: str = "taxonomies"
    one_to_one: bool = False
    group: str = ""
    hints: Sequence[tuple[int, int]] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.source, Taxonomy) or not isinstance(self.target, Taxonomy):
            raise UsageError("A TaxonomyPair takes two Taxonomy objects, each made from a list of concepts.")

    @property
    def size(self) -> int:
        return len(self.source.items) + len(self.target.items)

    @functools.cached_property
    def digest(self) -> str:
        sides = [[list(vars(concept).values()) for concept in each.concepts] for each in (self.source, self.target)]
        return storage.digest([sides, self.name, self.one_to_one, self.group, self.hints])

    def candidates(self, found: np.ndarray) -> np.ndarray:
        """Those of the pairs, numbered as `hints` are, that join concepts of one kind; and the hints."""
        kinds = [np.array([t.concepts[item].kind for item in t.items], str) for t in (self.source, self.target)]
        alike = kinds[0][found[:, 0]] == kinds[1][found[:, 1]]
        return distinct_pairs(np.concatenate([found[alike], np.array(self.hints, np.int64).reshape(-1, 2)]))

    def exclusive_ends(self, pairs: np.ndarray) -> np.ndarray:
        """The items of each pair that can have only one link."""
        return pairs if self.one_to_one else pairs[:, :1]

    def by_side(self, pairs: np.ndarray) -> np.ndarray:
        """Pairs of items, numbered as `hints` are."""
        return pairs - np.array([0, len(self.source.items)])

    def gold(self, links: Iterable[tuple[int, int]]) -> ClusteringGold:
        """The gold for a reference alignment, given as indices of a source and a target concept."""
        sources = {concept: item for item, concept in enumerate(self.source.items)}
        targets = {concept: item for item, concept in enumerate(self.target.items, start=len(sources))}
        pairs = []
        for source, target in links:
            if source not in sources or target not in targets:
                raise UsageError(f"The link ({source}, {target}) does not join a source item and a target item.")
            pairs.append((sources[source], targets[target]))
        return ClusteringGold.from_links(self.size, pairs)
