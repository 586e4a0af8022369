"""Sentences from a grammar with real ambiguity: passives, PP roles, relative clauses and discontinuous arguments.

The words are made up. A verb's class decides what its subject, objects and prepositions mean, a noun's class decides
what a preposition means, and rare words leave both in doubt.
"""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random
from typing import Any, NamedTuple

import mapgym.tasks.srl.corpus as corpus
from mapgym.data.cache import cached
from mapgym.errors import check_integer, check_number
from mapgym.tasks.generating import made_up_words, seeded, zipf
from mapgym.tasks.srl.sentences import Argument, Predicate, Sentence
from mapgym.tasks.task import Dataset

SENTENCES = {"train": 2000, "dev": 400, "test": 400}
# Each adjunct's prepositions, and the class of its noun.
_ADJUNCTS = {
    "ARGM-TMP": (("in", "on", "at", "by", "for"), "time"),
    "ARGM-LOC": (("in", "on", "at", "by"), "place"),
    "ARGM-MNR": (("with", "in", "by"), "thing"),
    "ARGM-COM": (("with",), "person"),
    "ARGM-PRP": (("for", "to"), "thing"),
}
# A verb's class: the roles of its subject and object, and those that come with a preposition.
_CLASSES = [
    ("ARG0", "ARG1", {}),
    ("ARG0", "ARG1", {"ARG2": ("to", "person")}),
    ("ARG0", "ARG1", {"ARG2": ("with", "thing"), "ARG3": ("for", "person")}),
    ("ARG0", "ARG2", {"ARG1": ("with", "thing")}),
    ("ARG1", "ARG2", {}),
    ("ARG1", None, {"ARG3": ("from", "place"), "ARG4": ("to", "place")}),
    ("ARG0", None, {"ARG1": ("on", "thing"), "ARG2": ("in", "place")}),
]


class _Lexicon(NamedTuple):
    nouns: dict[str, list[str]]
    verbs: list[str]


@functools.cache
def _lexicon() -> _Lexicon:
    words = made_up_words(seeded("lexicon", 0), 2000)
    return _Lexicon(
        {kind: words[k * 400 : k * 400 + 400] for k, kind in enumerate(("person", "thing", "place", "time"))},
        words[1600:],
    )


@dataclass(eq=False)
class _Phrase:
    label: str
    children: list["_Phrase"] = field(default_factory=list)
    word: str = ""
    span: tuple[int, int] = (0, 0)


def _word(tag: str, word: str) -> _Phrase:
    return _Phrase(tag, word=word)


class _Grammar:
    """Builds one sentence, and notes the arguments of each of its verbs."""

    def __init__(self, rng: Random, size: int, noise: float) -> None:
        self.rng, self.size, self.noise = rng, size, noise
        self.verbs: list[tuple[_Phrase, str, str, list[tuple[_Phrase, str]]]] = []

    def noun_phrase(self, kind: str, depth: int) -> _Phrase:
        rng, nouns = self.rng, _lexicon().nouns
        noun = zipf(rng, nouns[rng.choice(list(nouns)) if rng.random() < self.noise / 3 else kind])
        phrase = _Phrase("NP", [_word("DT", rng.choice(("the", "a"))), _word("NN", noun)])
        if depth < 1 and rng.random() < 0.12:
            return _Phrase("NP", [phrase, self.relative(phrase, depth + 1)])
        if depth < 2 and rng.random() < 0.12:  # a PP that belongs to the noun, and is no argument
            return _Phrase("NP", [phrase, self.pp(rng.choice(("in", "with", "of")), "thing", 2)])
        return phrase

    def pp(self, preposition: str, kind: str, depth: int) -> _Phrase:
        return _Phrase("PP", [_word("IN", preposition), self.noun_phrase(kind, depth)])

    def relative(self, antecedent: _Phrase, depth: int) -> _Phrase:
        pronoun = _Phrase("WHNP", [_word("WDT", self.rng.choice(("that", "which")))])
        return _Phrase("SBAR", [pronoun, self.clause(depth, (antecedent, pronoun))])

    def clause(self, depth: int, gap: tuple[_Phrase, _Phrase] | None = None) -> _Phrase:
        rng, verbs = self.rng, _lexicon().verbs
        lemma = zipf(rng, verbs)
        subject, direct, oblique = _CLASSES[verbs.index(lemma) % len(_CLASSES)]
        frame = "".join(sorted(role[-1] for role in (subject, direct, *oblique) if role))
        passive = direct is not None and rng.random() < 0.3
        verb, found = _word("VBN" if passive else "VBD", f"{lemma}ed"), list[tuple[_Phrase, str]]()
        self.verbs.append((verb, lemma, frame, found))

        def role(label: str, phrase: _Phrase) -> _Phrase:
            found.append((phrase, label))
            return phrase

        def nominal(label: str, gapped: bool) -> list[_Phrase]:
            if gap is None or not gapped:
                return [role(label, self.noun_phrase("person" if label == "ARG0" else "thing", depth))]
            found.extend([(gap[0], label), (gap[1], f"R-{label}")])
            return []

        if direct is not None and subject == "ARG0" and not passive and rng.random() < self.noise / 4:
            subject, direct, oblique = direct, None, {}  # as in "the door opened"
        first = direct if passive and direct else subject
        object_gap = direct is not None and not passive and rng.random() < 0.5
        before = nominal(first, not object_gap)
        objects = nominal(direct, object_gap) if direct and not passive else []
        later = [role(subject, self.pp("by", "person", depth))] if passive and rng.random() < 0.5 else []
        later += [role(label, self.pp(*how, depth)) for label, how in oblique.items() if rng.random() < 0.6]
        for _ in range(max(round(rng.gauss(self.size, 0.8)) - len(found), 0) if depth == 0 else rng.random() < 0.3):
            label = rng.choice(list(_ADJUNCTS))
            prepositions, kind = _ADJUNCTS[label]
            if kind == "time" and rng.random() < 0.3:
                later.append(role(label, self.noun_phrase(kind, 2)))
            else:
                place = before if depth == 0 and rng.random() < 0.1 else later
                place.insert(
                    0 if place is before else len(later),
                    role(label, self.pp(rng.choice(prepositions), kind, depth + 1)),
                )
        if rng.random() < self.noise:
            rng.shuffle(later)
        if depth == 0 and rng.random() < 0.15:  # part of an argument comes last, as in "a man came in with red hair"
            owner = direct if objects and direct and rng.random() < 0.5 else first
            later.append(role(f"C-{owner}", self.pp(rng.choice(("with", "of", "from")), "thing", 2)))
        phrase = _Phrase("VP", [verb, *objects, *later])
        return _Phrase("S", [*before, _Phrase("VP", [_word("VBD", "was"), phrase]) if passive else phrase])


def _flatten(phrase: _Phrase, rows: list[list[str]]) -> None:
    start = len(rows)
    if phrase.word:
        rows.append([phrase.word, phrase.label, "*"])
    else:
        for child in phrase.children:
            _flatten(child, rows)
        rows[start][2] = f"({phrase.label}{rows[start][2]}"
        rows[-1][2] += ")"
    phrase.span = (start, len(rows))


def generate(seed: int, *, size: int = 4, noise: float = 0.5) -> list[corpus.Proposition]:
    """The predicates of one sentence, whose main clause has about `size` arguments, each with its arguments."""
    grammar = _Grammar(seeded("sentence", seed), check_integer("size", size, 1, 40), check_number("noise", noise, 0, 1))
    rows: list[list[str]] = []
    _flatten(_Phrase("TOP", [grammar.clause(0), _word(".", ".")]), rows)
    words, tags, parse = zip(*rows, strict=True)
    sentence = Sentence(words, tags, parse, document=f"generated-{seed // 20}")
    return [
        (
            Predicate(sentence, verb.span[0], lemma, f"{lemma}.01", frame, name=f"sentence-{seed}"),
            sorted(Argument(*phrase.span, label) for phrase, label in found),
        )
        for verb, lemma, frame, found in grammar.verbs
    ]


def load(split: str, *, given: bool, size: int, noise: float, min_arguments: int = 0) -> Dataset:
    def propositions() -> Iterator[corpus.Proposition]:
        first = 100_000 * list(SENTENCES).index(split)
        for seed in range(first, first + SENTENCES[split]):
            yield from generate(seed, size=size, noise=noise)

    name = f"sentences/{split}/{size!r}/{noise!r}"
    packed: dict[str, Any] = cached("sentences", name, lambda: corpus.pack(propositions()))
    return corpus.dataset(packed, name, given=given, min_arguments=min_arguments)
