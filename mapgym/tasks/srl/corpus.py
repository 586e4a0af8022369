"""A split's predicates, packed so that tens of thousands load at once and each is unpacked only when used."""

import functools
import json
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from mapgym.errors import check_integer
from mapgym.tasks.srl.sentences import VERB_LABELS, Argument, Predicate, RoleGold, Sentence
from mapgym.tasks.task import Dataset, LazyList

Proposition = tuple[Predicate, Sequence[Argument]]  # the predicate has no spans yet


def pack(propositions: Iterable[Proposition]) -> dict[str, Any]:
    sentences: dict[Sentence, int] = {}
    predicates, arguments, candidates = [], [], []
    for predicate, found in propositions:
        number = sentences.setdefault(predicate.sentence, len(sentences))
        predicates.append(
            [number, *(getattr(predicate, name) for name in ("position", "lemma", "roleset", "frame", "name"))]
        )
        arguments.append(sorted(each for each in found if each.label not in VERB_LABELS))
        candidates.append(predicate.size)
    return {
        "sentences": _packed([each.words, each.tags, each.parse, each.document] for each in sentences),
        "predicates": _packed(predicates),
        "spans": _packed([each[:2] for each in found] for found in arguments),
        "arguments": _packed(arguments),
        "counts": np.array([[len(found) for found in arguments], candidates]),
    }


def _packed(values: Iterable[Any]) -> list[np.ndarray]:
    texts = [json.dumps(value).encode() for value in values]
    return [np.frombuffer(b"".join(texts), np.uint8), np.cumsum([0, *map(len, texts)])]


def _unpacked(packed: list[np.ndarray], index: int) -> Any:
    text, ends = packed
    return json.loads(text[ends[index] : ends[index + 1]].tobytes())


class _Predicates:
    """Holds no roles, and the spans only where boundaries are given."""

    def __init__(self, corpus: dict[str, Any], chosen: np.ndarray, given: bool, parsed: bool) -> None:
        self._sentences, self._predicates = corpus["sentences"], corpus["predicates"]
        self._spans, self._chosen, self._parsed = corpus["spans"] if given else None, chosen, parsed
        self._last: tuple[int, Predicate] | None = None

    def __call__(self, index: int) -> Predicate:
        if (last := self._last) is None or last[0] != index:  # its gold is usually asked for next
            last = self._last = index, self._unpack(index)
        return last[1]

    def _unpack(self, index: int) -> Predicate:
        number, position, lemma, roleset, frame, name = _unpacked(self._predicates, self._chosen[index])
        spans = None if self._spans is None else _unpacked(self._spans, self._chosen[index])
        return Predicate(_sentence(self, number), position, lemma, roleset, frame, spans, name)


@functools.lru_cache(maxsize=4)  # a sentence's predicates follow each other, and share its tree
def _sentence(owner: _Predicates, number: int) -> Sentence:
    words, tags, parse, document = _unpacked(owner._sentences, number)
    return Sentence(words, tags, parse if owner._parsed else (), document=document)


def _gold(problems: Sequence[Predicate], arguments: list[np.ndarray], chosen: np.ndarray, index: int) -> RoleGold:
    return problems[index].gold(_unpacked(arguments, chosen[index]))


def dataset(corpus: dict[str, Any], name: str, *, given: bool, min_arguments: int = 0, parsed: bool = True) -> Dataset:
    """The predicates that have items, and at least `min_arguments` gold arguments. `name` must identify the corpus."""
    arguments, candidates = corpus["counts"]
    enough = arguments >= check_integer("min_arguments", min_arguments, 0)
    chosen = np.flatnonzero(enough & ((arguments if given else candidates) > 0))
    problems = LazyList(len(chosen), _Predicates(corpus, chosen, given, parsed))
    golds = LazyList(len(chosen), functools.partial(_gold, problems, corpus["arguments"], chosen))
    return Dataset(problems, golds, f"{name}/{given}/{min_arguments}/{parsed}")
