"""Two names compared word by word: which words find a partner, by spelling or by a thesaurus, and which are left."""

import functools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from rapidfuzz.distance import OSA, Prefix

from mapgym.learning import text

Words = tuple[str, ...]
LONGEST = 24  # words of a name
_FILLERS = frozenset({"has", "is", "was", "an"})
COLUMNS = (
    *("cover.least", "cover.most", "cover.cubed", "all_paired", "left.both", "left.one", "left.rarest", "left.idle"),
    *("left.implied", "numbers_clash", "heads_agree", "only_head_left", "initials", "single_words"),
)


def spaced(name: str) -> str:
    """`plain`, with CamelCase and runs of digits set apart."""
    return text.plain(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[^\W\d_])(?=\d)", " ", name))


def _singular(word: str) -> str:
    if len(word) < 4 or not word.endswith("s") or word.endswith(("ss", "us", "is")):
        return re.sub(r"^(\d+)(st|nd|rd|th)$", r"\1", word)
    return (
        word[:-3] + "y" if word.endswith("ies") else word[:-2] if word.endswith(("sses", "xes", "ches")) else word[:-1]
    )


def words_of(name: str) -> Words:
    """Those of a `spaced` name, in the singular and with the head last: "chair of a session" gives (session, chair)."""
    head, _, rest = name.partition(" of ")
    every = f"{rest} {head}".split()
    kept = [word for word in every if word not in _FILLERS and (text.words(word) or (word == "a" == every[-1]))]
    return tuple(map(_singular, kept or every))[-LONGEST:]


@functools.lru_cache(maxsize=2**18)
def _spelling(a: str, b: str) -> float:
    """1 for the same word, less for another form or spelling of it, and otherwise 0."""
    shorter, shared = min(len(a), len(b)), Prefix.similarity(a, b)
    if a == b or shorter < 3 or a[0].isdigit() or b[0].isdigit():
        return float(a == b)
    if shared >= 4 and shared >= shorter - 2 and 2 * shared >= max(len(a), len(b)):
        return 0.85
    close = OSA.normalized_similarity(a, b)
    return close if close >= 0.8 and shared else 0.6 if shared == shorter or (shared >= 5 and close >= 0.5) else 0.0


def spelled_alike(a: str, b: str) -> bool:
    return _spelling(a, b) > 0


class Wording:
    """What the names at hand teach. Where one concept's names differ in a word, that is a synonym or an idle word."""

    def __init__(self, concepts: Iterable[Sequence[Words]], glossary: Iterable[Sequence[Words]]) -> None:
        concepts = list(concepts)
        counts = Counter(word for names in concepts for word in {word for name in names for word in name})
        self._weight = {w: math.log((len(concepts) + 20) / n) / math.log(len(concepts) + 20) for w, n in counts.items()}
        swaps, drops = Counter[tuple[str, str]](), Counter[str]()
        for names in (*concepts, *glossary):
            differences = {(frozenset(a) - frozenset(b), frozenset(b) - frozenset(a)) for a in names for b in names}
            swaps.update((*a, *b) for a, b in differences if len(a) == len(b) == 1)  # type: ignore[misc]
            drops.update(word for a, b in differences if len(a) == 1 and not b for word in a)
        self._synonyms: dict[str, dict[str, float]] = defaultdict(dict)
        for (a, b), count in swaps.items():
            self._synonyms[a][b] = 0.75 if count == 1 else 0.9
        self._idle = {word: count / (counts[word] + 1) for word, count in drops.items()}

    def synonyms(self, word: str) -> Iterable[str]:
        return self._synonyms.get(word, ())

    def _partners(self, own: Words, other: Words) -> list[float]:
        joined = "".join(other)
        scores = [
            1.0
            if word in other
            else max((max(_spelling(word, w), self._synonyms.get(word, {}).get(w, 0)) for w in other), default=0)
            for word in own
        ]
        for k in range(len(own) - 1):  # "web site" and "website"
            if own[k] + own[k + 1] in other:
                scores[k] = scores[k + 1] = 1.0
        return [
            1.0 if score < 1 and len(word) > 5 and word in joined and not any(word in w for w in other) else score
            for word, score in zip(own, scores, strict=True)
        ]

    def compare(self, a: Words, b: Words, around_a: frozenset[str], around_b: frozenset[str]) -> tuple[float, ...]:
        """The `COLUMNS`. A word that is left over is implied if it is around the other concept, as in its ancestors."""
        if not a or not b:
            return (0.0,) * len(COLUMNS)
        covers, lefts, heads = [], [], []
        for own, other in ((a, b), (b, a)):
            scores, weights = self._partners(own, other), [self._weight.get(word, 1.0) + 0.1 for word in own]
            covers.append(sum(s * w for s, w in zip(scores, weights, strict=True)) / sum(weights))
            lefts.append([word for word, score in zip(own, scores, strict=True) if not score])
            heads.append(scores[-1])
        left, one = lefts[0] + lefts[1], bool(lefts[0]) != bool(lefts[1])
        implied = [word in around for words, around in zip(lefts, (around_b, around_a), strict=True) for word in words]
        initials = any(
            len(words) == 1 < len(rest) and words[0] == "".join(word[0] for word in rest)
            for words, rest in (lefts, lefts[::-1])
        )
        return (
            *(min(covers), max(covers), min(covers) ** 3, not left, bool(lefts[0] and lefts[1]), one),
            max((self._weight.get(word, 1.0) for word in left), default=0.0),
            min(self._idle.get(word, 0.0) for word in left) if one else 0.0,
            one and all(implied),
            any(word[0].isdigit() or len(word) == 1 for word in left),
            min(heads),
            one and len(left) == 1 and not min(heads),
            initials,
            len(a) == len(b) == 1,
        )
