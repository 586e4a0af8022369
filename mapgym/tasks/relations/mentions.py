"""A sentence with its entity mentions, and the gold types of them and of their relations."""

import functools
import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from mapgym import storage
from mapgym.errors import UsageError
from mapgym.graphs.interface import Counts
from mapgym.graphs.labeling import LabelingGold
from mapgym.graphs.labeling.sentence_spans import SentenceSpans
from mapgym.tasks.labelwise import NULL
from mapgym.tasks.task import Problem

RelationTriple = tuple[int, int, str]  # head mention, tail mention, type


@dataclass(frozen=True, eq=False)
class Mentions(Problem):
    """`spans` are (first word, word after the last). The items are the mentions, and then their ordered `pairs`.

    Without `related`, there are no pairs: only the mentions are typed.
    """

    words: Sequence[str]
    spans: Sequence[tuple[int, int]]
    name: str = "sentence"
    related: bool = True

    def __post_init__(self) -> None:
        if isinstance(self.words, str) or not all(0 <= start < end <= len(self.words) for start, end in self.spans):
            raise UsageError(f"{self.name!r} needs a list of words, and spans that lie within them.")

    def sentence_spans(self) -> SentenceSpans:
        return SentenceSpans(self.words, [(start, end) for start, end in self.spans])

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return list(itertools.permutations(range(len(self.spans)), 2)) if self.related else []

    @property
    def size(self) -> int:
        return len(self.spans) ** 2 if self.related else len(self.spans)

    @functools.cached_property
    def group(self) -> str:
        """A sentence that is repeated stays in one fold."""
        return storage.digest(list(self.words))[:12]

    @functools.cached_property
    def digest(self) -> str:
        return storage.digest([list(self.words), list(self.spans), self.related])

    def gold(self, types: Sequence[str], relations: Iterable[RelationTriple]) -> "RelationGold":
        """A second relation of the same pair counts as missed."""
        distinct = list(dict.fromkeys((head, tail, label) for head, tail, label in relations))
        by_pair = {(head, tail): label for head, tail, label in reversed(distinct)}
        labels = [by_pair.get(pair, NULL) for pair in self.pairs]
        return RelationGold([*types, *labels], len(distinct) - sum(label != NULL for label in labels))

    def read(self, labels: Sequence[str]) -> tuple[list[str], list[RelationTriple]]:
        """The mentions' types and the relations that one label for each item stands for."""
        count = len(self.spans)
        pairs = zip(self.pairs, labels[count:], strict=True)
        return list(labels[:count]), [(*pair, label) for pair, label in pairs if label != NULL]


class RelationGold(LabelingGold):
    def breakdown(self, instance: Any, assignment: ArrayLike) -> dict[str, Counts]:
        return self.by_label(instance.names(assignment), int((instance.stages == 0).sum()))

    def by_label(self, answer: Sequence[str], mentions: int) -> dict[str, Counts]:
        kinds = ["entity"] * mentions + ["relation"] * (len(answer) - mentions)
        predicted, expected = (Counter(zip(kinds, side, strict=True)) for side in (answer, self.labels))
        found = Counter((kind, a) for kind, a, b in zip(kinds, answer, self.labels, strict=True) if a == b)
        keys = (key for key in predicted | expected if key[1] != NULL)
        return {"/".join(key): Counts(found[key], predicted[key], found[key], expected[key]) for key in keys}
