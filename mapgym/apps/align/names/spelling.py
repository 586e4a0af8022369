"""Names rewritten so that signs and numerals count, and so that a way of writing them does not."""

import dataclasses
import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Self

from mapgym.tasks.ontology.taxonomy import Taxonomy, TaxonomyPair

_SIGN_WORDS = {
    "+": "plus",
    "-": "minus",
    "#": "sharp",
    "<": "less",
    ">": "greater",
    "\N{LESS-THAN OR EQUAL TO}": "atmost",
    "\N{GREATER-THAN OR EQUAL TO}": "atleast",
    "<=": "atmost",
    ">=": "atleast",
    "%": "percent",
    "$": "dollar",
    "€": "euro",
    "£": "pound",
    "¥": "yen",
}
_SIGN = re.compile(
    r"""
    (?<=\S)\+ | \+(?=\S)                                # CD4+, C++, (+); but not "salt + pepper"
    | (?<=[^\W\d])\#(?!\w)                              # C#
    | (?<![\w)\]-])-(?=[\d)])                           # 10^-3, (-)
    | (?<=[\w)])-(?=$|[\s,;)\]/])(?!,?\s*(?:(?:and|or|to|und|oder|og|en)\b|&))  # CD4-; but not "pre- and post-war"
    | (?:[<>]=?|[\u2264\u2265])(?=\s*\d)                # age > 65
    | [%$€£¥]
    """,
    re.VERBOSE,
)
# What stands between two digits. A comma before three of them only groups the thousands.
_JOINTS = ((r"(?<=\d),(?=\d{3}(?!\d))", ""), (r"(?<=\d)[.,](?=\d)", " point "), (r"(?<=\d)[/\u2044](?=\d)", " over "))
_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-"))
_ROMAN_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_ROMAN = {"X" * (number // 10) + _ROMAN_UNITS[number % 10]: number for number in range(1, 40)}
_ROMAN_AFTER_A_WORD = re.compile(r"([^\W\d_]+)([\W_]+)([IVX]+|[ivx]+)((?<=[IVX])[a-cA-B])?(?![^\W_]|-[^\W\d])")
_COUNTED = frozenset({"type", "class", "grade", "stage", "phase", "level", "group", "part", "factor"})
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_CARDINALS = "one two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: number for words in (_ORDINALS, _CARDINALS) for number, word in enumerate(words.split(), start=1)}
# An ordinal stands before its noun, which keeps "metre per second" whole.
_NUMBER_WORD = re.compile(
    rf"(?<![^\W_])(?:(?:{_ORDINALS.replace(' ', '|')})(?=[\s_-]+\w)|(?:{_CARDINALS.replace(' ', '|')})(?![^\W_]))",
    re.IGNORECASE,
)
_WORD = re.compile(r"[A-Z]?[a-z]{4,}|[A-Z]{5,}")
_BRITISH = (
    (r"(?<=...)our(?=s?$|ed$|ing$|al$|ite|hood)", "or"),
    (r"(?<=...[iy])s(?=e[sdr]?$|ers$|ing$|ation)", "z"),
    (r"(?<=..[tb])re(?=s?$)", "er"),
    (r"[ao]e(?=...)", "e"),
    (r"(?<=..)ogue", "og"),
    (r"(?<=...e)ll(?=ed$|ing$|ers?$)", "l"),
    (r"mme(?=s?$)", "m"),
    (r"sulph", "sulf"),
    (r"^grey", "gray"),
    (r"(?<=...)ence(?=s?$)", "ense"),
)


def signs_of(name: str) -> list[str]:
    return [_SIGN_WORDS[sign] for sign in _SIGN.findall(_tidy(name))]


def _tidy(name: str) -> str:
    return name if name.isascii() else unicodedata.normalize("NFKC", name).translate(_DASHES)


def _sign_as_word(sign: re.Match[str]) -> str:
    """A sign after a letter is part of that word, so A+ is no more like A- than like B+."""
    is_attached = sign.start() > 0 and sign.string[sign.start() - 1].isalpha() and sign[0] in "+-#"
    return f"{'' if is_attached else ' '}{_SIGN_WORDS[sign[0]]} "


@functools.lru_cache(maxsize=2**18)
def _american(word: str) -> str:
    for pattern, replacement in _BRITISH:
        word = re.sub(pattern, replacement, word)
    return word


class Speller:
    """Rewrites the names of one problem.

    British and American spellings become the one that is commoner among those names. So every word stays a real one,
    which an encoder needs.
    """

    def __init__(self, names: Iterable[str]) -> None:
        names = list(names)
        counts = Counter(word.lower() for name in names for word in _WORD.findall(name))
        usual = {_american(word): word for word in sorted(counts, key=lambda word: (counts[word], word))}
        self._respelled = {word: usual[_american(word)] for word in counts if usual[_american(word)] != word}
        # V and X are often mere letters. They are numerals after a word that other Roman numerals follow too.
        found = (match for name in names for match in _ROMAN_AFTER_A_WORD.finditer(name))
        self._counted = _COUNTED | {match[1].lower() for match in found if len(match[3]) > 1}

    @classmethod
    def of(cls, problem: TaxonomyPair) -> Self:
        concepts = (*problem.source.concepts, *problem.target.concepts)
        return cls(name for concept in concepts for name in (concept.name, *concept.synonyms))

    def rewritten(self, name: str) -> str:
        name = _SIGN.sub(_sign_as_word, _tidy(name))
        if any(map(str.isdigit, name)):
            for pattern, word in _JOINTS:
                name = re.sub(pattern, word, name)
        name = _ROMAN_AFTER_A_WORD.sub(self._roman_as_digits, name)
        name = _NUMBER_WORD.sub(lambda word: str(_NUMBERS.get(word[0].lower(), word[0])), name)
        return _WORD.sub(self._usual_spelling, name) if self._respelled else name

    def _roman_as_digits(self, match: re.Match[str]) -> str:
        word, gap, numeral, letter = match.groups("")
        is_numeral = len(numeral) > 1 or numeral == "I" or word.lower() in self._counted
        if not is_numeral or numeral.upper() not in _ROMAN:
            return match[0]
        return f"{word}{gap}{_ROMAN[numeral.upper()]}{letter}"

    def _usual_spelling(self, word: re.Match[str]) -> str:
        usual = self._respelled.get(word[0].lower())
        if usual is None:
            return word[0]
        return usual.upper() if word[0].isupper() else usual.capitalize() if word[0][0].isupper() else usual


def _is_symbol(name: str) -> bool:
    return name.isascii() and not re.search(r"[A-Za-z]{3}", name)


def _rewritten_side(side: Taxonomy, other: Taxonomy, speller: Speller) -> Taxonomy:
    """A synonym such as "m" stands for too many things. It gives way to the label, unless it is a label over there."""
    labels = {concept.name for concept in other.concepts}
    concepts = []
    for concept in side.concepts:
        synonyms = (concept.name if _is_symbol(name) and name not in labels else name for name in concept.synonyms)
        name, *synonyms_rewritten = map(speller.rewritten, (concept.name, *synonyms))
        concepts.append(dataclasses.replace(concept, name=name, synonyms=tuple(synonyms_rewritten)))
    return Taxonomy(concepts)


def rewritten(problem: TaxonomyPair, speller: Speller) -> TaxonomyPair:
    """The same problem, with every name and synonym rewritten."""
    source = _rewritten_side(problem.source, problem.target, speller)
    target = _rewritten_side(problem.target, problem.source, speller)
    return dataclasses.replace(problem, source=source, target=target)
