"""Two names that are spelled much alike, and yet may well mean different things."""

import itertools
import re
from collections.abc import Callable, Iterable, Sequence

from rapidfuzz import fuzz
from rapidfuzz.distance import OSA, Levenshtein, Prefix

from mapgym.apps.align.names import spelling
from mapgym.tasks.ontology.equivalence import MOST_NAMES
from mapgym.tasks.ontology.wording import Words, spaced, spelled_alike, words_of

ALIKE = 0.6  # the share of letters that two look-alikes have in common
SHORTEST_STEM = 3
SHORTEST_DERIVED = 6  # letters. Shorter words begin unrelated ones too often, as quart does quarter.
SHORTEST_MISTYPED = 7  # letters. Among shorter words, a slip often gives another real word.
# What turns one form of a word into another: English and Latin inflections, and the endings of adjectives.
_ENDINGS = frozenset(
    {
        *("", "s", "es", "e", "y", "ies", "ed", "ing", "ion", "ation", "ment", "ance", "ence", "ant", "ent"),
        *("a", "ae", "i", "is", "us", "um", "on", "ium", "ia", "x", "ces", "ge", "ges"),
        *("al", "ial", "eal", "geal", "ic", "ical", "tic", "ar", "ary", "ous", "ine", "ive", "ory", "ure"),
        *("ly", "ness", "ened", "ative"),
    }
)
_ADJECTIVES = ("al", "ar", "ic", "ous", "ary", "ian", "ive")
_NO_ENDING_ALONE = frozenset({"a", "e", "i", "y", "ia", "x", "on", "us", "ge"})  # Niger and Nigeria; plan and plane
_PLURALS = ("e", "en", "er", "n", "x")  # of other European languages
_LINKING = re.compile(" (?:per|to|from|into|for|by|over|of|in|on) ")
_FURTHER_CLAUSE = r" (?:for|in|on|to|from|with|without|and|or|except|excluding) "
_NUMBER = re.compile(r"(?:minus )?(?:[1-9]\d*|0(?!\d))(?: (?:point|over) \d+)*")
_RANGE = re.compile(
    r"\d (to |and |or )?\d|\d (or|and|plus)\b|"
    r"\b(less|greater|atmost|atleast|than|under|above|below|up to)\b|(?<!\d )\bover \d"
)
_INVERTED = re.compile(r"[,(:/;]|\s-\s")  # as in "Tea, green"

Synonyms = Callable[[str], Iterable[str]]


def closest(source: Sequence[str], target: Sequence[str]) -> tuple[int, int]:
    """The places of the two rewritten names that are most alike. Among equals, those with the same order of words."""
    first, second = ([" ".join(words_of(spaced(name))) for name in names[:MOST_NAMES]] for names in (source, target))

    def likeness(places: tuple[int, int]) -> tuple[float, bool]:
        a, b = first[places[0]], second[places[1]]
        return fuzz.token_sort_ratio(a, b), a == b

    return max(itertools.product(range(len(first)), range(len(second))), key=likeness)


def are_forms(a: str, b: str) -> bool:
    """Whether they are one word with different endings, as ileum and ileal are."""
    shared = Prefix.similarity(a, b)
    if {a[shared - 2 :], b[shared - 2 :]} == {"us", "use"}:  # sinuses has lost only its last s
        return True
    for stem in range(shared, max(shared - 3, SHORTEST_STEM - 1), -1):
        endings = {a[stem:], b[stem:]}
        if endings <= _ENDINGS and not ("" in endings and endings & _NO_ENDING_ALONE):
            return True
    # An adjective often changes the end of its noun's stem as well: cortex and cortical, muscle and muscular.
    is_close = shared >= max(SHORTEST_STEM, min(len(a), len(b)) - 2)
    return is_close and a.endswith(_ADJECTIVES) != b.endswith(_ADJECTIVES)


def _look_alike(a: str, b: str) -> bool:
    """Wider than `spelled_alike`, since the classifiers are content with less."""
    return spelled_alike(a, b) or OSA.normalized_similarity(a, b) >= ALIKE


def _is_slip(a: str, b: str) -> bool:
    """Two letters swapped, one doubled, or one dropped inside a long word. Another letter often makes another word."""
    shorter = min(len(a), len(b))
    if shorter < SHORTEST_MISTYPED or OSA.distance(a, b) != 1:
        return False
    if len(a) != len(b) and shorter > SHORTEST_MISTYPED and a[:2] == b[:2] and a[-1] == b[-1]:
        return True
    undoubled = ("".join(letter for letter, _ in itertools.groupby(word)) for word in (a, b))
    return Levenshtein.distance(a, b) == 2 or len(set(undoubled)) == 1


def _unpaired(own: Words, other: Words, synonyms: Synonyms) -> list[str]:
    joined = {a + b for a, b in itertools.pairwise(other)}  # "web site" and "website"
    split = {word for a, b in itertools.pairwise(own) if a + b in other for word in (a, b)}
    return [
        word
        for word in own
        if word not in other
        and word not in joined | split
        and not any(each in synonyms(word) or are_forms(word, each) or _is_slip(word, each) for each in other)
    ]


def _are_singular_and_plural(a: str, b: str) -> bool:
    """In other languages than English, whose plurals `words_of` has undone."""
    shorter, longer = sorted((a, b))
    return any(shorter + ending == longer for ending in _PLURALS)


def _are_two_words(first: Words, second: Words) -> bool:
    """Whether each name is one word, and they only begin alike: France and Francium. Alone, an ending is no form."""
    if len(first) != 1 or len(second) != 1 or first == second:
        return False
    (a,), (b,) = first, second
    return (_look_alike(a, b) or are_forms(a, b)) and not _are_singular_and_plural(a, b) and not _is_slip(a, b)


def rest_on_spelling(a: str, b: str, synonyms: Synonyms) -> bool:
    """Whether a word of one rewritten name has no partner in the other but a look-alike: Austria and Australia.

    Where both names have further words, a long word that merely adds an ending to the other passes for a form of it.
    """
    first, second = words_of(spaced(a)), words_of(spaced(b))
    if _are_two_words(first, second) and second[0] not in synonyms(first[0]):
        return True

    def is_derived(own: str, other: str) -> bool:
        shorter = min(len(own), len(other))
        extends = len(own) != len(other) and Prefix.similarity(own, other) >= shorter - 1 >= SHORTEST_DERIVED - 1
        return extends and len(first) > 1 and len(second) > 1

    left = itertools.product(_unpaired(first, second, synonyms), _unpaired(second, first, synonyms))
    is_alike = _look_alike if len({*first} & {*second}) <= 1 else spelled_alike  # with little else, less will do
    return any(is_alike(*words) and not is_derived(*words) for words in left)


def share_only_spelling(a: str, b: str) -> bool:
    """Whether two rewritten names are look-alikes word for word, with no word in common even as a plural."""
    first, second = words_of(spaced(a)), words_of(spaced(b))
    if _are_two_words(first, second):
        return True
    if not first or len(first) != len(second) or len(_unpaired(first, second, lambda _: ())) < len(first):
        return False
    return not any(map(_are_singular_and_plural, first, second)) and all(map(_look_alike, first, second))


def differ_in_head(a: str, b: str) -> bool:
    """Whether they have the same words in other roles: a table lamp and a lamp table, or A to B and B to A."""
    if _INVERTED.search(a) or _INVERTED.search(b):
        return False
    first, second = spaced(a), spaced(b)
    if sorted(words_of(first)) != sorted(words_of(second)) or _LINKING.findall(first) != _LINKING.findall(second):
        return False
    if _LINKING.search(first):
        own, other = ([sorted(words_of(part)) for part in _LINKING.split(name)] for name in (first, second))
        return own != other
    words = first.split()  # a letter or a number may stand anywhere
    is_compound = len(words) == 2 and all(len(word) > 2 and word.isalpha() for word in words)
    return is_compound and words_of(first) != words_of(second)


def differ_in_numbers(a: str, b: str) -> bool:
    """Whether both rewritten names have numbers, and each has one that the other lacks, or they come in turn."""
    first, second = (_NUMBER.findall(spaced(name)) for name in (a, b))
    is_reordered = first != second and sorted(first) == sorted(second)
    return is_reordered or (bool(set(first) - set(second)) and bool(set(second) - set(first)))


def is_a_kind_of(a: str, b: str) -> bool:
    """Whether the first rewritten name is the second with more words in front, as green tea is tea."""
    first, second = spaced(a), spaced(b)
    own, other = words_of(first), words_of(second)
    return 0 < len(other) < len(own) and own[-len(other) :] == other and not re.search(_FURTHER_CLAUSE, first)


def narrows(a: str, b: str) -> bool:
    """Whether the first rewritten name is a kind of the second, and no list or catch-all that takes it in."""
    return is_a_kind_of(a, b) and not re.search(r"[,&/]|\b(?:other|all)\b", a.casefold())


def is_range(name: str) -> bool:
    """Whether a rewritten name, such as "ages 5 to 10" or "over 65", covers other numbers than its own."""
    return _RANGE.search(spaced(name)) is not None


def differ_in_numbers_alone(a: str, b: str) -> bool:
    return differ_in_numbers(a, b) and re.sub(r"[\d ]", "", spaced(a)) == re.sub(r"[\d ]", "", spaced(b))


def differ_in_signs_alone(a: str, b: str) -> bool:
    """Of names as they were written. One without any sign may cover the other, as "T cell" covers "CD4+ T cell"."""
    have_signs = all(map(spelling.signs_of, (a, b)))
    return have_signs and differ_in_signs(a, b) and re.sub(r"\W", "", a.casefold()) == re.sub(r"\W", "", b.casefold())


def differ_in_signs(a: str, b: str) -> bool:
    """Of names as they were written."""
    first, second = (
        [sign for sign in spelling.signs_of(own) if sign not in other.casefold()] for own, other in ((a, b), (b, a))
    )  # one name may spell out the other's sign
    return first != second
