"""Generated sentences. The same words link different types of entity, and a name only hints at its type."""

import functools
import math
from random import Random

from mapgym.errors import check_integer, check_number
from mapgym.tasks.generating import made_up_words, seeded, zipf
from mapgym.tasks.relations.mentions import Mentions, RelationTriple
from mapgym.tasks.task import Dataset, Example

SENTENCES = {"train": 1200, "dev": 300, "test": 300}
TYPES = ("Peop", "Org", "Loc", "Other")
# By the types of two neighbouring mentions: the relation, whether its head comes first, and words that express it.
_LINKS = {
    ("Peop", "Loc"): ("Live_In", True, ("of", "from", "in", ", born in", "lives near")),
    ("Peop", "Org"): ("Work_For", True, ("of", "from", "at", ", head of", "joined")),
    ("Org", "Loc"): ("OrgBased_In", True, ("of", "in", ",", "at", ", based in")),
    ("Loc", "Loc"): ("Located_In", True, (",", "in", "of", ", part of")),
    ("Peop", "Peop"): ("Kill", True, ("shot", "killed", "attacked")),
    ("Org", "Peop"): ("Work_For", False, ("'s", "chief", "hired", ",")),
    ("Loc", "Org"): ("OrgBased_In", False, ("'s", "firm", "based")),
    ("Loc", "Peop"): ("Live_In", False, ("'s", "native", "chief")),
}
_FILLERS = ("and", ",", "met", "said", "visited", "in", "with", "attacked", "near", "told", "for", "after")


@functools.cache
def _names() -> dict[str, tuple[list[str], list[str]]]:
    """For each type: its names, and the words that tend to come with them."""
    words = [word.title() for word in made_up_words(seeded("names", 0), 4 * 1500 + 40)]
    return {kind: (words[k * 1500 : k * 1500 + 1500], words[6000 + k * 10 :][:10]) for k, kind in enumerate(TYPES)}


def _name(rng: Random, kind: str, noise: float) -> list[str]:
    name = zipf(rng, _names()[rng.choice(TYPES) if rng.random() < noise / 4 else kind][0])
    if rng.random() < noise:
        return [name]
    hint = rng.choice(_names()[kind][1])
    return [hint, name] if kind == "Peop" else [name, hint]


def generate(seed: int, *, size: int = 16, noise: float = 0.5) -> Example:
    """`Mentions` with up to `size` items, and their gold. A sentence of n mentions has n squared items."""
    count, noise = math.isqrt(check_integer("size", size, 4, 2500)), check_number("noise", noise, 0, 1)
    rng = seeded("mentions", seed)
    types = rng.choices(TYPES, (4, 3, 4, 1), k=count)
    words, spans, relations = [], [], list[RelationTriple]()
    for index, kind in enumerate(types):
        link = _LINKS.get((types[index - 1], kind)) if index else None
        if link is not None and rng.random() < 0.6:
            label, forward, cues = link
            relations.append((index - 1, index, label) if forward else (index, index - 1, label))
            words += rng.choice(_FILLERS if rng.random() < noise / 4 else cues).split()
            earlier = [each for each in relations if each[1] == index - 1 and each[2] in ("Live_In", "OrgBased_In")]
            if label == "Located_In":  # who is in a place is in the place that holds it
                relations += [(head, index, other) for head, _, other in earlier]
        else:
            words += rng.choices(_FILLERS, k=rng.randint(1, 2) if index else rng.randint(0, 1))
        name = _name(rng, kind, noise)
        spans.append((len(words), len(words) + len(name)))
        words += name
    problem = Mentions([*words, "."], spans, f"sentence-{seed}")
    return Example(problem, problem.gold(types, relations))


def load(split: str, *, size: int, noise: float) -> Dataset:
    first = 100_000 * list(SENTENCES).index(split)
    examples = [generate(seed, size=size, noise=noise) for seed in range(first, first + SENTENCES[split])]
    return Dataset.of(examples, f"mentions/{split}/{size!r}/{noise!r}")
