"""What the generators share: seeded splits, made-up words, and typing errors."""

import functools
from collections.abc import Callable, Sequence
from random import Random

from mapgym.errors import check_integer, check_number
from mapgym.tasks.task import SPLITS, Example

LARGEST = 1_000_000
_ONSETS = [*"bcdfghjklmnprstvwz", "br", "ch", "cl", "dr", "fl", "gr", "pl", "pr", "sh", "st", "th", "tr"]
_VOWELS = [*"aeiou", *"aeio", "ai", "ea", "ou"]
_CODAS = ["", "", "", *"lmnrst", "nd", "rk", "st"]


def generated_split(generate: Callable[..., Example], items: int) -> Callable[..., Sequence[Example]]:
    """A task's `load`. Each split is a fixed set of about `items` items, in 2 to 20 instances."""

    @functools.lru_cache(maxsize=6)
    def build(split: str, size: int, noise: float) -> list[Example]:
        first = 1000 * SPLITS.index(split)
        return [generate(first + number, size=size, noise=noise) for number in range(min(max(items // size, 2), 20))]

    def load(split: str, size: int, noise: float) -> list[Example]:
        return build(split, *checked(size, noise))

    return load


def checked(size: int, noise: float) -> tuple[int, float]:
    return check_integer("size", size, 2, LARGEST), check_number("noise", noise, 0, 1)


def seeded(name: str, seed: int) -> Random:
    return Random(f"{name}/{check_integer('seed', seed, 0)}")


def made_up_words(rng: Random, count: int) -> list[str]:
    words: dict[str, None] = {}
    while len(words) < count:
        syllables = [rng.choice(_ONSETS) + rng.choice(_VOWELS) for _ in range(rng.randint(2, 3))]
        words["".join(syllables) + rng.choice(_CODAS)] = None
    return list(words)


def zipf(rng: Random, words: Sequence[str]) -> str:
    """A word, with the early ones far likelier than the late."""
    return words[int(5 * ((len(words) / 5 + 1) ** rng.random() - 1))]


def mistyped(rng: Random, word: str) -> str:
    if len(word) < 3:
        return word
    k = rng.randrange(1, len(word) - 1)
    return (
        word[:k] + rng.choice([word[k + 1], word[k + 1] + word[k], rng.choice("aeinrst") + word[k + 1]]) + word[k + 2 :]
    )
