"""Two names of which one denies what the other says, or says its counterpart. The words are English."""

import itertools
import re
import string

from mapgym.tasks.ontology.wording import spaced

SHORTEST_DENIED = 5  # letters of a word that a prefix denies. With fewer it is seldom one: inlet, under, decay.
_PREFIXES = ("un", "in", "im", "il", "ir", "de", "dis", "anti")
_DENIED = re.compile(r"\b(?:non ?|no |not |without )(?:an? |any )?([^\W\d]+)|(\w+) free\b|(\w{3,})less\b")
# The words of one group exclude each other.
_COUNTERPARTS = (
    *("left right", "upper lower", "top bottom", "front back rear", "inner outer", "inside outside"),
    *("indoor outdoor", "internal external", "interior exterior", "inbound outbound", "input output", "import export"),
    *("north south east west", "northern southern eastern western", "horizontal vertical"),
    *("anterior posterior", "superior inferior", "medial lateral", "proximal distal", "dorsal ventral"),
    *("minimum maximum", "min max", "major minor", "high low", "large small", "long short", "hot cold", "wet dry"),
    *("increased decreased", "positive negative", "active passive", "open closed", "public private"),
    *("early late", "before after", "start end", "first last", "primary secondary tertiary", "acute chronic"),
    *("male female", "men women", "boys girls", "gross net", "wholesale retail", "alpha beta gamma delta"),
    " ".join(string.ascii_lowercase),
)
_GROUP = {word: number for number, words in enumerate(_COUNTERPARTS) for word in words.split()}


def are_opposites(a: str, b: str) -> bool:
    """Of rewritten names: alcoholic and non-alcoholic, with sugar and sugar-free, or left lung and right lung."""
    first, second = spaced(a), spaced(b)
    own, other = set(first.split()) - set(second.split()), set(second.split()) - set(first.split())
    if any(_GROUP.get(x, -1) == _GROUP.get(y) for x, y in itertools.product(own, other)):
        return True
    return _denies(first, second) or _denies(second, first)


def _denies(name: str, other: str) -> bool:
    """Whether it denies a word that the other has, and does not deny."""
    words = name.split()
    affirmed = set(other.split()) - _denied(other)
    if _denied(name) & affirmed:
        return True
    only_there = (word for word in affirmed if len(word) >= SHORTEST_DENIED and word not in words)
    return any(prefix + word in words and prefix + word not in affirmed for word in only_there for prefix in _PREFIXES)


def _denied(name: str) -> set[str]:
    return {"".join(match) for match in _DENIED.findall(name)}
