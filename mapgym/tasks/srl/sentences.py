"""Sentences, their predicates, and the gold roles of a predicate."""

import functools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from mapgym import storage
from mapgym.errors import UsageError
from mapgym.graphs.interface import Counts
from mapgym.graphs.labeling import LabelingGold
from mapgym.graphs.labeling.sentence_spans import SentenceSpans, Span
from mapgym.tasks.labelwise import NULL
from mapgym.tasks.srl.syntax import ParseTree, head_words
from mapgym.tasks.task import Problem

VERB_LABELS = ("V", "C-V")  # part of the predicate, and never scored


class Argument(NamedTuple):
    start: int
    end: int
    label: str


@dataclass(frozen=True, eq=False)
class Sentence:
    """`parse` holds CoNLL's bracket cell for each word, such as "(S(NP*". `heads` count from 1, and the root's is 0.

    Sentences of the same `document` stay in one fold.
    """

    words: Sequence[str]
    tags: Sequence[str]
    parse: Sequence[str] = ()
    heads: Sequence[int] = ()
    relations: Sequence[str] = ()
    document: str = ""
    shallow: bool = False  # the parse has only chunks and clauses

    def __post_init__(self) -> None:
        columns = [self.tags, *filter(len, (self.parse, self.heads))] + [self.relations] * bool(self.heads)
        if isinstance(self.words, str) or any(len(column) != len(self.words) for column in columns):
            raise UsageError("A sentence takes a list of words, and one tag, parse cell, head and relation for each.")

    @property
    def syntax(self) -> str:
        return "dependencies" if self.heads else "phrases" if self.parse else "none"

    @functools.cached_property
    def tree(self) -> ParseTree:
        return ParseTree(self.tags, self.parse)


@dataclass(frozen=True, eq=False)
class Predicate(Problem):
    """The word at `position`, whose arguments are to be labelled.

    With `spans`, the boundaries are given and each has a role. Without, the candidates are read off the syntax, and may
    be null. `frame` holds the numbers of the core roles that the predicate takes, such as "012", if they are known.
    """

    sentence: Sentence
    position: int
    lemma: str
    roleset: str = ""
    frame: str | None = None
    spans: Sequence[Span] | None = None
    name: str = "predicate"

    def __post_init__(self) -> None:
        length = len(self.sentence.words)
        if not 0 <= self.position < length or not all(0 <= start < end <= length for start, end in self.spans or ()):
            raise UsageError(f"The position and spans of {self.name!r} must lie within its {length} words.")

    def sentence_spans(self) -> SentenceSpans:
        return SentenceSpans(self.sentence.words, self.candidates, self.position, self.roleset or "V")

    @functools.cached_property
    def candidates(self) -> list[Span]:
        """The items: in order of their start, the longer first."""
        sentence = self.sentence
        if self.spans is not None:
            found: Iterable[Span] = ((start, end) for start, end in self.spans)
        elif sentence.heads:
            found = head_words(sentence.heads, sentence.relations, self.position)
        elif sentence.parse:
            found = sentence.tree.pruned(self.position, runs=sentence.shallow)
        else:
            raise UsageError(f"{self.name!r} needs its arguments' spans, or a parse to find candidates in.")
        return sorted(set(found), key=lambda span: (span[0], -span[1]))

    @property
    def size(self) -> int:
        return len(self.candidates)

    @property
    def group(self) -> str:
        return self.sentence.document or storage.digest(list(self.sentence.words))

    @functools.cached_property
    def digest(self) -> str:
        sentence = [getattr(self.sentence, name) for name in Sentence.__dataclass_fields__]
        return storage.digest([sentence, self.position, self.lemma, self.roleset, self.frame, self.spans])

    def gold(self, arguments: Iterable[tuple[int, int, str]]) -> "RoleGold":
        """From (start, end, label) triples. One that is no candidate counts as missed."""
        return RoleGold(self.candidates, sorted(Argument(*each) for each in arguments if each[2] not in VERB_LABELS))

    def arguments(self, labels: Sequence[str]) -> list[Argument]:
        """The arguments that one label for each candidate stands for."""
        return [Argument(*span, label) for span, label in zip(self.candidates, labels, strict=True) if label != NULL]


class RoleGold(LabelingGold):
    def __init__(self, candidates: Sequence[Span], arguments: Sequence[Argument]) -> None:
        roles = {(start, end): label for start, end, label in arguments}
        labels = [roles.get(span, NULL) for span in candidates]
        super().__init__(labels, len(arguments) - sum(label != NULL for label in labels))
        self.arguments = tuple(arguments)

    def breakdown(self, instance: Any, assignment: ArrayLike) -> dict[str, Counts]:
        return {"official": official_counts(instance.problem.arguments(instance.names(assignment)), self.arguments)}


def piece_counts(answer: Iterable[Argument], gold: Iterable[Argument]) -> Counts:
    return _counts(*({each for each in side if each.label not in VERB_LABELS} for side in (answer, gold)))


def official_counts(answer: Iterable[Argument], gold: Iterable[Argument]) -> Counts:
    """As CoNLL-2005's scorer counts: a C-X piece belongs to the last X before it, and only the whole can be right."""
    return _counts(_wholes(answer), _wholes(gold))


def _wholes(pieces: Iterable[Argument]) -> set[tuple[Any, ...]]:
    wholes: list[list[Any]] = []
    last: dict[str, list[Any]] = {}
    for start, end, label in sorted(pieces):
        base = label.removeprefix("C-")
        if base == label or base not in last:
            last[base] = [base]
            wholes.append(last[base])
        last[base].append((start, end))
    return {tuple(whole) for whole in wholes if whole[0] != "V"}


def _counts(answer: set[Any], gold: set[Any]) -> Counts:
    return Counts(len(answer & gold), len(answer), len(answer & gold), len(gold))


def long_label(label: str) -> str:
    """A0 and AM-TMP as ARG0 and ARGM-TMP, which is how labels are kept."""
    return re.sub(r"^([RC]-)?A(?=[0-9]|M\b|A\b)", r"\1ARG", label)


def short_label(label: str) -> str:
    return re.sub(r"^([RC]-)?ARG(?=.)", r"\1A", label)
